"""Variables that do not exist."""

from __future__ import annotations

import ast
import builtins
import re

from ...analysis.dataflow import flow
from ...analysis.source import Change
from ...errors import ShadowUnavailable
from ..findings import Ask, Findings, Suggestion
from ..nodes import after, callee, listed, literal_at, loops_around, names_in, shown
from ..origins import Step, function_around, path, steps_in
from ..plugin import repair
from ..scene import Scene
from ..spelling import Near, fold, near, related, respell

UNDEFINED = r"name '(\w+)' is not defined"
_FOREIGN = {"true": True, "false": False, "null": None, "none": None, "nil": None}
_SHELLS_OWN = {"In", "Out", "exit", "quit", "get_ipython", "open"}


def uses(scene: Scene) -> list[ast.Name]:
    """Where the failing code reads the name that is not defined."""
    within = function_around(scene)
    nodes = [node for node in scene.source.walk(ast.Name, within) if node.id == scene.match[1]]
    stores = [node.lineno for node in nodes if isinstance(node.ctx, ast.Store)]
    first = getattr(scene.node, "lineno", 0)
    end = min((line for line in stores if line > first), default=len(scene.source.text))
    return [node for node in nodes if first <= node.lineno < end or node is scene.node]


async def _variables(scene: Scene) -> list[str]:
    try:
        names: list[str] = await scene.evaluate("list(globals())") or []
    except ShadowUnavailable:  # The cells' text still says what they make.
        names = sorted({name for above in scene.above for name in flow(above.text).writes})
    return [name for name in names if not name.startswith("_") and name not in _SHELLS_OWN]


def _instead(scene: Scene, new: str, cause: str, doubt: str = "") -> Suggestion:
    changes = (scene.source.replace(node, new) for node in uses(scene))
    return Suggestion(cause, *changes, doubt=doubt, label=shown(new))


@repair("NameError", r"name '((?i:true|false|null|none|nil))' is not defined", order=40)
async def constant_of_another_language(scene: Scene) -> Findings:
    """`true`, `false` or `null`"""
    nodes = [node for node in scene.source.walk(ast.Name) if node.id == scene.match[1]]
    meant = repr(_FOREIGN[scene.match[1].lower()])
    changes = (scene.source.replace(node, meant) for node in nodes)
    yield Suggestion(f"Python spells {shown(scene.match[1])} as `{meant}`.", *changes)


@repair("NameError", UNDEFINED, order=42)
async def missing_self(scene: Scene) -> Findings:
    """an attribute used without `self.`"""
    name = scene.match[1]
    if await scene.evaluate("hasattr(self, name)", name=name):
        yield _instead(
            scene, f"self.{name}", f"{shown(name)} belongs to the object: `self.{name}`."
        )


@repair("NameError", UNDEFINED, order=44)
async def column_without_quotes(scene: Scene) -> Findings:
    """a column or a key written without quotes"""
    name, source = scene.match[1], scene.source
    if scene.node is None:
        return
    for table in source.walk(ast.Name, source.statement(scene.node)):
        if not await scene.evaluate(f"name in {table.id}.keys()", name=name):
            continue
        column = (f"{table.id}.{name}", f"{table.id}[{name!r}]")
        test = source.parent(scene.node)
        sides = (test.left, *test.comparators) if isinstance(test, ast.Compare) else ()
        if any(ast.unparse(side) in column for side in sides):
            return  # In `df.year >= year` a value is missing: no column is compared with itself.
        changes = []
        for node in uses(scene):
            text = literal_at(source, node, name)
            is_value = isinstance(source.parent(node), ast.Compare | ast.BinOp | ast.Attribute)
            changes.append(source.replace(node, f"{table.id}[{text}]" if is_value else text))
        yield Suggestion(f"{shown(name)} is a label in {shown(table)}, not a variable.", *changes)
        return
    match source.parent(scene.node):
        case ast.Compare(left=left) if await scene.evaluate(
            f"name in set({ast.unparse(left)})", name=name
        ):
            text = literal_at(source, scene.node, name)
            yield _instead(
                scene, text, f"{shown(name)} is a value in the data, so it needs quotes."
            )


@repair("NameError", UNDEFINED, order=46)
async def local_to_a_function(scene: Scene) -> Findings:
    """a variable that exists only inside a function"""
    name, steps = scene.match[1], path(scene)
    for step in steps:
        function, home = step.statement, step.document
        if not isinstance(function, ast.FunctionDef):
            continue
        if not any(name in inner.binds for inner in steps_in(home, function)):
            continue
        returned = {ast.unparse(r.value) for r in home.walk(ast.Return, function) if r.value}
        calls = [s for s in steps if callee(s.value) == function.name]
        if len(calls) != 1 or returned - {name}:
            continue
        cause = f"{shown(name)} exists only inside {shown(function.name)}."
        call = calls[0]
        if call.name and returned:
            yield _instead(scene, call.name, f"{cause[:-1]}, whose result is {shown(call.name)}.")
        elif isinstance(call.statement, ast.Expr):
            start = call.document.span(call.statement)[0]
            edits = [call.document.change(Change(start, start, f"{name} = "))]
            if not returned:
                edits.append(home.change(after(home, function.body[-1], f"return {name}")))
            yield Suggestion(cause, *edits)


@repair("NameError", UNDEFINED, order=48)
async def variable_in_other_case(scene: Scene) -> Findings:
    """a variable written in another case"""
    name = scene.match[1]
    same = [other for other in await _variables(scene) if fold(other) == fold(name)]
    found = Near(same, len(same) == 1 and len(name) > 1)
    for finding in respell("variable", name, found, lambda *edit: _instead(scene, *edit)):
        yield finding


@repair("NameError", UNDEFINED, order=70)
async def misspelt_variable(scene: Scene) -> Findings:
    """a misspelt variable or function"""
    name = scene.match[1]
    found = near(name, [*await _variables(scene), *(dir(builtins) if scene.call else ())])
    if any(other in (name + "s", name.removesuffix("s")) for other in found.names):
        found = Near(found.names)
    if not found.sure and (spare := _spare_target(scene) or _spare_parameter(scene)):
        yield spare
    for finding in respell("variable", name, found, lambda *edit: _instead(scene, *edit)):
        yield finding


def _spare_target(scene: Scene) -> Suggestion | None:
    """The one variable that the loops around it set and never use."""
    name, source, spare = scene.match[1], scene.source, []
    for loop in loops_around(source, scene.node) if not scene.call else ():
        whole = loop if isinstance(loop, ast.For) else source.parent(loop)
        used = {n.id for n in source.walk(ast.Name, whole) if isinstance(n.ctx, ast.Load)}
        # A loop that only counts its turns has no need of its variable.
        only_counts = len(name) > 2 and (callee(loop.iter) == "range" or _builds_up(scene))
        if not only_counts and loop.iter not in scene.ancestors:
            inside = [node for node in source.walk(ast.Name, whole) if node.id == name]
            spare += [(n, inside) for n in names_in(loop.target) - used if n[0] != "_"]
    if len(spare) != 1 or name.isupper():
        return None
    target, nodes = spare[0]
    cause = f"The loop uses {shown(name)}, and never its own variable {shown(target)}."
    changes = (source.replace(node, target) for node in nodes)
    return Suggestion(cause, *changes, doubt="This takes the two to be the same thing.")


def _builds_up(scene: Scene) -> bool:
    """`balance *= 1 + rate` on each turn, where what is missing is more likely a constant."""
    statement = scene.statement
    if isinstance(statement, ast.AugAssign):
        return not isinstance(statement.op, ast.Add) or bool(
            names_in(statement.target) & names_in(statement.value)
        )
    step = statement and Step(scene.source, statement)
    return bool(step and step.binds & step.reads)


def _spare_parameter(scene: Scene) -> Suggestion | None:
    """The one parameter that the function never uses is nearer than any name outside it."""
    if not (function := function_around(scene)) or scene.call:
        return None
    used = {node.id for node in scene.source.walk(ast.Name, function)}
    spare = [each.arg for each in function.args.args if each.arg not in {*used, "self"}]
    if len(spare) != 1:
        return None
    cause = (
        f"{shown(function.name)} uses {shown(scene.match[1])}, and never its parameter "
        f"{shown(spare[0])}."
    )
    return _instead(scene, spare[0], cause, "This takes the two to be the same thing.")


@repair("NameError", UNDEFINED, order=85)
async def another_variable_fits(scene: Scene) -> Findings:
    """a variable under another name"""
    name, names = scene.match[1], await _variables(scene)
    match scene.node and scene.source.parent(scene.node):
        case ast.Subscript(value=ast.Name() as node, slice=key) if node is scene.node:
            test = f"hasattr(v, 'keys') and v[{ast.unparse(key)}] is not None"
        case ast.Attribute(attr=attribute):
            test = f"hasattr(v, {attribute!r}) and not callable(v) and type(v).__name__ != 'module'"
        case _:
            test = ""
    fits = [n for n in names[:300] if test and await scene.evaluate(f"v = {n}\n{test}")]
    fits = fits if test else related(name, names)
    cause = f"No cell defines {shown(name)}."
    yield (
        f"No variable is named {name}. Those that would fit in its place: "
        f"{', '.join(fits) or 'none'}."
    )
    # A name that differs only in its number or its last word is a sibling that was never made.
    stem = re.sub(r"_[^_]+$|\d+", "", name)
    sibling = stem != name and any(other.startswith(stem) and other != stem for other in fits)
    if len(fits) == 1 and not sibling:
        doubt = (
            f"{shown(fits[0])} is the only variable that fits, but {shown(name)} may be another."
        )
        yield _instead(scene, fits[0], f"{cause[:-1]}, and {shown(fits[0])} fits there.", doubt)
    elif fits:
        choices = (_instead(scene, other, cause) for other in fits[:6])
        yield Ask(cause, f"Did you mean {listed(fits, 'or')}, or something not made yet?", *choices)
    elif not scene.call:
        yield Ask(cause, f"What should {shown(name)} be?")


@repair("UnboundLocalError", r"'(\w+)'")
async def global_assigned_in_function(scene: Scene) -> Findings:
    """a function that assigns to a variable from outside it"""
    name, function, source = scene.match[1], function_around(scene), scene.source
    if function is None or scene.node is None:
        return
    statement = source.statement(scene.node)
    setters = [step for step in steps_in(source, function) if name in step.binds]
    # If the first to set it builds on it, no branch was meant to give it a value.
    updates = any(s.statement is statement for s in setters) or any(
        name in s.reads or s.statement.lineno > statement.lineno for s in setters[:1]
    )
    outer = [n for n in source.ancestors(function) if isinstance(n, ast.FunctionDef)][1:]
    enclosed = any(name in step.binds for each in outer for step in steps_in(source, each))
    first = function.body[1 if ast.get_docstring(function) and len(function.body) > 1 else 0]
    if updates and (enclosed or await scene.evaluate("name in globals()", name=name)):
        word = "nonlocal" if enclosed else "global"
        cause = f"Assigning to {shown(name)} makes it local to {shown(function.name)}."
        doubt = f"Each call now changes {shown(name)} outside the function, and builds on the last."
        yield Suggestion(cause, source.insert_before(first, f"{word} {name}"), doubt=doubt)
    elif not updates:
        cause = f"No branch of {shown(function.name)} gives {shown(name)} a value for this input."
        yield Ask(cause, f"What should {shown(name)} be in that case?")
