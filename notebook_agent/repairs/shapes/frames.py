"""Values that do not fit the table, or the names, that they are given to."""

from __future__ import annotations

import ast

from ...analysis.source import Change
from ..findings import Ask, Findings, Suggestion
from ..nodes import argument, callee, listed, receiver, shown, string, suffix, wrap
from ..origins import calls_behind, feeding, made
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
            if isinstance(each.parent(node), ast.Subscript)
        }
        cause = f"{shown(data)} has one value for each key, so its shape as a table is open."
        if columns:
            yield Suggestion(cause, source.replace(data, f"list({text}.items())"))
        yield Suggestion(
            cause,
            *wrap(source, data, "[", "]"),
            doubt="" if keys & used else "This makes one row, with a column for each key.",
        )
    elif columns and await scene.evaluate(f"len({text}) == len({source.of(columns)})"):
        flat = await scene.evaluate(
            f"isinstance(list({text})[0], str) or not hasattr(list({text})[0], '__len__')"
        )
        if flat:
            yield Suggestion(
                "The data is one row, so it needs a list around it.", *wrap(source, data, "[", "]")
            )
        else:
            yield Suggestion(
                "The data has a list for each column, not for each row.",
                source.replace(data, f"list(zip(*{text}))"),
            )
    elif lengths := await scene.evaluate(f"{{k: len(v) for k, v in {text}.items()}}"):
        cause = (
            "The columns have different lengths: "
            f"{', '.join(f'{shown(k)} {n}' for k, n in lengths.items())}."
        )
        padded = f"{{key: {ast.unparse(receiver(call) or call)}.Series(values) for key, values in {text}.items()}}"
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
    statement = source.statement(node) if node else None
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
        if callee(origin) == "apply" and origin is inner:
            yield Suggestion(
                "`apply` puts the group's key into the index.",
                source.set_keyword(groups[0], "group_keys", "False"),
            )
        elif callee(origin) in _AGGREGATES and origin is not inner and string(key):
            yield Suggestion(
                cause, source.replace(side, f"{table}[{document.of(key)}].map({source.of(inner)})")
            )
        elif callee(origin) in _AGGREGATES:
            yield Suggestion(
                cause,
                source.replace(
                    side, f'{document.of(origin.func.value)}.transform("{callee(origin)}")'
                ),
            )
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
        yield Suggestion(cause, suffix(scene.source, right, f".reindex_like({first})"))
    yield Ask(
        "The two sides have different row labels.",
        "Should rows be matched by position, or by which key?",
    )


@repair("ValueError", r"Columns must be same length|too many values to unpack", order=50)
async def split_into_too_many(scene: Scene) -> Findings:
    """text that splits into more parts than there are names"""
    statement = scene.source.statement(scene.node) if scene.node else None
    match statement:
        case ast.Assign(
            targets=[ast.Tuple(elts=names) | ast.Subscript(slice=ast.List(elts=names))],
            value=ast.Call() as call,
        ):
            source, count = scene.source, len(names) - 1
        case _:
            return
    if (
        callee(call) != "split"
        or call.args[1:]
        or argument(call, "n")
        or not isinstance(call.func, ast.Attribute)
    ):
        return
    in_pandas = getattr(call.func.value, "attr", "") == "str"
    changes = [source.add_argument(call, f"{'n' if in_pandas else 'maxsplit'}={count}")]
    changes += [source.set_keyword(call, "expand", "True")] * (
        in_pandas and not argument(call, "expand")
    )
    if in_pandas and await scene.evaluate(
        f"{ast.unparse(call.func)}({', '.join(map(ast.unparse, call.args))}).str.len().max()"
    ) == len(names):
        yield Suggestion(
            "`split` gives one column of lists unless it is told to expand them.", *changes[1:]
        )
        return
    # The free text is on the side where the parts are not numbers or codes like the regular rows'.
    last = (
        await scene.evaluate(
            f"v = {ast.unparse(call.func.value).removesuffix('.str')}\n[v] if isinstance(v, "
            "str) else list(v.dropna()[:200])"
        )
        or []
    )
    separator = string(call.args[0]) if call.args else None
    tails = [text.strip().rsplit(separator, 1)[-1].strip() for text in last]
    from_right = count == 1 and all(
        tail.replace(".", "").isdigit() or tail.isupper() for tail in tails
    )
    changes += [source.rename(call.func, "rsplit")] * from_right
    doubt = f"The extra separators are left in the {'first' if from_right else 'last'} part."
    yield Suggestion(
        f"Some of the text splits into more than {len(names)} parts.", *changes, doubt=doubt
    )


@repair("ValueError|TypeError", r"values to unpack|unpack non-iterable", order=52)
async def unpacking_the_wrong_thing(scene: Scene) -> Findings:
    """a loop or an assignment with the wrong number of names"""
    source, outer = scene.source, list(scene.source.ancestors(scene.node)) if scene.node else []
    loops = [
        loop
        for node in outer
        for loop in ([node] if isinstance(node, ast.For) else getattr(node, "generators", ()))
    ]
    for loop in (loop for loop in loops[:1] if isinstance(loop.target, ast.Tuple)):
        items = await scene.describe(loop.iter)
        if isinstance(loop.iter, ast.Tuple):
            yield Suggestion(
                "Going through lists side by side needs `zip`.",
                source.replace(loop.iter, f"zip({', '.join(map(source.of, loop.iter.elts))})"),
            )
        elif items.is_a("dict", "Series", "DataFrame"):
            method = ".iterrows()" if items.is_a("DataFrame") else ".items()"
            yield Suggestion(
                f"A loop over {shown(loop.iter)} gives single items, and pairs need `{method}`.",
                suffix(source, loop.iter, method),
            )
        elif callee(loop.iter) == "enumerate" and len(loop.target.elts) > 2:
            start, end = source.span(loop.target.elts[1])[0], source.span(loop.target.elts[-1])[1]
            yield Suggestion(
                "`enumerate` gives a count and one item.",
                Change(start, start, "("),
                Change(end, end, ")"),
            )
        elif "non-iterable" in scene.error.message and ast.unparse(loop.target.elts[0]) in (
            "i",
            "j",
            "idx",
            "index",
            "n",
        ):
            yield Suggestion(
                "A count beside each item needs `enumerate`.",
                *wrap(source, loop.iter, "enumerate("),
            )
    match outer and source.statement(outer[0]):
        case ast.Assign(targets=[ast.Tuple(elts=names) as target], value=value):
            result = await scene.describe(value)
            size = await scene.evaluate(f"len({ast.unparse(value)})") or 0
            if result.is_a("ndarray") and result.shape and result.shape[1:] == (len(names),):
                yield Suggestion(
                    "An array unpacks by rows, and columns were meant.", suffix(source, value, ".T")
                )
            elif result.module.startswith("scipy") and size > len(names):
                end = source.span(names[-1])[1]
                fields = await scene.evaluate(f"{ast.unparse(value)}._fields") or []
                doubt = (
                    f"{shown(target)} take the first of "
                    f"{listed(fields, most=8) or 'its results'}, in that order."
                )
                yield Suggestion(
                    f"{shown(callee(value))} gives {size} results.",
                    Change(end, end, ", *_"),
                    doubt=doubt,
                )


@repair(
    "ValueError|IndexError|JSONDecodeError",
    r"not enough values|index out of range|: '(?:\\n)?'$|Expecting value",
    order=47,
)
async def blank_line(scene: Scene) -> Findings:
    """a blank line in text that is read line by line"""
    source = scene.source
    for outer in source.ancestors(scene.node) if scene.node else ():
        for loop in [outer] if isinstance(outer, ast.For) else getattr(outer, "generators", ())[:1]:
            name = ast.unparse(loop.target)
            item = await scene.evaluate(name) if isinstance(loop.target, ast.Name) else None
            lines = calls_behind(
                scene, loop.iter, "open", "splitlines", "readlines", "read_text", "read"
            )
            if (item == [] or (isinstance(item, str) and not item.strip())) and (
                lines or "\\n" in ast.unparse(loop.iter)
            ):
                test = name if item == [] else f"{name}.strip()"
                if isinstance(loop, ast.For):
                    change = source.insert_before(loop.body[0], f"if not {test}:\n    continue")
                else:
                    change = wrap(source, loop.iter, "", f" if {test}")[1]
                yield Suggestion("The text has a blank line, which holds no record.", change)


@repair(
    "ValueError|InvalidIndexError",
    r"duplicate labels|duplicate axis|uniquely valued Index",
    order=50,
)
async def repeated_row_labels(scene: Scene) -> Findings:
    """row labels that repeat after `concat` or `explode`"""
    for step, call in calls_behind(scene, None, "concat", "explode"):
        if not argument(call, "ignore_index") and not argument(call, "axis"):
            numbered = await scene.evaluate(
                f"(i := {ast.unparse(call)}.index).dtype.kind == 'i' and i.name is None and "
                "not i.is_unique"
            )
            if numbered:
                cause = f"After {shown(callee(call))}, several rows have the same number."
                yield Suggestion(
                    cause,
                    step.document.change(step.document.set_keyword(call, "ignore_index", "True")),
                )


@repair(
    "ValueError|IndexError|IndexingError",
    r"Length of values|Item wrong length|samples|Unalignable|wrong length|same size"
    r"|same first dimension",
    order=56,
)
async def only_one_side_filtered(scene: Scene) -> Findings:
    """rows that were filtered on one side only"""
    node, source = scene.node, scene.source
    statement = source.statement(node) if node else None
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
                reset = calls_behind(scene, short, "reset_index")
                doubt = "The rows are paired by their labels, which have been renumbered." * bool(
                    reset
                )
                yield Suggestion(
                    f"Rows were removed from {shown(short)} but not from {shown(long)}.",
                    suffix(source, long, f".loc[{a}.index]"),
                    doubt=doubt,
                )
