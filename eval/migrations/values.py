"""Runs examples, and reduces what each gives to JSON that can be compared across releases.

As a script it reads a list of notebooks (lists of sources) and adds their outcomes to a file.
It also runs under the old interpreters, Python 2.7 included.
"""

import ast
import json
import numbers
import sys
import warnings

TEXT = (str, type(b"".decode()))


def digest(value):
    """Labels and numbers, without the types and the formatting that differ between releases."""
    kind = type(value).__name__
    if value is None or isinstance(value, TEXT):
        return value
    if kind in ("NaTType", "NAType"):
        return "nan"
    if isinstance(value, (numbers.Real, bool)) or kind in ("bool", "bool_"):
        return float(value) if abs(value) < 1e300 else str(float(value))
    if kind == "DataFrame":
        columns = [value.iloc[:, n] for n in range(value.shape[1])]
        return [digest(list(value.columns)), digest(columns)]
    if kind == "Series":
        return [digest(list(value.index)), digest(list(value))]
    if isinstance(value, dict):
        return sorted([str(key), digest(inner)] for key, inner in value.items())
    if hasattr(value, "isoformat"):
        return str(value)
    if isinstance(value, (list, tuple)) or kind.endswith(("Index", "Categorical", "Array")):
        return [digest(inner) for inner in value]
    if hasattr(value, "tolist") and not isinstance(value, type):
        return digest(value.tolist())
    if hasattr(value, "get_xlabel"):
        bars = [patch.get_height() for patch in value.patches if hasattr(patch, "get_height")]
        return [value.get_xlabel(), value.get_ylabel(), digest([b for b in bars if b > 0])]
    if kind == "FacetGrid":
        return [digest(axes) for axes in value.axes.flat]
    if kind in ("Period", "bytes", "complex") or value in (int, float):
        return str(value)
    return {"opaque": kind}


def same(old, new):
    if isinstance(old, float) and isinstance(new, float):
        return abs(old - new) <= 1e-6 * max(abs(old), abs(new)) + 1e-9
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(same, old, new))
    return old == new


def run_cell(source, names, file):
    """The value of the last expression."""
    module = ast.parse(source)
    last = module.body.pop() if module.body and isinstance(module.body[-1], ast.Expr) else None
    exec(compile(module, file, "exec"), names)
    return last and eval(compile(ast.Expression(last.value), file, "eval"), names)


def tidy():
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")
        sys.modules["matplotlib"].rcdefaults()
    warnings.simplefilter("ignore")


def outcome(sources):
    tidy()
    names = {"__name__": "__main__"}
    try:
        return {"value": digest([run_cell(source, names, "<cell>") for source in sources][-1])}
    except Exception as error:
        return {"error": type(error).__name__}


if __name__ == "__main__":
    notebooks = json.load(sys.stdin)
    with open(sys.argv[1], "a") as out:
        for sources in notebooks:
            out.write(json.dumps([sources, outcome(sources)]) + "\n")
            out.flush()
