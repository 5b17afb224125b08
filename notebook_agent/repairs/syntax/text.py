"""Reading Python that does not parse."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...analysis.source import Change, Source

ERRORS = "SyntaxError|IndentationError|TabError|TokenError"
_OF_A_TOKEN = re.compile(r"invalid \w+ literal|leading zeros|unterminated string")
_PIECE = re.compile(
    r"""(?P<comment>\#[^\n]*)|(?P<string>\"\"\"(?s:.*?)\"\"\"|'''(?s:.*?)'''"""
    r"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')"""
)


def code_only(text: str) -> str:
    """The text with comments blanked and the insides of strings filled, at the same length."""

    def blank(found: re.Match[str]) -> str:
        if found["comment"]:
            return " " * len(found[0])
        return found[0][0] + re.sub(r"[^\n]", "_", found[0][1:-1]) + found[0][-1]

    masked = _PIECE.sub(blank, text)
    return re.sub(r"(?m)^[ \t]*[!%].*", lambda found: " " * len(found[0]), masked)


def substituted(
    text: str, pattern: str, new: str, start: int = 0, end: int | None = None
) -> list[Change]:
    """Replace a pattern wherever it stands in code. Groups are taken from the real text."""
    changes = []
    for found in re.compile(pattern, re.M).finditer(
        code_only(text), start, len(text) if end is None else end
    ):
        groups = [text[found.start(n) : found.end(n)] for n in range(1, found.re.groups + 1)]
        changes.append(Change(found.start(), found.end(), new.format(*groups)))
    return changes


def gets_further(source: Source, *changes: Change) -> bool:
    """Whether the edit leaves no syntax error, or only a later one."""
    before, after = source.error, Source(source.edited(*changes)).error
    if not changes or before is None:
        return False
    if after is None:
        return True
    # The tokenizer's errors are reported first, even if the parser had stopped above them.
    if _OF_A_TOKEN.search(before.msg) and after.msg != before.msg and _is_above(after, before):
        return not _OF_A_TOKEN.search(after.msg) and "never closed" not in after.msg
    added = sum(change.text.count("\n") for change in changes)
    lines_further = (after.lineno or 0) - added - (before.lineno or 0)
    if lines_further:
        return lines_further > 0 or ("never closed" in after.msg and after.msg != before.msg)
    grown = sum(len(change.text) - (change.end - change.start) for change in changes)
    return (after.offset or 0) > (before.offset or 0) + max(grown, 0) + 1


def _is_above(first: SyntaxError, second: SyntaxError) -> bool:
    return (first.lineno or 0) < (second.lineno or 0)


def error_line(source: Source) -> tuple[int, int, int]:
    """The line of the error, the offset of its start, and that of the end of its code."""
    lines = source.text.count("\n") + 1
    number = min(source.error.lineno or 1, lines) if source.error else 1
    return number, *code_span(source, number)


def code_span(source: Source, number: int) -> tuple[int, int]:
    start = source.offset(number)
    line = code_only(source.text)[start : start + len(source.line(number))]
    return start, start + len(line.rstrip())


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


def statement_lines(source: Source) -> Iterator[int]:
    """The lines on which a statement begins."""
    depth, joined = 0, False
    for number, line in enumerate(code_only(source.text).split("\n"), start=1):
        is_magic = source.line(number).lstrip()[:1] in ("%", "!")
        if (
            (line.strip() or is_magic)
            and not depth
            and not joined
            and not re.fullmatch(r"_+['\"]?\)?", line)
        ):
            yield number
        depth = max(0, depth + len(re.findall(r"[(\[{]", line)) - len(re.findall(r"[)\]}]", line)))
        joined = line.endswith("\\")
