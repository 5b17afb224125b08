"""Settings and steps that scikit-learn needs, and was not given."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from ..document import Document
from ..findings import Ask, Findings, Suggestion
from ..nodes import argument, callee, literal_at, receiver, shown, string, wrap
from ..origins import calls_behind, feeding, made, path
from ..plugin import repair
from ..scene import Scene

_SEARCHES = ("GridSearchCV", "RandomizedSearchCV")
_POSITIVE = re.compile(r"(?i)y(?:es)?|true|1|pos(?:itive)?|spam|fraud|malignant|churn(?:ed)?")


@repair("NotFittedError")
async def never_fitted(scene: Scene) -> Findings:
    """a model or a transformer that was never fitted"""
    call, model = scene.call, receiver(scene.call)
    if not call or not model or not isinstance(call.func, ast.Attribute):
        return
    name = ast.unparse(model)
    for step in reversed(path(scene)):
        for search in step.calls(*_SEARCHES):
            given, best = argument(search, "estimator", 0), f"{step.name}.best_estimator_"
            if given and ast.unparse(given) == name and await scene.describe(best):
                cause = f"The search fitted copies of {shown(name)}, not {shown(name)} itself."
                doubt = "This uses the best model that the search found."
                yield Suggestion(cause, scene.source.replace(model, best), doubt=doubt)
    cause = f"{shown(name)} has not been fitted."
    is_held_out = call.args and re.search(r"(?i)test|val|new", ast.unparse(call.args[0]))
    if callee(call) == "transform" and not is_held_out:
        doubt = "It is now fitted on this data, which must be the training data."
        yield Suggestion(cause, scene.source.rename(call.func, "fit_transform"), doubt=doubt)
    yield Ask(cause, "Which data should it be fitted on?")


@repair("ValueError", r"pos_label=1 is not a valid label|pos_label is not specified")
async def positive_class_not_named(scene: Scene) -> Findings:
    """a score for two classes that are not 0 and 1"""
    call = scene.call
    if not call or not (truth := argument(call, "y_true", 0)):
        return
    code = f"import numpy\nnumpy.unique({ast.unparse(truth)})"
    cause = "The classes are not 0 and 1, so the score must be told which is the positive one."
    choices = {
        label: Suggestion(
            cause,
            scene.source.set_keyword(call, "pos_label", literal_at(scene.source, call, label)),
            label=str(label),
        )
        for label in (await scene.evaluate(code) or [])[:2]
    }
    if len(likely := [label for label in choices if _POSITIVE.fullmatch(str(label))]) == 1:
        choices[likely[0]].doubt = f"This takes {shown(likely[0])} to be the positive class."
        yield choices[likely[0]]
    yield Ask(cause, "Which class is the positive one?", *choices.values())


@repair("ValueError", r"multi_class must be in")
async def area_for_several_classes(scene: Scene) -> Findings:
    """the area under the curve for more than two classes"""
    if call := scene.call:
        change = scene.source.set_keyword(
            call, "multi_class", literal_at(scene.source, call, "ovr")
        )
        doubt = 'Each class is scored against the rest. `"ovo"` scores pairs, and may differ.'
        yield Suggestion("There are more than two classes.", change, doubt=doubt)


@repair("AttributeError", r"'(?:Nu)?SVC' has no attribute 'predict_|when +probability=False")
async def probabilities_not_asked_for(scene: Scene) -> Findings:
    """`predict_proba` on a support vector machine"""
    for step, call in calls_behind(scene, None, "SVC", "NuSVC")[:1]:
        cause = f"{shown(callee(call))} gives probabilities only if it is told to before fitting."
        yield Suggestion(cause, step.with_keyword(call, "probability", "True"))


@repair("ValueError", r"Invalid parameter '(\w+)' for estimator")
async def setting_of_a_step(scene: Scene) -> Findings:
    """a setting in a grid without the name of its step"""
    search, name = receiver(scene.call), scene.match[1]
    if not search:
        return
    offered = await scene.evaluate(f"list({scene.source.operand(search)}.estimator.get_params())")
    keys = [
        (document, key, text)
        for document, grid in _grids(scene, search)
        for key in getattr(grid, "keys", ())
        if offered and (text := string(key)) and text not in offered
    ]
    if not any(name == text.split("__")[0] for _, _, text in keys):
        return
    edits = []
    for document, key, text in keys:
        meant = [each for each in offered if each.endswith(f"__{text.split('__')[-1]}")]
        if len(meant) == 1:
            edits.append(
                document.change(document.replace(key, literal_at(document, key, meant[0])))
            )
        elif meant:
            yield Ask(f"Several steps have {shown(text)}.", "Which is meant?", *meant)
            return
    if edits:
        yield Suggestion("In a pipeline, a setting starts with the name of its step.", *edits)


def _grids(scene: Scene, search: ast.expr) -> Iterator[tuple[Document, ast.expr]]:
    """What it was given to search. Other dictionaries, such as the data's, may share their keys."""
    searches = (*_SEARCHES, "HalvingGridSearchCV", "HalvingRandomSearchCV")
    for step, call in calls_behind(scene, search, *searches)[:1]:
        if given := argument(call, "param_grid", 1) or argument(call, "param_distributions"):
            home, whole = (
                made(scene, given) if isinstance(given, ast.Name) else (step.document, given)
            )
            for grid in getattr(whole, "elts", [whole]):
                yield made(scene, grid) if isinstance(grid, ast.Name) else (home, grid)


@repair("TypeError|ValueError", r"Parameter grid for parameter .?'?(\w+)'?.? needs to be a list")
async def single_value_in_a_grid(scene: Scene) -> Findings:
    """a single value in a grid of settings"""
    for step in feeding(scene):
        for node in (node for node in step.nodes if isinstance(node, ast.Dict)):
            for key, value in zip(node.keys, node.values, strict=True):
                if string(key) == scene.match[1]:
                    edit = step.document.change(*wrap(step.document, value, "[", "]"))
                    yield Suggestion("Each setting in a grid takes a list of values.", edit)


@repair("ValueError", r"Iterable over raw text documents expected")
async def one_text_for_many(scene: Scene) -> Findings:
    """one string where a list of texts is expected"""
    if (call := scene.call) and call.args and (await scene.describe(call.args[0])).is_a("str"):
        was_many = callee(made(scene, call.args[0])[1]) in ("str", "to_string")
        doubt = (
            "The whole string is taken as one text." if was_many or "fit" in callee(call) else ""
        )
        cause = f"{shown(callee(call))} takes a list of texts."
        yield Suggestion(cause, *wrap(scene.source, call.args[0], "[", "]"), doubt=doubt)


@repair("ValueError", r"Found array with dim [3-9]")
async def samples_not_flat(scene: Scene) -> Findings:
    """images or windows given to a model that takes rows"""
    call, source = scene.call, scene.source
    value = await scene.describe(call.args[0]) if call and call.args else None
    if call and value and value.is_a("ndarray") and len(value.shape or ()) > 2:
        name = source.operand(call.args[0])
        cause = f"A model takes one flat row for each sample, and {shown(name)} has more axes."
        doubt = "The first axis is taken to be the samples, and the others become one row."
        change = source.replace(call.args[0], f"{name}.reshape(len({name}), -1)")
        yield Suggestion(cause, change, doubt=doubt)
