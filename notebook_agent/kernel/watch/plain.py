"""Python's own functions and operators, where they take a value and do something else with it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from . import columns
from .columns import shown
from .readings import plain_number
from .seen import Finding, Seen, watcher

# Not a date or a version, which have parts of their own.
_DECIMAL = re.compile(r"(?<![\d.,])\d+(?:(?:,\d{3})+(?:\.\d+)?|\.\d+)(?![.,]?\d)")


@watcher("touched", "int round")
def cuts_a_fraction(seen: Seen) -> Iterator[Finding]:
    value, inner = seen.subject, seen.before
    if not isinstance(value, float) or type(seen.result) is not int or value == seen.result:
        return
    was_text = inner and inner.name == "float" and "edited" in inner.flags
    if was_text or ("about_repeating" in seen.flags and seen.adds("int")):
        yield Finding("altered", "cuts off a fraction", f"{shown(value)} became {seen.result}")


@watcher("about_repeating", "Mult")
def repeats_instead_of_multiplying(seen: Seen) -> Iterator[Finding]:
    for side in seen.args if "touched" in seen.flags and type(seen.result) in (list, str) else ():
        is_list = type(side) is list and len(side) > 1 and columns.holds_numbers(side)
        if is_list or plain_number(side):
            what = f"a list of {len(side):,} numbers" if is_list else "a number held as text"
            yield Finding("repeated", f"repeats {what}, instead of multiplying")


@watcher("worked_on", "str")
def takes_a_printout_for_the_values(seen: Seen) -> Iterator[Finding]:
    if not seen.adds("str"):
        return
    if (size := columns.rows(seen.subject)) is not None:
        message = f"makes one printout of {size:,} values, not a text for each"
        yield Finding("collapsed", message, shown(seen.result))
    elif columns.is_gap(seen.subject):
        yield Finding("filled", f"turns a gap into the word {seen.result!r}")


@watcher("edited", "sorted sort max min")
def orders_by_text(seen: Seen) -> Iterator[Finding]:
    if seen.kwargs.get("key") is str and columns.is_column(seen.subject):
        texts = sorted(map(str, columns.items(seen.subject)))
        numbers = [number for number in map(plain_number, texts) if number is not None]
        if len(numbers) == len(texts) and numbers != sorted(numbers):
            yield Finding("text_numbers", f"puts {len(seen.subject):,} numbers in order as text")


@watcher("about_unpacking", "enumerate")
def counts_keys_for_items(seen: Seen) -> Iterator[Finding]:
    if seen.adds("enumerate") and isinstance(seen.subject, dict):
        yield Finding("other_data", "gives positions and keys. `.items()` gives keys and values")


@watcher("touched", "[]")
def takes_a_row_for_a_part(seen: Seen) -> Iterator[Finding]:
    is_split = seen.before and seen.before.name in ("split", "rsplit", "findall")
    if is_split and columns.is_series(seen.subject) and type(seen.result) is list:
        message = f"takes one of {len(seen.subject):,} rows. `.str[…]` takes a part of each"
        yield Finding("collapsed", message, shown(seen.result))


@watcher("edited", "search match findall finditer extract")
def matches_part_of_a_number(seen: Seen) -> Iterator[Finding]:
    pattern, text = seen.subject, seen.others[0]
    texts = columns.texts(pattern) if columns.is_column(pattern) else [text]
    pattern = text if columns.is_column(pattern) else pattern
    for found in filter(None, (re.search(pattern, one) for one in texts[:200])):
        start, end = found.span(1 if found.re.groups == 1 else 0)
        for number in _DECIMAL.finditer(found.string):
            is_inside = number.start() <= start < end <= number.end()
            if is_inside and (start, end) != number.span():
                example = f"{shown(found.string[start:end])} of {shown(number[0])}"
                yield Finding("misread", "takes only a part of a number", example)


@watcher("touched", ".seconds")
def forgets_whole_days(seen: Seen) -> Iterator[Finding]:
    spans = columns.items(seen.subject) if columns.is_column(seen.subject) else [seen.subject]
    for span in [span for span in spans if not columns.is_gap(span) and span.days][:1]:
        yield Finding("dates", "leaves out whole days, which `total_seconds()` counts", shown(span))


@watcher("wraps", "min max")
def caps_a_number(seen: Seen) -> Iterator[Finding]:
    is_capped = columns.is_number(seen.subject) and seen.result != seen.subject
    if is_capped and "new_literal" in seen.flags:
        example = f"{shown(seen.subject)} became {shown(seen.result)}"
        yield Finding("altered", "puts a fixed limit in place of the value", example)
