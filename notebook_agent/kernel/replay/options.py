"""State that lives in the interpreter and its libraries, not in a variable.

Each entry is a module, a way to read its state and a way to set it. One that the live kernel has
not imported has nothing to copy.
"""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable
from typing import Any

from .. import host


def _pandas_options(pandas: Any) -> dict[str, Any]:
    config = pandas._config.config
    values = {}
    for key, option in config._registered_options.items():
        value = config._global_config
        for part in key.split("."):
            value = value[part]
        if value is not option.defval:
            values[key] = value
    return values


def _set_each(setter: Callable[..., Any], values: dict[str, Any]) -> None:
    for key, value in values.items():
        setter(key, value)


def _plot_options(matplotlib: Any) -> dict[str, Any]:
    return {key: value for key, value in dict.items(matplotlib.rcParams) if key != "backend"}


def _set_filters(warnings: Any, filters: list[Any]) -> None:
    warnings.resetwarnings()
    warnings.filters.extend(filters)


def _filters(_: Any) -> list[Any]:
    """Those of Python's own categories, and the user's errors. A library adds its own."""
    filters = vars(__spec__.loader)["filters"]  # As they were before the probe ignored all.
    return [f for f in filters if f[2].__module__ == "builtins" or f[0] == "error"]


def _magics(_: Any) -> dict[str, Any]:
    shell = host.shell()
    own = {
        (kind, name): function
        for kind, functions in shell.magics_manager.magics.items()
        for name, function in functions.items()
        if getattr(function, "__globals__", None) is shell.user_ns
    }
    loaded = sorted(shell.extension_manager.loaded - {"storemagic", "autoreload"})
    return {
        "own": own,
        "extensions": loaded,
        "shown": shell.ast_node_interactivity,
        "count": shell.execution_count,
    }


def _set_magics(_: Any, state: dict[str, Any]) -> None:
    shell = host.shell()
    shell.ast_node_interactivity, shell.execution_count = state["shown"], state["count"]
    for (kind, name), function in state["own"].items():
        shell.register_magic_function(function, kind, name)
    for name in state["extensions"]:
        shell.extension_manager.load_extension(name)


_OPTIONS: dict[str, tuple[str, Callable[[Any], Any], Callable[[Any, Any], Any]]] = {
    "IPython's magics": ("IPython", _magics, _set_magics),
    "the recursion limit": (
        "sys",
        lambda m: m.getrecursionlimit(),
        lambda m, v: m.setrecursionlimit(v),
    ),
    "the locale": (
        "locale",
        lambda m: m.setlocale(m.LC_ALL),
        lambda m, v: m.setlocale(m.LC_ALL, v),
    ),
    "the decimal context": ("decimal", lambda m: m.getcontext(), lambda m, v: m.setcontext(v)),
    "the logging level": ("logging", lambda m: m.root.level, lambda m, v: m.root.setLevel(v)),
    "the random state": ("random", lambda m: m.getstate(), lambda m, v: m.setstate(v)),
    "NumPy's random state": ("numpy.random", lambda m: m.get_state(), lambda m, v: m.set_state(v)),
    "NumPy's error handling": ("numpy", lambda m: m.geterr(), lambda m, v: m.seterr(**v)),
    "NumPy's print options": (
        "numpy",
        lambda m: m.get_printoptions(),
        lambda m, v: m.set_printoptions(**v),
    ),
    "pandas' options": ("pandas", _pandas_options, lambda m, v: _set_each(m.set_option, v)),
    "Matplotlib's settings": ("matplotlib", _plot_options, lambda m, v: dict.update(m.rcParams, v)),
    "scikit-learn's settings": (
        "sklearn",
        lambda m: m.get_config(),
        lambda m, v: m.set_config(**v),
    ),
    "PyTorch's random state": (
        "torch",
        lambda m: m.get_rng_state(),
        lambda m, v: m.set_rng_state(v),
    ),
    "PyTorch's default type": (
        "torch",
        lambda m: m.get_default_dtype(),
        lambda m, v: m.set_default_dtype(v),
    ),
    "PyTorch's gradient mode": (
        "torch",
        lambda m: m.is_grad_enabled(),
        lambda m, v: m.set_grad_enabled(v),
    ),
    "the warning filters": ("warnings", _filters, _set_filters),
}
_ALWAYS = ("IPython", "sys", "locale", "decimal", "logging", "random", "warnings")


def titles(packages: set[str]) -> list[str]:
    """The options worth copying when the notebook uses these packages."""
    return [
        title
        for title, (module, _, _) in _OPTIONS.items()
        if module in sys.modules and (module in _ALWAYS or module.partition(".")[0] in packages)
    ]


def read(title: str) -> Any:
    module, reader, _ = _OPTIONS[title]
    return reader(sys.modules[module])


def write(title: str, value: Any) -> None:
    module, _, writer = _OPTIONS[title]
    writer(importlib.import_module(module), value)
