"""Values that JSON, a file or a model cannot take as they are."""

from __future__ import annotations

import ast
import re

from ..findings import Findings, Suggestion
from ..nodes import argument, callee, listed, literal, receiver, root, shown, string, suffix, wrap
from ..origins import calls_behind, feeding, library, made
from ..plugin import repair
from ..scene import Scene
from ..tables import texts_of
from . import numerals


@repair("TypeError", r"Object of type (\w+) is not JSON serializable|keys must be str.*not (\w+)")
async def not_a_json_type(scene: Scene) -> Findings:
    """a value that JSON has no type for"""
    call, source, kind = scene.call, scene.source, scene.match[1] or scene.match[2]
    if not call or not call.args:
        return
    cause = f"JSON has no type for {shown(kind)}."
    if scene.match[2]:
        key = "key.item()" if re.match("u?int|float|bool", kind) else "str(key)"
        text = f"{{{key}: value for key, value in {source.operand(call.args[0])}.items()}}"
        yield Suggestion(cause, source.replace(call.args[0], text))
        return
    options = {
        r"u?int\d+|float\d+|bool_?|ndarray": "value.tolist()",
        "Timestamp|datetime|date": "value.isoformat()",
        "set": "sorted(value)",
        "Series": "value.to_dict()",
    }
    for pattern, code in options.items():
        if re.fullmatch(pattern, kind):
            yield Suggestion(cause, source.set_keyword(call, "default", f"lambda value: {code}"))


@repair(
    "TypeError",
    r"bytes-like object|string pattern on a bytes|must be str, not bytes|must be bytes"
    r"|bytes first arg|argument must be bytes",
)
async def bytes_for_text(scene: Scene) -> Findings:
    """bytes where text is expected, or the reverse"""
    pickles = scene.call is not None and root(scene.call) in ("pickle", "joblib", "np", "tomllib")
    for step, call in calls_behind(scene, None, "open"):
        mode = string(argument(call, "mode", 1)) or "r"
        new = mode.replace("b", "") if "b" in mode else f"{mode}b" if pickles else mode
        if new != mode and root(call) == "open":
            given, document = argument(call, "mode", 1), step.document
            change = (
                document.replace(given, literal(new))
                if given
                else document.add_argument(call, literal(new))
            )
            yield Suggestion(
                f"The file is opened for {'bytes' if 'b' in mode else 'text'}, which does "
                "not suit this.",
                document.change(change),
            )
    for part in (receiver(scene.call), *scene.call.args) if scene.call else ():
        if part and (await scene.describe(part)).is_a("bytes"):
            document, origin = made(scene, part)
            yield Suggestion(
                f"{shown(part)} is bytes, not text.",
                document.change(suffix(document, origin, ".decode()")),
            )


@repair("TypeError|ValueError", r"new category \((.*)\)", order=50)
async def new_category(scene: Scene) -> Findings:
    """a value that is not among a column's categories"""
    if scene.call and callee(scene.call) == "fillna" and (column := receiver(scene.call)):
        added = f".cat.add_categories({scene.source.of(scene.call.args[0])})"
        yield Suggestion(
            f"{shown(scene.match[1])} is not yet one of the categories.",
            suffix(scene.source, column, added),
        )
    match scene.statement:
        case ast.Assign(
            targets=[
                ast.Subscript(value=ast.Attribute(value=table), slice=ast.Tuple(elts=[_, key]))
            ],
            value=ast.Constant() as value,
        ):
            source = scene.source
            code = f"{source.operand(table)}[{source.of(key)}]"
            line = f"{code} = {code}.cat.add_categories({source.of(value)})"
            is_ordered = await scene.evaluate(f"{code}.cat.ordered")
            yield Suggestion(
                f"{shown(scene.match[1])} is not yet one of the categories.",
                source.insert_before(value, line),
                doubt="It becomes the greatest of them." if is_ordered else "",
            )


@repair(
    "TypeError|ValueError|AttributeError",
    r"ufunc|numpy dtype of object|dtype object|dtype\('O'\)",
    order=63,
)
async def numbers_held_as_objects(scene: Scene) -> Findings:
    """numbers in an array of Python objects"""
    call, source = scene.call, scene.source
    if call and callee(call) == "isnan" and isinstance(call.func, ast.Attribute):
        pandas, imported = library(scene, "pandas")
        texts = await texts_of(scene, call.args[0]) if call.args else None
        reading = numerals.read(texts.values) if texts else None
        markers = [*reading.blanks, *reading.unreadable] if reading else []
        yield Suggestion(
            "`isnan` takes only numbers, and `isna` takes anything.",
            imported,
            source.replace(call.func, f"{pandas}.isna"),
            doubt=f"Text such as {shown(markers[0])} does not count as missing." if markers else "",
        )
    for given in call.args if call else ():
        test = f"import numpy\nv = numpy.asarray({ast.unparse(given)})\n"
        test += (
            "v.dtype == object and all(isinstance(x, (int, float, numpy.number, numpy.bool_)) "
            "for x in v.flat)"
        )
        if await scene.evaluate(test):
            yield Suggestion(
                f"{shown(given)} holds its numbers as general objects.",
                suffix(source, given, ".astype(float)"),
            )


@repair("ValueError", r"could not convert string to float|numpy dtype of object", order=64)
async def categories_in_a_model(scene: Scene) -> Findings:
    """columns of categories given to a model"""
    if not scene.call or callee(scene.call) not in (
        "fit",
        "fit_transform",
        "OLS",
        "Logit",
        "cross_val_score",
    ):
        return
    for step in reversed(feeding(scene)[1:]):
        picks = isinstance(step.value, ast.Subscript) or callee(step.value) == "drop"
        code = f"t = {step.name}.select_dtypes(exclude=['number', 'bool'])\n"
        code += "{c: t[c].nunique() / len(t) for c in t}"
        shares = await scene.evaluate(code) if step.name and picks else None
        if (
            shares
            and max(shares.values()) < 0.9
            and step.value
            and "[[" in ast.unparse(step.value).replace(".drop(", "[[")
        ):
            document = step.document
            pandas, imported = library(scene, "pandas", document)
            cause = f"{listed(shares)} holds categories as text, and the model takes only numbers."
            doubt = (
                "Each category becomes a column of its own. New data must be encoded in "
                "the same way."
            )
            yield Suggestion(
                cause,
                imported,
                document.change(
                    *wrap(document, step.value, f"{pandas}.get_dummies(", ", dtype=float)")
                ),
                doubt=doubt,
            )
