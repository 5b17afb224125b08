"""Fields inside a column of dictionaries."""

from __future__ import annotations

import ast

from ..findings import Ask, Findings, Suggestion
from ..nodes import listed, literal, literal_at, root, shown, string, suffix
from ..plugin import repair
from ..scene import Scene
from ..spelling import fold, near, related
from .missing import ERRORS, MESSAGES, missing_label

_OF_ANYTHING = ("id", "name", "type", "date", "status", "code", "value")

# The way to each field of a table's dictionaries. None stands for every item of a list.
_PATHS = """
def paths(item, path):
    if isinstance(item, dict) and len(path) < 5:
        for key in (key for key in item if isinstance(key, str)):
            yield (*path, key)
            yield from paths(item[key], (*path, key))
    elif isinstance(item, list):
        for each in item[:3]:
            yield from paths(each, (*path, None))
t = {table}.head(500).select_dtypes(object)
list(dict.fromkeys(p for c in t if isinstance(c, str) for v in t[c] for p in paths(v, (c,))))
"""


def field_doubt(label: str, field: str, columns: list[str]) -> str:
    """A field's last name alone may be meant for a column, or for the record's own field."""
    has_rival = near(label, columns).names or related(label, columns) or fold(label) in _OF_ANYTHING
    if has_rival and fold(label) != fold(field):
        return f"{shown(label)} is taken to be {shown(field)}, but it may be another thing."
    return ""


@repair(ERRORS, MESSAGES, order=52)
async def field_of_a_nested_column(scene: Scene) -> Findings:
    """a field inside a column of dictionaries"""
    if not (missing := await missing_label(scene)) or not isinstance(label := missing.label, str):
        return
    node, source, name = scene.node, scene.source, root(missing.table)
    if missing.labels.kind == "series" and isinstance(node, ast.Subscript):
        code = f"any(isinstance(v, dict) and label in v for v in {ast.unparse(node.value)})"
        if await scene.evaluate(code, label=label):
            cause = f"{shown(node.value)} holds a dictionary in each row, and `.str` looks in them."
            yield Suggestion(cause, suffix(source, node.value, ".str"))
    if missing.labels.kind != "frame" or not name or not node:
        return
    paths = await scene.evaluate(_PATHS.format(table=name)) or []
    spelt = [(path, [key for key in path if key]) for path in paths]
    found = [path for path, keys in spelt if fold("_".join(keys)) == fold(label)]
    found = found or [path for path, keys in spelt if fold(keys[-1]) == fold(label)]
    if not found:
        return
    inside = listed(dict.fromkeys(path[0] for path in found))
    cause = f"{shown(label)} is no column, but a field inside {inside}."
    choices = []
    for path in (path for path in found if None not in path):
        lookups = ".str".join(f"[{literal(key)}]" for key in path)
        line = source.insert_before(node, f"{name}[{literal(label)}] = {name}{lookups}")
        choices.append(Suggestion(cause, line, label=shown(".".join(path))))
    if len(found) == len(choices) == 1:
        choices[0].doubt = field_doubt(label, ".".join(found[0]), missing.labels.names)
        yield choices[0]
    elif choices:
        yield Ask(cause, "Which one did you mean?", *choices)
    else:
        yield Ask(cause, "Each row has a list of them. Should each item get a row of its own?")


@repair("KeyError", order=52)
async def field_already_unpacked(scene: Scene) -> Findings:
    """nested lookups in a table that `json_normalize` has flattened"""
    node, source = scene.node, scene.source
    if not isinstance(node, ast.Subscript) or not (missing := await missing_label(scene)):
        return
    keys, outer = [string(node.slice) or ""], source.parent(node)
    while isinstance(outer, ast.Subscript) or getattr(outer, "attr", "") == "str":
        assert outer
        if isinstance(outer, ast.Subscript):
            keys.append(string(outer.slice) or "")
            for flat in {".".join(keys), "_".join(keys)} & set(missing.labels.names):
                text = f"{source.operand(node.value)}[{literal_at(source, node.slice, flat)}]"
                cause = f"The records are unpacked already, so this field is {shown(flat)}."
                yield Suggestion(cause, source.replace(outer, text))
                return
        outer = source.parent(outer)
