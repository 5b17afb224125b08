"""File patterns that match nothing."""

from __future__ import annotations

import ast
import fnmatch
import posixpath
import re

from ..findings import Ask, Findings, Suggestion
from ..nodes import literal, receiver, shown, string
from ..origins import calls_behind
from ..plugin import repair
from ..scene import Scene
from ..spelling import fold
from .paths import SET_ASIDE, folders_lacking

_WILDCARD = re.compile(r"(\*+|\?|\[[^\]]+\])")
_SEPARATOR = "[-_ .]"


def _loosely(piece: str) -> str:
    """A separator beside a wildcard must stay, or `run_1_*` would match `run_10_a`."""
    parts = re.findall(r"[^\W\d_]+|\d+|[^-_ .]", piece)
    start, end = (_SEPARATOR * bool(re.match(_SEPARATOR, edge)) for edge in (piece[:1], piece[-1:]))
    return start + f"{_SEPARATOR}?".join(map(re.escape, parts)) + end if parts else start


def _respelt(pattern: str, name: str) -> str | None:
    """The pattern with the separators and the case of this name, if nothing else differs."""
    pieces = _WILDCARD.split(pattern)
    loose = "".join(
        fnmatch.translate(piece)[:-2] if at % 2 else f"({_loosely(piece)})"
        for at, piece in enumerate(pieces)
    )
    if not (found := re.fullmatch(loose, name, re.IGNORECASE)):
        return None
    pieces[::2] = found.groups()
    return "".join(pieces)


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
        owner, document = receiver(call), step.document
        base = await scene.evaluate(f"{document.operand(owner)}.as_posix()") if owner else None
        wanted = posixpath.join(base, pattern) if base else pattern
        folder, name = posixpath.split(posixpath.normpath(wanted))
        files: list[str] = await scene.probe("folders.find", wanted=wanted)
        options = [
            posixpath.join(place, new)
            for place, file in map(posixpath.split, files)
            if (new := _respelt(name, file))
        ]
        options = [o for o in options if fold(posixpath.dirname(o)) == fold(folder)] or options
        options = list(dict.fromkeys(options))
        cause = f"No file matches {shown(wanted)}."
        choices = [
            Suggestion(
                cause,
                step.replacing(
                    call.args[0], literal(posixpath.relpath(new, base) if base else new)
                ),
                label=shown(new),
                doubt=f"This reads {shown(new)} instead.",
            )
            for new in options
        ]
        if len(options) == 1 and not SET_ASIDE.search(options[0]):
            lacking = folders_lacking(options[0], wanted)
            if not re.search(r"\d{2,}", "".join(lacking)):  # Another year's files will not do.
                yield choices[0]
        yield Ask(cause, "Where are the files?", *choices[:6])
