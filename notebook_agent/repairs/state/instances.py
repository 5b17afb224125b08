"""An object that was made before its class was defined again."""

from __future__ import annotations

import ast

from ..findings import Findings, Suggestion
from ..nodes import root, shown
from ..origins import bindings, feeding, path
from ..plugin import repair
from ..scene import Scene

_OUTDATED = (
    "kinds = [k for k in type({}).__mro__ if k.__module__ == '__main__']\n"
    "now = vars(__import__('__main__'))\n"
    "any(now.get(k.__name__, k) is not k for k in kinds) and kinds[0].__name__"
)


@repair("AttributeError|TypeError", order=9)
async def instance_of_the_old_class(scene: Scene) -> Findings:
    """an object made before its class was defined again"""
    frame = (scene, *scene.callers)[-1]
    node = frame.call.func if frame.call else frame.node
    if not isinstance(node, ast.Attribute | ast.Subscript) or not frame.node:
        return
    name = await frame.evaluate(_OUTDATED.format(ast.unparse(node.value)))
    steps = feeding(frame, node.value)[1:] if name else []
    makers = [step for step in steps if step.calls(name) and not step.binds & {name}]
    if not makers:
        return
    cause = f"{shown(node.value)} was made before {shown(name)} was defined again."
    order = [step.statement for step in path(frame)]
    first = order.index(makers[-1].statement)
    classes = bindings(frame, name)
    if not classes or order.index(classes[0].statement) < first:
        since = [step for step in reversed(steps) if order.index(step.statement) >= first]
        cells = {cell: None for step in since for cell in step.cells if cell != scene.cell}
        yield Suggestion(f"{cause} It is made again.", run=list(cells))
    elif makers[0].name == root(node):
        # The new class stands below the old object, so running that cell again mends only today.
        code = makers[0].document.of(makers[0].statement)
        doubt = f"{shown(root(node))} starts afresh, without what was done to it since it was made."
        top = frame.ancestors[-2]
        yield Suggestion(
            cause, frame.source.change(frame.source.insert_before(top, code)), doubt=doubt
        )
