"""Code written for a script, or for a single run, in a notebook."""

from __future__ import annotations

import ast

from ..findings import Findings, Suggestion
from ..nodes import callee, receiver
from ..origins import function_around, is_repeated, library
from ..plugin import repair
from ..scene import Scene

_SAME_FILE = ("abspath", "realpath", "Path", "resolve", "absolute")


@repair("RuntimeError", r"from a running event loop|event loop is already running")
async def loop_already_running(scene: Scene) -> Findings:
    """`asyncio.run` in a notebook"""
    call, source = scene.call, scene.source
    can_await = source.cell and not isinstance(function_around(scene), ast.FunctionDef)
    if call and callee(call) in ("run", "run_until_complete") and call.args and can_await:
        text = f"await {source.operand(call.args[0])}"
        inside = isinstance(source.parent(call), ast.Attribute | ast.Subscript)
        cause = "A notebook has an event loop running already, so a cell can simply `await`."
        yield Suggestion(cause, source.replace(call, f"({text})" if inside else text))


@repair("SystemExit", order=4)
async def arguments_of_the_kernel(scene: Scene) -> Findings:
    """`argparse` reading the kernel's own command line"""
    call = scene.call
    if call and callee(call) == "parse_args" and not call.args and not call.keywords:
        needed = f"any(a.required for a in {ast.unparse(receiver(call) or call)}._actions)"
        if await scene.evaluate(needed) is False:
            cause = "In a notebook, `parse_args` reads the command line that started the kernel."
            doubt = "Every option now has its default. Put others in the list."
            yield Suggestion(cause, scene.source.add_argument(call, "[]"), doubt=doubt)


@repair("NameError", r"name '__file__' is not defined", order=40)
async def notebook_has_no_file(scene: Scene) -> Findings:
    """`__file__` in a notebook"""
    source = scene.source
    os, imported = library(scene, "os")
    changes = []
    for name in (node for node in source.walk(ast.Name) if node.id == "__file__"):
        for outer in list(source.ancestors(name))[1:]:
            if callee(outer) == "dirname":
                changes.append(source.replace(outer, f"{os}.getcwd()"))
            elif isinstance(outer, ast.Attribute) and outer.attr == "parent":
                path = source.parent(name)
                if not isinstance(path, ast.Call):
                    return
                changes.append(source.replace(outer, f"{source.of(path.func)}.cwd()"))
            elif getattr(outer, "attr", callee(outer)) in _SAME_FILE:
                continue
            else:
                return
            break
    imports = [imported] if any("getcwd" in change.text for change in changes) else []
    doubt = "This takes the working folder, which is the notebook's unless it was changed."
    yield Suggestion("A notebook has no `__file__`.", *imports, *changes, doubt=doubt)


@repair("FileExistsError")
async def folder_made_already(scene: Scene) -> Findings:
    """a folder that is made a second time"""
    call, source = scene.call, scene.source
    if not call or callee(call) not in ("mkdir", "makedirs") or not (owner := receiver(call)):
        return
    is_os = (await scene.describe(owner)).name == "os"
    folder = ast.unparse(call.args[0] if is_os and call.args else owner)
    if isinstance(call.func, ast.Attribute) and await scene.evaluate(
        f"import os\nos.path.isdir({folder})"
    ):
        changes = [source.rename(call.func, "makedirs")] if is_os else []
        changes.append(source.set_keyword(call, "exist_ok", "True"))
        is_used = await scene.evaluate(f"import os\nbool(os.listdir({folder}))")
        doubt = "The folder has files in it, which the code may now overwrite." if is_used else ""
        if not doubt and is_repeated(scene):
            doubt = "Other folders that exist are now used too, and their files may be overwritten."
        yield Suggestion("The folder exists already.", *changes, doubt=doubt)
