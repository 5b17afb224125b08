"""PyTorch: a tensor of the wrong type, shape or device."""

from __future__ import annotations

import ast
import math
from collections.abc import AsyncIterator

from .findings import Findings, Suggestion
from .nodes import callee, names_in, receiver, root, shown, string, suffix, wrap
from .origins import function_around, steps_in
from .plugin import repair
from .scene import Scene, Value

_BEST_DEVICE = '"cuda" if torch.cuda.is_available() else "cpu"'
_TAKES_A_DEVICE = ("to", "to_empty", "device", "autocast")
# Above 2**24, float32 cannot tell one whole number from the next.
_TOO_LARGE = """
exact = __import__("torch").as_tensor({}).double()
bool(((exact.abs() > 2**24) & (exact != exact.float())).any())
"""


async def _operands(
    scene: Scene, kind: str = "Tensor"
) -> AsyncIterator[tuple[Scene, ast.expr, Value]]:
    """What the failed call was given. The caller's come first: it is their data, not the model."""
    for each in reversed((scene, *scene.callers)):
        node = each.node
        operands = [node.left, node.right] if isinstance(node, ast.BinOp) else []
        for operand in each.call.args if each.call else operands:
            if (value := await each.describe(operand)).is_a(kind):
                yield each, operand, value


async def _is_rounded(scene: Scene, node: ast.expr) -> bool:
    return bool(await scene.evaluate(_TOO_LARGE.format(ast.unparse(node))))


def _then(scene: Scene, node: ast.expr, method: str, cause: str, doubt: str = "") -> Suggestion:
    return Suggestion(cause, scene.source.change(suffix(scene.source, node, method)), doubt=doubt)


@repair(
    "RuntimeError",
    r"must have the same dtype|to have the same dtype|Found dtype \w+ but expected Float"
    r"|expected scalar type \w+ but found|Input type .* should be the same|mixed dtype"
    r"|result type Float can't be cast|must be either a floating point|^mean\(\)",
    order=28,
)
async def not_float32(scene: Scene) -> Findings:
    """a tensor that is not float32"""
    if "scalar type Long" in scene.error.message:
        return
    async for each, node, value in _operands(scene):
        if value.dtype != "torch.float32" and "complex" not in value.dtype:
            cause = f"{shown(node)} is `{value.dtype}`, and what it is used with is `float32`."
            doubt = ""
            if value.dtype == "torch.uint8":
                doubt = f"{shown(node)} holds bytes, and images are usually scaled to 0-1 first."
            elif await _is_rounded(each, node):
                doubt = f"{shown(node)} holds numbers so large that `float32` rounds them."
            yield _then(each, node, ".float()", cause, doubt)
    own = receiver(scene.call)
    if own and (value := await scene.describe(own)).is_a("Tensor") and "complex" not in value.dtype:
        method = ".double()" if await _is_rounded(scene, own) else ".float()"
        yield _then(scene, own, method, f"{shown(own)} holds no floating-point numbers.")


@repair(
    "RuntimeError|IndexError",
    r"expected scalar type Long|scalar types: Long|used as indices must be long"
    r"|expected target dtype to be Long|not implemented for '(?:Float|Int)'",
    order=28,
)
async def labels_not_long(scene: Scene) -> Findings:
    """labels or indices that are not integers"""
    operands = [found async for found in _operands(scene)]
    for each, node, value in reversed(operands):
        is_whole = "bool(({0} == {0}.long()).all())".format(each.source.operand(node))
        if value.dtype != "torch.int64" and await each.evaluate(is_whole):
            cause = f"{shown(node)} holds whole numbers as `{value.dtype}`, and `int64` is needed."
            doubt = ""
            scores = next(first for frame, _, first in operands if frame is each)
            if scores is not value and (scores.shape or ())[1:] == (1,):
                doubt = "With one score a row there is one class, so cross-entropy is always 0."
            yield _then(each, node, ".long()", cause, doubt)


@repair("TypeError", r"must be Tensor, not numpy|invalid combination.*numpy\.ndarray", order=28)
async def array_for_tensor(scene: Scene) -> Findings:
    """a NumPy array where a tensor is needed"""
    async for each, node, value in _operands(scene, "ndarray"):
        fits = "float" in value.dtype and not await _is_rounded(each, node)
        kind = ", dtype=torch.float32" if fits else ""
        changes = wrap(each.source, node, "torch.as_tensor(", f"{kind})")
        cause = f"{shown(node)} is a NumPy array, and PyTorch needs a tensor."
        yield Suggestion(cause, each.source.change(*changes))


@repair(
    "RuntimeError|TypeError", r"Use tensor\.(detach)\(\)\.numpy|Use Tensor\.(cpu)\(\)", order=28
)
async def tensor_for_array(scene: Scene) -> Findings:
    """a tensor that cannot become an array as it is"""
    state = "tracks gradients" if scene.match[1] else "is on the GPU"
    found = [(each, node) async for each, node, _ in _operands(scene)]
    if callee(scene.call) == "numpy" and (own := receiver(scene.call)):
        found.insert(0, (scene, own))
    for each, node in found:
        method, doubt = f".{scene.match[1] or scene.match[2]}()", ""
        # The array would share a parameter's memory, and change with each step of training.
        is_parameter = "({0} if {0}._base is None else {0}._base).is_leaf"
        if scene.match[1] and await each.evaluate(is_parameter.format(each.source.operand(node))):
            method += ".clone()"
        if scene.match[1] and any(map(_reaches_backward, (scene, *scene.callers))):
            doubt = f"This goes into a loss, and no gradient reaches {shown(node)} through NumPy."
        cause = f"{shown(node)} {state}, so it cannot become an array."
        yield _then(each, node, method, cause, doubt)


def _reaches_backward(scene: Scene) -> bool:
    """Whether `backward` is called on something that is made from the failing statement."""
    steps = list(steps_in(scene.source, function := function_around(scene)))
    steps += [step for later in scene.onward[1:] if not function for step in steps_in(later)]
    made: set[str] = set()
    for step in steps:
        if any(names_in(call) & made for call in step.calls("backward")):
            return True
        is_made = step.statement is scene.statement or step.reads & made
        made = made | step.binds if is_made else made - step.binds
    return False


@repair("RuntimeError", r"view size is not compatible", order=28)
async def view_of_scattered(scene: Scene) -> Findings:
    """`view` on a tensor that is not contiguous"""
    if scene.call and isinstance(method := scene.call.func, ast.Attribute):
        cause = f"{shown(method.value)} is not contiguous in memory, which `view` needs."
        steps = steps_in(scene.source, function_around(scene))
        names = {step.name for step in steps if step.value is scene.call}
        is_written = any(
            isinstance(node.ctx, ast.Store) and (node.value is scene.call or root(node) in names)
            for document in (scene.source, *scene.onward)
            for node in document.walk(ast.Subscript)
        )
        doubt = f"`reshape` makes a copy, so writing to it leaves {shown(method.value)} as it is."
        edit = scene.source.rename(method, "reshape")
        yield Suggestion(cause, edit, doubt=doubt if is_written else "")


@repair(
    "ValueError|RuntimeError", r"[Tt]arget size .* input size|multi-target not supported", order=28
)
async def spare_axis(scene: Scene) -> Findings:
    """predictions and targets that differ by an axis of one"""
    shapes = [(node, value.shape or ()) async for s, node, value in _operands(scene) if s is scene]
    for (node, shape), (other, wanted) in zip(shapes[:2], reversed(shapes[:2]), strict=True):
        fits = shape[:-1] == wanted or ("multi" in scene.match[0] and node is shapes[1][0])
        if shape[-1:] == (1,) and fits:
            cause = f"{shown(node)} has shape {shape}, one axis more than {shown(other)} allows."
            yield _then(scene, node, ".squeeze(-1)", cause)


@repair("RuntimeError", r"expected input\[1, (\d+), \d+, \d+\] to have 1 channels", order=28)
async def no_channel_axis(scene: Scene) -> Findings:
    """a batch of images with no channel axis"""
    async for each, node, value in _operands(scene):
        if value.shape and len(value.shape) == 3:
            cause = f"{shown(node)} has shape {value.shape}, with no axis for its one channel."
            if value.shape[-1] == 1:
                cause = f"{shown(node)} has shape {value.shape}, and its channel must come first."
                doubt = f"This takes {shown(node)} as one image, not as a batch."
                yield _then(each, node, ".permute(2, 0, 1)", cause, doubt)
                continue
            doubt = ""
            if value.shape[0] == 3 or value.shape[-1] in {3, 4} - {value.shape[1]}:
                doubt = f"This takes it as {value.shape[0]} grey images, not one in colour."
            yield _then(each, node, ".unsqueeze(1)", cause, doubt)


@repair("RuntimeError", r"shapes cannot be multiplied \((\d+)x(\d+) and (\d+)x(\d+)\)", order=28)
async def layer_does_not_fit(scene: Scene) -> Findings:
    """a linear layer that does not fit its input"""
    rows, given, wanted, outputs = map(int, scene.match.groups())
    async for each, node, value in _operands(scene):
        shape = value.shape or ()
        said = f"{shown(node)} has shape {shape}, and the layer takes {wanted} features a row."
        if len(shape) > 2 and math.prod(shape[1:]) == wanted:
            yield _then(each, node, ".flatten(1)", said)
        elif len(shape) == 1 and wanted == 1:
            yield _then(each, node, ".unsqueeze(1)", said)
        elif shape == (wanted, given) and rows == wanted:
            yield _then(
                each, node, ".T", said, f"This takes the rows of {shown(node)} as features."
            )
    for document in reversed(scene.above):
        for call in document.walk(ast.Call):
            sizes = [
                await scene.evaluate(document.of(size))
                for size in call.args[:2]
                if callee(call) == "Linear"
            ]
            if sizes and sizes[0] == wanted and sizes[1:] in ([outputs], [None]):
                yield Suggestion(
                    f"{shown(call)} takes {wanted} features, and is given {given}.",
                    document.change(document.replace(call.args[0], str(given))),
                    doubt=f"This changes the model, not the data: {given} features may be the "
                    "mistake. The model is made anew, with no training.",
                )


@repair(
    "AssertionError|RuntimeError",
    r"not compiled with CUDA|no NVIDIA driver|No CUDA GPUs|not linked with support for cuda"
    r"|deserialize object on a CUDA device",
    order=8,
)
async def no_gpu(scene: Scene) -> Findings:
    """code for a GPU on a machine that has none"""
    cause = "This code asks for a GPU, and PyTorch has none here."
    if "deserialize" in scene.match[0] and scene.call:
        yield Suggestion(cause, scene.source.set_keyword(scene.call, "map_location", '"cpu"'))
        return
    edits = []
    for document in dict.fromkeys([*scene.documents, scene.source]):
        for node in document.walk(ast.expr):
            outer = document.parent(node)
            if any(
                isinstance(n, ast.IfExp | ast.If | ast.Compare) for n in document.ancestors(node)
            ):
                continue
            if (string(node) or "").partition(":")[0] == "cuda":
                text = _BEST_DEVICE.replace('"cuda"', document.of(node))
                plain = isinstance(outer, ast.Call | ast.keyword | ast.Assign)
                is_data = receiver(outer) and root(outer) != "torch"
                if plain and (not is_data or callee(outer) in _TAKES_A_DEVICE):
                    edits.append(document.change(document.replace(node, text)))
            match node:
                case ast.Call(ast.Attribute(attr="cuda") as method, [], []):
                    changes = (
                        document.rename(method, "to"),
                        document.add_argument(node, _BEST_DEVICE),
                    )
                    edits.append(document.change(*changes))
    if edits:
        yield Suggestion(cause, *edits)


@repair(
    "RuntimeError", r"on the same device|not on the expected device|\.cuda\.\w+Tensor", order=28
)
async def on_two_devices(scene: Scene) -> Findings:
    """a tensor that is not on its model's device"""
    operands = [found async for found in _operands(scene)]
    for each, node, _ in operands:
        others = [f"{each.source.operand(n)}.device" for s, n, _ in operands if s is each]
        model = (
            [f"next({each.source.operand(each.call.func)}.parameters()).device"]
            if each.call
            else []
        )
        if await each.evaluate(f"{each.source.operand(node)}.device.type") != "cpu":
            continue
        for device in (*model, *others):
            if await each.evaluate(f"{device}.type") not in (None, "cpu"):
                cause = f"{shown(node)} is on the CPU, and what it is used with is not."
                yield _then(each, node, f".to({device})", cause)
