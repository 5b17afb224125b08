"""Whether numbers that pick from a table are labels or positions, and of rows or columns."""

from __future__ import annotations

import ast

from ..nodes import shown
from ..origins import made
from ..scene import Scene


async def row_doubt(scene: Scene, table: ast.expr, rows: ast.expr, by: str) -> str:
    """Why `loc` or `iloc` may pick other rows than were meant."""
    name = scene.source.operand(table)
    if await scene.evaluate(f"{name}.index.dtype.kind") not in ("i", "u"):
        return ""
    if by == "loc" and isinstance(rows, ast.Slice) and rows.upper:
        return f"`.loc` goes by labels, and includes the row {shown(rows.upper)}."
    if await scene.evaluate(f"bool(({name}.index == range(len({name}))).all())"):
        return ""
    words = {getattr(node, "attr", "") for node in ast.walk(made(scene, rows)[1])}
    are_labels = bool(words & {"index", "idxmax", "idxmin"})
    if by == "iloc" and are_labels:
        return f"{shown(rows)} seems to hold labels, and `.iloc` goes by position."
    if by == "loc" and not are_labels:
        test = f"import numpy\nnumpy.asarray({ast.unparse(rows)}).dtype.kind == 'i'"
        if await scene.evaluate(test):
            return f"{shown(rows)} is taken as a label, which is not the row's position here."
    return ""


async def position_doubt(scene: Scene, table: ast.expr, key: ast.expr) -> str:
    """Why `table[key]` may not mean the rows at these positions."""
    if not (await scene.describe(key)).is_a("ndarray"):
        return "This takes the number to be a row's position, not a column's."
    source = scene.source
    if await scene.evaluate(
        f"bool({source.operand(key)}.max() < {source.operand(table)}.shape[1])"
    ):
        return "This takes the numbers to be positions of rows, not of columns."
    return await row_doubt(scene, table, key, "iloc")
