"""Regular expressions that are too narrow for the numbers in the text."""

from __future__ import annotations

import ast
import re

from ..findings import Findings, Suggestion
from ..nodes import callee, receiver, shown, string
from ..origins import calls_behind, made
from ..plugin import repair
from ..scene import Scene

_DIGITS = r"(?:\\d|\[(?:\\d|0-9|\\?\.)+\])"
_NUMBER = re.compile(
    rf"(?P<open>\((?:\?P<\w+>)?)(?P<sign>-\?|\[[-+\\]+\]\?)?(?P<whole>{_DIGITS}\+)"
    rf"(?P<decimals>\\\.\??{_DIGITS}[+*]|\(\?:\\\.{_DIGITS}[+*]\)\?)?(?=\))"
)


def _widened(pattern: str, sign: bool, decimals: bool) -> str:
    def widen(found: re.Match[str]) -> str:
        start = found["sign"] or "[-+]?" * sign
        end = r"(?:\.\d+)?" if decimals and "." not in found["whole"] else found["decimals"]
        return f"{found['open']}{start}{found['whole']}{end or ''}"

    return _NUMBER.sub(widen, pattern)


@repair("AttributeError|TypeError", r"'NoneType' object (?:has no attribute 'group|is not subscr)")
async def number_pattern_too_narrow(scene: Scene) -> Findings:
    """a pattern for a number that lacks the sign or the decimals"""
    for step, call in calls_behind(scene, None, "search", "match", "fullmatch"):
        owner, arguments = receiver(call), [*call.args, *call.keywords]
        compiled = made(scene, owner) if owner else None
        if compiled and isinstance(maker := compiled[1], ast.Call) and callee(maker) == "compile":
            document, given, flags = compiled[0], maker.args[0], [*maker.args[1:], *maker.keywords]
        else:
            document, given, flags = step.document, call.args[0], []
            arguments = arguments[1:]
        if isinstance(given, ast.Name):
            document, given = made(scene, given)
        pattern, typed = string(given), document.of(given)
        if not pattern or pattern not in typed:
            continue
        rest = ", ".join(map(ast.unparse, [*arguments, *flags]))
        for sign, decimals, lack in (
            (True, False, "a sign"),
            (False, True, "other decimals"),
            (True, True, "a sign and decimals"),
        ):
            new = _widened(pattern, sign, decimals)
            code = f"import re\nbool(re.{callee(call)}(_pattern, {rest}))"
            if new != pattern and await scene.evaluate(code, _pattern=new):
                text = "r" * (typed[0] in "'\"") + typed.replace(pattern, new)
                cause = f"{shown(pattern)} does not match a number with {lack}."
                doubt = "Those numbers are now read too. Check that none marks a missing value."
                yield Suggestion(cause, document.change(document.replace(given, text)), doubt=doubt)
                return
