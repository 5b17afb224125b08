"""Numbers in plain strings, lists and records."""

from __future__ import annotations

import ast
import re

from ...analysis.source import Change
from ..document import Document
from ..findings import Ask, Findings, Suggestion
from ..nodes import callee, listed, literal, names_in, receiver, shown, string, suffix
from ..origins import bindings, calls_behind, feeding, is_repeated
from ..plugin import repair
from ..scene import Scene
from ..tables import Texts, texts_of
from . import numerals
from .codes import has_zeros
from .intent import units_removed
from .numbers import ABOUT_TEXT, CONVERSION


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


@repair("ValueError", CONVERSION, order=52)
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
    reading = numerals.read(values, removed=units_removed(scene, operand))
    if not reading or reading.blanks or reading.unreadable or reading.trailing_minus:
        odd = [*reading.blanks, *reading.unreadable] if reading else [failing]
        yield Ask(
            f"The data has {listed(dict.fromkeys(odd or values))} where a number belongs.",
            "What should that count as?",
        )
        return
    reading.note_percent()
    if not every and "," in failing:
        reading.doubts.append(f"{shown(failing)} is read as {reading.number(failing):g}.")
    changes = [suffix(source, operand, reading.for_string())]
    if callee(call) == "int" and any("." in text for text in values):
        changes.append(source.replace(call.func, "float"))
    cause = f"{shown(failing)} is not a form that {shown(callee(call))} can read."
    yield Suggestion(cause, *changes, doubt=" ".join(reading.doubts))


@repair("TypeError|ValueError", ABOUT_TEXT, order=57)
async def fields_from_the_csv_module(scene: Scene) -> Findings:
    """numbers that the `csv` module gave as text"""
    for step, _ in calls_behind(scene, None, "DictReader", "load", "loads"):
        code = f"{{k: [row[k] for row in {step.name}] for k in {step.name}[0]}}"
        fields = await scene.evaluate(code) if step.name else None
        spelt = {string(node) for each in scene.documents for node in each.walk(ast.Constant)}
        failing = {string(node) for each in feeding(scene) for node in each.nodes}
        lines, labels, doubts = [], [], []
        row = "record" if bindings(scene, "row") else "row"
        for label, values in (fields or {}).items():
            texts = [value for value in values if isinstance(value, str)]
            reading = numerals.read(texts, label) if label in spelt else None
            is_code = has_zeros(texts) or re.search(r"(?i)id$|code", label)
            if not reading or reading.unreadable or reading.blanks or is_code:
                continue
            if label not in failing and all(text.isdigit() for text in texts):
                continue
            kind = "int" if all(str(v).strip().lstrip("-").isdigit() for v in values) else "float"
            field = f"{row}[{literal(label)}]"
            lines.append(f"    {field} = {kind}({field}{reading.for_string()})")
            labels.append(label)
            reading.note_percent()
            doubts += reading.doubts
        if lines:
            loop = "\n".join([f"for {row} in {step.name}:", *lines])
            cause = f"{listed(labels)} came from the file as text."
            yield Suggestion(cause, step.followed_by(loop), doubt=" ".join(doubts))


@repair("TypeError|ValueError|UFuncTypeError|_?UFunc\\w+", ABOUT_TEXT, order=59)
async def string_used_as_a_number(scene: Scene) -> Findings:
    """text and a number in one operation"""
    node, source = scene.node, scene.source
    match node:
        case ast.BinOp(left=left, right=right) | ast.AugAssign(target=left, value=right):
            operands = [left, right]
        case ast.Compare(left=left, comparators=others):
            operands = [left, *others]
        case ast.Call(args=operands):
            operands = [getattr(each, "elt", each) for each in operands]
        case ast.Subscript(slice=key):
            operands = [key]
        case _:
            return
    for operand in operands:
        value, texts = await scene.describe(operand), await texts_of(scene, operand)
        if isinstance(source.parent(operand), ast.GeneratorExp | ast.ListComp):
            value, texts = await scene.describe("''"), await every_value(scene, operand)
        if not texts:
            continue
        every = await every_value(scene, operand) or texts
        reading = numerals.read([*texts.values, *every.values])
        if not reading or reading.unreadable or reading.blanks:
            continue
        reading.note_percent()
        digits = all(text.strip().lstrip("-").isdigit() for text in every.values)
        counts = isinstance(node, ast.Subscript) or callee(node) == "range"
        kind = (
            "int"
            if digits and (counts or every is not texts or not is_repeated(scene))
            else "float"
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
        if joins:
            reading.doubts.append("This adds the two as numbers, and does not join them as text.")
        doubt = " ".join(reading.doubts)
        cause = f"{shown(operand)} holds a number as text."
        edits = [document.change(Change(*document.span(place), new))]
        if (
            isinstance(place, ast.Subscript)
            and value.is_a("str")
            and (uses := _same_field(scene, place))
        ):
            doubt = (
                doubt
                or f"The other uses of {shown(place.slice)} are converted too, as they were text."
            )
            edits += [d.change(d.replace(n, f"{kind}({d.of(n)}{cleaning})")) for d, n in uses]
        yield Suggestion(cause, *edits, doubt=doubt)


def _same_field(scene: Scene, field: ast.Subscript) -> list[tuple[Document, ast.Subscript]]:
    """Left as text, they would raise nothing: `"9"` is simply greater than `"31"`."""
    return [
        (document, node)
        for document in scene.onward
        for node in document.walk(ast.Subscript)
        if node is not field
        and isinstance(node.ctx, ast.Load)
        and ast.unparse(node.slice) == ast.unparse(field.slice)
        and isinstance(
            document.parent(node), ast.Lambda | ast.Compare | ast.GeneratorExp | ast.ListComp
        )
    ]
