"""Asking the kernel whether matches hold for the live values."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ...analysis.effects import effects_of
from ...errors import ShadowUnavailable
from ..scene import Scene
from .patterns import Match
from .templates import COMPUTED


async def check(scene: Scene, matches: Sequence[Match]) -> list[bool | None]:
    """Whether each holds, or None if that cannot be told. Fills in what they need to be written."""
    questions = [_question(found) for found in matches]
    asked = [question for question in questions if any(question.values())]
    node = scene.node
    receiver = ast.unparse(node.value) if isinstance(node, ast.Attribute) else ""
    answers: list[dict[str, Any]] = [{"holds": None}] * len(asked)
    with suppress(ShadowUnavailable):
        if asked:
            answers = await scene.probe("drift.answer", questions=asked, receiver=receiver)
    remaining, holding = iter(answers), []
    answer: dict[str, Any]
    for found, question in zip(matches, questions, strict=True):
        answer = next(remaining) if any(question.values()) else {"holds": True}
        codes = COMPUTED.findall(found.rule.new)
        found.computed = dict(zip(codes, answer.get("computed", ()), strict=False))
        found.doubted = not answer.get("unless")
        holding.append(answer["holds"])
    return holding


def doubt_of(found: Match) -> str:
    options = found.rule.options
    outer = found.document.parent(found.node)
    last = found.document.tree.body[-1] if found.document.tree else None
    if "only-returns" in options and isinstance(outer, ast.Expr) and outer is not last:
        return "The result is not kept, and the original is not changed. Assign it to keep it."
    call = found.call or (outer if isinstance(outer, ast.Call) else None)
    given = call and any(k.arg == options.get("unless-given", "") for k in call.keywords)
    return options.get("doubt", "") if found.doubted and not given else ""


def _question(found: Match) -> dict[str, list[str]]:
    def filled(code: str) -> str:
        def value(mark: re.Match[str]) -> str:
            bound = found.bound.get(mark[1] or mark[2])
            if bound is None or mark[1]:
                return repr(bound and bound.text)
            return f"value({bound.value!r}, {bool(effects_of(bound.value))})"

        return re.sub(r'"\$(\w+)"|\$(\w+)', value, code)

    unless = found.rule.options.get("unless")
    return {
        "tests": [filled(test) for test in found.tests],
        "computed": [filled(code) for code in COMPUTED.findall(found.rule.new)],
        "unless": [filled(unless)] if unless else [],
    }
