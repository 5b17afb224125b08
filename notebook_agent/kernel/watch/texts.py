"""Columns of text that are matched or split in a way that suits only some of their rows."""

from __future__ import annotations

import re
from collections.abc import Iterator

from . import columns
from .columns import shown
from .seen import Finding, Seen, watcher


@watcher("edited", "Eq NotEq isin")
def misses_other_spellings(seen: Seen) -> Iterator[Finding]:
    given = seen.others[0] if seen.others else None
    if not columns.is_series(seen.subject) or columns.is_series(given):
        return
    wanted = columns.texts(given if columns.is_column(given) else [given])
    loose = {text.strip().casefold() for text in wanted}
    texts = columns.texts(seen.subject) if loose else []
    if missed := [t for t in texts if t.strip().casefold() in loose and t not in wanted]:
        count = columns.share(len(missed), len(texts), max(len(texts), len(seen.subject)))
        message = f"does not match {count} values that differ only in case or spaces"
        yield Finding("unmatched", message, shown(missed[0]))


@watcher("edited", "split rsplit")
def splits_from_the_wrong_end(seen: Seen) -> Iterator[Finding]:
    """The piece that is cut off has one form on every row from the other end, but not from this."""
    most = seen.kwargs.get("n", seen.kwargs.get("maxsplit"))
    if most != 1 or not columns.is_series(seen.subject):
        return
    mark = seen.kwargs.get("pat", seen.others[0] if seen.others else None)
    rows = [text.split(mark) for text in columns.texts(seen.subject)]
    longer = [parts for parts in rows if len(parts) > 2]
    ours, other = (0, -1) if seen.name == "split" else (-1, 0)
    forms = {end: {_form(parts[end]) for parts in rows} for end in (ours, other)}
    if longer and len(forms[other]) == 1 and len(forms[ours]) > 1:
        end = "last" if other else "first"
        message = f"cuts at the wrong end of {len(longer):,} rows, whose {end} parts are all alike"
        yield Finding("misread", message, shown((mark or " ").join(longer[0])))


def _form(text: str) -> str:
    return re.sub(r"\d", "9", re.sub(r"[a-z]", "a", re.sub(r"[A-Z]", "A", text.strip())))
