"""Hands out replay shadows, with the next one made while the last is in use."""

from __future__ import annotations

import asyncio
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, Protocol

from msgspec.structs import replace

from ...errors import ShadowUnavailable
from ...failure import Error
from ...proposal import Effect, ShadowInfo
from ...result import Result
from ..interface import Author, Shadow
from ..jailer import Jailer
from ..process import Deadlock

_WORTH_A_SPARE = 0.25
_UNDEFINED = re.compile(r"name '(\w+)' is not defined|object ['‘]([\w.]+)['’] not found")


class Caveats:
    """Where the shadows' state may differ from the live kernel's."""

    def __init__(self) -> None:
        self.sentences: dict[str, None] = {}
        self.unreproduced: set[str] = set()
        self.absent: set[str] = set()

    def add(self, text: str, names: Iterable[str] | None = None, *, sure: bool = False) -> None:
        """`text` has `{}` for the names. With none to put there, it is not said."""
        if names is None:
            self.sentences[text] = None
        elif found := sorted(names):
            shown = ", ".join(f"`{name}`" for name in found[:8])
            more = f" and {len(found) - 8} more" if len(found) > 8 else ""
            self.sentences[text.replace("{}", shown + more)] = None
            self.unreproduced.update(() if sure else found)


class Made(Shadow, Protocol):
    async def inspect_in_place(self, code: str) -> Result: ...


class Maker(Protocol):
    caveats: Caveats
    forks: bool
    """A query can run in a throwaway fork of a shadow."""
    reruns: bool
    """Making a shadow runs some of the notebook's code."""

    async def prepare(self, stack: AsyncExitStack) -> None:
        """Take what is needed from the live kernel, for as long as `stack` lasts."""

    async def make(self, stack: AsyncExitStack) -> Made: ...


class Supply:
    def __init__(self, maker: Maker, jailer: Jailer) -> None:
        self.maker, self.jailer = maker, jailer
        self._spare: asyncio.Task[tuple[Made, AsyncExitStack]] | None = None
        self._seconds: float | None = None
        self._first = asyncio.Lock()

    @property
    def info(self) -> ShadowInfo | None:
        if self._seconds is None or not self.jailer.protection:
            return None
        caveats = self.maker.caveats
        said, names = tuple(caveats.sentences), tuple(sorted(caveats.unreproduced))
        return ShadowInfo("replay", self.jailer.protection, self.jailer.network, said, names)

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Shadow]:
        async with self.take() as made:
            yield _Replayed(self, made)

    @asynccontextmanager
    async def take(self) -> AsyncIterator[Made]:
        async with self._first:  # The first shadow finds out what cannot be loaded or re-run.
            spare, self._spare = self._spare, None
            made, stack = await (spare or self._make())
        async with stack:
            # Re-runs with no jail or with the network open are not to be made on spec.
            exposed = self.jailer.network or self.jailer.protection == "guard"
            slow = (self._seconds or 0.0) > _WORTH_A_SPARE
            if slow and not self._spare and not (exposed and self.maker.reruns):
                self._spare = asyncio.create_task(self._make())
            yield made

    async def close(self) -> None:
        spare, self._spare = self._spare, None
        if spare:
            spare.cancel()
            await asyncio.wait([spare])
            if not spare.cancelled() and not spare.exception():
                await spare.result()[1].aclose()

    async def _make(self) -> tuple[Made, AsyncExitStack]:
        started = time.monotonic()
        async with AsyncExitStack() as stack:
            made = await self.maker.make(stack)
            self._seconds = time.monotonic() - started
            return made, stack.pop_all()


class _Replayed:
    """Remembers its calls, so that where a query cannot fork, a twin can answer it."""

    def __init__(self, supply: Supply, made: Made) -> None:
        self._supply, self._made = supply, made
        self._steps: list[Callable[[Shadow], Awaitable[Any]]] = []

    async def run(
        self,
        source: str,
        *,
        cell_id: str | None = None,
        author: Author = "user",
        seconds: float | None = None,
    ) -> Result:
        def step(shadow: Shadow) -> Awaitable[Result]:
            return shadow.run(source, cell_id=cell_id, author=author, seconds=seconds)

        result = await step(self._made)
        if result.needs != "consent":
            self._steps.append(step)
        return self._excused(result)

    async def inspect(self, code: str, *, author: Author = "model") -> Result:
        supply = self._supply
        if supply.maker.forks:
            try:
                return self._excused(await self._made.inspect(code, author=author))
            except Deadlock:
                supply.maker.forks = False
        elif not await supply.jailer.permit(code, author):
            return Result("denied", why="This was not run, for lack of consent.", needs="consent")
        if supply.jailer.network and self._steps:  # A twin would repeat their remote effects.
            return self._excused(await self._made.inspect_in_place(code))
        try:
            async with supply.take() as twin:
                for step in self._steps:
                    await step(twin)
                return self._excused(await twin.inspect_in_place(code))
        except ShadowUnavailable as error:
            return Result("died", why=str(error))

    async def call(self, probe: str, /, **arguments: Any) -> Any:
        return await self._made.call(probe, **arguments)

    async def last_error(self) -> Error | None:
        return await self._made.last_error()

    async def write_file(self, path: str, text: str) -> None:
        await self._made.write_file(path, text)
        self._steps.append(lambda shadow: shadow.write_file(path, text))

    async def effects(self) -> tuple[Effect, ...]:
        return await self._made.effects()

    def _excused(self, result: Result) -> Result:
        """Code is not to blame for a variable that the live kernel has and this one lacks."""
        found = _UNDEFINED.search(result.error.message) if result.error else None
        if found and (name := found[1] or found[2]) in self._supply.maker.caveats.absent:
            why = (
                f"`{name}` could not be copied from the kernel or rebuilt, so this cannot be "
                "tried. Read the patch with care."
            )
            return replace(result, status="limit", error=None, why=why)
        return result
