"""SciPy's `mode`, whose result is indexed somewhere else than where it is made."""

from __future__ import annotations

import ast

from ..findings import Findings, Suggestion
from ..nodes import argument, wrap
from ..origins import feeding, functions_behind, library
from ..plugin import repair
from ..scene import Scene


@repair(
    "IndexError|TypeError",
    r"invalid index to scalar|too many indices|'numpy\.\w+' (?:object is not|has no len)",
    order=31,
)
async def mode_lost_its_axis(scene: Scene) -> Findings:
    """the axis that SciPy's `mode` no longer keeps"""
    places = [(step.document, node) for step in feeding(scene) for node in step.nodes]
    places += [(each, node) for each, body in functions_behind(scene) for node in ast.walk(body)]
    for document, call in dict.fromkeys(places):
        if not isinstance(call, ast.Call) or not call.args or argument(call, "keepdims"):
            continue
        function = ast.unparse(call.func)
        if "mode" not in function or not await scene.evaluate(
            f"{function}.__name__ == 'mode' and {function}.__module__.startswith('scipy.stats')"
        ):
            continue
        edits = [document.change(document.set_keyword(call, "keepdims", "True"))]
        if (axis := argument(call, "axis", 1)) and ast.unparse(axis) == "None":
            # It kept one axis then, and `keepdims` keeps them all.
            numpy, imported = library(scene, "numpy", document)
            edits += [imported, document.change(*wrap(document, call.args[0], f"{numpy}.ravel("))]
        cause = "In SciPy 1.11 and later, `mode` drops the axis that it works along, unless told."
        yield Suggestion(cause, *edits)
