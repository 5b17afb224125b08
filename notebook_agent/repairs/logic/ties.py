"""Tuples that tie on their first parts, and whose next parts have no order."""

from __future__ import annotations

import ast

from ...analysis.source import Change
from ..document import Document, Rewrite
from ..findings import Ask, Findings, Suggestion
from ..nodes import alike, append, argument, callee, names_in, receiver, shown, top_statement
from ..origins import function_around, library
from ..plugin import repair
from ..scene import Scene

_UNORDERED = r"'[<>]' not supported between|truth value of an? \w+ .*is ambiguous|Can only compare"
_CAUSE = "Two entries tie, so Python goes on to compare their next parts, which have no order."
_SORTS = {"sorted": 0, "min": 0, "max": 0, "nlargest": 1, "nsmallest": 1}
_PUSHES = ("heappush", "heappushpop", "heapreplace", "put", "put_nowait")
_POPS = ("heappop", "heappushpop", "heapreplace", "get", "get_nowait")
_BLIND = ("len", "bool", "heapify", "empty", "qsize", "full", "task_done", "clear")
_FIRST_UNORDERED = """
def ordered(part):
    try:
        return bool(part < part) is False
    except Exception:
        return False
rows = list({})[:1000]
all(isinstance(row, (tuple, list)) for row in rows) and [
    next(at for at, parts in enumerate(zip(*rows)) if not any(map(ordered, parts))), len(rows[0])
]
"""


@repair("TypeError|ValueError", _UNORDERED, order=45)
async def tie_in_a_sort(scene: Scene) -> Findings:
    """sorted tuples whose tie falls to parts that have no order"""
    call = scene.call
    if not call or argument(call, "key") or callee(call) not in (*_SORTS, "sort"):
        return
    given = receiver(call) if callee(call) == "sort" else argument(call, "", _SORTS[callee(call)])
    if not given:
        return
    several = callee(call) in ("min", "max") and call.args[1:]
    items = ast.unparse(ast.List(call.args) if several else given)
    at, _ = await scene.evaluate(_FIRST_UNORDERED.format(items)) or (0, 0)
    if at:
        key = f"lambda item: item[{0 if at == 1 else f':{at}'}]"
        doubt = "Of entries that tie, the one that came first stays first."
        yield Suggestion(_CAUSE, scene.source.set_keyword(call, "key", key), doubt=doubt)


@repair("TypeError|ValueError", _UNORDERED, order=45)
async def tie_in_a_heap(scene: Scene) -> Findings:
    """a heap's tuples whose tie falls to parts that have no order"""
    call = scene.call
    if not call or callee(call) not in (*_PUSHES, *_POPS, "heapify"):
        return
    heap = argument(call, "heap", 0) if callee(call).startswith("heap") else receiver(call)
    if not heap:
        return
    items = f"getattr({ast.unparse(heap)}, 'queue', {ast.unparse(heap)})"
    at, size = await scene.evaluate(_FIRST_UNORDERED.format(items)) or (0, 0)
    if not at:
        return
    if edits := _with_counter(scene, heap, at, size):
        doubt = "A count breaks the ties, so of two entries the one that was added first wins."
        yield Suggestion(_CAUSE, *edits, doubt=doubt)
    yield Ask(_CAUSE, f"Which of two such entries should leave {shown(heap)} first?")


def _with_counter(scene: Scene, heap: ast.expr, at: int, size: int) -> list[Rewrite]:
    """Put a count in each entry, and skip it where one is read. Empty if a use is unclear."""
    function = function_around(scene)
    stored = scene.source.walk(ast.Name, function) if function else []
    is_local = any(alike(n, heap) and isinstance(n.ctx, ast.Store) for n in stored)
    documents = [scene.source] if is_local else scene.documents
    taken = {name for each in scene.documents if each.tree for name in names_in(each.tree)}
    counter = next(n for n in ("arrival", "arrival_order", "tie_breaker_") if n not in taken)
    edits: list[Rewrite] = []
    is_started = False
    for document in documents:
        for use in document.walk(type(heap), function if is_local else None):
            if not alike(use, heap):
                continue
            changes = _adapted(document, use, at, size, f"next({counter}), ")
            if changes is None:
                return []
            if isinstance(getattr(use, "ctx", None), ast.Store) and not is_started:
                module, imported = library(scene, "itertools", document)
                top = use if is_local else top_statement(document, use)
                start = document.insert_before(top, f"{counter} = {module}.count()")
                edits += [imported, document.change(start)]
                is_started = True
            edits.append(document.change(*changes))
    return edits if is_started else []


def _adapted(
    document: Document, use: ast.AST, at: int, size: int, count: str
) -> list[Change] | None:
    """The changes that one use of the heap needs. None if they are not known."""
    outer = document.parent(use)
    if isinstance(outer, ast.Attribute):
        outer = document.parent(outer)
    entries: list[ast.expr] = []
    read: list[Change] | None = []
    match outer:
        case ast.Assign(value=value) | ast.AnnAssign(value=value) if value is not use:
            if isinstance(value, ast.List | ast.ListComp):
                entries = value.elts if isinstance(value, ast.List) else [value.elt]
            elif not callee(value).endswith("Queue") and ast.unparse(outer)[-6:] != "list()":
                return None
        case ast.Call() if callee(outer) in (*_PUSHES, *_POPS, "append"):
            if callee(outer) in (*_PUSHES, "append"):
                entries = outer.args[callee(outer).startswith("heap") :][:1]
            if callee(outer) in _POPS:
                read = _read(document, outer, at, size)
        case ast.Subscript(slice=ast.Constant()):
            read = _read(document, outer, at, size)
        case ast.For(target=ast.Tuple() as names) | ast.comprehension(target=ast.Tuple() as names):
            read = _unpacked(document, names, at, size)
        case ast.While() | ast.If() | ast.UnaryOp() | ast.BoolOp():
            pass
        case _ if callee(outer) not in _BLIND:
            return None
    tuples = [each for each in entries if isinstance(each, ast.Tuple) and len(each.elts) == size]
    held = [each for each in entries if isinstance(each, ast.Name)]
    if read is None or len([*tuples, *held]) < len(entries):
        return None
    form = "({0}[0], {2}{0}[1])" if size == 2 else "(*{0}[:{1}], {2}*{0}[{1}:])"
    rebuilt = (document.replace(each, form.format(each.id, at, count)) for each in held)
    return [*read, *rebuilt, *(_before(document, each, at, count) for each in tuples)]


def _before(document: Document, parts: ast.Tuple, at: int, text: str) -> Change:
    """A part may have brackets of its own, so this goes by the comma before it."""
    comma = document.text.index(",", document.span(parts.elts[at - 1])[1])
    return Change(comma + 1, comma + 1, f" {text.rstrip()}")


def _unpacked(document: Document, names: ast.Tuple, at: int, size: int) -> list[Change] | None:
    return [_before(document, names, at, "_,")] if len(names.elts) == size else None


def _read(document: Document, entry: ast.expr, at: int, size: int) -> list[Change] | None:
    match document.parent(entry):
        case ast.Expr() as statement if statement is not getattr(document.tree, "body", [])[-1]:
            return []
        case ast.Assign(targets=[ast.Tuple() as names]):
            return _unpacked(document, names, at, size)
        case ast.Subscript(slice=ast.Constant(value=int(index)) as key):
            return [document.replace(key, str(index + 1))] if index >= at else []
        case ast.Subscript(slice=key) if ast.unparse(key) == "-1":
            return []
    return [append(document, entry, "[::2]")] if size == 2 else None
