"""A private copy of the notebook's folder, for where there can be no overlay."""

from __future__ import annotations

import collections
import contextlib
import os
import shutil
import stat
import sys
from typing import Any

from .view import View, within

_MOST_ENTRIES = 2000
_MOST_BYTES = 64 * 2**20
_DATABASES = (".db", ".sqlite", ".sqlite3", ".duckdb", ".ddb", "-wal", ".wal", "-shm")
_LINKED = {".git", ".venv", "venv", "node_modules", "site-packages", ".ipynb_checkpoints"}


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
    device = os.stat(view.folder).st_dev
    entries, room = 0, {False: _MOST_BYTES, True: largest}
    while waiting:
        folder = waiting.popleft()
        for entry in _entries(folder):
            entries += 1
            target = view.path(entry.path)
            if entry.name == "__pycache__" or entry.path in view.hidden:
                continue
            with contextlib.suppress(OSError):
                status = entry.stat(follow_symlinks=False)
                wanted = entries < _MOST_ENTRIES and not within(view.private, entry.path)
                wanted = wanted and (status.st_dev == device or not entry.is_dir())
                is_database = entry.name.endswith(_DATABASES)
                if stat.S_ISDIR(status.st_mode) and wanted and entry.name not in _LINKED:
                    os.mkdir(target)
                    waiting.append(entry.path)
                    continue
                if stat.S_ISLNK(status.st_mode):
                    os.symlink(view.path(os.path.realpath(entry.path)), target)
                elif (
                    stat.S_ISREG(status.st_mode) and wanted and status.st_size <= room[is_database]
                ):
                    room[is_database] -= status.st_size
                    shutil.copy2(entry.path, target)
                else:
                    os.symlink(entry.path, target)
                made = os.lstat(target)
                view.stamps[target] = (made.st_size, made.st_mtime_ns)
    _move_imports(view)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []


def _link_neighbours(folder: str, tree: str) -> None:
    for _ in range(3):
        folder, child = os.path.dirname(folder), folder
        for entry in _entries(folder)[:_MOST_ENTRIES] if folder != child else ():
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
