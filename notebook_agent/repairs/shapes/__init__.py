"""Sizes that do not fit together."""
