"""One way to look at pandas, NumPy and polars values, and at plain lists."""

from __future__ import annotations

import math
import sys
from typing import Any

SAMPLE = 2000
_MOST_COLUMNS = 100
# Past this many cells, gaps are counted in evenly spaced rows.
_MOST_CELLS = 2_000_000
_MOST_OBJECTS = 100_000


def is_a(value: Any, library: str, *classes: str) -> bool:
    module = sys.modules.get(library)
    return module is not None and isinstance(value, tuple(getattr(module, c) for c in classes))


def is_frame(value: Any) -> bool:
    return is_a(value, "pandas", "DataFrame") or is_a(value, "polars", "DataFrame")


def is_series(value: Any) -> bool:
    return is_a(value, "pandas", "Series")


def is_array(value: Any) -> bool:
    return is_a(value, "numpy", "ndarray") and value.ndim > 0


def is_column(value: Any) -> bool:
    if is_a(value, "pandas", "Series", "Index") or is_a(value, "polars", "Series"):
        return not is_a(value, "pandas", "MultiIndex")
    return type(value) in (list, tuple) or (is_array(value) and value.ndim == 1)


def rows(value: Any) -> int | None:
    return len(value) if is_frame(value) or is_column(value) or is_array(value) else None


def columns(value: Any) -> dict[Any, Any]:
    """By label. Anything with one column, or with no labels, is one column under None."""
    if is_frame(value):
        labels = list(value.columns)[:_MOST_COLUMNS]
        by_place = value.iloc if hasattr(value, "iloc") else value
        return {label: by_place[:, at] for at, label in enumerate(labels)}
    if is_array(value):
        flat = sys.modules["numpy"].asarray(value)
        return {None: flat.reshape(-1) if flat.flags.c_contiguous else flat.flat[:_MOST_CELLS]}
    return {None: value} if is_column(value) else {}


def paired(before: Any, after: Any) -> list[tuple[Any, Any, Any]]:
    """Label, old and new, for the columns of the same length that both have."""
    old, new = columns(before), columns(after)
    if len(old) == len(new) == 1:
        new = dict(zip(old, new.values()))
    return [(k, old[k], new[k]) for k in old if k in new and len(old[k]) == len(new[k])]


def thinned(value: Any, most: int) -> Any:
    """Evenly spaced rows, so that two values of one length stay in step."""
    stride = 1 if len(value) <= 3 * most else len(value) // most
    while math.gcd(stride, 210) > 1:  # Rows often come in cycles, such as 7 days or 12 months.
        stride += 1
    step = slice(None, None, stride)
    return value.iloc[step] if hasattr(value, "iloc") else value[step]


def items(column: Any, most: int = SAMPLE) -> list[Any]:
    part = thinned(column, most)
    for method in ("to_list", "tolist"):
        if hasattr(part, method):
            return list(getattr(part, method)())
    return list(part)


def is_gap(item: Any) -> bool:
    if item is None or type(item).__name__ in ("NAType", "NaTType"):
        return True
    return (isinstance(item, float) or is_a(item, "numpy", "floating")) and item != item


def is_number(item: Any) -> bool:
    numeric = isinstance(item, (int, float)) or is_a(item, "numpy", "number")
    return (numeric or type(item).__name__ == "Decimal") and not isinstance(item, bool)


def holds_numbers(column: Any) -> bool:
    present = [item for item in items(column, 50) if not is_gap(item)]
    return bool(present) and all(map(is_number, present))


def texts(column: Any) -> list[str]:
    """A sample of a column that holds text, or nothing if it holds something else."""
    if getattr(getattr(column, "dtype", None), "kind", "O") not in "OUT":
        return []
    present = [item for item in items(column) if not is_gap(item)]
    words = [item for item in present if isinstance(item, str)]
    return words if len(words) * 2 > len(present) else []


def gaps(column: Any, most: int) -> tuple[Any, list[int]]:
    """The rows that were looked at, and the places among them that hold no value."""
    part = thinned(column, most)
    if is_a(part, "polars", "Series"):
        mask = part.is_null() | part.is_nan() if part.dtype.is_float() else part.is_null()
        return part, mask.arg_true().to_list()
    if hasattr(part, "isna"):
        return part, sys.modules["numpy"].asarray(part.isna()).nonzero()[0].tolist()
    if is_array(part) and part.dtype.kind != "O":
        return part, (part != part).nonzero()[0].tolist()
    return part, [at for at, item in enumerate(part) if is_gap(item)]


def affordable(*found: Any, among: int = 1) -> int:
    """How many rows of these columns can be searched for gaps at little cost."""
    kinds = [getattr(getattr(column, "dtype", None), "kind", "O") for column in found]
    return max(SAMPLE, (_MOST_OBJECTS if "O" in kinds else _MOST_CELLS) // among)


def at(column: Any, place: int) -> Any:
    return column.iloc[place] if hasattr(column, "iloc") else column[place]


def share(count: int, seen: int, total: int) -> str:
    """`3 of 40`, or an estimate where only some rows were looked at."""
    if seen < total:
        return f"about {round(count * total / seen):,} of {total:,}"
    return f"{count:,} of {total:,}"


def named(label: Any, column: Any = None) -> str:
    label = getattr(column, "name", None) if label is None else label
    return "" if label is None or label == "" else f" in `{label}`"


def shown(item: Any) -> str:
    if is_a(item, "numpy", "generic"):
        item = item.item()
    if isinstance(item, float):
        return f"{item:.10g}"
    text = repr(item) if isinstance(item, str) else str(item)
    return text if len(text) <= 60 else text[:59] + "…"
