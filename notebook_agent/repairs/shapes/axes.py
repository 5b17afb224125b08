"""A smaller array that belongs along other axes of a larger one than its last."""

from __future__ import annotations

import ast
from itertools import combinations

from ..findings import Ask, Findings, Suggestion
from ..nodes import argument, callee, receiver, shown, sides, suffix, wrap
from ..origins import library, made
from ..plugin import repair
from ..scene import Scene
from .arrays import REDUCTIONS

_OF_TWO = ("add", "subtract", "multiply", "divide", "true_divide", "power", "maximum", "minimum")


def _operands(node: ast.AST | None) -> list[ast.expr]:
    if isinstance(node, ast.AugAssign):
        return [node.target, node.value]
    return node.args[:2] if isinstance(node, ast.Call) and callee(node) in _OF_TWO else sides(node)


async def _axes_left(scene: Scene, side: ast.expr, large: tuple[int, ...]) -> tuple[int, ...]:
    """If it sums up an array of the larger shape, the axes that remain of that."""
    call = made(scene, side)[1]
    if not isinstance(call, ast.Call) or callee(call) not in REDUCTIONS:
        return ()
    owner = receiver(call)
    is_method = owner is not None and (await scene.describe(owner)).shape == large
    if not is_method and not (call.args and (await scene.describe(call.args[0])).shape == large):
        return ()
    axis = argument(call, "axis", None if callee(call) == "norm" else int(not is_method))
    code = f"import numpy\nnumpy.ravel({ast.unparse(axis)}) % {len(large)}" if axis else "None"
    gone = await scene.evaluate(code)
    return tuple(at for at in range(len(large)) if at not in gone) if gone else ()


@repair("ValueError", r"could not be broadcast", order=52)
async def along_another_axis(scene: Scene) -> Findings:
    """values for the first or a middle axis, broadcast along the last"""
    shapes = {side: await scene.describe(side) for side in _operands(scene.node)}
    if len(shapes) != 2:
        return
    side, other = sorted(shapes, key=lambda each: len(shapes[each].shape or ()))
    value, small, large = shapes[side], shapes[side].shape or (), shapes[other].shape or ()
    if len(large) < 3 or not 0 < len(small) < len(large):
        return
    fitting = [
        axes
        for axes in combinations(range(len(large)), len(small))
        if tuple(large[at] for at in axes) == small
    ]
    left = await _axes_left(scene, side, large)
    cause = (
        f"NumPy lines {shown(side)} up with the last axis of {shown(other)}, and it does not fit."
    )

    def along(axes: tuple[int, ...]) -> Suggestion:
        index = f"[{', '.join(':' if at in axes else 'None' for at in range(len(large)))}]"
        label = f"along ax{'e' if axes[1:] else 'i'}s {' and '.join(map(str, axes))}"
        if value.is_a("ndarray", "Series", "DataFrame"):
            text = ".to_numpy()" * (not value.is_a("ndarray")) + index
            return Suggestion(cause, suffix(scene.source, side, text), label=label)
        numpy, imported = library(scene, "numpy")
        changes = wrap(scene.source, side, f"{numpy}.array(", f"){index}")
        return Suggestion(cause, imported, *changes, label=label)

    if left in fitting:
        suggestion = along(left)
        suggestion.doubt = f"{shown(side)} is applied {suggestion.label}. Check its `axis`."
        yield suggestion
    elif len(fitting) == 1:
        yield along(fitting[0])
    elif fitting:
        yield Ask(cause, "Several axes have its length. Which is meant?", *map(along, fitting))
