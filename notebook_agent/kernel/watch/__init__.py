"""Looks at the values that pass through a patch's expressions while it runs in a shadow."""
