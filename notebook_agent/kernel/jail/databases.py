"""Lets an open SQLite connection go on writing, once its file is a private copy."""

from __future__ import annotations

import contextlib
import gc
import os
import sys
from typing import Any

from .view import View

_connections: list[Any] = []


def is_shells_own(path: str) -> bool:
    return os.path.basename(path).startswith("history.sqlite")


def find_connections() -> None:
    sqlite: Any = sys.modules.get("sqlite3")
    if sqlite is None:
        return
    if sys.version_info >= (3, 10):
        # Connections refer to their class, and looking for that writes to no object's memory.
        gc.unfreeze()
        objects = gc.get_referrers(sqlite.Connection, *sqlite.Connection.__subclasses__())
        gc.freeze()
    else:
        objects = list(vars(sys.modules["__main__"]).values())
    _connections[:] = [found for found in objects if issubclass(type(found), sqlite.Connection)]


def keep_journals_private(view: View) -> None:
    """SQLite makes and removes its journal by path, and refuses once the file there is another."""
    for connection in _connections:
        with contextlib.suppress(Exception):  # It is closed, or belongs to another thread.
            for _, name, path in _ask(connection, "database_list"):
                schema = '"{}"'.format(name.replace('"', '""'))
                if not path or is_shells_own(path):
                    continue
                if _ask(connection, f"{schema}.journal_mode")[0][0] == "wal":
                    continue
                changed = _ask(connection, f"{schema}.journal_mode=MEMORY")[0][0] == "memory"
                if not changed and view.copied:
                    # Mid-transaction. In this mode a commit blanks the open journal instead.
                    _ask(connection, f"{schema}.locking_mode=EXCLUSIVE")


def _ask(connection: Any, pragma: str) -> Any:
    cursor = connection.cursor()
    cursor.row_factory = None
    return cursor.execute(f"PRAGMA {pragma}").fetchall()
