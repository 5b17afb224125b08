"""What the code itself tells about the unit that it wants."""

from __future__ import annotations

import ast

from ..nodes import callee, string
from ..origins import calls_behind
from ..scene import Scene
from .numerals import is_unit


def target_name(scene: Scene) -> str:
    """What the failing statement assigns to, unless it scales the value on the way."""
    statement = scene.statement
    if not isinstance(statement, ast.Assign):
        return ""
    for node in ast.walk(statement.value):
        scales = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.Div)
        if scales or callee(node) in ("mul", "div"):
            return ""
    target = statement.targets[0]
    if isinstance(target, ast.Name):
        return target.id if target.id[1:] else ""  # One letter is rarely meant as a unit.
    return string(getattr(target, "slice", None)) or ""


def units_removed(scene: Scene, value: ast.AST | None, label: str = "") -> set[str]:
    """The units that the code has taken off this text, so that its bare numbers are in them."""
    found = set()
    for _, call in calls_behind(scene, value, "replace", "strip", "rstrip", "removesuffix"):
        texts = [string(given) for given in call.args]
        if texts and texts[1:] in ([], [""]) and label in ast.unparse(call):
            found.add((texts[0] or "").strip().casefold())
    return set(filter(is_unit, found))
