"""How a text file is encoded and laid out, from its first bytes."""

from __future__ import annotations

import codecs
import csv
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_LEGACY = ("cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949", "big5", "mac_roman", "cp850")
_SEPARATORS = ("\t", ";", "|", ",", r"\s+")
_NUMBER = re.compile(r"[-+−(]?[$€£]?\d[\d.,:/TZ ()%$€£+eE-]*")
_TOTAL = re.compile(r"(?i)\W*(?:grand |sub)?(?:totals?|sum|summe|gesamt)\b")
_UNIT = re.compile(r"[(\[°/%]|^(?:k?g|[kcm]?m|s|h|units?|deg\w*)$")
_MOST_LINES = 2000


def encoding_of(data: bytes, known_words: set[str]) -> tuple[str, bool]:
    """The encoding, and whether it is certain. `known_words` are those that the notebook uses."""
    for mark, name in _MARKS:
        if data.startswith(mark):
            return name, True
    if data[:200].count(0) > len(data[:200]) / 4:
        return "utf-16-le" if data[1:2] == b"\0" else "utf-16-be", True
    whole = data[: data.rfind(b"\n")] if len(data) > 100_000 else data
    texts = {}
    for name in ("utf-8", *_LEGACY):
        try:
            texts[name] = whole.decode(name)
        except UnicodeDecodeError:
            continue
    if "utf-8" in texts:
        return "utf-8", True
    for name, text in texts.items():
        if any(word in text for word in known_words if len(word) > 2 and not word.isascii()):
            return name, True
    odd = len(re.findall(rb"[\x80-\xff]", whole))
    if "cp1252" in texts and len(b"".join(re.findall(rb"[\x80-\xff]{3,}", whole))) < odd / 3:
        return "cp1252", False
    from charset_normalizer import from_bytes

    best = from_bytes(whole, cp_isolation=list(texts)).best()
    return best.encoding if best else "latin-1", False


@dataclass(frozen=True)
class Layout:
    separator: str
    skipped: int
    """Lines above the header."""
    rows: list[list[str]]
    """From the header on, without blank lines."""
    width: int

    @cached_property
    def header(self) -> list[str]:
        return self.rows[0]

    @cached_property
    def body(self) -> list[list[str]]:
        return self.rows[1 + self.has_units : len(self.rows) - self.footer]

    @cached_property
    def numeric(self) -> list[int]:
        """The columns that hold numbers or dates."""
        rows = [row for row in self.rows[1:] if len(row) >= self.width]
        counts = [sum(is_number(row[at]) for row in rows) for at in range(self.width)]
        return [at for at, count in enumerate(counts) if 2 * count > len(rows)]

    @cached_property
    def has_header(self) -> bool:
        numeric = [at for at in self.numeric if at < len(self.header)]
        years = all(re.fullmatch(r"(?:19|20)\d\d", self.header[at]) for at in numeric)
        return (
            (years and len(numeric) > 1)
            or not all(is_number(self.header[at]) for at in numeric)
            or not numeric
        )

    @cached_property
    def has_units(self) -> bool:
        """A second header line, such as `kg,m,°C`."""
        second = self.rows[1] if len(self.rows) > 3 else []
        cells = [second[at].strip() for at in self.numeric if at < len(second)]
        blanks = {"", "-", "?", "na", "n/a", "nan", "null", "none", "missing"}
        if any(map(is_number, cells)) or not {cell.casefold() for cell in cells} - blanks:
            return False
        rest = [row[at] for row in self.rows[2:] for at in self.numeric if at < len(row)]
        return (len(cells) > 1 or self.names_a_unit) and not set(cells) & set(rest)

    @cached_property
    def names_a_unit(self) -> bool:
        """Without that, the second line may be a row of data whose numbers are all missing."""
        return any(
            _UNIT.search(self.rows[1][at].strip()) for at in self.numeric if at < len(self.rows[1])
        )

    @cached_property
    def footer(self) -> int:
        """Closing rows that are notes or totals."""
        closing = self.rows[2:][-5:]
        for at, row in enumerate(closing):
            if _TOTAL.match(row[0]) and not any(is_number(c) for r in closing[at + 1 :] for c in r):
                return len(closing) - at
        count = 0
        for row in reversed(self.rows[2:]):
            # A note starts at the margin. Text further in is a row of data with gaps.
            is_alone = self.width > 1 and not any(cell.strip() for cell in row[1:])
            is_note = is_alone and not is_number(row[0])
            if not (is_note or _TOTAL.match(row[0])):
                break
            count += 1
        return count

    @cached_property
    def is_padded(self) -> bool:
        """A space follows every separator."""
        return (
            self.width > 1
            and all(cell[:1] in (" ", "") for row in self.rows for cell in row[1:])
            and self.header[1][:1] == " "
        )

    def marks(self) -> tuple[str, str, bool]:
        """The decimal mark, the mark between thousands, and whether that is certain."""
        cells = [row[at].strip() for row in self.body for at in self.numeric if at < len(row)]
        numbers = [cell.lstrip("-+") for cell in cells if re.fullmatch(r"[-+]?[\d.,]+", cell)]
        numbers = [n for n in numbers if not re.fullmatch(r"\d\d?\.\d\d?\.\d{2,4}", n)]
        commas = [n for n in numbers if "," in n]
        grouped = [n for n in numbers if re.fullmatch(r"[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?", n)]
        stops = [n for n in numbers if "." in n]
        sure = any(not re.fullmatch(r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?", n) for n in commas)
        if (
            self.separator != ","
            and len(stops) == len(grouped)
            and (sure or (commas and self.separator == ";"))
        ):
            return ",", "." if grouped else "", sure
        return ".", "", not (self.separator == ";" and grouped and len(stops) == len(grouped))


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip()))


def layout_of(text: str) -> Layout | None:
    lines = text.removeprefix("\ufeff").splitlines(keepends=True)[:_MOST_LINES]
    best, best_score = None, 0.0
    for separator in _SEPARATORS:
        try:
            rows = _rows(lines, separator)
        except csv.Error:
            continue
        filled = [(line, row) for line, row in rows if any(cell.strip() for cell in row)]
        widths = Counter(
            len(row) for _, row in filled if len(row) > 1 and not row[0].startswith("#")
        )
        if not widths or (separator == r"\s+" and best):
            continue
        width, count = widths.most_common(1)[0]
        start = next(
            i for i, (_, row) in enumerate(filled) if _could_head(row, width, filled[i + 1 :])
        )
        # A comma also stands in decimals and in prose, so it wins only by a clear margin.
        score = count / len(filled) * (0.9 if separator == "," else 1)
        if score > best_score and (count > 1 or len(filled) == 1) and score > 0.25:
            line = filled[start][0] if start else 0
            best, best_score = (
                Layout(separator, line, [row for _, row in filled[start:]], width),
                score,
            )
    return best


def _rows(lines: list[str], separator: str) -> list[tuple[int, list[str]]]:
    if len(separator) > 1:
        return [(number, line.split()) for number, line in enumerate(lines)]
    return list(enumerate(csv.reader(lines, delimiter=separator)))


def _could_head(row: list[str], width: int, below: list[tuple[int, list[str]]]) -> bool:
    """A title may be padded with separators, and a header may be a field short of the rows."""
    filled = sum(bool(cell.strip()) for cell in row)
    if not below or row[0].startswith("#"):
        return not below
    following = below[0][1]
    if len(row) < width:
        is_data = len(following) >= len(row) and any(map(is_number, following))
        return len(row) >= max(width - 2, 2) and is_data and not any(map(is_number, row))
    return len(row) == width and (filled >= max(2, width - 1) or 2 * filled > width)
