"""Labels that are there under another spelling, or another name."""

from __future__ import annotations

import ast
import re

from ..document import Rewrite
from ..findings import Ask, Findings, Suggestion
from ..nodes import (
    argument,
    callee,
    listed,
    literal,
    prepend,
    receiver,
    root,
    shown,
    suffix,
    wrap,
)
from ..origins import bindings, calls_behind, feeding
from ..plugin import repair
from ..scene import Scene
from ..spelling import Near, fold, near, related, respell
from ..tables import labels_of, texts_of
from .missing import ERRORS, MESSAGES, Missing, missing_label


def _respelt(missing: Missing, found: Near) -> list[Suggestion | Ask]:
    def edit(meant: str, cause: str, doubt: str) -> Suggestion:
        return Suggestion(cause, *missing.instead(meant), doubt=doubt)

    what = "column" if missing.labels.kind == "frame" else "key"
    return list(respell(what, str(missing.label), found, edit))


def _options(scene: Scene, missing: Missing) -> list[str]:
    by_row = isinstance(missing.table, ast.Attribute) and missing.table.attr in ("loc", "at")
    rows = [row for row in missing.labels.rows if isinstance(row, str)] if by_row else []
    taken = missing.beside
    return [name for name in (*missing.labels.names, *rows) if name not in taken]


@repair(ERRORS, MESSAGES, order=44)
async def renamed_earlier(scene: Scene) -> Findings:
    """a column that was renamed, or whose renaming had no effect"""
    if not (missing := await missing_label(scene)):
        return
    label, names = missing.label, missing.labels.keys
    for step, call in calls_behind(scene, missing.table, "rename"):
        given = argument(call, "columns") or argument(call, "mapper", 0) or argument(call, "index")
        mapping = await scene.evaluate(f"list({ast.unparse(given)}.items())") if given else None
        document = step.document
        for old, new in mapping or ():
            if old == label and new in names:
                cause = f"{shown(old)} was renamed to {shown(new)} in {document.title}."
                yield Suggestion(cause, *missing.instead(new))
            elif new == label and old in names and given and not argument(call, "columns"):
                cause = "Without `columns=`, `rename` looks for these names among the rows."
                named = document.parent(given)
                change = (
                    document.rename(named, "columns") if isinstance(named, ast.keyword) else None
                )
                yield Suggestion(
                    cause, document.change(change or prepend(document, given, "columns="))
                )
            elif (
                new == label
                and given
                and len((found := near(str(old), missing.labels.names)).names) == 1
            ):
                keys = [n for n in document.walk(ast.Constant, given) if n.value == old]
                edit = document.change(
                    *(document.replace(k, literal(found.names[0])) for k in keys[:1])
                )
                cause = f"`rename` found no column {shown(old)}: it is {shown(found.names[0])}."
                yield Suggestion(
                    cause, edit, doubt="" if found.sure else f"{cause[:-1]}, or so it seems."
                )


@repair(ERRORS, MESSAGES, order=46)
async def label_written_otherwise(scene: Scene) -> Findings:
    """a label in another case or type, or with spaces or invisible characters"""
    if not (missing := await missing_label(scene)):
        return
    label, keys = missing.label, missing.labels.keys
    for key in (*keys, *missing.labels.rows):
        if type(key) is not type(label) and str(key) == str(label):
            kind = "text" if isinstance(key, str) else "a number"
            yield Suggestion(f"The label {shown(key)} is {kind} here.", *missing.instead(key))
            return
    same = [name for name in _options(scene, missing) if fold(name) == fold(str(label))]
    if len(same) == 1 and same[0].startswith(("\ufeff", "ï»¿")):
        for step, call in calls_behind(scene, missing.table, "open", "read_csv"):
            edit = step.with_keyword(call, "encoding", '"utf-8-sig"')
            yield Suggestion(
                "The file starts with a byte order mark, which joined the first label.", edit
            )
    padded = [name for name in missing.labels.names if name != name.strip()]
    spelt = {node.value for each in scene.documents for node in each.walk(ast.Constant)}
    if padded and same and not spelt & set(padded) and missing.labels.kind == "frame":
        cause = f"The header has spaces around its names, as in {shown(padded[0])}."
        for step in (step for step in feeding(scene, missing.table)[1:] if step.name):
            if any(callee(node).startswith("read_") for node in step.nodes):
                code = f"{step.name}.columns = {step.name}.columns.str.strip()"
                yield Suggestion(cause, step.followed_by(code))
    for finding in _respelt(missing, Near(same, len(same) == 1)):
        if isinstance(finding, Suggestion):
            finding.edits += tuple(await _values_too(scene, missing, same[0]))
        yield finding


async def _values_too(scene: Scene, missing: Missing, meant: str) -> list[Rewrite]:
    """Where a header has changed its case, so may the values that it is compared with."""
    edits = []
    for document, use in missing.uses:
        match document.parent(document.parent(use) or use):
            case ast.Compare(comparators=[ast.Constant(value=str(typed)) as constant]):
                texts = await texts_of(scene, f"{ast.unparse(missing.table)}[{meant!r}]")
                same = [
                    text for text in (texts.values if texts else ()) if fold(text) == fold(typed)
                ]
                if len(same) == 1 and same != [typed]:
                    edits.append(document.change(document.replace(constant, literal(same[0]))))
    return edits


@repair(ERRORS, MESSAGES, order=48)
async def suffixed_by_merge(scene: Scene) -> Findings:
    """a column that a merge gave a suffix"""
    if not (missing := await missing_label(scene)):
        return
    for step, call in calls_behind(scene, missing.table, "merge", "join", "merge_asof"):
        given = argument(call, "suffixes")
        endings = await scene.evaluate(ast.unparse(given)) if given else ["_x", "_y"]
        both = [f"{missing.label}{ending}" for ending in endings or ()]
        if len(both) != 2 or not set(both) <= set(missing.labels.names):
            continue
        owner = receiver(call)
        tables = [owner, *call.args] if owner and await labels_of(scene, owner) else call.args
        cause = (
            f"Both tables in {step.document.title} have {shown(missing.label)}, so the merge "
            f"made {listed(both)}."
        )
        labels = [
            f"{shown(name)}, from {shown(side)}" for name, side in zip(both, tables, strict=False)
        ]
        choices = [
            Suggestion(cause, *missing.instead(n), label=text)
            for n, text in zip(both, labels, strict=False)
        ]
        table = ast.unparse(missing.table).split(".groupby(")[0].removesuffix(".loc")
        if await scene.evaluate(f"{table}[a].equals({table}[b])", a=both[0], b=both[1]):
            yield choices[0]
        yield Ask(cause, "They differ. Which one did you mean?", *choices)


@repair("KeyError", order=50)
async def key_in_data_written_otherwise(scene: Scene) -> Findings:
    """a key from the data that differs in case, spaces or type"""
    if not isinstance(node := scene.node, ast.Subscript) or isinstance(node.slice, ast.Constant):
        return
    labels, key = await labels_of(scene, node.value), await scene.evaluate(ast.unparse(node.slice))
    if not labels or not isinstance(key, str | int):
        return
    source, keys = scene.source, labels.keys
    for kind in (str, int):
        if type(key) is not kind and any(
            type(k) is kind and str(k) == str(key).strip() for k in keys
        ):
            cause = (
                f"The keys of {shown(node.value)} are {'text' if kind is str else 'numbers'}, "
                "and this one is not."
            )
            yield Suggestion(cause, *wrap(source, node.slice, f"{kind.__name__}("))
    if isinstance(key, str):
        for method in ("", "lower", "upper", "title", "capitalize"):
            change = getattr(str, method or "strip")
            if change(key.strip()) in keys and all(change(name) == name for name in labels.names):
                steps = ".strip()" * (key != key.strip()) + f".{method}()" * bool(method)
                cause = f"The data has {shown(key)} where the key is {shown(change(key.strip()))}."
                yield Suggestion(cause, suffix(source, node.slice, steps))
                return


@repair("UndefinedVariableError|SyntaxError", r"name '(\w+)' is not defined|", order=45)
async def names_in_a_query(scene: Scene) -> Findings:
    """a variable, a word or a column with spaces inside `query`"""
    call, source = scene.call, scene.source
    if (
        not call
        or callee(call) not in ("query", "eval")
        or not isinstance(call.func, ast.Attribute)
    ):
        return
    labels, text = await labels_of(scene, call.func.value), source.of(call.args[0])
    name, table = scene.match[1], ast.unparse(call.func.value)
    quote = "'" if text.endswith('"') else '"'
    if not labels:
        return
    if not name:
        for spaced in (each for each in labels.names if not each.isidentifier()):
            text = re.sub(rf"(?<![`\w]){re.escape(spaced)}(?![`\w])", lambda m: f"`{m[0]}`", text)
        cause = "Inside `query`, a column whose name is not a plain word needs backticks."
    elif await scene.evaluate("name in globals()", name=name):
        text = re.sub(rf"(?<![\w@.'\"{{]){name}\b", f"@{name}", text)
        cause = f"Inside `query`, a variable such as {shown(name)} needs `@` before it."
    elif await scene.evaluate(f"{table}.isin([name]).any(axis=None)", name=name):
        text = re.sub(rf"\{{[\w.]+\}}|\b{name}\b", lambda m: f"{quote}{m[0]}{quote}", text, count=1)
        cause = f"Inside `query`, text such as {shown(name)} needs quotes."
    if text != source.of(call.args[0]):
        yield Suggestion(cause, source.replace(call.args[0], text))


@repair(ERRORS, MESSAGES, order=69)
async def misspelt_label(scene: Scene) -> Findings:
    """a misspelt column or key"""
    if missing := await missing_label(scene):
        if missing.labels.kind == "frame":
            yield f"The columns of {ast.unparse(missing.table)} are: {missing.labels.keys[:60]}."
        for finding in _respelt(missing, near(str(missing.label), _options(scene, missing))):
            yield finding


@repair(ERRORS, MESSAGES, order=86)
async def longer_label(scene: Scene) -> Findings:
    """a column or key with a longer name"""
    missing = await missing_label(scene)
    if not missing or not isinstance(label := missing.label, str):
        return
    if isinstance(scene.node, ast.Attribute) and scene.call:
        return
    options = _options(scene, missing)
    for finding in _respelt(missing, Near(related(label, options))):
        yield finding
    name = root(missing.table)
    for other in dict.fromkeys(n for s in feeding(scene, missing.table) for n in sorted(s.reads)):
        labels = await labels_of(scene, other) if other != name and bindings(scene, other) else None
        if labels and label in labels.names:
            yield f"{label} is a column of {other}, but not of {name}."
    cause = f"{shown(missing.table)} has no {shown(label)}, and nothing with a name like it."
    taken = missing.also_read
    operation = getattr(scene.node and scene.source.parent(scene.node), "op", None)
    if isinstance(operation, ast.Sub | ast.Mult | ast.Div | ast.Pow):
        code = f"t = {ast.unparse(missing.table)}\n"
        code += "[c for c in t.select_dtypes([object, 'string']) if not t[c].str.contains(d).any()]"
        taken |= set(await scene.evaluate(code, d=r"\d") or ())
    choices = [
        Suggestion(cause, *missing.instead(o), label=shown(o)) for o in options if o not in taken
    ]
    question = f"Which did you mean, or where should {shown(label)} come from?"
    yield Ask(cause, question, *choices * (len(choices) <= 8))
