"""Filters that match no row."""

from __future__ import annotations

import ast

from ..findings import Ask, Findings, Suggestion
from ..nodes import names_in, root, shown, string
from ..origins import feeding
from ..plugin import repair
from ..scene import Scene
from ..spelling import fold, near
from ..tables import texts_of


@repair(
    "IndexError|ValueError|ZeroDivisionError|KeyError",
    r"out.of.bounds|empty|0 sample|zero|size 1|n_samples=0|^0$|NaN|out of range",
    order=46,
)
async def filter_matches_nothing(scene: Scene) -> Findings:
    """a filter that matches no row"""
    for step in feeding(scene):
        for test in (node for node in step.nodes if isinstance(node, ast.Compare)):
            column, wanted, document = test.left, test.comparators[0], step.document
            if not isinstance(test.ops[0], ast.Eq) or not root(column) or not names_in(column):
                continue
            if await scene.evaluate(f"({ast.unparse(test)}).any()") is not False:
                continue
            typed, texts = await scene.evaluate(ast.unparse(wanted)), await texts_of(scene, column)
            cause = f"No row has {shown(test)}."
            values = texts.values if texts else []
            same = [text for text in values if fold(text) == fold(str(typed))]
            found = near(str(typed), values)
            if len(same) > 1 or (same and not isinstance(wanted, ast.Constant)):
                text = (
                    f"{document.operand(column)}.str.strip().str.casefold() == "
                    f"{document.operand(wanted)}.casefold()"
                )
                yield Suggestion(
                    f"{cause[:-1]}: the data differs in case or spaces.",
                    document.change(document.replace(test, text)),
                )
            elif len(meant := same or found.names) == 1 and isinstance(wanted, ast.Constant):
                doubt = (
                    "" if same or found.sure else f"{shown(meant[0])} is only the closest value."
                )
                yield Suggestion(
                    f"{cause[:-1]}: the data has {shown(meant[0])}.",
                    document.change(document.replace(wanted, repr(meant[0]))),
                    doubt=doubt,
                )
            elif (string(wanted) or "").isdigit() and await scene.evaluate(
                f"({ast.unparse(column)} == {typed}).any()"
            ):
                yield Suggestion(
                    f"{cause[:-1]}: the column holds numbers, not text.",
                    document.change(document.replace(wanted, typed)),
                )
            yield Ask(cause, "Is that data missing, or is it recorded in another way?")
