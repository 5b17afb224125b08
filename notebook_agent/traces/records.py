"""The lines of a trace file. Each holds one event, score or annotation."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import Annotated, Generic, TypeVar

from msgspec import Meta, Struct

VERSION = 1

_Body = TypeVar("_Body")
Reviewer = Annotated[str, Meta(pattern=r"\S", max_length=100)]
Category = Annotated[str, Meta(max_length=100)]


class Score(Struct, frozen=True):
    """What an evaluation made of a fix, added after the fix has ended."""

    case: str
    kind: str
    result: str
    detail: str
    success: bool


class Annotation(Struct, frozen=True):
    """One reviewer's view of one trace. Their latest replaces the earlier ones."""

    reviewer: Reviewer
    passed: bool | None = None
    note: Annotated[str, Meta(max_length=20_000)] = ""
    step: Annotated[int, Meta(gt=0)] | None = None
    """The first step that went wrong, from 1."""
    category: Category = ""


class Record(Struct, Generic[_Body], frozen=True, omit_defaults=True):
    version: int
    trace: Annotated[str, Meta(pattern=r"^[\w-]{1,100}\Z")]
    time: Annotated[datetime, Meta(tz=True)]
    event: _Body | None = None
    score: Score | None = None
    annotation: Annotation | None = None


def now() -> datetime:
    return datetime.now(UTC)
