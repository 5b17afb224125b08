"""Fixes that need no model, and the interface through which other packages add their own."""

from .engine import propose
from .findings import Ask, Findings, Suggestion
from .plugin import repair
from .scene import Scene

__all__ = ["Ask", "Findings", "Scene", "Suggestion", "propose", "repair"]
