"""Prints the public names and signatures of the libraries on the path, as JSON.

It also runs under the old interpreters, Python 2.7 included.
"""

import importlib
import inspect
import json
import sys
import warnings

MODULES = """
pandas pandas.api.types pandas.plotting pandas.tools.plotting pandas.tseries.offsets pandas.io.json
pandas.testing pandas.errors pandas.tseries.holiday
numpy numpy.random numpy.linalg numpy.fft
matplotlib matplotlib.pyplot matplotlib.cm matplotlib.colors matplotlib.mlab matplotlib.dates
matplotlib.ticker matplotlib.patches matplotlib.animation matplotlib.image matplotlib.style
seaborn statsmodels.api statsmodels.formula.api statsmodels.tsa.api statsmodels.tsa.stattools
statsmodels.tsa.seasonal statsmodels.tsa.arima_model statsmodels.tsa.ar_model
statsmodels.tsa.holtwinters statsmodels.graphics.tsaplots statsmodels.stats.api
IPython.display IPython.core.display
""".split()  # noqa: SIM905
MODULES += [
    "scipy." + name
    for name in "misc stats signal integrate interpolate optimize linalg ndimage special sparse "  # noqa: SIM905
    "sparse.linalg spatial spatial.distance cluster.hierarchy cluster.vq fftpack io".split()
]
MODULES += [
    "sklearn." + name
    for name in "base calibration cluster compose covariance cross_decomposition cross_validation "  # noqa: SIM905
    "datasets decomposition discriminant_analysis dummy ensemble feature_extraction "
    "feature_extraction.text feature_selection gaussian_process grid_search impute inspection "
    "kernel_ridge learning_curve linear_model manifold metrics metrics.pairwise mixture "
    "model_selection multiclass naive_bayes neighbors neural_network pipeline preprocessing "
    "semi_supervised svm tree utils".split()
]
# Classes whose methods notebooks call. For the others, only the constructor is listed.
CLASSES = """
pandas.DataFrame pandas.Series pandas.Index pandas.MultiIndex pandas.DatetimeIndex pandas.Timestamp
pandas.Categorical pandas.ExcelWriter pandas.core.groupby.DataFrameGroupBy
pandas.core.groupby.SeriesGroupBy pandas.core.strings.StringMethods pandas.core.window.Rolling
pandas.core.resample.Resampler pandas.io.formats.style.Styler numpy.ndarray matplotlib.axes.Axes
matplotlib.figure.Figure matplotlib.axis.Axis matplotlib.colorbar.Colorbar matplotlib.legend.Legend
mpl_toolkits.mplot3d.Axes3D seaborn.FacetGrid seaborn.JointGrid scipy.sparse.csr_matrix
""".split()  # noqa: SIM905
ELSEWHERE = {"pandas.core.strings.StringMethods": "pandas.core.strings.accessor.StringMethods"}


def literal(value):
    """The default as source, or `?` where it is not a plain literal."""
    if isinstance(value, type(u"")):  # fmt: skip # noqa: UP003, UP025
        value = str(value)
    plain = value is None or type(value) in (bool, int, float, str)
    return repr(value) if plain and value == value else "?"


def parameters(function):
    """`name`, `name=default`, `*` before keyword-only ones, `*args` and `**`. None if unknown."""
    try:
        if sys.version_info[0] == 2:  # noqa: UP036
            spec = inspect.getargspec(function.__init__ if inspect.isclass(function) else function)
            defaults = dict(zip(spec.args[::-1], (spec.defaults or ())[::-1]))  # noqa: B905
            found = [n + "=" + literal(defaults[n]) if n in defaults else n for n in spec.args]
            found += ["*args"] * bool(spec.varargs) + ["**"] * bool(spec.keywords)
        else:
            found = []
            for p in inspect.signature(function).parameters.values():
                if p.kind == p.KEYWORD_ONLY and "*" not in found and "*args" not in found:
                    found.append("*")
                starred = {p.VAR_POSITIONAL: "*args", p.VAR_KEYWORD: "**"}.get(p.kind)
                default = "" if p.default is p.empty else "=" + literal(p.default)
                found.append(starred or p.name + default)
    except Exception:
        return None
    return [name for name in found if name not in ("self", "cls")]


def load(dotted):
    try:
        return importlib.import_module(dotted)
    except Exception:
        parent, _, name = dotted.rpartition(".")
        return getattr(load(parent), name, None) if parent else None


def surface():
    found = {}
    for dotted in MODULES + CLASSES:
        owner = load(dotted) or load(ELSEWHERE.get(dotted, "-"))
        for name in dir(owner) if owner else ():
            try:
                value = getattr(owner, name)
            except Exception:
                value = None
            home = str(getattr(value, "__module__", None) or dotted).split(".")[0]
            borrowed = home != dotted.split(".")[0] and dotted in MODULES
            if not (name.startswith("_") or inspect.ismodule(value) or borrowed):
                found[dotted + "." + name] = parameters(value) if callable(value) else None
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    json.dump(surface(), sys.stdout)
