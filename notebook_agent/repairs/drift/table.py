"""The migration table: reading the files in `rules/`, and finding the rules for an error."""

from __future__ import annotations

import itertools
import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.resources import files

from ...errors import BadInput

VERSION = 1
_CHOICES = re.compile(r"\{([^{}]*\|[^{}]*)\}")
_VARIABLE = re.compile(r"\$\w+")
_DOTTED = re.compile(r"[A-Za-z_]\w*(\.\w+)*")
_TEXTS = ("eg", "if", "error", "doubt", "unless", "unless-given")
_FLAGS = ("anywhere", "reading", "late", "only-returns")

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Rule:
    place: str
    """File and line. The rules that one line expands to share it."""
    release: str
    """By this release, the old form had stopped working."""
    kind: str
    """`code` matches syntax. `string` and `line` match a pattern in a literal or a line."""
    old: str
    new: str
    options: dict[str, str] = field(default_factory=dict, compare=False)

    @property
    def is_name(self) -> bool:
        """Whether it only gives one dotted name for another."""
        return bool(_DOTTED.fullmatch(self.old) and _DOTTED.fullmatch(self.new))

    def note_use(self) -> None:
        _log.debug("Using the rule at %s", self.place)

    @property
    def clues(self) -> set[str]:
        """The words that it changes. Without an `error` line, the error must name one."""
        head = self.old.partition("(")[0]
        old, new = (_VARIABLE.sub("", text) for text in (self.old, self.new.replace("@", head)))
        last = [] if "@" in self.new else re.findall(r"\.(\w+)", head)[-1:]
        keywords = set(re.findall(r"(\w+)=", old)) - set(re.findall(r"(\w+)=", new))
        return (words(old) - words(new)) | keywords | set(last)


@dataclass
class Table:
    rules: list[Rule] = field(default_factory=list)
    aliases: dict[str, str] = field(default_factory=dict)
    types: dict[str, list[str]] = field(default_factory=dict)
    _by_clue: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    _by_error: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    _by_name: dict[str, Rule] = field(default_factory=dict)

    def expand(self, dotted: str) -> str:
        root, dot, rest = dotted.partition(".")
        return self.aliases.get(root, root) + dot + rest

    def for_error(self, error: str) -> list[Rule]:
        """The rules that `Name: message` calls for, in the table's order."""
        found = {n for word in words(error) for n in self._by_clue.get(word, ())}
        for pattern, numbers in self._by_error.items():
            if re.search(pattern, error, re.DOTALL):
                found.update(numbers)
        return [self.rules[n] for n in sorted(found)]

    def naming(self, word: str) -> list[Rule]:
        return [r for r in self.rules if r.kind == "code" and word in r.old and not r.is_name]

    def moved(self, dotted: str) -> tuple[str, Rule] | None:
        """Today's name for an old one, by the rule for the longest start of it."""
        parts = dotted.split(".")
        for size in range(len(parts), 0, -1):
            if rule := self._by_name.get(".".join(parts[:size])):
                new = ".".join([self.expand(rule.new), *parts[size:]])
                again = self._by_name.get(new)
                return self.expand(again.new) if again else new, rule
        return None

    def read(self, name: str, text: str) -> None:
        entries = list(_entries(text))
        if not entries or entries[0][1] != [f"version {VERSION}"]:
            raise BadInput(f"{name} must start with `version {VERSION}`.")
        release = ""
        for number, (head, *lines) in entries[1:]:
            kind, *rest = head.split()
            if head.startswith("[") and "=>" not in head and not lines:
                release = head.strip("[]")
            elif kind == "alias":
                self.aliases[rest[0]] = rest[1]
            elif kind == "type":
                self.types[rest[0]] = rest[1:]
            else:
                for rule in _expanded(_rule(f"{name}:{number}", release, head, lines)):
                    self._add(rule)

    def _add(self, rule: Rule) -> None:
        if "error" in rule.options:
            self._by_error[rule.options["error"]].append(len(self.rules))
        elif rule.kind == "code" and (clues := rule.clues):
            for clue in clues:
                self._by_clue[clue].append(len(self.rules))
        else:
            raise BadInput(f"{rule.place} removes no word, so it needs an `error` line.")
        if rule.kind == "code" and rule.is_name:
            self._by_name.setdefault(self.expand(rule.old), rule)
        self.rules.append(rule)


@cache
def load() -> Table:
    table = Table()
    paths = [path for path in (files(__package__) / "rules").iterdir() if ".rules" in path.name]
    for path in sorted(paths, key=lambda path: (path.name != "names.rules", path.name)):
        table.read(path.name, path.read_text(encoding="utf-8"))
    return table


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _entries(text: str) -> Iterator[tuple[int, list[str]]]:
    """Each line that starts at the margin, with the indented lines under it."""
    start, entry = 0, list[str]()
    for number, line in enumerate(text.splitlines(), start=1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if entry and not line[0].isspace():
            yield start, entry
            entry = []
        start = start if entry else number
        entry.append(line.strip())
    if entry:
        yield start, entry


def _rule(place: str, release: str, head: str, lines: list[str]) -> Rule:
    if lines and lines[0].startswith("=>"):
        head, lines = f"{head} {lines[0]}", lines[1:]
    old, arrow, new = head.partition(" => ")
    options = {key: value for key, _, value in (line.partition(" ") for line in lines)}
    if not arrow or not release:
        raise BadInput(f"{place} must read `old => new`, under a `[library release]` heading.")
    if unknown := set(options) - {*_TEXTS, *_FLAGS}:
        raise BadInput(f"{place} has `{min(unknown)}`. Use one of: {', '.join(_TEXTS + _FLAGS)}.")
    kind, _, pattern = old.partition(" ")
    if kind in ("string", "line"):
        return Rule(place, release, kind, pattern, new, options)
    return Rule(place, release, "code", old, new, options)


def _expanded(rule: Rule) -> Iterator[Rule]:
    """One rule for each way of choosing in `{a|b}`. `{a>c|b>d}` also gives the new spellings."""
    pieces = _CHOICES.split(rule.old) if rule.kind == "code" else [rule.old]
    groups = [[choice.split(">") for choice in group.split("|")] for group in pieces[1::2]]
    for chosen in itertools.product(*groups):
        pieces[1::2] = [sides[0] for sides in chosen]
        new, options = rule.new, rule.options
        for number, sides in enumerate(chosen, start=1):
            mark = f"\\{number}"
            new = new.replace(mark, sides[-1])
            options = {key: text.replace(mark, sides[0]) for key, text in options.items()}
        yield replace(rule, old="".join(pieces), new=new, options=options)
