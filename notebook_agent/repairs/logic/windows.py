"""A window of several items that slides past the end."""

from __future__ import annotations

import ast

from ..findings import Findings, Suggestion
from ..nodes import alike, append, callee, loops_around, names_in, shown, without_indexer
from ..plugin import repair
from ..scene import Scene


def _stop(loop: ast.For | ast.comprehension) -> ast.expr | None:
    if isinstance(loop.iter, ast.Call) and callee(loop.iter) == "range" and loop.iter.args:
        return loop.iter.args[min(1, len(loop.iter.args) - 1)]
    return None


def _reach(scene: Scene, key: ast.expr, counter: str) -> str | None:
    """What to add to the range's end, so that `counter + something` always fits."""
    if not isinstance(key, ast.BinOp) or not isinstance(key.op, ast.Add):
        return None
    rest = [side for side in (key.left, key.right) if ast.unparse(side) != counter]
    if len(rest) != 1:
        return None
    loops = loops_around(scene.source, key)
    moving = {name for loop in loops for name in names_in(loop.target)}
    for loop in loops:
        if alike(loop.target, rest[0]) and (stop := _stop(loop)) and not names_in(stop) & moving:
            return f" - {_term(scene, stop)} + 1"
    return None if names_in(rest[0]) & moving else f" - {_term(scene, rest[0])}"


def _term(scene: Scene, node: ast.expr) -> str:
    return scene.source.of(node) if isinstance(node, ast.Constant) else scene.source.operand(node)


@repair("IndexError", r"out of range|out.of.bounds", order=53)
async def window_past_the_end(scene: Scene) -> Findings:
    """a window that slides past the end"""
    node, source = scene.node, scene.source
    if not isinstance(node, ast.Subscript):
        return
    items = without_indexer(node.value, "iloc")
    for loop in loops_around(source, node):
        stop, counter = _stop(loop), ast.unparse(loop.target)
        if not stop or not _reach(scene, node.slice, counter):
            continue
        if not await scene.evaluate(f"{ast.unparse(stop)} == len({ast.unparse(items)})"):
            continue
        body = loop if isinstance(loop, ast.For) else source.parent(loop)
        keys = [n.slice for n in source.walk(ast.Subscript, body) if alike(n.value, node.value)]
        reaches = {reach for key in keys if (reach := _reach(scene, key, counter))}
        sizes = {reach: await scene.evaluate(f"0{reach}") or 0 for reach in reaches}
        furthest = min(sizes, key=sizes.__getitem__)
        fits = await scene.evaluate(f"{ast.unparse(stop)}{furthest} > 0")
        if fits and sizes[furthest] < 0 and furthest != " - 1":
            cause = f"The loop's last turns reach past the end of {shown(items)}."
            doubt = "Only the windows that fit whole are taken, so there are fewer results."
            yield Suggestion(cause, append(source, stop, furthest), doubt=doubt)
