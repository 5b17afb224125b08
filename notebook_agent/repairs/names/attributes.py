"""Attributes asked of the wrong thing, or by the wrong name."""

from __future__ import annotations

import ast
import re

from ...analysis.source import Change
from ..findings import Findings, Suggestion
from ..nodes import callee, literal_at, shown, string, suffix, twins
from ..origins import library, made
from ..plugin import repair
from ..scene import Scene
from ..spelling import near, respell

_MISSING = r"has no attribute '(\w+)'"
_TEMPLATES = {
    ("list|tuple|str|dict|set|ndarray|Series|DataFrame", "len length"): "len({x})",
    ("list|tuple|str|dict|set", "size"): "len({x})",
    ("list|tuple|set|dict_values", "sum"): "sum({x})",
    ("list|tuple|set|dict_values", "max"): "max({x})",
    ("list|tuple|set|dict_values", "min"): "min({x})",
    ("float|int", "round"): "round({x}{more})",
    ("float|int", "abs"): "abs({x})",
    ("float|int|str", "astype"): "{arguments}({x})",
    ("list|tuple", "join"): "{arguments}.join({x})",
    ("str", "contains"): "({arguments} in {x})",
    ("list", "push add"): "{x}.append({arguments})",
    ("set", "append"): "{x}.add({arguments})",
    ("list|dict_keys|dict_values|set", "tolist to_list"): "list({x})",
    ("ndarray", "values to_numpy"): "{x}",
    ("ndarray", "iloc"): "{x}",
    ("ndarray", "to_list"): "{x}.tolist()",
    ("ndarray", "index"): "{x}.tolist().index({arguments})",
    ("Series", "reshape flatten"): "{x}.to_numpy().{name}({arguments})",
    ("DataFrame", "reshape flatten ravel"): "{x}.to_numpy().{name}({arguments})",
    ("Series", "iterrows"): "{x}.to_frame().iterrows()",
    ("DataFrame", "dtype"): "{x}.dtypes",
    ("str|Timestamp|Timedelta|datetime|Index|DatetimeIndex|TimedeltaIndex", "dt"): "{x}",
    ("str", "str"): "{x}",
    ("str", "decode"): "{x}",
}


async def _has(scene: Scene, expression: str, name: str) -> bool:
    return bool(await scene.evaluate(f"hasattr({expression}, name)", name=name))


def _still_text(scene: Scene) -> list[ast.expr]:
    """The links of a chain before `[:3]` or `.replace(a, b)`, which a column takes another way."""
    links: list[ast.expr] = []
    link: ast.expr | None = scene.call
    while link:
        outer = scene.source.parent(link)
        match outer, outer and scene.source.parent(outer):
            case ast.Subscript(slice=ast.Slice() | ast.Constant() | ast.UnaryOp()) as part, _:
                after: ast.expr = part
            case ast.Attribute(attr="replace"), ast.Call(args=[_, new]) as call if (
                string(new) is not None
            ):
                after = call
            case _:
                break
        links.append(link)
        link = after
    return links


@repair("AttributeError", _MISSING)
async def attribute_one_step_away(scene: Scene) -> Findings:
    """an attribute that needs `.str`, `.dt` or another step before it"""
    if not isinstance(node := scene.node, ast.Attribute):
        return
    name, owner, value = node.attr, ast.unparse(node.value), await scene.describe(node.value)
    steps = [".best_estimator_", ".best_estimator_[-1]"] if name.endswith("_") else []
    steps += ["[-1]"] if value.is_a("Pipeline") else []
    steps += [".str", ".dt", ".cat"] if value.is_a("Series") else []
    steps += [".str"] if value.is_a("Index") else []
    steps += ["()"] if value.is_a("method", "builtin_function_or_method") else []
    steps += [".fit()"] if value.module.startswith("statsmodels") and value.is_a("Model") else []
    for step in steps:
        if await _has(scene, f"({owner}){step}", name):
            cause = f"{shown(name)} belongs to {shown(owner + step)}."
            doubt = (
                "`seconds` leaves out whole days: `total_seconds()` has them."
                if name == "seconds"
                else ""
            )
            links = _still_text(scene) if step == ".str" else []
            if links:
                doubt = "What follows is taken to work within each text too, not on whole rows."
            ends = (scene.source.span(link)[1] for link in links)
            more = (Change(end, end, step) for end in ends)
            yield Suggestion(cause, suffix(scene.source, node.value, step), *more, doubt=doubt)
            return
    if value.is_a("dict") and await scene.evaluate(f"name in {owner}", name=name):
        key = literal_at(scene.source, node, name)
        text = f"{scene.source.operand(node.value)}[{key}]"
        yield Suggestion(
            f"{shown(name)} is a key, not an attribute.", scene.source.replace(node, text)
        )


@repair("AttributeError", _MISSING, order=52)
async def method_of_another_type(scene: Scene) -> Findings:
    """a method of another type or another language"""
    if not isinstance(node := scene.node, ast.Attribute):
        return
    source, name, value = scene.source, node.attr, await scene.describe(node.value)
    whole, x = scene.call or node, source.operand(node.value)
    given = [*scene.call.args, *scene.call.keywords] if scene.call else []
    arguments = ", ".join(map(source.of, given))
    more = f", {arguments}" if arguments else ""
    cause = f"A {shown(value.type)} has no {shown(name)}."
    # The builtins would compare whole rows, where an array's methods look at every number.
    is_grid = name in ("max", "min") and await scene.evaluate(
        f"all(type(row) is list and all(type(v) in (int, float) for v in row) for row in {x})"
    )
    for (types, names), template in () if is_grid else _TEMPLATES.items():
        if value.is_a(*types.split("|")) and name in names.split():
            text = template.format(x=x, arguments=arguments, more=more, name=name)
            is_pattern = name == "contains" and re.search(r"[|*+?^$\\\[]", arguments)
            doubt = "`in` looks for this very text, not for a pattern." if is_pattern else ""
            yield Suggestion(cause, source.replace(whole, text), doubt=doubt)
            return
    one_column = value.is_a("DataFrame") and (value.shape or ())[1:] == (1,)
    if one_column and await _has(scene, f"{ast.unparse(node.value)}.iloc[:, 0]", name):
        match made(scene, node.value):
            case document, ast.Subscript(slice=ast.List(elts=[label]) as labels):
                edit = document.change(document.replace(labels, document.of(label)))
                yield Suggestion("Double brackets give a table, not a column.", edit)
        yield Suggestion(cause, suffix(source, node.value, ".iloc[:, 0]"))
    if value.is_a("list", "tuple", "ndarray") and name not in ("append", "plot", "columns"):
        numpy, edit = library(scene, "numpy")
        if not value.is_a("ndarray") and await scene.evaluate(
            "import numpy\nhasattr(numpy.ndarray, name)", name=name
        ):
            doubt = (
                "NumPy divides by n here, where pandas divides by n - 1."
                if name in ("std", "var")
                else ""
            )
            change = source.replace(node.value, f"{numpy}.array({source.of(node.value)})")
            yield Suggestion(cause, edit, change, doubt=doubt)
        elif name in ("median", "quantile", "unique", "abs") and scene.call:
            yield Suggestion(cause, edit, source.replace(whole, f"{numpy}.{name}({x}{more})"))
        elif name in ("value_counts", "describe", "head", "nunique", "isna", "isnull", "rolling"):
            pandas, edit = library(scene, "pandas")
            kind = "DataFrame" if len(value.shape or ()) == 2 else "Series"
            yield Suggestion(cause, edit, source.replace(node.value, f"{pandas}.{kind}({x})"))
    if value.is_a("DataFrame", "Series") and scene.call and name.startswith(("to_", "get_dum")):
        pandas, edit = library(scene, "pandas")
        if await scene.evaluate("import pandas\nhasattr(pandas, name)", name=name):
            cause = f"{shown(name)} is a function of pandas, not a method."
            yield Suggestion(cause, edit, source.replace(whole, f"{pandas}.{name}({x}{more})"))


@repair(
    "AttributeError", r"'ndarray' object|'numpy.ndarray' object has no attribute '(\w+)'", order=54
)
async def labels_lost_in_transform(scene: Scene) -> Findings:
    """a table that a transformer turned into an array"""
    if not isinstance(node := scene.node, ast.Attribute):
        return
    document, call = made(scene, node.value)
    if not isinstance(call, ast.Call) or callee(call) not in ("fit_transform", "transform"):
        return
    table = document.operand(call.args[0])
    result, given = await scene.describe(node.value), await scene.describe(call.args[0])
    if result.shape == given.shape:
        pandas, edit = library(scene, "pandas", document)
        text = (
            f"{pandas}.DataFrame({document.of(call)}, columns={table}.columns, index={table}.index)"
        )
        cause = f"{shown(callee(call))} gives an array, which has no labels."
        yield Suggestion(cause, edit, document.change(document.replace(call, text)))


@repair("AttributeError", _MISSING, order=70)
async def misspelt_attribute(scene: Scene) -> Findings:
    """a misspelt attribute or method"""
    if not isinstance(node := scene.node, ast.Attribute) or node.attr != scene.match[1]:
        return
    source, owner = scene.source, ast.unparse(node.value)
    names = await scene.evaluate(f"dir({owner})") or []
    names = [name for name in names if not name.startswith("_")]
    value = await scene.describe(node.value)
    if value and not value.is_a("module"):
        yield f"{owner} is a {value.module}.{value.type}."

    def edit(meant: str, cause: str, doubt: str) -> Suggestion:
        same = twins(source, node)
        return Suggestion(cause, *(source.rename(n, meant) for n in same), doubt=doubt)

    for finding in respell("attribute", node.attr, near(node.attr, names), edit):
        yield finding
