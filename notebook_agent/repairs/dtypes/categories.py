"""Categories that are used in ways that their type does not allow."""

from __future__ import annotations

import ast
import re

from ...analysis.source import Change
from ..findings import Ask, Findings, Suggestion
from ..nodes import argument, callee, listed, literal, receiver, root, shown, sides, string, suffix
from ..origins import calls_behind, made
from ..plugin import repair
from ..scene import Scene
from ..spelling import fold
from ..tables import labels_of

_SCALES = (
    "none, very low, low, medium, med, mid, moderate, normal, high, very high, urgent, critical",
    "xxs, xs, s, m, l, xl, xxl",
    "tiny, extra small, small, medium, large, extra large, huge",
    "none, minor, mild, moderate, major, severe, critical",
    "very poor, very bad, poor, bad, fair, average, good, very good, great, excellent",
    "strongly disagree, disagree, neutral, agree, strongly agree",
    "very dissatisfied, dissatisfied, neutral, satisfied, very satisfied",
    "never, rarely, sometimes, often, always",
    "beginner, intermediate, advanced, expert",
    "intern, junior, mid, senior, lead, principal",
    "bronze, silver, gold, platinum, diamond",
    "debug, info, warning, error, critical",
    "monday, tuesday, wednesday, thursday, friday, saturday, sunday",
    "mon, tue, wed, thu, fri, sat, sun",
    "jan, feb, mar, apr, may, jun, jul, aug, sep, oct, nov, dec",
)
_STATING = ("Categorical", "CategoricalDtype", "set_categories", "reorder_categories")


def _is_stated(scene: Scene, categories: list[str]) -> bool:
    """An alphabetical list may be no more than a list, and a scale may be listed from the top."""
    for _, call in calls_behind(scene, None, *_STATING):
        place = 1 if callee(call) == "Categorical" else 0
        given = argument(call, "categories", place) or argument(call, "new_categories")
        written = getattr(made(scene, given)[1], "elts", ()) if given else ()
        if list(map(string, written)) == categories != sorted(categories):
            return _likely_order(scene, categories) != categories[::-1]
    return False


def _likely_order(scene: Scene, values: list[str]) -> list[str]:
    if all(re.fullmatch(r"-?\d+(?:\.\d+)?", value) for value in values):
        return sorted(values, key=float)
    for chain in re.findall(r"[\w ]+(?:<[\w ]+)+", scene.prose.replace("`", "")):
        places = {v: re.search(rf"(?i)\b{re.escape(v)}\b *(?:<|$)", chain) for v in values}
        if all(places.values()):
            return sorted(values, key=lambda v: found.end() if (found := places[v]) else 0)
    for scale in ([fold(word) for word in each.split(", ")] for each in _SCALES):
        if all(fold(value) in scale for value in values):
            return sorted(values, key=lambda value: scale.index(fold(value)))
    for document in scene.documents:
        for each in document.walk(ast.Assign):
            order = [string(n) or "" for n in getattr(each.value, "elts", ())]
            if set(values) <= set(order) and order != sorted(order):
                return list(dict.fromkeys(order))
    return []


async def _unordered(scene: Scene) -> list[tuple[ast.expr, str]]:
    """Each operand with no order, and code for its categorical column."""
    found = []
    for part in sides(scene.node) or filter(None, [receiver(scene.call)]):
        column, labels = ast.unparse(part), await labels_of(scene, part)
        if (await scene.describe(part)).is_a("GroupBy") and labels and labels.kind == "series":
            column = f"{root(part)}[{literal(labels.name)}]"
        elif labels and labels.kind == "frame" and scene.call:
            named = {string(n) for n in ast.walk(scene.call) if n not in set(ast.walk(part))}
            columns = (f"{root(part)}[{literal(n)}]" for n in labels.names if n in named)
            found += [(part, each) for each in columns]
            continue
        found.append((part, column))
    return [each for each in found if await scene.evaluate(f"{each[1]}.dtype.ordered") is False]


@repair("TypeError", r"Unordered Categoricals|Categorical is not ordered|non-ordered Categorical")
async def categories_have_no_order(scene: Scene) -> Findings:
    """comparing categories that have no order"""
    if not (columns := await _unordered(scene)) or not (node := scene.node):
        return
    source, first = scene.source, columns[0][1]
    categories = await scene.evaluate(f"{first}.dtype.categories")
    cause = f"The categories of {shown(first)} have no order, so none is greater than another."

    def applying(method: str) -> list[Change]:
        changes = []
        for part, column in columns:
            if column == ast.unparse(part):
                changes.append(suffix(source, part, method))
            else:
                changes.append(source.insert_before(node, f"{column} = {column}{method}"))
        return changes

    access = ".cat" if (await scene.describe(first)).is_a("Series") else ""

    def in_order(order: list[str]) -> list[Change]:
        return applying(f"{access}.set_categories({literal(order)}, ordered=True)")

    if all(type(each) in (int, float) for each in categories):
        is_compared = isinstance(node, ast.Compare)
        changes = applying(".astype(float)") if is_compared else in_order(sorted(categories))
        yield Suggestion(cause, *changes)
        return
    if _is_stated(scene, categories):
        yield Suggestion(cause, *applying(f"{access}.as_ordered()"))
        return
    values = list(categories)
    for _, column in columns[1:]:
        values += await scene.evaluate(f"{column}.dtype.categories")
    values += [text for side in sides(node) if (text := string(side))]
    if order := _likely_order(scene, list(dict.fromkeys(values))):
        doubt = f"The order is taken to be {shown(' < '.join(order))}."
        yield Suggestion(cause, *in_order(order), doubt=doubt)
    else:
        yield Ask(cause, f"What is the order of {listed(categories)}, from the lowest up?")


@repair("TypeError", r"for \+: .*'Categorical'|dtype category cannot perform the numpy op add")
async def categories_joined_to_text(scene: Scene) -> Findings:
    """categories joined to text"""
    statement, changes = scene.statement, []
    for join in scene.source.walk(ast.BinOp, statement):
        for part in sides(join) if isinstance(join.op, ast.Add) else ():
            code = f"all(isinstance(c, str) for c in ({ast.unparse(part)}).cat.categories)"
            if await scene.evaluate(code):
                changes.append(suffix(scene.source, part, '.astype("string")'))
    if changes:
        yield Suggestion("Categories must become text before they can be joined.", *changes)
