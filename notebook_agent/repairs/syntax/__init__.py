"""Cells that Python cannot read. These repairs work with no shadow."""
