"""NumPy's functions called as their look-alikes are."""

from __future__ import annotations

import ast
import re

from ...analysis.source import Source
from ..findings import Findings, Suggestion
from ..nodes import argument, callee, receiver, shown
from ..origins import library, made, may_be_shared
from ..plugin import repair
from ..scene import Scene
from ..spelling import words


def angles_in_degrees(source: Source, functions: list[ast.Name]) -> list[ast.expr]:
    """The arguments of `sin`, `cos` or `tan` whose names say degrees, with no conversion."""
    angles = []
    for call in map(source.parent, functions):
        if isinstance(call, ast.Call) and callee(call) in ("sin", "cos", "tan") and call.args:
            said = set(words(re.sub(r"\W", " ", ast.unparse(call.args[0]))))
            converted = said & {"pi", "180", "radians", "rad", "deg2rad", "57", "3"}
            if said & {"deg", "degs", "degree", "degrees"} and not converted:
                angles.append(call.args[0])
    return angles


@repair("AttributeError", r"'numpy.ndarray' object has no attribute '(append|extend)'")
async def array_grown_like_a_list(scene: Scene) -> Findings:
    """`append` on an array"""
    call, source, statement = scene.call, scene.source, scene.statement
    array = receiver(call)
    if not call or not isinstance(array, ast.Name | ast.Attribute) or len(call.args) != 1:
        return
    if not isinstance(statement, ast.Expr) or statement.value is not call:
        return
    own = (await scene.describe(array)).shape or ()
    added = await scene.evaluate(f"import numpy\nnumpy.shape({ast.unparse(call.args[0])})")
    name, item = source.of(array), source.of(call.args[0])
    numpy, imported = library(scene, "numpy")
    if added is None:
        return
    if len(own) == 1 and len(added) == (callee(call) == "extend"):
        text = f"{numpy}.append({name}, {item})"
    elif len(own) == 2 and tuple(added[-1:]) == own[1:]:
        text = f"{numpy}.vstack([{name}, {item}])"
    else:
        return
    start = made(scene, array)[1]
    is_shared = may_be_shared(scene, array)
    doubt = f"This makes a new array, which only {shown(name)} refers to." if is_shared else ""
    if own[0] and callee(start) in ("empty", "zeros", "ones"):
        doubt = f"The values go after the {own[0]} that {shown(start)} starts with."
    cause = "An array cannot grow, so a longer one is made."
    yield Suggestion(cause, imported, source.replace(call, f"{name} = {text}"), doubt=doubt)


@repair("TypeError", r"'(?:tuple|list)' object cannot be interpreted|randn?\(\) got an unexpected")
async def shape_given_to_rand(scene: Scene) -> Findings:
    """a shape given whole to `rand` or `randn`"""
    call, source = scene.call, scene.source
    if not call or callee(call) not in ("rand", "randn") or len(call.args + call.keywords) != 1:
        return
    if not (shape := argument(call, "size", 0) or argument(call, "shape")):
        return
    text = source.of(shape)
    if isinstance(shape, ast.Tuple | ast.List):
        text = text[1:-1]
    elif (await scene.describe(shape)).is_a("tuple", "list"):
        text = f"*{text}"
    cause = f"{shown(callee(call))} takes each size as an argument of its own."
    yield Suggestion(cause, source.replace([*call.args, *call.keywords][0], text))


@repair(
    "AxisError|TypeError",
    r"out of bounds for array|only integer scalar arrays|cannot be interpreted as an integer",
    order=44,
)
async def larger_of_two(scene: Scene) -> Findings:
    """`np.max` of two values, where the second is read as an axis"""
    call = scene.call
    if not call or callee(call) not in ("max", "min", "amax", "amin") or len(call.args) != 2:
        return
    if not isinstance(call.func, ast.Attribute) or call.keywords:
        return
    first, second = [await scene.describe(each) for each in call.args]
    if (await scene.describe(call.func.value)).name != "numpy":
        return
    if first.shape and second.is_a("int", "integer"):  # It may well be an axis, and a wrong one.
        return
    meant = f"{callee(call).removeprefix('a')}imum"
    cause = f"{shown(call.func)} reads its second argument as an axis. `{meant}` compares two."
    doubt = "This compares them item by item." if first.shape or second.shape else ""
    yield Suggestion(cause, scene.source.rename(call.func, meant), doubt=doubt)


@repair("ValueError", r"Integers to negative integer powers")
async def negative_power_of_integers(scene: Scene) -> Findings:
    """integers raised to a negative power"""
    cause = "NumPy raises only floats to a negative power."
    match scene.node:
        case ast.BinOp(left=base):
            yield Suggestion(
                cause, scene.source.replace(base, f"(1.0 * {scene.source.operand(base)})")
            )
        case ast.Call(func=ast.Attribute(attr="power") as function):
            yield Suggestion(cause, scene.source.rename(function, "float_power"))
