"""Keys that are numbers in one place and text in another."""

from __future__ import annotations

import ast

from ..findings import Ask, Findings, Suggestion
from ..nodes import argument, callee, literal, shown, suffix
from ..origins import library
from ..plugin import repair
from ..scene import Scene
from ..tables import labels_of, tables_given, texts_of
from . import date_formats
from .codes import as_in_file, has_zeros, read_as_text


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
            padded = (at, f"{digits}.str.zfill({width})")
            # The first of equals is taken, so those that keep leading zeros come first.
            options = [
                (at, await as_in_file(scene, tables[at], pair[at])),
                *[padded] * has_zeros(text.values),
                (1 - at, f"{pandas}.to_numeric({words})"),
                (at, digits),
                padded,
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
            yield Suggestion(cause, *await read_as_text(scene, tables[side], pair[side]))
        elif isinstance(tables[side], ast.Name):
            line = source.insert_before(call, f"{columns[side]} = {code}")
            imports = [imported] if f"{pandas}." in code else []
            yield Suggestion(cause, *imports, line, doubt=doubt)
        elif str(pair[side]).isidentifier():
            yield Suggestion(
                cause, suffix(source, tables[side], f".assign({pair[side]}={code})"), doubt=doubt
            )
