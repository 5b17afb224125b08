"""A value that falls between two branches."""

from __future__ import annotations

import ast
import re

from ...analysis.source import Change
from ..document import Document
from ..findings import Ask, Findings, Suggestion
from ..nodes import shown
from ..origins import functions_behind
from ..plugin import repair
from ..scene import Scene

_INCLUSIVE = {
    ast.Lt: r"up to and including|at most|no more than|or (?:less|fewer|under|below)|inclusive",
    ast.Gt: r"at least|or (?:more|over|above|higher)|and (?:over|above)",
}


@repair(
    "TypeError|ValueError|AttributeError|UnboundLocalError", r"NoneType|local variable", order=48
)
async def boundary_with_no_branch(scene: Scene) -> Findings:
    """a value on the boundary between two branches"""
    for document, function in functions_behind(scene):
        gaps = _gaps(document, function)
        if not gaps:
            continue
        cause = (
            f"{shown(function.name)} has no branch for exactly "
            f"{' or '.join(f'{n:g}' for n in gaps)}."
        )
        sides = [_included(number, scene.prose) for number in gaps]
        options = {side: [gaps[number][side] for number in gaps] for side in (ast.Lt, ast.Gt)}
        if all(sides):
            changes = [gaps[number][side] for number, side in zip(gaps, sides, strict=True) if side]
            yield Suggestion(
                cause,
                document.change(*changes),
                doubt="Which side each boundary is on is taken from the notebook's text.",
            )
        labels = {ast.Lt: "the lower band", ast.Gt: "the upper band"}
        choices = (
            Suggestion(cause, document.change(*options[side]), label=labels[side])
            for side in options
        )
        yield Ask(cause, "Which band does a value on the boundary belong to?", *choices)


def _gaps(
    document: Document, function: ast.FunctionDef
) -> dict[float, dict[type[ast.cmpop], Change]]:
    """Numbers that are excluded from both sides, with the edit that includes each from either."""
    found: dict[float, dict[type[ast.cmpop], Change]] = {}
    included = set()
    for test in document.walk(ast.Compare, function):
        operands = [test.left, *test.comparators]
        for op, left, right in zip(test.ops, operands, operands[1:], strict=False):
            constant = next((n for n in (right, left) if isinstance(n, ast.Constant)), None)
            if constant is None or not isinstance(constant.value, int | float):
                continue
            if not isinstance(op, ast.Lt | ast.Gt):
                included.add(constant.value)
                continue
            side = ast.Lt if isinstance(op, ast.Lt) == (constant is right) else ast.Gt
            at = re.compile("[<>]").search(document.text, document.span(left)[1])
            assert at
            found.setdefault(constant.value, {})[side] = Change(at.end(), at.end(), "=")
    return {
        number: sides
        for number, sides in found.items()
        if len(sides) == 2 and number not in included
    }


def _included(number: float, prose: str) -> type[ast.cmpop] | None:
    value = rf"(?<![\d.]){number:g}(?![\d])"
    above = re.search(rf"(?i)(?:under|below|less than) \W?{value}", prose)
    below = re.search(rf"(?i)(?:over|above|more than) \W?{value}", prose)
    found = {
        side
        for side, words in _INCLUSIVE.items()
        if re.search(rf"(?i)(?:{words}) \W?{value}|{value}\W?(?: \w+)? (?:{words})", prose)
    }
    found = found or {side for side, said in ((ast.Gt, above), (ast.Lt, below)) if said}
    return found.pop() if len(found) == 1 else None
