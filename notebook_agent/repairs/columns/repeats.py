"""One name for two things: two columns, or a column and the index."""

from __future__ import annotations

import ast

from ..findings import Ask, Findings, Suggestion
from ..nodes import callee, listed, literal, receiver, root, shown, string, suffix
from ..origins import bindings
from ..plugin import repair
from ..scene import Scene
from ..tables import labels_of, tables_given


async def _is_a_copy_of_the_index(scene: Scene, table: ast.expr, label: str) -> bool:
    code = f"t = {ast.unparse(table)}\nimport pandas\n"
    code += "t.index.get_level_values(label).equals(pandas.Index(t[label]))"
    return bool(await scene.evaluate(code, label=label))


def _use_by_position(scene: Scene, name: str) -> ast.AST | None:
    """Code that counts a table's columns to find one."""
    for document in scene.documents:
        for node in document.walk(ast.Subscript):
            if root(node) != name:
                continue
            way = getattr(node.value, "attr", "") or callee(node.value)
            has_two = isinstance(node.slice, ast.Tuple)
            if way == "columns" or (has_two and way in ("iloc", "iat", "values", "to_numpy")):
                return node
    return None


@repair("ValueError", r"cannot insert (.+), already exists")
async def index_named_like_a_column(scene: Scene) -> Findings:
    """`reset_index` where the index's name is taken"""
    call, source, label = scene.call, scene.source, scene.match[1]
    if not call or callee(call) != "reset_index" or not (table := receiver(call)) or call.args:
        return
    if not (labels := await labels_of(scene, table)):
        return
    cause = f"`reset_index` would make a second column named {shown(label)}."
    if labels.kind == "series":
        how = callee(table) if callee(table) not in ("", "agg", "apply") else "value"
        doubt = f"The column of results is named {shown(how)}."
        yield Suggestion(cause, source.set_keyword(call, "name", literal(how)), doubt=doubt)
    elif len(labels.levels) == 1 and await _is_a_copy_of_the_index(scene, table, label):
        yield Suggestion(cause, source.set_keyword(call, "drop", "True"))
    elif labels.levels == [None]:
        doubt = "The old row labels are left out."
        yield Suggestion(cause, source.set_keyword(call, "drop", "True"), doubt=doubt)
    else:
        yield Ask(cause, "What should each of the two be called?")


@repair("ValueError", r"'(.+)' is both an index level and a column label")
async def both_index_and_column(scene: Scene) -> Findings:
    """a name that is both the index's and a column's"""
    label = scene.match[1]
    cause, changes = f"{shown(label)} is both the index and a column.", []
    for table in await tables_given(scene, scene.call) if scene.call else ():
        labels = await labels_of(scene, table)
        if not labels or label not in labels.levels or label not in labels.names:
            continue
        if not await _is_a_copy_of_the_index(scene, table, label):
            yield Ask(cause, "They differ. Which one did you mean?")
        names = [None if name == label else name for name in labels.levels]
        method = f".rename_axis({literal(names if names[1:] else None)})"
        changes.append(suffix(scene.source, table, method))
    if changes:
        yield Suggestion(cause, *changes)


@repair(
    "ValueError|InvalidIndexError|AttributeError",
    r"multiple columns to the single|not 1-dimensional|is not unique|duplicate labels"
    r"|uniquely valued|'DataFrame' object has no attribute",
    order=46,
)
async def column_is_there_twice(scene: Scene) -> Findings:
    """two columns with one name"""
    nodes = list(ast.walk(scene.statement)) if scene.statement else []
    spelt = {string(node) or getattr(node, "attr", "") for node in nodes}
    for name in dict.fromkeys(node.id for node in nodes if isinstance(node, ast.Name)):
        labels = await labels_of(scene, name)
        names = labels.names if labels and labels.kind == "frame" else []
        twice = [each for each in dict.fromkeys(names) if names.count(each) > 1]
        if not spelt.intersection(twice) and not (twice and callee(scene.call) == "concat"):
            continue
        cause = f"{shown(name)} has more than one column named {listed(twice)}."
        code = f"all(({name}[c].nunique(axis=1, dropna=False) == 1).all() for c in twice)"
        for step in bindings(scene, name)[:1]:
            line = f"{name} = {name}.loc[:, ~{name}.columns.duplicated(%s)]"
            first = Suggestion(cause, step.followed_by(line % ""), label="Keep the first")
            last = Suggestion(cause, step.followed_by(line % 'keep="last"'), label="Keep the last")
            if step.name and await scene.evaluate(code, twice=twice):
                if use := _use_by_position(scene, name):
                    first.doubt = f"{shown(use)} goes by position, and later columns move left."
                yield first
            elif step.name:
                yield Ask(cause, "They differ. Which one is right?", first, last)
