"""Codes that were read as numbers. Only the reader can keep the leading zeros that those lose."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable

from ...analysis.source import Change
from ..document import Rewrite
from ..findings import Findings, Suggestion
from ..nodes import alike, argument, callee, listed, literal, shown, sides, string, suffix
from ..origins import Step, calls_behind, feeding
from ..plugin import repair
from ..scene import Scene
from ..spelling import fold
from ..tables import texts_of
from . import numerals
from .suspects import column_label

_READERS = ("read_csv", "read_excel", "read_table", "read_fwf", "read_json")
_AS_TEXT = (
    r"\.str accessor|'(?:numpy\.)?(?:int|float)\d*' (?:object|is not iterable)|has no len|to scalar"
    r"|concatenat|str instance|'str'|ufunc 'add'|'r?add'|expected string|must be str"
)
_TESTED_IN_A_QUERY = r"(\w+)`?\s*(?:[<>=!]=?|(?:not )?in\b)\s*[\[(]?\s*[-\d@]"
_RANKING = ("sort_values", "sorted", "min", "max", "idxmin", "idxmax", "rank")


def has_zeros(texts: Iterable[str]) -> bool:
    return any(re.fullmatch(r"0\d+", text) for text in texts)


def _again(call: ast.Call) -> str:
    """Code for the table as its file spells it."""
    keywords = [word for word in call.keywords if word.arg != "dtype"]
    as_text = ast.keyword("dtype", ast.Name("str"))
    return ast.unparse(ast.Call(call.func, call.args, [*keywords, as_text]))


def _with_text(step: Step, call: ast.Call, labels: list[str]) -> list[Rewrite]:
    given = argument(call, "dtype")
    if given and (not isinstance(given, ast.Dict) or set(labels) & set(map(string, given.keys))):
        return []
    entries = ", ".join(f"{literal(label)}: str" for label in labels)
    rest = f", {step.document.of(given)[1:]}" if given else "}"
    return [step.with_keyword(call, "dtype", f"{{{entries}{rest}")]


async def _reader(scene: Scene, table: ast.expr, label: str) -> list[tuple[Step, ast.Call]]:
    """The newest read that gives this column, if there is one."""
    for step, call in calls_behind(scene, table, *_READERS):
        if await scene.evaluate(f"label in {_again(call)}", label=label):
            return [(step, call)]
    return []


async def read_as_text(scene: Scene, table: ast.expr, label: str) -> list[Rewrite]:
    found = await _reader(scene, table, label)
    return [edit for step, call in found for edit in _with_text(step, call, [label])]


async def as_in_file(scene: Scene, table: ast.expr, label: str) -> str:
    """Code for the column as its file spells it."""
    found = await _reader(scene, table, label)
    return f"{_again(found[0][1])}[{label!r}]" if found else "None"


def _spelt(steps: Iterable[Step]) -> set[str]:
    return {fold(string(n) or getattr(n, "attr", "")) for step in steps for n in step.nodes}


def _names_of(scene: Scene, label: str) -> set[str]:
    """Its own, and those that it is renamed to."""
    return {fold(label)} | {
        fold(string(new) or "")
        for _, call in calls_behind(scene, None, "rename")
        for mapping in ast.walk(call)
        if isinstance(mapping, ast.Dict)
        for old, new in zip(mapping.keys, mapping.values, strict=True)
        if string(old) == label
    }


def _may_hold_numbers(scene: Scene, node: ast.expr) -> bool:
    """Whether what a column is looked up in, or compared with, is not spelt out as text."""
    assignments = (each for document in scene.documents for each in document.walk(ast.Assign))
    for value in [each.value for each in assignments if alike(each.targets[0], node)] or [node]:
        items = value.keys if isinstance(value, ast.Dict) else getattr(value, "elts", [value])
        if any(string(item) is None for item in items):
            return True
    return False


async def _use_as_a_number(scene: Scene, names: set[str]) -> ast.AST | None:
    """Code that would go on running with text in the column, and give another result."""
    for document in scene.documents:
        for call in document.walk(ast.Call):
            query = string(argument(call, "expr", 0)) if callee(call) == "query" else ""
            if names.intersection(map(fold, re.findall(_TESTED_IN_A_QUERY, query or ""))):
                return call
        for node in (*document.walk(ast.Subscript), *document.walk(ast.Attribute)):
            if not (label := column_label(node)) or fold(label) not in names:
                continue
            outer = document.parent(node)
            if getattr(outer, "attr", "") in ("isin", "map", "replace", "between", "sum"):
                outer = document.parent(outer or node)
            elif not sides(outer):
                continue
            assert outer
            constants = (n.value for n in ast.walk(outer) if isinstance(n, ast.Constant))
            is_product = isinstance(getattr(outer, "op", None), ast.Mult)
            if is_product or callee(outer) == "sum" or any(type(c) is int for c in constants):
                return outer
            others = sides(outer) if isinstance(outer, ast.Compare) else []
            if isinstance(outer, ast.Call) and outer.args:
                is_function = await scene.evaluate(f"callable({ast.unparse(outer.args[0])})")
                others = [] if is_function else outer.args[:1]
            if any(_may_hold_numbers(scene, other) for other in others if other is not node):
                return outer
    return None


def _is_ranked(scene: Scene, label: str) -> bool:
    calls = (call for document in scene.documents for call in document.walk(ast.Call))
    return any(
        label in (string(node), column_label(node))
        for call in calls
        if callee(call) in _RANKING
        for node in ast.walk(call)
    )


async def _padded_here(scene: Scene, read: ast.Call, labels: list[str]) -> list[Change]:
    """Codes of one width can get their zeros back in the failing operation alone."""
    changes = []
    node = scene.node
    for column in [node.value] if isinstance(node, ast.Attribute) else sides(node):
        label = column_label(column)
        if label in labels and (await scene.describe(column)).dtype.startswith("int"):
            widths = await scene.evaluate(f"{_again(read)}[label].str.len().unique()", label=label)
            if len(widths or ()) == 1:
                changes.append(suffix(scene.source, column, f".astype(str).str.zfill({widths[0]})"))
    return changes


@repair("TypeError|AttributeError|_?UFunc\\w+|Arrow\\w+", _AS_TEXT, order=47)
async def code_lost_its_zeros(scene: Scene) -> Findings:
    """a code with leading zeros that was read as a number"""
    steps, doubt = feeding(scene), ""
    if both := sides(scene.node):
        if not isinstance(getattr(scene.node, "op", None), ast.Add):
            return
        if all(string(side) is None and not sides(side) for side in both):
            texts = [found.values for side in both if (found := await texts_of(scene, side))]
            if any(numerals.read(each) and not has_zeros(each) for each in texts):
                return
            doubt = "This joins the values as text. If a sum was meant, the text is the fault."
    failing = {frame.statement for frame in (scene, *scene.callers)}
    reads = calls_behind(scene, None, *_READERS)
    for spelt in (_spelt(step for step in steps if step.statement in failing), _spelt(steps)):
        for step, call in reads:
            code = f"t = {_again(call)}\n[c for c in t if t[c].str.fullmatch(r'0\\d+').any()"
            code += " and t[c].dropna().str.fullmatch(r'\\d+').all()]"
            padded = [c for c in await scene.evaluate(code) or () if isinstance(c, str)]
            labels = [label for label in padded if _names_of(scene, label) & spelt]
            if not labels or not (edits := _with_text(step, call, labels)):
                continue
            names = {name for label in labels for name in _names_of(scene, label)}
            cause = f"{listed(labels)} was read as numbers, which lost the leading zeros."
            if use := await _use_as_a_number(scene, names):
                if changes := await _padded_here(scene, call, labels):
                    yield Suggestion(cause, *changes, doubt=doubt)
                doubt = f"{shown(use)} takes it to be a number, and now meets text."
            yield Suggestion(cause, *edits, doubt=doubt)
            return


@repair("AttributeError", r"Can only use \.str accessor")
async def code_read_as_a_number(scene: Scene) -> Findings:
    """a code that was read as a number"""
    match scene.node:
        case (
            ast.Attribute(
                value=ast.Subscript(value=table, slice=ast.Constant(value=str(label))) as column
            )
            | ast.Attribute(value=ast.Attribute(value=table, attr=label) as column)
        ):
            kind = (await scene.describe(column)).dtype
        case _:
            return
    cause = (
        f"{shown(label)} was read as {'dates' if 'datetime' in kind else 'numbers'}, so it has "
        "no `.str`."
    )
    converted = calls_behind(scene, column, "astype", "to_numeric", "to_datetime")
    changed = any(label in map(string, step.nodes) for step, _ in converted)
    if not changed and "datetime" not in kind:
        use: object = await _use_as_a_number(scene, {fold(label)})
        if not use and _is_ranked(scene, label):
            # As text, 901 comes after 1001.
            use = await scene.evaluate(f"{ast.unparse(column)}.astype(str).str.len().nunique() > 1")
        if not use and (edits := await read_as_text(scene, table, label)):
            yield Suggestion(cause, *edits)
    doubt = "Turning numbers into text does not bring back leading zeros or the original format."
    yield Suggestion(cause, suffix(scene.source, column, ".astype(str)"), doubt=doubt)
