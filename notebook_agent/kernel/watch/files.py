"""Files that load without error, but not as what they hold."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Iterator
from typing import Any

from . import columns
from .columns import shown
from .readings import plain_number
from .seen import Finding, Seen, watcher

_READERS = "read_csv read_table read_fwf read_excel read_json"
# UTF-8 read as Latin-1, Windows text read as Latin-1, and bytes that were given up on.
_GARBLED = re.compile("[ÃÂ][\x80-\xbf]|â€|ï»¿|ÿþ|[\x00\x80-\x9f\ufffd]")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{2,4}")
_TOTAL = re.compile(r"\s*(?:grand |sub)?totals?\b|\s*(?:sum|all)\s*$", re.IGNORECASE)
_MOST_BYTES = 20_000_000


def row_as_header(frame: Any) -> str:
    """A label that is really a value, if the labels look like a row of the data."""
    alike = []
    for label, column in columns.columns(frame).items():
        first = columns.items(column, 20)
        if not isinstance(label, str):
            return ""
        if columns.holds_numbers(column):
            is_year = re.fullmatch(r"(?:19|20)\d\d", label) and not any(
                1900 < n < 2100 for n in first if not columns.is_gap(n)
            )
            if plain_number(label) is None or is_year:
                return ""
            alike.append(label)
        elif _DATE.match(label) and first and _DATE.match(str(first[0])):
            alike.append(label)
    counting = alike == [str(n) for n in range(len(alike))] and len(alike) > 1
    return alike[0] if alike and not counting else ""


@watcher("edited", _READERS)
def misparses(seen: Seen) -> Iterator[Finding]:
    frame = seen.result
    if not columns.is_frame(frame) or not len(frame):
        return
    labels = list(frame.columns)
    texts = {label: columns.texts(column) for label, column in columns.columns(frame).items()}
    if label := row_as_header(frame):
        yield Finding(
            "header", "takes a row of data for the header, so that row is lost", shown(label)
        )
    unnamed = [label for label in labels[1:] if str(label).startswith("Unnamed: ")]
    if len(unnamed) * 2 >= len(labels) > 1:
        yield Finding("header", f"leaves {len(unnamed)} of {len(labels)} columns with no name")
    if len(labels) == 1 and re.search(r"[;\t|]", str(labels[0])):
        yield Finding("header", "puts every field in one column", shown(labels[0]))
    for label, found in texts.items():
        odd = [text for text in found if plain_number(text) is None]
        if (
            len(found) > 2 * len(odd)
            and odd
            and all(text in found[:2] for text in odd)
            and _is_label(odd[-1], seen)
        ):
            message = f"takes the header for data, so the numbers in `{label}` are text"
            yield Finding("header", message, shown(odd[-1]))
        commas = [text for text in found if re.fullmatch(r"-?[\d.]*\d,(?:\d\d?|\d{4,})", text)]
        if len(commas) * 2 > len(found) and "cleaned_later" not in seen.flags:
            message = (
                f"leaves the decimal commas in `{label}` as text, and would read a dot between "
                "thousands as a decimal point"
            )
            yield Finding("text_numbers", message, shown(commas[0]))
    yield from _garbled([*map(str, labels), *(text for found in texts.values() for text in found)])
    yield from _total_row(frame, texts)
    if hasattr(frame, "iloc") and seen.name == "read_csv":
        shifted = type(frame.index).__name__ != "RangeIndex" and frame.index.names[0] is None
        if shifted and "index_col" not in seen.kwargs:
            message = "has more fields than names, so each column stands under the wrong name"
            yield Finding("header", message, f"`{labels[0]}` holds {shown(frame.iloc[0, 0])}")


def _is_label(text: str, seen: Seen) -> bool:
    return seen.adds("names", "header", "has_header", "skiprows") and text[:1].isalpha()


def _garbled(texts: list[str]) -> Iterator[Finding]:
    if bad := [text for text in texts if _GARBLED.search(text)]:
        message = f"garbles {len(bad):,} of {len(texts):,} pieces of text, so the encoding is wrong"
        yield Finding("encoding", message, shown(bad[0]))


def _total_row(frame: Any, texts: dict[Any, list[str]]) -> Iterator[Finding]:
    every = columns.columns(frame)
    names = [columns.at(every[label], -1) for label, found in texts.items() if found]
    name = next((name for name in names if isinstance(name, str) and _TOTAL.match(name)), "")
    if name and len(frame) > 2:

        def is_dropped(value: Any) -> bool:
            return columns.is_frame(value) and len(value) < len(frame)

        yield Finding(
            "total_row", "keeps the file's last row, a total, as data", shown(name), is_dropped
        )


@watcher("edited", _READERS + " genfromtxt loadtxt")
def skips_lines(seen: Seen) -> Iterator[Finding]:
    given, path, kept = seen.kwargs, seen.subject, columns.rows(seen.result)
    skips = seen.adds("on_bad_lines", "nrows", "n_rows", "ignore_errors", "invalid_raise")
    if not skips or kept is None or not isinstance(path, (str, os.PathLike)):
        return
    if not os.path.isfile(path) or os.path.getsize(path) > _MOST_BYTES:
        yield Finding("rows_lost", "skips lines of the file, which was too large to count them in")
        return
    with open(path, "rb") as file:
        lines = [line for line in file if line.strip()]
    if "nrows" in given or "n_rows" in given:  # What is cut off may be a footer, not data.
        lines = [line for line in lines if not _TOTAL.match(line.decode("latin-1"))]
        lines = [line for line in lines if line.count(b",") >= lines[len(lines) // 2].count(b",")]
    skipped = given.get("skiprows") if isinstance(given.get("skiprows"), int) else 0
    has_header = "names" not in given and given.get("header", 0) is not None
    total = len(lines) - has_header - (0 if "nrows" in given else skipped or 0)
    if kept < total:
        longest = max(lines, key=lambda line: line.count(b",")).decode(errors="replace").strip()
        message = f"left out {total - kept:,} of the file's {total:,} rows"
        yield Finding("rows_lost", message, shown(longest) if "on_bad_lines" in given else "")


@watcher("edited", "open read_text decode " + _READERS)
def loses_characters(seen: Seen) -> Iterator[Finding]:
    errors = seen.kwargs.get("errors", seen.kwargs.get("encoding_errors"))
    if not seen.adds(
        "encoding", "errors", "encoding_errors", "ignore", "latin", "latin1", "decode"
    ):
        return
    data, encoding = seen.subject, seen.kwargs.get("encoding") or "utf-8"
    if isinstance(data, bytes):
        encoding, errors = [*seen.others, encoding][0], [*seen.others[1:], errors][0]
    elif isinstance(data, (str, os.PathLike)) and os.path.isfile(data):
        with open(data, "rb") as file:
            data = file.read(1_000_000).rpartition(b"\n")[0]
    else:
        return
    lines = data.decode(encoding, "replace").split("\n")
    if errors in ("ignore", "replace"):
        if bad := [line for line in lines if "\ufffd" in line]:
            message = f"loses characters on {len(bad):,} of {len(lines):,} lines"
            yield Finding("encoding", message, shown(bad[0]))
    elif seen.name not in _READERS.split() and "16" not in encoding:
        yield from _garbled(lines)


@watcher("edited", "read_csv read_table loadtxt genfromtxt")
def skips_data_with_the_title(seen: Seen) -> Iterator[Finding]:
    """A skipped line that has numbers in the same fields as the first row kept is a row too."""
    names = ("skiprows", "skip_rows", "skip_header", "header")
    skipped = next((seen.kwargs[n] for n in names if seen.adds(n) and n in seen.kwargs), None)
    if type(skipped) is not int or not isinstance(seen.subject, (str, os.PathLike)):
        return
    with open(seen.subject, errors="replace") as file:
        lines = [line.strip() for line in itertools.islice(file, skipped + 2)]
    forms = [[plain_number(f) is not None for f in re.split(r"[,;\t]", line)] for line in lines]
    lost = [line for line, form in zip(lines[:skipped], forms) if form == forms[-1] and any(form)]
    if lost:
        yield Finding("rows_lost", f"skips {len(lost):,} lines that look like data", shown(lost[0]))
