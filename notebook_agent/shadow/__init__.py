"""Jailed, disposable copies of the kernel."""

from .chooser import open_shadows

__all__ = ["open_shadows"]
