"""The probes that start watching and report, and the calls that rewritten code makes."""

from __future__ import annotations

import builtins
import contextlib
import warnings
import weakref
from collections import defaultdict
from typing import Any

from ..host import namespace, shell
from . import columns, dates, files, gaps, joins, numbers, operands, plain, rewrite, texts
from .seen import SUMMARIES, WATCHERS, Finding, Seen, Site

# Importing registers them.
_FAMILIES = (dates, files, gaps, joins, numbers, operands, plain, texts)
_MOST_HITS = 2000
_MOST_TABLES = 3


class _Key:
    def __getitem__(self, key: Any) -> Any:
        return key


class _Taps:
    def __init__(self) -> None:
        self.sites: list[Site] = []
        self.active: list[bool] = []
        self.key = _Key()
        self.counts: dict[int, list[int]] = defaultdict(lambda: [0, 0, 0])
        self.found: dict[tuple[int | None, str], Finding] = {}
        self.failures: list[str] = []

    def note(self, index: int, slot: int | str, value: Any) -> Any:
        self.sites[index].slots[slot] = value
        return value

    def note_copy(self, index: int, value: Any) -> Any:
        """For a call that works in place. pandas counts references to warn of chained ones."""
        site = self.sites[index]
        if (columns.is_frame(value) or columns.is_series(value)) and site.tables < _MOST_TABLES:
            site.slots.update(
                {".owner": value.copy(deep=value.size < 5e6), ".self": weakref.ref(value)}
            )
        return value

    def gate(self, number: int, value: Any) -> Any:
        """Counts true, false, and false because there was no value."""
        with contextlib.suppress(Exception):
            self.counts[number][0 if value else 1] += 1
            self.counts[number][2] += value is None
        return value

    def count(self, number: int, moment: int) -> None:
        """Counts entering a block, reaching the end of a `with`, and entering a handler."""
        self.counts[number][moment] += 1

    def done(self, index: int, result: Any, *_: Any) -> Any:
        site = self.sites[index]
        slots, site.slots = site.slots, {}
        seen = Seen(site, slots, slots[".self"]() if ".self" in slots else result)
        for child in site.children.values():
            child.last = None
        site.last = seen if site.is_child else None
        site.hits += 1
        site.tables += hasattr(type(seen.subject), "shape") or type(seen.subject) is list
        self.active[index] = site.hits < _MOST_HITS and site.tables < _MOST_TABLES
        for flag, names, watch in WATCHERS:
            if flag in site.flags and (not names or site.name in names):
                self._ask(site, watch, seen)
        self.absolve(result)
        return result

    def absolve(self, value: Any) -> None:
        for key, finding in list(self.found.items()):
            with contextlib.suppress(Exception):
                if finding.unless and finding.unless(value):
                    del self.found[key]

    def _ask(self, site: Site, watch: Any, about: Any) -> None:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                for finding in watch(about):
                    self.found.setdefault((site.id, finding.kind), finding)
        except Exception as error:  # Watching must never change what the code does.
            self.failures.append(f"{watch.__name__}: {type(error).__name__}: {error}")

    def summarise(self) -> None:
        for site in self.sites:
            for summary in SUMMARIES if site.kept else ():
                self._ask(site, summary, site)


_taps = _Taps()


def start(specs: list[dict[str, Any]]) -> None:
    """Watch these expressions in every cell that this shadow runs from now on."""
    setattr(builtins, rewrite.TAPS, _taps)
    shell().ast_transformers.append(rewrite.Rewriter(specs, _taps.sites, _taps.active))


def report(names: list[str]) -> dict[str, Any]:
    """What the watchers found. `names` are variables that may show it was put right later."""
    _taps.summarise()
    for name in names:
        _taps.absolve(namespace().get(name))
    findings = [[key[0], *finding[:3]] for key, finding in _taps.found.items()]
    return {"findings": findings, "counts": list(_taps.counts.items()), "failures": _taps.failures}
