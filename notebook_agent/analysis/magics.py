"""Hiding IPython's own syntax from the Python parser, without moving anything else."""

from __future__ import annotations

import re
from typing import NamedTuple

LINE_END = re.compile(r"\r\n|\r|\n")

_PYTHON_BODIES = {"time", "timeit", "capture", "prun", "debug", "memit"}
_CELL = re.compile(r"\s*%%(\w+)[ \t]*([^\r\n]*)")
_ESCAPE = re.compile(r"(?P<name>%[^\W\d]\w*|!!?|\?\??)[ \t]*(?P<rest>.*)")
_ASSIGNMENT = re.compile(r"[\w.,\[\]()'\"* \t]+=[ \t]*(?=!(?!=)|%[^\W\d])")
_HELP = re.compile(r"[\w.*%\[\]]+\?\??\s*$")
_AUTOMAGIC = re.compile(
    r"(?:(?:pip|conda|cd|ls|cat|mkdir|matplotlib|load_ext|run)[ \t]+[\w~/\"'.-]|(?:pwd|ls)\s*$).*"
)
_TIMED = re.compile(r"%(?:time|timeit|prun|memit)(?:[ \t]+-(?:[nrpls][ \t]*\w+|[a-zA-Z]))*[ \t]+")
_COMPOUND = re.compile(r"(?:for|while|if|with|try|def|class)\b|[%!]")
_TOKEN = re.compile(r"""\\.|'''|\"\"\"|['"#()\[\]{}]""")


class Magic(NamedTuple):
    line: int
    name: str
    """As it is typed: `%time`, `%%sql`, `!` or `?`."""
    arguments: str


def mask(text: str) -> tuple[str | None, tuple[Magic, ...]]:
    """The cell as plain Python with LF line ends, or None if it is in another language.

    Code keeps its line and column. That includes the statement after `%time` or `%timeit`.
    Any other magic or shell line becomes `...`.
    """
    lines, magics, first = LINE_END.split(text), [], 0
    if cell := _CELL.match(text):
        first = len(LINE_END.findall(cell[0])) + 1
        magics.append(Magic(first, f"%%{cell[1]}", cell[2].strip()))
        if cell[1] not in _PYTHON_BODIES:
            return None, tuple(magics)
        lines[first - 1] = ""
    quote, depth, joined, in_magic = "", 0, False, False
    for index, line in enumerate(lines[first:], start=first):
        if in_magic:
            lines[index], in_magic = "", line.endswith("\\")
            continue
        if not (quote or depth or joined) and (found := _mask_line(line, index + 1)):
            lines[index], magic = found
            magics.append(magic)
            in_magic = line.endswith("\\") and lines[index].endswith("...")
        quote, depth, joined = _scan(lines[index], quote, depth)
    return "\n".join(lines), tuple(magics)


def _mask_line(line: str, number: int) -> tuple[str, Magic] | None:
    start = len(line) - len(line.lstrip())
    if target := _ASSIGNMENT.match(line, start):
        start = target.end()
    head, rest = line[:start], line[start:]
    if escape := _ESCAPE.match(rest):
        magic = Magic(number, escape["name"], escape["rest"].strip())
        timed = _TIMED.match(rest)
        if timed and (code := rest[timed.end() :]) and not _COMPOUND.match(code):
            return head + ("" if target else "...;").ljust(timed.end()) + code, magic
        return head + "...", magic
    if _HELP.match(rest):
        return head + "...", Magic(number, "?", rest.rstrip("? \t"))
    if rest == line and _AUTOMAGIC.match(rest):
        name, _, arguments = rest.strip().partition(" ")
        if not re.match(r"(?:if|in|is|and|or|not)\b|[-/.] ", arguments.lstrip()):
            return "...", Magic(number, f"%{name}", arguments.strip())
    return None


def _scan(line: str, quote: str, depth: int) -> tuple[str, int, bool]:
    """What is still open after this line: a string, brackets, a backslash."""
    for token in _TOKEN.findall(line):
        if quote:
            quote = "" if token.startswith(quote) else quote
        elif token == "#":
            return "", depth, False
        elif token[0] in "'\"":
            quote = token
        elif token in "([{":
            depth += 1
        elif token in ")]}":
            depth = max(depth - 1, 0)
    joined = line.endswith("\\")
    return quote if len(quote) == 3 or joined else "", depth, joined
