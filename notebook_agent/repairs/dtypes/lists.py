"""`+` and `-` on lists, which may be about the items or about their values."""

from __future__ import annotations

import ast

from ..findings import Ask, Findings, Suggestion
from ..nodes import alike, loops_around, names_in, shown, sides, wrap
from ..origins import library
from ..plugin import repair
from ..scene import Scene

_NUMBERS = "import numpy\nnumpy.array({}).dtype.kind in 'if'"
# Two sets of identifiers, rather than two measurements of each thing.
_MOSTLY_SHARED = "a, b = {}, {}\nlen(set(a)) == len(a) <= 2 * len(set(a) & set(b))"


def _as_array(scene: Scene, cause: str, items: ast.expr, label: str) -> Suggestion:
    numpy, imported = library(scene, "numpy")
    return Suggestion(cause, imported, *wrap(scene.source, items, f"{numpy}.array("), label=label)


@repair("TypeError", r"for -: '(?:list|tuple|range)' and '(?:list|tuple|range|set)'", order=51)
async def list_minus_list(scene: Scene) -> Findings:
    """one list taken from another"""
    node, source = scene.node, scene.source
    if not isinstance(node, ast.BinOp):
        return
    left, right = map(source.operand, sides(node))
    facts = await scene.evaluate(
        f"a, b = {left}, {right}\n[len(a), len(b), all(item in a for item in b[:1000])]"
        if not (await scene.describe(node.right)).is_a("set")
        else f"[len({left}), -1, True]"
    )
    if not facts:
        return
    size, fewer, is_subset = facts
    cause = "Lists cannot be subtracted."
    item = "each" if "item" in names_in(node) else "item"
    kept = source.replace(node, f"[{item} for {item} in {left} if {item} not in {right}]")
    removal = Suggestion(cause, kept, label="Remove those items")
    values = _as_array(scene, cause, node.left, "Subtract the values")
    is_numeric = await scene.evaluate(_NUMBERS.format(f"[*{left}, *{right}]"))
    if is_numeric and size == fewer:
        if is_subset or await scene.evaluate(_MOSTLY_SHARED.format(left, right)):
            values.doubt = "This subtracts the values, but removing the items may be meant."
            yield values
    elif not is_numeric or (is_subset and fewer != 1):
        removal.doubt = f"This removes every item that is in {shown(node.right)}."
        yield removal
    elif fewer == 1:
        yield Ask(cause, "Should the item be removed, or its value subtracted?", removal, values)
    else:
        question = "Their lengths differ. Should items be removed, or are values missing from one?"
        yield Ask(cause, question, removal)


@repair("TypeError", r'only concatenate list \(not "(?:int|float|str)"\)', order=52)
async def list_plus_one_value(scene: Scene) -> Findings:
    """a number or a text added to a list"""
    node, source = scene.node, scene.source
    if not isinstance(node, ast.BinOp):
        return
    cause = "Only a list can be added to a list."
    longer = Suggestion(cause, *wrap(source, node.right, "[", "]"), label="Put it on the end")
    each = _as_array(scene, cause, node.left, "Add it to every item")
    left, right = map(source.operand, sides(node))
    is_numeric = await scene.evaluate(_NUMBERS.format(f"[{left}[0], *{left}, {right}]"))
    grows = any(alike(target, node.left) for target in getattr(scene.statement, "targets", ()))
    if not is_numeric or (grows and loops_around(source, node)):
        longer.doubt = f"This puts {shown(node.right)} on the end, and changes no item."
        yield longer
    elif grows or isinstance(node.left, ast.BinOp):
        yield Ask(cause, f"What should be done with {shown(node.right)}?", each, longer)
    else:
        each.doubt = "This adds the number to every item. To put it on the end, use `append`."
        yield each
