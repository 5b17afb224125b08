"""Dates that can be read in two ways, and times that lose or gain a zone."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from . import columns
from .columns import named, share, shown
from .seen import Finding, Seen, Site, summary, watcher

_DAY_AND_MONTH = re.compile(r"\s*(\d\d?)[/.-](\d\d?)[/.-](?:\d{4}|\d\d)\b")


def _order(pairs: list[tuple[Any, Any]], total: int, where: str, chosen: bool) -> Iterator[Finding]:
    day_first: list[str] = []
    month_first: list[str] = []
    unsure = 0
    for text, date in pairs:
        found = _DAY_AND_MONTH.match(text) if isinstance(text, str) else None
        if found and hasattr(date, "month") and int(found[1]) != int(found[2]):
            example = f"{shown(text)} became {str(date)[:10]}"
            (day_first if date.month == int(found[2]) else month_first).append(example)
            unsure += max(int(found[1]), int(found[2])) <= 12
    if day_first and month_first:
        count = share(len(month_first), len(pairs), total)
        message = f"read {count} dates{where} with the month first, and others with the day first"
        yield Finding("dates", message, f"{month_first[0]}, but {day_first[0]}")
    elif chosen and unsure and unsure == len(day_first + month_first):
        count = share(unsure, len(pairs), total)
        message = f"read {count} dates{where} whose day and month could be the other way round"
        yield Finding("dates", message, (day_first + month_first)[0])


@watcher(
    "touched", "to_datetime astype apply map with_columns to_date strptime parse DatetimeIndex"
)
def reads_dates_two_ways(seen: Seen) -> Iterator[Finding]:
    text = next((value for value in (seen.subject, *seen.args) if isinstance(value, str)), None)
    if hasattr(seen.result, "month") and not columns.rows(seen.result):
        seen.site.kept.append(("date", text, seen.result))
        return
    for label, old, new in columns.paired(seen.subject, seen.result):
        if not any(hasattr(item, "month") for item in columns.items(new, 20)):
            continue
        pairs = list(zip(columns.items(old, 500), columns.items(new, 500)))
        yield from _order(pairs, len(old), named(label, old), _guesses(seen.flags))
        early = [(a, b) for a, b in pairs if columns.is_number(a) and a and b.year == 1970]
        if len(early) * 2 > len(pairs):
            count = share(len(early), len(pairs), len(old))
            message = f"put {count} dates{named(label, old)} in 1970, so the unit may be wrong"
            yield Finding("dates", message, f"{shown(early[0][0])} became {early[0][1]}")


def _guesses(flags: set[str]) -> bool:
    return "edited" in flags and "order_stated" not in flags


@summary
def reads_dates_two_ways_one_by_one(site: Site) -> Iterator[Finding]:
    pairs = [entry[1:] for entry in site.kept if entry[0] == "date"]
    yield from _order(pairs, len(pairs), "", _guesses(site.flags) and len(pairs) > 1)


def _first_time(value: Any) -> Any:
    found = columns.items(value, 20) if columns.is_column(value) else [value]
    if hasattr(value, "iloc") and not any(hasattr(item, "tzinfo") for item in found):
        found = columns.items(value.index, 20)
    return next(
        (item for item in found if hasattr(item, "tzinfo") and not columns.is_gap(item)), None
    )


@watcher("edited", "tz_localize tz_convert replace replace_time_zone to_datetime Timestamp")
def relabels_times(seen: Seen) -> Iterator[Finding]:
    if not seen.adds("tz_localize", "tz_convert", "tzinfo", "replace_time_zone", "utc", "tz"):
        return
    old, new = _first_time(seen.subject), _first_time(seen.result)
    if new is None:
        return
    was_aware = old is not None and old.tzinfo is not None
    if old is None:
        texts = columns.texts(seen.subject) if columns.is_column(seen.subject) else [seen.subject]
        was_aware = any(re.search(r"(?:Z|UTC|:\d\d ?[-+]\d\d:?\d\d)$", str(text)) for text in texts)
    converted = seen.before is not None and seen.before.name in ("tz_convert", "astimezone")
    other_zone = seen.site.facts.get("local_time")
    if was_aware and new.tzinfo is None and not converted and (other_zone or old.utcoffset()):
        message = "drops the time zone without converting, so the times may be hours out"
        yield Finding("dates", message, f"{old} became {new}")
    elif not was_aware and str(new.tzinfo) == "UTC" and other_zone:
        message = "takes times with no zone for UTC, though the notebook speaks of local time"
        yield Finding("dates", message, str(new))
