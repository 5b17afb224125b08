"""Whether a cell gives the values that its author saved, whatever the formatting."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

# What differs between releases, or between runs, without the values differing.
_NOISE = re.compile(
    r"<[^<>\n]*(?:0x\w+|Figure|Axes|matplotlib|seaborn)[^\n]*>|Text\(.*\)|dtype[:=] ?[^\s,)]+"
    r"|np\.\w+(?=\()|\[\d+ rows x \d+ columns\]|(?:Length|Freq|freq)[:=] ?[^\s,)]+|\bu(?=['\"])"
    r"|^\w+\(\w+=(?:.|\n )*\)$|^[A-Z]\w+\(\)$|.*(?:per loop|Wall time|CPU times|memory usage).*",
    re.MULTILINE,
)
_NUMBER = re.compile(r"(?<![\w.])-?\d+\.?\d*(?:e[+-]?\d+)?")


def text_of(outputs: Iterable[dict[str, Any]]) -> str:
    parts = [
        output["text"] if output.get("name") == "stdout" else output["data"].get("text/plain", "")
        for output in outputs
        if output.get("name") == "stdout" or "data" in output
    ]
    return "\n".join(parts)


def agreement(saved: str, output: str) -> str:
    """`agrees`, `differs`, or `no values` where either shows only pictures and objects."""
    if re.search(r"\w", _NOISE.sub("", saved)) and output.strip() in ("", "[]", "{}"):
        return "differs"
    saved, output = _NOISE.sub("", saved), _NOISE.sub("", output)
    old, new = _NUMBER.findall(saved), _NUMBER.findall(output)
    if not (old or new):
        old, new = re.findall(r"\w+", saved), re.findall(r"\w+", output)
    if not (saved.strip(" \n[],()") and output.strip(" \n[],()")):
        return "no values"
    if "\\\n" in saved + output:
        # A wide table is wrapped at other columns, which repeats its labels and changes the order.
        fewer, more = sorted((set(old), set(new)), key=len)
        agrees = all(a in more or any(_same(a, b) for b in more) for a in fewer)
    elif "..." in saved + output:
        # A long table is cut to another size, so the shorter must be found in the longer, in order.
        shorter, longer = sorted((old, new), key=len)
        rest = iter(longer)
        agrees = bool(shorter) and all(any(_same(a, b) for b in rest) for a in shorter)
    else:
        agrees = len(old) == len(new) and all(map(_same, old, new))
    return "agrees" if agrees else "differs"


def _same(first: str, second: str) -> bool:
    """To the digits that both show."""
    if first == second or not (_NUMBER.fullmatch(first) and _NUMBER.fullmatch(second)):
        return first == second
    if first.lstrip("-").isdigit() or second.lstrip("-").isdigit():
        return float(first) == float(second)
    return abs(float(first) - float(second)) <= max(map(_rounding, (first, second)))


def _rounding(number: str) -> float:
    digits, _, exponent = number.partition("e")
    places = len(digits.partition(".")[2])
    shown = 0.5 * 10.0 ** (int(exponent or 0) - places) if places > 1 else 0.0
    return max(shown, 1e-9 * abs(float(number)))
