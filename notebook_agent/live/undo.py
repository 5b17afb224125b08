"""Putting back the variables that a fix's runs changed in the live kernel."""

from __future__ import annotations

from collections.abc import Sequence

from ..failure import Failure
from ..patch import Patch
from ..proposal import Effect
from .kernel import LiveKernel

_NOT_KEPT = "Variables cannot be put back in this kernel. Run the cells again to rebuild them."


class Snapshot:
    def __init__(self, ran: bool) -> None:
        self._limits = (_NOT_KEPT,) if ran else ()

    async def seal(self, effects: Sequence[Effect]) -> tuple[str, ...]:
        return self._limits

    async def restore(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        return (), self._limits

    async def discard(self) -> None:
        pass


async def take_snapshot(kernel: LiveKernel, failure: Failure, patch: Patch) -> Snapshot:
    return Snapshot(bool(patch.runs))
