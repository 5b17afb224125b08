"""Text that is split into parts, which do not fit the names that they are given to."""

from __future__ import annotations

import ast
import re

from ...analysis.source import Change, Source
from ..findings import Findings, Suggestion
from ..nodes import argument, callee, string, wrap
from ..plugin import repair
from ..scene import Scene


def _form(text: str) -> str:
    return re.sub(r"\d", "9", re.sub(r"[a-z]", "a", re.sub(r"[A-Z]", "A", text)))


def _rough_form(text: str) -> str:
    return re.sub(r"(.)\1+", r"\1", _form(text))


def _cuts_from_the_right(rows: list[list[str]], count: int) -> bool:
    """The parts to cut off are at the end where they look alike on every row."""
    for form in (_form, _rough_form):
        left = {tuple(map(form, parts[:count])) for parts in rows}
        right = {tuple(map(form, parts[-count:])) for parts in rows}
        if (len(left) == 1) != (len(right) == 1):
            return len(right) == 1
    tails = [parts[-1] for parts in rows]
    is_code = all(t.replace(".", "").isdigit() for t in tails) or all(map(str.isupper, tails))
    return count == 1 and bool(tails) and is_code


def _by_columns(source: Source, target: ast.Tuple, call: ast.Call) -> list[Change]:
    """Unpacking a table gives its labels, so several names must be handed its columns."""
    columns = [n for n in target.elts if isinstance(n, ast.Subscript) and string(n.slice)]
    tables = {source.operand(column.value) for column in columns}
    if len(columns) == len(target.elts) and tables == {
        source.operand(n) for n in source.walk(ast.Name, call)
    }:
        labels = ", ".join(source.of(column.slice) for column in columns)
        return [source.replace(target, f"{tables.pop()}[[{labels}]]")]
    return wrap(source, call, "(column for _, column in ", ".items())")


@repair("ValueError", r"Columns must be same length|too many values to unpack", order=50)
async def split_into_too_many(scene: Scene) -> Findings:
    """text that splits into more parts than there are names"""
    match scene.statement:
        case ast.Assign(
            targets=[ast.Tuple(elts=names) | ast.Subscript(slice=ast.List(elts=names)) as target],
            value=ast.Call(func=ast.Attribute(attr="split" | "rsplit") as method) as call,
        ):
            source, count = scene.source, len(names) - 1
        case _:
            return
    changes, in_pandas = [], getattr(method.value, "attr", "") == "str"
    if in_pandas:
        if ast.unparse(argument(call, "expand") or ast.Constant(False)) != "True":
            changes.append(source.set_keyword(call, "expand", "True"))
        if isinstance(target, ast.Tuple):
            changes += _by_columns(source, target, call)
        words = [word for word in call.keywords if word.arg != "expand"]
        code = f"n = {ast.unparse(ast.Call(method, call.args, words))}.str.len()\n"
        fewest, most = await scene.evaluate(f"{code}[n.min(), n.max()]") or (0, 0)
        if most == len(names):
            doubt = "Where a row has too few parts, it is the last that are taken to be missing."
            cause = "`split` gives one column of lists unless it is told to expand them."
            yield Suggestion(cause, *changes, doubt=doubt if fewest < most else "")
            return
    if call.args[1:] or argument(call, "n") or argument(call, "maxsplit"):
        return
    changes.insert(0, source.add_argument(call, f"{'n' if in_pandas else 'maxsplit'}={count}"))
    code = f"v = {ast.unparse(method.value).removesuffix('.str')}\n"
    texts = await scene.evaluate(f"{code}[v] if isinstance(v, str) else list(v.dropna()[:200])")
    mark = string(argument(call, "pat" if in_pandas else "sep", 0))
    rows = [[part.strip() for part in str(text).strip().split(mark)] for text in texts or ()]
    rows = [parts for parts in rows if len(parts) > count]
    from_right = callee(call) == "rsplit" or _cuts_from_the_right(rows, count)
    if from_right:
        changes.append(source.rename(method, "rsplit"))
    doubt = f"The extra separators are left in the {'first' if from_right else 'last'} part."
    yield Suggestion(
        f"Some of the text splits into more than {len(names)} parts.", *changes, doubt=doubt
    )
