"""Cases that the code has no value for: the first item, an empty group, a key with no entry."""

from __future__ import annotations

import ast
import re

from ...analysis.prose import says_gaps_are_left_out, sentences
from ...analysis.source import Change, Source
from ..findings import Findings, Suggestion
from ..nodes import append, argument, callee, literal_at, loops_around, root, shown
from ..origins import Step, bindings, function_around, made, steps_in
from ..plugin import repair
from ..scene import Scene

_NUMBER = re.compile(r"(?<![\w.,-])-?\d+(?:\.\d+)?(?![\w%]|[.,]\d| ?(?:%|per ?cent))")
_TOTALS = {"sum", "fsum", "mean", "fmean", "average", "median", "min", "max", "sorted"}
_DENIAL = re.compile(r"(?i)\b(?:not|never|no|except|unless|was|were|used to)\b|n['’]t")


def _conditional(source: Source, node: ast.expr, text: str) -> Change:
    """`a if b else c` in a node's place, in brackets where it needs them."""
    outer = source.parent(node)
    alone = isinstance(outer, ast.stmt | ast.keyword | ast.Dict | ast.DictComp | ast.ListComp)
    return source.replace(node, text if alone or callee(outer) else f"({text})")


def _whole_calculation(source: Source, node: ast.expr) -> ast.expr:
    while True:
        outer = source.parent(node)
        if not isinstance(outer, ast.expr) or not (
            isinstance(outer, ast.BinOp | ast.UnaryOp) or callee(outer) in ("round", "abs")
        ):
            return node
        node = outer


@repair("TypeError", r"for (?:-|/): '\w+' and 'NoneType'", order=58)
async def first_item_has_no_predecessor(scene: Scene) -> Findings:
    """a change from the previous item, on a loop's first turn"""
    source, node = scene.source, scene.node
    if not isinstance(node, ast.BinOp) or not isinstance(node.right, ast.Name):
        return
    previous, loop = node.right.id, next(iter(loops_around(source, node)), None)
    steps = bindings(scene, previous)
    if (
        not isinstance(loop, ast.For)
        or not steps
        or steps[0].statement in source.walk(ast.stmt, loop)
    ):
        return
    starts_as_none = any(isinstance(n, ast.Constant) and n.value is None for n in steps[0].nodes)
    if not starts_as_none or not any(previous in step.binds for step in steps_in(source, loop)):
        return
    whole = _whole_calculation(source, node)
    text = f"None if {previous} is None else {source.of(whole)}"
    cause = f"On the loop's first turn there is no item before, so {shown(previous)} is None."
    doubt = "The first item's result is None. If there is a starting value, give it instead."
    yield Suggestion(cause, _conditional(source, whole, text), doubt=doubt)


@repair("ZeroDivisionError", order=60)
async def mean_of_an_empty_group(scene: Scene) -> Findings:
    """a division by the count of a group that is empty"""
    source, node = scene.source, scene.node
    if not isinstance(node, ast.BinOp) or not isinstance(node.op, ast.Div):
        return
    count = made(scene, node.right)[1]
    if not isinstance(count, ast.Call) or callee(count) != "len" or not count.args:
        return
    # If the only group is empty, the fault lies in whatever emptied it.
    if not await _another_group_has_items(scene, count.args[0]):
        return
    nan = f"float({literal_at(source, node, 'nan')})"
    text = f"{source.of(node)} if {source.of(node.right)} else {nan}"
    cause = f"{shown(count.args[0])} is empty for some of the groups, so its count is zero."
    if change := _left_out(scene, node):
        doubt = "Empty groups are left out. Check that they should be empty."
        yield Suggestion(cause, change, doubt=doubt)
    doubt = "An empty group's result is NaN, not 0. Check that it should be empty."
    yield Suggestion(cause, _conditional(source, node, text), doubt=doubt)


def _left_out(scene: Scene, division: ast.BinOp) -> Change | None:
    """Skip the empty groups, if the text says so or if a NaN would spoil a total."""
    source, statement = scene.source, scene.statement
    loop = next(iter(loops_around(source, division)), None)
    if not loop or not statement:
        return None
    results = Step(source, statement).changes
    uses = {
        callee(call)
        for document in scene.onward
        for call in document.walk(ast.Call)
        if results & {root(each) for each in call.args}
    }
    is_wanted = uses & _TOTALS or says_gaps_are_left_out(scene.prose)
    if not is_wanted or "zip" in uses:  # A shorter list would pair up wrongly.
        return None
    count = source.of(division.right)
    if isinstance(loop, ast.comprehension):
        return append(source, [loop.iter, *loop.ifs][-1], f" if {count}")
    earlier = [s for s in steps_in(source, loop) if s.statement.lineno < statement.lineno]
    if any(step.changes - step.binds for step in earlier):
        return None
    return source.insert_before(statement, f"if not {count}:\n    continue")


async def _another_group_has_items(scene: Scene, group: ast.expr) -> bool:
    """On some turn of the loop that it is in, or that calls its function."""
    function, name = function_around(scene), ast.unparse(group)
    parameters = [each.arg for each in function.args.args] if function else []
    if name in parameters and scene.callers and (call := scene.callers[0].call):
        scene, group = scene.callers[0], argument(call, name, parameters.index(name)) or group
    elif isinstance(value := made(scene, group)[1], ast.Subscript | ast.ListComp):
        group = value
    for loop in loops_around(scene.source, scene.node):
        turns = f"for {ast.unparse(loop.target)} in {ast.unparse(loop.iter)}"
        if await scene.evaluate(f"any(len({ast.unparse(group)}) {turns})"):
            return True
    return False


@repair("KeyError", order=88)
async def entry_that_the_text_gives(scene: Scene) -> Findings:
    """a key that a table of numbers lacks, and whose value the text states"""
    node = scene.node
    if not isinstance(node, ast.Subscript) or not isinstance(node.value, ast.Name):
        return
    document, table = made(scene, node.value)
    key = await scene.evaluate(ast.unparse(node.slice))
    if not isinstance(table, ast.Dict) or not isinstance(key, str) or len(key) < 2:
        return
    entries = await scene.evaluate(node.value.id) or {}
    if not table.values or not all(type(value) in (int, float) for value in entries.values()):
        return
    stated = _stated_for(key, scene.prose)
    # Where the text gives another number for a key that is there, it is about something else.
    agrees = all(
        float(number) == value
        for name, value in entries.items()
        for number in _stated_for(name, scene.prose)
    )
    if len(stated) == 1 and agrees:
        ((number, clause),) = stated.items()
        entry = f", {literal_at(document, table.keys[-1] or table, key)}: {number}"
        cause = f"{shown(node.value)} has no entry for {shown(key)}."
        doubt = f"{shown(key)} is given {number}, going by the words “{clause[:200]}”"
        edit = document.change(append(document, table.values[-1], entry))
        yield Suggestion(cause, edit, doubt=doubt)


def _stated_for(key: str, prose: str) -> dict[str, str]:
    """Each number that is alone in a clause with the key, and that clause."""
    stated = {}
    for sentence in (each for each in sentences(prose) if not _DENIAL.search(each)):
        for clause in re.split(r",\s+|\s+and\s+", sentence):
            rest, count = re.subn(rf"(?i)(?<!\w){re.escape(key)}(?!\w)", "", clause)
            if count and len(numbers := _NUMBER.findall(rest)) == 1:
                stated[numbers[0]] = clause
    return stated
