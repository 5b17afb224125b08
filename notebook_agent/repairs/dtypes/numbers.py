"""Numbers that are held as text."""

from __future__ import annotations

import ast
import re

from ..findings import Ask, Findings, Suggestion
from ..nodes import append, argument, callee, listed, receiver, shown, string, suffix
from ..origins import feeding, library
from ..plugin import repair
from ..scene import Scene
from ..tables import Texts, labels_of, texts_of
from . import numerals
from .codes import has_zeros
from .intent import target_name, units_removed
from .suspects import is_handled_as_text_later, still_spelt_as_text, suspects

CONVERSION = (
    r"could not convert string to float|invalid literal for int|Unable to parse string"
    r"|Failed to parse"
)
_TEXT_ERRORS = "TypeError|ValueError|DataError|UFuncTypeError|_?UFunc\\w+|Arrow\\w+|AttributeError"
ABOUT_TEXT = r"(?i)\bstr\b|string|sequence|(?<!' )object|numeric|<U\d|ufunc"


def _question(what: str, reading: numerals.Reading, *choices: Suggestion) -> Ask:
    cause = f"{what} has values that are not plain numbers: {listed(reading.unreadable)}."
    return Ask(cause, "What should they count as?", *choices)


def _percent(scene: Scene, label: str, reading: numerals.Reading) -> str:
    """` / 100` if the notebook uses the column as a fraction."""
    if not reading.percent:
        return ""
    lines = [
        line for d in scene.documents for line in d.text.splitlines() if label and label in line
    ]
    text = "\n".join(lines)
    fraction = re.search(r"\b1(?:\.0)? *[-+]|[<>]=? *0?\.\d|\] *\*|\* *\w+\[|:\.\d%", text)
    scale = " / 100" if fraction and not re.search(r"/ *100\b|\* *0?\.01\b", text) else ""
    reading.note_percent(scaled=bool(scale))
    return scale


@repair("ValueError|ArrowInvalid", CONVERSION, order=50)
async def column_will_not_convert(scene: Scene) -> Findings:
    """a column of numbers with separators, signs or units in them"""
    call, source = scene.call, scene.source
    if not call or not call.args:
        return
    kind, column = ast.unparse(call.args[0]), receiver(call)
    if callee(call) == "to_numeric":
        kind, column = "", call.args[0]
    elif callee(call) not in ("astype", "apply", "map") or not re.search("(?i)int|float", kind):
        return
    if column is None or not (await scene.describe(column)).is_a("Series", "Index"):
        return
    label = next(filter(None, map(string, source.walk(ast.Constant, column))), "")
    texts = await texts_of(scene, column)
    name, removed = f"{target_name(scene)} {label}", units_removed(scene, column, label)
    if not texts or not (reading := numerals.read(texts.values, name, scene.prose, removed)):
        return
    scale = _percent(scene, label, reading)
    if reading.unreadable:
        pandas, edit = library(scene, "pandas")
        text = (
            f'{pandas}.to_numeric({source.operand(column)}{reading.for_column()}, errors="coerce")'
        )
        missing = Suggestion("", edit, source.replace(call, text), label="Treat them as missing")
        yield _question(shown(label or column), reading, missing)
        return
    changes = [suffix(source, column, ".astype(str)" * texts.mixed + reading.for_column())]
    exponents = any(new.startswith("e") for _, new in reading.replaced)
    decimals = any("." in text for text in texts.values) or (",", ".") in reading.replaced
    if "int" in kind.lower() and (reading.blanks or texts.gaps or not reading.whole):
        changes.append(source.replace(call.args[0], "float"))
    elif "int" in kind.lower() and (exponents or decimals):
        changes[0] = changes[0]._replace(text=changes[0].text + ".astype(float)")
    if scale:
        changes.append(append(source, call, ".div(100)"))
    cause = (
        f"{shown(label or column)} holds text such as {shown(_example(texts))}, which "
        "needs cleaning first."
    )
    yield Suggestion(cause, *changes, doubt=" ".join(reading.doubts))


def _example(texts: Texts) -> str:
    odd = [text for text in texts.values if not re.fullmatch(r"-?\d+", text)] or texts.values
    return max(odd[:200], key=lambda text: len(set(re.sub(r"\d", "", text))))


@repair(_TEXT_ERRORS, ABOUT_TEXT, order=56)
async def column_of_text_used_as_numbers(scene: Scene) -> Findings:
    """a column of numbers that was read as text"""
    edits, labels, doubts, question = [], [], [], None
    for suspect in await suspects(scene):
        values = suspect.texts.values
        removed = units_removed(scene, None, suspect.label)
        reading = numerals.read(values, suspect.label, scene.prose, removed)
        is_code = has_zeros(values) or _is_key(scene, suspect.label)
        if not reading or is_code or is_handled_as_text_later(scene, suspect):
            continue
        yield f"The column {suspect.label} of {suspect.table} holds numbers as text."
        scale = _percent(scene, suspect.label, reading)
        cleaned = suspect.code + ".astype(str)" * suspect.texts.mixed + reading.for_column()
        if reading.unreadable:
            pandas, edit = library(scene, "pandas", suspect.step.document)
            coerced = suspect.set_to(f'{pandas}.to_numeric({cleaned}, errors="coerce")')
            missing = Suggestion("", edit, coerced, label="Treat them as missing")
            question = question or _question(shown(suspect.label), reading, missing)
            continue
        whole = not (reading.blanks or suspect.texts.gaps) and all(
            re.fullmatch(r"[\d,\s-]+", t) for t in values
        )
        edits.append(
            suspect.set_to(
                f"{cleaned}.astype({'int' if whole and reading.whole else 'float'}){scale}"
            )
        )
        labels.append(suspect.label)
        doubts += reading.doubts
        if spelt := still_spelt_as_text(scene, suspect):
            doubts.append(spelt)
    if edits:
        cause = f"{listed(labels)} {'holds' if len(labels) == 1 else 'hold'} numbers as text."
        yield Suggestion(cause, *edits, doubt=" ".join(doubts))
    if question:
        yield question


def _is_key(scene: Scene, label: str) -> bool:
    for step in feeding(scene):
        for call in step.calls("groupby", "merge", "set_index"):
            keys = argument(call, "on") if callee(call) == "merge" else argument(call, "by", 0)
            if keys and label in map(string, ast.walk(keys)):
                return True
    return False


@repair(
    "TypeError|ValueError|DataError",
    r"convert|reduction|agg function|support operation|numeric",
    order=58,
)
async def text_columns_in_a_statistic(scene: Scene) -> Findings:
    """a statistic of a whole table that has text in it"""
    call, table = scene.call, receiver(scene.call)
    statistics = ("mean", "median", "std", "var", "sum", "corr", "cov", "quantile", "sem", "skew")
    if not call or table is None or callee(call) not in statistics:
        return
    labels = await labels_of(scene, table)
    if labels and labels.kind == "frame" and not argument(call, "numeric_only"):
        cause = f"{shown(callee(call))} was asked of every column, and some hold text."
        change = scene.source.set_keyword(call, "numeric_only", "True")
        # Numbers that are held as text would be left out with the rest, so they are converted.
        doubt = ""
        async for found in column_of_text_used_as_numbers.look(scene):
            if isinstance(found, Suggestion):
                yield Suggestion(f"{cause} {found.cause}", change, *found.edits, doubt=found.doubt)
            if not isinstance(found, str):
                doubt = f"{found.cause} That is left out with the text."
        yield Suggestion(cause, change, doubt=doubt)
