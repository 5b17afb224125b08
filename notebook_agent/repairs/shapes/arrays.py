"""Arrays whose shapes do not broadcast, stack or plot together."""

from __future__ import annotations

import ast
import math
import re

from ...analysis.prose import band_of
from ..findings import Ask, Findings, Suggestion
from ..nodes import append, argument, callee, prepend, receiver, shown, suffix, wrap
from ..origins import bindings, library, made
from ..plugin import repair
from ..scene import Scene

_BY_COLUMN = re.compile(r"(?i)\b(?:each|every|per) (?:column|feature|variable)\b|column-?wise")
_BY_ROW = re.compile(r"(?i)\b(?:each|every|per|its) (?:\S+ )?row\b")
_ROW_BY_ROW = "This works row by row. If each column was meant, use `axis=0`."
_OPEN_ENDED = re.compile(r"(?i)\d ?\+|^(?:>|over|above)|(?:and|or) (?:over|above|more|older|up)")
REDUCTIONS = ("sum", "mean", "max", "min", "std", "var", "median", "norm", "nansum", "nanmean")


@repair("ValueError", r"could not be broadcast|Unable to coerce to Series", order=52)
async def one_value_for_each_row(scene: Scene) -> Findings:
    """one value for each row, broadcast along the columns"""
    match scene.node:
        case ast.BinOp(left=left, right=right) | ast.AugAssign(target=left, value=right):
            sides = [left, right]
        case ast.Compare(left=left, comparators=[right]):
            sides = [left, right]
        case _:
            return
    source = scene.source
    values = [await scene.describe(side) for side in sides]
    yield f"The shapes are {values[0].shape} and {values[1].shape}."
    for (side, value), other in zip(zip(sides, values, strict=True), reversed(values), strict=True):
        small, large = value.shape or (), other.shape or ()
        if len(small) != 1 or len(large) != 2 or large[:1] != small:
            continue
        cause = f"{shown(side)} has one value for each row, but NumPy lines it up with the columns."
        if callee(side) in REDUCTIONS and isinstance(side, ast.Call) and value.is_a("ndarray"):
            axis = argument(side, "axis")
            if axis and _BY_COLUMN.search(scene.prose):
                doubt = "The notebook's text suggests one value for each column, not for each row."
                yield Suggestion(cause, source.replace(axis, "0"), doubt=doubt)
            doubt = "" if _BY_ROW.search(scene.prose) else _ROW_BY_ROW
            yield Suggestion(cause, source.set_keyword(side, "keepdims", "True"), doubt=doubt)
        index = "[:, None]"
        if value.is_a("ndarray", "Series"):
            reduced = callee(made(scene, side)[1]) in REDUCTIONS
            doubt = _ROW_BY_ROW if reduced else ""
            change = suffix(source, side, ".to_numpy()" * value.is_a("Series") + index)
            yield Suggestion(cause, change, doubt=doubt)
        else:
            numpy, imported = library(scene, "numpy")
            yield Suggestion(cause, imported, *wrap(source, side, f"{numpy}.array(", f"){index}"))


@repair(
    "ValueError|IndexError",
    r"same first dimension|same size|broadcast|Length of values|same length|did not match"
    r"|shape mismatch",
    order=50,
)
async def one_shorter(scene: Scene) -> Findings:
    """differences, bin edges or a moving window, which change the length"""
    node, source = scene.node, scene.source
    statement = scene.statement
    match node:
        case ast.Call(args=[ast.Dict(values=parts), *_]) | ast.Call(args=parts):
            sides = list(parts)
        case (
            ast.BinOp(left=left, right=right)
            | ast.Subscript(value=left, slice=right, ctx=ast.Load())
        ):
            sides = [left, right]
        case _:
            sides = [statement.value] if isinstance(statement, ast.Assign) else []
    lengths = {
        side: shape[0]
        for side in sides
        if (shape := (await scene.describe(side)).shape) and not isinstance(side, ast.Constant)
    }
    for side, length in lengths.items():
        document, origin = made(scene, side)
        calls = {callee(call): call for call in document.walk(ast.Call, origin)}
        longer = [other for other in lengths if lengths[other] > length]
        for step in bindings(scene, side.id)[:1] if isinstance(side, ast.Name) else ():
            if (
                step.calls("histogram", "hist")
                and len(longer) == 1
                and lengths[longer[0]] == length + 1
            ):
                edges = source.operand(longer[0])
                doubt = "Each count is placed at the middle of its bin."
                yield Suggestion(
                    "There is one more edge than there are bins.",
                    source.replace(longer[0], f"(({edges}[:-1] + {edges}[1:]) / 2)"),
                    doubt=doubt,
                )
        if "diff" in calls and calls["diff"].args and len(sides) == 1:
            column = calls["diff"].args[0]
            cause = (
                "`np.diff` gives one value fewer than it is given, and pandas' `diff` keeps "
                "the first row."
            )
            is_series = (await scene.describe(column)).is_a("Series")
            text = (
                f"{document.operand(column)}.diff()"
                if is_series
                else f"{ast.unparse(calls['diff'])[:-1]}, prepend=float('nan'))"
            )
            doubt = "Each difference goes on the later of its two rows, and the first row has none."
            yield Suggestion(
                cause, document.change(document.replace(calls["diff"], text)), doubt=doubt
            )
        elif longer and calls.keys() & {"diff", "convolve"}:
            gap = lengths[longer[0]] - length
            cause = f"{shown(side)} is {gap} shorter than what it was worked out from."
            divides = (
                isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div) and node.left is side
            )
            cut = f"[:-{gap}]" if divides else f"[{gap}:]"
            doubt = (
                f"Each value is paired with the {'start' if divides else 'end'} of its interval."
            )
            yield Suggestion(cause, *(suffix(source, other, cut) for other in longer), doubt=doubt)


@repair("ValueError", r"same number of dimensions|input array dimensions", order=50)
async def stacking_a_flat_array(scene: Scene) -> Findings:
    """a flat array stacked with a table"""
    call, source = scene.call, scene.source
    if not call or not call.args:
        return
    parts = call.args[:2] if callee(call) == "append" else getattr(call.args[0], "elts", [])
    shapes = [(await scene.describe(part)).shape or () for part in parts]
    table = next((shape for shape in shapes if len(shape) == 2), None)
    flat = [(part, shape[0]) for part, shape in zip(parts, shapes, strict=True) if len(shape) == 1]
    axis = argument(call, "axis", 2 if callee(call) == "append" else 1)
    beside = callee(call) in ("hstack", "column_stack")
    beside |= axis is not None and ast.unparse(axis) in ("1", "-1")
    if not table or not flat:
        return
    numpy, imported = library(scene, "numpy")
    if 1 in table and not all(size == table[not beside] > 1 for _, size in flat):
        nested = [part for part, shape in zip(parts, shapes, strict=True) if len(shape) == 2]
        cause = f"{shown(nested[0])} is a table of one row or column, and the others are flat."
        doubt = "It is flattened, which decides the shape of the result."
        yield Suggestion(cause, *(suffix(source, part, ".ravel()") for part in nested), doubt=doubt)
    elif all(size == table[not beside] for _, size in flat):
        shape = "(-1, 1)" if beside else "(1, -1)"
        changes = [
            c for part, _ in flat for c in wrap(source, part, f"{numpy}.reshape(", f", {shape})")
        ]
        yield Suggestion(
            f"A flat array must become a {'column' if beside else 'row'} to be stacked.",
            imported,
            *changes,
        )
    elif all(size == table[beside] for _, size in flat):
        function = "vstack" if beside else "column_stack"
        text = f"{numpy}.{function}([{', '.join(map(source.of, parts))}])"
        doubt = f"By its length, the flat array can only be a new {'row' if beside else 'column'}."
        yield Suggestion(
            "The arrays are stacked along the wrong axis.",
            imported,
            source.replace(call, text),
            doubt=doubt,
        )


@repair("ValueError", r"cannot reshape array of size (\d+)", order=55)
async def reshape_to_a_stale_size(scene: Scene) -> Findings:
    """a size written into `reshape` that the data no longer has"""
    call, size = scene.call, int(scene.match[1])
    if (
        not call
        or callee(call) != "reshape"
        or not (await scene.describe(receiver(call) or call)).shape
    ):
        return
    parts = getattr(call.args[0], "elts", call.args)
    sizes = [await scene.evaluate(ast.unparse(part)) for part in parts]
    fitting = [
        p
        for at, p in enumerate(parts)
        if -1 not in sizes and size % math.prod(sizes[:at] + sizes[at + 1 :]) == 0
    ]
    if fitting and len(parts) > 1:
        doubt = f"This keeps the other sizes and lets {shown(fitting[0])} follow the data."
        yield Suggestion(
            f"{size} values do not fill that shape.",
            scene.source.replace(fitting[0], "-1"),
            doubt=doubt,
        )


@repair("IndexError|AxisError", r"array is 1-dimensional, but 2|axis 1 is out of bounds", order=50)
async def single_row_read_as_flat(scene: Scene) -> Findings:
    """a file of one row that was read as a flat array"""
    node = scene.node
    table = node.value if isinstance(node, ast.Subscript) else receiver(node)
    document, origin = made(scene, table) if table else (scene.source, None)
    if isinstance(origin, ast.Call) and callee(origin) in ("loadtxt", "genfromtxt"):
        yield Suggestion(
            "With one row or column, the reader gives a flat array.",
            document.change(document.set_keyword(origin, "ndmin", "2")),
        )


@repair("ValueError", "Bin labels must be one fewer")
async def bin_with_no_edge(scene: Scene) -> Findings:
    """as many labels as edges in `cut`"""
    call = scene.call
    bins, labels = (argument(call, "bins", 1), argument(call, "labels")) if call else (None, None)
    if not call or not bins or not labels:
        return
    edges, values = ast.unparse(bins), scene.source.operand(call.args[0])
    stated = await scene.evaluate(f"[float(edge) for edge in {edges}]") or ()
    bands = {band_of(edge, scene.prose) for edge in stated if edge is not None} - {None}
    turns = bands == {"upper"} and not argument(call, "right", 2)
    is_left = turns or ast.unparse(argument(call, "right", 2) or call) == "False"
    outside = f"[{values}.min() < {edges}[0], {values}.max() >{'=' * is_left} {edges}[-1]]"
    code = f"len({edges}) == len({ast.unparse(labels)}) and {outside}"
    below, above = await scene.evaluate(code) or (None, None)
    document, written = made(scene, bins)
    if below is None or not isinstance(written, ast.List | ast.Tuple):
        return
    cause = "There are as many labels as edges, so one label has no bin."
    closing = [scene.source.set_keyword(call, "right", "False")] if turns else []
    said = " Going by the text, a value on an edge is in the bin above it." * turns
    top, bottom = (
        Suggestion(
            cause,
            document.change(change),
            *closing,
            label=f"the {end} bin is open",
            doubt=f"The {end} bin is now open-ended.{said}",
        )
        for end, change in (
            ("last", append(document, written.elts[-1], ', float("inf")')),
            ("first", prepend(document, written.elts[0], 'float("-inf"), ')),
        )
    )
    last = str(await scene.evaluate(f"{ast.unparse(labels)}[-1]"))
    if not below and (above or _OPEN_ENDED.search(last)):
        yield top
    elif below and not above:
        yield bottom
    yield Ask(cause, "Which edge is missing?", top, bottom)
