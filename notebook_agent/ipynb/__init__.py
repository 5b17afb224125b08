"""Notebook files: read as people save them, and written back with nothing else changed."""
