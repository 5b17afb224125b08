"""Numbers that are held as text."""

from __future__ import annotations

import ast
import re

from ...analysis.source import Change
from ..findings import Ask, Findings, Suggestion
from ..nodes import (
    after,
    argument,
    callee,
    listed,
    literal,
    names_in,
    receiver,
    shown,
    string,
    suffix,
    wrap,
)
from ..origins import bindings, calls_behind, feeding, library
from ..plugin import repair
from ..scene import Scene
from ..tables import Texts, labels_of, texts_of
from . import numerals
from .suspects import is_handled_as_text_later, suspects

_CONVERSION = (
    r"could not convert string to float|invalid literal for int|Unable to parse string"
    r"|Failed to parse"
)
_TEXT_ERRORS = "TypeError|ValueError|DataError|UFuncTypeError|_?UFunc\\w+|Arrow\\w+|AttributeError"
_TEXT = r"(?i)\bstr\b|string|sequence|object|numeric|<U\d|ufunc"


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
    reading.doubts.append(
        f"50% becomes {'0.5' if scale else '50'}: check that the code expects that."
    )
    return scale


@repair("ValueError|ArrowInvalid", _CONVERSION, order=50)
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
    if not texts or not (reading := numerals.read(texts.values, label)):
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
        changes += wrap(source, call, "", ".div(100)")[1:]
    cause = (
        f"{shown(label or column)} holds text such as {shown(_example(texts, reading))}, which "
        "needs cleaning first."
    )
    yield Suggestion(cause, *changes, doubt=" ".join(reading.doubts))


def _example(texts: Texts, reading: numerals.Reading) -> str:
    odd = [text for text in texts.values if not re.fullmatch(r"-?\d+", text)] or texts.values
    return max(odd[:200], key=lambda text: len(set(re.sub(r"\d", "", text))))


async def every_value(scene: Scene, operand: ast.expr) -> Texts | None:
    """What the operand is on each turn of the loop, or of the `apply`, that it is in."""
    source, text = scene.source, ast.unparse(operand)
    for outer in source.ancestors(operand):
        for loop in [outer] if isinstance(outer, ast.For) else getattr(outer, "generators", ()):
            if names_in(loop.target) & names_in(operand):
                code = f"[{text} for {ast.unparse(loop.target)} in {ast.unparse(loop.iter)}]"
                return await texts_of(scene, code)
        if isinstance(outer, ast.Lambda | ast.FunctionDef) and len(outer.args.args) == 1:
            for caller in scene.callers:
                if callee(caller.call) in ("apply", "map") and (column := receiver(caller.call)):
                    code = f"[{text} for {outer.args.args[0].arg} in {ast.unparse(column)}]"
                    return await texts_of(scene, code)
    return None


@repair("ValueError", _CONVERSION, order=52)
async def string_will_not_convert(scene: Scene) -> Findings:
    """`float` or `int` of a number with separators, signs or units in it"""
    call, source = scene.call, scene.source
    if not call or callee(call) not in ("int", "float") or len(call.args) != 1:
        return
    operand, failing = call.args[0], await scene.evaluate(ast.unparse(call.args[0]))
    if not isinstance(failing, str):
        return
    every = await every_value(scene, operand)
    values = [failing, *(every.values if every else ())]
    reading = numerals.read(values)
    if not reading or reading.blanks or reading.unreadable or reading.trailing_minus:
        odd = [*reading.blanks, *reading.unreadable] if reading else [failing]
        yield Ask(
            f"The data has {listed(dict.fromkeys(odd or values))} where a number belongs.",
            "What should that count as?",
        )
        return
    if reading.percent:
        reading.doubts.append("50% becomes 50: check that the code expects that.")
    if not every and "," in failing:
        reading.doubts.append(f"{shown(failing)} is read as {reading.number(failing):g}.")
    changes = [suffix(source, operand, reading.for_string())]
    if callee(call) == "int" and any("." in text for text in values):
        changes.append(source.replace(call.func, "float"))
    cause = f"{shown(failing)} is not a form that {shown(callee(call))} can read."
    yield Suggestion(cause, *changes, doubt=" ".join(reading.doubts))


@repair(_TEXT_ERRORS, _TEXT, order=56)
async def column_of_text_used_as_numbers(scene: Scene) -> Findings:
    """a column of numbers that was read as text"""
    edits, labels, doubts, question = [], [], [], None
    for suspect in await suspects(scene):
        values = suspect.texts.values
        reading = numerals.read(values, suspect.label)
        is_code = any(re.fullmatch(r"0\d+", text) for text in values) or _is_key(
            scene, suspect.label
        )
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
        yield Suggestion(cause, scene.source.set_keyword(call, "numeric_only", "True"))


@repair("TypeError|ValueError", _TEXT, order=57)
async def fields_from_the_csv_module(scene: Scene) -> Findings:
    """numbers that the `csv` module gave as text"""
    for step, _ in calls_behind(scene, None, "DictReader", "load", "loads"):
        code = f"{{k: [row[k] for row in {step.name}] for k in {step.name}[0]}}"
        fields = await scene.evaluate(code) if step.name else None
        spelt = {string(node) for each in scene.documents for node in each.walk(ast.Constant)}
        failing = {string(node) for each in feeding(scene) for node in each.nodes}
        lines, labels, doubts = [], [], []
        for label, values in (fields or {}).items():
            texts = [value for value in values if isinstance(value, str)]
            reading = numerals.read(texts, label) if label in spelt else None
            is_code = any(re.fullmatch(r"0\d+", text) for text in texts) or re.search(
                r"(?i)id$|code", label
            )
            if not reading or reading.unreadable or reading.blanks or is_code:
                continue
            if label not in failing and all(text.isdigit() for text in texts):
                continue
            kind = "int" if all(str(v).strip().lstrip("-").isdigit() for v in values) else "float"
            field = f"row[{literal(label)}]"
            lines.append(f"    {field} = {kind}({field}{reading.for_string()})")
            labels.append(label)
            doubts += reading.doubts
        if lines:
            row = "record" if bindings(scene, "row") else "row"
            loop = (
                "\n".join([f"for row in {step.name}:", *lines])
                .replace("row[", f"{row}[")
                .replace("for row ", f"for {row} ")
            )
            cause = f"{listed(labels)} came from the file as text."
            yield Suggestion(
                cause,
                step.document.change(after(step.document, step.statement, loop)),
                doubt=" ".join(doubts),
            )


@repair("TypeError|ValueError|UFuncTypeError|_?UFunc\\w+", _TEXT, order=59)
async def string_used_as_a_number(scene: Scene) -> Findings:
    """text and a number in one operation"""
    node, source = scene.node, scene.source
    match node:
        case ast.BinOp(left=left, right=right) | ast.AugAssign(target=left, value=right):
            operands = [left, right]
        case ast.Compare(left=left, comparators=others):
            operands = [left, *others]
        case ast.Call(args=operands):
            pass
        case ast.Subscript(slice=key):
            operands = [key]
        case _:
            return
    for operand in operands:
        value, texts = await scene.describe(operand), await texts_of(scene, operand)
        reading = numerals.read(texts.values) if texts else None
        if not texts or not reading or reading.unreadable or reading.blanks:
            continue
        every = await every_value(scene, operand) or texts
        digits = all(text.strip().lstrip("-").isdigit() for text in every.values)
        counts = isinstance(node, ast.Subscript) or callee(node) == "range"
        kind = (
            "int" if digits and (counts or every is not texts or not _in_loop(scene)) else "float"
        )
        document, place = source, operand
        for step in bindings(scene, operand.id)[:1] if isinstance(operand, ast.Name) else ():
            if step.name and step.value:
                document, place = step.document, step.value
        text, cleaning = document.operand(place), reading.for_string()
        if string(place) is not None and not cleaning:
            new = str(string(place)).strip().lstrip("0") or "0"
        elif isinstance(place, ast.BinOp) or callee(place) in ("max", "min", "sum"):
            continue  # It was worked out from text, so converting the result would hide the fault.
        elif value.is_a("str"):
            new = f"{kind}({text}{cleaning})"
        elif value.is_a("list", "tuple"):
            new = f"[{kind}(item{cleaning}) for item in {text}]"
        elif value.is_a("ndarray", "Series") and not (cleaning and value.is_a("ndarray")):
            new = f"{text}{reading.for_column()}.astype({kind})"
        else:
            continue
        joins = isinstance(getattr(node, "op", None), ast.Add) and value.is_a("str")
        doubt = (
            " ".join(reading.doubts)
            or "This adds the two as numbers, and does not join them as text." * joins
        )
        cause = f"{shown(operand)} holds a number as text."
        yield Suggestion(cause, document.change(Change(*document.span(place), new)), doubt=doubt)


def _in_loop(scene: Scene) -> bool:
    outer = scene.source.ancestors(scene.node) if scene.node else ()
    return bool(scene.callers) or any(isinstance(node, ast.For | ast.While) for node in outer)
