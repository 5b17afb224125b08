"""Files given to NumPy's readers that hold more than numbers."""

from __future__ import annotations

import ast
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from ...analysis.source import Change
from ..findings import Ask, Findings, Suggestion
from ..nodes import argument, callee, each_once, listed, literal_at, shown
from ..origins import Step, calls_behind, library
from ..plugin import repair
from ..scene import Scene
from .aligned import runs_of
from .sample import Sample, sample_of

_GAPS = {"", "-", "--", "?", ".", "na", "n/a", "#n/a", "null", "none", "missing"}
_MOST_CLOSING = 5
_DRESSED = re.compile(r"[-+$€£(]*\d[\d.,]* ?[^\d]{0,4}")
"""A number with a sign, a unit or commas. Leaving it out as text would lose data."""
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+(?:[eE][-+]?\d+)?")


def _is_float(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return True


def _is_gap(cell: str) -> bool:
    return cell.casefold() in _GAPS


@dataclass(frozen=True)
class _Grid:
    rows: list[list[str]]

    @cached_property
    def width(self) -> int:
        return len(self.rows[0])

    @cached_property
    def text(self) -> list[int]:
        """The columns of words or dates."""
        full = [row for row in self.rows if len(row) == self.width]
        columns = ({row[at] for row in full} for at in range(self.width))
        return [
            at
            for at, cells in enumerate(columns)
            if not any(_is_float(cell) or _DRESSED.fullmatch(cell) for cell in cells)
            and not all(map(_is_gap, cells))
        ]

    def is_data(self, row: list[str]) -> bool:
        cells = [cell for at, cell in enumerate(row) if at not in self.text]
        return len(row) == self.width and all(_is_float(c) or _is_gap(c) for c in cells)

    @cached_property
    def body(self) -> list[list[str]]:
        """Down to the last row of data."""
        ends = (at + 1 for at, row in enumerate(self.rows) if self.is_data(row))
        return self.rows[: max(ends, default=0)]


async def _grid(scene: Scene, call: ast.Call, sample: Sample) -> _Grid:
    """The rows as this call sees them."""

    async def option(name: str) -> object:
        given = argument(call, name)
        return await scene.evaluate(ast.unparse(given)) if given else None

    skipped = await option("skiprows") or await option("skip_header") or 0
    delimiter, comment = await option("delimiter"), await option("comments") or "#"
    if not isinstance(skipped, int) or not isinstance(delimiter, str | None):
        return _Grid([])
    lines = sample.text.splitlines()[skipped + (await option("names") is True) :]
    if not sample.whole:
        code = "import collections\nlist(collections.deque(open(path, errors='replace'), 20))"
        lines += await scene.evaluate(code, path=sample.path) or []
    lines = [line.partition(str(comment))[0] for line in lines]
    return _Grid([[c.strip() for c in line.split(delimiter)] for line in lines if line.strip()])


def _columns_used(scene: Scene, name: str, width: int) -> set[int] | None:
    """Those that the notebook picks by number. None if it never picks by position."""
    keys = [
        node.slice.elts[1]
        for document in scene.documents
        for node in document.walk(ast.Subscript)
        if ast.unparse(node.value) == name and len(getattr(node.slice, "elts", ())) == 2
        if isinstance(node.slice, ast.Tuple)
    ]
    numbers = (text for key in keys if (text := ast.unparse(key)).lstrip("-").isdigit())
    return {int(text) % width for text in numbers} if keys else None


@repair("ValueError", r"could not convert string|number of columns|errors were detected", order=41)
async def more_than_numbers(scene: Scene) -> Findings:
    """empty fields, closing lines or a column of text in a file for NumPy"""
    call = scene.call
    if not call or callee(call) not in ("loadtxt", "genfromtxt") or not scene.statement:
        return
    sample = await sample_of(scene, call)
    grid = await _grid(scene, call, sample) if sample else None
    if not sample or not grid or not grid.rows or len(grid.text) == grid.width:
        return
    body, closing = grid.body, grid.rows[len(grid.body) :]
    if any(len(row) == grid.width and (_is_float(row[0]) or not row[0]) for row in closing):
        return  # A row of data with a fault in it.
    if len(closing) > min(_MOST_CLOSING, len(body)) or not all(map(grid.is_data, body)):
        return
    step, width = Step(scene.source, scene.statement), grid.width
    picked = argument(call, "usecols")
    wanted = list(range(width))
    if picked:
        code = f"import numpy\nnumpy.ravel({ast.unparse(picked)}) % {width}"
        wanted = await scene.evaluate(code) or wanted
    options: dict[str, str] = {}
    reasons, doubts, lenient = [], [], False
    if not picked and not any(row[-1] for row in body):
        wanted.pop()
        options["usecols"] = f"range({width - 1})"
        reasons.append("ends each row with a separator")
    if closing:
        options["skip_footer"], lenient = str(len(closing)), True
        reasons.append("ends with lines that are not data")
        doubts.append(f"The closing lines, from {shown(' '.join(closing[0]))} on, are left out.")
    text = [at for at in wanted if at in grid.text]
    if gaps := Counter(r[at] for r in body for at in wanted if at not in text and _is_gap(r[at])):
        lenient = True
        reasons.append("has missing values")
        doubts.append("The missing values become NaN, and so does any sum or mean that has one.")
    if text and callee(call) == "loadtxt":
        words = listed(body[0][at] for at in text)
        reasons.append(f"has text, such as {words}")
        used = _columns_used(scene, step.name, len(wanted))
        targets = getattr(getattr(step.statement, "targets", [None])[0], "elts", ())
        numbers = [at for at in wanted if at not in text]
        if argument(call, "unpack") and len(targets) == len(wanted):
            options |= {"dtype": "None", "encoding": f'"{sample.encoding}"'}
            lenient = True
        elif used and any(wanted[at] in text for at in used):
            cause = f"The code uses a column of text, such as {words}, in an array of numbers."
            yield Ask(cause, "Should the file be read with pandas, which can hold both?")
            return
        elif used is not None:
            lenient = True
            doubts.append("The text becomes NaN, so that each column keeps its place.")
        else:
            options["usecols"] = str(tuple(numbers))
            doubts.append(f"The text, such as {words}, is left out.")
    kind = options.get("dtype") or ast.unparse(argument(call, "dtype", 1) or ast.Name("float"))
    if (gaps or text) and "int" in kind:  # Its gaps would silently become -1.
        yield Ask("An array of integers cannot hold a gap or text.", "Should they be floats?")
    elif reasons and (edits := _edits(scene, call, options, lenient)):
        cause = f"{shown(sample.path)} {'; it '.join(reasons)}."
        imports = [library(scene, "numpy")[1]] if isinstance(call.func, ast.Name) else []
        yield Suggestion(cause, *imports, *edits, doubt=each_once(*doubts))


@repair("ValueError", r"number of columns|errors were detected|invalid column index", order=40)
async def blank_fields_of_fixed_width(scene: Scene) -> Findings:
    """columns of fixed width with blank fields, in a file for NumPy"""
    call = scene.call
    if not call or callee(call) not in ("loadtxt", "genfromtxt") or argument(call, "delimiter"):
        return
    sample = await sample_of(scene, call)
    if not sample or "\t" in sample.text or argument(call, "dtype", 1):
        return
    lines = [line.partition("#")[0].rstrip() for line in sample.text.splitlines()]
    lines = [line for line in lines if line and all(map(_is_float, line.split()))]
    runs = runs_of(lines) if lines else []
    rows = [[line[start:end].strip() for start, end in runs] for line in lines]
    # Rows that only end early may just as well be ragged, with nothing lined up.
    has_hole = any(not cell and after for row in rows for cell, after in pairwise(row))
    if not has_hole or not any(map(all, rows)) or any(" " in c for row in rows for c in row):
        return
    widths = [end - start for start, end in pairwise([0, *(end for _, end in runs)])]
    imports = [library(scene, "numpy")[1]] if isinstance(call.func, ast.Name) else []
    yield Suggestion(
        f"{shown(sample.path)} has columns of fixed width, and some fields are blank.",
        *imports,
        *_edits(scene, call, {"delimiter": str(widths)}, lenient=True),
        doubt="The blank fields become NaN, and so does any sum or mean that has one.",
    )


def _edits(scene: Scene, call: ast.Call, options: dict[str, str], lenient: bool) -> list[Change]:
    source = scene.source
    changes = [source.set_keyword(call, name, value) for name, value in options.items()]
    if lenient and callee(call) == "loadtxt":
        if isinstance(call.func, ast.Attribute):
            changes.append(source.rename(call.func, "genfromtxt"))
        else:
            changes.append(source.replace(call.func, f"{library(scene, 'numpy')[0]}.genfromtxt"))
        changes += [source.rename(w, "skip_header") for w in call.keywords if w.arg == "skiprows"]
    return changes


@repair("ValueError", r"could not convert string .?'[-+]?\d+,\d", order=41)
async def decimal_commas_for_numpy(scene: Scene) -> Findings:
    """decimal commas in a file for NumPy"""
    call = scene.call
    sample = await sample_of(scene, call) if call and callee(call) == "loadtxt" else None
    if not call or not sample or argument(call, "converters"):
        return
    cells = [cell for row in (await _grid(scene, call, sample)).rows for cell in row]
    commas = [cell for cell in cells if "," in cell]
    if all(map(_DECIMAL_COMMA.fullmatch, commas)) and not any("." in cell for cell in cells):
        grouped = all(re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", cell) for cell in commas)
        change = scene.source.set_keyword(
            call, "converters", 'lambda s: float(s.replace(",", "."))'
        )
        doubt = "The commas could also stand between thousands." if grouped else ""
        yield Suggestion(f"{shown(sample.path)} writes decimals with a comma.", change, doubt=doubt)


@repair("IndexError", r"array is 1-dimensional, but 2", order=49)
async def records_indexed_as_a_grid(scene: Scene) -> Findings:
    """an array of records whose column is picked by number"""
    node, source = scene.node, scene.source
    if not isinstance(node, ast.Subscript) or not calls_behind(scene, node, "genfromtxt"):
        return
    table, changes = source.operand(node.value), []
    for other in source.walk(ast.Subscript):
        match other.slice:
            case ast.Tuple(elts=[rows, column]) if source.operand(other.value) == table:
                name = await scene.evaluate(f"{table}.dtype.names[{ast.unparse(column)}]")
                if not isinstance(name, str):
                    return
                field = f"{table}.dtype.names[{source.of(column)}]"
                if isinstance(column, ast.Constant):
                    field = literal_at(source, other, name)
                picked = f"[{source.of(rows)}]".replace("[:]", "")
                changes.append(source.replace(other, f"{table}[{field}]{picked}"))
    if changes:
        yield Suggestion(f"{shown(table)} holds records, whose columns go by name.", *changes)
