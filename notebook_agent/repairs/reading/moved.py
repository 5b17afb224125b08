"""Paths that were right before the working folder changed."""

from __future__ import annotations

import os
import posixpath
import re

from ..findings import Ask, Findings, Suggestion
from ..nodes import argument, literal_at, receiver, shown, wrap
from ..origins import library
from ..plugin import repair
from ..scene import Scene
from .paths import NOT_FOUND, is_writing

_MOVE = re.compile(
    r"""(?m)^[^#\n]*\bchdir\((?:r?["']([^"'\n]+)["']\))?|^\s*%?cd +["']?([^"'\n]+)"""
)


def _trail(scene: Scene) -> list[str]:
    """The notebook's folder, then one for each move. A move to a computed path adds no news."""
    trail = [scene.failure.folder]
    for run in scene.failure.history:
        for move in _MOVE.finditer(run.source) if run.status == "ok" else ():
            step = os.path.expanduser((move[1] or move[2] or ".").strip())
            trail.append(os.path.normpath(os.path.join(trail[-1], step)))
    return trail


@repair("FileNotFoundError|OSError", NOT_FOUND, order=44)
async def working_folder_changed(scene: Scene) -> Findings:
    """a path from before `os.chdir` or `%cd`"""
    call, source, trail = scene.call, scene.source, _trail(scene)
    if not call or is_writing(call) or not scene.failure.folder or len(trail) < 2:
        return
    given = argument(call, "filepath_or_buffer", 0) or receiver(call)
    wanted = given and await scene.evaluate(f"import os\nos.fspath({source.operand(given)})")
    here = await scene.evaluate("import os\nos.getcwd()")
    if not given or not wanted or not here or os.path.isabs(wanted):
        return
    # A shadow may work in a copy of the folder, at another path.
    if os.path.basename(here) == os.path.basename(trail[-1]):
        here = trail[-1]
    elif not here.startswith(trail[0]):
        return
    ways = dict.fromkeys(os.path.relpath(each, here).replace(os.sep, "/") for each in trail)
    code = "import os\n[way for way in ways if os.path.exists(os.path.join(way, wanted))]"
    cause = (
        f"An earlier cell changed the working folder, and {shown(wanted)} is not in the new one."
    )
    choices, home = [], next(iter(ways))
    for way in await scene.evaluate(code, ways=list(ways), wanted=wanted) or ():
        path = posixpath.join(way, wanted)
        module, imported = library(scene, "os")
        edits = wrap(source, given, f"{module}.path.join({literal_at(source, given, way)}, ")
        # A notebook that goes from folder to folder may expect such a file in each.
        doubt = "" if way == home else f"{shown(path)} may be another file than was meant."
        choices.append(Suggestion(cause, imported, *edits, label=shown(path), doubt=doubt))
    if len(choices) == 1:
        yield choices[0]
    if choices:
        yield Ask(cause, "Which folder is it to be read from?", *choices)
