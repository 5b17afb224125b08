"""Starts a kernel of another language as a child of the shadow, and so inside its jail."""

from __future__ import annotations

import subprocess
import tempfile
from typing import IO

_started: list[tuple[subprocess.Popen[bytes], IO[bytes]]] = []


def start(command: list[str]) -> None:
    quiet, log = subprocess.DEVNULL, tempfile.TemporaryFile()  # noqa: SIM115
    _started.append((subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=log), log))


def last_words() -> str | None:
    """None while the kernel runs."""
    process, log = _started[0]
    if process.poll() is None:
        return None
    log.seek(max(0, log.seek(0, 2) - 3000))
    return log.read().decode(errors="replace").strip().rpartition("\n")[2]
