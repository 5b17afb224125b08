"""Files read by NumPy, by `json` or line by line."""

from __future__ import annotations

import ast

from ..findings import Findings, Suggestion
from ..nodes import argument, callee, listed, literal, loops_around, receiver, shown, string, wrap
from ..origins import calls_behind, library
from ..plugin import repair
from ..scene import Scene
from ..spelling import near, respell
from .layout import layout_of
from .sample import SEPARATOR_NAMES, sample_of, with_options


@repair("ValueError", r"could not convert string|invalid literal|number of columns", order=40)
async def header_read_as_data(scene: Scene) -> Findings:
    """a header or a separator that a plain reader was not told of"""
    for step, call in calls_behind(scene, None, "loadtxt", "genfromtxt", "open"):
        sample, document = await sample_of(scene, call), step.document
        layout = layout_of(sample.text) if sample else None
        if not sample or not layout:
            continue
        count = layout.skipped + layout.has_header
        if callee(call) != "open":
            options: dict[str, object] = (
                {} if layout.separator == r"\s+" else {"delimiter": layout.separator}
            )
            options |= (
                {"skiprows" if callee(call) == "loadtxt" else "skip_header": count} if count else {}
            )
            given = {word.arg: getattr(word.value, "value", None) for word in call.keywords}
            options = {name: value for name, value in options.items() if given.get(name) != value}
            cause = (
                f"{shown(sample.path)} has {SEPARATOR_NAMES[layout.separator]} between its "
                f"fields{', and a header' * bool(count)}."
            )
            if options:
                yield Suggestion(cause, document.change(*with_options(document, call, options)))
        elif count == 1 and any(
            repr(cell)[1:-1] in scene.error.message for cell in layout.header if cell
        ):
            cause = f"The first line of {shown(sample.path)} is a header, not data."
            for loop in loops_around(scene.source, scene.node)[-1:]:
                yield Suggestion(cause, *wrap(scene.source, loop.iter, "list(", ")[1:]"))


@repair(
    "JSONDecodeError|TypeError|AttributeError",
    r"Extra data|Expecting|JSON object must be|has no attribute 'read'|BOM",
    order=40,
)
async def json_read_wrongly(scene: Scene) -> Findings:
    """JSON on several lines, or given to the wrong function"""
    call, source = scene.call, scene.source
    if (
        not call
        or callee(call) not in ("load", "loads")
        or not isinstance(call.func, ast.Attribute)
        or not call.args
    ):
        return
    given, module, message = call.args[0], source.of(call.func.value), scene.error.message
    text, value = source.operand(given), await scene.describe(given)
    is_file = await scene.evaluate(f"import os\nos.path.isfile({text})") and not value.is_a(
        "IOBase", "_IOBase"
    )
    if is_file:
        new = f"{module}.loads({library(scene, 'pathlib')[0]}.Path({text}).read_text())"
        yield Suggestion(
            f"{shown(given)} is the file's name, not its text.",
            library(scene, "pathlib")[1],
            source.replace(call, new),
        )
    elif "Extra data" in message:
        lines = text if callee(call) == "load" else f"{text}.splitlines()"
        new = f"[{module}.loads(line) for line in {lines} if line.strip()]"
        yield Suggestion("The file has one JSON record on each line.", source.replace(call, new))
    elif "BOM" in message:
        for step, opened in calls_behind(scene, given, "open", "read_text"):
            edit = step.with_keyword(opened, "encoding", '"utf-8-sig"')
            yield Suggestion("The file starts with a byte order mark.", edit)
    elif scene.error.name != "JSONDecodeError":
        if value.is_a("dict", "list"):
            yield Suggestion(f"{shown(given)} has already been parsed.", source.replace(call, text))
        else:
            other = "loads" if callee(call) == "load" else "load"
            yield Suggestion(
                "`load` takes a file, and `loads` takes text.", source.rename(call.func, other)
            )
    elif "double quotes" in message or await scene.evaluate(
        f"import ast\nbool(ast.literal_eval({text}))"
    ):
        name, imported = library(scene, "ast")
        new = f"{name}.literal_eval({text}{'.read()' * (callee(call) == 'load')})"
        yield Suggestion(
            "The text is written as Python, not as JSON.", imported, source.replace(call, new)
        )


@repair("KeyError|IndexError|ValueError", order=32)
async def csv_module_with_wrong_separator(scene: Scene) -> Findings:
    """the separator given to the `csv` module"""
    readers = calls_behind(scene, None, "DictReader", "reader")
    for (step, reader), (_, opened) in zip(
        readers, calls_behind(scene, None, "open"), strict=False
    ):
        sample = await sample_of(scene, opened)
        layout = layout_of(sample.text) if sample else None
        if not sample or not layout or argument(reader, "delimiter"):
            continue
        if layout.separator in ";|\t":
            options: dict[str, object] = {"delimiter": layout.separator}
            cause = (
                f"{shown(sample.path)} has {SEPARATOR_NAMES[layout.separator]} between its fields."
            )
        elif layout.is_padded:
            options = {"skipinitialspace": True}
            cause = f"{shown(sample.path)} has a space after each comma."
        else:
            continue
        yield Suggestion(cause, step.document.change(*with_options(step.document, reader, options)))


@repair(
    "ValueError", r"Usecols do not match|provided to 'parse_dates'|Index \w+ invalid|not in list"
)
async def misspelt_column_in_a_reader(scene: Scene) -> Findings:
    """a misspelt column in a reader's options"""
    call, source = scene.call, scene.source
    sample = await sample_of(scene, call) if call else None
    layout = layout_of(sample.text) if sample else None
    for node in source.walk(ast.Constant, call) if layout else ():
        name = string(node)
        if layout and name and name in scene.error.message and name not in layout.header:
            same = [each for each in source.walk(ast.Constant) if each.value == name]

            def edit(
                meant: str, cause: str, doubt: str, same: list[ast.Constant] = same
            ) -> Suggestion:
                return Suggestion(
                    cause, *(source.replace(n, literal(meant)) for n in same), doubt=doubt
                )

            for finding in respell("column", name, near(name, layout.header), edit):
                yield finding


@repair("ValueError|KeyError", order=43)
async def records_under_a_key(scene: Scene) -> Findings:
    """JSON whose records are under one of its keys"""
    for step, call in calls_behind(scene, None, "read_json", "DataFrame"):
        document = step.document
        if len(call.args) != 1 or call.keywords or not (pandas := receiver(call)):
            continue
        if isinstance(call.args[0], ast.Dict):  # Its keys were typed to be the columns.
            continue
        data, imports = document.operand(call.args[0]), []
        if callee(call) == "read_json":
            data = f"json.loads(Path({data}).read_bytes())"
            imports = [
                document.add_import("import json"),
                document.add_import("from pathlib import Path"),
            ]
        code = f"import json\nfrom pathlib import Path\nfound = {data}\n"
        code += "{k: isinstance(v, list) and v and type(v[0]).__name__ for k, v in found.items()}"
        items = await scene.evaluate(code) or {}
        if len(keys := [key for key, kind in items.items() if kind == "dict"]) == 1:
            others = [key for key in items if key != keys[0]]
            used = {string(n.slice) for d in scene.documents for n in d.walk(ast.Subscript)}
            were_columns = callee(call) == "DataFrame" and call is not scene.call
            matter = [key for key in others if were_columns or items[key] or key in used]
            doubt = f"This leaves out {listed(matter)}." if matter else ""
            text = f"{document.of(pandas)}.json_normalize({data}[{literal(keys[0])}])"
            cause = f"The records are under {shown(keys[0])}, not at the top of the JSON."
            edit = document.change(*imports, document.replace(call, text))
            yield Suggestion(cause, edit, doubt=doubt)
