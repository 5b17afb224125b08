"""Methods of tables that are not told which columns or labels to work on, or how."""

from __future__ import annotations

import ast

from ...analysis.source import Change
from ..findings import Ask, Findings, Suggestion
from ..nodes import (
    append,
    argument,
    callee,
    literal,
    receiver,
    shown,
    string,
    suffix,
    without_indexer,
    wrap,
)
from ..origins import is_repeated
from ..plugin import repair
from ..scene import Scene
from ..spelling import fold
from ..tables import labels_of, tables_given

_STATISTICS = {"avg": "mean", "average": "mean", "total": "sum", "minimum": "min", "len": "size"}
_STATISTICS |= {"maximum": "max", "stdev": "std", "stddev": "std", "sd": "std", "variance": "var"}
_STATISTICS |= {"count_distinct": "nunique", "n_distinct": "nunique", "n_unique": "nunique"}
_BY_POSITION = ("head", "tail", "first", "last", "nth", "cumcount")

_SHARED_VALUES = """
a, b = {}, {}
pairs = [(x, y) for x in list(a)[:30] for y in list(b)[:30] if a[x].dtype == b[y].dtype]
[(x, y) for x, y in pairs if (a[x].is_unique or b[y].is_unique) and a[x].isin(b[y]).mean() >= 0.5]
"""


@repair("AttributeError", r"no attribute '(\w+)'|'(\w+)' is not a valid function", order=43)
async def statistic_by_another_name(scene: Scene) -> Findings:
    """a statistic under the name that SQL or a spreadsheet gives it"""
    name, call, source = scene.match[1] or scene.match[2], scene.call, scene.source
    meant = _STATISTICS.get(name.lower(), name.lower())
    if not call or meant == name or meant not in (*_STATISTICS.values(), "count", "median"):
        return
    if callee(call) not in ("agg", "aggregate", "transform", "pivot_table", "crosstab"):
        return
    changes = []
    given = argument(call, "aggfunc")
    for part in [given] if given else (*call.args, *call.keywords):
        for node in (n for n in source.walk(ast.Constant, part) if n.value == name):
            outer = source.parent(node)
            is_column = node in getattr(outer, "keys", ()) or (
                isinstance(outer, ast.Tuple) and node is outer.elts[0]
            )
            changes += [] if is_column else [source.replace(node, literal(meant))]
    if changes:
        yield Suggestion(f"pandas calls that statistic {shown(meant)}.", *changes)


@repair("TypeError", r"missing 1 required positional argument: '(by|columns)'", order=48)
async def table_sorted_by_nothing(scene: Scene) -> Findings:
    """a table that is sorted with no column named"""
    call = scene.call
    if not call or callee(call) not in ("sort_values", "nlargest", "nsmallest"):
        return
    if not (labels := await labels_of(scene, receiver(call) or call)) or not labels.names:
        return
    cause = f"On a table, {shown(callee(call))} needs the name of a column."
    choices = [
        Suggestion(
            cause, scene.source.set_keyword(call, scene.match[1], literal(n)), label=shown(n)
        )
        for n in labels.names[:8]
    ]
    yield choices[0] if len(labels.keys) == 1 else Ask(cause, "Which one?", *choices)


@repair("AttributeError", r"'DataFrameGroupBy' object has no attribute 'sort_values'", order=43)
async def groups_sorted(scene: Scene) -> Findings:
    """sorting within groups"""
    call, source = scene.call, scene.source
    grouping = receiver(call)
    if not call or not isinstance(grouping, ast.Call) or not (table := receiver(grouping)):
        return
    if callee(grouping) != "groupby" or not (keys := argument(grouping, "by", 0)):
        return
    cause = "Groups cannot be sorted, but their rows keep the order that the table had."
    sorting = Change(source.span(grouping)[1], source.span(call)[1], "")
    moved = source.text[sorting.start : sorting.end]
    if getattr(source.parent(call), "attr", "") in _BY_POSITION:
        doubt = "The rows are sorted first, and then picked from each group."
        yield Suggestion(cause, sorting, append(source, table, moved), doubt=doubt)
    else:
        start, end = source.span(table)[1], source.span(call)[1]
        text = f'{moved}.sort_values({source.of(keys)}, kind="stable")'
        doubt = "This sorts the rows within each group. To rank the groups, sum them up first."
        yield Suggestion(cause, Change(start, end, text), doubt=doubt)


@repair("KeyError|ValueError|UnsortedIndexError", r"non-monotonic|must be monotonic|lexsort")
async def slice_of_unsorted_labels(scene: Scene) -> Findings:
    """a range of labels from an index that is not in order"""
    node = scene.node
    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
        table: ast.expr | None = without_indexer(node.value, "loc")
    else:
        table = receiver(scene.call) if callee(scene.call) in ("reindex", "rolling") else None
    if table and await labels_of(scene, table):
        is_dates = await scene.evaluate(f"({ast.unparse(table)}).index.dtype.kind in 'Mif'")
        doubt = "" if is_dates else "The range follows the labels' alphabetical order."
        cause = f"The index of {shown(table)} is not in order, and this needs it to be."
        yield Suggestion(cause, suffix(scene.source, table, ".sort_index()"), doubt=doubt)


@repair("ValueError", r"(left|right) keys must be sorted")
async def nearest_merge_unsorted(scene: Scene) -> Findings:
    """`merge_asof` on keys that are not in order"""
    if not (call := scene.call):
        return
    side, source = scene.match[1], scene.source
    key = argument(call, f"{side}_on") or argument(call, "on", 2)
    if table := argument(call, side, ("left", "right").index(side)):
        method = f'.sort_values({source.of(key)}, kind="stable")' if key else ".sort_index()"
        doubt = "The result's rows are in the key's order, not the table's." * (side == "left")
        cause = f"`merge_asof` needs {shown(table)} in the order of its key."
        yield Suggestion(cause, suffix(source, table, method), doubt=doubt)


@repair("MergeError", "No common columns")
async def merge_with_no_key(scene: Scene) -> Findings:
    """a merge of tables that have no column in common"""
    call = scene.call
    if not call or len(tables := (await tables_given(scene, call))[:2]) != 2:
        return
    cause = "The two tables have no column of the same name to match rows on."
    pairs = await scene.evaluate(_SHARED_VALUES.format(*map(ast.unparse, tables))) or []
    named = [pair for pair in pairs if fold(str(pair[0])) == fold(str(pair[1]))]
    choices = [
        Suggestion(
            cause,
            scene.source.add_argument(call, f"left_on={literal(a)}, right_on={literal(b)}"),
            doubt=f"{shown(a)} is matched with {shown(b)}, because they share values.",
            label=f"{shown(a)} and {shown(b)}",
        )
        for a, b in (named or pairs)[:6]
    ]
    yield choices[0] if len(choices) == 1 else Ask(cause, "Which columns are the key?", *choices)


@repair("IndexingError", "Unalignable boolean")
async def mask_for_the_columns(scene: Scene) -> Findings:
    """a mask of the columns used on the rows"""
    if not isinstance(node := scene.node, ast.Subscript):
        return
    table, source = without_indexer(node.value, "loc"), scene.source
    code = f"({ast.unparse(node.slice)}).index.equals(({ast.unparse(table)}).columns)"
    if await scene.evaluate(code):
        text = f"{source.operand(table)}.loc[:, {source.of(node.slice)}]"
        cause = "This mask has one value for each column, and square brackets pick rows."
        doubt = "This picks columns. For a mask of the rows, make it with `axis=1`."
        yield Suggestion(cause, source.replace(node, text), doubt=doubt)


@repair("TypeError", "Index does not support mutable operations")
async def label_assigned_to(scene: Scene) -> Findings:
    """a new name assigned to one of a table's labels"""
    match scene.statement:
        case ast.Assign(
            targets=[ast.Subscript(value=ast.Attribute(value=table, attr=axis)) as old], value=new
        ) if axis in ("columns", "index") and not isinstance(old.slice, ast.Slice):
            source, name = scene.source, scene.source.operand(table)
        case _:
            return
    if await scene.evaluate(f"{name}.{axis}.is_unique and {name}.{axis}.nlevels == 1"):
        text = f"{name}.rename({axis}={{{source.of(old)}: {source.of(new)}}}, inplace=True)"
        cause = "Labels cannot be changed one at a time, but they can be renamed."
        doubt = "If a new label equals one that is yet to be changed, both are renamed then."
        change = source.replace(source.statement(old), text)
        yield Suggestion(cause, change, doubt=doubt * is_repeated(scene))


@repair("TypeError", r"only list-like objects are allowed to be passed to")
async def one_value_for_a_list(scene: Scene) -> Findings:
    """`isin` of a single value"""
    if (call := scene.call) and callee(call) == "isin" and len(call.args) == 1:
        given = call.args[0]
        text = await scene.evaluate(ast.unparse(given))
        code = f"({ast.unparse(receiver(call) or call)}).isin([value]).any(axis=None)"
        is_there = await scene.evaluate(code, value=text)
        doubt = "" if is_there else f"No value equals {shown(string(given) or given)} as a whole."
        changes = wrap(scene.source, given, "[", "]")
        yield Suggestion("`isin` takes a list, even of one value.", *changes, doubt=doubt)


@repair("ValueError", "Bin edges must be unique", order=48)
async def quantiles_that_tie(scene: Scene) -> Findings:
    """`qcut` on values with many ties"""
    call, source = scene.call, scene.source
    if not call or callee(call) != "qcut" or not call.args:
        return
    cause, choices = "So many values are equal that some of the quantiles are too.", []
    if not hasattr(argument(call, "labels", 2), "elts"):
        change = source.set_keyword(call, "duplicates", '"drop"')
        choices.append(Suggestion(cause, change, label="Make fewer bins"))
    if (await scene.describe(call.args[0])).is_a("Series"):
        change = suffix(source, call.args[0], '.rank(method="first")')
        choices.append(Suggestion(cause, change, label="Split equal values by their rows' order"))
    yield Ask(cause, "Should there be fewer bins, or may equal values part?", *choices)
