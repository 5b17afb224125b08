"""Durations with two parts, which may be minutes and seconds or hours and minutes."""

from __future__ import annotations

import ast
import re

from ..findings import Ask, Findings, Suggestion
from ..nodes import callee, receiver, shown, string, suffix
from ..origins import is_repeated, library
from ..plugin import repair
from ..scene import Scene
from ..spelling import words
from ..tables import texts_of
from .intent import target_name
from .strings import every_value

_TWO_PARTS = r"\s*\d+:[0-5]\d(?:\.\d+)?\s*"
_THREE_PARTS = r"\s*\d+:\d\d:\d\d(?:\.\d+)?\s*"
_FORMS = {
    "minutes": r"(?i)(?<![:h_])(?<!h )mm?[:_ ]?ss|min(?:ute)?s?(?: and |[:_ ])sec",
    "hours": r"(?i)hh?[:_ ]?mm(?![:_ ]?ss)|h(?:ou)?rs?(?: and |[:_ ])min",
}
_TYPICAL = {
    "minutes": {"lap", "laps", "pace", "split", "splits", "song", "songs", "track", "tracks"},
    "hours": {"shift", "shifts", "sleep", "flight", "flights", "hours", "worked", "overtime"},
}
_SMALLER = {"minutes": "seconds", "hours": "minutes"}
_SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600}
_NAMED = {
    "seconds": {"seconds", "secs", "sec"},
    "minutes": {"minutes", "mins", "minute"},
    "hours": {"hours", "hrs", "hour", "hr"},
}


def unit_named(*names: str) -> str:
    """The unit of time that the first name to have just one states."""
    for name in names:
        parts = words(name)
        # The short forms are units only at the end of a longer name.
        parts += (
            {"min": ["mins"], "s": ["secs"], "h": ["hrs"]}.get(parts[-1], []) if parts[1:] else []
        )
        if len(found := [unit for unit, forms in _NAMED.items() if forms & set(parts)]) == 1:
            return found[0]
    return ""


def as_numbers(
    pandas: str, column: str, values: list[str], large: str, unit: str
) -> tuple[str, str]:
    """The code for a column of durations as numbers in `unit`, and the doubt about it."""
    unit = unit or _SMALLER[large]
    text = f'{column} + ":00"' if large == "hours" else f'"0:" + {column}'
    taken = f"is taken as {large} and {_SMALLER[large]}, and "
    if re.fullmatch(_THREE_PARTS, values[0]):
        text, taken = column, ""
    scale = f".div({_SECONDS[unit]})" * (unit != "seconds")
    code = f"{pandas}.to_timedelta({text}).dt.total_seconds(){scale}"
    return code, f"{shown(values[0])} {taken}becomes {unit}."


def leading_unit(scene: Scene, values: list[str], name: str) -> tuple[str, bool]:
    """`minutes`, `hours` or nothing, and whether that is sure."""
    if any(re.fullmatch(_TWO_PARTS, text) and "." in text for text in values):
        return "minutes", True
    for text in (name, scene.prose):
        if len(stated := [unit for unit, form in _FORMS.items() if re.search(form, text)]) == 1:
            return stated[0], text is name
    if any(re.fullmatch(_THREE_PARTS, text) for text in values):
        return "minutes", False
    typical = [unit for unit, names in _TYPICAL.items() if names & set(words(name))]
    return typical[0] if len(typical) == 1 else "", False


@repair("ValueError", r"expected hh:mm:ss|unit abbreviation|only leading negative", order=48)
async def duration_with_two_parts(scene: Scene) -> Findings:
    """a duration such as `3:30`, where pandas wants three parts"""
    call, source = scene.call, scene.source
    if not call or not call.args:
        return
    given = call.args[0] if callee(call) in ("to_timedelta", "Timedelta") else receiver(call)
    if not given or not (texts := await texts_of(scene, given)):
        return
    short = [text for text in texts.values if re.fullmatch(_TWO_PARTS, text)]
    if not short:
        return
    value, cause = await scene.describe(given), f"{shown(short[0])} has two parts, not `hh:mm:ss`."
    every = len(short) == len(texts.values) and all(text == text.strip() for text in short)
    is_column = value.is_a("Series", "Index")
    if not is_column and not (every and value.is_a("str", "list")):
        return

    def read_as(unit: str, is_sure: bool = True) -> Suggestion:
        form = '"0:" + {}' if unit == "minutes" else '{} + ":00"'
        if value.is_a("list"):
            change = source.replace(given, f"[{form.format('t')} for t in {source.of(given)}]")
        elif every and given in call.args and (is_column or not is_repeated(scene)):
            change = source.replace(given, form.format(source.operand(given)))
        elif is_column:
            new = r"0:\1" if unit == "minutes" else r"\1:00"
            change = suffix(
                source, given, rf'.str.replace(r"^\s*(\d+:[\d.]+)\s*$", r"{new}", regex=True)'
            )
        else:
            # Other turns may bring text that has all three parts.
            text = source.operand(given)
            change = source.replace(
                given, f'{form.format(text)} if {text}.count(":") == 1 else {text}'
            )
        label = f"{unit} and {_SMALLER[unit]}"
        doubt = "" if is_sure else f"{shown(short[0])} is taken as {label}."
        return Suggestion(cause, change, doubt=doubt, label=label.capitalize())

    unit, is_sure = leading_unit(scene, texts.values, ast.unparse(given))
    if unit:
        yield read_as(unit, is_sure)
    else:
        yield Ask(cause, "Which parts are they?", *map(read_as, _SMALLER))


@repair("ValueError", r"(?:to float|base 10): '\d+:\d\d", order=49)
async def duration_as_a_number(scene: Scene) -> Findings:
    """`float` or `int` of a duration such as `3:30`"""
    call, source = scene.call, scene.source
    if not call or callee(call) not in ("int", "float") or len(call.args) != 1:
        return
    given = call.args[0]
    texts = await every_value(scene, given) or await texts_of(scene, given)
    if not texts or not all(re.fullmatch(_TWO_PARTS, text) for text in texts.values):
        return
    name = " ".join(string(n) or getattr(n, "id", "") for n in ast.walk(source.statement(call)))
    named = "minutes" if unit_named(target_name(scene)) else ""
    if unit := leading_unit(scene, texts.values, name)[0] or named:
        parts = f'{source.operand(given)}.split(":")'
        text = f"(int({parts}[0]) * 60 + {callee(call)}({parts}[1]))"
        small = _SMALLER[unit]
        wanted = unit_named(target_name(scene)) or small
        if (ratio := _SECONDS[wanted] / _SECONDS[small]) != 1:
            text = f"({text} / {ratio:g})" if ratio > 1 else f"({text} * {1 / ratio:g})"
        doubt = f"{shown(texts.values[0])} is taken as {unit} and {small}, and becomes {wanted}."
        cause = f"{shown(texts.values[0])} is a duration, not a number."
        yield Suggestion(cause, source.replace(call, text), doubt=doubt)


@repair("ValueError", r"""(?:to float|base 10|parse string):? ['"]\d+:\d\d""", order=49)
async def durations_converted_to_numbers(scene: Scene) -> Findings:
    """a column of durations such as `3:30`, converted to a unit that a name states"""
    call, source = scene.call, scene.source
    if not call or callee(call) not in ("astype", "to_numeric") or not call.args:
        return
    column = call.args[0] if callee(call) == "to_numeric" else receiver(call)
    if not column or not (texts := await texts_of(scene, column)):
        return
    label, target = string(getattr(column, "slice", None)) or "", target_name(scene)
    forms = (_TWO_PARTS, _THREE_PARTS)
    is_regular = any(all(re.fullmatch(form, text) for text in texts.values) for form in forms)
    if is_regular and (unit := unit_named(target, label)):
        large = leading_unit(scene, texts.values, label)[0]
        large = large or ("hours" if unit == "hours" else "minutes")
        pandas, imported = library(scene, "pandas")
        code, doubt = as_numbers(pandas, source.operand(column), texts.values, large, unit)
        cause = f"{shown(label or column)} holds durations as text."
        yield Suggestion(cause, imported, source.replace(call, code), doubt=doubt)
