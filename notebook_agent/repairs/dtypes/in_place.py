"""Results that do not fit the type of the array that they are stored in."""

from __future__ import annotations

import ast
import re

from ..findings import Findings, Suggestion
from ..nodes import each_once, listed, loops_around, names_in, shown
from ..origins import bindings, library
from ..plugin import repair
from ..scene import Scene

_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//"}
_SIGNS |= {ast.Pow: "**", ast.Mod: "%"}
_MEDIA = r"(?i)im(?:g|age)|pixel|photo|frame|rgb|gr[ae]y|bright|audio|sound|wav|pcm|volume"
_SHARING = """
import numpy
def shares(item):
    items = item.values() if isinstance(item, dict) else item
    if isinstance(item, (list, tuple, dict)):
        return any(isinstance(i, numpy.ndarray) and shares(i) for i, _ in zip(items, range(1000)))
    return isinstance(item, numpy.ndarray) and numpy.may_share_memory(item, {array})
[n for n, v in list(globals().items()) if n[0] != "_" and n != "Out" and shares(v)]
"""


@repair(
    "_?UFunc\\w+|TypeError",
    r"Cannot cast ufunc '\w+' output from dtype\('(\w+)'\) to dtype\('(\w+)'\)",
)
async def integers_changed_in_place(scene: Scene) -> Findings:
    """fractions stored in an array of integers"""
    if not isinstance(node := scene.node, ast.AugAssign):
        return
    array: ast.expr = node.target
    result, kind = scene.match.groups()
    while isinstance(array, ast.Subscript) and (await scene.describe(array.value)).is_a("ndarray"):
        array = array.value
    cause = f"{shown(array)} holds {shown(kind)}, which cannot store a {shown(result)} result."
    if "int" in kind and kind != "int64" and (kept := await _clipped(scene, node, kind, cause)):
        yield kept
    wider = re.sub(r"\d+", "", result).removeprefix("u")
    widened = await _widened(scene, node, array, wider, cause)
    if kind not in ("int64", "float64"):
        widened.doubt = each_once(
            f"{shown(array)} is no longer {shown(kind)}, so nothing keeps it in that range, and "
            "a cast back would wrap around.",
            widened.doubt,
        )
    yield widened


async def _clipped(scene: Scene, node: ast.AugAssign, kind: str, cause: str) -> Suggestion | None:
    """Pixels and samples stay in their type, unless they are being normalised."""
    source, target = scene.source, scene.source.of(node.target)
    if type(node.op) not in _SIGNS or re.search(r"mean|std", source.of(node.value)):
        return None
    operand = source.of(node.value)
    if not isinstance(node.value, ast.Constant):
        operand = source.operand(node.value)
    value = f"{target} {_SIGNS[type(node.op)]} {operand}"
    code = f"import numpy\nt = numpy.iinfo(kind)\n[t.min, t.max, abs({value}).max(), {target}.ndim]"
    if not (found := await scene.evaluate(code, kind=kind)):
        return None
    low, high, largest, axes = found
    below = "\n".join(each.text for each in scene.onward)
    is_cast_back = re.search(rf"astype\(\W*(?:\w+\.)?{kind}|fromarray|imwrite", below)
    is_media = re.search(_MEDIA, target) or (kind == "uint8" and axes > 1)
    if largest is None or largest <= 1 or not (is_cast_back or is_media):
        return None
    numpy, imported = library(scene, "numpy")
    # Storing into the array keeps its views and other names up to date.
    is_part = isinstance(node.target, ast.Subscript) and (
        await scene.describe(node.target.value)
    ).is_a("ndarray")
    line = f"{target}{'[...]' * (not is_part)} = {numpy}.clip({value}, {low}, {high})"
    doubt = (
        f"The result stays {shown(kind)}: it is clipped to {low}..{high}, and fractions are cut "
        "off. To keep them, convert to float first."
    )
    return Suggestion(cause, imported, source.replace(node, line), doubt=doubt)


async def _widened(
    scene: Scene, node: ast.AugAssign, array: ast.expr, kind: str, cause: str
) -> Suggestion:
    """A conversion makes a new array, so it goes before any view or other name is taken."""
    source, name = scene.source, scene.source.of(array)
    sharing = await scene.evaluate(_SHARING.format(array=ast.unparse(array))) or []
    others = [each for each in sharing if each not in names_in(array)]
    edit = source.change(source.insert_before(node, f"{name} = {name}.astype({kind})"))
    doubt = ""
    if others:
        doubt = f"{shown(name)} is now a new array, so {listed(others)} no longer changes with it."
    for step in bindings(scene, name)[:1]:
        if others and step.name and not step.reads & set(others):
            edit = step.followed_by(f"{name} = {name}.astype({kind})")
            doubt = f"{listed(others)} shares its values with {shown(name)}, so that changes too."
        for owner in [each for each in others if each in step.reads][:1]:
            value = await scene.describe(owner)
            if value.is_a("ndarray"):
                edit = step.preceded_by(f"{owner} = {owner}.astype({kind})")
            elif value.is_a("list"):
                edit = step.preceded_by(f"{owner} = [item.astype({kind}) for item in {owner}]")
            else:
                continue
            doubt = f"{shown(name)} shares its values with {shown(owner)}, so that changes too."
    if any(name in names_in(loop.target) for loop in loops_around(source, node)):
        doubt = doubt or f"{shown(name)} is now a copy, so what the loop goes over is not changed."
    if scene.callers:
        doubt = doubt or f"{shown(name)} is now a new array, so the caller's is not changed."
    return Suggestion(cause, edit, doubt=doubt)
