"""The columns of text that the failing statement depends on, and where to convert them."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass

from ..document import Document, Rewrite
from ..nodes import after, callee, literal, receiver, root, shown, string
from ..origins import Step, feeding, path, steps_in
from ..scene import Scene
from ..tables import Texts, labels_of, texts_of

_WHOLE_TABLE = {"corr", "cov", "mean", "median", "std", "var", "sum", "fit", "plot", "heatmap"}
_WHOLE_TABLE |= {"fit_transform", "quantile", "diff", "pct_change", "astype", "OLS"}
_MOST_COLUMNS = 60


@dataclass(frozen=True)
class Suspect:
    table: str
    """The variable that first has the column."""
    label: str
    texts: Texts
    step: Step
    """The conversion goes after this statement."""

    @property
    def code(self) -> str:
        return f"{self.table}[{literal(self.label)}]"

    def set_to(self, value: str) -> Rewrite:
        document = self.step.document
        return document.change(after(document, self.step.statement, f"{self.code} = {value}"))


def column_label(node: ast.AST) -> str:
    """`a` for `table.a` and for `table["a"]`."""
    return getattr(node, "attr", "") or string(getattr(node, "slice", None)) or ""


async def suspects(scene: Scene) -> list[Suspect]:
    steps = feeding(scene)
    tables = {}
    for name in dict.fromkeys(name for step in steps for name in sorted(step.reads)):
        if (labels := await labels_of(scene, name)) and labels.kind == "frame":
            tables[name] = labels.names
    mentioned = {string(n) or getattr(n, "attr", None) for step in steps for n in step.nodes}
    whole = scene.call is not None and callee(scene.call) in _WHOLE_TABLE
    if whole and scene.call:
        given = [each for each in (receiver(scene.call), *scene.call.args) if each]
        for found in [await labels_of(scene, each) for each in given]:
            mentioned |= set(found.names) if found and found.kind == "frame" else set()
    result: dict[str, Suspect] = {}
    # Oldest first, so that each column is converted in the table that the others are made from.
    for table, names in reversed(tables.items()):
        for label in [name for name in names if name in mentioned][:_MOST_COLUMNS]:
            if label in result or not (texts := await texts_of(scene, f"{table}[{label!r}]")):
                continue
            step = _place(scene, table, label)
            if step and not _is_computed(step, label):
                result[label] = Suspect(table, label, texts, step)
    return list(result.values())


def _is_computed(step: Step, label: str) -> bool:
    """Arithmetic on text gives text: `"5" * 2` is `"55"`. The fault is in its inputs."""
    return _sets(step, label) and isinstance(step.value, ast.BinOp)


def _sets(step: Step, label: str) -> bool:
    """Whether a statement that changes a table could be the one that gives it this column."""
    targets = getattr(step.statement, "targets", ())
    named = any(label in map(string, ast.walk(target)) for target in targets)
    renames = any(getattr(target, "attr", "") == "columns" for target in targets)
    return named or renames or bool(step.calls("rename", "insert", "reset_index"))


def _place(scene: Scene, table: str, label: str) -> Step | None:
    """The earliest statement after which the column exists and is no longer handled as text."""
    found = None
    for step in reversed(path(scene)[:-1]):
        if step.document.cell is None:
            continue
        uses = [node for node in step.nodes if string(node) == label]
        as_text = any(_is_text_use(step.document, node) for node in uses)
        if table in step.binds:
            found = step
            if table not in step.reads or uses or step.calls("merge", "melt", "concat", "join"):
                break
        elif as_text or (table in step.changes and _sets(step, label)):
            found = step
            break
    if found is None or isinstance(found.statement, ast.For | ast.While | ast.If | ast.With):
        return None
    return found


def _is_text_use(document: Document, label: ast.AST) -> bool:
    column = document.parent(label)
    match column and document.parent(column):
        case ast.Attribute(attr="str"):
            return True
        case ast.Compare(ops=[ast.Eq() | ast.NotEq()], comparators=[other]):
            return string(other) is not None
    return False


def still_spelt_as_text(scene: Scene, suspect: Suspect) -> str:
    """A doubt, if code looks for one of the texts, which after a conversion it would not find."""
    steps = [step for document in scene.documents for step in steps_in(document)]
    start = steps.index(suspect.step) + 1 if suspect.step in steps else 0
    values = set(suspect.texts.values)
    for step in steps[start:]:
        texts = {text for node in step.nodes if (text := string(node))}
        names = texts | {getattr(node, "attr", "") for node in step.nodes}
        for query in [text for text in texts if suspect.label in text and step.calls("query")]:
            names.add(suspect.label)
            texts |= set(re.findall(r"""['"]([^'"]*)['"]""", query))
        if suspect.label in names and (found := texts & values - {suspect.label}):
            return (
                f"Code in {step.document.title} looks for the text {shown(min(found))}, which "
                f"{shown(suspect.label)} no longer holds."
            )
    return ""


def is_handled_as_text_later(scene: Scene, suspect: Suspect) -> bool:
    """Whether other code needs the column to stay text."""
    done = {step.statement for step in path(scene)}
    return any(
        _is_text_use(document, node) and root(document.parent(node)) == suspect.table
        for document in scene.documents
        for node in document.walk(ast.Constant)
        if node.value == suspect.label and document.statement(node) not in done
    )
