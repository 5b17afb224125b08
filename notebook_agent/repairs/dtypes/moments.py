"""Times of two kinds in one comparison or calculation."""

from __future__ import annotations

import ast
import re
import zoneinfo
from functools import cache

from ...analysis.prose import sentences
from ..findings import Ask, Findings, Suggestion
from ..nodes import literal, shown, sides, suffix, wrap
from ..origins import library
from ..plugin import repair
from ..scene import Scene, Value

_ZONE = "str(getattr(getattr(v, 'dt', v), 'tz', None) or getattr(v, 'tzinfo', None) or '')"
_REGIONS = ("Africa", "America", "Asia", "Atlantic", "Australia", "Europe", "Indian", "Pacific")


@cache
def _zones_by_city() -> dict[str, str]:
    names = sorted(name for name in zoneinfo.available_timezones() if name.startswith(_REGIONS))
    return {name.rpartition("/")[2].replace("_", " "): name for name in names}


def _zones_named(prose: str) -> list[str]:
    """By their own names, or else by a city in a sentence about time."""
    if spelt := re.findall(rf"\b(?:{'|'.join(_REGIONS)})(?:/[A-Z][\w-]+)+", prose):
        return list(dict.fromkeys(spelt))
    about_time = r"(?i)\b(?:time|times|local|clocks?|zone)\b|\d:\d\d"
    text = " ".join(each for each in sentences(prose) if re.search(about_time, each))
    cities = _zones_by_city().items()
    return [zone for city, zone in cities if city in text and re.search(rf"\b{city}\b", text)]


def _is_time(value: Value) -> bool:
    return "datetime" in value.dtype or value.is_a("datetime")


@repair("TypeError", r"(?i)naive|datetime|Timestamp", order=53)
async def zone_on_one_side(scene: Scene) -> Findings:
    """a time with a zone against one with none"""
    both = sides(scene.node)
    zones = [await scene.evaluate(f"v = {ast.unparse(side)}\n{_ZONE}") for side in both]
    if sum(map(bool, zones)) != 1:
        return
    source, side = scene.source, both[1 if zones[0] else 0]
    if not _is_time(value := await scene.describe(side)):
        return
    cause = "One time has a time zone, and the other has none."

    def placed_in(zone: str) -> Suggestion:
        doubt = f"{shown(side)} is taken to be in {zone}. In another zone, the result is hours off."
        if value.is_a("Series", "Timestamp", "Index"):
            method = ".dt.tz_localize" if value.is_a("Series") else ".tz_localize"
            change = suffix(source, side, f"{method}({literal(zone)})")
            return Suggestion(cause, change, doubt=doubt, label=zone)
        pandas, imported = library(scene, "pandas")
        changes = wrap(source, side, f"{pandas}.Timestamp(", f", tz={literal(zone)})")
        return Suggestion(cause, imported, *changes, doubt=doubt, label=zone)

    named = _zones_named(scene.prose) or [zones[0] or zones[1]]
    if len(named) == 1:
        yield placed_in(named[0])
    else:
        yield Ask(cause, f"Which zone is {shown(side)} in?", *map(placed_in, named[:6]))


@repair("TypeError", r"datetime|Timestamp", order=53)
async def date_against_times(scene: Scene) -> Findings:
    """a date with no time against times"""
    source, both = scene.source, sides(scene.node)
    for side, other in zip(both, reversed(both), strict=True):
        times = await scene.describe(other)
        if (await scene.describe(side)).type != "date" or not _is_time(times):
            continue
        cause = f"{shown(side)} is a date with no time, and the other side has times."
        if not times.shape:
            yield Suggestion(cause, suffix(source, other, ".date()"))
        elif isinstance(scene.node, ast.Compare):
            access = ".dt.date" if times.is_a("Series") else ".date"
            yield Suggestion(cause, suffix(source, other, access))
        else:
            pandas, imported = library(scene, "pandas")
            yield Suggestion(cause, imported, *wrap(source, side, f"{pandas}.Timestamp("))


@repair("TypeError", r"(?i)datetime|Timestamp|timedelta", order=53)
async def number_against_times(scene: Scene) -> Findings:
    """a plain number against times or durations"""
    source, both = scene.source, sides(scene.node)
    for side, other in zip(both, reversed(both), strict=True):
        number, times = await scene.describe(side), await scene.describe(other)
        is_number = re.match("int|float", number.dtype or number.type)
        if not is_number or not re.search("(?i)time|date", times.dtype or times.type):
            continue
        text = f"{ast.unparse(source.statement(side))} {scene.prose}".lower()
        units = set(re.findall("day|hour|minute|week|second", text))
        unit = units.pop() if len(units) == 1 else "day"
        code = {"day": "D", "week": "W"}.get(unit, unit)
        pandas, imported = library(scene, "pandas")
        changes = wrap(source, side, f"{pandas}.to_timedelta(", f', unit="{code}")')
        doubt = f"{shown(side)} is taken to count {unit}s."
        yield Suggestion("A plain number has no unit of time.", imported, *changes, doubt=doubt)
