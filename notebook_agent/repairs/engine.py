"""From a failure to a proposal: take each suggestion that gets past its error, until none is left.

The first patch that runs is the answer, whatever its verdict. Looking on for a better verdict
would select for the wrong fixes that the verifier cannot see through.
"""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace

from .. import verify
from ..analysis.errors import classify
from ..errors import ProbeFailed, ShadowUnavailable
from ..events import Noted
from ..failure import Cell, Error
from ..job import Job
from ..patch import Patch, Run
from ..proposal import Proposal, Question
from ..shadow.interface import Shadow
from ..verify.plan import plan_runs
from .chain import Chain
from .document import document_of
from .findings import Ask, Suggestion
from .plugin import Repair, installed
from .scene import Scene
from .staging import play, stage

MOST_STEPS = 20
MOST_DEAD_ENDS = 8
PATIENCE_SECONDS = 1.2
"""After a few dead ends, nothing more is tried once this long has passed with no progress."""
REPAIR_SECONDS = 15.0
"""A repair that looks for this much longer than the cell ran is taken to be stuck."""

_log = logging.getLogger(__name__)


async def propose(job: Job) -> Proposal:
    if job.failure.language != "python":
        return Proposal("none", "", why="The built-in repairs know only Python.")
    search = _Search(job, await asyncio.to_thread(installed))
    return await search.start() or search.nothing()


class _Search:
    def __init__(self, job: Job, repairs: tuple[Repair, ...]) -> None:
        self.job, self.failure, self.repairs = job, job.failure, repairs
        runs = [run for run in job.failure.history if run.cell_id == job.failure.cell_id]
        self.last_run = runs[-1] if runs else None
        self.cell_seconds = runs[-1].seconds if runs else 0.0
        self.looked_for: dict[str, None] = {}
        self.tried: list[Patch] = []
        self.dead_ends: list[str] = []
        self.progressed_at = time.monotonic()
        self.obstacle = ""

    async def start(self) -> Proposal | None:
        failure, cell = self.failure, self.failure.cell
        self.note_fact(f"The error's class is: {classify(failure.error)}.")
        run = Run(cell.id, cell.source)
        try:
            async with self.job.shadows.open() as shadow:
                error = await self.reproduce(shadow, run)
                scene = await stage(failure, Patch(), shadow, error or failure.error, run)
                if error is None:
                    return await self.follow(scene, Chain(), _RUN_AGAIN)
                return await self.explore(scene, Chain())
        except (ShadowUnavailable, ProbeFailed) as error:
            self.obstacle = str(error)
        return await self.explore(await stage(failure, Patch(), None, failure.error, run), Chain())

    async def reproduce(self, shadow: Shadow, run: Run) -> Error | None:
        """The failure with its frames. None if the cell no longer raises."""
        wanted, error = self.failure.error, await shadow.last_error()
        edited = self.last_run is not None and self.last_run.source != run.source
        if not edited and error and error.name == wanted.name:
            cells = [frame.cell_id for frame in error.frames if frame.cell_id]
            if cells[:1] in ([], [run.cell_id]):
                return error
        if not edited and (document_of(self.failure.cell).error or self.cell_seconds > 3):
            return wanted
        _, result = await play(shadow, Patch(), [run])
        if result.status == "error":
            return await shadow.last_error() or result.error
        return None if result.ok else wanted

    async def explore(self, scene: Scene, chain: Chain) -> Proposal | None:
        """Follow each suggestion for this error in turn."""
        asked = None
        async with aclosing(self.findings(scene)) as findings:
            async for finding in findings:
                if isinstance(finding, Ask):
                    return asked or _question(scene, chain, finding)
                if self.out_of_patience():
                    continue
                proposal = await self.follow(scene, chain, finding)
                if proposal and proposal.verdict != "ask":
                    return proposal
                # A question about a cell above is kept back, in case this error is its own.
                if proposal and not finding.doubt and (finding.edits or not finding.run):
                    return proposal
                asked = asked or proposal
        return asked

    async def findings(self, scene: Scene) -> AsyncGenerator[Suggestion | Ask]:
        for repair in self.repairs:
            try:
                if not (match := repair.fits(scene.error)):
                    continue
                self.looked_for[repair.title] = None
                found = repair.look(replace(scene, match=match))
                while True:
                    async with asyncio.timeout(REPAIR_SECONDS + 2 * self.cell_seconds):
                        finding = await anext(found, None)
                    if finding is None:
                        break
                    if isinstance(finding, str):
                        self.note_fact(finding)
                    else:
                        yield finding
            except ShadowUnavailable:
                continue
            except TimeoutError:
                self.obstacle = f"Looking for {repair.title} took too long."
                return
            except Exception as error:
                _log.warning("The repair for %s was skipped: %r", repair.title, error)

    async def follow(self, scene: Scene, before: Chain, suggestion: Suggestion) -> Proposal | None:
        try:
            chain = before.then(scene, suggestion)
        except ValueError as error:
            _log.warning("A suggestion was skipped (%s): %r", suggestion.cause, error)
            return None
        if chain is None:
            self.obstacle = f"{suggestion.cause} That cell is locked, so it was not edited."
            return None
        if chain.patch in self.tried or any(map(chain.patch.same_as, self.job.rejected)):
            return None
        self.tried.append(chain.patch)
        self.job.emit(Noted(f"Trying a repair. {suggestion.cause}"))
        # Most failures have one fault, so the verifier's run is the only one that they need.
        judged = None
        broken = any(document_of(c).error for c in _edited(self.failure.cells, chain.patch))
        if not before.steps and not broken:
            judged = await verify.verify(self.job, chain.candidate())
            if judged.verdict != "none":
                return judged
            errors = [each.result.error for each in judged.results if each.result.error]
            crashed = any(objection.kind == "crash" for objection in judged.objections)
            if not crashed or (errors and _same(errors[0], scene.error) and not suggestion.edits):
                return self.dead_end(chain, errors[0] if crashed else None)
        return await self.go_on(scene, chain, judged is not None)

    async def go_on(self, before: Scene, chain: Chain, judged: bool) -> Proposal | None:
        """Run the patch so far, then mend the next error or hand the patch in."""
        try:
            async with self.job.shadows.open() as shadow:
                run, result = await play(shadow, chain.patch, plan_runs(self.failure, chain.patch))
                if result.status == "error" and result.error:
                    error = await shadow.last_error()
                    error = error if error and error.name == result.error.name else result.error
                    scene = await stage(self.failure, chain.patch, shadow, error, run, chain.passed)
                    return await self.advance(before, scene, chain)
        except (ShadowUnavailable, ProbeFailed):
            for cell in _edited(self.failure.cells, chain.patch):
                if broken := document_of(cell).error:
                    error, run = Error(type(broken).__name__, str(broken)), Run(cell.id, "")
                    scene = await stage(self.failure, chain.patch, None, error, run, chain.passed)
                    return await self.advance(before, scene, chain)
        proposal = None if judged else await verify.verify(self.job, chain.candidate())
        return proposal if proposal and proposal.verdict != "none" else self.dead_end(chain, None)

    async def advance(self, before: Scene, scene: Scene, chain: Chain) -> Proposal | None:
        stuck = _same(before.error, scene.error) and _place(before) == _place(scene)
        if stuck or len(chain.steps) >= MOST_STEPS:
            return self.dead_end(chain, scene.error)
        self.progressed_at = time.monotonic()
        return await self.explore(scene, chain) or self.dead_end(chain, scene.error)

    def dead_end(self, chain: Chain, error: Error | None) -> Proposal | None:
        outcome = f"the code still raised {error.name}" if error else "the verifier refused it"
        self.dead_ends.append(f"Tried a repair, but {outcome}. {chain.steps[-1].cause}")
        # A cause may quote a value, which the model sees only if the user allows that.
        if self.job.settings.send_values:
            self.note_fact(self.dead_ends[-1])
        return None

    def out_of_patience(self) -> bool:
        waited = time.monotonic() - self.progressed_at - self.cell_seconds
        count = len(self.dead_ends)
        return count >= MOST_DEAD_ENDS or (count >= 3 and waited > PATIENCE_SECONDS)

    def note_fact(self, fact: str) -> None:
        if fact not in self.job.facts:
            self.job.facts.append(fact)

    def nothing(self) -> Proposal:
        looked = [f"Looked for: {'; '.join(self.looked_for)}."] if self.looked_for else []
        why = f"No built-in repair mends this error. {self.obstacle}".strip()
        return Proposal("none", "", evidence=(*looked, *self.dead_ends), why=why)


_RUN_AGAIN = Suggestion(
    "The cell or the kernel has changed since the error, and the cell now runs."
)


def _edited(cells: tuple[Cell, ...], patch: Patch) -> list[Cell]:
    ids = {edit.cell_id for edit in patch.edits}
    return [cell for cell in patch.applied_to(cells) if cell.id in ids]


def _same(first: Error, second: Error) -> bool:
    return (first.name, first.message) == (second.name, second.message)


def _place(scene: Scene) -> tuple[str, int, str]:
    """Counted from the end, since a repair may add lines above the one that it mends."""
    source, node = scene.source, scene.node
    line = getattr(node, "end_lineno", None) or getattr(source.error, "lineno", None) or 0
    return source.title, source.text.count("\n") - line, source.of(node) if node else source.text


def _question(scene: Scene, chain: Chain, ask: Ask) -> Proposal:
    question = Question(ask.question, tuple(chain.choice(scene, each) for each in ask.choices))
    return Proposal("ask", f"{chain.cause} {ask.cause}".strip(), question=question)
