"""Values that go missing, gaps that are papered over, and rows that are lost."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from . import columns
from .columns import named, share, shown
from .readings import mostly_numbers
from .seen import Finding, Seen, Site, summary, watcher

_CONVERTS = "to_numeric to_datetime to_timedelta map extract cut"
_BLANKS = ("coerce", "strict", "where", "mask", "reindex", "log", "log10", "log2", "sqrt", "cast")
_FILLS = (
    "fillna", "fill_null", "fill_nan", "nan_to_num", "interpolate", "ffill", "bfill", "where",
    "nan", "coalesce", "SimpleImputer", "fit_transform",
)  # fmt: skip
_DROPS = (
    "dropna", "drop_nulls", "drop_nans", "drop_duplicates", "unique", "set", "drop", "query",
    "filter", "head", "tail", "sample", "delete", "resize", "truncate", "intersection",
)  # fmt: skip
_CLAMPS = ("clip", "abs", "absolute", "maximum", "minimum", "replace")


def new_gaps(before: Any, after: Any) -> Iterator[Finding]:
    pairs = columns.paired(before, after)
    for label, old, new in pairs:
        most = columns.affordable(new, among=len(pairs))
        _, missing = columns.gaps(new, most)
        part = columns.thinned(old, most)
        step = len(missing) // columns.SAMPLE + 1
        lost = [v for v in (columns.at(part, at) for at in missing[::step]) if _is_value(v)]
        if lost:
            count = share(min(len(lost) * step, len(missing)), len(part) - (step > 1), len(old))
            message = f"turned {count} values{named(label, old)} into missing ones"
            yield Finding("new_gaps", message, shown(lost[0]))


def _is_value(item: Any) -> bool:
    return not columns.is_gap(item) and not (isinstance(item, str) and not item.strip())


@watcher("touched")
def turns_values_into_gaps(seen: Seen) -> Iterator[Finding]:
    if seen.name in _CONVERTS.split() or seen.adds(*_BLANKS, *_CONVERTS.split()):
        yield from new_gaps(seen.subject, seen.result)


@watcher("edited")
def fills_gaps(seen: Seen) -> Iterator[Finding]:
    filler = seen.kwargs.get("value", seen.others[0] if seen.others else None)
    new_constant = seen.name in _FILLS[:3] and "new_literal" in seen.flags
    # Empty text and False say "nothing here", which is what the gap said.
    if not (new_constant or seen.adds(*_FILLS)) or filler is False or _is_empty_text(filler):
        return
    if "gaps_are_zero" in seen.flags and columns.is_number(filler) and filler == 0:
        return
    subject: Any = seen.args[0] if seen.name == "fit_transform" else seen.subject
    if seen.name == "where" and columns.is_array(seen.result):
        subject = next((a for a in seen.args[1:] if columns.rows(a)), None)
    if columns.is_frame(subject) and columns.is_array(seen.result):
        subject = subject.to_numpy()
    pairs = columns.paired(subject, seen.result)
    for label, old, new in pairs:
        most = columns.affordable(old, new, among=len(pairs))
        part, still = columns.gaps(new, most)
        if filled := sorted(set(columns.gaps(old, most)[1]) - set(still)):
            count = share(len(filled), len(part), len(new))
            message = f"filled gaps with made-up values: {count}{named(label, old)}"
            yield Finding("filled", message, f"a gap became {shown(columns.at(part, filled[0]))}")


def _is_empty_text(value: Any) -> bool:
    return isinstance(value, str) and not value


@watcher("edited")
def loses_rows(seen: Seen) -> Iterator[Finding]:
    if not ("selects" in seen.flags or seen.adds(*_DROPS)):
        return
    is_whole_repeat = seen.name == "drop_duplicates" and not (
        seen.others or "subset" in seen.kwargs
    )
    if "gaps_are_left_out" in seen.flags or (is_whole_repeat and "about_duplicates" in seen.flags):
        return
    before = columns.rows(seen.subject)
    after = len(seen.result) if isinstance(seen.result, set) else columns.rows(seen.result)
    is_shape = type(seen.subject) is tuple or columns.is_a(seen.subject, "pandas", "Index")
    if before is None or after is None or after >= before or is_shape:
        return
    example = ""
    if hasattr(seen.subject, "iloc") and hasattr(seen.result, "iloc"):
        head = seen.subject.iloc[:100_000]
        gone = head[~head.index.isin(seen.result.index)].head(1)
        if len(gone):
            values = [columns.at(column, 0) for column in columns.columns(gone).values()]
            example = f"row {shown(gone.index[0])} ({', '.join(map(shown, values[:4]))})"
    yield Finding("rows_lost", f"left out {before - after:,} of {before:,} rows", example)


@watcher("edited", "zip")
def zips_unequal_lengths(seen: Seen) -> Iterator[Finding]:
    lengths = [length for length in map(columns.rows, seen.args) if length is not None]
    if seen.adds("zip", "strict") and len(set(lengths)) > 1:
        message = f"left out {max(lengths) - min(lengths):,} of {max(lengths):,} items"
        yield Finding("rows_lost", message)


@watcher("edited")
def leaves_out_numbers_held_as_text(seen: Seen) -> Iterator[Finding]:
    leaves_out = seen.adds("numeric_only", "select_dtypes", "_get_numeric_data", "drop", "numeric")
    if not (leaves_out or "narrows" in seen.flags):
        return
    frame = next((value for value in seen.trail() if columns.is_frame(value)), None)
    kept = getattr(seen.result, "columns", getattr(seen.result, "index", None))
    if frame is None or kept is None:
        return
    kept = {*kept, *getattr(getattr(seen.result, "index", None), "names", ())}
    for label, column in columns.columns(frame).items():
        if label not in kept and (example := mostly_numbers(columns.texts(column))):
            message = f"left out `{label}`, which holds numbers as text"
            yield Finding("text_numbers", message, shown(example))


@watcher("edited")
def clamps_values(seen: Seen) -> Iterator[Finding]:
    if not seen.adds(*_CLAMPS) or (seen.name in ("abs", "absolute") and "wraps" not in seen.flags):
        return
    for label, old, new in columns.paired(seen.subject, seen.result):
        pairs = list(zip(columns.items(old), columns.items(new)))
        is_amounts = mostly_numbers(columns.texts(old))
        moved = [(a, b) for a, b in pairs if _is_moved(a, b) or (is_amounts and _is_zeroed(a, b))]
        if moved:
            message = f"altered {share(len(moved), len(pairs), len(old))} values{named(label, old)}"
            yield Finding("altered", message, f"{shown(moved[0][0])} became {shown(moved[0][1])}")


def _is_moved(old: Any, new: Any) -> bool:
    return columns.is_number(old) and columns.is_number(new) and abs(old - new) > 0


def _is_zeroed(old: Any, new: Any) -> bool:
    """Whether a word that stood for no value has become the value 0."""
    is_word = isinstance(old, str) and not any(map(str.isdigit, old))
    return is_word and str(new) in ("0", "0.0")


@watcher("edited", "drop rename")
def ignores_a_missing_label(seen: Seen) -> Iterator[Finding]:
    if seen.adds("ignore") and columns.is_frame(seen.subject):
        asked = seen.kwargs.get("columns", seen.others[0] if seen.others else [])
        present = {*seen.subject.columns, *seen.subject.index[: columns.SAMPLE]}
        for label in [asked] if isinstance(asked, str) else asked:
            if label not in present:
                yield Finding("swallowed", f"hides that there is no `{label}`, and does nothing")


@watcher("edited", "reindex")
def makes_up_every_value(seen: Seen) -> Iterator[Finding]:
    fills = seen.adds("fill_value") and len(seen.kwargs.get("columns", ()))
    if fills and not seen.result.columns.isin(seen.subject.columns).any():
        yield Finding("filled", "keeps none of the columns, so every value is made up")


@watcher("defaults")
def notes_defaults(seen: Seen) -> Iterator[Finding]:
    key = seen.others[0]
    has = hasattr(seen.subject, key) if seen.name == "getattr" else key in seen.subject
    is_tally = columns.is_series(seen.subject) and seen.subject.name in ("count", "proportion")
    if is_tally and not has and seen.result == 0:
        yield Finding("filled", "counts 0 for a value that never occurs", shown(key))
    else:
        seen.site.kept.append(("default", has, key))


@summary
def falls_back_on_a_default(site: Site) -> Iterator[Finding]:
    calls = [entry[1:] for entry in site.kept if entry[0] == "default"]
    if missed := [key for has, key in calls if not has]:
        if len(missed) == len(calls):
            yield Finding("invented", "never finds its key, and always gives the default instead")
        else:
            message = f"gave its default for {len(missed):,} of {len(calls):,} lookups"
            yield Finding("filled", message, shown(missed[0]))


@watcher("touched", "Eq NotEq isin is_in contains startswith endswith between query filter")
def matches_nothing(seen: Seen) -> Iterator[Finding]:
    total = columns.rows(seen.subject)
    if not total or total < 2 or not hasattr(seen.result, "shape"):
        return
    if seen.name in ("query", "filter"):
        nothing = len(seen.result) == 0
    elif not columns.is_column(seen.result):
        return
    else:
        nothing = seen.result.all() if seen.name == "NotEq" else not seen.result.any()
    if nothing and not (seen.name == "NotEq" and columns.rows(seen.others[0])):
        first = next(iter(columns.columns(seen.subject).values()))
        example = f"the first holds {shown(columns.at(first, 0))}"
        yield Finding("empty", f"matches none of {total:,} rows", example)


@watcher("edited", "pivot_table groupby")
def merges_conflicting_rows(seen: Seen) -> Iterator[Finding]:
    if "about_duplicates" in seen.flags and seen.adds(seen.name) and hasattr(seen.subject, "iloc"):
        if seen.name == "groupby":
            sizes = seen.result.size()
        else:
            keys = [seen.kwargs.get(word, []) for word in ("index", "columns")]
            flat = [key for part in keys for key in (part if isinstance(part, list) else [part])]
            sizes = seen.subject.groupby(flat).size()
        sizes = sizes["size"] if columns.is_frame(sizes) else sizes
        repeated = sizes[sizes > 1]
        how = seen.kwargs.get("aggfunc", seen.others[3] if len(seen.others) > 3 else None)
        if len(repeated) and seen.name == "pivot_table" and how in (None, "first", "last"):
            verb = f"keeps only the {how} of the" if how else "averages, unasked, the"
            message = f"{verb} rows that share a key, for {len(repeated):,} of {len(sizes):,} keys"
            yield Finding("rows_lost", message, shown(repeated.index[0]))
        # Where most keys repeat, the rows are plainly meant to be added up.
        elif 0 < len(repeated) * 2 < len(sizes):
            message = f"blends rows that share a key, for {len(repeated):,} of {len(sizes):,} keys"
            yield Finding("rows_lost", message, shown(repeated.index[0]))
