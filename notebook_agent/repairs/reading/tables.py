"""Tables that were read with the wrong options, or by the wrong reader."""

from __future__ import annotations

import ast
import re

from ..columns.missing import missing_label
from ..findings import Ask, Findings, Suggestion
from ..nodes import argument, callee, each_once, listed, literal, shown, string
from ..origins import calls_behind
from ..plugin import repair
from ..scene import Scene
from ..spelling import words
from .layout import Layout, layout_of
from .sample import SEPARATOR_NAMES, Sample, sample_of, with_options

_READERS = ("read_csv", "read_table")
AFTER_READING = (
    r"(?!NameError|SyntaxError|IndentationError|FileNotFound|Assertion|Import|Module)\w+Error"
)
_SIGNATURES = {
    b"PAR1": "read_parquet",
    b"ARROW1": "read_feather",
    b"\xd0\xcf\x11\xe0": "read_excel",
}


def _options(
    call: ast.Call, sample: Sample, layout: Layout
) -> tuple[dict[str, object], list[str], list[str]]:
    """The keywords that the file needs and the call lacks, the reasons, and the doubts."""
    given = {word.arg: word.value for word in call.keywords}
    options: dict[str, object] = {}
    reasons, doubts = [], []
    name = "delimiter" if "delimiter" in given else "sep"
    current = (
        string(given.get(name)) if name in given else "," if callee(call) == "read_csv" else "\t"
    )
    if (
        current is not None
        and current != layout.separator
        and not (len(current) > 1 and current != "\\t")
    ):
        options[name] = layout.separator
        reasons.append(f"separates its fields with {SEPARATOR_NAMES[layout.separator]}")
    placed = given.keys() & {"header", "names", "comment"}
    if "header" not in placed and "comment" not in placed and (layout.skipped or layout.has_units):
        units = [*range(layout.skipped), layout.skipped + 1]
        skipped = units if layout.has_units else layout.skipped
        if ast.unparse(given.get("skiprows") or ast.Constant(0)) != str(skipped) and not placed:
            options["skiprows"] = skipped
            reasons.append(
                "has a row of units under its header"
                if layout.has_units
                else "has lines above its header"
            )
            if layout.has_units and not layout.names_a_unit:
                doubts.append(f"The row {listed(layout.rows[1])} is taken as units, and left out.")
    if layout.footer and sample.whole and not given.keys() & {"skipfooter", "nrows"}:
        if "engine" in given:
            options["nrows"] = len(layout.body)
        else:
            options |= {"skipfooter": _footer_lines(sample, layout), "engine": "python"}
        reasons.append("ends with totals or notes")
        doubts.append(
            f"The closing rows, from {shown(layout.rows[-layout.footer][0])} on, are left out."
        )
    if layout.is_padded and "skipinitialspace" not in given and current == layout.separator:
        options["skipinitialspace"] = True
        reasons.append("has a space after each separator")
    trailing = all(len(row) == len(layout.header) + 1 and not row[-1] for row in layout.body)
    if trailing and layout.body and "index_col" not in given:
        options["index_col"] = False
        reasons.append("ends each row with a separator, which shifted the columns")
    decimal, thousands, sure = layout.marks()
    if decimal == "," and "decimal" not in given:
        options |= {"decimal": ","} | ({"thousands": "."} if thousands else {})
        reasons.append("writes decimals with a comma")
        dated = any(re.fullmatch(r"\d\d?\.\d\d?\.\d+", cell) for cell in layout.body[0])
        if thousands and dated and "dtype" not in given:
            texts = [
                h
                for h, cell in zip(layout.header, layout.body[0], strict=False)
                if cell.count(".") == 2 and len(cell) in (8, 10)
            ]
            options["dtype"] = dict.fromkeys(texts, "str")
    if options and not sure:
        doubts.append(
            "The numbers could be read with either a comma or a stop as the decimal mark."
        )
    return options, reasons, doubts


def _footer_lines(sample: Sample, layout: Layout) -> int:
    """pandas counts the blank lines among them too."""
    lines, left, count = sample.text.splitlines(), layout.footer, 0
    for line in reversed(lines):
        if line.strip(" \t,;|") and not left:
            break
        left, count = left - bool(line.strip(" \t,;|")), count + 1
    return count


@repair(AFTER_READING, order=32)
async def read_with_wrong_options(scene: Scene) -> Findings:
    """a file's separator, encoding, title rows or decimal mark"""
    for step, call in calls_behind(scene, None, *_READERS):
        sample = await sample_of(scene, call)
        layout = layout_of(sample.text) if sample and b"\0\0" not in sample.data[:500] else None
        if not sample or sample.text.lstrip()[:1] in ("{", "["):
            continue
        options, reasons, doubts = _options(call, sample, layout) if layout else ({}, [], [])
        stated = (string(argument(call, "encoding")) or "utf-8").lower().replace("utf8", "utf-8")
        failed = scene.error.name.startswith("Unicode")
        garbled = sample.certain and not sample.data.isascii() and stated[:5] != sample.encoding[:5]
        if failed or garbled:
            options["encoding"] = sample.encoding
            reasons.append(f"is encoded as {sample.encoding}")
            doubts.append(sample.doubt)
        if options:
            cause = f"{shown(sample.path or 'The text')} {'; it '.join(reasons)}."
            edit = step.document.change(*with_options(step.document, call, options))
            yield Suggestion(cause, edit, doubt=each_once(*doubts))


@repair("UnicodeDecodeError", order=34)
async def opened_with_wrong_encoding(scene: Scene) -> Findings:
    """the encoding of a file that is opened"""
    for step, call in calls_behind(scene, None, "open", "read_json", "loadtxt", "read_fwf"):
        if sample := await sample_of(scene, call):
            document = step.document
            is_pickle = sample.data[:1] == b"\x80"
            if is_pickle and call.args[1:]:
                change = document.replace(call.args[1], '"rb"')
            elif is_pickle:
                change = document.add_argument(call, '"rb"')
            else:
                change = document.set_keyword(call, "encoding", literal(sample.encoding))
            cause = f"{shown(sample.path)} is not UTF-8 text."
            yield Suggestion(
                cause, document.change(change), doubt="" if is_pickle else sample.doubt
            )


@repair(AFTER_READING + "|BadZipFile|BadGzipFile|ArrowInvalid", order=31)
async def wrong_reader(scene: Scene) -> Findings:
    """a reader for another kind of file"""
    readers = (*_READERS, "read_excel", "read_json", "read_parquet", "read_pickle")
    for step, call in calls_behind(scene, None, *readers):
        sample, document = await sample_of(scene, call), step.document
        if not sample or not isinstance(call.func, ast.Attribute):
            continue
        data, text = sample.data, sample.text.lstrip("\ufeff \r\n")
        options: dict[str, object] = {}
        reader = next((name for mark, name in _SIGNATURES.items() if data.startswith(mark)), "")
        if data.startswith(b"PK"):
            reader = "read_excel" if b"xl/" in data or b"[Content_Types]" in data else ""
        elif data.startswith(b"\x1f\x8b"):
            reader, options = (
                callee(call),
                {} if sample.path.endswith(".gz") else {"compression": "gzip"},
            )
        elif re.match(r'\[\s*[{\[]|\{\s*"', text):
            reader = "read_json"
            options = (
                {"lines": True}
                if re.search(r"\}\s*\n\{", text) and not argument(call, "lines")
                else {}
            )
        elif not reader and b"\0" not in data[:1000] and text[:1] != "<" and layout_of(text):
            reader = callee(call) if callee(call) in _READERS else "read_csv"
        if reader and (reader != callee(call) or options):
            stale = [
                w
                for w in call.keywords
                if w.arg in ("sheet_name", "engine") and reader != callee(call)
            ]
            changes = [document.rename(call.func, reader), *with_options(document, call, options)]
            changes += [document.remove_argument(call, word) for word in stale[:1]]
            what = (
                "has one JSON record on each line"
                if "lines" in options
                else f"is a file for `{reader}`, whatever its name"
            )
            sheet = string(argument(call, "sheet_name")) if stale else None
            doubt = f"The file has no sheets, so it may not hold {shown(sheet)}." if sheet else ""
            edit = document.change(*changes)
            yield Suggestion(f"{shown(sample.path)} {what}.", edit, doubt=doubt)


@repair("ParserError", r"Expected (\d+) fields in line (\d+), saw", order=60)
async def rows_with_too_many_fields(scene: Scene) -> Findings:
    """separators inside an unquoted field"""
    call, source = scene.call, scene.source
    sample = await sample_of(scene, call) if call else None
    layout = layout_of(sample.text) if sample else None
    if not call or not layout:
        return
    width, separator = len(layout.header), layout.separator.replace(r"\s+", " ")
    if not (long := [row for row in layout.rows[1:] if len(row) > width]):
        return
    regular = Layout(separator, 0, [row for row in layout.rows if len(row) == width], width)
    free = [at for at in range(width) if at not in regular.numeric]

    def fits(row: list[str], at: int) -> bool:
        joined = [*row[:at], "", *row[at + 1 + len(row) - width :]]
        pieces = row[at + 1 : at + 1 + len(row) - width]
        numbers = all(re.search(r"\d|^$", joined[n]) for n in regular.numeric)
        return numbers and not any(piece.strip().isdigit() for piece in pieces)

    places = [at for at in free if all(fits(row, at) for row in long)]
    spaced = [at for at in places if all(row[at + 1][:1] == " " for row in long)]
    cause = (
        f"{len(long)} rows have more fields than the header, the first on line {scene.match[2]}."
    )
    if not any(cell for row in long for cell in row[width:]):
        yield Suggestion(
            f"{cause[:-1]}, but they are empty.",
            source.set_keyword(call, "usecols", f"range({width})"),
        )
    elif len(places := spaced or places) == 1:
        at, tail = places[0], width - places[0] - 1
        end = f"-{tail}" if tail else ""
        mend = (
            f"lambda row: [*row[:{at}], "
            f"{literal(separator)}.join(row[{at}:{end}]){f', *row[{end}:]' * bool(tail)}]"
        )
        changes = (
            source.set_keyword(call, "engine", '"python"'),
            source.set_keyword(call, "on_bad_lines", mend),
        )
        cause = f"{shown(layout.header[at])} has separators in it that are not in quotes."
        yield Suggestion(
            cause,
            *changes,
            doubt=(
                f"The extra fields of {len(long)} rows are joined into {shown(layout.header[at])}."
            ),
        )
    yield Ask(cause, "Skipping them would lose data. Which column do the extra fields belong to?")


@repair("KeyError|AttributeError|ValueError", order=42)
async def file_with_no_header(scene: Scene) -> Findings:
    """a file whose first row was taken for a header"""
    if not (missing := await missing_label(scene)):
        return
    for step, call in calls_behind(scene, missing.table, *_READERS):
        sample, document = await sample_of(scene, call), step.document
        layout = layout_of(sample.text) if sample else None
        if not sample or not layout or argument(call, "names"):
            continue
        if argument(call, "header") and missing.label in layout.header:
            word = next(word for word in call.keywords if word.arg == "header")
            yield Suggestion(
                "The file's first line is its header.",
                document.change(document.remove_argument(call, word)),
            )
        if layout.has_header:
            continue
        cause = f"{shown(sample.path)} has no header, so its first row of data was taken for one."
        if isinstance(missing.label, int):
            yield Suggestion(cause, document.change(document.set_keyword(call, "header", "None")))
        elif names := await _documented_names(scene, sample, layout.width, missing.label):
            doubt = (
                f"The names {listed(names, most=12)} are taken from a description: check "
                "their order."
            )
            yield Suggestion(
                cause,
                document.change(document.set_keyword(call, "names", literal(names))),
                doubt=doubt,
            )
        yield Ask(cause, f"What are its {layout.width} columns called, in order?")


async def _documented_names(scene: Scene, sample: Sample, width: int, wanted: str) -> list[str]:
    """From a list of the right length in the notebook's text, or in a README beside the file."""
    code = (
        "import pathlib\n[p.read_text()[:20000] for p in pathlib.Path(path).parent.glob('*') "
        "if 'readme' in p.name.lower()]"
    )
    texts = [scene.prose, *(await scene.evaluate(code, path=sample.path) or [])]
    used = [s for d in scene.documents for n in d.walk(ast.Subscript) if (s := string(n.slice))]
    for sentence in re.split(r"\.\s|\n|:|\bare\b", "\n".join(texts)):
        parts = [
            words(part.replace("`", "")) for part in re.split(r",\s*(?:and )?| and ", sentence)
        ]
        if len(parts) != width or not all(parts):
            continue
        names = ["_".join(part) for part in parts]
        for label in dict.fromkeys([wanted, *used]):
            having = [at for at, part in enumerate(parts) if words(label)[0] in part]
            if len(having) == 1 and names[having[0]] not in used:
                names[having[0]] = label
        if wanted in names:
            return names
    return []
