"""Arguments that Matplotlib's drawing functions do not take in that form."""

from __future__ import annotations

import ast
import math

from ..findings import Findings, Suggestion
from ..nodes import after, append, argument, callee, loops_around, prepend, receiver, shown, suffix
from ..origins import calls_behind, library, path
from ..plugin import repair
from ..scene import Scene

_OF_THE_AXES = ("title", "xlabel", "ylabel", "xlim", "ylim")
_COLOURED = ("imshow", "matshow", "pcolormesh", "pcolor", "contourf", "contour", "hexbin")


@repair("TypeError", r"Invalid shape .* for image data")
async def image_in_another_shape(scene: Scene) -> Findings:
    """an image that is flat, in a batch of one, or has its colours first"""
    call, source = scene.call, scene.source
    if not call or not call.args:
        return
    image = call.args[0]
    value = await scene.describe(image)
    shape = value.shape or ()
    sizes = [size for size in shape if size != 1]
    text, doubt = ".squeeze()" * (len(sizes) < len(shape)), ""
    if len(sizes) == 1 and (side := math.isqrt(sizes[0])) ** 2 == sizes[0]:
        text, doubt = f".reshape({side}, {side})", "The image is taken to be square."
    elif len(sizes) == 3 and sizes[0] in (3, 4) and sizes[2] not in (3, 4):
        text += ".permute(1, 2, 0)" if value.is_a("Tensor") else ".transpose(1, 2, 0)"
        doubt = f"The first axis is taken to be colours, not {sizes[0]} separate images."
    elif len(sizes) != 2 and sizes[2:] not in ([3], [4]):
        return
    elif shape[1] == 1 < shape[0]:
        doubt = f"The first axis is taken to be rows, not {shape[0]} separate images."
    cause = f"An image has rows, columns and perhaps colours, and {shown(image)} is {shape}."
    if text and value.is_a("ndarray", "Tensor"):
        yield Suggestion(cause, suffix(source, image, text), doubt=doubt)


@repair(
    "AttributeError|TypeError",
    r"unexpected keyword argument '(figsize|title|[xy]label|[xy]lim|x|y)'",
)
async def keyword_of_pandas_plot(scene: Scene) -> Findings:
    """a keyword of pandas' `plot` given to Matplotlib"""
    call, source, statement, name = scene.call, scene.source, scene.statement, scene.match[1]
    if not call or not statement or not (owner := receiver(call)):
        return
    value, text = await scene.describe(owner), source.of(owner)
    words = {word.arg: word for word in call.keywords}
    is_pyplot = value.name == "matplotlib.pyplot"
    if name not in words or not (is_pyplot or value.is_a("Axes")):
        return
    cause = f"Matplotlib's {shown(callee(call))} does not take `{name}=`."
    given, removed = source.of(words[name].value), source.remove_argument(call, words[name])
    if name in _OF_THE_AXES:
        setter = name if is_pyplot else f"set_{name}"
        line = after(source, statement, f"{text}.{setter}({given})")
        doubt = "It is set on one pair of axes." if callee(call) in ("subplots", "figure") else ""
        if not isinstance(statement, ast.Return):
            yield Suggestion(cause, removed, line, doubt=doubt)
    elif name == "figsize":
        figure = f"{text}.gcf()" if is_pyplot else f"{text}.figure"
        line = source.insert_before(call, f"{figure}.set_size_inches({given})")
        yield Suggestion(cause, removed, line)
    elif callee(call) == "plot" and not call.args and list(words)[:2] == ["x", "y"]:
        changes = (source.replace(words[each], source.of(words[each].value)) for each in "xy")
        yield Suggestion(cause, *changes)


@repair("ValueError", r"num must be .*1 <= num <= \d+, not 0")
async def subplots_count_from_one(scene: Scene) -> Findings:
    """a subplot numbered 0"""
    call, source = scene.call, scene.source
    if call and len(call.args) == 3 and loops_around(source, call):
        number = call.args[2]
        if not isinstance(number, ast.Constant):
            change = source.replace(number, f"{source.operand(number)} + 1")
            alone = sum(callee(each) == callee(call) for each in source.walk(ast.Call)) == 1
            doubt = "" if alone else "The cell's other subplots keep their numbers."
            if any(isinstance(each, ast.Mod) for each in ast.walk(number)):
                doubt = "Each plot moves on one place, which is right if the loop counts from 0."
            yield Suggestion("Subplots are numbered from 1.", change, doubt=doubt)


@repair("ValueError", r"'c' argument must be a color")
async def categories_as_colours(scene: Scene) -> Findings:
    """names of categories given as colours"""
    call = scene.call
    given = call and argument(call, "c")
    if given and await scene.evaluate(f"{{type(c) for c in {ast.unparse(given)}}} == {{str}}"):
        if (await scene.describe(given)).is_a("str"):
            return
        numpy, imported = library(scene, "numpy")
        changes = (
            prepend(scene.source, given, f"{numpy}.unique("),
            append(scene.source, given, ", return_inverse=True)[1]"),
        )
        doubt = "Each category gets a colour by its place in the alphabet, with no legend."
        cause = f"{shown(given)} holds categories, and `c` takes colours or numbers."
        yield Suggestion(cause, imported, *changes, doubt=doubt)


@repair("RuntimeError|TypeError", r"No mappable was found|colorbar\(\) missing .*'mappable'")
async def colorbar_of_nothing(scene: Scene) -> Findings:
    """a colour bar that is not told what it explains"""
    call = scene.call
    drawn = [(s, c) for s in path(scene) for c in s.calls(*_COLOURED, "scatter") if receiver(c)]
    drawn = [(s, c) for s, c in drawn if callee(c) != "scatter" or argument(c, "c")]
    drawn = [(step, each) for step, each in drawn if step.document is scene.source]
    if not call or call.args or not drawn or drawn[-1][0].value is not drawn[-1][1]:
        return
    step, picture = drawn[-1]
    name, source = step.name or "mappable", scene.source
    changes = [] if step.name else [prepend(source, picture, f"{name} = ")]
    if call.keywords:
        changes.append(prepend(source, call.keywords[0], f"{name}, "))
    else:
        changes.append(source.add_argument(call, name))
    several = drawn[1:] or loops_around(source, picture) != loops_around(source, call)
    doubt = "The bar explains the last of the pictures." if several else ""
    yield Suggestion("A colour bar must be told which picture it is for.", *changes, doubt=doubt)


@repair(
    "AttributeError", r"'Axes\w*' object has no attribute '(plot_\w+|\w+3D|set_z\w+)'", order=44
)
async def flat_axes_for_three_dimensions(scene: Scene) -> Findings:
    """a plot in three dimensions on flat axes"""
    name, node = scene.match[1], scene.node
    code = "from mpl_toolkits.mplot3d import Axes3D\nhasattr(Axes3D, name)"
    if not node or not await scene.evaluate(code, name=name):
        return
    cause = f"{shown(name)} needs axes with three dimensions."
    for step, call in calls_behind(scene, node, "subplots", "subplot", "add_subplot", "axes")[:1]:
        if callee(call) != "subplots":
            yield Suggestion(cause, step.with_keyword(call, "projection", '"3d"'))
        elif not argument(call, "subplot_kw"):
            several = argument(call, "nrows", 0) or argument(call, "ncols")
            doubt = "All the axes of this figure now have three." if several else ""
            edit = step.with_keyword(call, "subplot_kw", '{"projection": "3d"}')
            yield Suggestion(cause, edit, doubt=doubt)


@repair("TypeError", r"bar\(\) missing .*'height'|barh\(\) missing .*'width'")
async def bars_from_one_argument(scene: Scene) -> Findings:
    """`bar` given a column or a dictionary alone"""
    call, source = scene.call, scene.source
    if not call or len(call.args) != 1:
        return
    value, text = await scene.describe(call.args[0]), source.operand(call.args[0])
    if value.is_a("dict"):
        parts = f"list({text}), list({text}.values())"
    elif value.is_a("Series") and value.dtype.lower().startswith(("int", "float")):
        parts = f"{text}.index, {text}"
    else:
        return
    doubt = "" if value.is_a("dict") else "The bars stand at the labels of the rows."
    cause = f"{shown(callee(call))} takes the labels and the values apart."
    yield Suggestion(cause, source.replace(call.args[0], parts), doubt=doubt)
