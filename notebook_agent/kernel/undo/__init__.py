"""Putting the live kernel's variables back after a fix. It starts in `snapshot`."""
