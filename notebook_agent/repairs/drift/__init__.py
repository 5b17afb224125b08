"""Code that was right for an older release of a library. See docs/drift.md."""
