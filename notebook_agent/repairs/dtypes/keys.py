"""Keys and codes that are numbers in one place and text in another."""

from __future__ import annotations

import ast

from ..document import Rewrite
from ..findings import Ask, Findings, Suggestion
from ..nodes import argument, callee, literal, shown, string, suffix
from ..origins import calls_behind, library
from ..plugin import repair
from ..scene import Scene
from ..tables import labels_of, tables_given, texts_of
from . import date_formats


def _read_as_text(scene: Scene, table: ast.expr, label: str) -> list[Rewrite]:
    """Only the reader can keep the leading zeros that a number loses."""
    for step, call in calls_behind(scene, table, "read_csv", "read_excel", "read_table")[:1]:
        given, document = argument(call, "dtype"), step.document
        if given is None or isinstance(given, ast.Dict):
            rest = f", {document.of(given)[1:]}" if given else "}"
            return [
                document.change(
                    document.set_keyword(call, "dtype", f"{{{literal(label)}: str{rest}")
                )
            ]
    return []


async def _as_in_file(scene: Scene, table: ast.expr, label: str) -> str:
    """Code for the column as its file spells it."""
    for _, call in calls_behind(scene, table, "read_csv", "read_excel", "read_table")[:1]:
        keywords = [word for word in call.keywords if word.arg != "dtype"]
        again = ast.Call(call.func, call.args, [*keywords, ast.keyword("dtype", ast.Name("str"))])
        return f"{ast.unparse(again)}[{label!r}]"
    return "None"


@repair("ValueError|MergeError", r"trying to merge on|incompatible merge keys")
async def keys_of_two_types(scene: Scene) -> Findings:
    """a merge on keys of different types"""
    call, source = scene.call, scene.source
    if not call or callee(call) not in ("merge", "merge_asof"):
        return
    tables = (await tables_given(scene, call))[:2]
    found = [await labels_of(scene, table) for table in tables]
    if len(found) != 2 or not found[0] or not found[1]:
        return
    shared = [name for name in found[0].names if name in found[1].names]
    keys = []
    for word in ("left_on", "right_on"):
        given = argument(call, word) or argument(call, "on")
        value = await scene.evaluate(ast.unparse(given)) if given else shared
        keys.append(value if isinstance(value, list) else [value])
    for pair in zip(*keys, strict=False):
        columns = [
            f"{source.operand(table)}[{literal(key)}]"
            for table, key in zip(tables, pair, strict=True)
        ]
        texts = [await texts_of(scene, column) for column in columns]
        if sum(text is None for text in texts) != 1:
            continue
        at = texts.index(None)
        other, words, text = columns[at], columns[1 - at], texts[1 - at]
        assert text
        cause = (
            f"{shown(pair[1 - at])} is text in {shown(tables[1 - at])}, but not in "
            f"{shown(tables[at])}."
        )
        yield cause
        pandas, imported = library(scene, "pandas")
        doubt = ""
        if "datetime" in (await scene.describe(other)).dtype:
            dates = date_formats.read(text.values)
            if dates and dates.other:
                doubt = "The dates read either way. The order that matches more keys is taken."
            forms = (
                [form for form in (*dates.formats, *dates.other) if not dates.formats[1:]]
                if dates
                else []
            )
            options = [
                (1 - at, f"{pandas}.to_datetime({words}, format={literal(form)})") for form in forms
            ]
        else:
            width = max(map(len, text.values))
            digits = (
                f'{other}.astype("Int64").astype(str)'
                if "float" in (await scene.describe(other)).dtype
                else f"{other}.astype(str)"
            )
            options = [
                (at, await _as_in_file(scene, tables[at], pair[at])),
                (1 - at, f"{pandas}.to_numeric({words})"),
                (at, digits),
                (at, f"{digits}.str.zfill({width})"),
                (1 - at, f'{pandas}.to_numeric({words}.str.extract(r"(\\d+)", expand=False))'),
            ]
        scores = []
        for side, code in options:
            count = f"import pandas as {pandas}\nnew = {code}\n"
            count += f"len(set(new.dropna()) & set({columns[1 - side]}))"
            scores.append(await scene.evaluate(count) or 0)
        if not any(scores):
            yield Ask(cause, "No conversion makes any of the keys match. How do they correspond?")
            return
        side, code = options[best := scores.index(max(scores))]
        if "extract" in code:
            doubt = "Only the digits in the keys are compared."
        if "read_" in code and best == 0:
            yield Suggestion(cause, *_read_as_text(scene, tables[side], pair[side]))
        elif isinstance(tables[side], ast.Name):
            line = source.insert_before(call, f"{columns[side]} = {code}")
            imports = [imported] if f"{pandas}." in code else []
            yield Suggestion(cause, *imports, line, doubt=doubt)
        elif str(pair[side]).isidentifier():
            yield Suggestion(
                cause, suffix(source, tables[side], f".assign({pair[side]}={code})"), doubt=doubt
            )


@repair("AttributeError", r"Can only use \.str accessor")
async def code_read_as_a_number(scene: Scene) -> Findings:
    """a code that was read as a number"""
    match scene.node:
        case ast.Attribute(value=ast.Subscript(value=table, slice=key) as column) if string(key):
            label, source = str(string(key)), scene.source
        case _:
            return
    kind = (await scene.describe(column)).dtype
    cause = (
        f"{shown(label)} was read as {'dates' if 'datetime' in kind else 'numbers'}, so it has "
        "no `.str`."
    )
    converted = calls_behind(scene, column, "astype", "to_numeric", "to_datetime")
    changed = any(label in map(string, step.nodes) for step, _ in converted)
    if not changed and "datetime" not in kind and (edits := _read_as_text(scene, table, label)):
        yield Suggestion(cause, *edits)
    doubt = "Turning numbers into text does not bring back leading zeros or the original format."
    yield Suggestion(cause, suffix(source, column, ".astype(str)"), doubt=doubt)
