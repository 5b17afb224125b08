"""Labels that come from the data's values, and that a tally or an encoding has left out."""

from __future__ import annotations

import ast
import re

from ..findings import Ask, Findings, Suggestion
from ..nodes import (
    argument,
    callee,
    listed,
    literal,
    names_in,
    receiver,
    shown,
    string,
    twins,
    without_indexer,
)
from ..origins import bindings, calls_behind
from ..plugin import repair
from ..scene import Scene
from ..spelling import fold, near, related
from ..tables import labels_of
from .missing import ERRORS, MESSAGES, missing_label

_KEEP_LABELS = {"fillna", "sort_index", "sort_values", "astype", "round", "copy", "to_dict"}
_KEEP_LABELS |= {"div", "mul", "unstack", "pivot", "rename_axis"}
_ADDED_UP = {"size", "count", "sum", "nunique", "len"}
_NO_VALUE = (
    r"(?i)(?:^|[\s_])(?:all|total|sum|count|index|proportion|rate|share|pct|percent|n|size)$"
)
_MODELS = ("fit", "fit_transform", "OLS", "Logit", "GLM", "cross_val_score", "train_test_split")

# Of the labels that are asked for on one axis, those that it lacks, if they are of its own type.
_LACKING = """
import pandas
axis, wanted = pandas.Index(list({axis})), {key}
is_list = pandas.api.types.is_list_like(wanted)
lacking = [k for k in (wanted if is_list else [wanted]) if k not in axis]
kind = lambda k: (isinstance(k, str), pandas.api.types.is_bool(k), pandas.api.types.is_number(k))
fits = axis.nlevels == 1 and all(kind(k) == kind(a) for k in lacking for a in axis[:1])
[is_list, lacking, list(axis)] if fits else None
"""


def _tally(scene: Scene, table: ast.expr) -> ast.Call | None:
    """The call that made this table by counting or adding up, so that what is absent is 0."""
    node: ast.expr | None = table
    seen, is_spread, is_filled = set(), False, False
    while node is not None:
        if isinstance(node, ast.Name):
            step = next((s for s in bindings(scene, node.id) if s not in seen), None)
            seen.add(step)
            node = step.value if step and step.name else None
        elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.Div):
            node = node.left
        elif isinstance(node, ast.Call):
            name, how = callee(node), argument(node, "aggfunc")
            zero = argument(node, "value", 0) if name == "fillna" else argument(node, "fill_value")
            is_filled |= zero is not None and ast.unparse(zero) in ("0", "0.0")
            is_spread |= name == "unstack"
            if name in ("crosstab", "pivot_table") and how:
                adds = ast.unparse(how).strip("'").split(".")[-1] in _ADDED_UP
                return node if adds or is_filled else None
            if name in ("value_counts", "crosstab") or (name in _ADDED_UP and is_spread):
                return node
            if name in ("size", "count") and ".groupby(" in ast.unparse(node):
                return node
            if is_filled and name in ("unstack", "pivot", "pivot_table"):
                return node
            node = receiver(node) if name in _KEEP_LABELS else None
        else:
            break
    return None


def _may_be_a_value(label: object, present: list[object], tally: ast.Call) -> bool:
    """Not a slip for one that is there, nor the name of a column or of a result."""
    text, names = str(label), [each for each in present if isinstance(each, str)]
    if text in ("0", "-1") and present != [1]:
        return False  # It may as well be a position.
    if near(text, names).names or related(text, names) or re.search(_NO_VALUE, text):
        return False
    return text not in {string(n) or getattr(n, "attr", None) for n in ast.walk(tally)}


@repair("KeyError", order=48)
async def value_never_occurs(scene: Scene) -> Findings:
    """a value that a tally lacks because it is not in the data"""
    node, source = scene.node, scene.source
    if not isinstance(node, ast.Subscript) or not isinstance(node.ctx, ast.Load):
        return
    table = without_indexer(node.value, "loc", "at")
    if not (tally := _tally(scene, table)) or not (labels := await labels_of(scene, table)):
        return
    if isinstance(table, ast.Name) and table.id in names_in(tally):
        return  # The tally replaced its table, so this may be one of that table's columns.
    name, keys = source.operand(table), {"index": node.slice}
    if labels.kind == "frame" and table is node.value:
        keys = {"columns": node.slice}
    elif labels.kind == "frame" and isinstance(node.slice, ast.Tuple):
        keys = dict(zip(("index", "columns"), node.slice.elts, strict=False))
    lacking: list[object] = []
    wanted, is_list = [], False
    for axis, key in keys.items():
        present = f"{name}.{axis}" if labels.kind == "frame" else f"{name}.keys()"
        code = _LACKING.format(axis=present, key=ast.unparse(key))
        if not isinstance(key, ast.Slice) and (found := await scene.evaluate(code)) and found[1]:
            if not all(_may_be_a_value(label, found[2], tally) for label in found[1]):
                return
            is_list, lacking = found[0], lacking + found[1]
            wanted.append(f"{axis}={source.of(key) if is_list else f'[{source.of(key)}]'}")
    counted = [await labels_of(scene, each) for each in names_in(tally)]
    if not lacking or any(
        label in of.names for of in counted if of and of.kind == "frame" for label in lacking
    ):
        return
    same = [each for each in twins(source, node) if isinstance(each.ctx, ast.Load)]
    is_spelt = labels.kind == "series" and isinstance(node.slice, ast.Constant)
    if labels.kind == "frame" or is_list or is_spelt:
        inner = (without_indexer(each.value, "loc", "at") for each in same)
        filled = f"{name}.reindex({', '.join(wanted)}, fill_value=0)"
        changes = [source.replace(each, filled) for each in inner]
    else:
        changes = [source.replace(n, f"{name}.get({source.of(n.slice)}, 0)") for n in same]
    cause = f"{listed(lacking)} does not occur in the data, so {shown(table)} has no entry for it."
    doubt = f"{listed(lacking)} counts as 0. Check that the data has no other name for it."
    yield Suggestion(cause, *changes, doubt=doubt)


@repair(ERRORS, MESSAGES, order=45)
async def dummy_left_out(scene: Scene) -> Findings:
    """a dummy column that `drop_first` dropped"""
    encodings = calls_behind(scene, None, "get_dummies")
    if not encodings or not (missing := await missing_label(scene)):
        return
    (step, call), label, names = encodings[0], str(missing.label), missing.labels.names
    if fold(label) in map(fold, names):
        return
    words = [word for word in call.keywords if word.arg != "drop_first"]
    # This is None if the table was replaced by its own encoding.
    every = await scene.evaluate(f"list({ast.unparse(ast.Call(call.func, call.args, words))})")
    prefixes = [label[: at.end()] for at in re.finditer("_", label)]
    prefix = max((p for p in prefixes if any(n.startswith(p) for n in names)), key=len, default="")
    drops = ast.unparse(argument(call, "drop_first") or ast.Constant(False)) != "False"
    is_known = label in (every or ())
    is_likely = prefix and step.binds & step.reads and not near(label, names).names
    if not drops or not (is_known or is_likely):
        return
    document, source, node = step.document, scene.source, scene.node
    cause = f"`drop_first` drops the first dummy of each column, and that is {shown(label)}."
    if missing.labels.kind != "frame":
        yield Ask(cause, "It is the baseline for the others. Should another value be the baseline?")
        return
    is_modelled = any(callee(c) in _MODELS for d in scene.documents for c in d.walk(ast.Call))
    others = [name for name in names if name.startswith(prefix)]
    is_first = is_known or label < min(others, default="")
    if is_modelled and prefix and is_first and string(getattr(node, "slice", None)) == label:
        assert isinstance(node, ast.Subscript)
        rest = f"{source.operand(node.value)}[{literal(others)}]"
        text = f"{rest}.sum(axis=1).eq(0)"
        if (await scene.describe(f"{rest}.iloc[:, 0]")).dtype != "bool":
            text += ".astype(int)"
        doubt = f"It is taken to hold wherever {listed(others, 'or')} does not, gaps included."
        yield Suggestion(
            cause, *(source.replace(n, text) for n in twins(source, node)), doubt=doubt
        )
    dropping = next(word for word in call.keywords if word.arg == "drop_first")
    doubt = "Every dummy is kept now. In a regression with an intercept, they are collinear."
    yield Suggestion(cause, document.change(document.remove_argument(call, dropping)), doubt=doubt)
