"""The variables that a trial leaves behind, compared with how they were."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from ..host import namespace
from . import columns
from .files import row_as_header
from .seen import Finding

_LEAP = 5

_gaps: dict[str, tuple[int, dict[Any, int]]] = {}
_results: dict[str, Any] = {}
_headless: dict[str, tuple[int, str]] = {}


def remember(remade: list[str], read: list[str], results: list[str]) -> None:
    """Note the live state of what an edited cell will make again, and of what the fix reads."""
    names = namespace()
    for name in remade:
        if columns.is_frame(names.get(name)) or hasattr(type(names.get(name)), "dtype"):
            _gaps[name] = (columns.rows(names[name]) or 0, _count_gaps(names[name]))
    _results.update({name: names[name] for name in results if columns.is_number(names.get(name))})
    for name in read:
        if columns.is_frame(names.get(name)) and (label := row_as_header(names[name].head(20))):
            _headless[name] = (len(names[name]), label)


def compare() -> list[list[str]]:
    """Name, kind, message and example, for what has got worse since `remember`."""
    return [[name, *found[:3]] for name in {*_gaps, *_headless} for found in _worse(name)]


def leaps() -> list[list[str]]:
    """As `compare`, for numbers that are far from what the last good run left."""
    found = []
    for name, old in _results.items():
        new: Any = namespace().get(name)
        if columns.is_number(new) and old and not 1 / _LEAP < float(new) / float(old) < _LEAP:
            example = f"it was {columns.shown(old)}, and is now {columns.shown(new)}"
            found.append([name, "leap", "is far from what the last good run gave", example])
    return found


def examine(places: list[tuple[str, str | None, bool]]) -> list[list[Any]]:
    """For each variable or column that holds nothing usable: its number in the list, and why.

    The flag says that the patch changed how it is worked out.
    """
    found = []
    for number, (name, key, edited) in enumerate(places):
        if name not in namespace():
            continue
        value = namespace()[name]
        if key is not None:
            value = columns.columns(value).get(key) if columns.is_frame(value) else None
        if problem := "" if value is None else _problem(value, edited):
            found.append([number, *problem])
    return found


def _count_gaps(value: Any) -> dict[Any, int]:
    every = columns.columns(value)
    return {
        label: len(columns.gaps(column, columns.affordable(among=len(every) * 20))[1])
        for label, column in every.items()
    }


def _worse(name: str) -> Iterator[Finding]:
    value = namespace().get(name)
    size = columns.rows(value)
    if name in _headless and size == _headless[name][0]:
        message = "has a row of data for its header, so that row is left out"
        yield Finding("header", message, columns.shown(_headless[name][1]))
    if name in _gaps and size and size == _gaps[name][0]:
        seen = len(columns.thinned(range(size), columns.affordable(among=len(_gaps[name][1]) * 20)))
        for label, count in _count_gaps(value).items():
            if (more := count - _gaps[name][1].get(label, count)) > 0:
                share = columns.share(more, seen, size)
                yield Finding("new_gaps", f"has lost {share} values{columns.named(label)}")


def _problem(value: Any, edited: bool) -> tuple[str, str] | None:
    if columns.is_number(value):
        finite = not isinstance(value, float) or math.isfinite(value)
        return None if finite else ("not_a_number", f"is {value}")
    size = len(value) if type(value) in (dict, set) else columns.rows(value)
    if size == 0:
        return "empty", "is empty"
    every = list(columns.columns(value).values())
    if not size or not every or not hasattr(value, "shape"):
        return None
    if all(all(map(columns.is_gap, columns.items(column, 50))) for column in every):
        looked = [columns.gaps(column, columns.affordable(column)) for column in every]
        if all(len(part) == len(gaps) for part, gaps in looked):
            return "empty", f"has no value in any of its {size:,} rows"
    values = columns.items(every[0]) if len(every) == 1 else []
    if endless := [item for item in values if isinstance(item, float) and math.isinf(item)]:
        count = columns.share(len(endless), len(values), len(every[0]))
        return "not_a_number", f"is infinite in {count} places"
    if edited and 3 < len(every[0]) == len(values) and len({repr(item) for item in values}) == 1:
        return "constant", f"has the same value in all {size:,} rows"
    return None
