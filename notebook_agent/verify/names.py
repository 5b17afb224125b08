"""How well one name answers to another that is missing."""

from __future__ import annotations

import re
import unicodedata

from rapidfuzz import fuzz

from ..analysis.methods import words

SAME, TYPO, CONTAINS, NEAR = 100.0, 90.0, 80.0, 60.0
MARGIN = 4.0
"""Names whose nearness differs by less than this are about equally near."""

_AS_LETTERS = str.maketrans("10", "lo")
# A name may leave these unsaid, as `height` does for `height_m`.
_PLAIN_UNITS = words("m km kg l s sec c usd eur gbp kwh min mins minutes h hours days years")
_QUALIFIERS = words("""
    cents pence k thousands millions g mg mm cm ft in lb lbs oz mi miles ms ml f pct percent
    daily weekly monthly quarterly annual yearly hourly per gross net prev previous last old
    limit max target forecast planned budget cum cumulative log scaled norm rank
""")


def _parts(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", unicodedata.normalize("NFKC", name))
    return re.findall(r"[^\W_]+", spaced.casefold())


def nearness(wanted: str, name: str) -> float:
    """From 0 to `SAME`."""
    one, other = _parts(wanted), _parts(name)
    a, b = "".join(one), "".join(other)
    if a == b:
        return SAME
    if look_alike(a, b):
        return SAME - 1
    if re.findall(r"\d+", a) != re.findall(r"\d+", b) and re.search(r"\d", a):
        return min(fuzz.ratio(a, b), NEAR - 1)  # 2023 is no slip for 2024.
    if set(one) <= set(other) or set(other) <= set(one):
        return CONTAINS
    if _is_sibling(one, other):
        return NEAR - 1
    ratio = max(fuzz.ratio(a, b), fuzz.ratio(sorted(a), sorted(b)) - 15)  # Swapped letters.
    if ratio >= CONTAINS:
        return TYPO + (ratio - CONTAINS) / 2.5
    return max(ratio, NEAR if min(len(a), len(b)) > 2 and (a in b or b in a) else 0)


def look_alike(one: str, other: str) -> bool:
    """Whether they are the same but for 1 and l, or 0 and o."""
    return one.translate(_AS_LETTERS) == other.translate(_AS_LETTERS)


def _is_sibling(one: list[str], other: list[str]) -> bool:
    """`price_north` and `price_docks` share much, but are about different things."""
    differing = [(a, b) for a, b in zip(one, other, strict=False) if a != b]
    if len(one) != len(other) or len(one) < 2 or len(differing) != 1:
        return False
    a, b = differing[0]
    return min(len(a), len(b)) > 2 and not abbreviates(a, b) and fuzz.ratio(a, b) < NEAR


def abbreviates(one: str, other: str) -> bool:
    """Whether the shorter is the longer with letters left out, as `qty` is."""
    short, long = sorted((one.casefold(), other.casefold()), key=len)
    rest = iter(long)
    return len(short) > 2 and short[0] == long[0] and all(letter in rest for letter in short)


def as_near(wanted: str, chosen: str, options: list[str]) -> list[str]:
    """The other options that answer to `wanted` about as well as `chosen` does, or better."""
    least = max(nearness(wanted, chosen) - MARGIN, NEAR)
    found = [name for name in options if name != chosen and nearness(wanted, name) >= least]
    return sorted(found, key=lambda name: -nearness(wanted, name))


def other_measure(wanted: str, chosen: str) -> str:
    """A word for a unit, a period or a kind of figure that `chosen` has and `wanted` has not."""
    one, other = _parts(wanted), _parts(chosen)
    if not set(one) & set(other):
        return ""
    had_unit = (set(one) - set(other)) & (_PLAIN_UNITS | _QUALIFIERS)
    marked = _QUALIFIERS | _PLAIN_UNITS if had_unit else _QUALIFIERS
    return next((word for word in other if word in marked and word not in one), "")
