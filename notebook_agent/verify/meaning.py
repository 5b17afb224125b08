"""Edits that run, but say something else than the code did. Each is told by its structure."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from ..analysis.dataflow import flow, flows, tree, upstream
from ..analysis.methods import FIT, words
from ..analysis.scan import called, place
from ..proposal import Concern
from .change import Change, holds, is_literal, quoted, shape, words_in
from .dodges import is_made_up

# Arguments that choose how fast or how loudly a thing is done, or how it looks.
_INCIDENTAL = words("""
    verbose n_jobs copy inplace infer_datetime_format presort precompute_distances cache_size
    warn_bad_lines convert_float mangle_dupe_cols date_parser keep_date_col fastpath method_kwargs
    use_line_collection papertype frameon quality hold warn shade_lowest stat_func sym_pos debug
    iid print_changed_only is_copy line_terminator encoding engine low_memory disp
""")
_NEUTRAL = ("None", "0", "'auto'", "'warn'", "'deprecated'", "'NaN'", "'default'")
_OFF_BY_DEFAULT = words("normalize normed squeeze raw reduce broadcast convert as_recarray")
_REDUCES = words("sum mean median std var min max cumsum argmax argmin any all prod average norm")
_PADS = words("append pad insert concatenate r_ repeat tile resize hstack vstack column_stack")
_ABOUT_SIZE = re.compile(r"length|shape|size|dimension|features|samples|broadcast|mismatch", re.I)


def drops_an_argument(change: Change) -> Iterator[Concern]:
    """Taking out the argument that raised, with nothing to do what it did."""
    for old, new in change.swaps:
        if not isinstance(old, ast.keyword) or new is not None or not old.arg:
            continue
        value, statement = ast.unparse(old.value), change.statement(old)
        idle = value in _NEUTRAL or (value == "False" and old.arg in _OFF_BY_DEFAULT)
        if idle or old.arg in _INCIDENTAL:
            continue
        others = [
            after
            for before, after in change.swaps
            if after and (before is None or change.statement(before) is statement)
            if not isinstance(after, ast.Import | ast.ImportFrom | ast.alias)
        ]
        elsewhere = not is_literal(old.value) and change.is_kept(old.value)
        if not (others or elsewhere):
            message = f"The patch drops `{old.arg}={value}`, and nothing takes its place."
            yield change.concern(
                "dropped_argument", f"{message} The result may now mean something else."
            )


def drops_a_step(change: Change) -> Iterator[Concern]:
    """Cutting a term, a condition, a column or a call out of what was computed."""
    for old, new in change.swaps:
        if isinstance(old, ast.BinOp | ast.BoolOp) and new and holds(old, new):
            is_formatting = any(
                isinstance(getattr(n, "value", 0), str) for n in ast.iter_child_nodes(old)
            )
            if not (is_formatting or change.added_statements or len(change.swaps) > 1):
                yield change.concern(
                    "removed", f"The patch cuts {quoted(old)} down to {quoted(new)}."
                )
        elif isinstance(old, ast.Constant) and new is None and isinstance(old.value, str):
            if isinstance(change.parents[old], ast.List | ast.Dict) and not change.is_kept(old):
                dropping = any(called(n) == "drop" for n in change.around(old))
                if (
                    old.value in change.failure.error.message
                    and not dropping
                    and "reset_index" not in change.added
                ):
                    yield change.concern(
                        "removed", f"The patch leaves out {quoted(old)}, which the code asked for."
                    )
        elif (
            isinstance(old, ast.Call)
            and new
            and called(old) in ("astype", "float", "int", "to_numeric", "to_datetime")
        ):
            if (
                holds(old, new)
                and len(change.swaps) == len(change.patch.edits) == 1
                and change.failure.error.name != "TypeError"
            ):
                yield change.concern("removed", f"The patch gives up the conversion {quoted(old)}.")


def changes_a_number(change: Change) -> Iterator[Concern]:
    for old, new in change.swaps:
        if not (old and new and is_literal(old) and is_literal(new)):
            continue
        parent = change.parents[new]
        before, after = ast.unparse(old), ast.unparse(new)
        if not re.fullmatch(r"-?[\d.]+ -?[\d.]+", f"{before} {after}") or float(before) == float(
            after
        ):
            continue
        call = change.parents.get(parent) if isinstance(parent, ast.keyword) else parent
        is_axis = getattr(parent, "arg", "axis") == "axis" and call and called(call) in _REDUCES
        if is_axis and change.failure.error.name != "AxisError":
            message = f"The patch turns {quoted(call or new)} from axis {before} to {after}."
            yield change.concern(
                "axis", f"{message} The shapes fit, but it now works along the other direction."
            )
        elif isinstance(parent, ast.Compare | ast.BinOp) and not any(
            isinstance(n, ast.Subscript) or called(n) == "range" for n in change.around(new)
        ):
            yield change.concern(
                "number", f"The patch changes {before} to {after} in {quoted(parent)}."
            )


def goes_back_a_step(change: Change) -> Iterator[Concern]:
    """Reading earlier or other data than the code did, so that some of the notebook's work is lost."""
    cells = change.patch.applied_to(change.failure.cells)
    swapped = {
        (o.id, n.id) for o, n in change.swaps if isinstance(o, ast.Name) and isinstance(n, ast.Name)
    }
    rebinds = [s for s in change.added_statements if isinstance(s, ast.Assign)]
    if not change.before and change.new:
        rebinds = [s for s in change.new.body if isinstance(s, ast.Assign)]
    if not (change.cell_id and (swapped or rebinds)):
        return
    known, at = flows(cells), [cell.id for cell in cells].index(change.cell_id)
    above = [cell for cell in cells[:at] if cell.id in known]
    for old, new in sorted(swapped):
        if "test" in old.lower() and "train" in new.lower() and "fit" not in change.source:
            yield change.concern(
                "other_data",
                f"The patch uses `{new}` in place of `{old}`, so it no longer looks at held-out data.",
            )
        elif (maker := next((c for c in reversed(above) if old in known[c.id].writes), None)) and (
            new in known[maker.id].reads
            and old not in known[maker.id].imports
            and old not in words_in(change.source)
        ):
            if made_from(maker.source, old, new):
                message = f"The patch reads `{new}` in place of `{old}`, and so skips what cell {maker.number} does to it."
                yield change.concern("other_data", message)
    for statement in rebinds:
        found = flow(ast.unparse(statement))
        for name in sorted(found.writes - found.reads):
            if (
                name
                not in known[change.failure.cell_id].reads | flow(change.failure.cell.source).reads
            ):
                continue
            steps = [
                c
                for c in upstream(change.failure.cells, change.failure.cell_id)
                if name in known[c.id].reads & (known[c.id].writes | known[c.id].mutates)
                and c in above
                and c.id not in {e.cell_id for e in change.patch.edits}
            ]
            is_load = any(called(n).startswith(("read_", "load")) for n in ast.walk(statement))
            if steps and is_load and not _repeats(change, steps[-1].source):
                message = f"The patch loads `{name}` afresh, and so loses what cell {steps[-1].number} does to it."
                yield change.concern("other_data", message)


def made_from(source: str, made: str, origin: str) -> bool:
    """Whether this code makes one variable out of the other."""
    return any(
        made in (found := flow(line)).writes and origin in found.reads
        for line in _statements(source)
    )


def _statements(source: str) -> list[str]:
    module = tree(source)
    return [ast.unparse(node) for node in module.body] if module else []


def _repeats(change: Change, source: str) -> bool:
    methods = set(re.findall(r"\.(\w+)\(", source))
    return bool(methods) and methods <= set(words_in(change.source))


def cuts_a_loop_short(change: Change) -> Iterator[Concern]:
    for statement in change.added_statements:
        if isinstance(statement, ast.Break) and not any(
            isinstance(n, ast.While) for n in change.around(statement)
        ):
            yield change.concern(
                "cut_short",
                "The patch adds a `break`, so the loop may stop before it has seen every item.",
            )
    for old, new in change.swaps:
        if old and new and called(new) == "min" and holds(new, old) and "len(" in ast.unparse(new):
            yield change.concern(
                "cut_short", f"{quoted(new)} stops at the shorter one, and leaves out the rest."
            )


def drops_a_condition(change: Change) -> Iterator[Concern]:
    """`elif test:` turned into `else:`, or a fixed answer for whatever no branch took."""
    for old, new in change.swaps:
        if (
            isinstance(old, ast.If)
            and not change.is_kept(old.test)
            and (new is None or not isinstance(new, ast.If))
        ):
            if any(change.is_kept(statement) for statement in old.body) and not _mends_bounds(
                change
            ):
                message = f"The patch drops the test {quoted(old.test)}, so that branch now also takes the cases that no test covered."
                yield change.concern("condition", message)
    for statement in change.added_statements if "NoneType" in change.failure.error.message else ():
        in_function = any(
            isinstance(n, ast.FunctionDef) and n.name in change.before
            for n in change.around(statement)
        )
        if (
            isinstance(statement, ast.Return)
            and is_literal(statement.value)
            and in_function
            and not _mends_bounds(change)
        ):
            yield change.concern(
                "condition",
                f"The patch answers {quoted(statement)} for every case that no test covers.",
            )


def _mends_bounds(change: Change) -> bool:
    return any(isinstance(new, ast.cmpop | ast.Compare) for _, new in change.swaps)


def mixes_and_with_or(change: Change) -> Iterator[Concern]:
    """`a | b & c` with no brackets, written by the patch, is often meant as `(a | b) & c`."""
    for node in change.new_nodes:
        if not (isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr)) or change.was_there(
            node
        ):
            continue
        for side, other in ((node.right, node.left), (node.left, node.right)):
            if (
                isinstance(side, ast.BinOp)
                and isinstance(side.op, ast.BitAnd)
                and not _is_bracketed(change, side)
            ):
                message = f"`&` binds tighter than `|`, so rows with {quoted(other, 50)} are taken whatever the other tests say."
                yield change.concern("precedence", f"{message} Add brackets to say which is meant.")
    for old, new in change.swaps:
        if isinstance(old, ast.BoolOp) and isinstance(new, ast.BinOp) and len(old.values) == 2:
            if isinstance(new.op, ast.BitOr if isinstance(old.op, ast.And) else ast.BitAnd):
                if not any(isinstance(value, ast.BoolOp) for value in old.values):
                    yield change.concern(
                        "condition", f"The patch swaps `and` and `or` in {quoted(new)}."
                    )


def _is_bracketed(change: Change, node: ast.BinOp) -> bool:
    lines = [line.encode() for line in change.source.splitlines()]
    before = b"".join([*lines[: node.lineno - 1], lines[node.lineno - 1][: node.col_offset]])
    end = (node.end_lineno or node.lineno) - 1
    after = b"".join([lines[end][node.end_col_offset :], *lines[end + 1 :]])
    return before.rstrip().endswith(b"(") and after.lstrip().startswith(b")")


def pads_to_fit(change: Change) -> Iterator[Concern]:
    if not _ABOUT_SIZE.search(change.failure.error.message):
        return
    for node in change.new_nodes:
        name = called(node) or getattr(getattr(node, "value", None), "attr", "")
        if isinstance(node, ast.Call | ast.Subscript) and name in _PADS & change.added:
            parts = node.args if isinstance(node, ast.Call) else [node.slice]
            parts = [item for part in parts for item in getattr(part, "elts", [part]) or [part]]
            pads = name in ("pad", "repeat", "tile", "resize") or any(map(is_made_up, parts))
        elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
            pads = any(
                isinstance(s, ast.List | ast.BinOp) and "[" in ast.unparse(s) and is_made_up(s)
                for s in (node.left, node.right)
            )
        else:
            pads = (
                isinstance(node, ast.keyword)
                and node.arg in ("prepend", "append")
                and node.arg in change.added
                and "nan" not in ast.unparse(node).lower()
            )
            pads = pads or (
                isinstance(node, ast.keyword) and node.arg == "append" and "append" in change.added
            )
        if pads and not change.was_there(node):
            message = f"{quoted(node)} pads the data until the sizes agree."
            yield change.concern(
                "padded",
                f"{message} Check that each value still stands beside its own row and column.",
            )


def softens_a_division(change: Change) -> Iterator[Concern]:
    for old, new in change.swaps:
        parent = change.parents.get(new) if new else None
        if (
            old
            and new
            and isinstance(parent, ast.BinOp)
            and isinstance(parent.op, ast.Div | ast.FloorDiv)
            and parent.right is new
        ):
            nudges = isinstance(new, ast.BinOp | ast.BoolOp) or called(new) in ("max", "maximum")
            if nudges and holds(new, old) and change.failure.error.name == "ZeroDivisionError":
                yield change.concern(
                    "altered",
                    f"The patch divides by {quoted(new)}, which makes up a result where the divisor is 0.",
                )


def fits_again(change: Change) -> Iterator[Concern]:
    """Fitting on the data that was to be transformed or predicted."""
    for node in change.new_nodes if change.added & FIT else ():
        if not (
            isinstance(node, ast.Call) and called(node) in FIT and node.args
        ) or change.was_there(node):
            continue
        was_applied = any(
            called(old) in ("transform", "predict", "score")
            and shape(getattr(old, "args", [])[:1]) == shape(node.args[:1])
            for old in change.old_nodes
        )
        name = (place(getattr(node.func, "value", node)) or ("",))[0]
        fitted = (
            [c for c in change.failure.cells if re.search(rf"\b{name}\b[^\n]*\.fit", c.source)]
            if name
            else []
        )
        same = any(ast.unparse(node).partition("(")[2] in cell.source for cell in fitted)
        if (was_applied and fitted and not same) or re.search(
            "test|valid", ast.unparse(node.args[0]), re.I
        ):
            yield change.concern(
                "refit",
                f"{quoted(node)} fits on the data that it is applied to, not on the training data.",
            )
        elif fitted and not same and change.failure.error.name == "NotFittedError":
            yield change.concern(
                "refit", f"{quoted(node)} fits otherwise than cell {fitted[0].number} does."
            )


def silences_warnings(change: Change) -> Iterator[Concern]:
    if change.added & {
        "filterwarnings",
        "simplefilter",
        "seterr",
        "errstate",
        "chained_assignment",
    }:
        yield change.concern(
            "warning", "The patch silences warnings, which may be about its values."
        )
