"""Which label an error is about, what it was looked up in, and where the code spells it."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass

from ..document import Document, Rewrite
from ..nodes import literal, literal_at, receiver, root, string
from ..origins import feeding
from ..scene import Scene
from ..tables import Labels, labels_of

ERRORS = "KeyError|ValueError|AttributeError|ColumnNotFoundError|UndefinedVariableError|PatsyError"
MESSAGES = (
    r"^[\"'(\[\d]|^Index|not found|not in|Could not interpret|unable to find|is not defined"
    r"|not the name of a column|do not exist|'(?:DataFrame|Series)\w*' object has no attr|None of"
)


@dataclass(frozen=True)
class Missing:
    label: str | int
    table: ast.expr
    labels: Labels
    uses: list[tuple[Document, ast.expr]]

    def instead(self, label: object) -> list[Rewrite]:
        """Spell another label in its place."""
        edits = []
        for document, node in self.uses:
            text = literal_at(document, node, label)
            if isinstance(node, ast.Attribute):
                named = isinstance(label, str) and label.isidentifier()
                text = document.operand(node.value) + (f".{label}" if named else f"[{text}]")
            elif isinstance(node, ast.Constant) and node.value != self.label:
                word = label if str(label).isidentifier() else f"`{label}`"
                text = _word(str(self.label)).sub(str(word).replace("\\", r"\\"), document.of(node))
            edits.append(document.change(document.replace(node, text)))
        return edits


def _word(label: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w@]){re.escape(label)}(?!\w)")


def _is_named(label: object, message: str) -> bool:
    # Some messages go on to list the labels that are there.
    message = re.split(r"valid columns|Expected one of|Did you mean", message)[0] + message[
        -60:
    ] * ("but received" in message)
    if isinstance(label, str):
        forms = (repr(label), f"`{label}`", f'"{label}"')
        return any(form in message for form in forms) or message.rstrip("'").endswith(f": {label}")
    return type(label) is int and message == str(label)


async def missing_label(scene: Scene) -> Missing | None:
    node, source, message = scene.node, scene.source, scene.error.message
    if isinstance(node, ast.Subscript | ast.Attribute):
        holders = [node.value]
    elif isinstance(node, ast.Call):
        given = [receiver(node), *node.args, *(word.value for word in node.keywords)]
        holders = [each for each in given if each and not isinstance(each, ast.Constant)]
    else:
        return None
    tables = [(each, found) for each in holders if (found := await labels_of(scene, each))]
    if isinstance(node, ast.Call):
        tables = [(each, found) for each, found in tables if found.kind != "mapping"]
    if not tables:
        return None
    if isinstance(node, ast.Attribute):
        table, labels = tables[0]
        return Missing(node.attr, table, labels, _same_use(source, node, node.attr, root(table)))
    inside = {inner for table, _ in tables for inner in ast.walk(table)}
    own = [(source, each) for each in source.walk(ast.Constant, node) if each not in inside]
    key = node.slice if isinstance(node, ast.Subscript) else node
    steps = (
        feeding(scene, key)[1:] if any(n not in inside for n in source.walk(ast.Name, key)) else []
    )
    fed = [(s.document, n) for s in steps for n in s.nodes if isinstance(n, ast.Constant)]
    fed = [(d, n) for d, n in fed if not isinstance(d.parent(n), ast.Subscript | ast.Dict)]
    for document, constant in (*own, *fed):
        label = constant.value
        if not isinstance(label, str | int) or not _is_named(label, message):
            continue
        for table, labels in tables:
            if label not in labels.keys:
                uses = [(document, constant)] if (document, constant) in fed else None
                return Missing(
                    label, table, labels, uses or _same_use(source, constant, label, root(table))
                )
    named = re.search(r"name '(\w+)' is not defined", message)
    if named and isinstance(node, ast.Call):
        for _, constant in own:
            if _word(named[1]).search(string(constant) or ""):
                return Missing(named[1], *tables[0], [(source, constant)])
    return None


def _same_use(
    source: Document, first: ast.expr, label: object, table: str
) -> list[tuple[Document, ast.expr]]:
    """From the failing statement on, each lookup of this label in the same variable."""
    line = source.statement(first).lineno
    found: list[ast.expr] = [first]
    for node in source.walk(ast.expr):
        if node is first or node.lineno < line or not table:
            continue
        if (
            isinstance(node, ast.Attribute)
            and node.attr == label
            and ast.unparse(node.value) == table
        ):
            found.append(node)
        elif isinstance(node, ast.Constant) and literal(node.value) == literal(label):
            outer = next(
                n
                for n in source.ancestors(node)
                if not isinstance(n, ast.Constant | ast.List | ast.Tuple)
            )
            if isinstance(outer, ast.Subscript) and root(outer) == table:
                found.append(node)
    return [(source, node) for node in found]
