"""Rounds that start together take turns, so that a burst leaves the server a core to answer on."""

from __future__ import annotations

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager


class Turns:
    def __init__(self, slots: int = 0, seconds: float = 1.0) -> None:
        """A turn ends after `seconds`: a longer round is waiting on a cell, a model or a user."""
        self._slots = asyncio.Semaphore(slots or min(2, max(1, (os.cpu_count() or 1) // 2)))
        self._seconds = seconds

    @asynccontextmanager
    async def take(self) -> AsyncIterator[None]:
        await self._slots.acquire()
        with ExitStack() as turn:
            turn.callback(self._slots.release)
            turn.callback(asyncio.get_running_loop().call_later(self._seconds, turn.close).cancel)
            yield
