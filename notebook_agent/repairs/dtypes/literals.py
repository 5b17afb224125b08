"""Lists and dictionaries that a file gave back as text."""

from __future__ import annotations

import ast
from dataclasses import replace

from ..findings import Findings, Suggestion
from ..nodes import callee, shown, sides, string
from ..origins import feeding, library
from ..plugin import repair
from ..scene import Scene
from .suspects import Suspect, column_label, suspects

# JSON goes first, since Python would keep the backslash of its `\/`.
_PARSER = """
import ast, json
def reads(parse):
    try:
        texts = {column}.dropna().unique()[:5000]
        return all(isinstance(parse(text), (list, dict, tuple, set)) for text in texts)
    except Exception:
        return False
["json", "loads"] if reads(json.loads) else reads(ast.literal_eval) and ["ast", "literal_eval"]
"""
_MESSAGES = r"(?i)\bstr\b|string|<U\d|invalid literal|same length|unpack|dict|shape|columns passed"


def _at_its_source(scene: Scene, suspect: Suspect) -> Suspect:
    """`explode` and `len` take text without complaint, so it is parsed before anything else."""
    for step in feeding(scene):
        if step.name == suspect.table and any(callee(n).startswith("read_") for n in step.nodes):
            return replace(suspect, step=step)
    return suspect


def _use_as_text(scene: Scene, label: str) -> ast.AST | None:
    for document in scene.documents:
        for node in document.walk(ast.Attribute):
            match node:
                case ast.Attribute(value=ast.Attribute(attr="str", value=column), attr=method):
                    if column_label(column) == label and method not in ("len", "get", "join"):
                        return node
        for test in document.walk(ast.Compare):
            if label in map(column_label, sides(test)) and any(map(string, sides(test))):
                return test
    return None


@repair("TypeError|ValueError|AttributeError|_?UFunc\\w+|Arrow\\w+", _MESSAGES, order=44)
async def containers_saved_as_text(scene: Scene) -> Findings:
    """lists or dictionaries that were saved as text"""
    for suspect in await suspects(scene):
        if not all(text.lstrip().startswith(("[", "{", "(")) for text in suspect.texts.values):
            continue
        if not (parser := await scene.evaluate(_PARSER.format(column=suspect.code))):
            continue
        cause = f"{shown(suspect.label)} holds text that only looks like lists or dictionaries."
        yield cause
        use = _use_as_text(scene, suspect.label)
        doubt = f"{shown(use)} takes it to be text, which it no longer is." if use else ""
        for place in (_at_its_source(scene, suspect), suspect):
            module, imported = library(scene, parser[0], place.step.document)
            gaps = ', na_action="ignore"' * suspect.texts.gaps
            edit = place.set_to(f"{suspect.code}.map({module}.{parser[1]}{gaps})")
            yield Suggestion(cause, imported, edit, doubt=doubt)
