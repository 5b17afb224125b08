"""Errors in SQL, mended from the driver's message and the schema."""
