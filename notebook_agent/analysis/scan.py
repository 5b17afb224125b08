"""One pass over some statements, in the order in which Python runs them."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field

from . import methods

Place = tuple[str, str | None]
"""A variable and one key, column or attribute of it. None is all of it."""

_FITTED = "<fitted>"
_SETTINGS = "<settings>"

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_LITERALS = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp)


@dataclass
class Scan:
    uses: set[Place] = field(default_factory=set)
    """Read before these statements bind the variable."""
    mentions: set[str] = field(default_factory=set)
    """Every name that is read, bound here or not."""
    fresh: set[Place] = field(default_factory=set)
    """Keys that are overwritten before anything reads them."""
    writes: set[str] = field(default_factory=set)
    bound: set[str] = field(default_factory=set)
    """The writes that happen whichever branch is taken."""
    deletes: set[str] = field(default_factory=set)
    imports: set[str] = field(default_factory=set)
    stores: set[Place] = field(default_factory=set)
    """Assigned to through an index or an attribute."""
    calls: set[Place] = field(default_factory=set)
    """Changed by a method that is known to change its object."""
    maybe: set[Place] = field(default_factory=set)
    """Had an unknown method called on it for that method's effect."""
    if_container: set[Place] = field(default_factory=set)
    """As in `b = a.sort()`, which changes a list and leaves a table alone."""
    passed: set[tuple[str, int | str, str]] = field(default_factory=set)
    """A function, a position or keyword, and the variable passed there."""
    aliases: dict[str, str] = field(default_factory=dict)
    iterators: set[str] = field(default_factory=set)
    containers: set[str] = field(default_factory=set)
    functions: dict[str, Scan] = field(default_factory=dict)
    parameters: tuple[str, ...] = ()
    changed_parameters: set[str] = field(default_factory=set)


def scan(statements: Iterable[ast.AST]) -> Scan:
    scanner = _Scanner()
    scanner.all(statements)
    return scanner.found


def place(node: ast.AST) -> Place | None:
    """`df["a"][0]`, `df.a` and `df.loc[rows, "a"]` are all the place ("df", "a")."""
    key: str | None = None
    while isinstance(node, ast.Attribute | ast.Subscript):
        inner = node.value
        if isinstance(node, ast.Attribute):
            key = None if node.attr in methods.WHOLE else node.attr
        elif isinstance(inner, ast.Attribute) and inner.attr in ("loc", "at"):
            index = node.slice
            key = _text(index.elts[-1]) if isinstance(index, ast.Tuple) and index.elts else None
            inner = inner.value
        else:
            key = _text(node.slice)
        node = inner
    return (node.id, key) if isinstance(node, ast.Name) else None


def called(node: ast.AST) -> str:
    """The last word of what a call calls, or nothing for any other node."""
    function = node.func if isinstance(node, ast.Call) else None
    if isinstance(function, ast.Attribute):
        return function.attr
    return function.id if isinstance(function, ast.Name) else ""


def _text(node: ast.AST) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


class _Scanner(ast.NodeVisitor):
    def __init__(self) -> None:
        self.found = Scan()
        self._local: set[str] = set()

    def all(self, nodes: Iterable[ast.AST | None]) -> None:
        for node in nodes:
            if node is not None:
                self.visit(node)

    def _use(self, target: Place) -> None:
        self.found.mentions.add(target[0])
        if target[0] not in self.found.bound and target[0] not in self._local:
            self.found.uses.add(target)

    def _bind(self, name: str) -> None:
        self.found.writes.add(name)
        self.found.bound.add(name)
        self.found.deletes.discard(name)
        self.found.containers.discard(name)
        self.found.aliases.pop(name, None)

    def _change(self, kind: set[Place], target: Place, *, overwrites: bool = False) -> None:
        name, key = target
        if name in self._local:
            return
        if overwrites and key and not {target, (name, None)} & self.found.uses:
            self.found.fresh.add(target)
        self._use(target)
        kind.add(target)
        if name in self.found.aliases:
            kind.add((self.found.aliases[name], None))

    def _indexes(self, node: ast.AST) -> None:
        while isinstance(node, ast.Attribute | ast.Subscript):
            if isinstance(node, ast.Subscript):
                self.visit(node.slice)
            node = node.value

    def visit_Name(self, node: ast.Name) -> None:
        if isinstance(node.ctx, ast.Store):
            self._bind(node.id)
            return
        self._use((node.id, None))
        if isinstance(node.ctx, ast.Del):
            self._bind(node.id)
            self.found.deletes.add(node.id)

    def visit_Attribute(self, node: ast.Attribute | ast.Subscript) -> None:
        target = place(node)
        if target is None:
            self.generic_visit(node)
            return
        self._indexes(node)
        if isinstance(node.ctx, ast.Load):
            self._use(target)
        else:
            whole_key = isinstance(node.value, ast.Name) and isinstance(node.ctx, ast.Store)
            self._change(self.found.stores, target, overwrites=whole_key)

    def visit_Subscript(self, node: ast.Subscript) -> None:
        self.visit_Attribute(node)

    def visit_Assign(self, node: ast.Assign) -> None:
        self.all([node.value, *node.targets])
        for target in node.targets:
            if not isinstance(target, ast.Name):
                continue
            if isinstance(node.value, ast.Name) and node.value.id != target.id:
                self.found.aliases[target.id] = node.value.id
            elif isinstance(node.value, ast.Lambda):
                self.found.functions[target.id] = _body(node.value)
            elif isinstance(node.value, ast.GeneratorExp) or (
                called(node.value) in methods.ITERATORS and not _is_table_method(node.value)
            ):
                self.found.iterators.add(target.id)
            elif isinstance(node.value, _LITERALS) or called(node.value) in methods.CONTAINERS:
                self.found.containers.add(target.id)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.all([node.value, node.target])

    def visit_NamedExpr(self, node: ast.NamedExpr) -> None:
        self.all([node.value, node.target])

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        self.visit(node.value)
        self._indexes(node.target)
        if target := place(node.target):
            self._change(self.found.stores, target)
        if isinstance(node.target, ast.Name):
            self._bind(node.target.id)

    def visit_Expr(self, node: ast.Expr) -> None:
        self.visit(node.value)
        call = node.value
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute):
            target, method = place(call.func.value), call.func.attr
            if target and (method in methods.CHANGE_AS_STATEMENT or method.endswith("_")):
                self._change(self.found.calls, target)
            elif target and not (methods.only_looks(method) or method in methods.FIT):
                self._change(self.found.maybe, target)

    def visit_Call(self, node: ast.Call) -> None:
        name, keywords = called(node), {word.arg: word.value for word in node.keywords}
        self.all([*node.args, *(word.value for word in node.keywords)])
        target = place(node.func.value) if isinstance(node.func, ast.Attribute) else None
        if target is None:
            self.visit(node.func)
        else:
            self._indexes(node.func)
            in_place = getattr(keywords.get("inplace"), "value", False) is True
            if in_place or name in methods.CHANGE_ALWAYS or "epochs" in keywords:
                self._change(self.found.calls, target)
            elif name in methods.FIT:
                self._use((target[0], _SETTINGS))
                self._change(self.found.calls, (target[0], _FITTED), overwrites=True)
            elif name in methods.CHANGE_AS_STATEMENT:
                self._change(self.found.if_container, target)
            else:
                self._use(target)
        changed = node.args[:1] if name in methods.CHANGE_FIRST_ARGUMENT else []
        for argument in (*changed, keywords.get("out")):
            if argument and (target := place(argument)):
                self._change(self.found.calls, target)
        if isinstance(node.func, ast.Name):
            for where, value in (*enumerate(node.args), *keywords.items()):
                if isinstance(value, ast.Name) and where is not None:
                    self.found.passed.add((name, where, value.id))

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            name = alias.asname or alias.name.partition(".")[0]
            self._bind(name)
            self.found.imports.add(name)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        self.visit_Import(node)

    def _branches(self, *branches: Iterable[ast.AST]) -> None:
        before, after = self.found.bound, []
        for branch in branches:
            self.found.bound = set(before)
            self.all(branch)
            after.append(self.found.bound)
        self.found.bound = set.intersection(*after)

    def visit_If(self, node: ast.If) -> None:
        self.visit(node.test)
        self._branches(node.body, node.orelse)

    def visit_For(self, node: ast.For) -> None:
        self.all([node.iter, node.target])
        source = node.iter
        if isinstance(source, ast.Call) and called(source) in ("values", "items", "enumerate"):
            source = source.args[0] if source.args else source.func
        if container := place(source):
            for item in ast.walk(node.target):
                if isinstance(item, ast.Name) and item.id != container[0]:
                    self.found.aliases[item.id] = container[0]
        self.all([*node.body, *node.orelse])

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> None:
        outer = self._local
        self._local = outer | {node.name or ""}
        self.generic_visit(node)
        self._local = outer

    def visit_MatchAs(self, node: ast.MatchAs) -> None:
        self.generic_visit(node)
        if node.name:
            self._bind(node.name)

    def _comprehension(self, node: ast.AST) -> None:
        outer = self._local
        loops = [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.comprehension)]
        for loop in loops:
            self.visit(loop.iter)
            names = {item.id for item in ast.walk(loop.target) if isinstance(item, ast.Name)}
            self._local = self._local | names
            self.all(loop.ifs)
        self.all(part for part in ast.iter_child_nodes(node) if part not in loops)
        self._local = outer

    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp = _comprehension

    def visit_Lambda(self, node: ast.Lambda) -> None:
        self.all([*node.args.defaults, *node.args.kw_defaults])
        for target in _body(node).uses:
            self._use(target)

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        self.all([*node.decorator_list, *node.args.defaults, *node.args.kw_defaults])
        self._bind(node.name)
        self.found.functions[node.name] = _body(node)

    def visit_AsyncFunctionDef(self, node: ast.AsyncFunctionDef) -> None:
        self.visit_FunctionDef(node)

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        self.all([*node.decorator_list, *node.bases, *node.keywords])
        inside = scan(node.body)
        for target in inside.uses:
            self._use(target)
        self._bind(node.name)
        uses = {target for method in inside.functions.values() for target in method.uses}
        self.found.functions[node.name] = Scan(uses=uses)


def _is_table_method(call: ast.AST) -> bool:
    return called(call) in ("map", "filter") and isinstance(getattr(call, "func", 0), ast.Attribute)


def _body(function: Function) -> Scan:
    """What calling the function does to the notebook's variables."""
    inside = scan(function.body if isinstance(function.body, list) else [function.body])
    arguments = function.args
    named = [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs]
    parameters = tuple(a.arg for a in (*named, arguments.vararg, arguments.kwarg) if a)
    shared = {n for node in ast.walk(function) if isinstance(node, ast.Global) for n in node.names}
    local = (inside.writes | set(parameters)) - shared

    def outer(places: Iterable[Place]) -> set[Place]:
        return {target for target in places if target[0] not in local}

    nested = [target for inner in inside.functions.values() for target in inner.uses]
    changed = {name for name, _ in inside.stores | inside.calls}
    return Scan(
        uses=outer([*inside.uses, *nested]),
        writes=inside.writes & shared,
        stores=outer(inside.stores),
        calls=outer(inside.calls),
        maybe=outer(inside.maybe),
        parameters=parameters,
        changed_parameters=(changed & set(parameters)) - inside.writes,
    )
