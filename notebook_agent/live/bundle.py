"""The `kernel` package as text and code, to send to a kernel that does not have it."""

from __future__ import annotations

import marshal
import re
from contextlib import suppress
from functools import cache
from importlib.machinery import SourceFileLoader
from importlib.util import MAGIC_NUMBER
from pathlib import Path

_ROOT = Path(__file__).parent.parent / "kernel"
_IMPORT = re.compile(r"^[ \t]*from (\.+)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)

_compiled: dict[bytes, dict[str, bytes]] = {}
"""Marshalled code by bytecode version. What a kernel compiled is only ever sent to kernels."""


@cache
def _paths() -> dict[str, Path]:
    files = sorted(_ROOT.rglob("*.py"))
    return {".".join(path.relative_to(_ROOT).with_suffix("").parts): path for path in files}


@cache
def source(module: str) -> str:
    return _paths()[module].read_text(encoding="utf-8")


@cache
def reached_from(module: str) -> dict[str, str]:
    """The source of a module and of all that it imports from the package."""
    found: dict[str, str] = {}
    waiting = [module]
    while waiting:
        parts = waiting.pop().split(".")
        packages = [".".join([*parts[:n], "__init__"]) for n in range(len(parts) + 1)]
        for key in (*packages, ".".join(parts)):
            if key in _paths() and key not in found:
                found[key] = source(key)
                for dots, inner, names in _IMPORT.findall(found[key]):
                    base = [*key.split(".")[: -len(dots)], *filter(None, inner.split("."))]
                    waiting.append(".".join(base))
                    waiting += [".".join([*base, name]) for name in re.findall(r"\w+", names)]
    return found


def whole(magic: bytes) -> dict[str, str | bytes]:
    """Every module, already compiled where we have code of that bytecode version."""
    if magic == MAGIC_NUMBER and magic not in _compiled:
        own = {}
        for key, path in _paths().items():
            with suppress(SyntaxError):  # The loader uses the files that Python has cached.
                own[key] = marshal.dumps(SourceFileLoader(key, str(path)).get_code(key))
        _compiled[magic] = own
    known = _compiled.get(magic, {})
    return {key: known.get(key) or source(key) for key in _paths()}


def remember(magic: bytes, compiled: dict[str, bytes]) -> None:
    _compiled.setdefault(magic, {}).update(compiled)
