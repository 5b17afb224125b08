"""Brackets and quotes that do not pair up."""

from __future__ import annotations

import re

from ...analysis.source import Change, Source
from ..findings import Findings, Suggestion
from ..plugin import repair
from ..scene import Scene
from .closings import line_of, ranked
from .text import ERRORS, code_only, code_span, error_line, gets_further

_CLOSER = {"(": ")", "[": "]", "{": "}"}


def _unpaired(text: str) -> tuple[list[int], int | None]:
    """The brackets still open, at the end or at the first closing one that does not fit."""
    stack: list[int] = []
    for found in re.finditer(r"[()\[\]{}]", code := code_only(text)):
        if found[0] in _CLOSER:
            stack.append(found.start())
        elif stack and _CLOSER[code[stack[-1]]] == found[0]:
            stack.pop()
        else:
            return stack, found.start()
    return stack, None


def _options(source: Source) -> list[Change]:
    """Every single edit that could pair them, the likeliest first."""
    text, code = source.text, code_only(source.text)
    stack, wrong = _unpaired(text)
    if not stack and wrong is None:
        return []
    anchor = stack[-1] if stack else wrong or 0
    line_start = text.rfind("\n", 0, anchor) + 1
    ends = [
        found.end()
        for found in re.finditer(r"[\w)\]}'\"](?![\w'\"])", code)
        if found.end() > anchor
    ]
    options = []
    if stack:
        closer = _CLOSER[code[anchor]]
        ends = [end for end in ends if wrong is None or end <= wrong][:200]
        closing = [end for end in ends if re.match(r"[ \t,]*:?[ \t]*(?:\n|$)", code[end:])]
        options += [Change(wrong, wrong + 1, closer)] if wrong is not None else []
        # A bracket that only groups tends to close as soon as it makes a difference.
        groups = closer == ")" and not re.search(r"[\w)\]]$", code[:anchor])
        ordered = [*closing, *(ends if groups else reversed(ends))]
        options += [Change(end, end, closer) for end in dict.fromkeys(ordered)]
        options.append(Change(anchor, anchor + 1, ""))
    if wrong is not None:
        same = [at for at in range(wrong, line_start, -1) if code[at] == code[wrong]]
        opener = next(mark for mark, closer in _CLOSER.items() if closer == code[wrong])
        starts = [
            f.start()
            for f in re.finditer(r"(?<![\w.'\"\])])[\w(]", code)
            if line_start <= f.start() < wrong
        ]
        removals = [Change(at, at + 1, "") for at in same]
        additions = [Change(at, at, opener) for at in starts]
        # One in the middle of a line was typed to group something. One at the end is just extra.
        is_last = re.match(r"[ \t:]*(?:\n|$)", code[wrong + 1 :])
        options += removals + additions if is_last else additions + removals
    return options


@repair(ERRORS, order=30)
async def unpaired_bracket(scene: Scene) -> Findings:
    """a bracket that is missing, extra or of the wrong kind"""
    source = scene.source
    if not source.error or "string" in source.error.msg or not (options := _options(source)):
        return
    places = await ranked(scene, options)
    cause = f"The brackets on line {line_of(source, places[0].change if places else options[0])}"
    cause += " do not pair up."
    if places:
        best, *others = places
        rivals = [
            Suggestion(cause, place.change, label=place.label)
            for place in others
            if place.oddness == best.oddness
        ]
        elsewhere = " or ".join(place.label for place in others[:2])
        doubt = f"The bracket could also go elsewhere, with another result: {elsewhere}."
        yield Suggestion(
            cause, best.change, doubt=doubt if others else "", label=best.label, rivals=rivals
        )
        return
    # Two brackets are missing, or there is another fault further down.
    for change in options[:40]:
        if len(_unpaired(source.edited(change))[0]) < len(
            _unpaired(source.text)[0]
        ) or gets_further(source, change):
            yield Suggestion(cause, change, doubt="The bracket could also go elsewhere.")
            return


@repair(ERRORS, order=28)
async def unpaired_quote(scene: Scene) -> Findings:
    """a quote that is missing, or that ends its string too soon"""
    source, (number, start, _) = scene.source, error_line(scene.source)
    if not source.error:
        return
    line = source.line(number)
    for found in re.finditer(r"(?<!\w)[fr]?'(?:[^'\"]|(?<=\w)'(?=\w))*\w'\w[^'\"]*'", line):
        at = start + found.start() + found[0].index("'")
        changes = Change(at, at + 1, '"'), Change(start + found.end() - 1, start + found.end(), '"')
        if gets_further(source, *changes):
            yield Suggestion("An apostrophe ends a string that is in single quotes.", *changes)
            return
    for found in re.finditer(r"""f(["']).*\{.*\1.*\}""", line):
        inner = [(f.start(), f[0]) for f in re.finditer(r"\{[^{}]*\}", line)]
        swapped = "'" if found[1] == '"' else '"'
        swaps = tuple(
            Change(start + at, start + at + len(text), text.replace(found[1], swapped))
            for at, text in inner
        )
        if gets_further(source, *swaps):
            yield Suggestion(
                "Before Python 3.12, an f-string cannot hold its own kind of quote.", *swaps
            )
            return
    if not re.search("unterminated string|EOL while", source.error.msg):
        return
    marks = [start + found.start() for found in re.finditer("['\"]", line)]
    options = [Change(at, at + 1, "'" if source.text[at] == '"' else '"') for at in reversed(marks)]
    for found in re.finditer(r"""(["'])[^"']*?(?=[\]),]|$)""", line):
        options.append(Change(start + found.end(), start + found.end(), found[1]))
    for found in re.finditer(r"""(?<=[\[(])[\w ]+(["'])""", line):
        options.append(Change(start + found.start(), start + found.start(), found[1]))
    end = code_span(source, number)[1]
    options += [Change(end - back, end - back, source.text[marks[-1]]) for back in (1, 0)]
    fitting = list(dict.fromkeys(change for change in options if gets_further(source, change)))
    for change in fitting[:3]:
        doubt = "The string could also end elsewhere." if len(fitting) > 1 else ""
        yield Suggestion(f"A string on line {number} is not closed.", change, doubt=doubt)
