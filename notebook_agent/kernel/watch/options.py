"""The other columns, variables and files that a patch could have picked."""

from __future__ import annotations

import itertools
import os
import types
from typing import Any

from ..host import failed_scope, namespace
from . import columns

_MOST = 2000
_SKIPPED = ("__pycache__", "node_modules", "site-packages")


def labels(names: list[str], chosen: str) -> list[str]:
    """The labels that stand beside `chosen`, in any of these variables that has it."""
    found: dict[str, None] = {}
    scope = {**failed_scope(), **namespace()}
    for name in names:
        value: Any = scope.get(name)
        value = value[0] if type(value) is list and value else value
        keys: Any = (
            value.columns if columns.is_frame(value) else value if isinstance(value, dict) else ()
        )
        keys = value.index if columns.is_series(value) else keys
        levels = (
            key if isinstance(key, tuple) else (key,) for key in itertools.islice(keys, _MOST)
        )
        texts = [key for level in levels for key in level if isinstance(key, str)]
        if chosen in texts:
            found.update(dict.fromkeys(texts))
    return list(found)


def variables(chosen: str) -> dict[str, int | None]:
    """The variables of the same type as `chosen`, itself included, with their numbers of rows."""
    names = namespace()
    value = names.get(chosen)
    if value is None or callable(value) or isinstance(value, types.ModuleType):
        return {}
    alike = (n for n, other in names.items() if type(other) is type(value) and n[0] != "_")
    return {name: columns.rows(names[name]) for name in itertools.islice(alike, _MOST)}


def files(chosen: str) -> list[str]:
    """Files of the same type under the working folder, or nothing if `chosen` is no file."""
    if not os.path.isfile(chosen):
        return []
    ending, found = os.path.splitext(chosen)[1], []
    for folder, folders, names in itertools.islice(os.walk("."), _MOST):
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in _SKIPPED)
        found += [os.path.normpath(os.path.join(folder, n)) for n in names if n.endswith(ending)]
        if len(found) > _MOST:
            break
    return sorted({*found[:_MOST], os.path.normpath(chosen)})
