"""Labels that exist, but not where the code looks for them."""

from __future__ import annotations

import ast
from itertools import dropwhile

from ...analysis.source import Change
from ..findings import Findings, Suggestion
from ..nodes import (
    append,
    argument,
    callee,
    literal,
    literal_at,
    prepend,
    receiver,
    root,
    shown,
    string,
    suffix,
    twins,
    without_indexer,
)
from ..origins import calls_behind, feeding, made, steps_in
from ..plugin import repair
from ..scene import Scene
from ..spelling import fold
from ..tables import labels_of
from .missing import ERRORS, MESSAGES, missing_label
from .nested import field_doubt
from .positions import position_doubt, row_doubt


@repair("KeyError|InvalidIndexError|ValueError|TypeError", r"^\(|tuple|invalid key", order=42)
async def several_labels_in_single_brackets(scene: Scene) -> Findings:
    """several columns in single brackets, or an array's indexing on a table"""
    match scene.node:
        case ast.Subscript(value=table, slice=ast.Tuple(elts=parts) as key):
            labels = await labels_of(scene, table)
        case _:
            return
    if not labels or labels.kind != "frame":
        return
    if all(string(part) is not None for part in parts):
        text = ", ".join(map(scene.source.of, parts))
        yield Suggestion(
            "Several columns go in a list: double brackets.", scene.source.replace(key, f"[{text}]")
        )
    else:
        by = "loc" if any(string(n) in labels.names for n in ast.walk(parts[-1])) else "iloc"
        cause = f"A table takes a row and a column together only through `.{by}`."
        doubt = await row_doubt(scene, table, parts[0], by)
        yield Suggestion(cause, suffix(scene.source, table, f".{by}"), doubt=doubt)


@repair(ERRORS, MESSAGES, order=47)
async def wrong_axis(scene: Scene) -> Findings:
    """a column looked for among the rows, or a row among the columns"""
    node, source = scene.node, scene.source
    for outer in (scene, *scene.callers):
        call = outer.call
        if call and callee(call) == "apply" and not argument(call, "axis", 1) and receiver(call):
            labels = await labels_of(outer, receiver(call) or call)
            if (
                labels
                and labels.kind == "frame"
                and any(repr(n) in scene.error.message for n in labels.names)
            ):
                edit = outer.source.change(outer.source.set_keyword(call, "axis", "1"))
                yield Suggestion("`apply` goes column by column unless it is given `axis=1`.", edit)
    if (
        isinstance(node, ast.Call)
        and callee(node) == "drop"
        and node.args
        and not argument(node, "axis", 1)
    ):
        wanted = ast.unparse(node.args[0])
        test = (
            f"w = {wanted}\nset(w if isinstance(w, list) else [w]) <= "
            f"set({ast.unparse(receiver(node) or node)}.columns)"
        )
        if await scene.evaluate(test):
            cause = "`drop` removes rows unless it is told `columns=`."
            yield Suggestion(cause, prepend(source, node.args[0], "columns="))
    match node:
        case ast.Subscript(value=ast.Attribute(attr="loc", value=table) as loc, slice=key):
            if await scene.evaluate(f"{ast.unparse(table)}[{ast.unparse(key)}] is not None"):
                cause = "`.loc` looks among the rows first, and this is a column."
                yield Suggestion(cause, source.replace(loc, source.operand(table)))
        case ast.Subscript(value=table, slice=key) if (await scene.describe(table)).is_a(
            "DataFrame"
        ):
            text, name = ast.unparse(key), ast.unparse(table)
            if await scene.evaluate(f"isinstance({text}, str) and {text} in {name}.index"):
                cause = f"{shown(key)} labels a row, and square brackets look among the columns."
                yield Suggestion(cause, suffix(source, table, ".loc"))
            elif await scene.evaluate(f"import numpy\nnumpy.asarray({text}).dtype.kind == 'i'"):
                cause = "Square brackets on a table look for a column's name, not for a position."
                doubt = await position_doubt(scene, table, key)
                same = [
                    n
                    for n in source.walk(ast.Subscript, source.statement(node))
                    if ast.unparse(n.value) == name
                ]
                yield Suggestion(
                    cause,
                    *(suffix(source, n.value, ".iloc") for n in same if not string(n.slice)),
                    doubt=doubt,
                )


@repair(ERRORS, MESSAGES, order=49)
async def moved_to_index(scene: Scene) -> Findings:
    """a column that became the index, or a table that became one column"""
    if not (missing := await missing_label(scene)):
        return
    node, source, label, labels = scene.node, scene.source, missing.label, missing.labels
    table = without_indexer(missing.table, "loc")
    name = source.operand(table)
    is_lookup = isinstance(node, ast.Subscript | ast.Attribute) and node.value is table
    plain = is_lookup and (
        isinstance(node, ast.Attribute) or string(getattr(node, "slice", None)) == label
    )
    if labels.kind == "series" and (label == labels.name or label in labels.levels):
        document, value = made(scene, table)
        cause = f"{shown(table)} is a single column, with {shown(labels.levels[0])} as its index."
        labelled = [
            n for d in scene.documents for n in d.walk(ast.Subscript)
            if ast.unparse(n.value) == name and string(n.slice) in labels.levels
        ]  # fmt: skip
        if plain and node and label == labels.name and not labelled:
            yield Suggestion(cause, source.replace(node, name))
        elif labels.levels[0] is not None:
            edit = document.change(suffix(document, value, ".reset_index()"))
            doubt = _used_as_a_column(scene, name, value, [labels.name, *labels.levels])
            yield Suggestion(cause, edit, doubt=doubt)
    elif label in labels.levels:
        cause = f"{shown(label)} is the index of {shown(table)}, no longer a column."
        if plain and node:
            index, as_column = f"{name}.index", ".to_series()"
            if len(labels.levels) > 1:
                index += f".get_level_values({literal_at(source, node, label)})"
                as_column = f".to_series(index={name}.index)"
            same = twins(source, node)
            if not all(_takes_an_index(source.parent(each)) for each in same):
                index += as_column
            if all(isinstance(getattr(each, "ctx", None), ast.Load) for each in same):
                yield Suggestion(cause, *(source.replace(each, index) for each in same))
        match node:
            case ast.Subscript(ast.Attribute(attr="loc"), ast.Tuple([rows, column]), ast.Load()):
                if string(column) == label and len(labels.levels) == 1:
                    picked = f"{name}.loc[{source.of(rows)}]"
                    is_one_row = (await scene.describe(picked)).is_a("Series")
                    picked += ".name" if is_one_row else ".index.to_series()"
                    yield Suggestion(cause, source.replace(node, picked))
        yield Suggestion(cause, suffix(source, table, ".reset_index()"))


def _used_as_a_column(scene: Scene, name: str, origin: ast.expr, labels: list[object]) -> str:
    """A doubt, if other code would be given a table where it has had a single column."""
    steps = [step for document in scene.documents for step in steps_in(document)]
    for step in list(dropwhile(lambda step: step.value is not origin, steps))[1:]:
        for use in (n for n in step.nodes if isinstance(n, ast.Name) and n.id == name):
            outer = step.document.parent(use)
            is_shown = isinstance(outer, ast.Expr) or callee(outer) in ("print", "display", "len")
            is_shown |= getattr(outer, "attr", "") in ("head", "tail")
            words = {string(n) or getattr(n, "attr", "") for n in step.nodes}
            if isinstance(use.ctx, ast.Load) and not is_shown and not words & set(labels):
                return f"{shown(name)} becomes a table in {shown(outer)} too."
        if name in step.binds:
            break
    return ""


def _takes_an_index(outer: ast.AST | None) -> bool:
    """Whether an index does as well here as a column."""
    method = getattr(outer, "attr", "")
    return (
        isinstance(outer, ast.Compare) or bool(callee(outer)) or method in ("tolist", "min", "max")
    )


@repair(ERRORS, MESSAGES, order=51)
async def label_one_level_down(scene: Scene) -> Findings:
    """a label inside nested records"""
    if not (missing := await missing_label(scene)) or not isinstance(label := missing.label, str):
        return
    node, labels, table = scene.node, missing.labels, ast.unparse(missing.table)
    if labels.kind == "mapping" and isinstance(node, ast.Subscript):
        code = f"[k for k, v in {table}.items() if isinstance(v, dict) and label in v]"
        if len(outer := await scene.evaluate(code, label=label) or []) == 1:
            lookup = f"[{literal_at(scene.source, node, outer[0])}]"
            cause = f"{shown(label)} is one level down, under {shown(outer[0])}."
            yield Suggestion(cause, suffix(scene.source, node.value, lookup))
    for step, call in calls_behind(scene, missing.table, "DataFrame"):
        if (
            labels.kind != "frame"
            or len(call.args) != 1
            or not isinstance(call.func, ast.Attribute)
        ):
            continue
        code = f"import pandas\nlist(pandas.json_normalize({ast.unparse(call.args[0])}))"
        flat = [
            n
            for n in await scene.evaluate(code) or ()
            if fold(label) in (fold(n), fold(n.split(".")[-1]))
        ]
        # Unpacking takes away the columns of dictionaries, which other code may use.
        spelt = {string(n.slice) for d in scene.documents for n in d.walk(ast.Subscript)}
        if len(flat) == 1 and flat[0].split(".")[0] not in spelt:
            edit = step.document.change(step.document.rename(call.func, "json_normalize"))
            cause = (
                f"{shown(label)} is nested inside the records, which `DataFrame` does not unpack."
            )
            doubt = field_doubt(label, flat[0], labels.names)
            yield Suggestion(cause, edit, *missing.instead(flat[0]), doubt=doubt)


@repair(ERRORS, MESSAGES, order=53)
async def left_out_earlier(scene: Scene) -> Findings:
    """a column that was left out, dropped or never made"""
    if not (missing := await missing_label(scene)) or missing.labels.kind != "frame":
        return
    label = missing.label
    for step in feeding(scene, missing.table):
        document = step.document
        match step.statement:
            case ast.Assign(
                targets=[ast.Attribute(attr=name, value=ast.Name() as owner) as target]
            ) if name == label:
                edit = document.change(document.replace(target, f"{owner.id}[{literal(label)}]"))
                cause = f"Assigning to {shown(target)} sets an attribute, and makes no column."
                yield Suggestion(cause, edit, prepare=f"vars({owner.id}).pop({label!r}, None)")
        for node in (n for n in step.nodes if isinstance(n, ast.List) and n.elts):
            outer, names = document.parent(node), [string(each) for each in node.elts]
            selects = isinstance(outer, ast.Subscript) or getattr(outer, "arg", "") == "usecols"
            if outer is scene.node or not selects or label in names or None in names:
                continue
            if isinstance(outer, ast.Subscript):
                whole = await labels_of(scene, outer.value)
                if whole and label not in whole.keys and root(outer) not in step.binds:
                    continue
            edit = document.change(append(document, node.elts[-1], f", {literal(label)}"))
            cause = f"{shown(label)} is not among the columns that {document.title} keeps."
            doubt = (
                f"Everything that uses the table from {document.title} now sees one more column."
            )
            yield Suggestion(cause, edit, doubt=doubt)
        for call in step.calls("drop") if step.statement is not scene.statement else ():
            given = argument(call, "columns") or argument(call, "labels", 0)
            if given is None or str(label) not in map(string, ast.walk(given)):
                continue
            kept = [string(n) for n in getattr(given, "elts", ()) if string(n) != label]
            cause = f"{shown(label)} is dropped in {document.title}, but is still needed."
            doubt = (
                f"If {shown(label)} was dropped on purpose, this code should use another column."
            )
            if kept or isinstance(document.parent(call), ast.Expr):
                change = document.replace(given, literal(kept))
            else:
                change = Change(
                    document.span(receiver(call) or call)[1], document.span(call)[1], ".copy()"
                )
            yield Suggestion(cause, document.change(change), doubt=doubt)
