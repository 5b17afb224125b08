"""Lists, strings and dictionaries asked to do what only another type does."""

from __future__ import annotations

import ast

from ...analysis.source import Change
from ..findings import Ask, Findings, Suggestion
from ..nodes import append, callee, names_in, receiver, shown, wrap
from ..origins import function_around, may_be_shared
from ..plugin import repair
from ..scene import Scene


@repair(
    "AttributeError|TypeError",
    r"'list' object has no attribute|(?:int|float)\(\) argument must be .* not 'list'",
    order=60,
)
async def meant_for_each_item(scene: Scene) -> Findings:
    """a string's method, `int` or `float` applied to a whole list"""
    call, source = scene.call, scene.source
    converts = scene.error.name == "TypeError"
    items = call and (call.args[0] if converts and call.args else receiver(call))
    if not call or not items or "item" in names_in(call):
        return
    # The rest of a chain such as `.strip().lower()` is for each item too.
    whole: ast.AST = call
    while isinstance(outer := source.parent(whole), ast.Attribute) and hasattr(str, outer.attr):
        whole = source.parent(outer) or outer
    (start, end), (first, last) = source.span(whole), source.span(items)
    each = f"{source.text[start:first]}item{source.text[last:end]}"
    text = f"[{each} for item in {source.of(items)}]"
    are_text = f"{{type(item) for item in {ast.unparse(items)}}} == {{str}}"
    if await scene.evaluate(are_text) and await scene.describe(text):
        cause = f"{shown(items)} is a list, and {shown(callee(call))} takes one string."
        doubt = "It is now applied to each item, which gives a list."
        yield Suggestion(cause, source.replace(whole, text), doubt=doubt)


@repair("TypeError", r"'str' object does not support item assignment")
async def string_changed_in_place(scene: Scene) -> Findings:
    """a character assigned into a string"""
    source = scene.source
    match scene.statement:
        case ast.Assign(targets=[ast.Subscript(value=ast.Name() as old, slice=key)], value=value):
            name = old.id
            at = await scene.evaluate(ast.unparse(key))
            is_text = (await scene.describe(value)).is_a("str")
        case _:
            return
    if not is_text or not isinstance(at, int) or not await scene.describe(f"{name}[{at}]"):
        return
    index = source.of(key)
    # Slicing twice holds for -1 too, and adding one does not.
    rest = f"{name}[{at + 1}:]" if isinstance(key, ast.Constant) else f"{name}[{index}:][1:]"
    text = f"{name} = {name}[:{index}] + {source.operand(value)} + {rest}"
    cause = "A string cannot be changed, so a new one is made."
    function = function_around(scene)
    returns = source.walk(ast.Return, function) if function else []
    is_lost = may_be_shared(scene, old) and not any(name in names_in(each) for each in returns)
    doubt = f"Only {shown(name)} gets the new string, not the place it came from." * is_lost
    yield Suggestion(cause, source.replace(scene.statement, text), doubt=doubt)


@repair("TypeError", r"append\(\) takes exactly one argument \([2-9]")
async def several_items_appended(scene: Scene) -> Findings:
    """several values given to `append`"""
    call, source = scene.call, scene.source
    if not call or not isinstance(call.func, ast.Attribute):
        return
    cause = "`append` takes one item."
    start, end = source.argument_spans(call)[0][0], source.argument_spans(call)[-1][1]

    def grouped(label: str, marks: str, *more: Change) -> Suggestion:
        changes = Change(start, start, marks[0]), Change(end, end, marks[1])
        return Suggestion(cause, *more, *changes, label=label)

    together = grouped("as one tuple", "()")
    apart = grouped("one by one", "[]", source.rename(call.func, "extend"))
    kinds = {(await scene.describe(each)).type for each in call.args}
    held = await scene.evaluate(f"[type(i).__name__ for i in {ast.unparse(call.func.value)}[-1:]]")
    if held == ["tuple"] or (not held and len(kinds) > 1):
        together.doubt = "The values are added together, as one tuple."
        yield together
    elif held and set(held) == kinds:
        apart.doubt = "The values are added one by one."
        yield apart
    yield Ask(cause, "How should the values be added?", together, apart)


@repair("TypeError", r"for \+=?: 'dict' and 'dict'")
async def dictionaries_added(scene: Scene) -> Findings:
    """two dictionaries joined with `+`"""
    match scene.node:
        case ast.BinOp(left=left, right=right) | ast.AugAssign(target=left, value=right):
            source = scene.source
        case _:
            return
    at = source.text.index("+", source.span(left)[1])
    cause = "Dictionaries are joined with `|`, not `+`."
    joined = Suggestion(cause, Change(at, at + 1, "|"), label="Keep the second one's")
    if await scene.evaluate(f"set({ast.unparse(left)}).isdisjoint({ast.unparse(right)})"):
        joined.doubt = "Should they ever share a key, the second one's value is kept."
        yield joined
    question = "What should a key that is in both get?"
    yield Ask(f"{cause} These share some keys.", question, joined, "Add the values up")


@repair("TypeError", r"not enough arguments for format string")
async def format_values_not_in_a_tuple(scene: Scene) -> Findings:
    """values for `%` without their brackets"""
    node, source = scene.node, scene.source
    if not isinstance(node, ast.BinOp):
        return
    outer = source.parent(node)
    row = outer.args if isinstance(outer, ast.Call) else getattr(outer, "elts", [])
    values = [node.right, *row[row.index(node) + 1 :]] if node in row else []
    is_list = (await scene.describe(node.right)).is_a("list", "ndarray")
    if is_list and await scene.describe(
        f"{source.operand(node.left)} % tuple({source.of(node.right)})"
    ):
        doubt = f"The values are taken from {shown(node.right)} alone." if values[1:] else ""
        changes = wrap(source, node.right, "tuple(")
        yield Suggestion("`%` takes its values as a tuple.", *changes, doubt=doubt)
        return
    for count in range(2, len(values) + 1):
        trial = f"{source.operand(node.left)} % {ast.unparse(ast.Tuple(values[:count]))}"
        if await scene.describe(trial):
            start = source.text.index("%", source.span(node.left)[1]) + 1
            start += len(source.text[start:]) - len(source.text[start:].lstrip(" "))
            changes = [Change(start, start, "("), append(source, values[count - 1], ")")]
            yield Suggestion("The values for `%` must be in brackets.", *changes)
            return


@repair("TypeError", r"indices must be integers.*tuple|'tuple' object is not callable", order=44)
async def no_comma_between_rows(scene: Scene) -> Findings:
    """a missing comma between two lists or tuples"""
    source, changes = scene.source, []
    for outer in source.walk(ast.expr, scene.statement) if scene.statement else ():
        for node in outer.elts if isinstance(outer, ast.List | ast.Tuple) else ():
            changes += _commas(scene, node)
    if changes:
        yield Suggestion("A comma is missing between two rows.", *changes)


def _commas(scene: Scene, node: ast.expr) -> list[Change]:
    """One for each row that was read as an index or a call of the row before it."""
    match node:
        case ast.Subscript(value=row, slice=ast.Tuple()) | ast.Call(func=row, args=[_, _, *_]):
            earlier = _commas(scene, row)
            if earlier or isinstance(
                row, ast.List if isinstance(node, ast.Subscript) else ast.Tuple
            ):
                return [*earlier, append(scene.source, row, ",")]
    return []
