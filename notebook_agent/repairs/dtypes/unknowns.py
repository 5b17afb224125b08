"""Tests on `pd.NA`, which are neither true nor false."""

from __future__ import annotations

import ast

from ..findings import Ask, Findings, Suggestion
from ..nodes import callee, shown, sides, suffix
from ..origins import library
from ..plugin import repair
from ..scene import Scene

_MESSAGE = "boolean value of NA is ambiguous"
_QUESTION = "What should a missing value give?"


def _branch(scene: Scene) -> tuple[ast.expr, bool] | None:
    """The test that failed, and whether something else happens when it is false."""
    for outer in scene.ancestors:
        if isinstance(outer, ast.If | ast.IfExp):
            return outer.test, bool(outer.orelse)
        tests = [test for loop in getattr(outer, "generators", ()) for test in loop.ifs]
        if len(tests) == 1:
            return tests[0], False
        if isinstance(outer, ast.stmt):
            break
    return None


@repair("TypeError", _MESSAGE, order=46)
async def compared_with_na(scene: Scene) -> Findings:
    """`==` or `!=` with `pd.NA`"""
    source, changes = scene.source, []
    branch = _branch(scene)
    for test in source.walk(ast.Compare, branch[0] if branch else scene.node):
        pair = sides(test) if isinstance(test.ops[0], ast.Eq | ast.NotEq) else []
        for na, other in zip(pair, reversed(pair), strict=True):
            if isinstance(na, ast.Attribute) and na.attr == "NA":
                function = "isna" if isinstance(test.ops[0], ast.Eq) else "notna"
                text = f"{source.of(na.value)}.{function}({source.of(other)})"
                changes.append(source.replace(test, text))
    if changes:
        yield Suggestion("Nothing equals `pd.NA`, not even itself: `isna` finds it.", *changes)


@repair("TypeError", _MESSAGE, order=56)
async def condition_on_a_gap(scene: Scene) -> Findings:
    """a condition on a value that is `pd.NA`"""
    call, source = scene.call, scene.source
    cause = "A test on a missing value is neither true nor false."
    pandas, imported = library(scene, "pandas")
    label = "Count the test as false"
    if call and callee(call) == "where" and call.args:
        change = suffix(source, call.args[0], ".fillna(False)")
        yield Ask(cause, _QUESTION, Suggestion(cause, change, label=label))
    elif branch := _branch(scene):
        test, has_else = branch
        gaps = [
            source.of(part)
            for part in source.walk(ast.expr, test)
            if isinstance(part, ast.Name | ast.Subscript | ast.Attribute)
            and (await scene.describe(part)).is_a("NAType")
        ]
        is_or = isinstance(test, ast.BoolOp) and isinstance(test.op, ast.Or)
        if gaps and not is_or:
            guards = [f"{pandas}.notna({gap})" for gap in dict.fromkeys(gaps)]
            rest = source.operand(test) if isinstance(test, ast.IfExp) else source.of(test)
            change = source.replace(test, " and ".join([*guards, rest]))
            if not has_else:
                doubt = f"Where {shown(gaps[0])} is missing, the test counts as false."
                yield Suggestion(cause, imported, change, doubt=doubt)
            yield Ask(cause, _QUESTION, Suggestion(cause, imported, change, label=label))
    yield Ask(cause, _QUESTION)
