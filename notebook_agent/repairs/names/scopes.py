"""A function's own variable, wanted outside it."""

from __future__ import annotations

import ast

from ...analysis.source import Change, apply
from ..document import Document
from ..findings import Ask, Findings, Suggestion
from ..nodes import argument, callee, names_in, shown, top_statement
from ..origins import Step, path, steps_in
from ..plugin import repair
from ..scene import Scene
from .variables import UNDEFINED


@repair("NameError", UNDEFINED, order=72)
async def worked_out_in_a_function(scene: Scene) -> Findings:
    """a value that a function works out and does not return"""
    name, steps = scene.match[1], path(scene)
    for step in reversed(steps) if scene.statement and not scene.call else ():
        function, home = step.statement, step.document
        if not isinstance(function, ast.FunctionDef) or function in scene.ancestors:
            continue
        if not any(inner.name == name for inner in steps_in(home, function)):
            continue
        cause = f"{shown(name)} is local to {shown(function.name)}, and exists only inside it."
        formula = None if scene.callers else _formula(name, home, function, steps)
        if formula and await scene.describe(formula):
            top = top_statement(scene.source, scene.node)
            doubt = f"It is worked out again, from what {shown(function.name)} was given."
            line = scene.source.insert_before(top, f"{name} = {formula}")
            yield Suggestion(cause, line, doubt=doubt)
        yield Ask(cause, f"Should {shown(function.name)} return it, and from which call?")


def _formula(name: str, home: Document, function: ast.FunctionDef, steps: list[Step]) -> str | None:
    """Its expression in the terms of the only call, if it needs none of the other locals."""
    inside = steps_in(home, function)
    setters = [step for step in inside if name in step.changes]
    calls = [(step, call) for step in steps for call in step.calls(function.name)]
    if len(setters) != 1 or len(calls) != 1 or setters[0].statement not in function.body:
        return None
    value, (step, call) = setters[0].value, calls[0]
    if not value or names_in(value) & {each for inner in inside for each in inner.changes}:
        return None
    is_once = step.document.parent(step.statement) is step.document.tree and step.value is call
    later = {each for after in steps[steps.index(step) : -1] for each in after.binds}
    if not is_once or later & names_in(call) or any(callee(node) for node in call.args):
        return None
    parameters = [each.arg for each in function.args.args]
    start, changes = home.span(value)[0], []
    for node in (node for node in home.walk(ast.Name, value) if node.id in parameters):
        if not (given := argument(call, node.id, parameters.index(node.id))):
            return None
        low, high = home.span(node)
        changes.append(Change(low - start, high - start, step.document.operand(given)))
    return apply(home.of(value), changes)
