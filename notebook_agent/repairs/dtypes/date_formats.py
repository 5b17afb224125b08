"""How a column of text spells its dates."""

from __future__ import annotations

import calendar
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

_TIME = re.compile(
    r"(?P<join>[T ]|, )?(?<![\d:])\d{1,2}:\d\d(?P<seconds>:\d\d)?(?P<part>\.\d+)?"
    r"(?P<half> ?[AaPp][Mm])?(?P<zone> ?(?:Z|[-+]\d\d:?\d\d))?$"
)
_BLANKS = {"", "-", "?", "na", "n/a", "nan", "nat", "none", "null", "unknown", "missing"}
_DAY_FIRST = re.compile(
    r"day[- ]first|d{1,2}[/.-]m{1,2}[/.-]y|day/month|\b(?:UK|British|European)\b", re.I
)
_MONTH_FIRST = re.compile(
    r"(?i:month[- ]first|m{1,2}[/.-]d{1,2}[/.-]y|month/day)|\b(?:US|American)\b"
)


@dataclass(frozen=True)
class Dates:
    formats: tuple[str, ...]
    """Between them they read every value, and no value is read by two."""
    other: tuple[str, ...] = ()
    """The formats with day and month swapped, where the values allow that too."""
    blanks: tuple[str, ...] = ()
    unreadable: tuple[str, ...] = ()


def read(values: Sequence[str]) -> Dates | None:
    """None if most of the values are not dates."""
    blanks = tuple(text for text in values if text.strip().casefold() in _BLANKS)
    groups: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for text in (text for text in values if text not in blanks):
        groups[_formats(text)].append(text)
    chosen: list[list[str]] = []
    unreadable: list[str] = []
    for formats, texts in groups.items():
        failures = {each: [text for text in texts if not parsed(text, each)] for each in formats}
        fewest = min(map(len, failures.values()), default=0)
        best = [each for each in formats if len(failures[each]) == fewest]
        unreadable += failures[best[0]] if best else texts
        chosen += [best] if best else []
    if 2 * len(unreadable) >= len(values) - len(blanks):
        return None
    first, last = (tuple(dict.fromkeys(best[end] for best in chosen)) for end in (0, -1))
    swaps = (
        any(parse(text, first) != parse(text, last) for text in values) if first != last else False
    )
    return Dates(first, last if swaps else (), blanks, tuple(unreadable))


def parsed(text: str, form: str) -> datetime | None:
    try:
        return datetime.strptime(text, form)
    except (ValueError, re.error):
        return None


def parse(text: str, formats: Sequence[str]) -> datetime | None:
    return next(filter(None, (parsed(text, form) for form in formats)), None)


def _formats(text: str) -> tuple[str, ...]:
    """Those that a value of this form could be in, day first before month first."""
    clock = ""
    if time := _TIME.search(text):
        text, half, zone = text[: time.start()], time["half"] or "", time["zone"] or ""
        clock = (
            (time["join"] or "") + ("%I:%M" if half else "%H:%M") + ":%S" * bool(time["seconds"])
        )
        clock += (
            ".%f" * bool(time["part"]) + re.sub(r"\S+", "%p", half) + re.sub(r"\S+", "%z", zone)
        )
    pieces = re.split(r"(\d+|[^\W\d]+)", text)
    fields = pieces[1::2]
    named = {field: _named(field) for field in fields if not field.isdigit()}
    shape = "".join(
        "Y" if len(f) == 4 else "n" if len(f) < 3 else str(len(f)) for f in fields if f.isdigit()
    )
    has_month = bool({"%b", "%B"} & set(named.values()))
    orders = {
        (False, "Ynn"): ["Ymd"], (False, "nnY"): ["dmY", "mdY"], (False, "nnn"): ["dmy", "mdy"],
        (False, "Yn"): ["Ym"], (False, "nY"): ["mY"], (True, "nY"): ["dY"], (True, "Yn"): ["Yd"],
        (True, "nn"): ["dy"], (True, "Y"): ["Y"], (True, "n"): ["y"] * ("-" in text),
    }.get((has_month, shape), [])  # fmt: skip
    if shape == "8" and not named:
        return (
            (f"%Y%m%d{clock}",)
            if text[:2] in ("19", "20")
            else (f"%d%m%Y{clock}", f"%m%d%Y{clock}")
        )
    if clock and not text:
        return (clock,)
    if not all(named.values()):
        return ()
    found = []
    for order in orders:
        codes = iter(order)
        parts = [
            p if i % 2 == 0 else named.get(p) or f"%{next(codes)}" for i, p in enumerate(pieces)
        ]
        found.append("".join(parts) + clock)
    return tuple(found)


def _named(word: str) -> str:
    tables = (
        calendar.month_abbr[:],
        calendar.month_name[:],
        calendar.day_abbr[:],
        calendar.day_name[:],
    )
    codes = (code for code, names in zip("bBaA", tables, strict=True) if word.title() in names)
    return next((f"%{code}" for code in codes), "")


def likelier(dates: Dates, values: Sequence[str], prose: str) -> tuple[str, ...]:
    """Which of two readings the notebook's own words support. Empty if neither."""
    day, month = bool(_DAY_FIRST.search(prose)), bool(_MONTH_FIRST.search(prose))
    if day != month:
        return dates.formats if day else dates.other
    named = {
        n for n, name in enumerate(calendar.month_name) if name and re.search(rf"\b{name}\b", prose)
    }
    fits = [
        formats
        for formats in (dates.formats, dates.other)
        if {date.month for text in values if (date := parse(text, formats))} <= named
    ]
    return fits[0] if len(fits) == 1 else ()
