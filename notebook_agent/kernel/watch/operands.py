"""Shapes, positions and arguments that are made to fit at the cost of their meaning."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterator
from typing import Any

from . import columns
from .columns import shown
from .seen import Finding, Seen, watcher


@watcher("wraps", "[] iloc[] mean median max min sum first last any all mode")
def collapses_many_to_one(seen: Seen) -> Iterator[Finding]:
    subject, result = seen.subject, seen.result
    if not (columns.is_column(subject) or columns.is_frame(subject) or columns.is_array(subject)):
        return
    if type(subject) is tuple or columns.rows(result) is not None or isinstance(result, dict):
        return
    if seen.name.endswith("[]") and type(seen.args[0]) is not int:
        return
    values = columns.items(next(iter(columns.columns(subject).values())))
    if len({repr(value) for value in values}) > 1:
        message = f"stands for {len(subject):,} different values with a single one"
        example = f"{', '.join(map(shown, values[:3]))} became {shown(result)}"
        yield Finding("collapsed", message, example)


@watcher("was_ix", "iloc[]")
def reads_labels_as_positions(seen: Seen) -> Iterator[Finding]:
    """`.ix` took a whole number as a label wherever the labels were whole numbers."""
    key = seen.args[0][0] if isinstance(seen.args[0], tuple) else seen.args[0]
    index = seen.subject.index
    if index.dtype.kind not in "iu":
        return
    places = type(index.to_series())(range(len(index)), index=index)
    try:
        by_label, by_place = places.loc[key], places.iloc[key]
    except (KeyError, TypeError, IndexError):
        return
    old, new = (
        list(index[[*v] if columns.rows(v) is not None else [v]]) for v in (by_label, by_place)
    )
    if old != new:
        message = f"picks {len(new):,} rows by position, where `.ix` picked {len(old):,} by label"
        yield Finding("position", message, f"{shown(new[:5])} instead of {shown(old[:5])}")


@watcher("edited", "iloc[] []")
def takes_a_column_by_position(seen: Seen) -> Iterator[Finding]:
    missing, key = seen.site.facts.get("missing"), seen.args[0]
    if columns.is_frame(seen.subject) and isinstance(key, tuple) and type(key[-1]) is int:
        labels, taken = seen.subject.columns, seen.subject.columns[key[-1]]
    elif columns.is_a(seen.subject, "pandas", "Index") and type(key) is int:
        labels, taken = seen.subject, seen.result
    else:
        return
    plain = {re.sub(r"\W|_", "", str(label)).casefold(): label for label in labels}
    wanted = re.sub(r"\W|_", "", missing or "").casefold()
    near = [label for text, label in plain.items() if wanted in text]
    if missing and isinstance(taken, str) and near != [taken] and plain.get(wanted) != taken:
        yield Finding("guess", f"takes `{taken}` for the missing `{missing}`, by position alone")


@watcher("wraps", "[] iloc[]")
def cuts_columns_to_fit(seen: Seen) -> Iterator[Finding]:
    old: Any = getattr(seen.subject, "shape", ())
    new: Any = getattr(seen.result, "shape", ())
    key = seen.args[0]
    is_range = isinstance(key, tuple) and isinstance(key[-1], slice)
    if "about_sizes" in seen.flags and is_range and len(old) == len(new) == 2 and new[1] < old[1]:
        message = f"leaves out {old[1] - new[1]:,} of {old[1]:,} columns, by position alone"
        yield Finding("columns_lost", message)


@watcher("edited", "append")
def flattens_a_table(seen: Seen) -> Iterator[Finding]:
    old: Any = seen.subject.shape if columns.is_array(seen.subject) else ()
    if len(old) == 2 and min(old) > 1 and seen.result.ndim == 1:
        yield Finding("reshaped", f"flattens {old[0]} × {old[1]} values into one row")


@watcher("was_uncalled")
def calls_a_method_for_a_column(seen: Seen) -> Iterator[Finding]:
    if "edited" in seen.flags and any(
        columns.is_frame(value) and seen.name in value.columns for value in seen.trail()
    ):
        message = f"calls the method `{seen.name}`, though the table has a column of that name"
        yield Finding("other_data", message)


@watcher("edited", "reshape")
def reshapes_instead_of_turning(seen: Seen) -> Iterator[Finding]:
    shapes = getattr(seen.subject, "shape", ()), seen.result.shape
    old, new = ([size for size in shape if size > 1] for shape in shapes)
    if old != new and sorted(old) == sorted(new):
        before, after = (" × ".join(map(str, shape)) for shape in shapes)
        message = f"refills {before} values as {after}, which mixes rows up"
        yield Finding("reshaped", f"{message}. Transposing would keep them")


@watcher("counts_back", "[] iloc[]")
def wraps_round_to_the_end(seen: Seen) -> Iterator[Finding]:
    position = seen.args[0]
    is_sequence = isinstance(seen.subject, str) or columns.rows(seen.subject)
    if is_sequence and columns.is_number(position) and position < 0:
        message = f"falls below the first item, and item {position} is counted from the end"
        yield Finding("position", message)


@watcher("edited", "as_ordered Categorical")
def ranks_words_by_their_spelling(seen: Seen) -> Iterator[Finding]:
    if seen.others or seen.adds("categories") or not seen.adds("as_ordered", "ordered"):
        return
    names = columns.texts(seen.result.dtype.categories)
    if any(len(name) > 2 and name.isalpha() for name in names) and names == sorted(names):
        yield Finding("order", "ranks words alphabetically", " < ".join(map(shown, names[:4])))


@watcher("reached", "Add Sub Mult Div Eq NotEq")
def broadcasts_to_a_square(seen: Seen) -> Iterator[Finding]:
    shapes = sorted(tuple(getattr(side, "shape", ())) for side in seen.args)
    size = shapes[0][0] if len(shapes[0]) == 1 else 0
    if size > 1 and shapes[1] == (size, 1) and "outer" not in seen.flags:
        message = f"pairs each of {size:,} values with every other, not with its own partner"
        yield Finding("broadcast", f"{message}: one side is a column and the other is flat")


@watcher("edited")
def drops_a_setting(seen: Seen) -> Iterator[Finding]:
    """The old call gave an argument that the new one still takes, and whose default differs."""
    dropped = seen.site.facts.get("dropped")
    callee = dropped and (seen.callee or getattr(seen.owner, seen.name, None))
    try:
        parameters = inspect.signature(callee).parameters if callee else {}
    except (TypeError, ValueError):
        return
    for name, text in (dropped or {}).items():
        parameter = parameters.get(name)
        if parameter is None or list(parameters).index(name) < len(seen.args):
            continue
        if str(parameter.default).casefold() not in (text.strip("'\"").casefold(), "deprecated"):
            message = f"no longer passes `{name}={text}`, and the default is {parameter.default!r}"
            yield Finding("dropped_argument", message)


@watcher("edited", "predict transform predict_proba score decision_function")
def feeds_columns_in_another_order(seen: Seen) -> Iterator[Finding]:
    trained = list(getattr(seen.owner, "feature_names_in_", ()))
    inner = seen.inner.get(0)
    frame = next((v for v in inner.trail() if columns.is_frame(v)), None) if inner else None
    if trained and frame is not None and not columns.is_frame(seen.args[0]):
        given = list(frame.columns)
        if len(given) == len(trained) and given != trained:
            wrong = [(a, b) for a, b in zip(given, trained) if a != b]
            message = (
                f"hides that {len(wrong)} of {len(given)} columns are not those it was fitted on"
            )
            yield Finding("misaligned", message, f"`{wrong[0][0]}` is taken for `{wrong[0][1]}`")
