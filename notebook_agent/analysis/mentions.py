"""Which of a question's choices the notebook's words are for, and which they are against."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from .prose import sentences

_DENIAL = r"\b(?:not|never|no|without|except|instead of|rather than|unlike)\b"
_CLAUSE = re.compile(rf"[,:(]|\b(?:but|so|because|while|whereas)\b|(?={_DENIAL})", re.IGNORECASE)
_AGAINST = re.compile(
    rf"{_DENIAL}|n['’]t|\b(?:ignor|exclud|avoid|wrong|obsolete|outdated|unreliable|left out)",
    re.IGNORECASE,
)
_FILLER = {"the", "from", "and", "with", "for", "line", "its", "them", "indented", "this"}


@dataclass(frozen=True)
class Mention:
    choice: int
    sentence: str
    against: bool


def mentions(labels: Sequence[str], text: str, subject: str) -> list[Mention]:
    """Sentences with a word that only one label has, those with most of the label first.

    The words of the `subject`, which is the failing code and what it misses, favour no choice.
    """
    wordings = [words(label) for label in labels]
    found = []
    for choice, whole in enumerate(wordings):
        telling = whole - words(subject)
        own = telling.difference(*wordings[:choice], *wordings[choice + 1 :]) or telling
        for sentence in bearing_on(whole, text):
            if own & words(sentence):
                found.append(Mention(choice, sentence, _is_against(own, sentence)))
    return found


def favoured(found: Sequence[Mention]) -> Mention | None:
    """The one choice that is spoken for, if it is nowhere spoken against."""
    wanted = {mention.choice for mention in found if not mention.against}
    refused = {mention.choice for mention in found if mention.against}
    if len(wanted) != 1 or wanted & refused:
        return None
    return next(mention for mention in found if not mention.against)


def bearing_on(subject: set[str], text: str) -> list[str]:
    """The sentences that have any of these words, those with the most first."""
    counts = {sentence: len(subject & words(sentence)) for sentence in sentences(text)}
    return sorted(filter(counts.get, counts), key=lambda sentence: -counts[sentence])


def words(text: str) -> set[str]:
    """Those of prose or of identifiers, without their plurals."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold()
    return {w.removesuffix("s") for w in re.findall(r"[^\W_]{3,}", spaced) if w not in _FILLER}


def _is_against(own: set[str], sentence: str) -> bool:
    """A denial may follow its subject ("gross is not wanted"), unless it sets up a contrast."""
    clauses = _CLAUSE.split(sentence)
    for clause, following in zip(clauses, [*clauses[1:], ""], strict=True):
        is_subject = re.search(r"\b(?:is|are|was|were|do|does|must|should|has|have)\s*$", clause)
        if own & words(clause) and _AGAINST.search(clause + (following if is_subject else "")):
            return True
    return False
