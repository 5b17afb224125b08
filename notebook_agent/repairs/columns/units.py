"""A column that is there in another unit."""

from __future__ import annotations

from ..findings import Ask, Findings, Suggestion
from ..nodes import literal, root, shown
from ..plugin import repair
from ..scene import Scene
from ..spelling import words
from ..tables import labels_of
from .missing import ERRORS, MESSAGES, missing_label

_MEASURES: tuple[dict[str, float], ...] = (
    {"mg": 1e-6, "g grams": 1e-3, "kg kgs": 1, "tonnes": 1e3}
    | {"lb lbs pounds": 0.45359237, "oz ounces": 0.028349523125},
    {"mm": 1e-3, "cm": 0.01, "m metres meters": 1, "km": 1e3}
    | {"in inch inches": 0.0254, "ft feet": 0.3048, "yd yards": 0.9144, "mi miles": 1609.344},
    {"ml": 1e-3, "cl": 0.01, "dl": 0.1, "l litres liters": 1},
    {"ms": 1e-3, "s sec secs seconds": 1, "min mins minutes": 60, "h hr hrs hours": 3600}
    | {"days": 86400},
    {"kmh kph": 1, "mph": 1.609344, "knots": 1.852, "mps": 3.6},
    {"wh": 1, "kwh": 1e3, "mwh": 1e6, "gwh": 1e9},
    {"w watts": 1, "kw": 1e3, "mw": 1e6, "gw": 1e9},
    {"kj": 1, "kcal": 4.184},
    {"pa": 1, "hpa mbar": 100, "kpa": 1e3, "bar": 1e5, "psi": 6894.757293168},
)
_UNITS = {
    name: (measure, size)
    for measure, sizes in enumerate(_MEASURES)
    for names, size in sizes.items()
    for name in names.split()
}
_DEGREES = {"celsius": "c", "degc": "c", "fahrenheit": "f", "degf": "f", "kelvin": "k"}
_TEMPERATURES = {
    "fc": "({} - 32) * 5 / 9",
    "cf": "{} * 9 / 5 + 32",
    "kc": "{} - 273.15",
    "ck": "{} + 273.15",
}
# With these in a name, the plain factor or offset is not the right one.
_NOT_PLAIN = {"sq", "square", "cu", "cubic", "log", "var", "variance"}
_RATES = {"price", "cost", "rate", "fee", "wage", "pay", "usd", "eur", "gbp"}
_SPANS = {"diff", "delta", "change", "anomaly", "range", "rise", "drop", "std", "sd", "error"}


def _formula(wanted: list[str], held: list[str]) -> str:
    """From one name's values to the other's, if they differ in nothing but a unit."""
    pairs = enumerate(zip(wanted, held, strict=False))
    places = [at for at, (ours, theirs) in pairs if ours != theirs]
    if len(wanted) != len(held) or len(places) != 1 or _NOT_PLAIN & set(wanted):
        return ""
    (at,) = places
    new, old = wanted[at], held[at]
    if new in _DEGREES or old in _DEGREES or any(word.startswith("temp") for word in wanted):
        scales = _DEGREES.get(old, old) + _DEGREES.get(new, new)
        return "" if _SPANS & set(wanted) else _TEMPERATURES.get(scales, "")
    if new not in _UNITS or old not in _UNITS or _UNITS[new][0] != _UNITS[old][0]:
        return ""
    factor = _UNITS[old][1] / _UNITS[new][1]
    if at and (wanted[at - 1] == "per" or wanted[at - 1] in _UNITS.keys() - {"in", "min"}):
        factor = 1 / factor
    elif _RATES & set(wanted):
        return ""
    if factor == 1:
        return "{}"
    return "{} " + min(f"* {factor:.12g}", f"/ {1 / factor:.12g}", key=len)


@repair(ERRORS, MESSAGES, order=68)
async def column_in_another_unit(scene: Scene) -> Findings:
    """a column whose name differs only in its unit"""
    missing = await missing_label(scene)
    if not missing or not isinstance(label := missing.label, str) or not scene.node:
        return
    table = root(missing.table)
    labels = await labels_of(scene, table) if table else None
    if not labels or labels.kind != "frame":
        return
    choices = []
    for name in (name for name in labels.names if name in missing.labels.names):
        column, formula = f"{table}[{literal(name)}]", _formula(words(label), words(name))
        if formula and await scene.evaluate(f"{column}.dtype.kind in 'iuf'"):
            code = formula.format(column)
            line = scene.source.insert_before(scene.node, f"{table}[{literal(label)}] = {code}")
            cause = f"There is no column {shown(label)}, but {shown(name)} has it in another unit."
            choices.append(Suggestion(cause, line, label=shown(code)))
    if len(choices) == 1:
        (only,) = choices
        only.doubt = f"{shown(label)} is worked out as {only.label}, going by the names."
        yield only
    elif choices:
        yield Ask(f"There is no column {shown(label)}.", "Which should be converted?", *choices)
