"""Copying the live kernel's state (`state`), and loading it in a replay shadow (`restore`)."""
