"""Which of the names that exist was meant, and how sure that is."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from rapidfuzz.distance import OSA

from ..verify.names import look_alike
from .findings import Ask, Suggestion
from .nodes import listed, shown

# Cyrillic and Greek letters that look like Latin ones.
_LOOKALIKES = str.maketrans("аеорсухіοκ", "aeopcyxiok")
_SOUND_ALIKE = ("aeiouy", "sz", "cs", "ck")
_OPPOSITE = re.compile(r"(?:un|non|not|in|ex|fe|pre|post|sub)")


class Near(NamedTuple):
    names: list[str]
    sure: bool = False


def words(name: str) -> list[str]:
    """The words of a name, with no case, accents or invisible characters."""
    plain = unicodedata.normalize("NFKC", name)
    plain = "".join(c for c in plain if unicodedata.category(c) != "Cf")
    plain = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).casefold().translate(_LOOKALIKES)
    plain = re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", plain))
    parts = re.split(r"[\s_\-.,:;/()\[\]'\"’]+", unicodedata.normalize("NFC", plain))
    return [part for part in parts if part]


# Words that are one slip from another word, and so may be meant as they are.
_CONFUSABLE = """
    angel/angle breath/breadth casual/causal cause/clause complaint/compliant contact/contract
    cost/coast count/county county/country desert/dessert diary/dairy even/event exits/exists
    filed/field heat/heart later/latter lose/loose marital/martial media/median mode/model
    patent/patient plan/plant plant/planet ratio/ration sales/scales sever/server stain/strain
    star/start steam/stream tied/tired tread/thread trial/trail
"""
_REAL_PAIRS = {frozenset(pair.split("/")) for pair in _CONFUSABLE.split()}


def fold(name: str) -> str:
    """Equal for two ways of writing one name. Marks that carry meaning are kept."""
    name = name.strip()
    # A stop tells `PM2.5` from `PM25`, and a sign tells `-1` from `1` and `A-` from `A`.
    marks = re.findall(r"^-\d|\d[.,]\d|(?<=\w)-$", name)
    # `1-2` is not `12`, but `2024-01` is `202401`.
    if not re.search(r"(?:19|20)\d\d", name):
        marks += ["_" for _ in re.finditer(r"(?<=\d)[\s_\-:/]+(?=\d)", name)]
    return "".join(words(name)) + "".join(marks)


def near(name: str, options: Iterable[str]) -> Near:
    """The best of the options that could be this name, mistyped."""
    options = [option for option in dict.fromkeys(options) if option != name]
    wanted = fold(name)
    folded = {option: fold(option) for option in options}
    if same := [option for option in options if folded[option] == wanted]:
        return Near(same, len(same) == 1 and len(wanted) > 1)
    if twins := [each for each in options if len(wanted) > 2 and look_alike(wanted, folded[each])]:
        # Beside `mode2`, `mode1` is no slip for `model`.
        stem = re.sub(r"\d+", "#", wanted)
        is_numbered = any(re.sub(r"\d+", "#", text) == stem for text in folded.values())
        return Near(twins, len(twins) == 1 and len(wanted) > 5 and not is_numbered)
    limit = 2 if len(wanted) >= 7 else 1
    distances = {
        option: distance
        for option, text in folded.items()
        if (distance := OSA.distance(wanted, text, score_cutoff=limit)) <= limit
        and _could_be_slip(name, option)
    }
    least = min(distances.values(), default=0)
    best = [option for option, distance in distances.items() if distance == least]
    alone = len(distances) == 1 and not set(related(name, options)) - set(best)
    sure = alone and least == 1 and _is_plain_slip(wanted, folded[best[0]])
    return Near(best, sure and frozenset(words(name)) ^ set(words(best[0])) not in _REAL_PAIRS)


def _could_be_slip(name: str, option: str) -> bool:
    """Another number, unit or short tag means another thing: `q1`, `weight_g`, `temp_max`."""
    if re.findall(r"\d+", name) != re.findall(r"\d+", option):
        return False
    ours, theirs = words(name), words(option)
    left = "".join(word for word in ours if word not in theirs)
    right = "".join(word for word in theirs if word not in ours)
    short, long = sorted((left, right), key=len)
    if long.endswith(short) and _OPPOSITE.fullmatch(long.removesuffix(short)):
        return False
    if len(left) == len(right) > 2 and sorted(left) == sorted(right):
        return True
    if not long.isascii():
        return len(short) >= 2
    return len(long) >= 4 and OSA.distance(left, right) <= (2 if len(long) >= 7 else 1)


def _is_plain_slip(typed: str, meant: str) -> bool:
    """One letter for another often makes a different word, as `height` does of `weight`."""
    if typed[0] != meant[0] or max(len(typed), len(meant)) < 5:
        return False
    if len(typed) != len(meant) or sorted(typed) == sorted(meant):
        return True
    pair = next({a, b} for a, b in zip(typed, meant, strict=True) if a != b)
    return len(typed) >= 7 and any(pair <= set(group) for group in _SOUND_ALIKE)


def related(name: str, options: Iterable[str]) -> list[str]:
    """The options that are this name with more words, the words in another order, or shortened."""
    ours = words(name)

    def covers(theirs: list[str]) -> bool:
        return all(any(_stands_for(word, other) for other in theirs) for word in ours)

    return [option for option in options if ours and option != name and covers(words(option))]


def _stands_for(first: str, second: str) -> bool:
    short, long = sorted((first, second), key=len)
    if short == long or len(short) < 3 or short[0] != long[0] or short.isdigit():
        return short == long
    letters = iter(long)
    consonants = not set(short[1:]) & set("aeiou")
    return long.startswith(short) or (consonants and all(letter in letters for letter in short))


def respell(
    what: str, name: str, found: Near, edit: Callable[[str, str, str], Suggestion]
) -> Iterator[Suggestion | Ask]:
    """One match is suggested, and several are asked about. `edit` takes (name, cause, doubt)."""
    if len(found.names) == 1:
        meant = found.names[0]
        cause = f"There is no {what} {shown(name)}, but there is {shown(meant)}."
        yield edit(meant, cause, "" if found.sure else _only_the_closest(name, meant))
    elif found.names:
        cause = f"There is no {what} {shown(name)}."
        choices = [edit(meant, cause, "") for meant in found.names[:6]]
        for choice, meant in zip(choices, found.names, strict=False):
            choice.label = shown(meant)
        yield Ask(cause, f"Did you mean {listed(found.names, 'or')}?", *choices)


def _only_the_closest(name: str, meant: str) -> str:
    doubt = f"{shown(meant)} is the closest name to {shown(name)}, but it may be another thing."
    ours, theirs = words(name), words(meant)
    more = max(len(theirs) - len(ours), 0)
    if extra := [word for word in theirs if word not in ours][:more]:
        doubt += f" It adds {listed(extra)}, which may mean another unit, period or measure."
    return doubt
