"""Lines at the wrong depth, and statements broken across lines."""

from __future__ import annotations

import ast
import re
from itertools import pairwise

from ...analysis.source import Change, Source
from ..findings import Findings, Suggestion
from ..plugin import repair
from ..scene import Scene
from .text import ERRORS, code_only, code_span, error_line, gets_further, indent_of, statement_lines


def _shifted(source: Source, lines: range, by: int) -> list[Change]:
    starts = [
        (source.offset(n), indent_of(source.line(n))) for n in lines if source.line(n).strip()
    ]
    return [Change(at, at + (min(-by, has) if by < 0 else 0), " " * by) for at, has in starts]


def _run_from(source: Source, first: int, least: int) -> range:
    """This line, and those after it that are indented at least so far."""
    ends = (n for n in statement_lines(source) if n > first and indent_of(source.line(n)) < least)
    return range(first, next(ends, source.text.count("\n") + 2))


@repair(ERRORS, order=24)
async def tabs_and_spaces(scene: Scene) -> Findings:
    """tabs mixed with spaces"""
    source = scene.source
    found = list(re.finditer(r"(?m)^[ \t]*\t[ \t]*", code_only(source.text)))
    options = [
        [Change(*each.span(), each[0].expandtabs(size)) for each in found] for size in (4, 8, 2)
    ]
    options = [changes for changes in options if gets_further(source, *changes)]
    trees = {
        ast.dump(tree) for changes in options if (tree := Source(source.edited(*changes)).tree)
    }
    if options and isinstance(source.error, IndentationError):
        doubt = (
            "A tab is taken as four spaces. Another width gives other blocks."
            if len(trees) > 1
            else ""
        )
        yield Suggestion("The indentation mixes tabs and spaces.", *options[0], doubt=doubt)


@repair(ERRORS, order=25)
async def statement_broken_across_lines(scene: Scene) -> Findings:
    """a statement that goes on over several lines without brackets"""
    source, (number, _, _) = scene.source, error_line(scene.source)
    lines = code_only(source.text).split("\n")
    filled = [n for n in range(1, len(lines) + 1) if lines[n - 1].strip()]
    starts = set(statement_lines(source))

    def continues(line: int) -> bool:
        above = next((lines[n - 1].rstrip() for n in reversed(filled) if n < line), "")
        leads = re.match(r"\s*(?:\.[^\W\d]|[-+*/&|]|(?:and|or)\b)", lines[line - 1])
        return bool(above) and bool(
            line not in starts or leads or re.search(r"(?:[-+*/&|.,\\]|\b(?:and|or))$", above)
        )

    if not source.error or number not in filled:
        return
    first = last = filled.index(number)
    while first and continues(filled[first]):
        first -= 1
    while last + 1 < len(filled) and continues(filled[last + 1]):
        last += 1
    start, end = source.offset(filled[first]), code_span(source, filled[last])[1]
    head = re.match(
        r"\s*(?:(?:return|if|elif|while) +|[\w.,\[\]'\" ]+?[-+*/]?=(?!=) *)?",
        lines[filled[first] - 1],
    )
    assert head
    end -= code_only(source.text)[end - 1] == ":"
    slashes = [
        Change(at - 1, at, "")
        for n in filled[first:last]
        if source.text[(at := code_span(source, n)[1]) - 1] == "\\"
    ]
    changes = [Change(start + head.end(), start + head.end(), "("), *slashes, Change(end, end, ")")]
    if first != last and gets_further(source, *changes):
        yield Suggestion("A statement can go on over several lines only inside brackets.", *changes)


@repair(ERRORS, r"indent", order=26)
async def wrong_indentation(scene: Scene) -> Findings:
    """a line at the wrong depth"""
    source, (number, _, _) = scene.source, error_line(scene.source)
    if not isinstance(source.error, IndentationError):
        return
    levels = [0]
    above = [n for n in statement_lines(source) if n < number]
    for depth in (indent_of(source.line(n)) for n in above):
        levels = [level for level in levels if level < depth] + [depth]
    own, cause = (
        indent_of(source.line(number)),
        f"Line {number} does not line up with any block above it.",
    )
    if "expected an indented block" in source.error.msg and above:
        for suggestion in _missing_block(source, above[-1], number):
            yield suggestion
        return
    if own > levels[-1] and len(above) > 1 and indent_of(source.line(above[-2])) >= own:
        changes = _shifted(source, range(above[-1], number), own - levels[-1])
        doubt = (
            f"Line {above[-1]} is put back in the block. It could be line {number} that is wrong."
        )
        yield Suggestion(f"Line {above[-1]} has slipped out of its block.", *changes, doubt=doubt)
    # A tie goes to the outer block: a line that was moved left was meant to leave the inner one.
    options = sorted(levels, key=lambda level: (abs(level - own), level))
    options = [levels[-1]] if own > levels[-1] else options
    for level in options[:2]:
        lines = _run_from(source, number, own)
        after = [n for n in statement_lines(source) if n in lines[1:]]
        opens = source.text[code_span(source, number)[1] - 1] == ":"
        if (
            after
            and indent_of(source.line(after[0])) in levels
            and not (opens and indent_of(source.line(after[0])) <= level)
        ):
            lines = range(number, after[0])
        changes = _shifted(source, lines, level - own)
        clause = re.match(r"\s*(?:else|elif|except|finally)\b", source.line(number))
        clear = len(options) == 1 or (abs(level - own) == 1 and abs(options[1] - own) > 2) or clause
        doubt = f"Line {number} is put at a depth of {level}, but it could belong to another block."
        if gets_further(source, *changes):
            yield Suggestion(cause, *changes, doubt="" if clear else doubt)


def _missing_block(source: Source, head: int, first: int) -> list[Suggestion]:
    """The block runs up to a blank line, or through the last line that uses what it makes."""
    lines, depth = code_only(source.text).split("\n"), indent_of(source.line(head))
    is_function = re.match(r"\s*(?:async )?(?:def|class) ", lines[head - 1])
    own = set(re.findall(r"\w+", re.split(r" in |:\s*$", lines[head - 1])[0])) - {
        "for",
        "def",
        "if",
    }
    own = (
        own
        if is_function or "for " in lines[head - 1]
        else set(re.findall(r" as (\w+)", lines[head - 1]))
    )
    own -= set(re.findall(r"def (\w+)", lines[head - 1]))
    later = [n for n in statement_lines(source) if n > first]
    last, open_block = first, lines[first - 1].rstrip().endswith(":")
    following = []
    for number in later:
        line = lines[number - 1]
        if indent_of(line) < depth or (not lines[number - 2].strip() and not is_function):
            break
        if (
            not open_block
            and re.match(r"\s*(?:else|elif|except|finally)\b", line)
            and last == first
            and not own
        ):
            break
        following.append(number)
        own |= set(re.findall(r"^\s*(\w+) *=(?!=)", lines[last - 1]))
        if (
            open_block
            or indent_of(line) > depth
            or own & set(re.findall(r"\w+", line))
            or (is_function and "return" in line)
        ):
            last = number
        open_block = line.rstrip().endswith(":") and last == number
        if is_function and re.match(rf" {{{depth}}}return\b", line):
            break
    end = next((n for n in later if n > last), len(lines) + 1)
    changes = _shifted(source, range(first, end), depth + 4 - indent_of(source.line(first)))
    # A blank line may be only for the eye, if the code after it uses what the block makes.
    own |= set(re.findall(r"^\s*(\w+) *=(?!=)", lines[last - 1]))
    goes_on = (
        re.match(r"\s*(?:for|while)\b", lines[head - 1])
        and end <= len(lines)
        and own & set(re.findall(r"\w+", lines[end - 1]))
    )
    doubt = f"The block is taken to end on line {last}." if following or goes_on else ""
    return [Suggestion(f"The block that line {head} opens is not indented.", *changes, doubt=doubt)]


@repair(ERRORS, r"'return' outside function", order=26)
async def return_outside_its_function(scene: Scene) -> Findings:
    """a `return` that has slipped out of its function"""
    source = scene.source
    for function, statement in pairwise(source.tree.body if source.tree else ()):
        if isinstance(function, ast.FunctionDef) and isinstance(statement, ast.Return):
            lines = range(statement.lineno, (statement.end_lineno or statement.lineno) + 1)
            changes = _shifted(source, lines, function.body[0].col_offset)
            yield Suggestion(f"The `return` is not indented under `{function.name}`.", *changes)
