"""Conditions written for one value and given a whole column."""

from __future__ import annotations

import ast
import re
from itertools import pairwise

from ...analysis.source import Source
from ..findings import Ask, Findings, Suggestion
from ..nodes import alike, callee, shown, suffix
from ..origins import function_around, library
from ..plugin import repair
from ..scene import Scene

_AMBIGUOUS = r"truth value of"
_GROUPING = "`&` binds before `|`. Add brackets if the other grouping was meant."
_SUMMARIES = {"any", "all", "sum", "mean", "median", "std", "min", "max", "nunique", "shape"}
_SIGNS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}


def _by_element(source: Source, node: ast.expr) -> str:
    """The same condition, with operators that work item by item."""

    def part(inner: ast.expr) -> str:
        text = _by_element(source, inner)
        bare = isinstance(inner, ast.Compare | ast.BoolOp | ast.BinOp)
        return f"({text})" if bare else text

    match node:
        case ast.BoolOp(
            op=ast.Or(), values=[ast.Compare(left=left, ops=[ast.Eq()], comparators=[first]), *rest]
        ) if all(isinstance(each, ast.Constant) for each in rest):
            return f"{source.operand(left)}.isin([{', '.join(map(source.of, [first, *rest]))}])"
        case ast.BoolOp(op=op, values=values):
            return (" & " if isinstance(op, ast.And) else " | ").join(map(part, values))
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return f"~{part(operand)}"
        case ast.Compare(left=left, ops=[ast.In() | ast.NotIn() as op], comparators=[right]):
            return (
                f"{'~' * isinstance(op, ast.NotIn)}{source.operand(left)}.isin({source.of(right)})"
            )
        case ast.Compare(left=left, ops=ops, comparators=others) if len(ops) > 1:
            pairs = zip(pairwise([left, *others]), ops, strict=True)
            return " & ".join(
                f"({source.of(a)} {_SIGNS[type(op)]} {source.of(b)})" for (a, b), op in pairs
            )
    return source.of(node)


def _regrouped(source: Source, node: ast.BoolOp) -> str:
    """`a or b and c` as `(a or b) and c`, where a and b are alternatives for one column."""
    *firsts, last = node.values
    if isinstance(node.op, ast.Or) and isinstance(last, ast.BoolOp):
        alternatives = [*firsts, last.values[0]]
        subjects = {
            ast.unparse(each.left) if isinstance(each, ast.Compare) else "" for each in alternatives
        }
        if len(subjects) == 1 and "" not in subjects:
            either = " | ".join(f"({source.of(each)})" for each in alternatives)
            return " & ".join(
                f"({text})" for text in (either, *(_by_element(source, v) for v in last.values[1:]))
            )
    return ""


@repair(
    "ValueError|TypeError|_?UFunc\\w+|Arrow\\w+",
    _AMBIGUOUS + r"|'r?(?:and|or)_'|for [&|]|bitwise_(?:and|or)",
    order=46,
)
async def comparisons_need_brackets(scene: Scene) -> Findings:
    """`&` or `|` between comparisons that are not in brackets"""
    source = scene.source
    for node in source.walk(ast.Compare, source.statement(scene.node)) if scene.node else ():
        start, end = source.span(node)
        marks = [
            at for side in (node.left, *node.comparators) for at in _bare_marks(source, side, start)
        ]
        if not marks:
            continue
        cuts = pairwise([start - 1, *marks, end])
        first, *rest = (_bracketed(source.text[a + 1 : b].strip()) for a, b in cuts)
        signs = [source.text[at] for at in marks]
        text = first + "".join(f" {sign} {piece}" for sign, piece in zip(signs, rest, strict=True))
        cause = "`&` and `|` bind more tightly than comparisons, so each needs brackets."
        doubt = _GROUPING if len(set(signs)) > 1 else ""
        yield Suggestion(cause, source.replace(node, text), doubt=doubt)


def _bare_marks(source: Source, node: ast.expr, start: int) -> list[int]:
    """Where `&` and `|` stand outside any brackets that open after `start`, in order."""
    if not isinstance(node, ast.BinOp) or not isinstance(node.op, ast.BitAnd | ast.BitOr):
        return []
    low, high = source.span(node)
    if low > start and source.text[low - 1] + source.text[high : high + 1] == "()":
        return []
    sign = "&" if isinstance(node.op, ast.BitAnd) else "|"
    at = source.text.index(sign, source.span(node.left)[1])
    return [*_bare_marks(source, node.left, start), at, *_bare_marks(source, node.right, start)]


def _bracketed(piece: str) -> str:
    compares = isinstance(ast.parse(f"({piece})", mode="eval").body, ast.Compare)
    return f"({piece})" if compares and piece[0] + piece[-1] != "()" else piece


async def _number_as_a_flag(scene: Scene, test: ast.expr) -> str:
    """A doubt, if `&`, `|` or `~` would meet numbers: to them `True & 2` is false."""
    parts: list[ast.expr] = []
    for node in ast.walk(test):
        match node:
            case ast.BoolOp(values=values):
                parts += values
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                parts.append(operand)
    for part in parts:
        if re.match("u?int|float", (await scene.describe(part)).dtype):
            return f"{shown(part)} holds numbers, which `&`, `|` and `~` take bit by bit."
    return ""


@repair("ValueError", _AMBIGUOUS, order=48)
async def and_or_on_columns(scene: Scene) -> Findings:
    """`and`, `or`, `not` or `in` on whole columns"""
    source, node = scene.source, scene.node
    logical = (ast.BoolOp, ast.Compare, ast.UnaryOp)
    while node and isinstance(outer := source.parent(node), logical):
        node = outer
    if (
        scene.callers
        and node
        and any(isinstance(n, ast.If | ast.IfExp) for n in source.ancestors(node))
    ):
        return
    if not isinstance(node, logical) or isinstance(
        source.parent(node), ast.If | ast.While | ast.IfExp | ast.Assert
    ):
        return
    cause = (
        "`and`, `or`, `not` and `in` take one value. For whole columns they are `&`, `|`, `~` "
        "and `isin`."
    )
    text = _by_element(source, node)
    if isinstance(node, ast.BoolOp) and (other := _regrouped(source, node)):
        doubt = (
            f"The alternatives for one column are grouped first. As typed, it would mean `{text}`."
        )
        yield Suggestion(cause, source.replace(node, other), doubt=doubt)
    elif text != source.of(node) and (await scene.describe(f"({text})")).dtype.startswith("bool"):
        mixed = len({type(n.op) for n in source.walk(ast.BoolOp, node)}) > 1
        doubt = _GROUPING if mixed else await _number_as_a_flag(scene, node)
        yield Suggestion(cause, source.replace(node, text), doubt=doubt)


@repair(
    "ValueError|TypeError|AttributeError", _AMBIGUOUS + r"|'Series'|convert the series", order=49
)
async def function_for_one_value(scene: Scene) -> Findings:
    """a function for one value that was given a whole column"""
    for outer in scene.callers[-1:]:
        call, source = outer.call, outer.source
        if not call or not isinstance(call.func, ast.Name) or call.keywords:
            continue
        values = [await outer.describe(each) for each in call.args]
        name, cause = call.func.id, f"{shown(call.func)} is written for one value at a time."
        if len(values) == 1 and values[0].is_a("Series", "DataFrame"):
            axis = ", axis=1" if values[0].is_a("DataFrame") else ""
            text = f"{source.operand(call.args[0])}.apply({name}{axis})"
            doubt = f"{shown(name)} now gives an answer for each row, not one for the table."
            doubt *= bool(axis) and _sums_up(scene)
            yield Suggestion(cause, source.change(source.replace(call, text)), doubt=doubt)
        elif any(value.is_a("Series", "ndarray") for value in values):
            # `vectorize` takes its type from the first result, which could cut the fractions off.
            numpy, imported = library(outer, "numpy")
            given = ", ".join(map(source.of, call.args))
            code = f"import numpy\nresults = numpy.vectorize({name}, otypes=[object])({given})\n"
            kinds = await outer.evaluate(code + "{type(v).__name__ for v in results.flat}") or []
            types = ", otypes=[float]" if any("float" in kind for kind in kinds) else ""
            yield Suggestion(
                cause,
                imported,
                source.change(source.replace(call.func, f"{numpy}.vectorize({name}{types})")),
            )


def _sums_up(scene: Scene) -> bool:
    """Whether the function uses methods that suit a whole table as well as a row."""
    function = function_around(scene)
    used = {node.attr for node in scene.source.walk(ast.Attribute, function)} if function else ()
    return not _SUMMARIES.isdisjoint(used)


@repair("ValueError", _AMBIGUOUS, order=52)
async def if_on_a_column(scene: Scene) -> Findings:
    """`if`, `max` or `min` on a whole column"""
    source = scene.source
    numpy, imported = library(scene, "numpy")
    if (call := scene.call) and callee(call) in ("max", "min") and len(call.args) == 2:
        yield Suggestion(
            f"{shown(callee(call))} compares two single values.",
            imported,
            source.replace(call.func, f"{numpy}.{callee(call)}imum"),
        )
    branch = next(
        (node for node in scene.ancestors if isinstance(node, ast.If | ast.IfExp | ast.While)), None
    )
    if branch is None:
        return
    test = branch.test
    cause = f"{shown(test)} gives an answer for each row, and `if` needs just one."
    subject = test.operand if isinstance(test, ast.UnaryOp) else test
    value = (
        await scene.describe(subject) if not isinstance(subject, ast.Compare | ast.BoolOp) else None
    )
    is_table = bool(value and value.is_a("DataFrame"))
    flags = f"set(map(str, ({source.of(subject)}).dtypes)) in ({{'bool'}}, {{'boolean'}})"
    is_mask = is_table and bool(await scene.evaluate(flags))
    if value and value.shape and "bool" not in value.dtype and not is_mask:
        text = f"len({source.of(subject)}) {'>' if subject is test else '=='} 0"
        cause = "A table or an array is neither true nor false, but it can be empty."
        doubt = "This tests whether there are any rows, not what is in them."
        yield Suggestion(cause, source.replace(test, text), doubt="" if is_table else doubt)
    elif isinstance(test, ast.Compare) and ast.unparse(test.comparators[0]) == "None":
        text = f"{source.of(test.left)} is {'not ' * isinstance(test.ops[0], ast.NotEq)}None"
        yield Suggestion(
            "`== None` is tested item by item, and `is None` is not.", source.replace(test, text)
        )
    elif isinstance(branch, ast.IfExp):
        change = source.replace(branch, _where(source, numpy, branch))
        yield Suggestion(cause, imported, change, doubt=await _number_as_a_flag(scene, test))
    elif isinstance(branch, ast.If) and (target := _assigned(branch)):
        column = source.of(target)
        change = source.replace(branch, f"{column} = {_where(source, numpy, branch, column)}")
        yield Suggestion(cause, imported, change, doubt=await _number_as_a_flag(scene, test))
    elif (await scene.describe(test)).shape == (1,):
        yield Suggestion(cause, suffix(source, test, ".item()"))
    else:
        text = f"({_by_element(source, test)})"
        choices = (
            Suggestion(
                cause,
                source.replace(test, f"{text}.{word}({'axis=None' * is_mask})"),
                label=f"when it holds for {word} rows",
            )
            for word in ("any", "all")
        )
        yield Ask(cause, "When should the branch run?", *choices)


def _assigned(branch: ast.If) -> ast.expr | None:
    """The column that every branch assigns to, if that is all that they do."""
    match branch.body, branch.orelse:
        case [ast.Assign(targets=[target])], []:
            return target if isinstance(target, ast.Subscript) else None
        case [ast.Assign(targets=[target])], [ast.Assign(targets=[other]) | (ast.If() as other)]:
            last = _assigned(other) if isinstance(other, ast.If) else other
            return (
                target
                if last and alike(last, target) and isinstance(target, ast.Subscript)
                else None
            )
    return None


def _where(source: Source, numpy: str, node: ast.AST, unchanged: str = "") -> str:
    match node:
        case ast.IfExp(test=test, body=first, orelse=second):
            parts = [_where(source, numpy, first), _where(source, numpy, second)]
        case ast.If(test=test, body=[body], orelse=rest):
            parts = [
                _where(source, numpy, body),
                _where(source, numpy, rest[0], unchanged) if rest else unchanged,
            ]
        case _:
            return source.of(node.value if isinstance(node, ast.Assign) else node)
    return f"{numpy}.where({_by_element(source, test)}, {', '.join(parts)})"
