"""An empty file among those that a loop reads."""

from __future__ import annotations

import ast

from ..findings import Ask, Findings, Suggestion
from ..nodes import append, loops_around, names_in, shown
from ..origins import library, steps_in
from ..plugin import repair
from ..scene import Scene

_BLANK = "import pathlib\npath = pathlib.Path({})\n'' if path.read_bytes().strip() else str(path)"


@repair("EmptyDataError|JSONDecodeError|EOFError|StopIteration", order=29)
async def empty_file_in_a_loop(scene: Scene) -> Findings:
    """an empty file among those that a loop reads"""
    for frame in (scene, *scene.callers):
        source = frame.source
        for loop in loops_around(source, frame.node)[:1]:
            given = frame.call.args[:1] if frame.call else []
            for path in (*source.walk(ast.Name, loop.target), *given):
                if not (blank := await frame.evaluate(_BLANK.format(ast.unparse(path)))):
                    continue
                pathlib, imported = library(scene, "pathlib", source)
                text = source.operand(path)
                if (await frame.describe(path)).is_a("Path"):
                    imported = source.change()
                else:
                    text = f"{pathlib}.Path({source.of(path)})"
                test = f"{text}.read_bytes().strip()"
                if isinstance(loop, ast.For):
                    made = [s for s in steps_in(source, loop) if s.binds & names_in(path)]
                    first = source.statement(path) if made and path in given else loop.body[0]
                    change = source.insert_before(first, f"if not {test}:\n    continue")
                else:
                    change = append(source, [loop.iter, *loop.ifs][-1], f" if {test}")
                doubt = "Empty files are left out. Check that they should be empty."
                yield Suggestion(
                    f"{shown(blank)} is empty.", imported, source.change(change), doubt=doubt
                )
                yield Ask(f"{shown(blank)} is empty.", "Should it have data, and how is it made?")
