"""Results that were lost: None from an in-place call, a value not kept, an iterator used up."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ...analysis.source import Change
from ..document import Document
from ..findings import Findings, Suggestion
from ..nodes import (
    after,
    argument,
    callee,
    listed,
    prepend,
    receiver,
    root,
    shown,
    top_statement,
    wrap,
)
from ..origins import (
    Step,
    bindings,
    calls_behind,
    feeding,
    functions_behind,
    library,
    path,
    steps_in,
)
from ..plugin import repair
from ..scene import Scene

_IN_PLACE = {"sort", "reverse", "append", "extend", "insert", "remove", "update", "add", "fill"}
_RETURN_A_COPY = {
    "rename", "drop", "dropna", "fillna", "ffill", "bfill", "interpolate", "reset_index", "astype",
    "set_index", "assign", "replace", "drop_duplicates", "merge", "join", "sort_values", "strip",
    "sort_index", "reshape", "ravel", "flatten", "lower", "upper", "map", "apply", "transpose",
    "set_axis", "add_prefix", "add_suffix", "explode", "tz_localize", "with_columns",
}  # fmt: skip
_FOR_A_LOOK = ("transpose", "apply", "map")
_CONVERTERS = {"to_datetime", "to_numeric", "to_timedelta", "get_dummies", "int", "float"}
_LAZY = ("zip", "map", "filter", "reader", "DictReader", "enumerate", "finditer", "glob", "iterdir")


@repair(".*Error", r"NoneType|\bNone\b|unsized|0-d|scalar array", order=20)
async def none_from_in_place_call(scene: Scene) -> Findings:
    """None kept from a call that works in place"""
    for step in feeding(scene):
        document = step.document
        for call in (node for node in step.nodes if isinstance(node, ast.Call)):
            if isinstance(document.parent(call), ast.Expr):
                continue
            changes = list(_without_none(document, step, call))
            if changes:
                cause = f"{shown(callee(call))} works in place here and gives None, which was kept."
                subject = receiver(call) or call
                # The first run has changed the original, so it is made anew.
                is_changed = callee(call) in _IN_PLACE and root(subject) != step.name
                makers = bindings(scene, root(subject))[:1] if is_changed else []
                run = [cell for maker in makers for cell in maker.cells]
                if callee(call) == "sort" and (await scene.describe(subject)).is_a("ndarray"):
                    numpy, imported = library(scene, "numpy", document)
                    arguments = ", ".join(map(document.of, (subject, *call.args, *call.keywords)))
                    edit = step.replacing(call, f"{numpy}.sort({arguments})")
                    yield Suggestion(cause, imported, edit, run=run)
                doubt = f"{shown(step.name)} is the changed original, not a copy of it."
                yield Suggestion(
                    cause,
                    document.change(*changes),
                    doubt=doubt if len(changes) > 1 else "",
                    run=run,
                )


def _without_none(document: Document, step: Step, call: ast.Call) -> Iterator[Change]:
    for word in call.keywords:
        if word.arg == "inplace" and ast.unparse(word.value) == "True":
            yield document.remove_argument(call, word)
            return
    subject = call.args[0] if callee(call) == "shuffle" and call.args else receiver(call)
    in_place = callee(call) == "shuffle" or (callee(call) in _IN_PLACE and root(call) != "np")
    if subject is None or not in_place:
        return
    text, start = document.of(subject), document.span(step.statement)[0]
    if step.value is call and step.name == text:
        yield Change(start, document.span(call)[0], "")
    elif callee(call) == "sort":
        arguments = [text, *map(document.of, call.keywords)]
        yield document.replace(call, f"sorted({', '.join(arguments)})")
    elif callee(call) == "reverse":
        yield document.replace(call, f"{document.operand(subject)}[::-1]")
    elif step.value is call and step.name:
        yield Change(start, document.span(call)[0], "")
        yield after(document, step.statement, f"{step.name} = {text}")


@repair(".*Error", r"NoneType|\bNone\b", order=25)
async def missing_return(scene: Scene) -> Findings:
    """a function that does not return its result"""
    for document, function in functions_behind(scene):
        name = function.name
        cause = f"{shown(name)} does not return its result, so it gives None."
        returns = [node for node in document.walk(ast.Return, function) if node.value]
        for statement in _last_statements(function.body):
            match statement:
                case ast.Expr(value=ast.Call(func=ast.Name(id=called)) as call) if called == name:
                    yield Suggestion(cause, document.change(prepend(document, call, "return ")))
        if returns:
            continue
        ends = [_returning(document, function, s) for s in _last_statements(function.body)]
        if all(ends):
            doubt = f"This takes the last thing that {shown(name)} works out to be its result."
            yield Suggestion(cause, document.change(*filter(None, ends)), doubt=doubt)


def _last_statements(body: list[ast.stmt]) -> list[ast.stmt]:
    last = body[-1]
    if isinstance(last, ast.If) and last.orelse:
        return [*_last_statements(last.body), *_last_statements(last.orelse)]
    return [last]


def _returning(document: Document, function: ast.FunctionDef, last: ast.stmt) -> Change | None:
    stored = {name for step in steps_in(document, function) for name in step.binds}
    match last:
        case ast.Expr(value=ast.Call(func=ast.Name(id="print" | "display"), args=[*_, value])):
            names = [n.id for n in document.walk(ast.Name, last) if n.id in stored]
            if isinstance(value, ast.JoinedStr):
                parts = document.walk(ast.FormattedValue, value)
                value = parts[-1].value if parts else value
            return after(document, last, f"return {names[-1] if names else ast.unparse(value)}")
        case ast.Expr(value=value) if callee(
            value
        ) not in _IN_PLACE and "inplace" not in ast.unparse(value):
            return prepend(document, last, "return ")
    steps = [*steps_in(document, last), Step(document, last)]
    changed = [
        name
        for step in steps
        if not isinstance(step.statement, ast.For)
        for name in sorted(step.changes)
    ]
    return after(document, last, f"return {changed[-1]}") if changed and changed[-1] else None


@repair(r"(?!NameError|SyntaxError|IndentationError).*Error", order=24)
async def result_not_kept(scene: Scene) -> Findings:
    """a result that was worked out and not kept"""
    read = {name for step in feeding(scene) for name in step.reads}
    lost: dict[Step, ast.expr] = {}
    for step in reversed(path(scene)[:-1]):
        call = step.value
        if not isinstance(step.statement, ast.Expr) or not isinstance(call, ast.Call):
            continue
        subject = _subject(call)
        if subject is None or root(subject) not in read or argument(call, "inplace"):
            continue
        if _is_shown(step) and callee(call) in ("sort_values", "sort_index", *_FOR_A_LOOK):
            continue
        if (await scene.describe(subject)).is_a("DataFrame", "Series", "Index", "ndarray", "str"):
            lost[step] = subject
    for step, subject in lost.items():
        # The same slip on the lines around it raises nothing, and would leave the value wrong.
        others = [
            other
            for other in lost
            if other is not step
            and other.document is step.document
            and root(lost[other]) == root(subject)
            and callee(other.value) not in _FOR_A_LOOK
        ]
        for kept in ([step, *others], [step]) if others else ([step],):
            document, doubt = step.document, ""
            changes = [prepend(document, s.statement, f"{document.of(lost[s])} = ") for s in kept]
            calls = listed(dict.fromkeys(callee(each.value) for each in reversed(kept)))
            verb = "gives" if len(kept) == 1 else "each give"
            cause = f"{calls} in {document.title} {verb} a new value, which was not kept."
            if last := next(filter(_is_shown, kept), None):
                doubt = (
                    "The cell's last line may be there only to show the result, and now it "
                    f"changes {shown(lost[last])}."
                )
            elif others and len(kept) == 1:
                doubt = f"The result of {shown(others[0].value)} is still not kept."
            yield Suggestion(cause, document.change(*changes), doubt=doubt)


def _is_shown(step: Step) -> bool:
    return step.document.tree is not None and step.document.tree.body[-1] is step.statement


def _subject(call: ast.Call) -> ast.expr | None:
    """The variable or column that a chain of conversions starts from."""
    node: ast.expr | None = call
    while isinstance(node, ast.Call):
        if callee(node) in _CONVERTERS and node.args:
            node = node.args[0]
        elif callee(node) in _RETURN_A_COPY:
            node = receiver(node)
        else:
            return None
        if isinstance(node, ast.Attribute) and node.attr in ("str", "dt"):
            node = node.value
    return node if isinstance(node, ast.Name | ast.Subscript | ast.Attribute) else None


@repair(r"(?!NameError|SyntaxError|IndentationError|KeyboardInterrupt).*", order=26)
async def iterator_used_up(scene: Scene) -> Findings:
    """an iterator that was used up, or read after its file was closed"""
    for step in feeding(scene)[1:]:
        value, document = step.value, step.document
        if (
            not value
            or not step.name
            or not (isinstance(value, ast.GeneratorExp) or callee(value) in _LAZY)
        ):
            continue
        if not await scene.evaluate(f"hasattr({step.name}, '__next__')"):
            continue
        uses = [
            (each, node)
            for each in scene.documents
            for node in each.walk(ast.Name)
            if node.id == step.name and isinstance(node.ctx, ast.Load)
        ]
        stepped = [d.statement(n) for d, n in uses if callee(d.parent(n)) == "next"]
        cause = (
            f"{shown(step.name)} is an iterator, which gives its items only once, and on demand."
        )
        doubt = ""
        if any(_takes_some(each.parent(node)) for each, node in uses):
            doubt = f"Each use of {shown(step.name)} now starts at its first item, even a heading."
        if stepped:
            if (
                stepped[-1] in document.walk(ast.stmt)
                and stepped[-1].col_offset == step.statement.col_offset
            ):
                code = f"{step.name} = list({step.name})"
                yield Suggestion(cause, document.change(after(document, stepped[-1], code)))
        elif isinstance(value, ast.GeneratorExp):
            edit = step.replacing(value, f"[{document.of(value)[1:-1]}]")
            yield Suggestion(cause, edit, doubt=doubt)
        else:
            yield Suggestion(cause, document.change(*wrap(document, value, "list(")), doubt=doubt)


def _takes_some(use: ast.AST | None) -> bool:
    """Whether it stops early, so that the next use went on from there."""
    breaks = isinstance(use, ast.For) and any(isinstance(n, ast.Break) for n in ast.walk(use))
    return breaks or callee(use) in ("islice", "takewhile")


@repair(
    "ValueError|ZeroDivisionError|IndexError|StopIteration|EmptyDataError|JSONDecodeError", order=27
)
async def file_already_read(scene: Scene) -> Findings:
    """an open file that was already read to its end"""
    steps = feeding(scene)
    for step in steps:
        for name in sorted(step.reads):
            if not await scene.evaluate(
                f"{name}.seekable() and {name}.tell() > 0 and not {name}.read(1)"
            ):
                continue
            before = path(scene)
            if any(name in each.reads for each in before[: before.index(step)]):
                edit = step.document.insert_before(step.statement, f"{name}.seek(0)")
                cause = f"{shown(name)} had already been read to its end."
                doubt = "Reading starts again at the very top of the file, any heading included."
                yield Suggestion(cause, step.document.change(edit), doubt=doubt)


@repair("ValueError", r"operation on closed file|read of closed file", order=40)
async def used_after_with(scene: Scene) -> Findings:
    """a file used after its `with` block"""
    for step, _ in calls_behind(scene, None, "open"):
        block, source = step.statement, scene.source
        if not isinstance(block, ast.With) or not scene.node or not source.tree:
            continue
        top = top_statement(source, scene.node)
        lines = range(top.lineno, (top.end_lineno or top.lineno) + 1)
        indent = " " * (block.body[0].col_offset - block.col_offset)
        cause = "The file is closed when its `with` block ends, and this code comes after that."
        if step.document is source:
            lines = range((block.end_lineno or 0) + 1, lines.stop)
        changes = [
            Change(source.offset(n), source.offset(n), indent) for n in lines if source.line(n)
        ]
        if step.document is source:
            used = {name for each in steps_in(source, block) for name in each.reads} & step.binds
            texts = [n for n in source.walk(ast.Constant) if n.lineno in lines]
            doubt = ""
            if used:
                doubt = f"This goes on with {listed(sorted(used))} from where the block left off."
            elif any(text.lineno != text.end_lineno for text in texts):
                doubt = "This also indents the lines of a string."
            yield Suggestion(cause, *changes, doubt=doubt)
        elif not any(
            len(item.context_expr.args) > 1
            for item in block.items
            if isinstance(item.context_expr, ast.Call)
        ):
            opening = f"with {', '.join(map(ast.unparse, block.items))}:\n"
            start = source.offset(top.lineno)
            doubt = (
                f"The file is opened again, so lines that {step.document.title} read are read too."
            )
            yield Suggestion(cause, Change(start, start, opening), *changes, doubt=doubt)
