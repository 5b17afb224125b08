"""Notebooks that fail, by family of error.

A key is the repair that must answer, and what is special about the example. A value is the cells
(split at `---`), what `result` must be once they are mended, and perhaps files and an order of
runs. A result of `...` means that the user must be asked.
"""

from dataclasses import dataclass


@dataclass
class Doubted:
    """A result that the repair itself must cast doubt on."""

    value: object
