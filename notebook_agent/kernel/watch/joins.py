"""Joins that multiply or lose rows, and tables that are lined up by the wrong thing."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from . import columns
from .columns import shown
from .seen import Finding, Seen, watcher

_MOST_KEYS = 20_000
_OPERATORS = "Add Sub Mult Div FloorDiv Lt LtE Gt GtE Eq NotEq BitAnd BitOr ="
_UNLABELS = (".values", "to_numpy", "tolist", "to_list", "list", "array", "asarray", "reset_index")


def _keys(table: Any, labels: Any) -> list[Any]:
    table = table.head(_MOST_KEYS)
    if labels is None:
        return list(table.index)
    labels = labels if isinstance(labels, (list, tuple)) else [labels]
    table = table.reset_index() if any(k not in table.columns for k in labels) else table
    found = [columns.items(table[label], _MOST_KEYS) for label in labels]
    return found[0] if len(found) == 1 else list(zip(*found))


def _sides(seen: Seen) -> tuple[Any, Any, list[Any], list[Any], str] | None:
    given = dict(seen.kwargs)
    left = given.get("left", seen.subject)
    right: Any = seen.others[0] if seen.others else given.get("right", given.get("other"))
    right = right.to_frame() if columns.is_series(right) else right
    if not (columns.is_frame(left) and columns.is_frame(right)):
        return None
    order = ("how", "on") if seen.name == "merge" else ("on", "how")
    given.update(zip(order, seen.others[1:]))
    by_index = seen.name == "join" and hasattr(left, "iloc")
    on = given.get("on", None if by_index else [c for c in left.columns if c in right.columns])
    left_on = None if given.get("left_index") else given.get("left_on", on)
    right_on = None if by_index or given.get("right_index") else given.get("right_on", on)
    how = given.get("how", "left" if by_index else "inner")
    plain = (str, int, list, tuple, type(None))
    if how in ("cross", "semi", "anti") or not (
        isinstance(left_on, plain) and isinstance(right_on, plain)
    ):
        return None
    return left, right, _keys(left, left_on), _keys(right, right_on), how


def _loosely(key: Any) -> str:
    parts = key if isinstance(key, tuple) else (key,)
    return "|".join(
        re.sub(r"\.0$| 00:00:00$", "", str(p).strip().casefold()).lstrip("0") for p in parts
    )


@watcher("reached", "merge join")
def joins_badly(seen: Seen) -> Iterator[Finding]:
    sides = _sides(seen) if columns.is_frame(seen.result) else None
    if not sides:
        return
    left, right, left_keys, right_keys, how = sides
    ours, theirs = Counter(left_keys), Counter(right_keys)
    sizes = f"{len(left):,} and {len(right):,} rows into {len(seen.result):,}"
    repeated = [key for key, count in ours.items() if count > 1 and theirs[key] > 1]
    # A lookup table has one row for most keys, so its few repeats are what multiplies rows.
    doubled = [key for key in ours if theirs[key] > 1]
    is_lookup = len(doubled) * 2 <= len(theirs) and (
        seen.adds(seen.name) or (len(right) <= len(left) and len(ours) < len(left_keys))
    )
    if repeated or (doubled and is_lookup):
        key = (repeated or doubled)[0]
        example = f"{shown(key)} is on {ours[key]} and {theirs[key]} rows"
        yield Finding("fan_out", f"multiplies rows: it joins {sizes}", example)
    if max(len(left), len(right)) > _MOST_KEYS:
        if left_keys and right_keys and not len(seen.result):
            yield Finding("unmatched", f"matches nothing: it joins {sizes}", shown(left_keys[0]))
        return
    alone = [key for key in left_keys if key not in theirs and not columns.is_gap(key)]
    spare = {_loosely(key): key for key in theirs}
    near = [key for key in alone if _loosely(key) in spare]
    count = f"{len(alone):,} of {len(left):,} rows"
    if near:
        example = f"{shown(near[0])} does not match {shown(spare[_loosely(near[0])])}"
        yield Finding("unmatched", f"finds no match for {count}, though some are alike", example)
    elif alone and right_keys and len(alone) == len(left_keys):
        yield Finding("unmatched", f"matches nothing: it joins {sizes}", shown(alone[0]))
    elif alone and how == "inner" and "edited" in seen.flags and len(left) >= len(right):
        yield Finding("unmatched", f"finds no match for {count}, and drops them", shown(alone[0]))


def _labelled(value: Any, inner: Seen | None) -> Any:
    """The Series that an operand is, or was before the patch took its labels off."""
    while inner is not None and inner.name in _UNLABELS and "edited" in inner.flags:
        value, inner = inner.subject, inner.before
    return value if hasattr(value, "iloc") else None


@watcher("touched", _OPERATORS)
def misaligns(seen: Seen) -> Iterator[Finding]:
    slots = (".owner", 0) if seen.name == "=" else (0, 1)
    given = [seen.owner, *seen.args] if seen.name == "=" else seen.args
    left, right = (_labelled(v, seen.inner.get(slot)) for v, slot in zip(given, slots))
    if all(hasattr(side, "iloc") for side in given) and not given[0].index.equals(given[1].index):
        left, right = given
    if left is None or right is None or not len(left) or left.index.equals(right.index):
        return
    if seen.name != "=" and left.ndim != right.ndim:
        return
    ours, theirs = left.index[:_MOST_KEYS], right.index
    alone = ours[~ours.isin(theirs)]
    if left is not given[0] or right is not given[1]:
        shared = len(alone) < len(ours)
        by_default = any(type(index).__name__ == "RangeIndex" for index in (ours, theirs))
        if len(left) == len(right) and (not len(alone) or (shared and not by_default)):
            pairs = [(a, b) for a, b in zip(ours, theirs) if a != b]
            message = (
                f"pairs rows by position, and {len(pairs):,} of {len(ours):,} have other labels"
            )
            example = f"{shown(pairs[0][0])} is paired with {shown(pairs[0][1])}"
            yield Finding("misaligned", message, example)
    elif len(alone) and (seen.name != "=" or len(alone) == len(ours) or len(left) == len(right)):
        message = f"lines rows up by label, and {len(alone):,} of {len(ours):,} have no partner"
        yield Finding("misaligned", message, shown(alone[0]))


@watcher("edited", "concat")
def concatenates_badly(seen: Seen) -> Iterator[Finding]:
    parts = seen.subject if isinstance(seen.subject, (list, tuple)) else ()
    if len(parts) < 2 or not all(hasattr(part, "iloc") for part in parts):
        return
    if seen.kwargs.get("axis") in (1, "columns"):
        if len({len(part) for part in parts}) == 1 and len(seen.result) > len(parts[0]):
            message = f"lines rows up by label, and makes {len(seen.result):,} of {len(parts[0]):,}"
            yield Finding("misaligned", message)
    elif columns.is_frame(parts[0]) and len(parts[0].columns):
        for part in parts[1:]:
            strays = set(getattr(part, "columns", [part.name or 0] if part.ndim == 1 else ()))
            if (part.ndim == 1 or strays == {0}) and not strays & set(parts[0].columns):
                yield Finding(
                    "misaligned", "adds a record as a new column of its own, not as a row"
                )
