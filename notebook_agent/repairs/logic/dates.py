"""Sums on a date's month or day that run past the end of the year or the month."""

from __future__ import annotations

import ast

from ..findings import Findings, Suggestion
from ..nodes import argument, callee, receiver, shown
from ..origins import bindings, library
from ..plugin import repair
from ..scene import Scene

_MAKERS = ("date", "datetime", "Timestamp", "replace")


def _is_shifted(node: ast.expr | None, part: str) -> bool:
    match node:
        case ast.BinOp(left=ast.Attribute(attr=name) | ast.Name(id=name), op=ast.Add() | ast.Sub()):
            return part in name.lower() or name == part[0]
    return False


@repair("ValueError", r"month must be in 1\.\.12")
async def month_past_the_year(scene: Scene) -> Findings:
    """a month after December or before January"""
    call, source = scene.call, scene.source
    if not call or callee(call) not in _MAKERS:
        return
    year, month = argument(call, "year", 0), argument(call, "month", 1)
    if not isinstance(month, ast.BinOp) or not _is_shifted(month, "month"):
        return
    is_next = ast.unparse(month).endswith(" + 1")
    count = source.of(month.left) if is_next else f"({source.of(month)} - 1)"
    if year:
        start = source.operand(year)
    elif callee(call) == "replace" and (date := receiver(call)):
        start = f"{source.operand(date)}.year"
    else:
        return
    carried = f"{start} + {count} // 12"
    changes = (
        source.replace(year, carried) if year else source.set_keyword(call, "year", carried),
        source.replace(month, f"{count} % 12 + 1"),
    )
    is_own = start == source.of(month.left).removesuffix("month") + "year"
    # The code may have carried into the year already.
    is_worked_out = any(
        isinstance(step.statement, ast.AugAssign) or isinstance(step.value, ast.BinOp | ast.IfExp)
        for step in bindings(scene, start)[:1]
    )
    doubt = "" if is_own and not is_worked_out else "The year now changes with the month."
    yield Suggestion(f"{shown(month)} runs into another year.", *changes, doubt=doubt)


@repair("ValueError", r"day is out of range|day -?\d+ must be in range")
async def day_past_the_month(scene: Scene) -> Findings:
    """a day after the month's last or before its first"""
    call, source = scene.call, scene.source
    day = argument(call, "day", 2) if call and callee(call) in _MAKERS else None
    if not call or not isinstance(day, ast.BinOp) or not _is_shifted(day, "day"):
        return
    (start, end), (low, high) = source.span(call), source.span(day)
    date = source.text[start:low] + source.of(day.left) + source.text[high:end]
    if (owner := receiver(call)) and date == "{0}.replace(day={0}.day)".format(source.of(owner)):
        date = source.of(owner)
    if await scene.evaluate("timedelta.__module__") == "datetime":
        span, imported = "timedelta", source.change()
    elif (await scene.describe("datetime")).is_a("type"):
        span, imported = (
            "timedelta",
            source.change(source.add_import("from datetime import timedelta")),
        )
    else:
        module, imported = library(scene, "datetime")
        span = f"{module}.timedelta"
    text = (
        f"{date} {'+' if isinstance(day.op, ast.Add) else '-'} {span}(days={source.of(day.right)})"
    )
    is_operand = isinstance(source.parent(call), ast.Attribute | ast.BinOp)
    change = source.replace(call, f"({text})" if is_operand else text)
    has_zone = await scene.evaluate(f"({date}).tz is not None")
    doubt = "A day is now 24 hours, so the time shifts when the clocks change." if has_zone else ""
    yield Suggestion(f"{shown(day)} runs into another month.", imported, change, doubt=doubt)
