"""Work on each value, asked of a whole column or table, or of values that do not allow it."""

from __future__ import annotations

import ast
import re

from ..findings import Ask, Findings, Suggestion
from ..nodes import (
    argument,
    callee,
    names_in,
    receiver,
    root,
    shown,
    string,
    suffix,
    wrap,
)
from ..origins import is_repeated, library
from ..plugin import repair
from ..scene import Scene

_AS_TUPLES = ".map(lambda v: tuple(v) if isinstance(v, list) else v)"
_MEANT_AS_A_PATTERN = r"\\|\.[*+]|(?:^|\|)\^|\$(?:\||$)|\w\?\w|\[.+\]"


@repair("AttributeError", r"'DataFrame' object has no attribute '(str|dt)'", order=55)
async def accessor_of_a_table(scene: Scene) -> Findings:
    """`.str` or `.dt` on several columns at once"""
    node, source = scene.node, scene.source
    if not isinstance(node, ast.Attribute) or not (use := source.parent(node)):
        return
    if getattr(use, "attr", "") == "join":
        return  # On each column, it would join the letters of one text.
    outer = source.parent(use)
    use = outer if isinstance(outer, ast.Call) and outer.func is use else use
    rest = source.text[source.span(node.value)[1] : source.span(use)[1]]
    text = f"{source.operand(node.value)}.apply(lambda column: column{rest})"
    code = f"t = {ast.unparse(node.value)}\nt.columns.is_unique and ({text}).shape == t.shape"
    # `.str` turns whatever is not text into a gap.
    mixed = f"({ast.unparse(node.value)}).select_dtypes(object, 'string').stack().dropna()"
    if await scene.evaluate(code) and not await scene.evaluate(f"{mixed}.map(type).ne(str).any()"):
        cause = f"{shown(node.attr)} works on one column at a time, and this is a table."
        is_chosen = isinstance(node.value, ast.Subscript) or callee(node.value) == "select_dtypes"
        doubt = "" if is_chosen else f"It is applied to every column of {shown(node.value)}."
        around = list(source.ancestors(use))
        if any(getattr(each, "slice", None) in around for each in around):
            doubt = "A table as a mask blanks out single values, and picks no rows."
        yield Suggestion(cause, source.replace(use, text), doubt=doubt)


@repair("TypeError", r"must be str, not Series|expected string or bytes-like object", order=48)
async def function_of_one_text(scene: Scene) -> Findings:
    """`strptime` or `re.sub` given a whole column"""
    call, source = scene.call, scene.source
    if not call or callee(call) not in ("strptime", "sub", "findall", "split", "fromisoformat"):
        return
    for given in call.args:
        if (await scene.describe(given)).is_a("Series"):
            (start, end), (first, last) = source.span(call), source.span(given)
            each = f"{source.text[start:first]}value{source.text[last:end]}"
            text = f'{source.operand(given)}.map(lambda value: {each}, na_action="ignore")'
            cause = f"{shown(callee(call))} takes one text, and {shown(given)} is a whole column."
            targets = getattr(source.parent(call), "targets", ())
            is_stored = any(isinstance(target, ast.Subscript) for target in targets)
            doubt = ""
            if is_repeated(scene):
                doubt = "This works on every row each time. One row's value may be meant."
            elif callee(call) in ("findall", "split") and not is_stored:
                doubt = "This gives a list for each row, and not one list for them all."
            if "value" not in names_in(call):
                yield Suggestion(cause, source.replace(call, text), doubt=doubt)


@repair("ArrowInvalid|error|PatternError", r"regular expression|at position \d")
async def text_taken_for_a_pattern(scene: Scene) -> Findings:
    """plain text that a `.str` method takes for a regular expression"""
    call, source = scene.call, scene.source
    if not call or not (texts := receiver(call)) or getattr(texts, "attr", "") != "str":
        return
    if not (pattern := argument(call, "pat", 0)):
        return
    cause = f"{shown(callee(call))} takes its text as a regular expression, and this is not one."
    text = str(await scene.evaluate(ast.unparse(pattern)))
    doubt = "It is looked for as plain text. If a pattern was meant, the pattern is the fault."
    if isinstance(pattern, ast.Call) and string(receiver(pattern)) == "|":
        module, imported = library(scene, "re")
        changes = wrap(source, pattern.args[0], f"map({module}.escape, ")
        has_pattern = re.search(_MEANT_AS_A_PATTERN, text)
        yield Suggestion(cause, imported, *changes, doubt=doubt if has_pattern else "")
    elif callee(call) in ("contains", "replace", "split") and not re.search(r"\\|\||\.[*+]", text):
        code = f"{ast.unparse(texts)}.contains(text, regex=False).any()"
        is_there = await scene.evaluate(code, text=text)
        yield Suggestion(
            cause, source.set_keyword(call, "regex", "False"), doubt=doubt * (not is_there)
        )


@repair("TypeError", r"unhashable type: 'list'", order=48)
async def lists_in_a_column(scene: Scene) -> Findings:
    """a column of lists where values are compared or counted"""
    call, source = scene.call, scene.source
    if not call or not (table := receiver(call)):
        return
    name, how, value = source.operand(table), callee(call), await scene.describe(table)
    cause = f"{shown(how)} cannot compare lists, and {shown(table)} holds some."
    if how in ("drop_duplicates", "duplicated") and not argument(call, "inplace"):
        given = source.text[source.span(call.func)[1] : source.span(call)[1]]
        repeated = f"{name}{_AS_TUPLES}.duplicated{given}"
        text = repeated if how == "duplicated" else f"{name}[~{repeated}]"
        yield Suggestion(cause, source.replace(call, text))
    elif value.is_a("Series") and how in ("unique", "nunique", "value_counts"):
        items = Suggestion(cause, suffix(source, table, ".explode()"), label="Each item")
        whole = Suggestion(cause, suffix(source, table, _AS_TUPLES), label="Each whole list")
        yield Ask(cause, "What should be counted?", items, whole)


@repair("ValueError", r"same length as key|too many values to unpack|equal len keys", order=46)
async def several_results_in_a_row(scene: Scene) -> Findings:
    """a column of tuples or lists given to several columns"""
    match scene.statement:
        case ast.Assign(targets=[ast.Subscript(slice=ast.List(elts=names)) as target], value=value):
            source = scene.source
        case ast.Assign(targets=[ast.Tuple(elts=names) as target], value=value):
            source = scene.source
        case _:
            return
    is_split = callee(value) in ("split", "rsplit")
    if isinstance(target, ast.Subscript) and is_split:
        return
    code = f"v = {ast.unparse(value)}\nv.ndim == 1 and all(isinstance(x, (tuple, list)) and "
    if not await scene.evaluate(f"{code}len(x) == count for x in v)", count=len(names)):
        return
    cause = f"Each row has {len(names)} values in one column, which must be spread out."
    if isinstance(target, ast.Subscript):
        pandas, imported = library(scene, "pandas")
        yield Suggestion(cause, imported, suffix(source, value, f".apply({pandas}.Series)"))
    elif all(isinstance(name, ast.Subscript) and root(name) in names_in(value) for name in names):
        code = f"({ast.unparse(value)}).index.equals({root(names[0])}.index)"
        doubt = "" if await scene.evaluate(code) else "Rows are matched by order, not by label."
        yield Suggestion(cause, *wrap(source, value, "zip(*"), doubt=doubt)


@repair("DTypePromotionError|TypeError", r"StrDType.*could not be promoted")
async def gap_among_texts(scene: Scene) -> Findings:
    """`np.where` with text on one side and NaN on the other"""
    call = scene.call
    for given in call.args[1:] if call and callee(call) == "where" else ():
        if re.fullmatch(r"\w+\.(?i:nan)|float\('nan'\)", ast.unparse(given)):
            cause = "NaN is a number, so it cannot share an array with text. None can."
            yield Suggestion(cause, scene.source.replace(given, "None"))


@repair("TypeError", r"cannot safely cast non-equivalent")
async def fractions_cast_to_integers(scene: Scene) -> Findings:
    """fractions cast to a nullable integer"""
    if callee(scene.call) == "astype" and (column := receiver(scene.call)):
        cause = f"{shown(column)} has values that are not whole."
        doubt = "They are rounded to the nearest whole number, and halves to the even one."
        yield Suggestion(cause, suffix(scene.source, column, ".round()"), doubt=doubt)


@repair("TypeError", r"not 'Period'")
async def periods_in_a_plot(scene: Scene) -> Findings:
    """periods on an axis of a plot"""
    call, source = scene.call, scene.source
    is_plot = callee(call) in ("plot", "bar", "barh", "scatter", "fill_between", "step", "errorbar")
    for given in call.args[:1] if call and is_plot else ():
        value = await scene.describe(given)
        if value.dtype.startswith("period"):
            # A bar is 0.8 of a day wide on an axis of dates.
            method = ".dt" * value.is_a("Series") + ".to_timestamp()"
            change = suffix(source, given, ".astype(str)" if "bar" in callee(call)[:3] else method)
            yield Suggestion("Matplotlib cannot place periods on an axis.", change)
