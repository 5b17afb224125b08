"""How a column of text spells its numbers."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from ..nodes import listed, literal, shown
from ..spelling import words
from .markers import MISSING, ZERO, said_to_be

_NUMERAL = re.compile(
    r"(?P<open>\()?\s*(?P<sign>[-−–+])?\s*(?P<unit>[A-Z]{0,2}[$€£¥₹₩₽₺₪]|[A-Z]{3}\s|Rs\.?"
    r"|kr\.?)?\s*"
    r"(?P<inner>\()?(?P<late>[-−–])?(?P<digits>\.?\d(?:[\d.,'’]|\s(?=\d{3}\b))*)(?:[eE][-+]?\d+)?"
    r"(?P<suffix>\s*(?:[^\W\d]|[%$€£¥₹°²³/])[^\d()]{0,11}?)?(?P<minus>-)?\s*(?P<close>\))?"
)
_BLANKS = {"", "na", "n/a", "n.a.", "nan", "null", "missing", "unknown", "?", "#n/a", "..", "."}
_UNSURE_BLANKS = {"-", "--", "–", "—", "none", "nd", "n.d.", "x", "*", ":", "...", "err", "error"}
_POWERS = {"k": 3, "K": 3, "M": 6, "mn": 6, "million": 6, "B": 9, "bn": 9, "billion": 9}
_SCALES = {"m", "k", "b", "t", "mm", "mio", "mil", "mrd", "tsd", "thousand", "million", "billion"}
_SCALES |= {"trillion", "lakh", "crore", "dozen", "cent", "c", "p"}
_CURRENCIES_AFTER = {"€", "$", "£", "¥", "₹", "usd", "eur", "gbp", "chf"}
_SIGNS = {"cr", "dr", "w", "e", "n"}
"""Credit and debit, and the points of the compass."""
_UNITS = (
    {"mg": -3, "g": 0, "kg": 3, "t": 6},
    {"ml": -3, "cl": -2, "dl": -1, "l": 0},
    {"mm": -3, "cm": -2, "m": 0, "km": 3},
    {"w": 0, "kw": 3, "mw": 6},
    {"wh": 0, "kwh": 3, "mwh": 6},
    {"ms": -3, "s": 0},
    {"kb": 3, "mb": 6, "gb": 9, "tb": 12},
)
_OTHER_UNITS = {"lb", "lbs", "oz", "mi", "miles", "ft", "in"}
_OTHER_UNITS |= {"min", "h", "hr", "hrs", "mph", "km/h"}


@dataclass
class Reading:
    """Replacements, in order, after which `float` reads every value."""

    removed: list[str] = field(default_factory=list)
    replaced: list[tuple[str, str]] = field(default_factory=list)
    blanks: list[str] = field(default_factory=list)
    """Values that stand for no value."""
    zeros: list[str] = field(default_factory=list)
    """Values that the notebook's text says stand for zero."""
    unreadable: list[str] = field(default_factory=list)
    percent: bool = False
    trailing_minus: bool = False
    whole: bool = True
    doubts: list[str] = field(default_factory=list)

    def number(self, text: str) -> float:
        for old, new in (*self.replaced, *((mark, "") for mark in self.removed)):
            text = text.replace(old, new)
        return float(re.sub(r"^(.*)-$", r"-\1", text) if self.trailing_minus else text)

    def for_column(self) -> str:
        """The methods to put after a pandas column."""
        markers = dict.fromkeys(self.blanks) | dict.fromkeys(self.zeros, "0")
        code = f".replace({literal(markers)})" if markers else ""
        for old, new in self.replaced:
            code += f".str.replace({literal(old)}, {literal(new)}{_no_regex(old)})"
        if len(self.removed) == 1:
            code += f'.str.replace({literal(self.removed[0])}, ""{_no_regex(self.removed[0])})'
        elif self.removed:
            code += f'.str.replace({literal("[" + "".join(self.removed) + "]")}, "", regex=True)'
        return code + r'.str.replace(r"^(.*)-$", r"-\1", regex=True)' * self.trailing_minus

    def note_percent(self, scaled: bool = False) -> None:
        if self.percent:
            value = "0.5" if scaled else "50"
            self.doubts.append(f"50% becomes {value}: check that the code expects that.")

    def for_string(self) -> str:
        pairs = (*self.replaced, *((mark, "") for mark in self.removed))
        return "".join(f".replace({literal(old)}, {literal(new)})" for old, new in pairs)


def _no_regex(text: str) -> str:
    return ", regex=False" if re.search(r"[.$()*+?]", text) else ""


def read(
    values: Sequence[str], name: str = "", prose: str = "", removed: Collection[str] = ()
) -> Reading | None:
    """None if most of the values are not numbers.

    `name` may tell the unit that is wanted, and `prose` what a marker stands for. `removed`
    are the units that the code has already taken off.
    """
    reading, parts = Reading(), {}
    markers = [text.strip() for text in values if not re.search(r"\d", text)][:20] if prose else []
    for text in values:
        told = prose if text.strip() in markers else ""
        found, plain = _NUMERAL.fullmatch(text.strip()), text.strip().casefold()
        if found and bool(found["open"] or found["inner"]) == bool(found["close"]):
            parts[text] = found
        elif said := said_to_be(ZERO, text.strip(), markers, told):
            reading.zeros.append(text)
            reading.doubts.append(f"{shown(text)} counts as 0, going by the words “{said[:200]}”")
        elif plain in _BLANKS | _UNSURE_BLANKS:
            reading.blanks.append(text)
        elif said := said_to_be(MISSING, text.strip(), markers, told):
            reading.blanks.append(text)
            reading.doubts.append(f"{shown(text)} is missing, going by the words “{said[:200]}”")
        else:
            reading.unreadable.append(text)
    if len(parts) < max(len(reading.unreadable), 1):
        return None
    if unsure := [text for text in reading.blanks if text.strip().casefold() in _UNSURE_BLANKS]:
        reading.doubts.append(f"{listed(unsure)} is taken as missing, but it could mean zero.")
    if not _second_unit(reading, parts, removed):
        _units(reading, parts, name)
    _marks(reading, [found["digits"] for found in parts.values()])
    if all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text.strip()) for text in parts):
        example = shown(next(iter(parts)))
        reading.doubts.append(f"The comma in {example} is taken to mark thousands, not decimals.")
    if any(found["close"] for found in parts.values()):
        reading.replaced.append(("(", "-"))
        reading.removed.append(")")
    reading.trailing_minus = any(found["minus"] for found in parts.values())
    reading.replaced += [(dash, "-") for dash in "−–" if any(dash in text for text in parts)]
    inner = [space for text in parts for space in re.findall(r"\s", text.strip())]
    for text in parts:
        if not _is_read(reading, text):
            reading.removed += sorted(set(inner) - set(reading.removed))
        if not _is_read(reading, text):
            reading.unreadable.append(text)
        elif reading.number(text) % 1:
            reading.whole = False
    return reading


def is_unit(word: str) -> bool:
    return word in _OTHER_UNITS or any(word in family for family in _UNITS)


def _is_read(reading: Reading, text: str) -> bool:
    try:
        reading.number(text)
    except ValueError:
        return False
    return True


def _second_unit(
    reading: Reading, parts: dict[str, re.Match[str]], removed: Collection[str]
) -> bool:
    """Convert what is still written with a unit to the one that the code took off the rest."""
    written = {found["suffix"]: text for text, found in parts.items() if found["suffix"]}
    units = {s: s.strip().casefold() for s in sorted(written, key=len, reverse=True)}
    if not removed or set(units.values()) <= {*removed, *(f"{unit}s" for unit in removed), "s"}:
        return False
    unit, *others = removed
    family = next((known for known in _UNITS if unit in known), {})
    # Taking `g` off has left the `k` of `kg`.
    units = {s: left if left in family else left + unit for s, left in units.items()}
    if not others and set(units.values()) <= family.keys():
        reading.replaced += [(s, f"e{family[each] - family[unit]}") for s, each in units.items()]
        given = listed(dict.fromkeys(units.values()))
        reading.doubts.append(f"The values in {given} are converted to {unit}, like the rest.")
    else:
        reading.unreadable += written.values()
    return True


def _units(reading: Reading, parts: dict[str, re.Match[str]], name: str) -> None:
    currencies = {found["unit"].strip() for found in parts.values() if found["unit"]}
    suffixes = Counter(found["suffix"] or "" for found in parts.values())
    kinds = {suffix.strip().casefold().removesuffix("s") or suffix.strip() for suffix in suffixes}
    if len(currencies | (kinds & _CURRENCIES_AFTER) - {c.casefold() for c in currencies}) > 1:
        examples = {(found["unit"], found["suffix"]): text for text, found in parts.items()}
        reading.unreadable += examples.values()
        return
    written = sorted(filter(None, suffixes), key=len, reverse=True)
    units = {suffix: suffix.strip().casefold() for suffix in written}
    family = next((known for known in _UNITS if set(units.values()) <= known.keys()), None)
    named = [word for word in words(name) if word in (family or ())]
    if written and all(suffix.strip() in _POWERS for suffix in written):
        reading.replaced += [(suffix, f"e{_POWERS[suffix.strip()]}") for suffix in written]
        if len(suffixes) == 1:
            reading.doubts.append(
                f"{shown(written[0].strip())} is taken as a multiplier, not a unit."
            )
    elif written and family and len({*units.values(), *named[:1]}) > 1:
        unit = named[0] if named else max(units.values(), key=lambda each: family[each])
        powers = {suffix: family[units[suffix]] - family[unit] for suffix in written}
        reading.replaced += [(suffix, f"e{n}" if n else "") for suffix, n in powers.items()]
        given = listed(dict.fromkeys(units.values()))
        reading.doubts.append(f"The values are in {given}, and are converted to {unit}.")
    elif len(kinds - {""}) > 1:
        reading.unreadable += list(
            {found["suffix"]: text for text, found in parts.items()}.values()
        )
    elif written:
        reading.percent = "%" in kinds
        reading.replaced += [(suffix, "") for suffix in written]
        if kinds & (_SCALES | _SIGNS) or ("" in suffixes and not kinds & _CURRENCIES_AFTER):
            reading.doubts.append(
                f"{shown(written[0].strip())} is dropped, as if it did not change the value."
            )
    for currency in sorted(currencies):
        if len(currency) == 1:
            reading.removed.append(currency)
        else:
            reading.replaced.append((currency, ""))


def _marks(reading: Reading, numbers: list[str]) -> None:
    """Tell the decimal mark from the one between thousands, by what every value allows."""
    reading.removed += sorted({mark for text in numbers for mark in re.findall(r"['’\s]", text)})
    numbers = [re.sub(r"['’\s]", "", text) for text in numbers]
    english = all(
        re.fullmatch(r"(?:[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}|\d*)(?:\.\d*)?", n) for n in numbers
    )
    other = all(re.fullmatch(r"(?:[1-9]\d{0,2}(?:\.\d{3})+|\d*)(?:,\d*)?", n) for n in numbers)
    has = {mark for mark in ",." if any(mark in text for text in numbers)}
    if english and other and "." in has:
        example = next(text for text in numbers if "." in text)
        reading.doubts.append(f"The stop in {shown(example)} is taken as a decimal point.")
    if other and not english:
        reading.replaced += [(old, new) for old, new in ((".", ""), (",", ".")) if old in has]
    elif english:
        reading.removed += has & {","}
    elif all(re.fullmatch(r"\d*[.,]?\d{1,2}|\d+", text) for text in numbers):
        reading.replaced.append((",", "."))
    else:
        reading.unreadable += [text for text in numbers if "," in text][:2]
