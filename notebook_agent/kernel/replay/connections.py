"""Connections to database files, which a replay opens again on its private view of the disk.

Running their statements again instead would insert every row a second time.
"""

from __future__ import annotations

import importlib
import sys
from typing import Any

from ..jail.view import View
from .remake import set_attributes

_SQLITE_EXTRAS = """
    select (select count(*) from temp.sqlite_master),
           (select count(*) from pragma_database_list where name not in ('main', 'temp')),
           (select count(*) from pragma_function_list)
"""
_DUCKDB_EXTRAS = {"register", "temp", "temporary", "create_function", "attach", "begin"}
"""Words that suggest state of the connection's own, which asking it about would disturb."""


def reduce_sqlite(connection: Any) -> Any:
    sqlite3 = sys.modules["sqlite3"]

    def ask(database: Any, query: str) -> Any:
        cursor = sqlite3.Cursor(database)
        cursor.row_factory = None
        return cursor.execute(query).fetchall()

    plain = sqlite3.connect(":memory:")
    usual = ask(plain, _SQLITE_EXTRAS)
    plain.close()
    if ask(connection, _SQLITE_EXTRAS) != usual:
        raise TypeError("It has temporary tables, attached databases or functions of its own.")
    path = ask(connection, "pragma database_list")[0][2]
    contents: Any = None
    if not path or connection.in_transaction:
        path = ":memory:"
        if not hasattr(connection, "serialize"):
            contents = "\n".join(connection.iterdump())
        elif ask(connection, "pragma page_count")[0][0]:
            contents = bytearray(connection.serialize())
            contents[18:20] = b"\1\1"  # A database in memory cannot have a write-ahead log.
    names = ("row_factory", "text_factory", "isolation_level")
    return _sqlite, (path, contents, {name: getattr(connection, name) for name in names})


def _sqlite(path: str, contents: Any, attributes: dict[str, Any]) -> Any:
    connection = importlib.import_module("sqlite3").connect(
        View.current.path(path), check_same_thread=False
    )
    if isinstance(contents, str):
        connection.executescript(contents)
    elif contents:
        connection.deserialize(contents)
    set_attributes(connection, attributes)
    return connection


def reduce_duckdb(connection: Any, words: set[str]) -> Any:
    query = "select path, readonly from duckdb_databases() where database_name = current_database()"
    with connection.cursor() as cursor:
        path, read_only = cursor.execute(query).fetchone()
    if not path or _DUCKDB_EXTRAS.intersection(map(str.lower, words)):
        raise TypeError("Not all of it is in a file.")
    return _duckdb, (path, read_only)


def _duckdb(path: str, read_only: bool) -> Any:
    return importlib.import_module("duckdb").connect(View.current.path(path), read_only=read_only)
