"""Names, attributes, imports and calls."""
