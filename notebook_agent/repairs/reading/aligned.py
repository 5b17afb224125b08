"""Tables whose columns are set apart by blank space, and whose text has spaces of its own."""

from __future__ import annotations

import ast
import re

from ..findings import Findings, Suggestion
from ..nodes import argument, listed, shown, string
from ..origins import Step, calls_behind
from ..plugin import repair
from ..scene import Scene
from .layout import layout_of
from .sample import Sample, sample_of, with_options
from .tables import AFTER_READING

_SPLIT_AT_SPACES = (" ", r"\s+", r"\s", " +", r"\s*")
_ROWS_INFERRED = 100
"""`read_fwf` finds its columns from this many rows unless it is told otherwise."""


@repair(AFTER_READING, order=31)
async def spaces_inside_fields(scene: Scene) -> Findings:
    """columns set apart by blank space, with spaces in their text"""
    for step, call in calls_behind(scene, None, "read_csv", "read_table"):
        given = argument(call, "sep", 1) or argument(call, "delimiter")
        if given and string(given) not in (*_SPLIT_AT_SPACES, ",", "\t"):
            continue
        sample = await sample_of(scene, call)
        lines = _lines(sample, call) if sample else []
        if not sample or len({len(line.split()) for line in lines}) < 2:
            continue
        layout = layout_of("\n".join(lines))
        if layout and layout.separator == "\t" and string(given) in _SPLIT_AT_SPACES:
            cause = f"{shown(sample.path)} has tabs between its fields, and spaces inside them."
            yield Suggestion(cause, step.replacing(given or call, r'"\t"'))
        elif not re.search(r"[\t,;|]", lines[0]) and (found := _by_gaps(step, call, sample, lines)):
            yield found


def _lines(sample: Sample, call: ast.Call) -> list[str]:
    skipped = getattr(argument(call, "skiprows"), "value", 0)
    lines = sample.text.removeprefix("\ufeff").splitlines()
    comment = string(argument(call, "comment"))
    lines = lines[skipped if isinstance(skipped, int) else 0 :]
    lines = [line.partition(comment)[0] if comment else line for line in lines]
    return [line.rstrip() for line in lines if line.strip()]


def _by_gaps(step: Step, call: ast.Call, sample: Sample, lines: list[str]) -> Suggestion | None:
    document, options = step.document, dict[str, object]()
    words = [word for word in call.keywords if word.arg in ("sep", "delimiter")]
    if re.fullmatch(r"[-=+ ]+", lines[1]) and not argument(call, "skiprows"):
        lines, options = [lines[0], *lines[2:]], {"skiprows": [1]}
    rows = [re.split(r"\s{2,}", line.strip()) for line in lines]
    widths = set(map(len, rows))
    if call.args[1:] or widths == {1}:
        return None
    if len(widths) == 1:
        options |= {words[0].arg or "" if words else "sep": r"\s{2,}", "engine": "python"}
        cause = f"{shown(sample.path)} has single spaces inside its fields, and more between them."
        # A space that is in every row may stand between two columns.
        may_be_two = any(all(" " in cell for cell in column) for column in zip(*rows, strict=True))
        doubt = f"The columns are taken to be {listed(rows[0], most=12)}." if may_be_two else ""
        edit = document.change(*with_options(document, call, options))
        return Suggestion(cause, edit, doubt=doubt)
    runs = runs_of(lines)
    spans = _under_headings(runs, lines[0])
    cells = [line[start:end].strip() for line in lines for start, end in spans]
    if len(spans) < 2 or any("  " in c for c in cells) or not isinstance(call.func, ast.Attribute):
        return None
    if spans != runs:
        options["colspecs"] = [*spans[:-1], (spans[-1][0], None)]
    elif len(lines) > _ROWS_INFERRED:
        options["infer_nrows"] = len(lines)
    changes = [document.rename(call.func, "read_fwf"), *with_options(document, call, options)]
    changes += [document.remove_argument(call, word) for word in words]
    doubt = f"The columns are taken to be {listed(cells[: len(spans)], most=12)}."
    cause = f"{shown(sample.path)} has columns of fixed width."
    return Suggestion(cause, document.change(*changes), doubt=doubt)


def runs_of(lines: list[str]) -> list[tuple[int, int]]:
    """The stretches in which some line has text."""
    used = {at for line in lines for at, mark in enumerate(line) if mark != " "}
    marks = "".join("x" if at in used else " " for at in range(max(used) + 1))
    return [found.span() for found in re.finditer("x+", marks)]


def _under_headings(runs: list[tuple[int, int]], header: str) -> list[tuple[int, int]]:
    """Spaces in the text may line up by chance. What follows them has no heading."""
    spans = runs[:1]
    for start, end in runs[1:]:
        if header[start:end].strip():
            spans.append((start, end))
        else:
            spans[-1] = (spans[-1][0], end)
    return spans
