"""Valid code that cannot work on these values."""
