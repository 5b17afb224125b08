"""Merges and joins that look for their key in the wrong place."""

from __future__ import annotations

import ast

from ..findings import Findings, Suggestion
from ..nodes import argument, callee, literal, shown, string
from ..plugin import repair
from ..scene import Scene
from ..spelling import fold
from ..tables import labels_of, tables_given


@repair("KeyError", order=54)
async def merge_keys_named_differently(scene: Scene) -> Findings:
    """a merge whose key has another name in one table"""
    call, source = scene.call, scene.source
    if not call or callee(call) != "merge" or (key := string(on := argument(call, "on"))) is None:
        return
    tables = [ast.unparse(table) for table in await tables_given(scene, call)][:2]
    has = [bool(await scene.evaluate(f"key in {side}", key=key)) for side in tables]
    if sorted(has) != [False, True] or on is None:
        return
    known, other = tables[has.index(True)], tables[has.index(False)]
    code = f"{{c: {other}[c].isin({known}[key]).mean() for c in {other} if isinstance(c, str)}}"
    shares = await scene.evaluate(code, key=key) or {}
    fits = [c for c in shares if fold(c) == fold(key)] or [c for c in shares if shares[c] >= 0.5]
    if len(fits) == 1:
        names = [literal(key if present else fits[0]) for present in has]
        cause = (
            f"The key is {shown(key)} in {shown(known)}, but {shown(fits[0])} in {shown(other)}."
        )
        doubt = (
            f"{shown(fits[0])} was chosen because its values match."
            if fold(fits[0]) != fold(key)
            else ""
        )
        change = source.replace(source.parent(on) or on, f"left_on={names[0]}, right_on={names[1]}")
        yield Suggestion(cause, change, doubt=doubt)


@repair("ValueError", r"columns overlap but no suffix|trying to merge on", order=45)
async def join_for_merge(scene: Scene) -> Findings:
    """`join`, which matches on the other table's index"""
    call, source = scene.call, scene.source
    if (
        not call
        or callee(call) != "join"
        or not call.args
        or not isinstance(call.func, ast.Attribute)
    ):
        return
    left, right = await labels_of(scene, call.func.value), await labels_of(scene, call.args[0])
    shared = [name for name in left.names if name in right.names] if left and right else []
    on = argument(call, "on", 1)
    if (string(on) in shared) if on else len(shared) == 1:
        extra = [] if on else [f"on={literal(shared[0])}"]
        extra += [] if argument(call, "how") else ['how="left"']
        changes = [source.add_argument(call, ", ".join(extra))] if extra else []
        doubt = "" if on else f"This matches rows on {shown(shared[0])}, the one column in common."
        cause = "`join` matches on the other table's index, and `merge` on its columns."
        yield Suggestion(cause, source.rename(call.func, "merge"), *changes, doubt=doubt)
