"""What the notebook says in words, where that settles a doubt."""

from __future__ import annotations

import re

from ..failure import Failure

_GAP = r"\b(?:blanks?|missing|empty|gaps?|incomplete|NaNs?)\b"


def prose(failure: Failure) -> str:
    """The markdown and the comments, as they stood before the patch."""
    return "\n".join(
        cell.source if cell.kind != "code" else "\n".join(re.findall(r"#.*", cell.source))
        for cell in failure.cells
    )


def numbers_stated(failure: Failure) -> set[float]:
    return {float(n.replace(",", "")) for n in re.findall(r"\d[\d,]*(?:\.\d+)?", prose(failure))}


def states_date_order(failure: Failure) -> bool:
    stated = r"(?:day|month)[ -]?first|\b(?:dd?[/.-]mm?|mm?[/.-]dd?)\b|day[/-]month|month[/-]day"
    return bool(re.search(stated, prose(failure), re.IGNORECASE))


def speaks_of_local_time(failure: Failure) -> bool:
    zone = r"\blocal\b|\b[A-Z]\w+ time\b|\b[A-Z]{1,2}[SDE]T\b|[A-Z]\w+/[A-Z]\w+"
    return bool(re.search(zone, prose(failure)))


def says_gaps_are_zero(failure: Failure) -> bool:
    return _says(failure, _GAP, r"\b(?:means?|counts? as|is|are) (?:zero|0)\b")


def says_gaps_are_left_out(failure: Failure) -> bool:
    return _says(failure, _GAP, r"\b(?:le(?:ft|ave)\b.*\bout|exclud|ignor|drop|skip)")


def _says(failure: Failure, *patterns: str) -> bool:
    """Whether one sentence has all of these, and no denial."""
    return any(
        all(re.search(pattern, sentence, re.IGNORECASE) for pattern in patterns)
        and not re.search(r"\b(?:not|never|no)\b|n't", sentence, re.IGNORECASE)
        for sentence in re.split(r"[.;\n]", prose(failure))
    )
