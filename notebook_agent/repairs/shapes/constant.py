"""New data for a statsmodels model that lacks the constant's column."""

from __future__ import annotations

import ast

from ..findings import Findings, Suggestion
from ..nodes import append, argument, literal, receiver
from ..origins import calls_behind, library
from ..plugin import repair
from ..scene import Scene


@repair("ValueError", r"not aligned|mismatch in its core dimension|shape mismatch", order=47)
async def no_constant_in_new_data(scene: Scene) -> Findings:
    """new data without the constant that the model was fitted with"""
    call, source, fitted = scene.call, scene.source, receiver(scene.call)
    given = argument(call, "exog", 0) if call else None
    if not fitted or not given:
        return
    model = f"{source.operand(fitted)}.model"
    found = await scene.evaluate(f"[int({model}.data.const_idx), {model}.exog_names]")
    if not found or found[0] not in (0, len(found[1]) - 1):
        return
    at, names = found[0], found[1][: found[0]] + found[1][found[0] + 1 :]
    labels = await scene.evaluate(f"list({source.operand(given)}.columns)")
    doubt, changing = "", ("fit_transform", "transform")
    if calls_behind(scene, fitted, *changing) and not calls_behind(scene, given, *changing):
        doubt = "The model was fitted on transformed data, and the new data is used as it is."
    for step, added in calls_behind(scene, given, "add_constant")[:1]:
        cause = "`add_constant` adds nothing where a column is constant, as any is in a single row."
        if len((await scene.describe(given)).shape or ()) == 2:
            edits = [step.with_keyword(added, "has_constant", '"add"')]
            # statsmodels goes by the columns' order, whatever their names.
            if labels and labels != names and set(labels) == set(names):
                edits.append(source.change(append(source, given, f"[{literal(found[1])}]")))
            yield Suggestion(cause, *edits, doubt=doubt)
            return
    text = source.of(given)
    shape = await scene.evaluate(f"import numpy\nnumpy.shape({text})")
    if labels and labels != names and set(names) <= set(labels):
        text = f"{source.operand(given)}[{literal(names)}]"
    elif shape == [] and len(names) == 1:
        text = f"[[{text}]]"
    elif shape == [len(names)] and len(names) > 1:
        text = f"[{text}]"
    elif not shape or (shape[1:] or [1]) != [len(names)]:
        return
    elif labels and labels != names and len(names) > 1:
        doubt = doubt or "The new columns have other names, so they are matched by their order."
    earlier = calls_behind(scene, fitted, "add_constant")
    module, imported = library(scene, "statsmodels.api")
    function = ast.unparse(earlier[0][1].func) if earlier else f"{module}.add_constant"
    text = f'{function}({text}{", prepend=False" * bool(at)}, has_constant="add")'
    yield Suggestion(
        "The model has a constant term, and the new data lacks its column.",
        *([] if earlier else [imported]),
        source.replace(given, text),
        doubt=doubt,
    )
