"""From a candidate to a verdict."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from ..errors import ShadowUnavailable
from ..events import Judged
from ..job import Job
from ..proposal import Candidate, Concern, Effect, Proposal, best
from ..result import Result
from . import checks, effects
from .admission import refusals
from .below import dependents, run_below
from .change import Change, changes_of
from .plan import Plan, make_plan
from .screening import duration, obstacle
from .trial import Trial, cells_named

_MOST_CONCERNS = 8
_MANY_CELLS = 200


async def verify(job: Job, candidate: Candidate) -> Proposal:
    """Work out the candidate's runs, play them in a fresh shadow, and judge what happened."""
    proposal = replace(
        await _judge(job, candidate),
        cause=candidate.cause,
        proposer=candidate.proposer,
        doubts=candidate.doubts,
        shadow=job.shadows.info,
    )
    reasons = proposal.objections or proposal.concerns
    job.emit(Judged(candidate.proposer, candidate.cause, proposal.verdict, reasons))
    job.best = best(job.best, proposal) if job.best else proposal
    return proposal


async def _judge(job: Job, candidate: Candidate) -> Proposal:
    failure, patch = job.failure, candidate.patch
    if objections := tuple(refusals(job, patch)):
        return _refused(Proposal("none", "", patch), objections)
    changes = changes_of(failure, patch)
    if len(failure.cells) + len(failure.history) > _MANY_CELLS:
        plan = await asyncio.to_thread(make_plan, failure, patch)
    else:
        plan = make_plan(failure, patch)
    draft = _draft(job, candidate, changes, plan)
    if objections := tuple(checks.dodges(changes)):
        return _refused(draft, objections)
    doubts = [*candidate.doubts, *checks.doubts(changes)]
    try:
        if blocked := await obstacle(job, patch, draft.effects, plan.seconds):
            return _untried(draft, blocked, doubts)
        async with job.shadows.open() as shadow:
            trial = Trial(job, candidate, changes, plan, shadow, concerns=doubts)
            return await _try(trial)
    except ShadowUnavailable as error:
        return _untried(draft, Result("denied", why=str(error)), doubts)


async def _try(trial: Trial) -> Proposal:
    await trial.prepare()
    below = dependents(trial)
    draft = _draft(trial.job, trial.candidate, trial.changes, trial.plan)
    result = await trial.play()
    draft = replace(draft, results=tuple(trial.results))
    if result.status == "error":
        cell_id = trial.results[-1].cell_id
        message = f"With this patch, {trial.name(cell_id)} raises {result.error}"[:1000]
        return _refused(draft, [Concern("crash", message, cell_id)])
    if not result.ok:
        return _untried(draft, result, trial.concerns)
    trial.evidence.append(_what_ran(trial))
    seen = effects.combined(draft.effects, await trial.shadow.effects(), trial.changes)
    await run_below(trial, below)
    for check in checks.OF_STATE:
        trial.concerns += check(trial)
    if trial.objections:
        return _refused(draft, trial.objections)
    return _concluded(trial, draft, seen)


def _draft(job: Job, candidate: Candidate, changes: Sequence[Change], plan: Plan) -> Proposal:
    return Proposal(
        "none",
        "",
        replace(candidate.patch, runs=plan.runs),
        effects=tuple(effects.foreseen(plan, changes, job.failure.language)),
        expected_seconds=plan.seconds,
    )


def _concluded(trial: Trial, draft: Proposal, seen: Sequence[Effect]) -> Proposal:
    if trial.failure.language != "python":
        trial.evidence.append(
            "This kernel is not Python, so only errors and the patch's text were checked, "
            "and no values."
        )
    elif trial.unchecked:
        message = f"The values could not be checked: {trial.unchecked}"[:400]
        trial.concerns.append(Concern("unchecked", message))
    return replace(
        draft,
        verdict="review" if trial.concerns else "verified",
        concerns=_distinct(trial.concerns),
        evidence=tuple(trial.evidence),
        next_errors=tuple(trial.next_errors),
        effects=tuple(seen),
        expected_seconds=sum(done.result.seconds for done in trial.results),
        fingerprints=trial.fingerprints,
    )


def _refused(draft: Proposal, objections: Iterable[Concern]) -> Proposal:
    found = _distinct(objections)
    return replace(draft, verdict="none", objections=found, why=found[0].message)


def _untried(draft: Proposal, result: Result, doubts: Iterable[Concern]) -> Proposal:
    concerns = _distinct(doubts)
    return replace(
        draft, verdict="unverified", concerns=concerns, why=result.why, needs=result.needs
    )


def _distinct(concerns: Iterable[Concern]) -> tuple[Concern, ...]:
    return tuple({concern.message: concern for concern in concerns}.values())[:_MOST_CONCERNS]


def _what_ran(trial: Trial) -> str:
    plan = trial.plan
    numbers = {cell.id: cell.number for cell in plan.cells}
    ran = cells_named(numbers[run.cell_id] for run in plan.runs if run.cell_id)
    sentence = f"{ran.capitalize()} ran without error in a fresh shadow."
    if rebuilt := [numbers[r.cell_id] for r in plan.runs if r.cell_id and r.reason == "rebuild"]:
        sentence += f" Running {cells_named(rebuilt)} rebuilds what the fix reads."
    if plan.tail:
        took = plan.lineage.seconds(trial.failure.cell_id)
        saved = f", which took {duration(took)}," if took >= 1 else ""
        sentence += f" The failed run{saved} is continued from the statement that raised."
    return sentence
