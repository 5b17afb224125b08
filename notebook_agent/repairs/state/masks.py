"""A mask that was made for rows of which some have gone since."""

from __future__ import annotations

import ast
import re

from ..findings import Findings, Suggestion
from ..nodes import callee, names_in, root, shown, suffix, twins, without_indexer
from ..origins import Step, feeding, made, path
from ..plugin import repair
from ..scene import Scene

# With any other call, a row's answer may depend on which other rows there are.
_ROW_BY_ROW = re.compile(
    r"is(?:na|null|nan|in|finite|inf)|not(?:na|null)|between|abs|contains|(?:start|end)swith"
    r"|to_numpy|(?:as)?array|astype|logical_\w+|lower|upper|strip|eq|ne|[gl][te]"
)
_DROPS_ROWS = ("dropna", "drop_duplicates", "query", "reset_index", "copy", "drop")


def _only_drops(value: ast.expr | None) -> bool:
    """Whether it gives some of a variable's rows, with their values as they were."""
    match value:
        case ast.Subscript(value=inner):
            return _only_drops(without_indexer(inner, "loc", "iloc"))
        case ast.Call(func=ast.Attribute(value=inner, attr=method)):
            return method in _DROPS_ROWS and _only_drops(inner)
    return isinstance(value, ast.Name)


def _may_reorder(step: Step, name: str) -> bool:
    sorts = step.calls("sort", "sort_values", "sort_index", "argsort", "sample", "permutation")
    steps = any(isinstance(node, ast.Slice) and node.step for node in step.nodes)
    return name in step.changes and bool(sorts or steps)


async def _length(scene: Scene, mask: str) -> int | None:
    """None for anything that is not a mask."""
    code = f"import numpy\nmask = numpy.asarray({mask})\nlen(mask) if mask.dtype == bool else None"
    length: int | None = await scene.evaluate(code)
    return length


@repair(
    "IndexError|ValueError|IndexingError",
    r"boolean index did not match|Boolean index has wrong length|Item wrong length|Unalignable"
    r"|could not be broadcast",
    order=49,
)
async def mask_from_before_a_filter(scene: Scene) -> Findings:
    """a mask made before rows were removed"""
    node, source = scene.node, scene.source
    pairs = []
    match node:
        case ast.Subscript(value=value, slice=ast.Tuple(elts=[key, *_]) | key):
            pairs = [(without_indexer(value, "loc", "iloc"), key)]
        case ast.BinOp(left=left, op=ast.BitAnd() | ast.BitOr(), right=right):
            pairs = [(left, right), (right, left)]
    for table, key in pairs:
        rows = await scene.evaluate(f"len({source.of(table)})")
        length = await _length(scene, source.operand(key))
        is_stale = rows is not None and length and (length > rows or len(pairs) == 1)
        if is_stale and length != rows and (found := await _renewed(scene, table, key, rows)):
            yield found


async def _renewed(scene: Scene, table: ast.expr, key: ast.expr, rows: int) -> Suggestion | None:
    source, mask = scene.source, key.operand if isinstance(key, ast.UnaryOp) else key
    length = await _length(scene, source.operand(key))
    document, recipe = made(scene, mask)
    cause = f"{shown(mask)} was made for {length} rows, and {shown(table)} now has {rows}."
    is_plain = all(_ROW_BY_ROW.fullmatch(callee(call)) for call in document.walk(ast.Call, recipe))
    steps = feeding(scene, table)[1:]
    # The filter that was applied to the rows can be applied to the mask.
    for at, step in enumerate(steps):
        if isinstance(kept := step.value, ast.Subscript) and step.name == root(table):
            keep = ast.unparse(kept.slice)
            between = _since(steps[at + 1 :], document.statement(recipe), scene)
            if (
                not any(_may_reorder(each, root(kept)) for each in between)
                and not names_in(kept.slice) & {name for s in steps[: at + 1] for name in s.changes}
                and not any(step.name in later.changes for later in steps[:at])
                and await _length(scene, keep) == length
                and await scene.evaluate(f"int(sum({keep}))") == rows
                and (await scene.describe(mask)).is_a("ndarray", "Series")
            ):
                doubt = "" if is_plain else f"{shown(mask)} is still worked out from all the rows."
                return Suggestion(cause, suffix(source, mask, f"[{keep}]"), doubt=doubt)
    again = f"{shown(mask)} is now worked out from the rows that are left, as they are now."
    text = document.of(recipe)
    if recipe is not mask and await _length(scene, text) == rows:
        behind = [*feeding(scene, recipe)[1:], *feeding(scene, mask)[1:]]
        since = _since(behind, document.statement(recipe), scene)
        sure = is_plain and all(step.name and _only_drops(step.value) for step in since)
        if sure and _is_used_by_itself(scene, mask):
            sure, again = False, f"{again} Its other uses change with it."
        change = source.insert_before(key, f"{source.of(mask)} = {text}")
        return Suggestion(cause, change, doubt="" if sure else again)
    for step in steps:
        whole = root(step.value)
        if step.name and whole in names_in(recipe) and _only_drops(step.value):
            text = _renamed(recipe, whole, step.name)
            if await _length(scene, text) == rows:
                new = (
                    text
                    if isinstance(source.parent(mask), ast.Subscript | ast.Tuple)
                    else f"({text})"
                )
                return Suggestion(cause, source.replace(mask, new), doubt=again)
    return None


def _is_used_by_itself(scene: Scene, mask: ast.expr) -> bool:
    """As in `mask.mean()`, which takes a mask of any length."""
    return any(
        not isinstance(document.parent(use), ast.Subscript | ast.Tuple)
        for document in scene.onward
        for use in twins(document, mask)
        if use is not mask and isinstance(getattr(use, "ctx", None), ast.Load)
    )


def _since(steps: list[Step], making: ast.stmt, scene: Scene) -> list[Step]:
    """Those of the steps that come after a statement."""
    order = [step.statement for step in path(scene)]
    return [step for step in steps if making in order[: order.index(step.statement)]]


def _renamed(expression: ast.expr, old: str, new: str) -> str:
    copy = ast.parse(ast.unparse(expression))
    for node in ast.walk(copy):
        if isinstance(node, ast.Name) and node.id == old:
            node.id = new
    return ast.unparse(copy)
