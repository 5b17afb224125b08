"""Operations that need a value in another of Python's or NumPy's types."""

from __future__ import annotations

import ast
import re

from ...analysis.source import Change
from ..findings import Findings, Suggestion
from ..nodes import callee, root, shown, string, suffix, wrap
from ..origins import is_repeated, library, made
from ..plugin import repair
from ..scene import Scene
from ..tables import texts_of
from . import numerals

_IN_NUMPY = {"pow": "power"} | {f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan", "tan2")}


async def _joined_gaps(scene: Scene, items: ast.expr) -> str:
    test = f"any(not isinstance(v, str) and str(v) in gaps for v in {scene.source.operand(items)})"
    has_gaps = await scene.evaluate(test, gaps=["None", "nan", "<NA>", "NaT"])
    return "Missing values are joined too, as words such as `nan`." if has_gaps else ""


async def _written_as_shown(scene: Scene, value: ast.expr) -> str:
    if not (await scene.describe(value)).is_a("int", "float", "number"):
        return (
            f"{shown(value)} is written as it prints, which may be cut short or hard to read back."
        )
    writes = [call for call in scene.source.walk(ast.Call) if callee(call) == "write"]
    run_together = is_repeated(scene) and len(writes) == 1
    return "Nothing is written between one number and the next." if run_together else ""


@repair(
    "TypeError|_?UFunc\\w+|Arrow\\w+",
    r"concatenate str|str instance|'str'|must be str|ufunc 'add'|'r?add'",
    order=61,
)
async def number_joined_to_text(scene: Scene) -> Findings:
    """a number joined to text"""
    node, source = scene.node, scene.source
    cause = "Only text can be joined to text."
    if isinstance(node, ast.Call) and callee(node) in ("join", "write") and len(node.args) == 1:
        given, joins = node.args[0], callee(node) == "join"
        doubt = await (_joined_gaps if joins else _written_as_shown)(scene, given)
        yield Suggestion(cause, *wrap(source, given, "map(str, " if joins else "str("), doubt=doubt)
    if not isinstance(node, ast.BinOp) or not isinstance(node.op, ast.Add):
        return
    while isinstance(outer := source.parent(node), ast.BinOp) and isinstance(outer.op, ast.Add):
        node = outer
    parts: list[ast.expr] = []
    rest: ast.expr = node
    while isinstance(rest, ast.BinOp) and isinstance(rest.op, ast.Add):
        parts, rest = [rest.right, *parts], rest.left
    changes, doubt, last = [], "", False
    texts = [await texts_of(scene, part) for part in (rest, *parts)]
    if all(numerals.read(each.values) for each in texts if each):
        return
    for part in (rest, *parts):
        value = await scene.describe(part)
        is_number = value.is_a("int", "float", "number", "date")
        if is_number:
            changes += wrap(source, part, "str(")
        elif value.is_a("Series") and re.match("u?int|float", value.dtype):
            changes.append(suffix(source, part, ".astype(str)"))
            doubt = "Numbers become text as they are, with no leading zeros and any `.0` kept."
        if last and is_number:
            doubt = "Two numbers side by side are joined as text, not added."
        last = is_number
    if not any(isinstance(n, ast.JoinedStr) or string(n) is not None for n in (rest, *parts)):
        doubt = doubt or "This joins the values as text. If a sum was meant, the text is the fault."
    if changes:
        yield Suggestion(cause, *changes, doubt=doubt)


@repair(
    "TypeError|IndexError|ValueError",
    r"float\d*'? (?:object )?cannot be interpreted|indices must be int|only integers"
    r"|non-int of type '[\w.]*float|must be of integer|non-integer key|must be an integer"
    r"|positional indexing",
    order=50,
)
async def fraction_as_a_count(scene: Scene) -> Findings:
    """a float used as a count or a position"""
    node, source = scene.node, scene.source
    match node:
        case ast.Subscript(slice=key):
            parts = [
                n
                for n in ast.walk(key)
                if source.parent(n) is node or isinstance(source.parent(n), ast.Slice | ast.Tuple)
            ]
        case ast.Call():
            parts = [
                n
                for a in (*node.args, *(w.value for w in node.keywords))
                for n in getattr(a, "elts", [a])
            ]
            parts = parts[2:] if callee(node) == "linspace" else parts
        case ast.BinOp(left=left, right=right):
            parts = [left, right]
            lists = [
                part
                for part in parts
                if (await scene.describe(part)).is_a("list") and not isinstance(part, ast.List)
            ]
            if lists:
                return
        case _:
            return
    edits, doubt = [], ""
    for part in (part for part in parts if isinstance(part, ast.expr)):
        value = await scene.describe(part)
        if value.is_a("ndarray") and "float" in value.dtype and isinstance(node, ast.Subscript):
            edits.append(source.change(suffix(source, part, ".astype(int)")))
            doubt = "Any fractions are cut off."
        if not value.is_a("float", "floating"):
            continue
        number, (document, origin) = await scene.evaluate(ast.unparse(part)), made(scene, part)
        if isinstance(origin, ast.Constant) and number % 1 and callee(node) == "range":
            numpy, imported = library(scene, "numpy")
            assert isinstance(node, ast.Call)
            if len(node.args) == 1:
                doubt = f"A count of {number:g} is rounded up."
            yield Suggestion(
                "`range` takes whole numbers only.",
                imported,
                source.replace(node.func, f"{numpy}.arange"),
                doubt=doubt,
            )
            return
        if number % 1 or is_repeated(scene):
            doubt = (
                f"{shown(part)} is {number:g} here, and any fraction is rounded down. It may "
                "need rounding up."
            )
        if (
            isinstance(origin, ast.BinOp)
            and isinstance(origin.op, ast.Div)
            and (
                await scene.describe(
                    f"{document.operand(origin.left)} // {document.operand(origin.right)}"
                )
            ).is_a("int", "integer")
        ):
            at = document.text.index("/", document.span(origin.left)[1])
            edits.append(document.change(Change(at, at, "/")))
        else:
            edits.append(document.change(*wrap(document, origin, "int(")))
    if edits:
        yield Suggestion(
            "A count or a position must be an integer, and this is a float.", *edits, doubt=doubt
        )


@repair("TypeError", r"'list'|multiply sequence|scalar index|list indices", order=52)
async def list_used_as_an_array(scene: Scene) -> Findings:
    """arithmetic or a mask on a plain list"""
    match scene.node:
        case ast.BinOp(left=left, right=right) | ast.Compare(left=left, comparators=[right]):
            parts = [left, right]
        case ast.Subscript(value=items, slice=key) if isinstance(key, ast.Tuple) or (
            await scene.describe(key)
        ).is_a("ndarray", "list", "Series"):
            parts = [items]
        case _:
            return
    source, (numpy, imported) = scene.source, library(scene, "numpy")
    for part in parts:
        # `2 * items` has already repeated the list, so it is `items` that must be an array.
        inner: list[ast.expr] = (
            [*source.walk(ast.Name, part)] if isinstance(part, ast.BinOp) else [part]
        )
        lists = [n for n in inner if (await scene.describe(n)).is_a("list", "range", "tuple")]
        numeric = [
            await scene.evaluate(f"import numpy\nnumpy.array({ast.unparse(n)}).dtype.kind in 'if'")
            for n in lists
        ]
        if lists and (all(numeric) or isinstance(scene.node, ast.Subscript)):
            changes = [change for each in lists for change in wrap(source, each, f"{numpy}.array(")]
            repeated = isinstance(made(scene, part)[1], ast.BinOp) and isinstance(part, ast.Name)
            doubt = ""
            if repeated:
                doubt = f"{shown(part)} was made with `+` or `*`, which join or repeat lists."
            other = parts[0] if part is parts[-1] else parts[-1]
            if (
                isinstance(getattr(scene.node, "op", None), ast.Mult)
                and not isinstance(made(scene, other)[1], ast.Constant)
                and await scene.evaluate(f"{source.operand(other)}.is_integer()")
            ):
                doubt = (
                    f"This multiplies every item. To repeat the list, {shown(other)} needs `int`."
                )
            if isinstance(getattr(scene.node, "op", None), ast.Add):
                doubt = "This adds the number to every item. To put it on the end, use `append`."
            yield Suggestion(
                "A list does not work item by item, and an array does.",
                imported,
                *changes,
                doubt=doubt,
            )


@repair(
    "TypeError",
    r"cannot convert the series|not 'Series'|not Series|(?:size|length)-1 arrays"
    r"|0-dimensional arrays|Series.__format__|ndarray.__format__|not list|__round__",
    order=50,
)
async def function_of_one_number(scene: Scene) -> Findings:
    """a function of one number given a whole column"""
    call, source = scene.call, scene.source
    values = (
        call.args[:1] if call else [n.value for n in source.walk(ast.FormattedValue, scene.node)]
    )
    for given in values:
        value = await scene.describe(given)
        if not value.shape:
            continue
        cause = f"{shown(given)} is a whole {value.type}, where one number is expected."
        if set(value.shape) == {1} and not value.is_a("list"):
            yield Suggestion(cause, suffix(source, given, ".item()"))
        elif call and callee(call) in ("int", "float") and not value.is_a("list"):
            yield Suggestion(
                cause, source.replace(call, f"{source.operand(given)}.astype({callee(call)})")
            )
        elif call and (
            callee(call) == "round"
            or await scene.evaluate(f"{ast.unparse(call.func)}.__module__ == 'math'")
        ):
            numpy, imported = library(scene, "numpy")
            statement = source.statement(call)
            same = [c for c in source.walk(ast.Call, statement) if root(c) == "math" or c is call]
            if all(callee(c) != "log" or len(c.args) == 1 for c in same):
                changes = [
                    source.replace(c.func, f"{numpy}.{_IN_NUMPY.get(callee(c), callee(c))}")
                    for c in same
                ]
                yield Suggestion(cause, imported, *changes)


@repair("ValueError", r"Unknown format code 'd' for object of type 'float'")
async def float_formatted_as_an_integer(scene: Scene) -> Findings:
    """a float given an integer's format"""
    statement = scene.statement
    start, end = scene.source.span(statement) if statement else (0, 0)
    found = re.compile(r":[<>^+]?\d*,?(d)\}").finditer(scene.source.text, start, end)
    if changes := [Change(*each.span(1), ".0f") for each in found]:
        yield Suggestion("The format `d` takes only integers, and `.0f` rounds a float.", *changes)


@repair("TypeError", r"for \^|bitwise_xor|'r?xor", order=45)
async def caret_for_power(scene: Scene) -> Findings:
    """`^` used for a power"""
    source = scene.source
    changes, doubt = [], ""
    for node in (each for each in source.walk(ast.BinOp) if isinstance(each.op, ast.BitXor)):
        # Between integers or masks `^` raises nothing, whichever of the two was meant.
        works = await scene.describe(node)
        if node is scene.node or not works or isinstance(node.right, ast.Constant):
            at = source.text.index("^", source.span(node.left)[1])
            changes.append(Change(at, at + 1, "**"))
        if node is not scene.node and (works or not isinstance(node.right, ast.Constant)):
            doubt = f"Check whether {shown(node)} means a power too."
    if changes:
        yield Suggestion("In Python a power is `**`: `^` works on bits.", *changes, doubt=doubt)
