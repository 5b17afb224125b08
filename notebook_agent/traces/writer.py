"""Appending to traces. No two writers share a file, and a failure to write never ends a fix."""

from __future__ import annotations

import logging
import os
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import msgspec
from jupyter_core.paths import jupyter_data_dir

from .. import events
from ..files import append_lines
from ..settings import Settings
from .records import VERSION, Record, Score, now

INDEX = ".index"
_MAX_TEXT = 200_000
MAX_TRACE_BYTES = 20_000_000

_log = logging.getLogger(__name__)
_BULKY = (events.Sent, events.Returned, events.Noted)
_PICTURES = ("image/png", "image/jpeg")
_FIXED_WORDS = frozenset(
    ("type", "kind", "mode", "origin", "verdict", "proposer", "status", "reason", "needs")
)
_WORD = re.compile(r"[a-z_]{1,12}")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def default_folder() -> Path:
    chosen = os.environ.get("NOTEBOOK_AGENT_TRACES")
    return Path(chosen) if chosen else Path(jupyter_data_dir(), "notebook-agent", "traces")


def open_trace(fix_id: str, settings: Settings, api_key: str) -> Callable[[events.Event], None]:
    """A listener that appends each event of a fix to the fix's own file."""
    folder, today = default_folder(), now().date()
    if settings.trace_days:
        _expire_once(folder, str(today - timedelta(days=min(settings.trace_days, 36_500))))
    if not settings.tracing:
        return lambda event: None
    path = folder / str(today) / f"{fix_id}.jsonl"
    hide = _hider(settings, api_key)
    written, warned = 0, False

    def listen(event: events.Event) -> None:
        nonlocal hide, written, warned
        if written > MAX_TRACE_BYTES and isinstance(event, _BULKY):
            return
        try:
            if isinstance(event, events.Started):
                hide = _hider(settings, api_key, event.failure.folder)
            body = _scrubbed(msgspec.to_builtins(event, enc_hook=repr), hide)
            for private in (folder, path.parent):
                private.mkdir(0o700, parents=True, exist_ok=True)
            written += append_lines(path, Record(VERSION, fix_id, now(), body))
        except (OSError, RecursionError, TypeError) as error:
            if not warned:
                _log.warning("The trace %s is incomplete: %s", path, error)
            warned = True

    return listen


def add_score(fix_id: str, score: Score, settings: Settings, api_key: str) -> None:
    """Note an evaluation's result in the trace of a fix, if it has one."""
    detail = _scrubbed(score.detail, _hider(settings, api_key))
    score = msgspec.structs.replace(score, detail=detail)
    with suppress(OSError):
        for path in default_folder().glob(f"*/{fix_id}.jsonl"):
            append_lines(path, Record(VERSION, fix_id, now(), score=score))


def _expire(folder: Path, oldest_day: str) -> None:
    """Delete what was written before a day. Only files named as we name them are touched."""
    for pattern in ("????-??-??/*.jsonl", "annotations/????-??-??-*.jsonl"):
        for path in list(folder.glob(pattern)):
            day = _DAY.match(path.parent.name) or _DAY.match(path.name)
            if day and day[0] < oldest_day:
                with suppress(OSError):
                    path.unlink()
                    (folder / INDEX).unlink(missing_ok=True)
                    path.parent.rmdir()


@cache
def _expire_once(folder: Path, oldest_day: str) -> None:
    threading.Thread(target=_expire, args=(folder, oldest_day), name="expire-traces").start()


def _hider(settings: Settings, api_key: str, folder: str = "") -> Callable[[str], str]:
    from .. import redaction  # Compiling its patterns would slow the server's start.

    secrets = [api_key, *redaction.secrets_among(settings.headers), *redaction.secrets_near(folder)]
    # Each request to a model repeats the messages of the one before.
    return lru_cache(256)(redaction.Redactor(secrets).hide)


def _scrubbed(value: Any, hide: Callable[[str], str], key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _scrubbed(item, hide, name) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_scrubbed(item, hide, key) for item in value]
    # A local server's key is often a word such as "none", which is also a verdict.
    if not isinstance(value, str) or (key in _FIXED_WORDS and _WORD.fullmatch(value)):
        return value
    if key in _PICTURES or value.startswith("data:image/"):
        return value if len(value) <= _MAX_TEXT and value.isascii() else ""
    # Hide before cutting, since half a secret would not be recognised.
    text = hide(value[: 2 * _MAX_TEXT].encode(errors="replace").decode())
    return text if len(value) <= _MAX_TEXT else f"{text[:_MAX_TEXT]}\n[cut]"
