"""More or fewer parts than there are names for them."""

from __future__ import annotations

import ast

from ...analysis.source import Change
from ..findings import Findings, Suggestion
from ..nodes import append, callee, listed, loops_around, shown, string, suffix, wrap
from ..origins import calls_behind
from ..plugin import repair
from ..scene import Scene

_COUNTERS = ("i", "j", "idx", "index", "n")


def _not_used_as_a_row(scene: Scene, target: ast.Tuple) -> str:
    """A doubt, if the names may stand for two fields, or for a column and its values."""
    first, second = map(ast.unparse, (target.elts[0], target.elts[-1]))
    lookups = scene.source.walk(ast.Subscript, scene.source.statement(target))
    by_name = any(ast.unparse(n.value) == second and string(n.slice) for n in lookups)
    if by_name or first in _COUNTERS or "row" in second:
        return ""
    return f"{shown(first)} is now a row's label, and {shown(second)} the whole row."


@repair("ValueError|TypeError", r"values to unpack|unpack non-iterable", order=52)
async def unpacking_the_wrong_thing(scene: Scene) -> Findings:
    """a loop or an assignment with the wrong number of names"""
    source = scene.source
    for loop in loops_around(source, scene.node)[:1]:
        if not isinstance(loop.target, ast.Tuple):
            continue
        items = await scene.describe(loop.iter)
        if isinstance(loop.iter, ast.Tuple):
            yield Suggestion(
                "Going through lists side by side needs `zip`.",
                source.replace(loop.iter, f"zip({', '.join(map(source.of, loop.iter.elts))})"),
            )
        elif items.is_a("dict", "Series", "DataFrame"):
            method = ".iterrows()" if items.is_a("DataFrame") else ".items()"
            yield Suggestion(
                f"A loop over {shown(loop.iter)} gives single items, and pairs need `{method}`.",
                suffix(source, loop.iter, method),
                doubt=_not_used_as_a_row(scene, loop.target) if items.is_a("DataFrame") else "",
            )
        elif callee(loop.iter) == "enumerate" and len(loop.target.elts) > 2:
            start, end = source.span(loop.target.elts[1])[0], source.span(loop.target.elts[-1])[1]
            yield Suggestion(
                "`enumerate` gives a count and one item.",
                Change(start, start, "("),
                Change(end, end, ")"),
            )
        elif (
            "non-iterable" in scene.error.message and ast.unparse(loop.target.elts[0]) in _COUNTERS
        ):
            yield Suggestion(
                "A count beside each item needs `enumerate`.",
                *wrap(source, loop.iter, "enumerate("),
            )
    match scene.statement:
        case ast.Assign(targets=[ast.Tuple(elts=names) as target], value=value):
            result = await scene.describe(value)
            size = await scene.evaluate(f"len({ast.unparse(value)})") or 0
            if callee(value) in ("apply", "map") and result.is_a("Series"):
                cause = "`apply` gives a tuple for each row, and the names need one column each."
                # `zip` would take a dictionary's keys or a text's letters, and a set has no order.
                code = "{-1 if isinstance(v, (str, dict, set)) else len(v) for v in "
                lengths = await scene.evaluate(f"sorted({code}{source.operand(value)}}})") or []
                doubt = f"Some rows have more than {len(names)} parts, and the rest are lost."
                if -1 not in lengths:
                    changes = wrap(source, value, "zip(*")
                    yield Suggestion(cause, *changes, doubt=doubt if lengths[1:] else "")
            elif result.is_a("ndarray") and result.shape and result.shape[1:] == (len(names),):
                yield Suggestion(
                    "An array unpacks by rows, and columns were meant.", suffix(source, value, ".T")
                )
            elif result.module.startswith("scipy") and size > len(names):
                end = source.span(names[-1])[1]
                fields = await scene.evaluate(f"{ast.unparse(value)}._fields") or []
                doubt = (
                    f"{shown(target)} take the first of "
                    f"{listed(fields, most=8) or 'its results'}, in that order."
                )
                yield Suggestion(
                    f"{shown(callee(value))} gives {size} results.",
                    Change(end, end, ", *_"),
                    doubt=doubt,
                )


@repair(
    "ValueError|IndexError|JSONDecodeError",
    r"not enough values|index out of range|: '(?:\\n)?'$|Expecting value",
    order=47,
)
async def blank_line(scene: Scene) -> Findings:
    """a blank line in text that is read line by line"""
    source = scene.source
    for loop in loops_around(source, scene.node):
        name = ast.unparse(loop.target)
        item = await scene.evaluate(name) if isinstance(loop.target, ast.Name) else None
        is_blank = item == [] or (isinstance(item, str) and not item.strip())
        read = calls_behind(
            scene, loop.iter, "open", "splitlines", "readlines", "read_text", "read"
        )
        if is_blank and (read or "\\n" in ast.unparse(loop.iter)):
            test = name if item == [] else f"{name}.strip()"
            if isinstance(loop, ast.For):
                change = source.insert_before(loop.body[0], f"if not {test}:\n    continue")
            else:
                change = append(source, loop.iter, f" if {test}")
            yield Suggestion("The text has a blank line, which holds no record.", change)
