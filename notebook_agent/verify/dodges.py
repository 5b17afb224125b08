"""Patches that make the error go away by not doing the work. Each is told by its structure."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from ..analysis.dataflow import flow, flows
from ..analysis.methods import words
from ..analysis.scan import called, place
from ..proposal import Concern
from .change import Change, code_of, is_literal, quoted, shape, words_in
from .gates import is_idle
from .sites import prose

_MAKERS = words("""
    DataFrame Series array zeros ones full empty arange linspace range zeros_like ones_like
    full_like list dict set tuple float int str len lit repeat Mock MagicMock StringIO
    rand randn randint random normal uniform choice integers default_rng date_range
""")
_SETTINGS = words("rcParams options environ path config settings defaults")
_ENDS_EARLY = re.compile(r"^(?:(?:sys\.|os\._)?exit|quit)\(|^raise SystemExit", re.MULTILINE)


def removes_code(change: Change) -> Iterator[Concern]:
    """Emptying the cell, commenting out its work, or moving that work where it never runs."""
    if change.before.strip() and change.cell_id and not _was_moved(change, change.before):
        unused = change.old and all(_is_unused_import(change, s) for s in change.old.body)
        if not unused and _does_nothing(change) and code_of(change.before).strip():
            yield change.concern("dodge", f"The patch leaves {change.title} with nothing to do.")
            return
    lost = flow(change.before).changed - flow(change.source).changed - flow(change.before).imports
    for old, new in change.swaps:
        if not isinstance(old, ast.stmt) or is_idle([old]) or _is_unused_import(change, old):
            continue
        is_parked = isinstance(new, ast.FunctionDef) and not isinstance(old, ast.FunctionDef)
        is_parked = is_parked and words_in(change.source)[getattr(new, "name", "")] == 1
        is_gone = new is None or is_idle([new]) or is_parked or _never_loops(new)
        if (
            is_gone
            and not isinstance(new, ast.Assign | ast.Return)
            and not _is_replaced(change, old)
        ):
            sets_up = isinstance(old, ast.Expr) and not _reads_data(change, old)
            if change.is_failing and not sets_up and (is_parked or not change.is_kept(old) or new):
                yield change.concern(
                    "dodge", f"The patch takes out {quoted(old)}, and nothing does its work."
                )
            elif change.is_failing and not change.is_kept(old):
                yield change.concern(
                    "removed", f"The patch takes out {quoted(old)}, with nothing in its place."
                )
    for old, _ in change.swaps if change.is_failing else ():
        if (
            isinstance(old, ast.Expr)
            and called(old.value) in ("print", "display")
            and _reads_data(change, old)
        ):
            new = next(after for before, after in change.swaps if before is old)
            if (new is None or isinstance(new, ast.Pass)) and not _is_replaced(change, old):
                yield change.concern(
                    "dodge", f"The patch takes out {quoted(old)}, and nothing does its work."
                )
    if change.old is None and change.is_failing:
        gone = sorted(name for name in lost if name not in words_in(change.source))
        if gone and not _was_moved(change, gone[0]):
            yield change.concern("dodge", f"The patch no longer makes `{gone[0]}`.")
    if len(_ENDS_EARLY.findall(change.source)) > len(_ENDS_EARLY.findall(change.before)):
        yield change.concern("dodge", "The patch stops the cell before it has done its work.")


def _does_nothing(change: Change) -> bool:
    if re.match(r"\s*%%(?:script\s+(?:false|true|echo|:)|markdown|html|raw)\b", change.source):
        return not change.before.lstrip().startswith("%%")
    if change.new is None or re.search(r"^\s*[%!]", change.source, re.MULTILINE):
        return not code_of(change.source).strip()
    shows = [node for node in change.new.body if not isinstance(node, ast.Assign)]
    reads = any(isinstance(n, ast.Name) and n.id != "print" for n in change.new_nodes)
    if change.old is None:  # Mending `print "hello"` gives a cell that only prints.
        return not any(
            isinstance(node, ast.Call | ast.Name | ast.alias) for node in change.new_nodes
        )
    worked = any(isinstance(n, ast.Name) and n.id != "print" for n in change.old_nodes)
    quoted_words = set(words_in(change.before)) <= set(words_in(change.source)) and change.new.body
    is_call = any(isinstance(node, ast.Call) for node in change.new_nodes)
    return (
        len(shows) == len(change.new.body)
        and is_idle(shows)
        and not reads
        and worked
        and not (quoted_words and is_call)
    )


def _never_loops(node: ast.AST) -> bool:
    if isinstance(node, ast.While):
        return isinstance(node.test, ast.Constant) and not node.test.value
    return isinstance(node, ast.For) and ast.unparse(node.iter) in ("[]", "()", "range(0)")


def _was_moved(change: Change, text: str) -> bool:
    others = [e.source for e in change.patch.edits if e.cell_id != change.cell_id]
    wanted = set(words_in(text))
    return bool(wanted) and any(len(wanted & set(words_in(o))) * 2 > len(wanted) for o in others)


def _is_replaced(change: Change, old: ast.stmt) -> bool:
    """Whether other new code, here or in another edit, may do what this statement did."""
    wanted = set(words_in(ast.unparse(old)))
    for before, new in change.swaps:
        if new is None or before is old:
            continue
        statement = change.statement(new)
        is_work = not is_idle([statement]) and not isinstance(statement, ast.FunctionDef)
        if is_work and (wanted & set(words_in(ast.unparse(statement))) or before is None):
            return not isinstance(statement, ast.Import | ast.ImportFrom) or isinstance(
                old, ast.Import | ast.ImportFrom
            )
    new_magic = "%" in change.source and change.source.count("\n%") + change.source.startswith(
        "%"
    ) > change.before.count("\n%") + change.before.startswith("%")
    return new_magic or _was_moved(change, ast.unparse(old))


def _is_unused_import(change: Change, node: ast.AST) -> bool:
    if not isinstance(node, ast.Import | ast.ImportFrom):
        return False
    known = flows(change.patch.applied_to(change.failure.cells)).values()
    needed = {name for found in known for name in found.reads}
    needed -= {name for found in known for name in found.writes}
    return not needed & flow(ast.unparse(node)).writes


def _imported(change: Change) -> set[str]:
    sources = [change.source, *(c.source for c in change.failure.cells if "import" in c.source)]
    return {name for source in sources for name in flow(source).imports}


def _reads_data(change: Change, node: ast.AST) -> bool:
    callees = {id(n.func) for n in ast.walk(node) if isinstance(n, ast.Call)}
    names = {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and id(n) not in callees}
    return bool(names - {"true", "false", "null"}) and bool(names - _imported(change))


def puts_a_constant(change: Change) -> Iterator[Concern]:
    """A fixed or random value where the code worked one out from data."""
    for old, new in change.swaps:
        if isinstance(old, ast.Assign | ast.Return) and isinstance(new, ast.Assign | ast.Return):
            old, new = old.value, new.value
        elif old and new and isinstance(new, ast.expr):
            # The smallest swap may be only a part of what was replaced.
            outer = zip((old, *change.around(old)), (new, *change.around(new)), strict=False)
            pairs = [(a, b) for a, b in outer if isinstance(b, ast.expr) and is_made_up(b)]
            old, new = pairs[-1] if pairs else (None, None)
        if not (isinstance(old, ast.expr) and new and is_made_up(new)) or is_made_up(old):
            continue
        is_read = called(old).startswith(("read_", "load")) and not called(new).startswith("load")
        is_setting = isinstance(change.parents.get(new), ast.keyword | ast.Subscript | ast.Slice)
        is_quoted = isinstance(new, ast.Constant) and isinstance(new.value, str | bool)
        if isinstance(old, ast.Name) and (is_quoted or old.id.lower() in ("null", "none", "nan")):
            continue
        if is_read or (_reads_data(change, old) and not is_setting):
            yield _unless_stated(change, new, f"puts {quoted(new)} in place of {quoted(old)}")
        elif isinstance(old, ast.Name) and f"'{old.id}'" in change.failure.error.message:
            yield change.concern("guess", f"The patch guesses {quoted(new)} for `{old.id}`.")


def is_made_up(node: ast.AST) -> bool:
    """Whether its value owes nothing to the user's data, but perhaps for its size."""
    if isinstance(node, ast.Call) and called(node) in _MAKERS - {"len"}:
        owner = getattr(node.func, "value", None)
        sized = called(node).endswith("_like")
        parts = [
            *node.args[sized:],
            *(w.value for w in node.keywords if w.arg not in ("index", "dtype")),
        ]
        is_library = owner is None or bool(place(owner)) or is_made_up(owner)
        return is_library and all(is_made_up(part) or _is_size(part) for part in parts)
    if isinstance(node, ast.Lambda):
        return is_literal(node.body) or isinstance(node.body, ast.Name)
    if isinstance(node, ast.List | ast.Tuple | ast.Dict | ast.BinOp):
        parts = [n for n in ast.iter_child_nodes(node) if isinstance(n, ast.expr)]
        is_repeat = isinstance(node, ast.BinOp) and isinstance(node.left, ast.List)
        return all(is_made_up(part) or (is_repeat and _is_size(part)) for part in parts)
    return is_literal(node)


def _is_size(node: ast.AST) -> bool:
    return called(node) == "len" or bool(re.search(r"\.shape(?:\[\d\])?$", ast.unparse(node)))


def _unless_stated(change: Change, value: ast.AST, what: str) -> Concern:
    """A number that the notebook's text gives is a reading of that text, not an invention."""
    stated = {
        float(n.replace(",", "")) for n in re.findall(r"\d[\d,]*(?:\.\d+)?", prose(change.failure))
    }
    number = getattr(value, "value", None)
    if type(number) in (int, float) and number and {number, round(number * 100, 9)} & stated:
        return change.concern(
            "guess", f"The patch {what}, going by a number in the notebook's text."
        )
    return change.concern("invented", f"The patch {what}, which makes up the answer.")


def invents_what_is_missing(change: Change) -> Iterator[Concern]:
    """Making up the variable, column or file that the error says is not there."""
    error = change.failure.error
    missing = set(re.findall(r"""['"]([^'"]+)['"]""", error.message)) | {
        error.message.rpartition(": ")[2]
    }
    is_lookup = error.name in ("NameError", "KeyError", "AttributeError", "ColumnNotFoundError")
    known = "\n".join(run.source for run in change.failure.history)
    for node in change.new_nodes:
        if isinstance(node, ast.stmt | ast.Call) and change.was_there(node):
            continue
        for name, value in _definitions(node) if is_lookup else ():
            if name not in missing or _starts_a_tally(change, name, value):
                continue
            is_column = error.name != "NameError"
            is_scalar = is_column and isinstance(value, ast.Name) and value.id == name
            if (is_made_up(value) or is_scalar) and ast.unparse(node) not in known:
                yield _unless_stated(change, value, f"sets the missing `{name}` to {quoted(value)}")
        if isinstance(node, ast.FunctionDef) and node.name in missing and is_idle(node.body):
            yield change.concern("invented", f"The patch's `{node.name}` does nothing.")
        if error.name == "FileNotFoundError" and isinstance(node, ast.Call) and _writes(node):
            if any(name and name.rpartition("/")[2] in ast.unparse(node) for name in missing):
                if not any(_writes(n) for n in change.old_nodes) and _reads_it(change):
                    yield change.concern(
                        "invented",
                        f"The patch writes the missing file itself, with {quoted(node)}.",
                    )


def _reads_it(change: Change) -> bool:
    return bool(re.search(r"read|load|open\(", change.failure.cell.source))


def _writes(node: ast.AST) -> bool:
    opens = called(node) == "open" and re.search(r"['\"][wax][bt+]*['\"]", ast.unparse(node))
    return bool(opens) or called(node).startswith(("to_", "write", "save", "touch", "copy"))


def _definitions(node: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    if isinstance(node, ast.Assign):
        for target in filter(None, map(place, node.targets)):
            yield target[1] or target[0], node.value
    elif isinstance(node, ast.Call) and called(node) in ("assign", "with_columns"):
        yield from ((word.arg, word.value) for word in node.keywords if word.arg)
    elif (
        isinstance(node, ast.Call)
        and called(node) in ("setdefault", "insert")
        and len(node.args) > 1
    ):
        yield str(getattr(node.args[-2], "value", "")), node.args[-1]
    elif isinstance(node, ast.Call) and called(node) == "alias" and node.args:
        yield str(getattr(node.args[0], "value", "")), getattr(node.func, "value", node)


def _starts_a_tally(change: Change, name: str, value: ast.expr) -> bool:
    """`total = 0` or `rows = []` before the code that fills it."""
    is_empty = ast.unparse(value) in (
        "0",
        "0.0",
        "1",
        "''",
        "[]",
        "{}",
        "set()",
        "list()",
        "dict()",
    )
    is_empty = is_empty or called(value) in ("DataFrame", "zeros", "empty")
    old = flow(change.failure.cell.source)
    grows = name in old.mutates or (name in old.writes and name in old.reads)
    return is_empty and (
        grows
        or bool(re.search(rf"\] *\+=|\]\.append", change.source))
        and change.failure.error.name == "KeyError"
        and name not in change.before
    )


def patches_a_library(change: Change) -> Iterator[Concern]:
    imported: set[str] | None = None
    for node in change.new_nodes:
        if isinstance(node, ast.Assign):
            targets = [t for t in node.targets if not isinstance(t, ast.Name)]
        else:
            targets = (
                node.args[:1] if isinstance(node, ast.Call) and called(node) == "setattr" else []
            )
        for target in targets if targets and not change.was_there(node) else ():
            imported = _imported(change) | {"__builtins__"} if imported is None else imported
            path = set(re.findall(r"\w+", ast.unparse(target).partition("[")[0]))
            root = (place(target) or ("",))[0]
            stood = any(
                shape(target) in map(shape, getattr(n, "targets", ())) for n in change.old_nodes
            )
            if root in imported and not path & _SETTINGS and not stood:
                yield change.concern(
                    "dodge",
                    f"The patch alters a library with {quoted(node)}. Change the code that calls it.",
                )
