"""Arrays that do not have one whole record in each row."""

from __future__ import annotations

import ast
import math
import re

from ...analysis.prose import sentences
from ..findings import Ask, Findings, Suggestion
from ..nodes import argument, callee, receiver, shown, suffix, wrap
from ..origins import library, made
from ..plugin import repair
from ..scene import Scene

_NOT_THE_END = re.compile(
    r"(?i)\b(?:first|start\w*|beg[aiu]n\w*|joined|leading|middle|header)\b"
    r"(?=.*\b(?:incomplete|part\w*|mid\w*|half\w*|cut|lost|missing|truncated|late|header)\b)"
    r"|\b(?:incomplete|partial|lost|missing|missed|dropped)\b.*\b(?:first|start|beginning|middle)\b"
    r"|\bheader\b"
)


@repair("ValueError", r"inconsistent numbers of samples", order=54)
async def features_in_rows(scene: Scene) -> Findings:
    """a row for each feature, where a model wants one for each sample"""
    call, source = scene.call, scene.source
    at = int(callee(call).startswith("cross_val"))
    if not call or not (x := argument(call, "X", at)) or not (y := argument(call, "y", at + 1)):
        return
    code = f"import numpy\n[numpy.shape({ast.unparse(x)}), len({ast.unparse(y)})]"
    shape, samples = await scene.evaluate(code) or ([], 0)
    if len(shape) != 2 or shape[1] != samples or shape[0] == samples:
        return
    document, origin = made(scene, x)
    uses = (d.parent(n) for d in scene.documents for n in d.walk(ast.Name) if n.id == source.of(x))
    if any(isinstance(use, ast.Subscript | ast.Attribute) for use in uses):
        document, origin = source, x  # Other code counts on the layout that it has.
    cause = f"{shown(x)} has a column for each of the {samples} samples, and needs a row for each."
    doubt = f"Each of its {shape[0]} rows is taken to be a feature."
    if (await scene.describe(x)).is_a("ndarray", "DataFrame"):
        yield Suggestion(cause, document.change(suffix(document, origin, ".T")), doubt=doubt)
    else:
        numpy, imported = library(scene, "numpy", document)
        edit = document.change(*wrap(document, origin, f"{numpy}.transpose("))
        yield Suggestion(cause, imported, edit, doubt=doubt)


@repair("ValueError", r"cannot reshape array of size (\d+)", order=56)
async def incomplete_record(scene: Scene) -> Findings:
    """a flat array that is not a whole number of records"""
    call, source, size = scene.call, scene.source, int(scene.match[1])
    if not call or callee(call) != "reshape" or not (flat := receiver(call)):
        return
    given = call.args
    if given and (await scene.describe(flat)).is_a("module"):
        flat, *given = given
    if not given or (await scene.describe(flat)).shape != (size,) or argument(call, "order"):
        return
    parts = getattr(given[0], "elts", given)
    sizes = [await scene.evaluate(ast.unparse(part)) for part in parts]
    if sizes[0] != -1 or not all(isinstance(each, int) for each in sizes):
        return
    if not 1 < (width := math.prod(sizes[1:])) < size:
        return
    name, each = source.operand(flat), " * ".join(map(source.operand, parts[1:]))
    each = str(width) if all(isinstance(p, ast.Constant) for p in parts[1:]) else each
    each = f"({each})" if " * " in each else each
    cause = f"{size} values are {size // width} records of {width}, with {size % width} left over."
    last, first = (
        Suggestion(cause, suffix(source, flat, cut), label=f"The {end} record is incomplete")
        for end, cut in (
            ("last", f"[: len({name}) // {each} * {each}]"),
            ("first", f"[len({name}) % {each} :]"),
        )
    )
    if any(map(_NOT_THE_END.search, sentences(scene.prose))):
        yield Ask(cause, "Where are values missing?", first, last)
    else:
        last.doubt = "The rest is dropped from the end. A gap before that would shift the records."
        yield last
