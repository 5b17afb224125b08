"""What a model or a transformer is given, in the wrong shape."""

from __future__ import annotations

import ast

from ..document import Document
from ..findings import Ask, Findings, Suggestion
from ..nodes import (
    alike,
    append,
    argument,
    callee,
    listed,
    receiver,
    shown,
    string,
    suffix,
    wrap,
)
from ..origins import calls_behind, feeding, made, path
from ..plugin import repair
from ..scene import Scene

_FEATURES = (
    r"features, but|feature names|non-broadcastable output|could not be broadcast|not aligned"
)


@repair("ValueError", r"Expected 2D array|2-dimensional container|must be 2.dimensional", order=48)
async def one_dimensional_input(scene: Scene) -> Findings:
    """one-dimensional input to a model"""
    call, source = scene.call, scene.source
    for given in call.args[:2] if call else ():
        value = await scene.describe(given)
        is_number = value.is_a("int", "float", "number")
        if not is_number and (len(value.shape or ()) != 1 or value.is_a("str")):
            continue
        model = ast.unparse(receiver(call) or given)
        wanted = await scene.evaluate(f"{model}.n_features_in_") if "fit" not in callee(call) else 1
        one_sample = wanted not in (None, 1) and value.shape == (wanted,)
        cause = (
            f"{shown(callee(call))} takes a table with a row for each sample, and "
            f"{shown(given)} is flat."
        )
        if is_number:
            changes = wrap(source, given, "[[", "]]")
        elif one_sample and value.is_a("Series"):
            changes = [suffix(source, given, ".to_frame().T")]
        elif one_sample:
            changes = wrap(source, given, "[", "]")
        elif isinstance(given, ast.Subscript) and string(given.slice) and value.is_a("Series"):
            changes = wrap(source, given.slice, "[", "]")
        elif value.is_a("Series", "ndarray"):
            changes = [
                suffix(source, given, ".to_frame()" if value.is_a("Series") else ".reshape(-1, 1)")
            ]
        else:
            changes = [source.replace(given, f"[[item] for item in {source.of(given)}]")]
        yield Suggestion(cause, *changes)
        return


@repair(
    "ValueError|TypeError",
    r"inconsistent numbers of samples|Expected 2D|2-dimensional|Length of values|same size"
    r"|Number of labels|Unknown label|mix of",
    order=42,
)
async def split_unpacked_in_wrong_order(scene: Scene) -> Findings:
    """the results of `train_test_split` in the wrong order"""
    for step, call in calls_behind(scene, None, "train_test_split"):
        match step.statement:
            case ast.Assign(targets=[ast.Tuple(elts=[_, second, third, _])]) if len(call.args) == 2:
                document = step.document
                if (
                    "train" in ast.unparse(second).lower()
                    and "train" not in ast.unparse(third).lower()
                ):
                    changes = (
                        document.replace(second, document.of(third)),
                        document.replace(third, document.of(second)),
                    )
                    cause = (
                        "`train_test_split` gives both parts of the first input before those "
                        "of the second."
                    )
                    yield Suggestion(cause, document.change(*changes))


@repair("ValueError", r"inconsistent numbers of samples|could not be broadcast|same size", order=52)
async def parts_of_different_splits(scene: Scene) -> Findings:
    """training data paired with test data"""
    splits = [step for step, _ in calls_behind(scene, None, "train_test_split")]
    targets = getattr(splits[0].statement, "targets", [None])[0] if splits else None
    if not isinstance(targets, ast.Tuple) or len(targets.elts) != 4 or not scene.call:
        return
    x_train, x_test, y_train, y_test = map(ast.unparse, targets.elts)
    whole = [ast.unparse(each) for each in splits[0].calls("train_test_split")[0].args]
    fitting = callee(scene.call) == "fit"
    swaps = {x_test: x_train, y_test: y_train} if fitting else {x_train: x_test, y_train: y_test}
    swaps |= dict(zip(whole, (x_train, y_train) if fitting else (x_test, y_test), strict=False))
    for step in feeding(scene):
        is_failing = step.statement is scene.statement
        for call in [scene.call] if is_failing else step.calls("predict", "predict_proba"):
            for name in (n for n in step.document.walk(ast.Name, call) if n.id in swaps):
                cause = (
                    f"{shown(name)} is not from the same part of the split as the rest of "
                    "this call."
                )
                doubt = (
                    f"This takes the {'training' if fitting else 'test'} part to be the one "
                    "that was meant."
                )
                yield Suggestion(cause, step.replacing(name, swaps[name.id]), doubt=doubt)


def _table_behind(scene: Scene, home: Document, given: ast.expr) -> tuple[Document, ast.expr]:
    """`table` for an array that is `table.values`. Anything else stands for itself."""
    document, origin = made(scene, given) if isinstance(given, ast.Name) else (home, given)
    match origin:
        case ast.Attribute(attr="values", value=table):
            return document, table
        case ast.Call(func=ast.Attribute(attr="to_numpy", value=table)):
            return document, table
    return home, given


@repair("ValueError", _FEATURES, order=48)
async def new_data_not_prepared(scene: Scene) -> Findings:
    """new data that was not prepared as the training data was"""
    call, source = scene.call, scene.source
    if (
        not call
        or not call.args
        or (model := receiver(call)) is None
        or callee(call) == "inverse_transform"
    ):
        return
    given, name = call.args[0], ast.unparse(model)
    fits = [(s, c) for s in path(scene) for c in s.calls("fit_transform", "fit") if receiver(c)]
    for step, again in calls_behind(scene, given, "fit_transform"):
        owner = ast.unparse(receiver(again) or again)
        if sum(ast.unparse(receiver(c) or c) == owner for _, c in fits) > 1 and isinstance(
            again.func, ast.Attribute
        ):
            first = next(s for s, c in fits if ast.unparse(receiver(c) or c) == owner)
            cause = (
                f"`fit_transform` fitted {shown(owner)} anew, where the new data needs only "
                "`transform`."
            )
            edit = step.document.change(step.document.rename(again.func, "transform"))
            yield Suggestion(cause, edit, run=first.cells)
    used = {ast.unparse(receiver(c) or c) for _, c in calls_behind(scene, given, "transform")}
    steps = [
        o
        for _, c in calls_behind(scene, model, "fit_transform")
        if (o := ast.unparse(receiver(c) or c)) not in used
    ]
    text = source.of(given)
    for owner in reversed(list(dict.fromkeys(steps))):
        text = f"{owner}.transform({text})"
    if (
        steps
        and all(owner.isidentifier() for owner in steps)
        and await scene.describe(f"{name}.{callee(call)}({text})")
    ):
        yield Suggestion(
            f"The model was fitted on the output of {listed(steps)}, and this data has not "
            "been through it.",
            source.replace(given, text),
        )
    names = f"{name}.feature_names_in_"
    if not await scene.describe(names):
        for step, fit in calls_behind(scene, model, "fit")[:1]:
            document, table = _table_behind(scene, step.document, argument(fit, "X", 0) or fit)
            columns = f"{document.operand(table)}.columns"
            named = f"sum(isinstance(label, str) for label in {columns})"
            if await scene.evaluate(f"{named} == {name}.n_features_in_"):
                names = columns
    home, table = _table_behind(scene, source, given)
    code = f"[list({names}), list({home.operand(table)}.columns)]"
    wanted, has = await scene.evaluate(code) or ([], [])
    moved = ""
    for use in (node for document in scene.documents for node in document.walk(ast.Subscript)):
        if table is not given and alike(use.value, given) and isinstance(given, ast.Name):
            moved = f"{shown(use)} goes by position, and the columns of {shown(given)} change."
    if wanted and set(wanted) <= set(has):
        cause = "The columns are not those that the model was fitted on, in that order."
        yield Suggestion(cause, home.change(suffix(home, table, f"[{names}]")), doubt=moved)
    elif wanted and (dummies := calls_behind(scene, given, "get_dummies")):
        step, made_by = dummies[0]
        # `drop_first` drops whichever category comes first in the new data, which may be another.
        words = [word for word in made_by.keywords if word.arg == "drop_first"]
        edit = step.document.change(
            *(step.document.remove_argument(made_by, word) for word in words)
        )
        unseen = [label for label in has if label not in wanted]
        doubt = f"The model has never seen {listed(unseen)}, so that is ignored." if unseen else ""
        encoded = await scene.evaluate(f"list({ast.unparse(made_by.args[0])})") or []
        starts = tuple(f"{each}_" for each in (*encoded, *(str(h).rpartition("_")[0] for h in has)))
        if absent := [
            label for label in wanted if label not in has and not label.startswith(starts)
        ]:
            doubt = f"The new data lacks {listed(absent)}, which is filled with 0. {doubt}".strip()
        added = home.change(append(home, table, f".reindex(columns={names}, fill_value=0)"))
        yield Suggestion(
            "`get_dummies` made other columns from the new data than from the training data.",
            edit,
            added,
            doubt=doubt or moved,
        )
    elif wanted:
        cause = (
            f"The model was fitted on {listed(set(wanted) - set(has))}, which the new data lacks."
        )
        yield Ask(cause, "Where should those values come from?")


@repair("ValueError", _FEATURES, order=50)
async def inverse_of_one_column(scene: Scene) -> Findings:
    """unscaling one column with a scaler that was fitted on several"""
    call, source, scaler = scene.call, scene.source, receiver(scene.call)
    if not call or scaler is None or callee(call) != "inverse_transform":
        return
    name, given, found = source.of(scaler), source.operand(call.args[0]), set()
    for _, fit in calls_behind(scene, call.args[0], "fit"):
        target = argument(fit, "y", 1)
        match made(scene, target)[1] if target else None:
            case ast.Subscript(slice=ast.Tuple(elts=[_, column])) if not isinstance(
                column, ast.Slice
            ):
                found.add(ast.unparse(column))
    kind = await scene.describe(scaler)
    forms = {
        "MinMaxScaler": "(({x} - {s}.min_[{n}]) / {s}.scale_[{n}])",
        "StandardScaler": "({x} * {s}.scale_[{n}] + {s}.mean_[{n}])",
    }
    cause = f"{shown(name)} was fitted on several columns, and only one is being unscaled."
    if kind.type in forms and len(found) == 1:
        yield Suggestion(
            cause, source.replace(call, forms[kind.type].format(x=given, s=name, n=found.pop()))
        )
    yield Ask(cause, "Which of the scaler's columns do these values belong to?")


@repair(
    "ValueError|TypeError",
    r"Shape of passed values|[Ss]parse|Columns must be same length|1-dimensional|1D array"
    r"|y should be a 1d|Length of values",
    order=50,
)
async def result_needs_flattening(scene: Scene) -> Findings:
    """a sparse or two-dimensional result where a plain one is needed"""
    source, node = scene.source, scene.node
    statement = scene.statement
    given = (
        [*node.args, *(word.value for word in node.keywords)] if isinstance(node, ast.Call) else []
    )
    given += [statement.value] if isinstance(statement, ast.Assign) and not given else []
    for part in (inner for each in given for inner in (getattr(each, "values", None) or [each])):
        value = await scene.describe(part)
        if value.module.startswith("scipy.sparse"):
            yield Suggestion(
                f"{shown(part)} is a sparse matrix.", suffix(source, part, ".toarray()")
            )
        elif value.is_a("ndarray", "DataFrame") and value.shape and value.shape[1:] == (1,):
            flat = ".ravel()" if value.is_a("ndarray") else ".iloc[:, 0]"
            yield Suggestion(
                f"{shown(part)} is a table of one column, not a flat list.",
                suffix(source, part, flat),
            )
        elif (
            callee(made(scene, part)[1]) == "predict_proba"
            and value.shape
            and value.shape[1:] == (2,)
        ):
            model = ast.unparse(receiver(made(scene, part)[1]) or part)
            second = await scene.evaluate(f"str({model}.classes_[1])")
            is_positive = not second or second.lower() in ("1", "1.0", "true", "yes", "y")
            yield Suggestion(
                "`predict_proba` gives a column for each class, and the second is the "
                "positive one.",
                suffix(source, part, "[:, 1]"),
                doubt="" if is_positive else f"This is the probability of {shown(second)}.",
            )


@repair(
    "ValueError",
    r"shapes .* not aligned|mismatch in its core dimension|matrices are not aligned",
    order=55,
)
async def matrix_needs_transposing(scene: Scene) -> Findings:
    """a matrix product that needs a transpose"""
    node, source = scene.node, scene.source
    if isinstance(node, ast.BinOp):
        sides = [node.left, node.right]
    elif isinstance(node, ast.Call) and callee(node) in ("dot", "matmul"):
        sides = [each for each in (receiver(node), *node.args) if each][-2:]
    else:
        return
    left, right = [(await scene.describe(side)).shape or () for side in sides]
    cause = f"The shapes {left} and {right} do not meet in a matrix product."
    yield cause
    options = [
        (1, len(right) == 2 and left[-1:] == right[1:]),
        (0, len(left) == 2 and left[:1] == right[:1]),
    ]
    choices = [
        Suggestion(cause, suffix(source, sides[at], ".T"), label=f"transposing {shown(sides[at])}")
        for at, fits in options
        if fits
    ]
    if len(choices) == 1:
        (only,) = choices
        only.doubt = "Only this transpose fits. Check that rows and columns mean what it needs."
        yield only
    elif choices:
        yield Ask(cause, "Which product did you mean?", *choices)
