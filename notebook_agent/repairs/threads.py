"""A second event loop, so that a repair that computes or blocks does not hold the server's."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

_T = TypeVar("_T")


@contextmanager
def second_loop() -> Iterator[asyncio.AbstractEventLoop]:
    """Its thread is not waited for, since a repair that is stuck cannot be interrupted."""
    loop = asyncio.new_event_loop()

    def serve() -> None:
        with asyncio.Runner(loop_factory=lambda: loop):  # It cancels what is left, and closes.
            loop.run_forever()

    threading.Thread(target=serve, name="notebook-agent-repairs", daemon=True).start()
    try:
        yield loop
    finally:
        loop.call_soon_threadsafe(loop.stop)


async def run_on(loop: asyncio.AbstractEventLoop, work: Coroutine[Any, Any, _T]) -> _T:
    """Cancelling this cancels the work."""
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, loop))
