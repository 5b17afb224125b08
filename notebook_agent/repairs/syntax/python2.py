"""Python 2: its syntax, its names, and what the same code meant there."""

from __future__ import annotations

import ast
import re

from ...analysis.source import Change, Source, apply
from ...errors import ShadowUnavailable
from ..findings import Findings, Suggestion
from ..nodes import callee, receiver, shown, wrap
from ..origins import feeding, made
from ..plugin import repair
from ..scene import Scene
from .text import ERRORS, code_only, substituted

_SYNTAX = (
    (r"<>", "!="),
    (r"^(\s*except +(?:[\w.]+|\([^)]*\))) *, *([a-z_]\w*) *:", "{0} as {1}:"),
    (r"^(\s*raise +[\w.]+) *, *(.*\S)", "{0}({1})"),
    (r"`([^`\n]+)`(?!`)", "repr({0})"),
    (r"(?<![\w.])(\d+)L\b", "{0}"),
    (r"\bur(?=['\"])", "r"),
)
_NAMES = {
    "xrange": "range",
    "unicode": "str",
    "basestring": "str",
    "long": "int",
    "unichr": "chr",
    "raw_input": "input",
}
_METHODS = {"iteritems": "items", "itervalues": "values", "iterkeys": "keys", "viewitems": "items"}
_WATCH = """
_whole = set()
def _divide(place, left, right):
    types = [getattr(x, "dtype", type(x)) for x in (left, right)]
    kinds = [getattr(each, "kind", "i" if each is int else "f") for each in types]
    if set(kinds) <= set("iu") and not any(hasattr(x, "iloc") for x in (left, right)):
        _whole.add(place)
        return left // right
    _whole.add(-place)
    return left / right
"""


def _prints(text: str) -> list[Change]:
    code, changes = code_only(text), []
    for found in re.finditer(r"(?m)(?:^|[:;])[ \t]*print\b(?![ \t]*[=.])[ \t]*", code):
        end, depth = found.end(), 0
        while end < len(code) and (depth or code[end] not in "\n;" or code[end - 1] in "\\_"):
            depth += (code[end] in "([{") - (code[end] in ")]}")
            end += 1
        end = found.end() + len(code[found.end() : end].rstrip())
        body, start = text[found.end() : end], found.start() + found[0].index("print") + 5
        match Source(f"print {body}").tree:
            case ast.Module(body=[ast.Expr(value=ast.Call(func=ast.Name()))]):
                continue
        extra = ' end=" "' if body.endswith(",") else ""
        if stream := re.match(r">> *([\w.]+) *,? *", body):
            body, extra = body[stream.end() :], f"{extra}, file={stream[1]}"
        changes.append(Change(start, end, f"({body}{extra})"))
    return changes


def _leftovers(source: Source) -> list[Change]:
    changes = []
    for call in source.walk(ast.Call):
        function, name, outer = call.func, callee(call), source.parent(call)
        is_kept = isinstance(outer, ast.Assign | ast.Return | ast.Expr) or callee(outer) == "print"
        if isinstance(function, ast.Name) and name in _NAMES:
            changes.append(source.replace(function, _NAMES[name]))
        elif isinstance(function, ast.Attribute) and name in _METHODS:
            changes.append(source.rename(function, _METHODS[name]))
        elif isinstance(function, ast.Attribute) and name == "has_key" and call.args:
            test = f"{source.operand(call.args[0])} in {source.operand(function.value)}"
            changes.append(
                source.replace(
                    call, f"({test})" if isinstance(outer, ast.BinOp | ast.Compare) else test
                )
            )
        elif ast.unparse(function) in ("map", "filter", "zip") and is_kept:
            changes += wrap(source, call, "list(")
    return changes


async def _whole_divisions(scene: Scene, source: Source) -> tuple[list[Change], bool]:
    """The `/` that divide integers when the code runs, and whether any could not be watched."""
    divisions = [node for node in source.walk(ast.BinOp) if isinstance(node.op, ast.Div)]
    updates = [node for node in source.walk(ast.AugAssign) if isinstance(node.op, ast.Div)]
    if not source.tree or any("import division" in each.text for each in scene.documents):
        return [], False
    marks = {
        node: code_only(source.text).index("/", source.span(side)[1])
        for node, side in (*((n, n.left) for n in divisions), *((n, n.target) for n in updates))
    }

    class Watch(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            place = marks.get(node)
            node = self.generic_visit(node)
            if place and isinstance(node, ast.BinOp):
                return ast.Call(
                    ast.Name("_divide"), [ast.Constant(place), node.left, node.right], []
                )
            if place and isinstance(node, ast.AugAssign):
                value = ast.Call(
                    ast.Name("_divide"), [ast.Constant(place), node.target, node.value], []
                )
                return ast.Assign([node.target], value, lineno=node.lineno)
            return node

    if not marks:
        return [], False
    body = "\n".join(f"    {line}" for line in ast.unparse(Watch().visit(source.tree)).split("\n"))
    try:
        seen = (
            await scene.evaluate(f"{_WATCH}\ntry:\n{body}\nexcept Exception:\n    pass\n_whole")
            or []
        )
    except ShadowUnavailable:
        seen = []
    whole = [at for at in marks.values() if at in seen and -at not in seen]
    return [Change(at, at, "/") for at in whole], any(
        -at not in seen or at in seen for at in marks.values()
    )


async def _modernised(scene: Scene, text: str, cause: str) -> Suggestion:
    text = apply(text, _leftovers(Source(text)))
    divisions, unsure = await _whole_divisions(scene, Source(text))
    doubt = "In Python 2, `/` between integers dropped the remainder. " if unsure else ""
    if unsure:
        doubt += "That is kept, as `//`." if divisions else "Check whether the code relies on that."
    if re.search(r"\bround\(", text):
        doubt += " Python 2 rounded halves away from zero, and Python 3 rounds them to even."
    change = Change(0, len(scene.source.text), apply(text, divisions))
    return Suggestion(cause, change, doubt=doubt.strip())


@repair(ERRORS, order=27)
async def python_2_syntax(scene: Scene) -> Findings:
    """Python 2's syntax"""
    text = scene.source.text
    if scene.source.error:
        for pattern, new in _SYNTAX:
            text = apply(text, substituted(text, pattern, new))
        text = apply(text, _prints(text))
    if text != scene.source.text:
        yield await _modernised(scene, text, "The code was written for Python 2.")


@repair(
    "NameError|AttributeError",
    r"name '(\w+)' is not|'(?:\w*[Dd]ict|Counter)' object has no attribute '(\w+)'",
    order=28,
)
async def python_2_name(scene: Scene) -> Findings:
    """a name that went with Python 2"""
    name, source = scene.match[1] or scene.match[2], scene.source
    cause = f"{shown(name)} is from Python 2."
    if name in (*_NAMES, *_METHODS, "has_key") and (
        scene.call or name in ("unicode", "basestring")
    ):
        nodes = [node for node in source.walk(ast.Name) if node.id == name]
        yield await _modernised(
            scene, source.edited(*(source.replace(n, _NAMES[name]) for n in nodes)), cause
        )
    elif name == "reduce":
        yield await _modernised(
            scene, source.edited(source.add_import("from functools import reduce")), cause
        )
    elif name == "file" and scene.call:
        yield Suggestion(cause, source.replace(scene.call.func, "open"))


@repair(
    "TypeError|AttributeError|ValueError",
    r"'(?:map|filter|zip|range|generator|dict_\w+|reversed|enumerate)'|dict_(?:keys|values)"
    r"|generators",
    order=45,
)
async def lazy_where_a_list_is_needed(scene: Scene) -> Findings:
    """`map`, `zip` or a dictionary's keys used as a list"""
    node, source = scene.node, scene.source
    if isinstance(node, ast.Attribute) and node.attr == "next" and scene.call:
        yield Suggestion(
            "`.next()` is now `next(...)`.",
            source.replace(scene.call, f"next({source.of(node.value)})"),
        )
        return
    lazy = ("map", "filter", "zip", "range", "keys", "values", "items", "reversed", "enumerate")
    for step in feeding(scene):
        for call in step.calls(*lazy):
            outer = step.document.parent(call)
            consumed = isinstance(outer, ast.For | ast.comprehension) or callee(outer) in (
                "list",
                "sorted",
                "sum",
                "dict",
            )
            if not consumed and (receiver(call) is None or callee(call) not in ("map", "filter")):
                cause = f"In Python 3, {shown(callee(call))} does not give a list."
                doubt = (
                    "On a list, `+` joins and `*` repeats." if isinstance(node, ast.BinOp) else ""
                )
                edit = step.document.change(*wrap(step.document, call, "list("))
                yield Suggestion(cause, edit, doubt=doubt)
    for name in source.walk(ast.Name, node) if node else ():
        document, value = made(scene, name)
        if isinstance(value, ast.GeneratorExp):
            change = document.replace(value, f"[{document.of(value)[1:-1]}]")
            yield Suggestion(f"{shown(name)} is a generator, not a list.", document.change(change))


@repair(
    "TypeError",
    r"'cmp'|takes no positional arguments|'<' not supported between instances of '(?:str"
    r"|int|float|NoneType)' and '(?:str|int|float|NoneType)'|sorted expected 1",
    order=66,
)
async def sorting_as_in_python_2(scene: Scene) -> Findings:
    """sorting with `cmp`, or sorting values of mixed types"""
    call, source = scene.call, scene.source
    if not call or callee(call) not in ("sorted", "sort"):
        return
    words = [word for word in call.keywords if word.arg == "cmp"]
    extra = call.args[callee(call) == "sorted" :]
    if given := (words[0].value if words else extra[0] if extra else None):
        count = await scene.evaluate(f"({source.of(given)}).__code__.co_argcount")
        text = f"key=cmp_to_key({source.of(given)})" if count == 2 else f"key={source.of(given)}"
        imports = [source.add_import("from functools import cmp_to_key")] if count == 2 else []
        yield Suggestion(
            "Sorting takes its function as `key=`.",
            *imports,
            source.replace(words[0] if words else given, text),
        )
    elif not call.keywords or all(word.arg == "reverse" for word in call.keywords):
        key = "lambda item: (item is not None, isinstance(item, str), item)"
        doubt = "This keeps Python 2's order: None, then numbers, then text."
        yield Suggestion(
            "Python 3 does not order values of different types.",
            source.set_keyword(call, "key", key),
            doubt=doubt,
        )
