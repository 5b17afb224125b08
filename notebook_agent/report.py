"""What fixing a notebook file came to. `fix --json` prints the same."""

from __future__ import annotations

from msgspec import Struct

from .proposal import Verdict


class FixReport(Struct, frozen=True, kw_only=True):
    notebook: str
    cell: int
    """From 1, markdown included, as the cells stood at the start."""
    error: str
    message: str
    verdict: Verdict
    applied: bool
    concerns: list[str] = []
    cause: str = ""
    note: str = ""
    """A question, a hint, or why nothing was applied."""
    effects: list[str] = []
    diff: str = ""
    proposer: str = ""
    seconds: float = 0.0
    tokens: int = 0
    dollars: float | None = 0.0


class Report(Struct, frozen=True, kw_only=True):
    notebook: str
    fixes: list[FixReport]
    remaining: list[int]
    """The cells that still fail."""
    output: str | None = None
    """Where the notebook was written."""
