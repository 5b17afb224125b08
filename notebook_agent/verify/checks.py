"""Every check, in one list for each moment. To add one, write a function and name it here."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

from ..proposal import Concern
from . import state
from .change import Change
from .trial import Trial

DODGES: list[Callable[[Change], Iterable[Concern]]] = []
DOUBTS: list[Callable[[Change], Iterable[Concern]]] = []
OF_STATE: list[Callable[[Trial], Iterable[Concern]]] = [
    state.spoiled,
    state.repeats,
    state.departures,
    state.orphans,
    state.unreproduced,
]


def dodges(changes: Sequence[Change]) -> Iterator[Concern]:
    return (found for check in DODGES for change in changes for found in check(change))


def doubts(changes: Sequence[Change]) -> Iterator[Concern]:
    return (found for check in DOUBTS for change in changes for found in check(change))
