"""Labels and keys that are not there."""
