"""Imports that are missing, or that bring in something else than the code expects."""

from __future__ import annotations

import ast
import re
import sys

from ...analysis.source import Change
from ..findings import Ask, Findings, Suggestion
from ..nodes import shown, suffix, wrap
from ..origins import bindings, library, steps_in
from ..plugin import repair
from ..scene import Scene
from ..spelling import near, respell
from .numerical import angles_in_degrees
from .variables import UNDEFINED, uses

_ALIASES = {
    "np": "numpy", "pd": "pandas", "plt": "matplotlib.pyplot", "sns": "seaborn",
    "mpl": "matplotlib", "sm": "statsmodels.api", "smf": "statsmodels.formula.api",
    "px": "plotly.express", "go": "plotly.graph_objects", "nx": "networkx", "tf": "tensorflow",
    "pl": "polars", "xr": "xarray", "gpd": "geopandas", "alt": "altair", "dt": "datetime",
    "mdates": "matplotlib.dates", "mticker": "matplotlib.ticker", "xgb": "xgboost",
    "ET": "xml.etree.ElementTree", "F": "torch.nn.functional", "widgets": "ipywidgets",
}  # fmt: skip
_HOMES = {
    "stats": "scipy", "optimize": "scipy", "signal": "scipy", "interpolate": "scipy",
    "integrate": "scipy", "metrics": "sklearn", "preprocessing": "sklearn", "datasets": "sklearn",
    "linear_model": "sklearn", "svm": "sklearn", "tree": "sklearn", "nn": "torch", "Image": "PIL",
    "optim": "torch", "pyplot": "matplotlib", "cm": "matplotlib", "tqdm": "tqdm",
    "BeautifulSoup": "bs4", "relativedelta": "dateutil.relativedelta", "DataFrame": "pandas",
    "Series": "pandas", "DataLoader": "torch.utils.data",
}  # fmt: skip
_DISTRIBUTIONS = {
    "sklearn": "scikit-learn", "skimage": "scikit-image", "cv2": "opencv-python", "PIL": "pillow",
    "bs4": "beautifulsoup4", "yaml": "PyYAML", "dateutil": "python-dateutil", "umap": "umap-learn",
    "dotenv": "python-dotenv", "docx": "python-docx", "pptx": "python-pptx", "fitz": "PyMuPDF",
    "Bio": "biopython", "serial": "pyserial", "psycopg2": "psycopg2-binary", "jwt": "PyJWT",
    "imblearn": "imbalanced-learn", "Crypto": "pycryptodome", "MySQLdb": "mysqlclient",
    "skopt": "scikit-optimize", "attr": "attrs", "git": "GitPython", "osgeo": "GDAL",
}  # fmt: skip
# Only names that are known to be what they seem: a mistyped one may belong to anyone.
_SAME_NAME = """
    numpy pandas scipy matplotlib seaborn statsmodels plotly bokeh altair polars pyarrow duckdb
    openpyxl xlrd xlsxwriter requests httpx lxml html5lib tqdm torch torchvision tensorflow keras
    jax xgboost lightgbm catboost shap nltk spacy gensim transformers networkx sympy numba numexpr
    xarray netCDF4 h5py tables geopandas shapely folium cartopy sqlalchemy pymongo pymysql boto3
    ipywidgets tabulate wordcloud yfinance prophet pymc arviz astropy dask pyspark graphviz pydot
    missingno optuna joblib fastparquet jinja2 pytz openai pydantic mlxtend lifelines pingouin
"""
_WELL_KNOWN = {*_SAME_NAME.split(), *_DISTRIBUTIONS}
# The same name does another thing in each of these, so the choice is a guess.
_DIFFER = {
    "log": "`log` is the natural logarithm. For base 10, as in pH or decibels, use `log10`.",
    "std": "NumPy's `std` divides by n. For a sample's, as pandas gives, pass `ddof=1`.",
    "var": "NumPy's `var` divides by n. For a sample's, as pandas gives, pass `ddof=1`.",
    "randint": (
        "NumPy's `randint` leaves out its upper end, and the standard library's includes it."
    ),
    "sin": "`sin` takes radians, not degrees.",
    "cos": "`cos` takes radians, not degrees.",
    "tan": "`tan` takes radians, not degrees.",
}
_BASE_TEN = re.compile(r"\b(?:pH|pK[ab]|dB|[Dd]ecibels?|[Rr]ichter|magnitudes?|base[- ]10)\b")


def _importing(scene: Scene, statement: str, doubt: str = "", *more: Change) -> Suggestion:
    cause = f"{shown(scene.match[1])} was never imported."
    return Suggestion(cause, scene.source.add_import(statement), *more, doubt=doubt)


@repair("NameError", UNDEFINED, order=47)
async def module_not_imported(scene: Scene) -> Findings:
    """a module that was not imported"""
    name, source = scene.match[1], scene.source
    outer = (source.parent(node) for node in uses(scene))
    wanted = [node.attr for node in outer if isinstance(node, ast.Attribute)]
    if any(name in step.binds for document in scene.above for step in steps_in(document)):
        return
    if wanted and name in _ALIASES and len(name) > 1:
        yield _importing(scene, f"import {_ALIASES[name]} as {name}")
        return
    statements = [f"import {name}"] if wanted else []
    statements += [f"from {_HOMES[name]} import {name}"] if name in _HOMES else []
    statements += [f"from {name} import {name}"] if name in sys.stdlib_module_names else []
    if name in _WELL_KNOWN:
        yield _importing(scene, statements[0] if statements else f"import {name}")
    elif wanted or scene.call:
        test = f"all(hasattr({name}, each) for each in wanted)" if wanted else f"callable({name})"
        for statement in statements if name not in ("this", "antigravity") else ():
            if await scene.evaluate(f"{statement}\n{test}", wanted=wanted):
                yield _importing(scene, statement)
                return


@repair("NameError", UNDEFINED, order=60)
async def function_not_imported(scene: Scene) -> Findings:
    """a function that was not imported, or that lacks its module's name"""
    name, source, nodes = scene.match[1], scene.source, uses(scene)
    constant = name in ("pi", "nan", "inf", "NaN")
    is_class = name[0].isupper() and not name.isupper() and "_" not in name and len(name) > 2
    dotted = (
        name in ("date", "timezone")
        and scene.node
        and isinstance(source.parent(scene.node), ast.Attribute)
    )
    if not (scene.call or constant or is_class or dotted):
        return
    own = [node.name for document in scene.above for node in document.walk(ast.FunctionDef)]
    if near(name, own).names:
        return  # A slip for the notebook's own function is likelier than a library's.
    attribute, doubt = name.replace("NaN", "nan"), _DIFFER.get(name, "")
    if name == "log" and _BASE_TEN.search(scene.prose):
        attribute, doubt = "log10", "The notebook's text suggests base 10. `log` alone is base e."
    elif name == "ln":
        attribute = "log"
    if angles := angles_in_degrees(source, nodes):
        doubt = f"{shown(angles[0])} is taken to be in degrees, and is turned into radians."

    def in_radians(prefix: str) -> list[Change]:
        return [each for angle in angles for each in wrap(source, angle, f"{prefix}radians(")]

    imported = [
        alias.asname or alias.name
        for document in scene.above
        for step in steps_in(document)
        if isinstance(step.statement, ast.Import)
        for alias in step.statement.names
    ]
    owners = [
        m for m in dict.fromkeys(imported) if await scene.evaluate(f"hasattr({m}, {attribute!r})")
    ]
    owners.sort(key=lambda module: module not in ("np", "numpy"))
    homes: list[str] = [] if owners else await scene.probe("exports.exporters", name=attribute)
    if homes[1:] and "typing" in homes:
        homes.remove("typing")  # Its `Counter` and the like are only aliases.
    many = scene.call and scene.call.args and (await scene.describe(scene.call.args[0])).shape
    needs_numpy = not owners and (not homes or (many and homes[0] == "math"))
    if needs_numpy and await scene.evaluate(f"import numpy\nhasattr(numpy, {attribute!r})"):
        module, edit = library(scene, "numpy")
        changes = [source.replace(node, f"{module}.{attribute}") for node in nodes]
        changes += in_radians(f"{module}.")
        yield Suggestion(f"{shown(name)} is NumPy's.", edit, *changes, doubt=doubt)
    for module in owners:
        others = [
            other for other in owners if other != module and {other, module} != {"np", "math"}
        ]
        also = f"{shown(others[0])} has its own {shown(name)}, which may differ." if others else ""
        changes = [source.replace(node, f"{module}.{attribute}") for node in nodes]
        changes += in_radians(f"{module}.")
        cause = f"{shown(name)} needs the name of its module: `{module}.{attribute}`."
        yield Suggestion(cause, *changes, doubt=doubt or also)
    for home in homes[:3]:
        also = (
            f"{shown(homes[1])} has its own {shown(name)}, which may differ." if homes[1:] else ""
        )
        # A plain word such as `scale` is as likely to be a function of the user's own.
        if name.isalpha() and name.islower() and home.startswith(("sklearn", "scipy", "operator")):
            also = also or f"This takes {shown(name)} to be the one in `{home}`, not your own."
        alias = f"{attribute} as {name}" if attribute != name else name
        statement = f"from {home} import {alias}{', radians' * bool(angles)}"
        yield _importing(scene, statement, doubt or also, *in_radians(""))


@repair(
    "TypeError|AttributeError",
    r"'module' object is not callable|module '[\w.]+' has no attr",
    order=28,
)
async def module_for_its_member(scene: Scene) -> Findings:
    """a module imported where something inside it was meant"""
    match scene.node:
        case ast.Attribute(value=ast.Name() as node, attr=wanted):
            test = f"hasattr(inner, {wanted!r})"
        case ast.Call(func=ast.Name() | ast.Attribute() as node):
            wanted, test = "", "callable(inner) and not isinstance(inner, type(__import__('os')))"
        case _:
            return
    module, name = (await scene.describe(node)).name, ast.unparse(node)
    own = module.rpartition(".")[2]
    if await scene.evaluate(f"inner = {name}.{own}\n{test}"):
        cause = f"{shown(name)} is the module here, and what was meant is `{name}.{own}`."
        yield Suggestion(cause, suffix(scene.source, node, f".{own}"))
        return
    for step in bindings(scene, name)[:1]:
        for alias in step.document.walk(ast.alias, step.statement):
            for inner in (_ALIASES.get(name, ""), f"{module}.pyplot", f"{module}.api"):
                fits = wanted and alias.asname == name and inner.startswith(f"{module}.")
                if fits and await scene.evaluate(f"import {inner} as inner\n{test}"):
                    edit = step.replacing(alias, f"{inner} as {name}")
                    yield Suggestion(f"{shown(name)} should be `{inner}`, not `{module}`.", edit)
                    return
    if wanted and wanted in await scene.probe("exports.modules", package=module):
        cause = f"Importing `{module}` does not import `{module}.{wanted}`."
        yield Suggestion(cause, scene.source.add_import(f"import {module}.{wanted}"))


@repair(
    "AttributeError|TypeError",
    r"(?:type object|function|method)\S*.* has no attr|descriptor '",
    order=28,
)
async def member_for_its_module(scene: Scene) -> Findings:
    """a class or function imported where its module was meant"""
    node = scene.call.func if scene.call and scene.error.name == "TypeError" else scene.node
    if not isinstance(node, ast.Attribute) or not isinstance(node.value, ast.Name):
        return
    name, wanted, source = node.value.id, node.attr, scene.source
    for step in bindings(scene, name)[:1]:
        match step.statement:
            case ast.ImportFrom(module=str(module)) if module == name:
                cause = f"{shown(name)} was imported from its module, so it is not the module."
                edit = [] if wanted == name else [source.add_import(f"from {name} import {wanted}")]
                if wanted == name or not bindings(scene, wanted):
                    yield Suggestion(cause, source.replace(node, wanted), *edit)


@repair("AttributeError|ImportError", r"module '([\w.]+)'|from '([\w.]+)'", order=29)
async def own_file_hides_library(scene: Scene) -> Findings:
    """a file of the user's with a library's name"""
    module = (scene.match[1] or scene.match[2]).split(".")[0]
    known = module in sys.stdlib_module_names or module in _WELL_KNOWN
    if known and await scene.evaluate(f"import os\nos.path.isfile('{module}.py')"):
        cause = f"`{module}.py` in this folder is imported in place of the library of that name."
        yield Ask(cause, f"Rename `{module}.py` and restart the kernel. What should it be called?")


@repair("ImportError", r"cannot import name '(\w+)' from '([\w.]+)'", order=70)
async def misspelt_import(scene: Scene) -> Findings:
    """a misspelt or misplaced name in an import"""
    name, module, source = scene.match[1], scene.match[2], scene.source
    if not isinstance(statement := scene.node, ast.ImportFrom):
        return
    offered = await scene.evaluate(f"import {module} as m\ndir(m)") or []
    offered += await scene.probe("exports.modules", package=module)

    def edit(meant: str, cause: str, doubt: str) -> Suggestion:
        nodes = [node for node in source.walk(ast.Name) if node.id == name]
        alias = next(alias for alias in statement.names if alias.name == name)
        changes = [source.replace(alias, source.of(alias).replace(name, meant, 1))]
        return Suggestion(cause, *changes, *(source.replace(n, meant) for n in nodes), doubt=doubt)

    for finding in respell(f"name in `{module}` like", name, near(name, offered), edit):
        yield finding
    for home in await scene.probe("exports.exporters", name=name):
        if home.split(".")[0] == module.split(".")[0] and home != module:
            moved = [ast.unparse(alias) for alias in statement.names if alias.name == name]
            kept = [ast.unparse(alias) for alias in statement.names if alias.name != name]
            lines = [f"from {module} import {', '.join(kept)}"] if kept else []
            text = f"\n{' ' * statement.col_offset}".join(
                [*lines, f"from {home} import {moved[0]}"]
            )
            yield Suggestion(f"{shown(name)} is in `{home}`.", source.replace(statement, text))


@repair("ModuleNotFoundError", r"No module named '([\w.]+)'", order=70)
async def misspelt_module(scene: Scene) -> Findings:
    """a misspelt module, or one in another folder"""
    missing, source = scene.match[1], scene.source
    package, _, name = missing.rpartition(".")
    if not isinstance(statement := scene.node, ast.Import | ast.ImportFrom):
        return
    text = source.of(statement)
    if missing in _WELL_KNOWN:
        return

    def edit(meant: str, cause: str, doubt: str) -> Suggestion:
        new = text.replace(missing, f"{package}.{meant}".lstrip("."), 1)
        return Suggestion(cause, source.replace(statement, new), doubt=doubt)

    for place in await scene.probe("folders.find", wanted=f"{name}.py") if not package else ():
        folder, _, file = place.rpartition("/")
        if file == f"{name}.py" and folder:
            code = f'import sys\nsys.path.append("{folder}")'
            cause = f"`{name}.py` is in {shown(folder)}, where Python does not look."
            doubt = f"This takes {shown(place)} to be the module that was meant."
            yield Suggestion(cause, source.insert_before(statement, code), doubt=doubt)
    installed = await scene.probe("exports.modules", package=package)
    for finding in respell("module", name, near(name, installed), edit):
        yield finding


@repair(
    "ModuleNotFoundError|ImportError",
    r"No module named '(\w+)'|optional dependency '(\w+)'|`Import (\w+)` failed",
    order=80,
)
async def package_not_installed(scene: Scene) -> Findings:
    """a package that is not installed"""
    module = scene.match[1] or scene.match[2] or scene.match[3]
    cause = f"{shown(module)} is not installed for this kernel."
    if module in _WELL_KNOWN:
        yield Suggestion(cause, new_cell=f"%pip install {_DISTRIBUTIONS.get(module, module)}")
    else:
        yield Ask(cause, f"Which package provides {shown(module)}, or where is its file?")
