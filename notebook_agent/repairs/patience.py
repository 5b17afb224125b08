"""When a search should stop trying."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_FEWEST_DEAD_ENDS = 3
_MOST_DEAD_ENDS = 8
_LEAST_SECONDS = 1.2
_MOST_SECONDS = 30.0


class Patience:
    """It is counted in trials, so that a slow or busy machine makes as many as a fast one."""

    def __init__(self, cell_seconds: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._cell_seconds, self._clock = cell_seconds, clock
        self._overhead = _MOST_SECONDS
        """What the quickest trial took beyond the cell's own time: this machine's pace."""
        self._deepest = 0
        self._progressed_at = clock()

    @contextmanager
    def trial(self) -> Iterator[None]:
        started = self._clock()
        yield
        self._overhead = min(self._overhead, self._clock() - started - self._cell_seconds)

    def reached(self, steps: int) -> None:
        """Only a longer chain than any before is progress: another way to as far is not."""
        if steps > self._deepest:
            self._deepest, self._progressed_at = steps, self._clock()

    def is_spent(self, dead_ends: int) -> bool:
        waited = self._clock() - self._progressed_at - self._cell_seconds
        allowed = min(max(_MOST_DEAD_ENDS * self._overhead, _LEAST_SECONDS), _MOST_SECONDS)
        return dead_ends >= _MOST_DEAD_ENDS or (dead_ends >= _FEWEST_DEAD_ENDS and waited > allowed)
