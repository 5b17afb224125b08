"""Something that an earlier cell closed, refitted or cut short, and that is still needed."""

from __future__ import annotations

import ast
import re

from ...analysis.source import Change
from ..document import Rewrite
from ..findings import Findings, Suggestion
from ..nodes import after, alike, callee, names_in, receiver, root, shown, top_statement
from ..origins import Step, bindings, feeding, path, steps_in
from ..plugin import repair
from ..scene import Scene
from .overwritten import unused_name

_FITS = ("fit", "fit_transform")
_PREVIEWS = ("head", "tail", "sample")
_UNSAVED = re.compile(
    r"(?i)\b(?:insert|update|delete|temp|temporary|register|attach|pragma)\b"
    r"""|["';]\s*(?:set|use|load)\s"""
    r"|\.(?:\w+_factory|isolation_level|autocommit|load_extension)\b"
    r"|\.create_(?:function|aggregate|collation|window_function)\b"
)


def _removed(step: Step) -> Rewrite:
    document, (start, end) = step.document, step.document.span(step.statement)
    line = document.line(step.statement.lineno)
    if line == document.text[start:end] != document.text:
        return document.change(Change(start - 1, end, "") if start else Change(0, end + 1, ""))
    return step.replacing(step.statement, "pass")


@repair(r"\w+(?:Error|Exception)", r"(?i)\bclosed\b", order=41)
async def closed_too_soon(scene: Scene) -> Findings:
    """a connection or a file that is closed before its last use"""
    outermost, behind = [*scene.callers[-1:], scene][0], feeding(scene)
    for step in behind[1:] if outermost.node else ():
        name, block = root(step.value), step.statement
        top = top_statement(outermost.source, outermost.node)
        if isinstance(block, ast.With) and step.calls("connect") and block not in scene.ancestors:
            start, end = outermost.source.span(top)
            head = ", ".join(map(ast.unparse, block.items))
            lines = "".join(
                f"\n    {line}" for line in outermost.source.text[start:end].split("\n")
            )
            texts = outermost.source.walk(ast.Constant, top)
            if all(node.lineno == node.end_lineno for node in texts) or "select" in lines.lower():
                edit = outermost.source.change(Change(start, end, f"with {head}:{lines}"))
                doubt = "This is a new connection, which sees only what was committed."
                yield Suggestion("A connection ends with its `with` block.", edit, doubt=doubt)
        if not isinstance(block, ast.Expr) or callee(step.value) != "close":
            continue
        if not (opened := next((s for s in bindings(scene, name) if s.name), None)):
            continue
        cause = f"{shown(name)} is closed in {step.document.title}, but is still needed."
        if opened.calls("connect") and _can_be_reopened(scene, opened):
            cursors = [s for s in behind[1:] if s.name and callee(s.value) == "cursor"]
            code = "\n".join(each.document.of(each.statement) for each in (opened, *cursors))
            line = outermost.source.insert_before(top, code)
            yield Suggestion(cause, outermost.source.change(line))
        edits = [_removed(step)]
        if opened.calls("open"):  # What is written reaches the file only when it is closed.
            document, last = [
                (document, statement)
                for document in scene.documents
                for statement in (document.tree.body if document.tree else ())
                if name in names_in(statement)
            ][-1]
            edits.append(document.change(after(document, last, f"{name}.close()")))
        doubt = f"{shown(name)} now stays open past {step.document.title}."
        yield Suggestion(cause, *edits, run=opened.cells, doubt=doubt)


def _can_be_reopened(scene: Scene, opened: Step) -> bool:
    """Whether all that it held is in its database, and the same line would open that again."""
    steps = path(scene)
    if any(opened.reads & s.binds or s.calls("chdir") for s in steps[steps.index(opened) + 1 :]):
        return False
    text = "\n".join(document.text for document in scene.above)
    in_memory = ":memory:" in text or not any(c.args or c.keywords for c in opened.calls("connect"))
    return not in_memory and not _UNSAVED.search(text)


@repair("ValueError", r"features|feature names|unseen labels|unknown categ|broadcast", order=33)
async def refitted_on_other_data(scene: Scene) -> Findings:
    """a fitted transformer that was fitted again, on something else"""
    subject = receiver(scene.call)
    if not isinstance(subject, ast.Name) or not callee(scene.call).endswith("transform"):
        return
    name, steps = subject.id, path(scene)[:-1]
    start = next(iter(bindings(scene, name)), None)
    if not start or not start.name or not start.value or callee(scene.call) in _FITS:
        return
    fits = [
        (step, call)
        for step in steps[steps.index(start) :]
        for call in step.calls(*_FITS)
        if call.args and (root(call) == name or call is start.value)
    ]
    if len(fits) != 2 or alike(fits[0][1].args[0], fits[1][1].args[0]):
        return
    (first, _), (second, refit) = fits
    maker = (callee(start.value) == "fit" and receiver(start.value)) or start.value
    new = unused_name(scene, name, "2")
    edits = [second.preceded_by(f"{new} = {start.document.of(maker)}")]
    edits += [
        step.replacing(node, new)
        for step in steps[steps.index(second) :]
        for node in step.nodes
        if isinstance(node, ast.Name) and node.id == name and step.document is second.document
    ]
    cause = (
        f"{second.document.title.capitalize()} fits {shown(name)} again, on {shown(refit.args[0])}."
    )
    doubt = f"That fit goes to {shown(new)}, and {shown(name)} keeps the one from before."
    yield Suggestion(cause, *edits, doubt=doubt, run=first.cells)


@repair("KeyError|IndexError|ValueError|ZeroDivisionError", order=36)
async def cut_short_for_a_look(scene: Scene) -> Findings:
    """a table replaced by its first rows, in a cell that only shows them"""
    for step in feeding(scene)[1:]:
        name, value, document = step.name, step.value, step.document
        if not name or not value or callee(value) not in _PREVIEWS or root(value) != name:
            continue
        here = steps_in(document)
        rest = [each for each in here[here.index(step) + 1 :] if name in each.reads]
        shows = all(
            isinstance(each.statement, ast.Expr)
            and (isinstance(each.value, ast.Name) or callee(each.value) in ("print", "display"))
            for each in rest
        )
        if not rest or not shows or document is scene.source:
            continue
        nodes = [n for each in rest for n in each.nodes if isinstance(n, ast.Name) and n.id == name]
        edits = [step.replacing(node, document.of(value)) for node in nodes]
        cause = f"{document.title.capitalize()} keeps only a few rows of {shown(name)}."
        doubt = f"Those rows are now only shown, and {shown(name)} stays whole."
        earlier = [cell for each in bindings(scene, name)[-1:] for cell in each.cells]
        yield Suggestion(cause, _removed(step), *edits, doubt=doubt, run=earlier)
