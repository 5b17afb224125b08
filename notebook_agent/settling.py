"""A question that the user has answered already, in the house rules or in the notebook's text."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Sequence

from msgspec.structs import replace

from . import house_rules, verify
from .analysis.prose import prose
from .errors import BadInput
from .events import Judged
from .job import Job
from .proposal import Candidate, Choice, Concern, Proposal

_DENIAL = re.compile(r"\b(?:not|never|no|without|except|instead|rather|unlike|but)\b|n['’]t", re.I)
_FILLER = {"the", "from", "and", "with", "for", "line", "its", "them"}


async def settled(job: Job, asked: Proposal) -> Proposal:
    """The one choice that fits, verified. Otherwise the question, as it was."""
    choices = asked.question.choices if asked.question else ()
    if len(choices) < 2 or not all(choice.patch for choice in choices):
        return asked
    try:
        rules = house_rules.load(job.failure.folder)
    except BadInput:
        return asked
    found = await _by_checks(job, asked, choices) if rules.checks else None
    text = [*job.hints, *rules.definitions, prose(job.failure.cells)]
    found = found or await _by_words(job, asked, choices, "\n".join(text))
    if not found or any(map(found.patch.same_as, job.rejected)):
        return asked
    job.emit(Judged("repairs", found.cause, found.verdict, found.concerns))
    job.best = found
    return found


async def _by_checks(job: Job, asked: Proposal, choices: Sequence[Choice]) -> Proposal | None:
    tried = {choice.label: await _verified(job, asked, choice) for choice in choices}
    broken = {k for k, p in tried.items() if any(c.kind == "house_rule" for c in p.concerns)}
    left = [label for label, p in tried.items() if label not in broken and p.verdict != "none"]
    if len(left) != 1 or not broken or tried[left[0]].verdict not in ("verified", "review"):
        return None
    note = f"Of {len(choices)} candidates, only {left[0]} keeps the house rules."
    return replace(tried[left[0]], evidence=(note, *tried[left[0]].evidence))


async def _by_words(
    job: Job, asked: Proposal, choices: Sequence[Choice], text: str
) -> Proposal | None:
    """Matching words is no proof of meaning, so this earns `review` at best."""
    sentences = re.split(r"(?<=[.!?;])\s+|\n", text)
    mentioned = []
    for choice in choices:
        others = {word for other in choices if other is not choice for word in _words(other.label)}
        own, whole = set(_words(choice.label)) - others, set(_words(choice.label))
        # The sentence that has most of the label is the one that is about it.
        saying = [sentence for sentence in sentences if own & set(_words(sentence))]
        if saying:
            mentioned.append((choice, max(saying, key=lambda s: len(whole & set(_words(s))))))
    if len(mentioned) != 1 or _DENIAL.search(mentioned[0][1]):
        return None
    choice, sentence = mentioned[0]
    rest = " or ".join(other.label for other in choices if other is not choice)
    quote = sentence.strip("# ")[:200]
    doubt = f"This takes {choice.label} and not {rest}, going by the words “{quote}”"
    proposal = await _verified(job, asked, choice, Concern("guess", doubt))
    return proposal if proposal.verdict == "review" else None


async def _verified(job: Job, asked: Proposal, choice: Choice, *doubts: Concern) -> Proposal:
    assert choice.patch
    # As the user's own pick, so that it is not asked about again, and aside from the job's best.
    candidate = Candidate(choice.patch, asked.cause, "user", (*asked.doubts, *doubts))
    aside = dataclasses.replace(job, emit=lambda event: None)
    return replace(await verify.verify(aside, candidate), proposer="repairs")


def _words(text: str) -> list[str]:
    found = re.findall(r"[^\W_]{3,}", text.casefold())
    return [word.removesuffix("s") for word in found if word not in _FILLER]
