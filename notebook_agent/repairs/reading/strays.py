"""A loop over a folder that meets something other than the files that it reads."""

from __future__ import annotations

import ast
import re
from collections import Counter
from pathlib import PurePath
from typing import NamedTuple

from ..document import Document
from ..findings import Ask, Findings, Suggestion
from ..nodes import callee, listed, literal, literal_at, loops_around, names_in, wrap
from ..origins import calls_behind, library
from ..plugin import repair
from ..scene import Scene

_LISTINGS = ("listdir", "scandir", "iterdir", "glob", "iglob", "rglob", "walk")
_CLUTTER = re.compile(
    r"(?i)\.|~\$|__(?:MACOSX|pycache__)"
    r"|(?:(?:readme|licen[cs]e)(?:\.(?:md|txt|rst))?|thumbs\.db|desktop\.ini)$"
)
_IMAGES = {".jpg", ".jpeg", ".png", ".gif", ".bmp", ".tif", ".tiff", ".webp"}
_TABLES = {".csv", ".tsv", ".xls", ".xlsx", ".parquet", ".feather", ".gz", ".zip"}
_FOLDER = "/"
_WHILE_READING = r"(?!NameError|Syntax|Indentation|Assertion|Import|Module|Keyboard|System)\w+"


class _Entry(NamedTuple):
    name: str
    is_folder: bool

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix

    @property
    def kind(self) -> str:
        suffix = self.suffix.lower()
        return _FOLDER if self.is_folder else "image" if suffix in _IMAGES else suffix


@repair(_WHILE_READING, order=30)
async def stray_in_a_folder(scene: Scene) -> Findings:
    """a file or a folder of another kind among those that a loop reads"""
    for step, call in calls_behind(scene, None, *_LISTINGS):
        entries, item_type = await _listing(scene, call)
        current = await _current(scene, {entry.name for entry in entries})
        kinds = Counter(entry.kind for entry in entries if not _CLUTTER.match(entry.name))
        failing = {entry.kind for entry in entries if entry.name == current}
        kind = max(kinds, key=lambda each: (kinds[each], each not in failing), default=None)
        kept = [e for e in entries if e.kind == kind and not _CLUTTER.match(e.name)]
        strays = [entry for entry in entries if entry not in kept]
        if not kept or not strays or current in (entry.name for entry in kept):
            continue
        document = step.document
        node: ast.expr = call
        if callee(call) == "walk":
            loops = loops_around(scene.source, scene.node)
            if not loops or not isinstance(loops[0].iter, ast.Name):
                continue
            document, node = scene.source, loops[0].iter
        item = next(n for n in ("entry", "entry_") if n not in names_in(node))
        os, imported = library(scene, "os", document)
        test = _test(document, call, (item, item_type, os), kept, strays)
        changes = wrap(document, node, f"[{item} for {item} in ", f" if {test}]")
        edits = [document.change(*changes), *([imported] if f"{os}.path" in test else [])]
        names = sorted({entry.name for entry in strays})
        cause = f"The folder also holds {listed(names)}, which the loop is not meant to read."
        unknown = [entry for entry in strays if not _CLUTTER.match(entry.name)]
        doubt = "" if current and not unknown else f"This leaves out {listed(names, most=12)}."
        suggestion = Suggestion(cause, *edits, doubt=doubt, label="Leave them out")
        if not (tables := [entry.name for entry in unknown if entry.kind in _TABLES]):
            yield suggestion
        elif current in tables:
            cause = f"The folder also holds {listed(tables)}, which may be data in another format."
            yield Ask(cause, "Should that be left out, or be read in its own way?", suggestion)


async def _listing(scene: Scene, call: ast.Call) -> tuple[list[_Entry], str]:
    """What the call lists, and the name of the type in which it gives each."""
    items = ast.unparse(call)
    if callee(call) == "walk":
        items = f"[os.path.join(top, name) for top, _, names in {items} for name in names]"
    folder = ast.unparse(call.args[0]) if callee(call) == "listdir" and call.args else "''"
    code = (
        f"import os\nfolder = {folder}\n"
        "[(os.path.basename(e), os.path.isdir(os.path.join(folder, e)), type(e).__name__) "
        f"for e in {items}]"
    )
    for frame in (scene, *scene.callers):
        if found := await frame.evaluate(code):
            return [_Entry(name, is_folder) for name, is_folder, _ in found], found[0][2]
    return [], ""


async def _current(scene: Scene, names: set[str]) -> str:
    """The entry that a loop had reached. Empty if the error came after the loop."""
    for frame in (scene, *scene.callers) if names else ():
        for loop in loops_around(frame.source, frame.node):
            for variable in sorted(names_in(loop.target)):
                name = await frame.evaluate(f"import os\nos.path.basename({variable})")
                if name in names:
                    return str(name)
    return ""


def _test(
    document: Document,
    call: ast.Call,
    words: tuple[str, str, str],
    kept: list[_Entry],
    strays: list[_Entry],
) -> str:
    """A condition that holds for what is kept, and for none of the strays."""
    item, item_type, os = words
    is_bare, is_text = callee(call) in ("listdir", "walk"), item_type == "str"
    name = item if is_bare else f"{os}.path.basename({item})" if is_text else f"{item}.name"
    suffixes = tuple(sorted({entry.suffix for entry in kept}))
    tests = []
    if kept[0].kind not in (_FOLDER, ""):
        wanted = literal_at(document, call, suffixes if suffixes[1:] else suffixes[0])
        left = [entry for entry in strays if entry.name.endswith(suffixes)]
        test = f"{item if is_text else name}.endswith({wanted})"
    else:
        what = "dir" if kept[0].is_folder else "file"
        left = [entry for entry in strays if entry.is_folder == kept[0].is_folder]
        inside = callee(call) == "listdir" and call.args
        path = f"{os}.path.join({document.of(call.args[0])}, {item})" if inside else item
        test = f"{os}.path.is{what}({path})" if is_text else f"{item}.is_{what}()"
    if len(left) < len(strays):
        tests.append(test)
    if any(entry.name.startswith(".") for entry in left):
        tests.append(f'not {name}.startswith(".")')
    if others := sorted({entry.name for entry in left if not entry.name.startswith(".")}):
        tests.append(f"{name} not in {literal(others)}")
    return " and ".join(tests)
