"""A private copy of the notebook's folder, for where there can be no overlay."""

from __future__ import annotations

import collections
import contextlib
import itertools
import os
import shutil
import stat
import sys
from typing import Any

from .view import View, within

_MOST_ENTRIES = 10_000
_MOST_FILES = 2000
_MOST_BYTES = 64 * 2**20
_DATABASES = (".db", ".sqlite", ".sqlite3", ".duckdb", ".ddb", "-wal", ".wal", "-shm")
_LINKED = (".", "venv", "node_modules", "notebook-agent-")


def make(view: View, largest: int) -> None:
    """Copy what is small and near the top, and link the rest, which can then only be read.

    The copy keeps its place in a tree of links, so that `../data` is still found.
    """
    tree = os.path.join(view.private, "root")
    copy = tree + os.path.splitdrive(view.folder)[1].rstrip(os.sep)
    os.makedirs(copy)
    _link_neighbours(view.folder, tree)
    view.layers[view.folder], view.copied = copy, True
    waiting = collections.deque([view.folder])
    room = {"entries": _MOST_ENTRIES, "files": _MOST_FILES, "bytes": _MOST_BYTES, "data": largest}
    while waiting:
        folder = waiting.popleft()
        for entry in _entries(folder):
            if entry.name == "__pycache__" or entry.path in view.hidden:
                continue
            with contextlib.suppress(OSError):
                # Whole or not at all: `os.walk` would pass over a link halfway down a data set.
                if entry.is_dir(follow_symlinks=False) and (
                    folder != view.folder or _fits(entry, view, room)
                ):
                    os.mkdir(view.path(entry.path))
                    waiting.append(entry.path)
                else:
                    _bring(entry, view, room)
    _move_imports(view)


def _fits(top: os.DirEntry[str], view: View, room: dict[str, int]) -> bool:
    if top.name.startswith(_LINKED) or within(view.private, top.path):
        return False
    waiting, left = [top.path], room["entries"]
    while waiting and left >= 0:
        entries = _entries(waiting.pop(), left + 1)
        left -= len(entries)
        waiting += [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
    if left >= 0:
        room["entries"] = left
    return left >= 0


def _bring(entry: os.DirEntry[str], view: View, room: dict[str, int]) -> None:
    target, status = view.path(entry.path), entry.stat(follow_symlinks=False)
    kind = "data" if entry.name.endswith(_DATABASES) else "bytes"
    if stat.S_ISLNK(status.st_mode):
        os.symlink(view.path(os.path.realpath(entry.path)), target)
    elif stat.S_ISREG(status.st_mode) and room["files"] and status.st_size <= room[kind]:
        room["files"] -= 1
        room[kind] -= status.st_size
        shutil.copy2(entry.path, target)
    else:
        os.symlink(entry.path, target)
    made = os.lstat(target)
    view.stamps[target] = (made.st_size, made.st_mtime_ns)


def _entries(folder: str, most: int | None = None) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(itertools.islice(entries, most))
    except OSError:
        return []


def _link_neighbours(folder: str, tree: str) -> None:
    for _ in range(3):
        folder, child = os.path.dirname(folder), folder
        for entry in _entries(folder, _MOST_FILES) if folder != child else ():
            if entry.path != child:
                with contextlib.suppress(OSError):
                    os.symlink(entry.path, tree + os.path.splitdrive(entry.path)[1])


def _move_imports(view: View) -> None:
    """The project's modules are imported, and reloaded, from the copy."""
    sys.path[:] = [view.path(path) if isinstance(path, str) else path for path in sys.path]
    for module in list(sys.modules.values()):
        names: Any = getattr(module, "__dict__", {}) if type(module) is type(sys) else {}
        paths = names.get("__path__")
        if isinstance(paths, list):
            paths[:] = [view.path(path) if isinstance(path, str) else path for path in paths]


def make_own(view: View, real: str) -> None:
    """Turn each link on the way to a file into a folder of links, so that it can be replaced."""
    path = view.folder
    for name in os.path.relpath(real, view.folder).split(os.sep):
        path = os.path.join(path, name)
        target = view.path(path)
        if os.path.islink(target):
            os.remove(target)
            view.stamps.pop(target, None)
            if os.path.isdir(path):
                os.mkdir(target)
                for entry in _entries(path):
                    os.symlink(entry.path, view.path(entry.path))
                    view.settle(entry.path)
