"""A Python integer that does not fit an array's narrow type."""

from __future__ import annotations

import ast
import re

from ..findings import Ask, Findings, Suggestion
from ..nodes import callee, shown, sides, suffix
from ..plugin import repair
from ..scene import Scene

_CALCULATIONS = ("add", "subtract", "multiply", "floor_divide", "mod", "minimum", "maximum", "clip")
_NARROW = r"(?i)u?int(?:8|16|32)"


def _terms(node: ast.expr) -> list[ast.expr]:
    """What a calculation starts from. Widening its result would keep what has wrapped around."""
    if isinstance(node, ast.BinOp):
        return [term for side in sides(node) for term in _terms(side)]
    match node:
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return _terms(operand)
        case ast.Call(args=[operand]) if callee(node) in ("abs", "absolute", "square"):
            return _terms(operand)
    return [node]


@repair("OverflowError", r"Python integer (-?\d+) out of bounds for (u?int(?:8|16|32))")
async def integer_out_of_range(scene: Scene) -> Findings:
    """a number that is outside the range of an array's type"""
    node, source = scene.node, scene.source
    cause = f"{scene.match[1]} does not fit in {shown(scene.match[2])}, and NumPy keeps that type."
    terms: list[ast.expr] = []
    if isinstance(node, ast.BinOp):
        while isinstance(outer := source.parent(node), ast.BinOp):
            node = outer
        terms = _terms(node)
    elif isinstance(node, ast.Call) and callee(node) in _CALCULATIONS:
        terms = [term for given in node.args for term in _terms(given)]
    elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
        name = node.target.id
        line = source.insert_before(node, f'{name} = {name}.astype("int64")')
        yield Suggestion(cause, line, doubt=f"{shown(name)} is now a copy, of 64-bit integers.")
    changes = []
    for term in terms:
        dtype = await scene.evaluate(f"str({source.operand(term)}.dtype)") or ""
        if re.fullmatch(_NARROW, dtype):
            wide = "int64" if dtype.islower() else "Int64"
            changes.append(suffix(source, term, f'.astype("{wide}")'))
    if changes and scene.statement:
        is_clipped = any(callee(outer) == "clip" for outer in scene.ancestors)
        doubt = "The result is of 64-bit integers. Clip it before it goes back into a narrow type."
        yield Suggestion(cause, *changes, doubt="" if is_clipped else doubt)
    yield Ask(cause, "Should the type be wider, or the number be kept within its range?")
