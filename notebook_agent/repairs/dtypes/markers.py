"""What the notebook's text says that a marker among numbers stands for."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ...analysis.prose import sentences

ZERO = r"(?:zero|nil|0)(?![\w]|[.,]\d)"
MISSING = (
    r"(?:that )?(?:an? |it was |there (?:is|was) )?(?:missing|unknown|(?:nobody|no one|not|never) "
    r"(?:measured|observed|recorded|reported|available|known)"
    r"|no (?:data|reading|measurement|observation|record|answer))"
)
_MEANS = r"(?:means?|stands? for|count(?:s|ed)? as|treated as|denotes?|marks?|is|are|=)"


def said_to_be(meaning: str, marker: str, others: Iterable[str], prose: str) -> str:
    """The sentence that gives the marker this meaning, with no other marker in between."""
    if not prose or not marker or len(marker) > 20:
        return ""
    stops = "|".join([r"(?:not?|never)\b", *(_named(o) for o in others if o and o != marker)])
    between = rf"(?:,? (?!{stops})\w+){{0,6}}"
    saying = re.compile(rf"(?i){_named(marker)}{between} {_MEANS} {meaning}")
    return next((sentence for sentence in sentences(prose) if saying.search(sentence)), "")


def _named(marker: str) -> str:
    # A letter in the other case is another thing, and a dash with no quotes is punctuation.
    text = re.escape(marker) if marker[1:] else f"(?-i:{re.escape(marker)})"
    bare = rf"(?<!\S){text}(?![^\s,])" if marker.strip("-–—") else "dash(?:es)?|hyphens?"
    return rf"""(?:["'`“‘(]{text}["'`”’)]|{bare})"""
