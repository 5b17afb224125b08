"""Loops and attributes that give something else than the row or column."""

from __future__ import annotations

import ast

from ..findings import Findings, Suggestion
from ..nodes import callee, literal, literal_at, loops_around, shown, string, suffix, wrap
from ..origins import bindings, feeding, library, path
from ..plugin import repair
from ..scene import Scene


@repair(
    "TypeError|AttributeError|ValueError",
    r"\b(?:method|function)\b|'(?:int|tuple|bool|Index)' object",
    order=43,
)
async def column_named_like_a_method(scene: Scene) -> Findings:
    """a column hidden by an attribute of the same name"""
    for step in feeding(scene)[:4]:
        document, changes = step.document, []
        for node in (n for n in step.nodes if isinstance(n, ast.Attribute)):
            if getattr(document.parent(node), "func", None) is node:
                continue
            table = ast.unparse(node.value)
            if await scene.evaluate(
                f"name in {table}.keys() and hasattr(type({table}), name)", name=node.attr
            ):
                text = f"{document.operand(node.value)}[{literal_at(document, node, node.attr)}]"
                changes.append(document.replace(node, text))
                cause = (
                    f"{shown(node)} is pandas' own {shown(node.attr)}, not the column of that name."
                )
        if changes:
            yield Suggestion(cause, document.change(*changes))


@repair(
    "TypeError|AttributeError",
    r"(?:string|tuple) indices must be|'(?:str|tuple)' object has no attr",
    order=48,
)
async def looping_over_the_wrong_part(scene: Scene) -> Findings:
    """a loop over labels where rows or values were meant"""
    node = scene.node
    if not isinstance(node, ast.Subscript | ast.Attribute) or not isinstance(node.value, ast.Name):
        return
    source, name = scene.source, node.value.id
    loops = loops_around(source, node)
    for loop in (loop for loop in loops if ast.unparse(loop.target) == name):
        items, text = await scene.describe(loop.iter), ast.unparse(loop.iter)
        if items.is_a("DataFrame"):
            rows = '.to_dict("records")' if isinstance(node, ast.Subscript) else ".itertuples()"
            cause = "A loop over a table gives the names of its columns, not its rows."
            yield Suggestion(cause, suffix(source, loop.iter, rows))
        elif callee(loop.iter) in ("iterrows", "groupby", "items", "enumerate"):
            cause = f"{shown(callee(loop.iter))} gives pairs, and the second part was meant."
            doubt = ""
            if await scene.evaluate(f"hasattr({name}[0], word)", word=getattr(node, "attr", "")):
                doubt = f"{shown(node)} would work on the first part too."
            for use in source.walk(ast.Subscript, source.statement(loop.target)):
                if ast.unparse(use) in (f"{name}[0]", f"{name}[1]"):
                    doubt = f"{shown(use)} no longer picks from the pair."
            yield Suggestion(cause, source.replace(loop.target, f"_, {name}"), doubt=doubt)
        elif callee(loop.iter) == "itertuples" and isinstance(node, ast.Subscript):
            uses = [
                n
                for n in source.walk(ast.Subscript)
                if ast.unparse(n.value) == name and string(n.slice)
            ]
            changes = (source.replace(n, f"{name}.{string(n.slice)}") for n in uses)
            yield Suggestion("`itertuples` gives its fields as attributes.", *changes)
        elif items.is_a("dict"):
            cause = "A loop over a dictionary gives its keys."
            lists = (
                await scene.evaluate(f"[k for k, v in {text}.items() if isinstance(v, list)]") or []
            )
            if await scene.evaluate(f"all(isinstance(v, dict) for v in {text}.values())"):
                yield Suggestion(cause, suffix(source, loop.iter, ".values()"))
            elif len(lists) == 1:
                cause = f"{cause[:-1]}, and the records are under {shown(lists[0])}."
                yield Suggestion(cause, suffix(source, loop.iter, f"[{literal(lists[0])}]"))
    if await scene.evaluate(f"import json\nisinstance(json.loads({name}), dict)"):
        cause = f"{shown(name)} is JSON that is still text."
        steps = [step for step in bindings(scene, name)[:1] if step.name and step in path(scene)]
        document = steps[0].document if steps else source
        json, edit = library(scene, "json", document)
        value = steps[0].value if steps and steps[0].value else node.value
        yield Suggestion(cause, edit, document.change(*wrap(document, value, f"{json}.loads(")))
