"""Reading numbers out of text as a careful person would."""

from __future__ import annotations

import re
from typing import NamedTuple

_NUMBER = re.compile(
    r"(?P<before>[^\d.,]{0,6}?)(?P<digits>\d(?:[\d.,'\s]*\d)?(?:[eE][-+]?\d+)?|[.,]\d+)"
    r"(?P<after>[^\d]{0,12})"
)
_DECIMAL_COMMA = re.compile(r",(?:\d{1,2}|\d{4,})$|\.\d{3}[,.]|^0,")
_MINUS = re.compile(r"^\s*\(.*\)\s*$|^[^\w]*[-−–]|[-−–]\s*$")


class Reading(NamedTuple):
    value: float
    unit: str


def read_all(texts: list[str]) -> list[Reading | None]:
    """One convention holds for a whole column, so `1.250` is a thousand next to `4,1`."""
    found = [_NUMBER.fullmatch(text.strip()) for text in texts]
    comma = any(match and _DECIMAL_COMMA.search(match["digits"]) for match in found)
    return [_read(match, comma) if match else None for match in found]


def _read(match: re.Match[str], decimal_comma: bool) -> Reading | None:
    digits = re.sub(r"['\s]", "", match["digits"])
    plain_dot = re.fullmatch(r"\d*\.(?:\d{1,2}|\d{4,})", digits)
    if decimal_comma and not plain_dot:
        digits = digits.replace(".", "").replace(",", ".")
    try:
        value = float(digits.replace(",", ""))
    except ValueError:
        return None
    unit = re.sub(r"[\s()+\-−–*.]", "", match["before"] + match["after"]).casefold()
    unit = unit[:-1] if len(unit) > 2 and unit.endswith("s") else unit
    return Reading(-value if _MINUS.search(match[0]) else value, unit)


def mostly_numbers(texts: list[str]) -> str:
    """An example, if these are quantities and not codes such as `A12`. Otherwise nothing."""
    texts = texts[:200]
    amounts = [
        text
        for text, reading in zip(texts, read_all(texts))
        if reading and not re.match(r"\s*(?:[^\W\d]|#|0\d)", text) and "Q" not in text
    ]
    return amounts[0] if len(amounts) * 10 >= len(texts) * 6 > 0 else ""


def plain_number(text: object) -> float | None:
    """The value of text that is a number and nothing else."""
    is_plain = isinstance(text, str) and re.fullmatch(r"\s*[-+$£€]?\d[\d,]*(?:\.\d+)?%?\s*", text)
    return float(re.sub(r"[$£€,%]", "", str(text))) if is_plain else None
