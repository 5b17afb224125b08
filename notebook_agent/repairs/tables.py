"""Looking at the tables in a scene."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from typing import Any

from ..analysis.effects import effects_of
from .nodes import receiver
from .scene import Scene


@dataclass(frozen=True)
class Labels:
    kind: str
    """`frame`, `series` or `mapping`."""
    keys: list[Any]
    """What square brackets take. A tuple arrives as a list."""
    rows: list[Any] = field(default_factory=list)
    levels: list[Any] = field(default_factory=list)
    """The names of the index."""
    name: Any = None

    @property
    def names(self) -> list[str]:
        return [key for key in self.keys if isinstance(key, str)]


@dataclass(frozen=True)
class Texts:
    values: list[str]
    gaps: bool = False
    mixed: bool = False
    """It holds real numbers as well."""


async def labels_of(scene: Scene, table: ast.AST | str) -> Labels | None:
    code = table if isinstance(table, str) else ast.unparse(table)
    found = None if effects_of(code) else await scene.probe("labels.of", code=code)
    return Labels(**found) if found else None


async def texts_of(scene: Scene, column: ast.AST | str) -> Texts | None:
    """None unless it holds text."""
    code = column if isinstance(column, str) else ast.unparse(column)
    found = None if effects_of(code) else await scene.probe("labels.texts", code=code)
    return Texts(**found) if found and found["values"] else None


async def tables_given(scene: Scene, call: ast.Call) -> list[ast.expr]:
    """In order, whether the call is `left.merge(right)` or `pd.merge(left, right)`."""
    return [each for each in (receiver(call), *call.args) if each and await labels_of(scene, each)]
