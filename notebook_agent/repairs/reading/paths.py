"""Paths that lead nowhere."""

from __future__ import annotations

import ast
import fnmatch
import posixpath
import re

from ..document import Document
from ..findings import Ask, Findings, Suggestion
from ..nodes import argument, callee, listed, literal, receiver, shown, string, wrap
from ..origins import calls_behind, feeding, library
from ..plugin import repair
from ..scene import Scene
from ..spelling import fold, near

_NOT_FOUND = (
    r"No such file or directory: '(.+)'|^(?:File )?(.+?) (?:not found|does not exist)"
    r"|non-existent directory: '(.+)'"
)
_ESCAPES = str.maketrans(
    {"\t": "\\t", "\n": "\\n", "\r": "\\r", "\b": "\\b", "\f": "\\f", "\a": "\\a", "\v": "\\v"}
)
_SET_ASIDE = re.compile(
    r"(?i)(?:^|[/_ .-])(?:archived?|old|backups?|bak|trash|te?mp|copy|previous"
    r"|drafts?)(?:$|[/_ .-])"
)


def _is_writing(call: ast.Call) -> bool:
    mode = string(argument(call, "mode", 1)) or ""
    return callee(call).startswith(("to_", "save", "write")) or bool(set(mode) & set("wax"))


@repair("FileNotFoundError|OSError", _NOT_FOUND, order=45)
async def folder_not_made(scene: Scene) -> Findings:
    """a folder to write into that does not exist"""
    call = scene.call
    if not call or not _is_writing(call):
        return
    folder = scene.match[3] or posixpath.dirname(scene.match[1] or "")
    if folder and not posixpath.isabs(folder):
        os, imported = library(scene, "os")
        line = scene.source.insert_before(call, f"{os}.makedirs({literal(folder)}, exist_ok=True)")
        yield Suggestion(f"The folder {shown(folder)} does not exist yet.", imported, line)


def _respelt(scene: Scene, wanted: str, found: str) -> tuple[Document, ast.AST, str] | None:
    """The piece of text that makes the path, and what it must become."""
    pieces = [(s.document, n, text) for s in feeding(scene) for n in s.nodes if (text := string(n))]
    pieces = [(d, n, t) for d, n, t in pieces if not isinstance(d.parent(n), ast.JoinedStr)]
    folder, name = posixpath.split(wanted)
    new_folder, new_name = posixpath.split(found)
    for document, node, text in pieces:
        if text.translate(_ESCAPES).replace("\\", "/").removeprefix("./") == wanted.removeprefix(
            "./"
        ):
            return document, node, found
    for document, node, text in pieces:
        if name == new_name and folder and text.rstrip("/") == folder:
            return document, node, (new_folder or ".") + "/" * text.endswith("/")
        if folder == new_folder and text == name:
            return document, node, new_name
    return None


def _may_be_another(found: str, wanted: str) -> bool:
    """A file of the same name in a dated folder, or in `test/` where `train/` was asked for."""
    if fold(found) == fold(wanted):
        return False
    theirs, ours = (
        [fold(part) for part in path.split("/")[:-1] if fold(part)] for path in (found, wanted)
    )
    # An absolute path is usually from another machine, whose folders say nothing here.
    is_relative = not re.match(r"/|~|[A-Za-z]:", wanted)
    is_sibling = (
        is_relative and ours and theirs and ours[-1] not in theirs and theirs[-1] not in ours
    )
    return bool(is_sibling or re.search(r"\d{2,}", posixpath.dirname(found)))


@repair("FileNotFoundError|OSError", _NOT_FOUND)
async def file_elsewhere(scene: Scene) -> Findings:
    """a file in another folder, or under a slightly different name"""
    call, source = scene.call, scene.source
    given = (call.args[0] if call.args else receiver(call)) if call else None
    typed = (
        await scene.evaluate(f"__import__('os').fspath({ast.unparse(given)})") if given else None
    )
    wanted = (
        str(typed or scene.match[1] or scene.match[2] or scene.match[3])
        .translate(_ESCAPES)
        .replace("\\", "/")
    )
    if call and _is_writing(call):
        return
    if (
        given
        and wanted.startswith("~")
        and await scene.evaluate("import os\nos.path.exists(os.path.expanduser(p))", p=wanted)
    ):
        os, imported = library(scene, "os")
        yield Suggestion(
            "Python does not expand `~` by itself.",
            imported,
            *wrap(source, given, f"{os}.path.expanduser("),
        )
    name = posixpath.basename(wanted)
    files: list[str] = await scene.probe("folders.find", wanted=wanted.strip())
    stem = posixpath.splitext(name)[0]
    same = [path for path in files if fold(posixpath.basename(path)) == fold(name)]
    same = [path for path in same if fold(path) == fold(wanted)] or same
    close = near(name, map(posixpath.basename, files)).names
    similar = [
        p
        for p in files
        if (base := posixpath.basename(p)) in close or base.startswith((f"{name}.", f"{stem}."))
    ]
    found = same or [path for path in similar if not path.endswith((".ipynb", ".py"))]
    cause = f"There is no {shown(wanted)}."
    yield f"{wanted} does not exist. Files of that kind nearby: {', '.join(files[:20]) or 'none'}."

    def edit(path: str, doubt: str = "") -> Suggestion:
        text = f"{cause[:-1]}, but there is {shown(path)}."
        if piece := _respelt(scene, wanted, path):
            document, node, new = piece
            change = document.change(document.replace(node, literal(new)))
        elif given and posixpath.basename(path) == name:
            os, imported = library(scene, "os")
            rest = source.of(given) if wanted == name else f"{os}.path.basename({source.of(given)})"
            new = f"{os}.path.join({literal(posixpath.dirname(path))}, {rest})"
            return Suggestion(
                text, imported, source.replace(given, new), doubt=doubt, label=shown(path)
            )
        else:
            change = source.change(*[source.replace(given, literal(path))] if given else [])
            doubt = doubt or "The path that was worked out is replaced by a fixed one."
        return Suggestion(text, change, doubt=doubt, label=shown(path))

    def is_another(path: str) -> bool:
        """A folder named for a backup, or for another year, holds another version."""
        numbers, ours = (
            set(re.findall(r"\d{2,}", posixpath.dirname(each))) for each in (path, wanted)
        )
        set_aside = _SET_ASIDE.search(posixpath.dirname(path)) and not _SET_ASIDE.search(wanted)
        return bool(set_aside or (numbers and ours and not numbers & ours))

    current = [path for path in found if not is_another(path)]
    if len(current) == 1:
        others = [path for path in found if path != current[0]]
        doubt = f"There is also {listed(others)}." if others else ""
        if not doubt and (not same or _may_be_another(current[0], wanted)):
            doubt = f"{shown(current[0])} may be another file than was meant."
        yield edit(current[0], doubt)
    elif found:
        yield Ask(cause, "Which file did you mean?", *map(edit, found[:6]))
    yield Ask(
        f"{cause[:-1]}, and no file with a name like it is nearby.",
        "Where is the file, or how is it made?",
    )


@repair(
    "ValueError|IndexError",
    r"No objects to concatenate|index out of range|at least one array|empty",
    order=45,
)
async def pattern_matches_nothing(scene: Scene) -> Findings:
    """a file pattern that matches nothing"""
    for step, call in calls_behind(scene, None, "glob"):
        pattern = string(call.args[0]) if call.args else None
        if not pattern or await scene.evaluate(f"len(list({ast.unparse(call)}))") != 0:
            continue
        files: list[str] = await scene.probe("folders.find", wanted=pattern)
        name, document = posixpath.basename(pattern), step.document
        matches = [
            p for p in files if fnmatch.fnmatch(posixpath.basename(p).casefold(), name.casefold())
        ]
        places = dict.fromkeys((posixpath.dirname(p), posixpath.splitext(p)[1]) for p in matches)
        options = [
            posixpath.join(folder, posixpath.splitext(name)[0] + end) for folder, end in places
        ]
        cause = f"No file matches {shown(pattern)}."
        choices = [
            Suggestion(
                cause,
                document.change(document.replace(call.args[0], literal(new))),
                label=shown(new),
                doubt=f"This reads {shown(new)} instead.",
            )
            for new in options
        ]
        if len(choices) == 1 and not _SET_ASIDE.search(options[0]):
            yield choices[0]
        yield Ask(cause, "Where are the files?", *choices[:6])
