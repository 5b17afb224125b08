"""Missing values where there can be none."""

from __future__ import annotations

import ast

from ...analysis.source import Change
from ..findings import Ask, Findings, Suggestion
from ..nodes import (
    callee,
    listed,
    literal,
    loops_around,
    receiver,
    root,
    shown,
    string,
    suffix,
)
from ..origins import bindings, calls_behind, feeding, steps_in
from ..plugin import repair
from ..scene import Scene
from ..tables import labels_of, texts_of

_NOT_FINITE = r"non-finite|NaN|\bnans?\b|NAType|NA / NaN|missing values|infs"


@repair("IntCastingNaNError|ValueError|TypeError|MissingDataError", _NOT_FINITE, order=48)
async def mapping_misses_values(scene: Scene) -> Findings:
    """a mapping that leaves some values out"""
    for step, call in calls_behind(scene, None, "map"):
        column, document = receiver(call), step.document
        if column is None or not call.args:
            continue
        table, texts = await labels_of(scene, call.args[0]), await texts_of(scene, column)
        if not table or not texts or not (left := [t for t in texts.values if t not in table.keys]):
            continue
        case = next(
            (
                m
                for m in ("lower", "upper", "title")
                if all(getattr(k, m)() == k for k in table.names)
            ),
            "",
        )
        tidy = {text: getattr(text.strip(), case or "strip")() for text in left}
        steps = ".str.strip()" if any(text != text.strip() for text in left) else ""
        steps += f".str.{case}()" * any(text.strip() != new for text, new in tidy.items())
        rest = sorted({new for new in tidy.values() if new not in table.keys})
        stands_for = {
            text: [
                key
                for key in table.names
                if text and (key.startswith(text) or text.startswith(key))
            ]
            for text in rest
        }
        cause = f"The mapping has no entry for {listed(left)}, so they became NaN."
        if any(len(keys) != 1 for keys in stands_for.values()):
            yield Ask(cause, f"What should {listed(rest)} map to?")
            return
        short = {text: keys[0] for text, keys in stands_for.items()}
        steps += f".replace({literal(short)})" if short else ""
        doubt = " ".join(
            f"{shown(text)} is taken to mean {shown(key)}." for text, key in short.items()
        )
        yield Suggestion(cause, document.change(suffix(document, column, steps)), doubt=doubt)


@repair("IntCastingNaNError|ValueError|TypeError", _NOT_FINITE, order=52)
async def gaps_in_whole_numbers(scene: Scene) -> Findings:
    """missing values in a column made into integers"""
    call, column = scene.call, receiver(scene.call)
    if not call or column is None or callee(call) != "astype" or not call.args:
        return
    text = scene.source.operand(column)
    if await scene.evaluate(f"({text}.dropna().astype(float) % 1 == 0).all(axis=None)"):
        count = await scene.evaluate(f"{text}.isna().to_numpy().sum()")
        cause = "`int` cannot hold missing values, and pandas' `Int64` can."
        doubt = f"{count} missing values stay missing. If they mean zero, fill them first."
        yield Suggestion(cause, scene.source.replace(call.args[0], '"Int64"'), doubt=doubt)


@repair("AttributeError|TypeError|ValueError", r"\bfloat\b|NoneType|NAType|of NA is", order=54)
async def gap_passed_to_a_function(scene: Scene) -> Findings:
    """a missing value passed to a function that expects text"""
    for outer in (scene, *scene.callers):
        call, column = outer.call, receiver(outer.call)
        if not call or column is None or callee(call) not in ("apply", "map") or call.keywords:
            continue
        text = outer.source.operand(column)
        if (await outer.describe(column)).is_a("Series") and await outer.evaluate(
            f"{text}.isna().any()"
        ):
            assert isinstance(call.func, ast.Attribute)
            changes = (
                outer.source.rename(call.func, "map"),
                outer.source.set_keyword(call, "na_action", '"ignore"'),
            )
            cause = f"{shown(column)} has missing values, which reach the function as NaN."
            doubt = (
                "Missing values are passed over and stay missing. They may need a value of "
                "their own."
            )
            yield Suggestion(cause, outer.source.change(*changes), doubt=doubt)


@repair(
    "ValueError|TypeError", r"Cannot mask with non-boolean|bad operand type for unary ~", order=50
)
async def gaps_in_a_mask(scene: Scene) -> Findings:
    """missing values in a test on text"""
    for step, call in calls_behind(scene, None, "contains", "startswith", "endswith", "match"):
        edit = step.with_keyword(call, "na", "False")
        yield Suggestion(
            "The test gives NaN where the text is missing, and those do not match.", edit
        )


@repair(
    "ValueError|MissingDataError|LinAlgError",
    rf"contains? (?:{_NOT_FINITE}|inf)|SVD did not converge",
    order=60,
)
async def gaps_in_a_model(scene: Scene) -> Findings:
    """missing values in what a model is given"""
    if not scene.call:
        return
    steps = feeding(scene)
    used = {string(node) for step in steps for node in step.nodes}
    for name in dict.fromkeys(name for step in reversed(steps) for name in sorted(step.reads)):
        gaps = await scene.evaluate(f"[c for c in {name}.columns if {name}[c].isna().any()]") or []
        gaps = [label for label in gaps if label in used] or gaps
        users = [
            step for step in reversed(steps) if name in step.reads and name not in step.changes
        ]
        if not gaps or not users or not bindings(scene, name):
            continue
        lost, rows = await scene.evaluate(
            f"[{name}[gaps].isna().any(axis=1).sum(), len({name})]", gaps=gaps
        )
        cause = f"{listed(gaps)} has missing values, which {shown(callee(scene.call))} cannot take."
        yield cause
        first = users[0]
        edit = first.preceded_by(f"{name} = {name}.dropna(subset={literal(gaps)})")
        doubt = (
            f"This leaves out {lost} of {rows} rows. If the gaps have a meaning, fill them instead."
        )
        if callee(scene.call) not in ("predict", "transform") and 2 * lost < rows:
            yield Suggestion(cause, edit, doubt=doubt)
        yield Ask(
            cause,
            "What should be done with those rows?",
            Suggestion(cause, edit, label="Leave them out"),
        )
        return


@repair(
    "ValueError|TypeError|IndexError", r"(?i)length|same size|samples|shape|dimension", order=44
)
async def gaps_dropped_separately(scene: Scene) -> Findings:
    """columns whose missing values were dropped one by one"""
    found = [(step, call) for step, call in calls_behind(scene, None, "dropna") if not call.args]
    columns = [
        (step, call, c) for step, call in found if isinstance(c := receiver(call), ast.Subscript)
    ]
    tables = {root(column) for _, _, column in columns}
    if len(tables) != 1 or not scene.call:
        return
    (table,) = tables
    steps = [s for s in feeding(scene) if table not in s.changes]
    picks = [
        (s, n)
        for s in steps
        for n in s.nodes
        if isinstance(n, ast.Subscript) and ast.unparse(n.value) == table
    ]
    labels = [
        label for _, pick in reversed(picks) for label in map(string, ast.walk(pick.slice)) if label
    ]
    subset = f".dropna(subset={literal(list(dict.fromkeys(labels)))})"
    if len(picks) < 2:
        return
    first = picks[-1][0]
    name = f"{table}_complete"
    edits = [first.preceded_by(f"{name} = {table}{subset}")]
    edits += [step.replacing(pick.value, name) for step, pick in picks]
    for step, call, column in columns:
        edits.append(
            step.document.change(
                Change(step.document.span(column)[1], step.document.span(call)[1], "")
            )
        )
    cause = "Dropping missing values from each column alone leaves them unpaired."
    shortened, doubt = {step.name for step, _ in picks} - {""}, ""
    for step in (step for document in scene.documents for step in steps_in(document)):
        is_apart = step not in steps or isinstance(step.statement, ast.Expr)
        if is_apart and step != steps[0] and len(alone := step.reads & shortened) == 1:
            doubt = f"{listed(alone)} loses rows for {shown(step.statement)} too."
    yield Suggestion(cause, *edits, doubt=doubt)


@repair(
    "TypeError",
    r"(?:NoneType|'float').*(?:'str'|'int'|'float')|(?:'str'|'int'|'float').*(?:NoneType"
    r"|'float')|str instance, float",
    order=62,
)
async def gaps_among_items(scene: Scene) -> Findings:
    """missing values among items that are sorted, added or joined"""
    call, source = scene.call, scene.source
    if not call or not call.args or callee(call) not in ("sorted", "join", "max", "min", "sum"):
        return
    items = call.args[0]
    column = receiver(items) if callee(items) in ("unique", "tolist") else items
    cause = f"{shown(items)} has missing values."
    doubt = "The missing values are left out here, but any count of the items still includes them."
    if column and await scene.evaluate(f"{source.operand(column)}.isna().any()"):
        yield Suggestion(cause, suffix(source, column, ".dropna()"), doubt=doubt)
    elif isinstance(items, ast.Name) and await scene.evaluate(f"None in {items.id}"):
        code = f"{items.id} = [item for item in {items.id} if item is not None]"
        for step in bindings(scene, items.id)[:1]:
            if isinstance(step.value, ast.List) and step.value.elts:
                doubt = "The missing values are left out. If they mean zero, fill them instead."
                yield Suggestion(cause, step.followed_by(code), doubt=doubt)


@repair("TypeError|AttributeError", r"'(?:float|NoneType|NAType)'", order=60)
async def gap_in_a_loop_over_a_column(scene: Scene) -> Findings:
    """a missing value met in a loop over a column of text"""
    source = scene.source
    for loop in loops_around(source, scene.node):
        texts = await texts_of(scene, loop.iter)
        if texts and texts.gaps and (await scene.describe(loop.iter)).is_a("Series"):
            doubt = "Rows with no value get no turn, so the results may be fewer than the rows."
            change = suffix(source, loop.iter, ".dropna()")
            yield Suggestion(f"{shown(loop.iter)} has missing values.", change, doubt=doubt)
