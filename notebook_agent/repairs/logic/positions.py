"""Labels taken for positions, and positions past the end."""

from __future__ import annotations

import ast
import re

from ...analysis.source import Change
from ..findings import Findings, Suggestion
from ..nodes import (
    alike,
    append,
    callee,
    loops_around,
    names_in,
    receiver,
    root,
    shown,
    suffix,
    without_indexer,
    wrap,
)
from ..origins import feeding, made
from ..plugin import repair
from ..scene import Scene

_POSITIONS = ("len", "range", "enumerate", "argmax", "argmin", "argsort", "where", "split")


@repair("KeyError", r"^-?\d+$|^np\.int|not in index|None of \[", order=52)
async def position_used_as_label(scene: Scene) -> Findings:
    """a position used as a row's label"""
    node, source = scene.node, scene.source
    if not isinstance(node, ast.Subscript):
        return
    table = without_indexer(node.value, "loc", "at")
    by_label = table is not node.value
    key = node.slice.elts[0] if isinstance(node.slice, ast.Tuple) else node.slice
    value, text = await scene.describe(table), source.operand(table)
    fits = await scene.evaluate(
        f"import numpy\nk = numpy.asarray({ast.unparse(key)})\nk.dtype.kind == 'i' and "
        f"(-len({text}) <= k).all() and (k < len({text})).all()"
    )
    if not fits or not (value.is_a("Series") or (by_label and value.is_a("DataFrame"))):
        return
    if isinstance(node.slice, ast.Tuple) and isinstance(node.value, ast.Attribute):
        column = ast.unparse(node.slice.elts[-1])
        if await scene.evaluate(f"type({column}) is int and {column} not in {text}.columns"):
            cause = "`.loc` takes a column's name, and `.iloc` its position."
            doubt = f"{shown(key)} is now a position too."
            yield Suggestion(cause, source.rename(node.value, "iloc"), doubt=doubt)
            return
    # A number may also be a label that happens to be absent: a class, an hour, a rating.
    counted = any(step.calls("value_counts", "groupby") for step in feeding(scene, table))
    named = await scene.evaluate(
        f"{text}.index.dtype.kind in 'iu' and {text}.index.name is not None"
    )
    if (
        (counted or named)
        and await scene.evaluate(f"{text}.index.dtype.kind in 'iu'")
        and ast.unparse(key) != "-1"
    ):
        return
    # The other lookups in the same rows would find a row by luck, and the wrong one.
    changes = []
    for other in source.walk(ast.Subscript):
        first = other.slice.elts[0] if isinstance(other.slice, ast.Tuple) else other.slice
        kinds = ("int", "integer", "ndarray") if other is node else ("int", "integer")
        if root(other) != root(node) or not (await scene.describe(first)).is_a(*kinds):
            continue
        holder = other.value
        if isinstance(holder, ast.Attribute) and holder.attr in ("loc", "at"):
            rows = f"{source.operand(holder.value)}.index[{source.of(first)}]"
            changes.append(
                source.replace(first, rows)
                if first is not other.slice
                else source.rename(holder, "iloc")
            )
        elif (await scene.describe(holder)).is_a("Series") and (
            other is node or callee(first) not in ("idxmax", "idxmin")
        ):
            changes.append(suffix(source, holder, ".iloc"))
    cause = (
        f"{shown(table)} has no row labelled {shown(scene.error.message)}: positions need `.iloc`."
    )
    doubt = f"If {shown(key)} names a row that is not there, this now takes another row."
    if _is_position(scene, key):
        doubt = await _out_of_step(scene, node, key, text)
    yield Suggestion(cause, *changes, doubt=doubt)


async def _out_of_step(scene: Scene, node: ast.Subscript, key: ast.expr, rows: str) -> str:
    """A doubt, if the same counter still looks up labels in a table with other rows."""
    for other in scene.source.walk(ast.Subscript) if names_in(key) else ():
        first = other.slice.elts[0] if isinstance(other.slice, ast.Tuple) else other.slice
        if root(other) == root(node) or not alike(first, key) or isinstance(other.ctx, ast.Store):
            continue
        table = without_indexer(other.value, "loc", "at")
        if await scene.evaluate(f"len(({ast.unparse(table)}).index) != len({rows})"):
            return (
                f"{shown(table)} has other rows, so {shown(key)} may not be the same row in both."
            )
    return ""


def _is_position(scene: Scene, key: ast.expr) -> bool:
    """Whether it was counted or searched for. Any other number may be an id."""
    if isinstance(key, ast.Constant | ast.UnaryOp):
        return ast.unparse(key) == "0" or ast.unparse(key).startswith("-")
    sources = [made(scene, key)[1]]
    for loop in loops_around(scene.source, key):
        sources += [loop.iter] if names_in(loop.target) & names_in(key) else []
    # `range(1, 13)` spells out months or ids, where positions start at 0 or end at a length.
    sources = [
        s for s in sources if not re.fullmatch(r"range\([1-9][\d, +]*, \d+\)", ast.unparse(s))
    ]
    return any(callee(node) in _POSITIONS for each in sources for node in ast.walk(each))


@repair(
    "IndexError|TypeError|ValueError",
    r"out.of.bounds|non-integer key|Location based indexing|numeric indexers"
    r"|boolean indexing|iLocation",
    order=52,
)
async def label_used_as_position(scene: Scene) -> Findings:
    """a label given to `.iloc`"""
    match scene.node:
        case ast.Subscript(value=ast.Attribute(attr="iloc") as indexer, slice=key):
            source, first = scene.source, getattr(key, "elts", [key])[0]
        case _:
            return
    origin = ast.unparse(made(scene, first)[1])
    is_label = (
        any(word in origin for word in ("idxmax", "idxmin", ".index"))
        or "out-of-bounds" not in scene.error.message
    )
    table = source.operand(indexer.value)
    if (
        isinstance(key, ast.Tuple)
        and isinstance(await scene.evaluate(ast.unparse(key.elts[-1])), str)
        and "idx" not in origin
    ):
        text = f"{table}[{source.of(key.elts[-1])}].iloc[{source.of(first)}]"
        if isinstance(scene.node.ctx, ast.Load):
            yield Suggestion(
                "`.iloc` takes positions only, not a column's name.",
                source.replace(scene.node, text),
            )
    elif (
        isinstance(key, ast.Tuple)
        and not re.search(r"idx|\.index", origin)
        and await _is_number(scene, first)
    ):
        # `.loc` would take the rows' numbers as labels too, and include the end of a slice.
        text = f"{table}.loc[:, {source.of(key.elts[-1])}].iloc[{source.of(first)}]"
        if isinstance(scene.node.ctx, ast.Load) and await scene.describe(text):
            cause = "`.iloc` takes positions only, not columns' names."
            yield Suggestion(cause, source.replace(scene.node, text))
    elif is_label and await scene.describe(f"{table}.loc[{ast.unparse(key)}]"):
        yield Suggestion(
            f"{shown(first)} is a label, and `.iloc` takes positions.",
            source.rename(indexer, "loc"),
        )


async def _is_number(scene: Scene, rows: ast.expr) -> bool:
    """Whether an indexer is made of integers."""
    for part in (rows.lower, rows.upper) if isinstance(rows, ast.Slice) else (rows,):
        code = f"import numpy\nnumpy.asarray({ast.unparse(part)}).dtype.kind == 'i'" if part else ""
        if code and await scene.evaluate(code):
            return True
    return False


@repair("IndexError|KeyError", r"out of range|out.of.bounds|^\d+$", order=54)
async def one_past_the_end(scene: Scene) -> Findings:
    """an index one past the end"""
    node, source = scene.node, scene.source
    if not isinstance(node, ast.Subscript):
        return
    key = getattr(node.slice, "elts", [node.slice])[0]
    items = without_indexer(node.value, "iloc", "loc")
    name, outer = source.of(items), list(source.ancestors(node))
    if ast.unparse(key) == f"len({ast.unparse(items)})" and isinstance(node.ctx, ast.Load):
        yield Suggestion(
            "Positions count from 0, so the last is one less than the length.",
            source.replace(key, "-1"),
        )
    for loop in loops_around(source, node):
        counts = names_in(loop.target) & names_in(key) and callee(loop.iter) == "range"
        if not counts or not isinstance(loop.iter, ast.Call):
            continue
        body = loop if isinstance(loop, ast.For) else source.parent(loop)
        shrinks = any(
            callee(c) in ("pop", "remove") and root(c) == name for c in source.walk(ast.Call, body)
        )
        if shrinks or any(
            root(t) == name for d in source.walk(ast.Delete, body) for t in d.targets
        ):
            cause = f"The loop removes items from {shown(name)}, which moves the later ones up."
            yield Suggestion(
                cause,
                *wrap(source, loop.iter, "reversed("),
                doubt="The items are now visited from last to first.",
            )
            return
        if not await scene.evaluate(f"{ast.unparse(key)} == len({name})"):
            continue
        stop = loop.iter.args[min(1, len(loop.iter.args) - 1)]
        cause = f"The loop's last turn reaches past the end of {shown(name)}."
        from_one = len(loop.iter.args) > 1 and ast.unparse(loop.iter.args[0]) == "1"
        looks_back = any(
            ast.unparse(n.slice).endswith("- 1") for n in source.walk(ast.Subscript, body)
        )
        if isinstance(stop, ast.BinOp) and ast.unparse(stop).endswith("+ 1"):
            if from_one and not looks_back:
                uses = [
                    n.slice
                    for n in source.walk(ast.Subscript, body)
                    if ast.unparse(n.slice) == ast.unparse(key)
                ]
                doubt = "The count still starts at 1, and each position is one less."
                yield Suggestion(
                    cause, *(source.replace(n, f"{source.of(n)} - 1") for n in uses), doubt=doubt
                )
            else:
                yield Suggestion(cause, source.replace(stop, source.of(stop.left)))
        elif isinstance(key, ast.BinOp):
            pairs_only = all(
                isinstance(s, ast.Expr | ast.If | ast.Assign | ast.AugAssign)
                for s in getattr(loop, "body", ())
            )
            doubt = "The last item has no next one, so it gets no turn of its own."
            if pairs_only:
                yield Suggestion(cause, append(source, stop, " - 1"), doubt=doubt)
    for test in (each.test for each in outer if isinstance(each, ast.While)):
        if isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.LtE):
            at = source.text.index("<=", source.span(test)[0])
            cause = "Positions stop one short of the length."
            from_zero = ast.unparse(made(scene, test.left)[1]) == "0" and alike(test.left, key)
            doubt = "" if from_zero else "The loop makes one turn fewer. Check where it starts."
            yield Suggestion(cause, Change(at, at + 2, "<"), doubt=doubt)


@repair(
    "RuntimeError", r"changed size during iteration|mutated during iteration|keys changed during"
)
async def changed_while_looping(scene: Scene) -> Findings:
    """a dictionary or a set that its own loop changes"""
    for loop in (node for node in scene.ancestors if isinstance(node, ast.For)):
        subject = receiver(loop.iter) or loop.iter
        cause = f"The loop changes {shown(subject)}, so it must go over a copy."
        yield Suggestion(cause, *wrap(scene.source, loop.iter, "list("))
