"""Failures that only the user can settle. They are asked about, and never patched."""

from __future__ import annotations

import ast
import re

from .findings import Ask, Findings, Suggestion
from .nodes import callee, receiver, shown, suffix
from .origins import calls_behind
from .plugin import repair
from .scene import Scene
from .tables import tables_given

_COPIES = "Rows that are the same in every column are taken to be copies, not separate events."

# An error's name and message, what it means, and what to ask.
_IN_THE_DATA = (
    (
        "TypeError",
        r"missing \d+ required",
        "A function was called without a value that it needs.",
        "What should it be given?",
    ),
    (
        "ValueError",
        "Bin labels must be one fewer",
        "The bins' edges and their labels do not pair up: there must be one more edge than labels.",
        "Which edge is missing?",
    ),
    (
        "MergeError",
        "not unique|not a .* merge",
        "The merge's own check found keys that occur more than once.",
        "Which of the repeated rows is right?",
    ),
    (
        "ValueError",
        "duplicate keys|duplicate labels|must be unique",
        "Labels that should be unique occur more than once.",
        "Which of the repeated rows is right?",
    ),
    (
        "ValueError",
        "least populated class|only one class|at least 2 classes|n_splits|n_samples",
        "There are too few examples for this step.",
        "Is data missing, or should the rare cases be merged or left out?",
    ),
    (
        "ValueError",
        "unknown categories|previously unseen labels",
        "The new data has categories that the training data lacks.",
        "What should they be treated as?",
    ),
    (
        "ValueError",
        "Unknown label type|mix of .* targets|continuous is not supported",
        "A tool for classes was given continuous values.",
        "Should this be a regression, or should the values be put into classes?",
    ),
    (
        "ValueError",
        "larger sample than population|do not sum to 1",
        "The sample that is asked for cannot be drawn.",
        "Which of its numbers should change?",
    ),
    (
        "ValueError",
        r"could not be broadcast together with shapes .\d+,. .\d+,.|Length of values"
        "|Length mismatch|same length|inconsistent numbers|is (?:shorter|longer) than"
        "|same first dimension|same size",
        "Two things that must pair up have different lengths.",
        "Cutting or padding one would pair the wrong values. Which are missing?",
    ),
    (
        "ValueError",
        "infinity|math domain error",
        "A value is infinite, or outside what the function takes.",
        "Is that value an error in the data, and what should it count as?",
    ),
    (
        "ZeroDivisionError|StatisticsError",
        "",
        "The code divides by zero, or works out a statistic of too few values.",
        "Is data missing, or what should the result be in that case?",
    ),
    (
        "LinAlgError",
        "[Ss]ingular",
        "The equations do not have one solution: some repeat the others.",
        "Which variable or equation should go?",
    ),
    (
        "AmbiguousTimeError|NonExistentTimeError|ValueError",
        "infer dst|nonexistent time",
        "A time falls in the hour when the clocks change.",
        "Which side of the change is it on?",
    ),
    (
        "PermissionError",
        "",
        "The system refused access to a file.",
        "Is it open elsewhere, or should another path be used?",
    ),
    (
        "HTTPError",
        "40[134]|410",
        "The server refused the request, or no longer has that address.",
        "What is the right address or key?",
    ),
)


def _deliberate(scene: Scene) -> ast.Raise | ast.Assert | None:
    statement = scene.statement
    if isinstance(statement, ast.Assert):
        return statement if scene.error.name == "AssertionError" else None
    return statement if isinstance(statement, ast.Raise) and scene.node is statement else None


@repair(".*", order=5)
async def deliberate_stop(scene: Scene) -> Findings:
    """a check or a `raise` that the author wrote"""
    statement, message = _deliberate(scene), scene.error.message.strip().split("\n")[0][:200]
    ending = "" if re.search(r"[.?!…]['\")]?$", message) else "."
    said = f": {message}{ending}" if message else "."
    if isinstance(statement, ast.Raise) or scene.error.name == "SystemExit":
        yield Ask(
            f"The code stops here on purpose{said}", "What has to happen before it may go on?"
        )
    elif scene.error.name == "AssertionError" and (
        statement or not scene.node or callee(scene.node).startswith("assert")
    ):
        yield Ask(
            f"A check in the code failed{said}",
            "Which is wrong: the data, the code above, or what the check expects?",
        )


@repair("KeyError", order=5)
async def environment_variable(scene: Scene) -> Findings:
    """an environment variable that is not set"""
    if isinstance(scene.node, ast.Subscript) and ast.unparse(scene.node.value).endswith("environ"):
        name = scene.error.message.strip("'")
        cause = f"The environment variable {shown(name)} is not set."
        yield Ask(
            cause,
            "Set it where Jupyter is started, then restart the kernel. Or does it have "
            "another name?",
        )


@repair("ValueError", "Index contains duplicate entries", order=90)
async def repeated_pairs(scene: Scene) -> Findings:
    """several values for one cell of a pivot"""
    call, source = scene.call, scene.source
    cause = "Some rows share the same labels, so one cell would get several values."
    choices = []
    if call and callee(call) == "pivot" and isinstance(call.func, ast.Attribute):
        table = source.operand(call.func.value)
        keys = [source.of(word.value) for word in call.keywords if word.arg in ("index", "columns")]
        code = (
            f"keys = [k for each in [{', '.join(keys)}] for k in (each if isinstance(each, "
            "list) else [each])]\n"
        )
        if await scene.evaluate(f"{code}not {table}.drop_duplicates().duplicated(keys).any()"):
            change = source.replace(call.func.value, f"{table}.drop_duplicates()")
            yield Suggestion("Some rows are exact copies of others.", change, doubt=_COPIES)
        for label, how in (
            ("Add them up", "sum"),
            ("Average them", "mean"),
            ("Keep the last", "last"),
        ):
            changes = (
                source.rename(call.func, "pivot_table"),
                source.set_keyword(call, "aggfunc", f'"{how}"'),
            )
            choices.append(Suggestion(cause, *changes, label=label))
    yield Ask(cause, "Is one of them a mistake, or should they be combined?", *choices)


@repair("KeyError", order=92)
async def key_not_in_the_table(scene: Scene) -> Findings:
    """a key in the data that a lookup table lacks"""
    if isinstance(node := scene.node, ast.Subscript) and await scene.describe(node.value):
        cause = f"{shown(node.value)} has no entry for {scene.error.message[:80]}."
        yield Ask(cause, "What should be used for it?")


@repair(".*", order=95)
async def question_about_the_data(scene: Scene) -> Findings:
    """a fault in the data"""
    for name, message, cause, question in _IN_THE_DATA:
        if re.fullmatch(name, scene.error.name) and re.search(message, scene.error.message):
            yield Ask(cause, question)


@repair("MergeError", r"not unique in (left|right)", order=89)
async def lookup_row_listed_twice(scene: Scene) -> Findings:
    """a row that is in a lookup table twice"""
    call = scene.call
    tables = await tables_given(scene, call) if call else []
    for table in tables[scene.match[1] == "right" :][:1]:
        if await scene.evaluate(f"{scene.source.operand(table)}.duplicated().any()"):
            change = suffix(scene.source, table, ".drop_duplicates()")
            yield Suggestion(f"{shown(table)} has some rows twice.", change, doubt=_COPIES)


@repair("InvalidIndexError|ValueError", r"uniquely valued|duplicate labels", order=89)
async def lookup_key_listed_twice(scene: Scene) -> Findings:
    """a key that is in a lookup table's index twice"""
    for step, call in calls_behind(scene, None, "set_index"):
        table, document = receiver(call), step.document
        if table and await scene.evaluate(f"{document.operand(table)}.duplicated().any()"):
            edit = document.change(suffix(document, table, ".drop_duplicates()"))
            yield Suggestion(f"{shown(table)} has some rows twice.", edit, doubt=_COPIES)
    yield Ask("A label that is looked up occurs more than once.", "Which of its rows is right?")
