"""Numbers that are read wrongly out of text, or used while they are still text."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from typing import Any

from . import columns
from .columns import named, share, shown
from .readings import plain_number, read_all
from .seen import Finding, Seen, Site, summary, watcher

_CONVERTS = """
    astype to_numeric float int Decimal apply map cast with_columns array asarray fit_transform
    .codes
"""
_SCALES = {"k", "m", "mn", "b", "bn", "million", "thousand", "billion", "<", ">", "cr", "dr"}
_FALSE_WORDS = {"false", "no", "n", "f", "0", "off"}
_DATE = re.compile(r"\d\d?[/.](\d\d?[/.]\d{4})")
_CLOCK = re.compile(r"\d+:[0-5]\d")


def _misreading(texts: list[Any], numbers: list[Any]) -> tuple[str, int, str] | None:
    """What is wrong with these numbers as readings of that text, how often, and an example."""
    pairs = [
        (text, float(number))
        for text, number in zip(texts, numbers)
        if isinstance(text, str) and columns.is_number(number) and number == number
    ]
    clocks = [(t, n) for t, n in pairs if _CLOCK.fullmatch(t.strip()) and t[-2:] != "00"]
    if clocks and all(
        n in (float(t.replace(":", ".")), float(t.replace(":", ""))) for t, n in clocks
    ):
        return "read sixtieths as hundredths", len(clocks), _became(*clocks[0])
    by_unit: dict[str, list[tuple[str, float, float]]] = {}
    for (text, number), reading in zip(pairs, read_all([text for text, _ in pairs])):
        if reading and reading.value:
            by_unit.setdefault(reading.unit, []).append((text, number, number / reading.value))
    for rows in by_unit.values():
        # Any one factor may be meant, as from percent to a share. Two factors are not.
        usual = 1.0 if any(_close(row[2], 1) for row in rows) else rows[0][2]
        if odd := [row for row in rows if not _close(row[2], usual)]:
            signs = all(_close(row[2], -usual) for row in odd)
            return (
                "lost the sign" if signs else "misread the number",
                len(odd),
                _became(*odd[0][:2]),
            )
        dropped = [row for row in rows if re.search(r"\d,\d\d?(?!\d)", row[0]) and row[2] > 9]
        if dropped:
            return "dropped a decimal comma", len(dropped), _became(*dropped[0][:2])
    units = sorted(by_unit, key=lambda unit: -len(by_unit[unit]))
    for unit in units[1:]:
        both = {unit, units[0]}
        differ = "" not in both or any(re.sub(r"[$£€]", "", u) in _SCALES for u in both)
        if differ and _close(by_unit[unit][0][2], by_unit[units[0]][0][2]):
            example = f"{_became(*by_unit[unit][0][:2])}, and {_became(*by_unit[units[0]][0][:2])}"
            return "treated different units alike", len(by_unit[unit]), example
    return None


def _close(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=1e-5)


def _became(text: str, number: float) -> str:
    return f"{shown(text)} became {shown(number)}"


def _misread(texts: list[Any], numbers: list[Any], total: int, where: str) -> Iterator[Finding]:
    def is_put_right(value: Any) -> bool:
        later = [columns.items(c) for c in columns.columns(value).values() if len(c) == total]
        alike = [found for found in later if _is_rescaled(numbers, found)]
        return any(_misreading(texts, found) is None for found in alike)

    if problem := _misreading(texts, numbers):
        message = f"{problem[0]} for {share(problem[1], len(texts), total)} values{where}"
        yield Finding("misread", message, problem[2], is_put_right)


def _is_rescaled(numbers: list[Any], later: list[Any]) -> bool:
    """Whether `later` is these numbers again, each with another sign or unit."""
    pairs = [(a, b) for a, b in zip(numbers, later) if columns.is_number(a) and a and a == a]
    if not all(columns.is_number(b) for _, b in pairs):
        return False
    return 1 < len({round(b / a, 6) for a, b in pairs}) <= 4


@watcher("touched", _CONVERTS)
def misreads_numbers(seen: Seen) -> Iterator[Finding]:
    if seen.name == "map" and seen.others and not callable(seen.others[0]):
        return
    trail = list(seen.trail()) if seen.name != "fit_transform" else seen.args[:1]
    if isinstance(seen.subject, str) and columns.is_number(seen.result):
        first = [value for value in trail if isinstance(value, str)][-1]
        seen.site.kept.append(("reading", first, seen.result))
        return
    for label, old, new in columns.paired(trail[0], seen.result):
        if columns.holds_numbers(new) and columns.texts(old):
            earlier = [v for v in trail if columns.is_column(v) and len(v) == len(old)]
            first = next((v for v in reversed(earlier) if columns.texts(v)), old)
            texts, numbers = columns.items(first), columns.items(new)
            yield from _misread(texts, numbers, len(old), named(label, first))


@watcher("used_as_share")
def takes_percent_for_a_share(seen: Seen) -> Iterator[Finding]:
    def first(value: Any) -> Any:
        return columns.at(value, 0) if columns.is_column(value) and len(value) else value

    number = first(seen.result)
    for text in map(first, seen.trail()):
        is_percent = isinstance(text, str) and text.strip().endswith("%")
        if is_percent and "touched" in seen.flags and number and plain_number(text) == number:
            message = "leaves a percentage 100 times too large for the sum that it goes into"
            yield Finding("misread", message, _became(text, number))


@summary
def misreads_numbers_one_by_one(site: Site) -> Iterator[Finding]:
    pairs = [entry[1:] for entry in site.kept if entry[0] == "reading"]
    if pairs and "adjusted" not in site.flags:
        yield from _misread([text for text, _ in pairs], [n for _, n in pairs], len(pairs), "")


@watcher("edited", "astype cast bool")
def casts_away_meaning(seen: Seen) -> Iterator[Finding]:
    if seen.name == "bool" and isinstance(seen.subject, str):
        pairs = [(None, [seen.subject], [seen.result])]
    else:
        pairs = columns.paired(seen.subject, seen.result) if seen.adds(seen.name) else []
    for label, old, new in pairs:
        both = list(zip(columns.items(old), columns.items(new)))
        untrue = [a for a, b in both if b is True and (_is_false_word(a) or columns.is_gap(a))]
        cut = [
            (a, b)
            for a, b in both
            if isinstance(a, float) and type(b) is int and not abs(a - b) < 1e-6
        ]
        if untrue:
            message = (
                f"made {share(len(untrue), len(both), len(old))} values{named(label, old)} true"
            )
            yield Finding("altered", f"{message}, though they do not say yes", shown(untrue[0]))
        elif cut and "about_indexes" not in seen.flags:
            count = share(len(cut), len(both), len(old))
            message = f"cut {count} values{named(label, old)} to whole numbers"
            yield Finding("altered", message, f"{shown(cut[0][0])} became {cut[0][1]}")


def _is_false_word(item: Any) -> bool:
    return isinstance(item, str) and item.strip().lower() in _FALSE_WORDS


@watcher("reached", "max min sorted sort sort_values idxmax idxmin argmax argmin rank")
def orders_numbers_as_text(seen: Seen) -> Iterator[Finding]:
    values: Any = seen.subject
    key = seen.kwargs.get("key")
    if columns.is_frame(values):
        by = seen.kwargs.get("by", seen.others[0] if seen.others else None)
        values = columns.columns(values).get(by) if isinstance(by, str) else None
    if type(values) is type({}.values()) or (type(values) is dict and key):
        values = list(values)
    if not columns.is_column(values) or (key and "plain_key" not in seen.flags):
        return
    texts = [key(item) for item in columns.items(values)] if key else columns.texts(values)
    if len({match[1] for match in map(_DATE.match, map(str, texts)) if match}) > 1:
        message = f"puts {len(values):,} dates in order while they are still text"
        yield Finding("dates", message, shown(texts[0]))
    numbers = list(map(plain_number, texts))
    if len(texts) > 1 and None not in numbers:
        ordered = sorted(zip(texts, numbers))
        for (first, high), (second, low) in zip(ordered, ordered[1:]):
            if (high or 0) > (low or 0):
                message = f"puts {len(values):,} numbers in order while they are still text"
                yield Finding(
                    "text_numbers", message, f"{shown(first)} comes before {shown(second)}"
                )
                return


@watcher("reached", "sum cumsum")
def adds_numbers_as_text(seen: Seen) -> Iterator[Finding]:
    table: Any = next((value for value in seen.trail() if columns.rows(value)), None)
    totals = seen.result if columns.rows(seen.result) else [seen.result]
    for label, column in columns.columns(totals).items():
        source = columns.columns(table).get(label or getattr(column, "name", None), table)
        if columns.texts(column) and columns.is_column(source):
            texts = columns.texts(source)
            if len(texts) > 1 and None not in map(plain_number, texts):
                message = f"joins {len(source):,} numbers held as text, instead of adding them"
                yield Finding("text_numbers", message, shown(texts[0]))


@watcher("touched", "Lt LtE Gt GtE Add Mult")
def computes_with_text(seen: Seen) -> Iterator[Finding]:
    sides = [
        columns.items(side, 200) if hasattr(side, "dtype") and columns.is_column(side) else [side]
        for side in seen.args
    ]
    if len(sides) < 2 or not all(sides):
        return
    for at in range(max(map(len, sides))):
        left, right = (side[at % len(side)] for side in sides)
        a, b = plain_number(left), plain_number(right)
        if seen.name == "Mult":
            wrong = a is not None and type(right) is int and right > 1 and left != "0"
        elif seen.name == "Add":
            is_sum = len(sides[0]) > 1 or seen.site.hits > 1 or seen.adds("str")
            wrong = is_sum and a is not None and b is not None
        elif a is not None and b is not None:
            wrong = (left < right) != (a < b)
        else:
            wrong = all(isinstance(side, str) and _DATE.match(side) for side in (left, right))
        if wrong:
            example = f"{shown(left)} and {shown(right)}"
            yield Finding(
                "text_numbers", "works on numbers or dates while they are still text", example
            )
            return


@watcher("python2", "Div")
def divides_as_python_3(seen: Seen) -> Iterator[Finding]:
    left, right = seen.args
    if type(left) is int and type(right) is int and left % right:
        message = (
            "gave a whole number in Python 2, and gives a fraction now. `//` keeps the old meaning"
        )
        yield Finding("python2", message, f"{left} / {right} was {left // right}")
