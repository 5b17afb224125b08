"""Columns that say yes and no, or give durations, where numbers are needed."""

from __future__ import annotations

import re

from ..findings import Findings, Suggestion
from ..nodes import after, literal, shown
from ..origins import library
from ..plugin import repair
from ..scene import Scene
from . import numerals
from .durations import as_numbers, leading_unit, unit_named
from .intent import target_name
from .numbers import ABOUT_TEXT, CONVERSION
from .suspects import is_handled_as_text_later, still_spelt_as_text, suspects

_ANSWERS = {"yes": 1, "y": 1, "true": 1, "no": 0, "n": 0, "false": 0}
_ERRORS = "TypeError|ValueError|DataError|Arrow\\w+"
_MESSAGES = f"{ABOUT_TEXT}|{CONVERSION}|invert|unary ~"


@repair(_ERRORS, _MESSAGES, order=45)
async def header_repeated_in_the_data(scene: Scene) -> Findings:
    """a header that is repeated among the rows"""
    for suspect in await suspects(scene):
        values, table, document = suspect.texts.values, suspect.table, suspect.step.document
        reading = numerals.read(values)
        if reading and reading.unreadable == [suspect.label]:
            code = f"{table} = {table}[{suspect.code} != {literal(suspect.label)}].copy()"
            edit = document.change(after(document, suspect.step.statement, code))
            yield Suggestion(
                "The header is repeated among the rows, which made the numbers text.", edit
            )


@repair(_ERRORS, _MESSAGES, order=57)
async def answers_or_durations(scene: Scene) -> Findings:
    """yes and no, or durations, used as numbers"""
    for suspect in await suspects(scene):
        values, label = suspect.texts.values, shown(suspect.label)
        if is_handled_as_text_later(scene, suspect):
            continue
        if all(text.strip().lower() in _ANSWERS for text in values):
            answers = {text: _ANSWERS[text.strip().lower()] for text in values}
            flags = answers if suspect.texts.gaps else {k: bool(v) for k, v in answers.items()}
            edit = suspect.set_to(f"{suspect.code}.map({literal(flags)})")
            cause = f"{label} holds yes and no as words, which count as 1 and 0."
            yield Suggestion(cause, edit, doubt=still_spelt_as_text(scene, suspect))
        elif all(re.fullmatch(r"\d+:[0-5]\d(?:\.\d+)?", text) for text in values):
            large = leading_unit(scene, values, suspect.label)[0] or "minutes"
            pandas, imported = library(scene, "pandas", suspect.step.document)
            unit = unit_named(suspect.label, target_name(scene))
            code, doubt = as_numbers(pandas, suspect.code, values, large, unit)
            cause = f"{label} holds durations as text."
            yield Suggestion(cause, imported, suspect.set_to(code), doubt=doubt)
