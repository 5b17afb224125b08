"""What each fix did, kept as JSON Lines, and the tools to read, annotate and learn from it."""

from .writer import open_trace

__all__ = ["open_trace"]
