"""Small slips, and habits from other languages."""

from __future__ import annotations

import ast
import keyword
import re
from collections.abc import Iterator
from typing import NamedTuple

from ...analysis.dataflow import flow
from ...analysis.source import Change, Source
from ..findings import Findings, Suggestion
from ..nodes import each_once, shown
from ..plugin import repair
from ..scene import Scene
from .text import ERRORS, code_only, code_span, error_line, gets_further, substituted

_KEYWORDS = "|".join(keyword.kwlist)
_BLOCK = "if|elif|else|for|while|def|class|try|except|finally|with"
_DECLARING = ("let", "var", "const", "int", "float", "print")
_VALUE = r"""(?:[\w.]+|"_*"|'_*')"""
_MOST_ON_A_LINE = 4
_MOST_TRIED = 20

# A pattern in the code of the failing line, what takes its place, the cause, and any doubt.
_SLIPS = (
    (r"\b(?:else +if|elseif|elsif)\b", "elif", "Python's `else if` is `elif`.", ""),
    (
        rf"^(\s*(?:{_BLOCK})\b.*?);?(?<![:\s])\s*$",
        "{0}:",
        "A line that opens a block ends with a colon.",
        "",
    ),
    (r"\belse(?= +[^:\s].*:\s*$)", "elif", "A branch with a condition is `elif`.", ""),
    (r"=([<>])", "{0}=", "The `=` comes second in `<=` and `>=`.", ""),
    (r"([=!])==", "{0}=", "Python compares with `==` and `!=`.", ""),
    (r"(?<![=!<>:+\-*/])=(?!=)(?=[^=]*$)", "==", "A comparison needs `==`, since `=` assigns.", ""),
    (r"&&", "and", "Python's `&&` is `and`.", ""),
    (r"\|\|", "or", "Python's `||` is `or`.", ""),
    (r"!(?=[\w(])", "not ", "Python's `!` is `not`.", ""),
    (r"(?<=[\w\]])([+-])[+-];?\s*$", " {0}= 1", "Python has no `++` or `--`.", ""),
    (
        r"(?<![\w.])0+(?=[1-9])",
        "",
        "A number cannot start with 0.",
        "If it is a code, whose zeros matter, it needs quotes instead.",
    ),
    (
        rf"\.((?:{_KEYWORDS})\b)",
        '["{0}"]',
        "That name is a keyword, so it needs square brackets and quotes.",
        "",
    ),
    (
        r"(?<=[^\W\d])\.(\d\w*)",
        '["{0}"]',
        "A name that starts with a digit needs square brackets and quotes.",
        "",
    ),
    (
        r"(?<![\w.])(\d+(?:\.\d+)?)(?![eE][-+\d])(?=[a-zA-Z])",
        "{0} * ",
        "Python needs `*` to multiply.",
        "A number before a name is taken to multiply it.",
    ),
    (
        rf"\)(?!(?:{_KEYWORDS})\b)(?=\w)",
        ") * ",
        "Python needs `*` to multiply.",
        "A bracket before a name or a number is taken to multiply it.",
    ),
    (r"\\[ \t]+$", "\\", "Nothing may follow the backslash that continues a line.", ""),
    (r"^(\s*)//", "{0}#", "A comment starts with `#`.", ""),
    (
        r"^(\s*)import (\w+) from ([\w.]+)",
        "{0}from {2} import {1}",
        "The module comes first: `from … import …`.",
        "",
    ),
    (
        r"(?<=\[)([^\[\]]*?(?:\[[^\[\]]*\][^\[\]]*?)*) " r"(for .*) (if .* else [^\]]*)",
        "{0} {2} {1}",
        "With an `else`, the condition goes before the `for`.",
        "",
    ),
    (
        r" (if (?:(?! else " r").)*) (for .*?)(?=[\])}]+\s*$)",
        " {1} {0}",
        "With no `else`, the condition goes after the `for`.",
        "Items that fail the condition are left out.",
    ),
    (
        r"(?<=\()([^(),]*(?:\([^()]*\)[^(),]*)* " r"for [^()]*(?:\([^()]*\))?[^(),]*)(?=, *\w)",
        "({0})",
        "A generator needs its own brackets beside other arguments.",
        "",
    ),
)


@repair(ERRORS, order=35)
async def slip_on_the_line(scene: Scene) -> Findings:
    """a missing colon, `=` for `==`, and habits from other languages"""
    source, number = scene.source, error_line(scene.source)[0]
    if not source.error:
        return
    mends = [each for each in _mends(source, number) if gets_further(source, *each.changes)]
    for mend in mends or _several(source, number, _MOST_ON_A_LINE):
        yield _with_powers(source, number, mend)


class _Mend(NamedTuple):
    changes: list[Change]
    cause: str
    doubt: str


def _mends(source: Source, number: int) -> Iterator[_Mend]:
    start, end = code_span(source, number)
    for pattern, new, cause, doubt in _SLIPS:
        stop = start + len(source.line(number)) if pattern.startswith(r"\\") else end
        changes = substituted(source.text, pattern, new, start, stop)
        if new == "==":
            changes = _as_comparisons(source, changes, start, end)
        if changes:
            yield _Mend(changes, cause, doubt)


def _several(source: Source, number: int, most: int) -> list[_Mend]:
    """The fewest mends that clear the line together, where none shows progress by itself."""
    start, reached, seen = source.offset(number), [(source, "", "")], {source.text}
    for _ in range(most):
        before, reached = reached[:_MOST_TRIED], []
        for earlier, causes, doubts in before:
            for mend in _mends(earlier, number):
                if (text := earlier.edited(*mend.changes)) in seen:
                    continue
                seen.add(text)
                after = Source(text)
                cause, doubt = each_once(causes, mend.cause), each_once(doubts, mend.doubt)
                if not after.error or (after.error.lineno or 0) > number:
                    change = Change(start, start + len(source.line(number)), after.line(number))
                    return [_Mend([change], cause, doubt)]
                reached.append((after, cause, doubt))
    return []


def _with_powers(source: Source, number: int, mend: _Mend) -> Suggestion:
    """Between integers `^` raises nothing, so a formula's `x^2` would go on to a wrong result."""
    after = Source(source.edited(*mend.changes))
    start, end = code_span(after, number)
    code = code_only(after.text)[start:end]
    powers = substituted(after.text, r"\^(?= *\(?-?(?:[2-9]|\d[\d.]))", "**", start, end)
    if not powers or re.search(r"[&|~]|<<|>>|\b0[xb]", code):
        return Suggestion(mend.cause, *mend.changes, doubt=mend.doubt)
    change = Change(0, len(source.text), after.edited(*powers))
    doubt = each_once(mend.doubt, "`^` works on bits, and is taken to mean a power: `**`.")
    return Suggestion(mend.cause, change, doubt=doubt)


def _as_comparisons(source: Source, last: list[Change], start: int, end: int) -> list[Change]:
    """The line's last `=` if that is enough, or else all but its first, or else all."""
    if "follows keyword" in str(source.error):
        return []  # `f(n=n, x)` would run as `f(n==n, x)`.
    every = substituted(source.text, r"(?<![=!<>:+\-*/])=(?!=)", "==", start, end)
    changes = next((each for each in (last, every[1:]) if gets_further(source, *each)), every)
    return changes if all(_is_in_a_test(source.text, start, c.start) for c in changes) else []


def _is_in_a_test(text: str, start: int, at: int) -> bool:
    """Anywhere else, `==` would turn an assignment into a line that does nothing."""
    before = code_only(text)[start:at]
    opened = len(re.findall(r"[(\[]", before)) > len(re.findall(r"[)\]]", before))
    return opened or bool(re.search(r"\b(?:if|elif|while|assert|return)\b[^:]*$", before))


@repair(ERRORS, order=36)
async def keyword_as_a_name(scene: Scene) -> Findings:
    """a keyword used as a variable"""
    source, (_, start, end) = scene.source, error_line(scene.source)
    words = "class|lambda|yield|from|global|pass|in|is|as|del|return|async|await|break|raise"
    words += "|continue|def|with|assert|nonlocal"
    found = re.search(
        rf"(?<![\w.])({words})(?= *(?:=(?!=)|[,)]| in ))", code_only(source.text)[start:end]
    )
    if not source.error or not found:
        return
    word = found[1]
    # The keyword proper is followed by an operand, or by nothing at the start of a line.
    as_name = rf"(?<![\w.]){word}\b(?! +(?!(?:in|for|if|else|and|or)\b)[\w(\['\"])"
    if word in ("pass", "break", "continue", "return", "raise"):
        as_name = rf"(?<=[^\s:;]) *{as_name}|^ *{word}(?= *[-+*/]?=)"
    elif word in ("in", "is"):
        as_name = rf"(?:^|[-+*/=<>,(\[{{:]|\b(?:for|return|if)) *{word}\b"
    edits = []
    for document in scene.onward if source.cell else [source]:
        # These two parse as expressions, and fail only once they are compiled.
        is_stray = word in ("yield", "await") and not document.walk(ast.AsyncFunctionDef)
        if document.error or (is_stray and not document.walk(ast.FunctionDef)):
            spans = [each.end() for each in re.finditer(as_name, code_only(document.text), re.M)]
            spans += [each.end() for each in re.finditer(rf"\{{{word}(?=[:!}}*/ ])", document.text)]
            edits.append(document.change(*(Change(at, at, "_") for at in spans)))
    if edits and gets_further(source, *edits[0].changes):
        yield Suggestion(
            f"{shown(word)} is one of Python's keywords, so it cannot be a name.", *edits
        )


@repair(ERRORS, order=38)
async def missing_comma(scene: Scene) -> Findings:
    """a missing comma"""
    source, (_, start, _) = scene.source, error_line(scene.source)
    if not source.error:
        return
    code = code_only(source.text)
    gaps = re.compile(
        rf"""(?<=[\w\])}}'"])(?=\s+(?!(?:{_KEYWORDS})\b)[\w\[({{'"]|(?<=['"])\w)"""
    ).finditer(code)
    places = [gap.start() for gap in gaps if gap.start() >= code.rfind("\n", 0, max(start - 1, 0))]
    places = [
        at
        for at in places
        if not re.search(rf"\b(?:{_KEYWORDS})$(?<!True)(?<!False)(?<!None)", code[:at])
    ]
    for at in places[:60]:
        if gets_further(source, change := Change(at, at, ",")):
            listed = re.match(r"[ \t]*\n|\s*\w+ *=", code[at:]) or code[at - 1] in "'\""
            is_clear = listed and not _makes_a_tuple(Source(source.edited(change)), at)
            doubt = "" if is_clear else "What is missing could also be an operator."
            yield Suggestion("A comma is missing between two items.", change, doubt=doubt)
            return


def _makes_a_tuple(after: Source, comma: int) -> bool:
    """Whether one value became a pair, as `"Total: " n` does where `+` was meant."""
    return any(
        len(node.elts) == 2
        and after.span(node.elts[0])[1] <= comma < after.span(node.elts[1])[0]
        and isinstance(after.parent(node), ast.stmt | ast.BinOp)
        for node in after.walk(ast.Tuple)
    )


@repair(ERRORS, r"positional argument follows keyword", order=37)
async def positional_after_keyword(scene: Scene) -> Findings:
    """a plain argument after a named one"""
    source, (_, start, end) = scene.source, error_line(scene.source)
    plain = rf"{_VALUE}(?:\[[^\[\]]*\])?"
    pattern = rf"((?:\w+ *= *[^,()]+, *)+)({plain})(?= *[,)])"
    for found in re.compile(pattern).finditer(code_only(source.text), start, end):
        named, value = (source.text[found.start(n) : found.end(n)] for n in (1, 2))
        change = Change(*found.span(), f"{value}, {named.rstrip(', ')}")
        if gets_further(source, change):
            doubt = (
                f"{shown(value)} now goes to the first free parameter, which may not be its own."
            )
            yield Suggestion("Plain arguments must come before named ones.", change, doubt=doubt)


@repair(ERRORS, order=34)
async def name_with_spaces(scene: Scene) -> Findings:
    """a variable with a space or a hyphen in its name"""
    source, (_, start, end) = scene.source, error_line(scene.source)
    found = re.match(r"\s*([^\W\d]\w*(?:[ -]\w+)+) *=(?!=)", source.text[start:end])
    parts = re.split("[ -]", found[1]) if found and source.error else []
    if found and parts and not any(keyword.iskeyword(p) or p in _DECLARING for p in parts):
        changes = substituted(source.text, rf"\b{found[1]}\b", "_".join(parts))
        made = {name for each in scene.above[:-1] for name in flow(each.text).writes}
        made |= set(re.findall(r"(?m)^\s*(\w+) *=(?!=)", source.text[:start]))
        is_difference = "-" in found[1] and made.issuperset(parts)
        doubt = f"{shown(found[1])} is taken as one name, not a subtraction." * is_difference
        yield Suggestion("A name cannot have spaces or hyphens in it.", *changes, doubt=doubt)
