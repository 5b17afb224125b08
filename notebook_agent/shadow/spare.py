"""Starts the next shadow while this one is at work."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from typing import Generic, TypeVar

T = TypeVar("T")


class Spare(Generic[T]):
    def __init__(self, make: Callable[[AsyncExitStack], Awaitable[T]]) -> None:
        """`make` leaves on the stack whatever closes the thing that it makes."""
        self._make = make
        self._next: asyncio.Task[tuple[T, AsyncExitStack]] | None = None
        self._taken: set[asyncio.Task[tuple[T, AsyncExitStack]]] = set()

    def prepare(self) -> None:
        self._next = self._next or asyncio.create_task(self._made())

    async def take(self, stack: AsyncExitStack) -> T:
        """The one that was prepared, or else a new one. It lasts as long as `stack`."""
        task, self._next = self._next, None
        if task is None:
            return await self._make(stack)
        self._taken.add(task)  # If the caller is cancelled now, `close` still finds it.
        made, own = await asyncio.shield(task)
        self._taken.remove(task)
        stack.push_async_exit(own)
        return made

    async def close(self) -> None:
        tasks = [*self._taken, *filter(None, [self._next])]
        self._next, self._taken = None, set()
        for task in tasks:
            task.cancel()
            await asyncio.wait([task])
            if not task.cancelled() and not task.exception():
                await task.result()[1].aclose()

    async def _made(self) -> tuple[T, AsyncExitStack]:
        async with AsyncExitStack() as stack:
            return await self._make(stack), stack.pop_all()
