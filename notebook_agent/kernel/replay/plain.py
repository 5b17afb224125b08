"""Large variables of nothing but lists, tuples, dictionaries, numbers and text.

`marshal` writes these several times faster than `pickle`, which notes every object. Reading them
runs no code, so the template does it once, outside the jail, and its shadows inherit them.
"""

from __future__ import annotations

import marshal
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from operator import length_hint
from typing import Any

_NUMBERS = frozenset((int, float, bool, complex, type(None)))
_SCALARS = _NUMBERS | {str, bytes}
_CONTAINERS = frozenset((list, tuple, dict))
_LEAST_OBJECTS = 10_000
_MOST_ITEMS = 2**28
"""With each character as one. The kernel holds all that is written in memory at once."""
_MOST_LEVELS = 8
_MOST_SHARED = 1000

_values: list[Any] = []


class StandIn:
    """In the pickle, one of the values."""

    def __init__(self, index: int) -> None:
        self._index = index

    def __reduce__(self) -> Any:
        return _value, (self._index,)


def _value(index: int) -> Any:
    return _values[index]


def find(values: Iterable[Any]) -> list[Any]:
    """Those of the values that are worth it, and the parts of them that something else may hold."""
    distinct = {id(value): value for value in values if type(value) in _CONTAINERS}
    found: dict[int, Any] = {}
    room = _MOST_ITEMS
    for value in distinct.values():
        shared, size = _survey(value)
        if size <= room:
            found.update(shared)
            room -= size
    return list(found.values())


def _survey(value: Any) -> tuple[dict[int, Any], int]:
    """By id, the value and its shared parts, and then its size. Nothing, unless it qualifies."""
    shared, level, objects, size = {id(value): value}, [value], 0, len(value)
    for _ in range(_MOST_LEVELS):
        kinds = set(map(type, _parts(level)))
        if not kinds <= _SCALARS | _CONTAINERS:
            break
        objects += sum(map(len, level))
        size += sum(map(length_hint, _parts(level))) if kinds - _NUMBERS else 0
        if kinds <= _SCALARS:
            return (shared, size) if objects >= _LEAST_OBJECTS else ({}, 0)
        level = [part for part in _parts(level) if type(part) in _CONTAINERS]
        # A part that only its container holds has as many references as this control has.
        control: list[Any] = [[]]
        level += control
        *counts, alone = map(sys.getrefcount, level)
        more = {id(p): p for p, n in zip(level, counts) if n > alone and id(p) not in shared}
        shared.update(more)
        if len(shared) > _MOST_SHARED:
            break
        level = [*(p for p, n in zip(level, counts) if n <= alone), *more.values()]
    return {}, 0


def _parts(containers: list[Any]) -> Iterable[Any]:
    values = (container.values() for container in containers if type(container) is dict)
    return chain.from_iterable(chain(containers, values))


def read(folder: str) -> None:
    _values.clear()
    with open(os.path.join(folder, "plain"), "rb") as file:
        _values.extend(marshal.loads(file.read()))


@contextmanager
def at_hand(folder: str) -> Iterator[None]:
    """For one load of the pickle. The next reads the values again, since they may have changed."""
    if not _values:
        read(folder)
    try:
        yield
    finally:
        _values.clear()
