"""Starts a kernel of another language as a child of the shadow, and so inside its jail."""

from __future__ import annotations

import subprocess

_started: list[subprocess.Popen[bytes]] = []


def start(command: list[str]) -> None:
    quiet = subprocess.DEVNULL
    _started.append(subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet))


def is_running() -> bool:
    return _started[0].poll() is None
