"""Fork where that works, replay where it does not, and a handover when a fork deadlocks."""

from __future__ import annotations

import asyncio
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from typing import Any, TypeVar

from ..errors import ShadowUnavailable
from ..events import Event, Noted, Shadowed
from ..failure import Error, Failure
from ..live.kernel import LiveKernel
from ..proposal import Effect, ShadowInfo
from ..result import Result
from ..settings import Settings
from . import template
from .consent import Allow
from .interface import Author, Shadow, Shadows
from .jailer import Jailer
from .process import Deadlock
from .spare import Spare

T = TypeVar("T")

_HANDOVER = "A fork of the kernel hung, so its state is being rebuilt in a fresh one."


@asynccontextmanager
async def open_shadows(
    kernel: LiveKernel,
    failure: Failure,
    settings: Settings,
    *,
    emit: Callable[[Event], None],
    allow: Allow,
    network: bool = False,
    fresh: bool = False,
) -> AsyncIterator[Shadows]:
    """Shadows of the kernel as it is now, or of an empty one if `fresh`.

    Raises `KernelUnavailable`. Anything else that stands in the way is raised by `open`.
    """
    jailer = Jailer(failure, settings, allow, network)

    def replay() -> AbstractAsyncContextManager[Shadows]:
        from .replay import open_replay  # Most rounds never need it.

        return open_replay(kernel, failure, settings, jailer, emit=emit, fresh=fresh)

    async with AsyncExitStack() as stack:
        shadows = _Chooser(jailer, stack, replay, emit, may_replay=settings.shadow != "fork")
        if fresh or settings.shadow == "replay":
            await shadows.use_replay()
        else:
            try:
                if kernel.language != "python" or sys.platform != "linux":
                    raise template.CannotFork("only a Python kernel on Linux can be forked")
                await shadows.use_fork(kernel)
            except template.CannotFork as reason:
                shadows.obstacle = str(reason)
                if shadows.may_replay:
                    await shadows.use_replay()
        yield shadows


class _Chooser:
    def __init__(
        self,
        jailer: Jailer,
        stack: AsyncExitStack,
        replay: Callable[[], AbstractAsyncContextManager[Shadows]],
        emit: Callable[[Event], None],
        may_replay: bool,
    ) -> None:
        self._origin: template.Template | None = None
        self.replay: Shadows | None = None
        self.may_replay = may_replay
        self.obstacle = ""
        self.emit = emit
        self._jailer, self._stack, self._open_replay = jailer, stack, replay
        self._forked: ShadowInfo | None = None
        self._announced: ShadowInfo | None = None
        self._spare = Spare(self._fork)
        self._switching = asyncio.Lock()

    @property
    def info(self) -> ShadowInfo | None:
        return (self.replay.info if self.replay else None) or self._forked

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Shadow]:
        async with AsyncExitStack() as stack:
            shadow, forked = await self.enter(stack)
            yield _Forked(self, shadow, stack) if forked else shadow
        self.announce()

    async def enter(self, stack: AsyncExitStack) -> tuple[Shadow, bool]:
        """A shadow that lasts as long as `stack`, and whether it is a fork."""
        if self.replay:
            shadow = await stack.enter_async_context(self.replay.open())
            self.announce()
            return shadow, False
        if not self._origin:
            raise ShadowUnavailable(
                f"The kernel cannot be forked: {self.obstacle}. Set `shadow` to auto or replay."
            )
        shadow = await self._spare.take(stack)
        level = self._jailer.protection
        assert level
        if level == "guard" and self._origin.has_database and self.may_replay:
            # The connection knows its real path, and nothing here stops it writing a log there.
            await stack.aclose()
            await self.use_replay()
            return await self.enter(stack)
        if level == "namespaces":  # At the others, a spare would cost a copy of the folder.
            self._spare.prepare()
        self._forked = ShadowInfo("fork", level, self._jailer.network)
        self.announce()
        return shadow, True

    async def use_fork(self, kernel: LiveKernel) -> None:
        self._origin = await self._stack.enter_async_context(template.fork(kernel))
        self._stack.push_async_callback(self._spare.close)

    async def _fork(self, stack: AsyncExitStack) -> Shadow:
        assert self._origin
        return await stack.enter_async_context(self._jailer.open(self._origin))

    async def use_replay(self, note: str = "") -> None:
        async with self._switching:
            if not self.replay:
                await self._spare.close()
                if note:
                    self.emit(Noted(note))
                try:
                    self.replay = await self._stack.enter_async_context(self._open_replay())
                except ShadowUnavailable as error:
                    self.replay = _Nothing(error)

    def announce(self) -> None:
        if self.info and self.info != self._announced:
            self._announced = self.info
            self.emit(Shadowed(self.info))


class _Nothing:
    info = None

    def __init__(self, reason: ShadowUnavailable) -> None:
        self._reason = reason

    def open(self) -> AbstractAsyncContextManager[Shadow]:
        raise self._reason


class _Forked:
    """A fork that remembers its calls, so that a replay shadow can take its place."""

    def __init__(self, chooser: _Chooser, shadow: Shadow, stack: AsyncExitStack) -> None:
        self._chooser, self._shadow, self._stack = chooser, shadow, stack
        self._steps: list[Callable[[Shadow], Awaitable[Any]]] | None = []

    async def run(
        self,
        source: str,
        *,
        cell_id: str | None = None,
        author: Author = "user",
        seconds: float | None = None,
    ) -> Result:
        return await self._trial(
            lambda shadow: shadow.run(source, cell_id=cell_id, author=author, seconds=seconds)
        )

    async def inspect(self, code: str, *, author: Author = "model") -> Result:
        return await self._trial(lambda shadow: shadow.inspect(code, author=author), keep=False)

    async def call(self, probe: str, /, **arguments: Any) -> Any:
        return await self._do(lambda shadow: shadow.call(probe, **arguments))

    async def last_error(self) -> Error | None:
        return await self._do(lambda shadow: shadow.last_error(), keep=False)

    async def write_file(self, path: str, text: str) -> None:
        await self._do(lambda shadow: shadow.write_file(path, text))

    async def effects(self) -> tuple[Effect, ...]:
        return await self._do(lambda shadow: shadow.effects(), keep=False)

    async def _trial(
        self, step: Callable[[Shadow], Awaitable[Result]], keep: bool = True
    ) -> Result:
        try:
            return await self._do(step, keep)
        except ShadowUnavailable as error:
            return Result("died", why=str(error))

    async def _do(self, step: Callable[[Shadow], Awaitable[T]], keep: bool = True) -> T:
        try:
            answer = await step(self._shadow)
        except Deadlock as error:
            if self._steps is None or not self._chooser.may_replay:
                raise ShadowUnavailable(f"{error} Set `shadow` to auto or replay.") from None
            await self._hand_over(self._steps)
            answer = await step(self._shadow)
        if keep and self._steps is not None:
            self._steps.append(step)
        return answer

    async def _hand_over(self, steps: list[Callable[[Shadow], Awaitable[Any]]]) -> None:
        self._steps = None
        await self._stack.aclose()
        await self._chooser.use_replay(_HANDOVER)
        self._shadow, _ = await self._chooser.enter(self._stack)
        for step in steps:
            await step(self._shadow)
