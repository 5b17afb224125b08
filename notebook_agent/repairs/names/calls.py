"""Calls with the wrong brackets or the wrong arguments."""

from __future__ import annotations

import ast
import re

from ...analysis.source import Change
from ..findings import Findings, Suggestion
from ..nodes import argument, callee, receiver, shown, string, suffix
from ..origins import feeding, made
from ..plugin import repair
from ..scene import Scene
from ..spelling import near, respell

_TAKE_A_LIST = {"concat", "concatenate", "vstack", "hstack", "stack", "column_stack", "array"}
_TAKE_A_LIST |= {"sum", "mean", "median", "isin", "join", "extend", "groupby", "sort_values"}
_TAKE_A_SHAPE = {"zeros", "ones", "empty", "random"}
_PARAMETERS = """
import inspect
setters = [name[4:] for name in dir(artist) if name.startswith("set_")]
[*inspect.signature(function).parameters, *setters]
"""


@repair("TypeError", r"'([\w.]+)' object is not callable")
async def called_but_not_a_function(scene: Scene) -> Findings:
    """round brackets after something that is not a function"""
    if not (call := scene.call) or call.keywords:
        return
    source, value = scene.source, await scene.describe(call.func)
    end, close = source.span(call.func)[1], source.span(call)[1]
    opening = source.text.index("(", end)
    if not call.args and isinstance(call.func, ast.Attribute):
        cause = f"{shown(call.func.attr)} is a value, not a method, so it takes no brackets."
        yield Suggestion(cause, Change(opening, close, ""))
    elif value.is_a("int", "float", "number") and len(call.args) == 1:
        if isinstance(call.func, ast.Attribute) and isinstance(call.args[0], ast.Constant):
            return  # `a.size(0)` names an axis, as in PyTorch.
        cause = f"{shown(call.func)} is a number, and Python needs `*` to multiply."
        doubt = (
            ""
            if not isinstance(call.func, ast.Name)
            else f"This takes {shown(call)} to be a product."
        )
        yield Suggestion(cause, Change(opening, opening, " * "), doubt=doubt)
    elif call.args and value.shape and not value.is_a("str"):
        cause = f"{shown(call.func)} is indexed with square brackets, not called."
        yield Suggestion(cause, Change(opening, opening + 1, "["), Change(close - 1, close, "]"))


@repair(
    "TypeError|AttributeError|ValueError", r"\b(?:method|function|builtin_function_or_method)\b"
)
async def function_not_called(scene: Scene) -> Findings:
    """a method that lacks its brackets"""
    source, node = scene.source, scene.node
    for step in feeding(scene)[:6]:
        document = step.document
        for each in (inner for inner in step.nodes if isinstance(inner, ast.Attribute)):
            outer = document.parent(each)
            if isinstance(outer, ast.Call) and (
                outer.func is each or callee(outer) in ("apply", "map", "agg")
            ):
                continue
            if isinstance(outer, ast.keyword) or not isinstance(each.ctx, ast.Load):
                continue
            if not (await scene.describe(each)).is_a("method", "builtin_function_or_method"):
                continue
            if await scene.evaluate(f"name in {ast.unparse(each.value)}.columns", name=each.attr):
                continue
            if await scene.describe(f"{ast.unparse(each)}()") and not (
                isinstance(outer, ast.Subscript) and isinstance(outer.slice, ast.List)
            ):
                cause = f"{shown(each.attr)} is a method, and it was not called."
                yield Suggestion(cause, document.change(suffix(document, each, "()")))
    if isinstance(node, ast.Subscript) and "not subscriptable" in scene.error.message:
        end, close = source.span(node.value)[1], source.span(node)[1]
        cause = f"{shown(node.value)} is a function, so it takes round brackets."
        if (
            isinstance(node.slice, ast.Tuple)
            and callee(ast.Call(node.value, [], [])) in _TAKE_A_LIST
        ):
            yield Suggestion(cause, Change(end, end, "("), Change(close, close, ")"))
        yield Suggestion(cause, Change(end, end + 1, "("), Change(close - 1, close, ")"))


@repair("TypeError|AttributeError", r"missing \d required positional|has no attribute '_", order=45)
async def class_not_instantiated(scene: Scene) -> Findings:
    """a class used in place of an object of it"""
    if (owner := receiver(scene.call)) and (await scene.describe(owner)).is_a("type"):
        document, node = made(scene, owner)
        cause = f"{shown(node)} is the class: it needs brackets to make an object."
        yield Suggestion(cause, document.change(suffix(document, node, "()")))


@repair("TypeError", r"(\w+)\.(\w+)\(\) takes (\d+) positional arguments? but (\d+) w", order=45)
async def method_without_self(scene: Scene) -> Findings:
    """a method defined without `self`"""
    for document in scene.above:
        for owner in (c for c in document.walk(ast.ClassDef) if c.name == scene.match[1]):
            for method in document.walk(ast.FunctionDef, owner):
                names = [each.arg for each in method.args.args]
                if method.name == scene.match[2] and "self" not in names:
                    at = document.text.index("(", document.span(method)[0]) + 1
                    edit = document.change(Change(at, at, "self, " if names else "self"))
                    yield Suggestion(f"The method {shown(method.name)} lacks `self`.", edit)


@repair("TypeError|ValueError|AxisError", order=25)
async def arguments_not_in_a_list(scene: Scene) -> Findings:
    """several arguments where one list of them is expected"""
    call, source = scene.call, scene.source
    if not call or len(call.args) < 2 or callee(call) not in _TAKE_A_LIST | _TAKE_A_SHAPE:
        return
    kinds = {(await scene.describe(each)).type for each in call.args}
    if len(kinds) == 1 or kinds == {"int", "float"}:
        opening, closing = "()" if callee(call) in _TAKE_A_SHAPE else "[]"
        start, end = source.span(call.args[0])[0], source.span(call.args[-1])[1]
        cause = f"{shown(callee(call))} takes these together, as one argument."
        doubt = ""
        if callee(call) in ("sum", "mean", "median") and (await scene.describe(call.args[0])).shape:
            doubt = "This gives one number for all the values. To go item by item, add `axis=0`."
        elif callee(call) == "random":
            doubt = "These are taken as a shape. For numbers between two limits, use `uniform`."
        changes = Change(start, start, opening), Change(end, end, closing)
        yield Suggestion(cause, *changes, doubt=doubt)


@repair(
    "TypeError|AttributeError", r"keyword argument '(\w+)'|'(\w+)' is an invalid keyword", order=70
)
async def misspelt_keyword(scene: Scene) -> Findings:
    """a misspelt keyword argument"""
    name, call = scene.match[1] or scene.match[2], scene.call
    words = [word for word in call.keywords if word.arg == name] if call else []
    if not call or not words:
        return
    artist = (
        "from matplotlib.lines import Line2D as artist"
        if ".set()" in scene.error.message
        else "artist = None"
    )
    code = f"{artist}\nfunction = {ast.unparse(call.func)}{_PARAMETERS}"
    names = await scene.evaluate(code) or []
    yield f"{ast.unparse(call.func)} takes: {', '.join(names[:40])}."
    opposite = {"descending": "ascending", "reverse": "ascending", "ascending": "reverse"}.get(name)
    if opposite in names and isinstance(flag := words[0].value, ast.Constant):
        cause = f"{shown(callee(call))} has no {shown(name)}: its keyword is {shown(opposite)}."
        yield Suggestion(cause, scene.source.replace(words[0], f"{opposite}={not flag.value}"))
        return

    def edit(meant: str, cause: str, doubt: str) -> Suggestion:
        return Suggestion(cause, scene.source.rename(words[0], meant), doubt=doubt)

    for finding in respell("keyword", name, near(name, names), edit):
        yield finding


@repair("ValueError|InvalidParameterError|OSError|AttributeError|TypeError", r"['\"]", order=72)
async def misspelt_option(scene: Scene) -> Findings:
    """a misspelt option that the error lists the choices for"""
    offered = re.findall(r"'([\w\- .]+)'", scene.error.message)
    for node in (
        scene.source.walk(ast.Constant, scene.call) if scene.call and len(offered) > 2 else ()
    ):
        if not isinstance(typed := node.value, str) or typed not in scene.error.message:
            continue
        found = near(typed, offered)
        if len(found.names) == 1 and re.search(
            r"valid|supported|one of|among", scene.error.message
        ):
            text = scene.source.of(node).replace(typed, found.names[0])
            cause = f"{shown(typed)} is not one of the choices, but {shown(found.names[0])} is."
            doubt = "" if found.sure else f"{shown(found.names[0])} is only the closest choice."
            yield Suggestion(cause, scene.source.replace(node, text), doubt=doubt)


@repair("TypeError", r"Series.sort_values\(\)", order=25)
async def column_sorted_by_name(scene: Scene) -> Findings:
    """a single column sorted by a column's name"""
    call = scene.call
    if call and (key := argument(call, "by", 0)) and string(key) and (column := receiver(call)):
        word = key if call.args else scene.source.parent(key)
        is_own = await scene.evaluate(
            f"({ast.unparse(column)}).name in (key, None)", key=string(key)
        )
        if is_own and isinstance(word, ast.expr | ast.keyword):
            cause = f"{shown(column)} is a single column, so it is sorted without naming one."
            yield Suggestion(cause, scene.source.remove_argument(call, word))
