"""Dates that are held as text or as numbers."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator

from ..findings import Ask, Findings, Suggestion
from ..nodes import (
    argument,
    callee,
    listed,
    literal,
    receiver,
    root,
    shown,
    string,
    suffix,
    twins,
    wrap,
)
from ..origins import bindings, calls_behind, library
from ..plugin import repair
from ..scene import Scene
from ..tables import labels_of, texts_of
from . import date_formats
from .strings import every_value
from .suspects import is_handled_as_text_later, still_spelt_as_text, suspects

_AS_DATES = (
    r"\.dt accessor|DatetimeIndex|'(?:str|Index|Series)' object has no attribute|Timestamp|datetime"
    r"|unsupported operand.*str|not supported.*str|operation '\w+' not supported|[Tt]imedelta|freq"
)
_SHORT_YEARS = "The last two digits are taken to be the year, from 1969 to 2068."


def _to_datetime(
    pandas: str, column: str, dates: date_formats.Dates, formats: tuple[str, ...]
) -> str:
    column += f".replace({literal(dict.fromkeys(dates.blanks))})" if dates.blanks else ""
    if all(form.startswith("%Y-%m-%d") for form in formats):
        varied = ', format="ISO8601"' if formats[1:] else ""
        return f"{pandas}.to_datetime({column}{varied})"
    if len(formats) == 1:
        return f"{pandas}.to_datetime({column}, format={literal(formats[0])})"
    each = [
        f'{pandas}.to_datetime({column}, format={literal(form)}, errors="coerce")'
        for form in formats
    ]
    return each[0] + "".join(f".fillna({other})" for other in each[1:])


def _readings(
    scene: Scene, what: str, values: list[str], dates: date_formats.Dates, cause: str,
    edit: Callable[[tuple[str, ...], str], Suggestion],
) -> Iterator[Suggestion | Ask]:  # fmt: skip
    """`edit` takes the formats and a doubt."""
    if dates.unreadable:
        cause = f"{what} has values that are no dates like the rest: {listed(dates.unreadable)}."
        yield Ask(cause, "What should they be?")
    elif not dates.other:
        short = any("%y" in form for form in dates.formats)
        yield edit(dates.formats, _SHORT_YEARS if short else "")
    elif formats := date_formats.likelier(dates, values, scene.prose):
        order = "day" if formats == dates.formats else "month"
        yield edit(
            formats, f"The dates read either way. The notebook's text suggests {order} first."
        )
    else:
        choices = [edit(dates.formats, ""), edit(dates.other, "")]
        choices[0].label, choices[1].label = "day first", "month first"
        example = next(
            t
            for t in values
            if date_formats.parse(t, dates.formats) != date_formats.parse(t, dates.other)
        )
        yield Ask(cause, f"Does {shown(example)} have the day or the month first?", *choices)


@repair(
    "ValueError|DateParseError|OutOfBoundsDatetime|ParserError",
    r"format|unconverted|datetime|out of range|must be in|[Tt]ime",
    order=50,
)
async def dates_in_another_format(scene: Scene) -> Findings:
    """dates in another format than the one given or guessed"""
    call, source = scene.call, scene.source
    if (
        not call
        or not call.args
        or callee(call) not in ("to_datetime", "strptime", "fromisoformat")
    ):
        return
    if "ixed timezones" in scene.error.message or "utc=True" in scene.error.message:
        doubt = "The times are now in UTC, so their hours and days differ from the local ones."
        yield Suggestion(
            "The times have different offsets.",
            source.set_keyword(call, "utc", "True"),
            doubt=doubt,
        )
        return
    column, texts = call.args[0], await texts_of(scene, call.args[0])
    if callee(call) != "to_datetime":
        texts = await every_value(scene, column) or texts
    if not texts:
        return
    padded = any(text != text.strip() for text in texts.values)
    values = [text.strip() for text in texts.values]
    if not (dates := date_formats.read(values)):
        return
    given = argument(call, "format", 1)
    # A format that starts with the year says nothing of the order in dates that end with it.
    order = re.match(r"%(d)\W?%[mM]|%[mM]\W?%d", string(given) or "")
    day_first = ast.unparse(argument(call, "dayfirst") or call) == "True"
    if dates.other and (order or day_first):
        by_day = bool(order[1]) if order else day_first
        dates = date_formats.Dates(
            dates.formats if by_day else dates.other, (), dates.blanks, dates.unreadable
        )
    cause = f"The dates are written like {listed(dict.fromkeys(values[:1] + values[-1:]))}."
    many = callee(call) == "to_datetime"
    text = source.operand(column) + (".str.strip()" if many else ".strip()") * padded

    def edit(formats: tuple[str, ...], doubt: str) -> Suggestion:
        owner = source.of(receiver(call) or call.func)
        extra = [word for word in call.keywords if word.arg not in ("format", "dayfirst")]
        if not many:
            new = f"{owner}.strptime({text}, {literal(formats[0])})"
        else:
            new = _to_datetime(owner, text, dates, formats)
            new = new[:-1] + "".join(f", {source.of(word)}" for word in extra) + ")"
        return Suggestion(cause, source.replace(call, new), doubt=doubt)

    if many or len(dates.formats) == 1:
        for finding in _readings(scene, shown(column), values, dates, cause, edit):
            yield finding


@repair("AttributeError|TypeError|ValueError|Arrow\\w+|_?UFunc\\w+", _AS_DATES, order=55)
async def column_of_text_used_as_dates(scene: Scene) -> Findings:
    """a column of dates that was read as text"""
    found = [
        s
        for s in await suspects(scene)
        if date_formats.read(s.texts.values) and not is_handled_as_text_later(scene, s)
    ]
    if not found:
        return
    values = [text for suspect in found for text in suspect.texts.values]
    # Columns of one table share a format, so one may settle what another leaves open.
    shared = date_formats.read(values)
    if not shared or (shared.unreadable and len(found) > 1):
        return
    labels = listed(suspect.label for suspect in found)
    cause = f"{labels} {'holds' if len(found) == 1 else 'hold'} dates as text."
    yield cause

    def edit(formats: tuple[str, ...], doubt: str) -> Suggestion:
        edits = []
        for suspect in found:
            pandas, imported = library(scene, "pandas", suspect.step.document)
            own = tuple(
                f for f in formats if any(date_formats.parsed(t, f) for t in suspect.texts.values)
            )
            edits += [imported, suspect.set_to(_to_datetime(pandas, suspect.code, shared, own))]
            # pandas reads text that it compares with dates month first.
            if any(form.startswith("%d") for form in own):
                doubt = doubt or still_spelt_as_text(scene, suspect)
        if all("%d" not in form and "%Y" not in form for form in formats):
            doubt = "These are times with no date, so a span across midnight comes out negative."
        return Suggestion(cause, *edits, doubt=doubt)

    for finding in _readings(scene, labels, values, shared, cause, edit):
        yield finding


@repair(
    "TypeError|AttributeError|ValueError",
    r"DatetimeIndex|'Index' object has no attr|window must be",
    order=54,
)
async def index_is_not_dates(scene: Scene) -> Findings:
    """an index that is not dates"""
    source, node = scene.source, scene.node
    table = node.value if isinstance(node, ast.Attribute) else receiver(node)
    name = root(table)
    texts = await texts_of(scene, f"{name}.index") if name else None
    dates = date_formats.read(texts.values) if texts else None
    steps = [step for step in bindings(scene, name)[:1] if step.name]
    if texts and dates and steps and not dates.blanks:
        document, cause = steps[0].document, f"The index of {shown(name)} holds dates as text."
        pandas, imported = library(scene, "pandas", document)
        later = [s for s, c in calls_behind(scene, table, "set_index") if argument(c, "inplace")]
        place = (later or steps)[0]

        def edit(formats: tuple[str, ...], doubt: str) -> Suggestion:
            code = f"{name}.index = {_to_datetime(pandas, f'{name}.index', dates, formats)}"
            change = place.followed_by(code)
            return Suggestion(cause, imported, change, doubt=doubt)

        for finding in _readings(scene, "The index", texts.values, dates, cause, edit):
            yield finding
    elif isinstance(node, ast.Call) and callee(node) in ("resample", "rolling") and table:
        labels = await labels_of(scene, name)
        dated = []
        for label in labels.names[:60] if labels and labels.kind == "frame" else ():
            column = f"{name}[{label!r}]"
            texts = await texts_of(scene, column)
            if "datetime" in (await scene.describe(column)).dtype or (
                texts and date_formats.read(texts.values)
            ):
                dated.append(label)
        first = next(n for n in source.walk(ast.Name, table) if n.id == name)
        cause = f"{shown(callee(node))} goes by the index, and the dates are in a column."
        choices = [
            Suggestion(cause, suffix(source, first, f".set_index({literal(d)})"), label=shown(d))
            for d in dated
        ]
        if choices and not argument(node, "on"):
            yield (
                choices[0]
                if len(choices) == 1
                else Ask(cause, "Which dates should it go by?", *choices)
            )


@repair("AttributeError", r"Can only use \.dt accessor", order=57)
async def numbers_used_as_dates(scene: Scene) -> Findings:
    """dates that are held as numbers or as `date` objects"""
    if not isinstance(node := scene.node, ast.Attribute):
        return
    column, source = ast.unparse(node.value), scene.source
    pandas, imported = library(scene, "pandas")
    low, high = await scene.evaluate(f"[float({column}.min()), float({column}.max())]") or (0, 0)
    spans = (
        (19000101, 21001231, ', format="%Y%m%d"', ""),
        (3e8, 4e9, ', unit="s"', "seconds since 1970, in UTC"),
        (3e11, 4e12, ', unit="ms"', "milliseconds since 1970, in UTC"),
        (20000, 60000, ', unit="D", origin="1899-12-30"', "a spreadsheet's day numbers"),
    )
    found = [(how, what) for least, most, how, what in spans if least <= low <= high <= most]
    if await scene.evaluate(f"hasattr({column}.dropna().iloc[0], 'year')"):
        found = [("", "")]
    for how, what in found:
        same = twins(source, node)
        changes = [
            c for n in same for c in wrap(source, n.value, f"{pandas}.to_datetime(", f"{how})")
        ]
        if isinstance(node.value, ast.Subscript) and string(node.value.slice):
            text = source.of(node.value)
            changes = [source.insert_before(node, f"{text} = {pandas}.to_datetime({text}{how})")]
        doubt = what and f"The numbers are taken to be {what}."
        yield Suggestion(
            f"{shown(column)} is not of pandas' date type.", imported, *changes, doubt=doubt
        )
