"""Brings a fresh Python to the live state: copies first, then re-runs for what is left."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Iterable
from contextlib import AsyncExitStack
from functools import cache
from pathlib import Path
from typing import Any

import cloudpickle.cloudpickle

from ...errors import ProbeFailed, ShadowUnavailable
from ...failure import Failure
from ...live import probe
from ...live.kernel import LiveKernel
from ..jailer import Jailer
from ..process import ProcessShadow
from .machine import Machine, open_machine
from .rebuild import SETUP, Rebuilder, Recipe, Statement
from .supply import Caveats

QUICK_SECONDS = 1.0
"""How long re-runs may take for variables that the failing cell and those below do not read."""
UNASKED_SECONDS = 10.0
"""And for those that they do, before the user is asked."""

_COPY_SECONDS = 300.0
_MOST_COPIES = 12
_SAFE_TO_PRELOAD = frozenset(
    ("numpy", "pandas", "scipy", "sklearn", "matplotlib", "seaborn", "statsmodels", "pyarrow")
) | {"joblib", "torch", "sympy", "networkx", "PIL", "xarray"}
_WORD = re.compile(r"[^\W\d]\w*")
_ASSIGNED_ATTRIBUTE = re.compile(r"^[ \t]*(\w+(?:\.\w+)+)[ \t]*[-+*/|]?=(?!=)", re.MULTILINE)
_WHY_ABSENT = {
    "device": "Trials lack {}: a trial does not allocate on a GPU.",
    "slow": "Trials lack {}: there is no way to copy it, and making it again takes too long.",
    "": "Trials lack {}: there is no way to copy it or to make it again.",
}


class PythonMaker:
    def __init__(self, kernel: LiveKernel, failure: Failure, jailer: Jailer, fresh: bool) -> None:
        self.caveats = Caveats()
        self.forks = True
        self.reruns = False
        self._kernel, self._failure, self._jailer, self._fresh = kernel, failure, jailer, fresh
        sources = {run.source for run in failure.history} | {c.source for c in failure.cells}
        code = "\n".join(sources)
        self._words = sorted({*_WORD.findall(code), *_ASSIGNED_ATTRIBUTE.findall(code)})
        self._unloadable: list[list[str]] = []
        self._saved: dict[str, Any] = {}
        self._rebuilder: Rebuilder | None = None
        self._recipes: dict[str, Recipe] | None = None
        """By variable. The empty name has the code that sets libraries up."""
        self._steps: list[Statement] = []
        self._machine: Machine

    async def prepare(self, stack: AsyncExitStack) -> None:
        try:
            self._machine = await open_machine(self._kernel, self._words, stack)
            packages = {name.partition(".")[0] for name in self._machine.modules}
            self.forks = self._machine.forks and "polars" not in packages
            # The template imports libraries while the live kernel writes its copy.
            preloading = asyncio.ensure_future(self._preload())
            try:
                if not self._fresh:
                    await self._save()
                await preloading
            finally:
                preloading.cancel()
        except ProbeFailed as error:
            raise ShadowUnavailable(f"The kernel's state could not be copied. {error}") from None

    async def make(self, stack: AsyncExitStack) -> ProcessShadow:
        machine = self._machine
        top = self._fresh and not machine.remote and self._failure.folder
        cwd = top or machine.cwd
        try:
            while True:
                async with AsyncExitStack() as attempt:
                    opening = self._jailer.open(machine.origin, readable=[machine.folder], cwd=cwd)
                    shadow = await attempt.enter_async_context(opening)
                    if self._fresh:
                        await shadow.call("restore.start_empty")
                    if self._fresh or await self._restore(shadow):
                        stack.push_async_exit(attempt.pop_all())
                        return shadow
        except ProbeFailed as error:
            raise ShadowUnavailable(f"The kernel's state could not be loaded. {error}") from None

    async def _preload(self) -> None:
        # On macOS, a process that has used the system's frameworks cannot fork.
        ahead = self._machine.platform != "darwin"
        modules = self._machine.modules if ahead and not self._fresh else []
        await self._machine.origin.call(
            "restore.preload",
            path=self._machine.path,
            modules=[name for name in modules if name.partition(".")[0] in _SAFE_TO_PRELOAD],
            cloudpickle=_cloudpickle(),
            shell=ahead,
        )

    async def _save(self) -> None:
        arguments = {
            "folder": self._machine.folder,
            "cloudpickle": _cloudpickle(),
            "words": self._words,
            "skip": self._unloadable,
        }
        self._saved = await probe.call_within(self._kernel, _COPY_SECONDS, "state.save", arguments)
        self._recipes = None

    async def _load(self, shadow: ProcessShadow) -> bool:
        machine = self._machine
        arguments = {"folder": machine.folder, "path": machine.path, "modules": machine.modules}
        if entry := await shadow.call_within(_COPY_SECONDS, "restore.load", arguments):
            if len(self._unloadable) >= _MOST_COPIES:
                raise ProbeFailed("Too many of its variables cannot be read back.")
            self._unloadable.append(entry)
            await self._save()
        return not entry

    async def _restore(self, shadow: ProcessShadow) -> bool:
        """False if this shadow is spoilt. What spoilt it is then left out of the next."""
        if not await self._load(shadow):
            return False
        if self._recipes is None:
            await self._plan()
        recipes, uncopied = self._recipes or {}, self._saved["uncopied"]
        doubtful = {name for name, recipe in recipes.items() if not recipe.exact}
        if self._steps:
            await shadow.call("restore.settle")
            for step in self._steps:
                result = await shadow.run(step.source, cell_id=step.run.cell_id)
                names = {name for name, recipe in recipes.items() if step in recipe.statements}
                if result.status not in ("ok", "error", "denied"):
                    self._choose({n: r for n, r in recipes.items() if names and n not in names})
                    return False
                raised = result.error.name if result.error else None
                if result.status == "denied" or raised != step.raised:
                    doubtful |= names or set(recipes)
            if await shadow.call("restore.settle"):  # Files were changed a second time.
                doubtful |= set(recipes)
            overwritten = {name for step in self._steps for name in step.flow.changed}
            if overwritten & self._saved["types"].keys() - uncopied.keys():
                await self._load(shadow)
        found = await shadow.call("restore.finish", keep=sorted(recipes.keys() - {""}))
        made = {n for n, kind in found["types"].items() if kind == self._saved["types"][n]}
        self._explain(made, doubtful, found["options"])
        return True

    async def _plan(self) -> None:
        failure, uncopied = self._failure, self._saved["uncopied"]
        if not uncopied and not any(SETUP.search(run.source) for run in failure.history):
            self._choose({})
            return
        copied = self._saved["types"].keys() - uncopied.keys()
        rebuilder = self._rebuilder = await asyncio.to_thread(
            Rebuilder, failure.history, copied, self._jailer.network
        )
        rest = failure.cells[failure.cells.index(failure.cell) :]
        reads = [rebuilder.reader.read(cell.source).reads for cell in rest if cell.kind == "code"]
        wanted = frozenset[str]().union(*reads)
        chosen: dict[str, Recipe] = {}
        if (setups := rebuilder.setups()) and setups.seconds() <= UNASKED_SECONDS:
            chosen[""] = setups
        for name in sorted(uncopied, key=lambda name: (name not in reads[0], name not in wanted)):
            if uncopied[name] == "device":
                continue
            done = [statement for recipe in chosen.values() for statement in recipe.statements]
            spent = Recipe(frozenset(done), True).seconds()
            left = max(0.0, (UNASKED_SECONDS if name in wanted else QUICK_SECONDS) - spent)
            recipes = await asyncio.to_thread(list, rebuilder.recipes(name))
            if affordable := [recipe for recipe in recipes if recipe.seconds(done) <= left]:
                chosen[name] = affordable[0]
            elif recipes and name in reads[0] and await self._may_take_long(name, recipes[0]):
                chosen[name] = recipes[0]
            elif recipes:
                uncopied[name] = "slow"
        self._choose(chosen)

    async def _may_take_long(self, name: str, recipe: Recipe) -> bool:
        text = (
            f"`{name}` cannot be copied from the kernel. Making it again may take "
            f"{recipe.seconds():.0f} s for each trial. Run this code again?"
        )
        return await self._jailer.allow("long_trial", text, recipe.source)

    def _choose(self, recipes: dict[str, Recipe]) -> None:
        self._recipes = recipes
        self._steps = self._rebuilder.together(recipes.values()) if self._rebuilder else []
        self.reruns = bool(self._steps)

    def _explain(self, made: set[str], doubtful: set[str], options: Iterable[str]) -> None:
        saved, caveats = self._saved, self.caveats
        caveats.add("Made again by re-running code: {}.", made - doubtful, sure=True)
        caveats.add("Made again, but perhaps not as in the kernel: {}.", made & doubtful)
        caveats.absent = saved["uncopied"].keys() - made
        for name in sorted(caveats.absent):
            caveats.add(_WHY_ABSENT.get(saved["uncopied"][name], _WHY_ABSENT[""]), [name])
        caveats.add("Copied without what autograd had recorded: {}.", saved["detached"])
        caveats.add(
            "Imported afresh from your files, which may differ: {}.", saved["imported_again"]
        )
        for title in (*saved["options"], *options):
            caveats.add(f"Trials run without {title} of the kernel.")
        if self._rebuilder and ("" in doubtful or "" not in (self._recipes or {})):
            caveats.add("Code that set up a library could not be run again as it ran before.")


@cache
def _cloudpickle() -> str:
    return Path(cloudpickle.cloudpickle.__file__).read_text(encoding="utf-8")
