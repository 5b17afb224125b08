"""Paths that lead nowhere."""

from __future__ import annotations

import ast
import posixpath
import re

from ..document import Document
from ..findings import Ask, Findings, Suggestion
from ..nodes import argument, callee, listed, literal, receiver, shown, string, wrap
from ..origins import feeding, library
from ..plugin import repair
from ..scene import Scene
from ..spelling import fold, near, words

NOT_FOUND = (
    r"No such file or directory: '(.+)'|^(?:File )?(.+?) (?:not found|does not exist)"
    r"|non-existent directory: '(.+)'"
)
_ESCAPES = str.maketrans(
    {"\t": "\\t", "\n": "\\n", "\r": "\\r", "\b": "\\b", "\f": "\\f", "\a": "\\a", "\v": "\\v"}
)
SET_ASIDE = re.compile(
    r"(?i)(?:^|[/_ .-])(?:archived?|old|backups?|bak|trash|te?mp|copy|previous"
    r"|drafts?)(?:$|[/_ .-])"
)
_ANY_FOLDER = {
    "data", "dataset", "datasets", "input", "inputs", "files", "csv", "content", "desktop",
    "documents", "downloads", "drive", "my", "notebooks", "project", "projects",
}  # fmt: skip
_READS = re.compile(r"read|load|open|scan|genfromtxt|imread")


def is_writing(call: ast.Call) -> bool:
    mode = string(argument(call, "mode", 1)) or ""
    return callee(call).startswith(("to_", "save", "write")) or bool(set(mode) & set("wax"))


@repair("FileNotFoundError|OSError", NOT_FOUND, order=45)
async def folder_not_made(scene: Scene) -> Findings:
    """a folder to write into that does not exist"""
    call = scene.call
    if not call or not is_writing(call):
        return
    folder = scene.match[3] or posixpath.dirname(scene.match[1] or "")
    if folder and not posixpath.isabs(folder):
        os, imported = library(scene, "os")
        line = scene.source.insert_before(call, f"{os}.makedirs({literal(folder)}, exist_ok=True)")
        cause, doubt = f"The folder {shown(folder)} does not exist yet.", ""
        if "a" in (string(argument(call, "mode", 1)) or ""):
            folders = await scene.evaluate("import os\nnext(os.walk('.'))[1]") or []
            if close := near(folder, folders).names:
                doubt = (
                    f"This starts a new file. The one to add to may be in {listed(close, 'or')}."
                )
        yield Suggestion(cause, imported, line, doubt=doubt)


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


def folders_lacking(found: str, wanted: str) -> list[str]:
    """The folders that say which file is wanted, such as a year, and that the found path lacks."""
    folders = wanted.split("/")[:-1]
    # An absolute path is usually from another machine, whose upper folders say nothing here.
    if re.match(r"/|~|[A-Za-z]:", wanted):
        folders = re.sub(r"(?i)^.*?/(?:home|users)/[^/]+|^[a-z]:|^~", "", wanted).split("/")[:-1]
        folders = [each for each in folders[:-1] if re.search(r"\d{2,}", each)] + folders[-1:]
    theirs = set(words(found))
    return [each for each in folders if set(words(each)) - theirs - _ANY_FOLDER]


def _may_be_another(found: str, wanted: str) -> bool:
    """A file of the same name in a dated folder, or in `test/` where `data/` was asked for."""
    theirs, ours = (
        [fold(part) for part in path.split("/")[:-1] if fold(part)] for path in (found, wanted)
    )
    is_relative = not re.match(r"/|~|[A-Za-z]:", wanted)
    is_sibling = (
        is_relative and ours and theirs and ours[-1] not in theirs and theirs[-1] not in ours
    )
    return bool(is_sibling or re.search(r"\d{2,}", posixpath.dirname(found)))


def _doubt_about(scene: Scene, found: str, wanted: str) -> str:
    """Why a file of the right name may still be the wrong one."""
    if fold(found) == fold(wanted):
        return ""
    if lacking := folders_lacking(f"{posixpath.basename(scene.failure.folder)}/{found}", wanted):
        return f"{shown(found)} is not in {listed(lacking)}, so it may be another file."
    for document in scene.documents:
        for node in document.walk(ast.Constant):
            outer = document.parent(node)
            is_read = isinstance(outer, ast.Call) and _READS.match(callee(outer))
            if is_read and posixpath.normpath(string(node) or "") == found:
                return f"{shown(found)} is what {document.title} reads, so another may be meant."
    is_doubted = _may_be_another(found, wanted)
    return f"{shown(found)} may be another file than was meant." if is_doubted else ""


@repair("FileNotFoundError|OSError", NOT_FOUND)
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
    if call and is_writing(call):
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
        set_aside = SET_ASIDE.search(posixpath.dirname(path)) and not SET_ASIDE.search(wanted)
        return bool(set_aside or (numbers and ours and not numbers & ours))

    current = [path for path in found if not is_another(path)]
    if len(current) == 1:
        others = [path for path in found if path != current[0]]
        doubt = f"There is also {listed(others)}." if others else ""
        doubt = doubt or _doubt_about(scene, current[0], wanted)
        if not doubt and not same:
            doubt = f"{shown(current[0])} may be another file than was meant."
        yield edit(current[0], doubt)
    elif found:
        yield Ask(cause, "Which file did you mean?", *map(edit, found[:6]))
    yield Ask(
        f"{cause[:-1]}, and no file with a name like it is nearby.",
        "Where is the file, or how is it made?",
    )
