"""Which of the places where a bracket could go is the likeliest."""

from __future__ import annotations

import ast
import re
from typing import NamedTuple

from ...analysis.source import Change, Source
from ...errors import ShadowUnavailable
from ..nodes import alike
from ..scene import Scene
from .text import code_only

_MOST_PARSED = 24
_MOST_TRIED = 8
_ABSURD = 100


class Place(NamedTuple):
    change: Change
    oddness: int
    label: str


def line_of(source: Source, change: Change) -> int:
    return source.text.count("\n", 0, change.start) + 1


async def ranked(scene: Scene, options: list[Change]) -> list[Place]:
    """One place for each result that the line can have, the least odd first."""
    source = scene.source
    by_tree: dict[str, Place] = {}
    for change in options:
        if len(by_tree) < _MOST_PARSED and (mended := Source(source.edited(change))).tree:
            label = f"`{mended.line(line_of(source, change)).strip()}`"
            place = Place(change, _oddness(source, change, mended), label)
            same = by_tree.setdefault(key := ast.dump(mended.tree), place)
            by_tree[key] = min(same, place, key=lambda each: each.oddness)

    def order(place: Place) -> tuple[int, bool]:
        """Of equals, a group that is raised to a power is the commonest."""
        return place.oddness, not source.text[place.change.end :].lstrip().startswith("**")

    places = sorted(by_tree.values(), key=order)[:_MOST_TRIED]
    if len(places) < 2:
        return places
    by_result: dict[str, Place] = {}
    try:
        for place in places:
            mended = Source(source.edited(place.change))
            if result := await _result(scene, mended, line_of(source, place.change)):
                spoilt = bool(re.search(r"\bnan\b", result))
                by_result.setdefault(result, place._replace(oddness=place.oddness + 6 * spoilt))
    except ShadowUnavailable:
        return places
    best, *others = sorted(by_result.values(), key=order) or places
    return [best, *(place for place in others if place.oddness < _ABSURD)]


def _oddness(source: Source, change: Change, mended: Source) -> int:
    """How unlike what people write it is. Only the differences between places mean anything."""
    code = code_only(source.text)
    rest = code[change.end :].partition("\n")[0]
    odd = 0
    if _is_idle(source, change) or (not change.text and code[change.start] in "([{"):
        # A pair that changes nothing is believable only if it runs to the end of the line.
        odd += 4 if change.text == ")" and not rest.strip(" \t\r:)]}") else _ABSURD
    elif change.start == change.end and change.text in (")", "]", "}"):
        odd += 2 * bool(re.match(r"[.(\[]", rest))
        # A call's bracket is mostly forgotten at the end, and a group's anywhere.
        odd += bool(rest.strip(" \t\r,:)]}")) and not _closes_a_group(mended, change.start)
    elif not change.text:
        odd += bool(rest.strip(" \t\r:)]}"))
    elif change.text in "([{":
        odd += _ends_in_extra(code, change)
    for node in mended.walk(ast.BinOp):
        odd += 5 * (isinstance(node.op, ast.Sub | ast.Div) and alike(node.left, node.right))
        odd += isinstance(node.left, ast.Constant) and isinstance(node.right, ast.Constant)
    bare = (n for n in mended.walk(ast.Tuple) if isinstance(mended.parent(n), ast.stmt))
    return odd + 2 * sum(1 for _ in bare)


def _ends_in_extra(code: str, change: Change) -> bool:
    """Whether the bracket to be paired is the line's last, and so likely one too many."""
    line, depth = code[change.start :].partition("\n")[0].rstrip(" \t\r:"), 0
    for at, mark in enumerate(line):
        depth += (mark in "([{") - (mark in ")]}")
        if depth < 0:
            return at == len(line) - 1
    return False


def _opener(text: str, closer: int) -> int:
    stack: list[int] = []
    for found in re.finditer(r"[()\[\]{}]", code_only(text)[:closer]):
        stack = [*stack, found.start()] if found[0] in "([{" else stack[:-1]
    return stack[-1] if stack else 0


def _closes_a_group(mended: Source, closer: int) -> bool:
    start = _opener(mended.text, closer)
    return mended.text[start] == "(" and not re.search(r"[\w)\]]$", mended.text[:start])


def _is_idle(source: Source, change: Change) -> bool:
    """Whether the bracket that was put in makes a pair that changes nothing."""
    if change.text not in ("(", ")") or change.end != change.start:
        return False
    text, stack = source.edited(change), []
    for found in re.finditer(r"[()]", code_only(text)):
        if found[0] == "(":
            stack.append(found.start())
        elif stack and change.start in (start := stack.pop(), found.start()):
            bare = Source(text[:start] + text[start + 1 : found.start()] + text[found.end() :]).tree
            whole = Source(text).tree
            return bool(bare and whole and ast.dump(bare) == ast.dump(whole))
    return False


async def _result(scene: Scene, source: Source, line: int) -> str | None:
    """What the mended statement gives. None if it raises."""
    assert source.tree
    done = [statement for statement in source.tree.body if statement.lineno <= line]
    last = done[-1]
    if isinstance(last, ast.Expr):
        is_print = isinstance(last.value, ast.Call) and ast.unparse(last.value.func) == "print"
        value = (
            ast.Tuple(last.value.args)
            if is_print and isinstance(last.value, ast.Call)
            else last.value
        )
        done, shown = done[:-1], ast.unparse(value)
    else:
        shown = (
            ast.unparse(last.targets[0]) if isinstance(last, ast.Assign) else repr(ast.dump(last))
        )
    result: str | None = await scene.evaluate(
        "\n".join([*map(ast.unparse, done), f"repr(({shown}))"])
    )
    return result
