"""Values that do not fit the table, or the names, that they are given to."""

from __future__ import annotations

import ast

from ..findings import Ask, Findings, Suggestion
from ..nodes import (
    alike,
    argument,
    callee,
    literal,
    names_in,
    receiver,
    root,
    shown,
    string,
    suffix,
    wrap,
)
from ..origins import Step, calls_behind, feeding, made, steps_in
from ..plugin import repair
from ..scene import Scene

_AGGREGATES = (
    "mean",
    "sum",
    "count",
    "max",
    "min",
    "median",
    "std",
    "size",
    "nunique",
    "first",
    "last",
)


@repair(
    "ValueError",
    r"all scalar values|Shape of passed values|columns passed|same length|Length mismatch",
    order=52,
)
async def table_from_the_wrong_shape(scene: Scene) -> Findings:
    """data in the wrong shape for `DataFrame`"""
    call, source = scene.call, scene.source
    if not call or callee(call) != "DataFrame" or not (data := argument(call, "data", 0)):
        return
    text, columns = source.operand(data), argument(call, "columns")
    if "scalar" in scene.error.message:
        keys = set(await scene.evaluate(f"list({text})") or ())
        used = {
            string(node)
            for each in scene.documents
            for node in each.walk(ast.Constant)
            if isinstance(outer := each.parent(node), ast.Subscript)
            and not alike(outer.value, data)
        }
        cause = f"{shown(data)} has one value for each key, so its shape as a table is open."
        if columns:
            yield Suggestion(cause, source.replace(data, f"list({text}.items())"))
        yield Suggestion(
            cause,
            *wrap(source, data, "[", "]"),
            doubt="" if keys & used else "This makes one row, with a column for each key.",
        )
    elif columns and await scene.evaluate(
        f"len({text}) == len({source.of(columns)}) and not isinstance({text}, dict)"
    ):
        flat = await scene.evaluate(
            f"isinstance(list({text})[0], str) or not hasattr(list({text})[0], '__len__')"
        )
        if flat:
            yield Suggestion(
                "The data is one row, so it needs a list around it.", *wrap(source, data, "[", "]")
            )
        else:
            uneven = await scene.evaluate(f"len(set(map(len, {text}))) > 1")
            yield Suggestion(
                "The data has a list for each column, not for each row.",
                source.replace(data, f"list(zip(*{text}))"),
                doubt="The lists differ in length, and are cut to the shortest." if uneven else "",
            )
    elif lengths := await scene.evaluate(f"{{k: len(v) for k, v in {text}.items()}}"):
        cause = (
            "The columns have different lengths: "
            f"{', '.join(f'{shown(k)} {n}' for k, n in lengths.items())}."
        )
        pandas = ast.unparse(receiver(call) or call)
        padded = f"{{key: {pandas}.Series(values) for key, values in {text}.items()}}"
        choice = Suggestion(
            cause, source.replace(data, padded), label="They are separate lists: pad the short ones"
        )
        yield Ask(
            cause,
            "Padding would pair the wrong values if one is missing in the middle. Which "
            "are missing?",
            choice,
        )


@repair(
    "ValueError|TypeError",
    r"identically-labeled|Length of values|incompatible index|broadcast|Lengths must match",
    order=48,
)
async def group_result_against_rows(scene: Scene) -> Findings:
    """one value for each group, used where each row needs one"""
    node, source = scene.node, scene.source
    statement = scene.statement
    match node:
        case ast.Compare(left=left, comparators=[right]) | ast.BinOp(left=left, right=right):
            sides = [left, right]
        case _:
            sides = [statement.value] if isinstance(statement, ast.Assign) else []
    for side in sides:
        inner = side.value if isinstance(side, ast.Attribute) and side.attr == "values" else side
        inner = receiver(inner) or inner if callee(inner) in ("to_numpy", "tolist") else inner
        document, origin = made(scene, inner)
        groups = [
            call
            for call in document.walk(ast.Call, origin)
            if callee(call) == "groupby" and call.args
        ]
        if (
            not groups
            or not isinstance(origin, ast.Call)
            or not isinstance(origin.func, ast.Attribute)
        ):
            continue
        cause = f"{shown(inner)} has one value for each group, not for each row."
        table, key = document.of(receiver(groups[0]) or origin), groups[0].args[0]
        others = [each for each in sides if each is not side] or getattr(statement, "targets", [])
        doubt = ""
        if any(root(each) != root(groups[0]) for each in others):
            doubt = f"Each row takes the group of the row of {shown(table)} that has its label."
        if callee(origin) == "apply" and origin is inner:
            yield Suggestion(
                "`apply` puts the group's key into the index.",
                source.set_keyword(groups[0], "group_keys", "False"),
            )
        elif callee(origin) in _AGGREGATES and origin is not inner and string(key):
            text = f"{table}[{document.of(key)}].map({source.of(inner)})"
            yield Suggestion(cause, source.replace(side, text), doubt=doubt)
        elif callee(origin) in _AGGREGATES:
            given = [literal(callee(origin)), *map(document.of, (*origin.args, *origin.keywords))]
            text = f"{document.of(origin.func.value)}.transform({', '.join(given)})"
            yield Suggestion(cause, source.replace(side, text), doubt=doubt)
        elif callee(receiver(origin)) == "rolling" and origin is inner:
            yield Suggestion(
                "`rolling` puts the group's key into the index.",
                suffix(source, side, ".droplevel(0)"),
            )


@repair("ValueError", r"identically-labeled", order=54)
async def same_labels_in_another_order(scene: Scene) -> Findings:
    """a comparison of columns whose labels are in another order"""
    match scene.node:
        case ast.Compare(left=left, comparators=[right]):
            first, second = scene.source.operand(left), scene.source.operand(right)
        case _:
            return
    if await scene.evaluate(
        f"{first}.index.is_unique and sorted({first}.index) == sorted({second}.index)"
    ):
        cause = "The two sides have the same labels in another order."
        numbered = await scene.evaluate(
            f"{first}.index.dtype.kind == 'i' and not {first}.index.name"
        )
        doubt = (
            "Rows are paired by their old row numbers, not by their present order."
            if numbered
            else ""
        )
        yield Suggestion(cause, suffix(scene.source, right, f".reindex_like({first})"), doubt=doubt)
    yield Ask(
        "The two sides have different row labels.",
        "Should rows be matched by position, or by which key?",
    )


@repair(
    "ValueError|InvalidIndexError",
    r"duplicate labels|duplicate axis|uniquely valued Index",
    order=50,
)
async def repeated_row_labels(scene: Scene) -> Findings:
    """row labels that repeat after `concat` or `explode`"""
    # Numbering only the values anew would put each on the row that happens to have its number.
    target = scene.statement.targets[0] if isinstance(scene.statement, ast.Assign) else None
    table = target.value if isinstance(target, ast.Subscript) else None
    for step, call in calls_behind(scene, table, "concat", "explode"):
        if not argument(call, "ignore_index") and not argument(call, "axis"):
            numbered = await scene.evaluate(
                f"(i := {ast.unparse(call)}.index).dtype.kind == 'i' and i.name is None and "
                "not i.is_unique"
            )
            if numbered:
                cause = f"After {shown(callee(call))}, several rows have the same number."
                edit = step.with_keyword(call, "ignore_index", "True")
                yield Suggestion(cause, edit, doubt=_needs_old_numbers(scene, step, call))


def _needs_old_numbers(scene: Scene, origin: Step, call: ast.Call) -> str:
    """A doubt, if code finds its way back to the first table by the row numbers."""
    sources = names_in(call) - {origin.name, "pd"}
    for step in (step for document in scene.documents for step in steps_in(document)):
        words = {getattr(node, "attr", "") or getattr(node, "arg", "") for node in step.nodes}
        aligns = step.changes - step.binds and step.reads & sources
        by_label = words & {"index", "level", "left_index", "right_index"}
        if step != origin and origin.name in step.reads and (aligns or by_label):
            return f"{shown(step.statement)} may rely on the old row numbers."
    return ""


def _is_numbered_anew(scene: Scene, short: ast.expr, long: ast.expr) -> bool:
    """Whether one side got its row numbers in a step that the other did not go through."""

    def numberings(side: ast.expr) -> set[ast.AST]:
        earlier = [node for step in feeding(scene, side)[1:] for node in step.nodes]
        return {
            node
            for node in (*ast.walk(side), *earlier)
            if callee(node) in ("Series", "DataFrame", "merge", "read_csv", "read_excel")
            or getattr(node, "arg", "") == "ignore_index"
        }

    return bool(calls_behind(scene, short, "reset_index") or numberings(short) - numberings(long))


@repair(
    "ValueError|IndexError|IndexingError",
    r"Length of values|Item wrong length|samples|Unalignable|wrong length|same size"
    r"|same first dimension",
    order=56,
)
async def only_one_side_filtered(scene: Scene) -> Findings:
    """rows that were filtered on one side only"""
    node, source = scene.node, scene.source
    statement = scene.statement
    if (
        isinstance(node, ast.Subscript)
        and isinstance(node.ctx, ast.Store)
        and isinstance(statement, ast.Assign)
    ):
        table, length = source.of(node.value), (await scene.describe(statement.value)).shape
        if isinstance(statement.value, ast.Attribute) and statement.value.attr == "values":
            text = source.of(statement.value.value)
            if await scene.evaluate(f"({text}).index.isin({table}.index).all()"):
                yield Suggestion(
                    "`.values` drops the labels that say which rows these are.",
                    source.replace(statement.value, text),
                    doubt="The other rows get NaN.",
                )
        for name in dict.fromkeys(
            n for step in feeding(scene, statement.value) for n in sorted(step.reads)
        ):
            if length and await scene.evaluate(
                f"len({name}) == n and {name}.index.isin({table}.index).all()", n=length[0]
            ):
                cause = (
                    f"The values are for the rows of {shown(name)}, which has fewer than "
                    f"{shown(table)}."
                )
                change = source.replace(node, f"{table}.loc[{name}.index, {source.of(node.slice)}]")
                yield Suggestion(cause, change, doubt="The other rows get NaN.")
                return
    elif isinstance(node, ast.Call) and len(node.args) >= 2:
        for short, long in (node.args[:2], node.args[1::-1]):
            a, b = source.operand(short), source.operand(long)
            test = (
                f"len({a}) < len({b}) and {b}.index.is_unique and {a}.index.isin({b}.index).all()"
            )
            if await scene.evaluate(test):
                reset = _is_numbered_anew(scene, short, long)
                doubt = (
                    "The rows are paired by their labels, which have been renumbered."
                    if reset
                    else ""
                )
                yield Suggestion(
                    f"Rows were removed from {shown(short)} but not from {shown(long)}.",
                    suffix(source, long, f".loc[{a}.index]"),
                    doubt=doubt,
                )


@repair("ValueError", r"Expected axis has (\d+) elements, new values have (\d+)")
async def saved_index_read_as_a_column(scene: Scene) -> Findings:
    """a saved index that came back as one more column"""
    for step, call in calls_behind(scene, None, "read_csv"):
        first = await scene.evaluate(f"{step.name}.columns[0]") if step.name else None
        if first == "Unnamed: 0" and int(scene.match[1]) == int(scene.match[2]) + 1:
            edit = step.with_keyword(call, "index_col", "0")
            yield Suggestion("The file's first column is an index that was saved with it.", edit)
