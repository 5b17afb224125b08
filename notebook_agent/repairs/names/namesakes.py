"""A name that several libraries export, told apart by how it is used."""

from __future__ import annotations

import ast

from ..findings import Findings, Suggestion
from ..nodes import listed, shown
from ..origins import steps_in
from ..plugin import repair
from ..scene import Scene
from .variables import UNDEFINED, uses

# Where one of these fits, the repair for any function that was not imported knows more.
_PLAIN = ("random", "math", "statistics", "numpy")
_SPECIAL = ("numpy.linalg", "scipy.special", "scipy.stats", "numpy.random", "numpy.fft")
_OF_DISTRIBUTIONS = {"pdf", "pmf", "cdf", "ppf", "sf", "isf", "rvs", "interval"}
_OF_DISTRIBUTIONS |= {"logpdf", "logpmf", "logcdf", "logsf"}


def _attributes(scene: Scene) -> tuple[set[str], set[str]]:
    """Those asked of the name itself, and those asked of what a call of it gives."""
    source = scene.source
    own, of_result = set(), set()
    for node in uses(scene):
        outer = source.parent(node)
        if isinstance(outer, ast.Attribute):
            own.add(outer.attr)
        elif isinstance(outer, ast.Call) and outer.func is node:
            match source.parent(outer):
                case ast.Attribute(attr=attribute):
                    of_result.add(attribute)
                case ast.Assign(targets=[ast.Name(id=variable)]):
                    asked = (n for document in scene.onward for n in document.walk(ast.Attribute))
                    of_result |= {n.attr for n in asked if ast.unparse(n.value) == variable}
    return own, of_result


async def _fits(scene: Scene, module: str, own: set[str], of_result: set[str]) -> bool:
    code = f"from {module} import {scene.match[1]}\n"
    if not scene.call:
        code += f"all(hasattr({scene.match[1]}, each) for each in wanted)"
        return bool(await scene.evaluate(code, wanted=sorted(own)))
    # A distribution takes nearly any arguments, so it fits only where it is used as one.
    words = {word.arg for word in scene.call.keywords}
    code += f"made = {ast.unparse(scene.call)}\n"
    code += "all(hasattr(made, each) for each in wanted) and (frozen or not hasattr(made, 'cdf'))"
    frozen = bool(of_result or words & {"loc", "scale", "df"})
    return bool(await scene.evaluate(code, wanted=sorted(of_result), frozen=frozen))


@repair("NameError", UNDEFINED, order=59)
async def name_in_several_libraries(scene: Scene) -> Findings:
    """a distribution or a function that several libraries export"""
    name, (own, of_result) = scene.match[1], _attributes(scene)
    if not (scene.call or own & _OF_DISTRIBUTIONS or (own == {"fit"} and len(name) > 1)):
        return
    if any(name in step.binds for document in scene.documents for step in steps_in(document)):
        return
    in_scipy = await scene.probe("exports.exporters", name=name)
    homes = [
        module
        for module in _SPECIAL
        if module in in_scipy
        or (module.startswith("numpy") and await scene.evaluate(f"from {module} import {name}\n1"))
    ]
    if not homes or (scene.call and len(name) == 1 and not of_result & _OF_DISTRIBUTIONS):
        return
    fitting = [m for m in (*_PLAIN, *homes) if await _fits(scene, m, own, of_result)]
    if not fitting or fitting[0] in _PLAIN:
        return
    home, *others = fitting
    doubt = ""
    if others:
        doubt = f"{listed(others)} has its own {shown(name)}, which may differ."
    elif name.isalpha() and not (own | of_result) & _OF_DISTRIBUTIONS:
        doubt = f"This takes {shown(name)} to be the one in `{home}`, not your own."
    cause = f"{shown(name)} was never imported, and it is used like the one in `{home}`."
    yield Suggestion(cause, scene.source.add_import(f"from {home} import {name}"), doubt=doubt)
