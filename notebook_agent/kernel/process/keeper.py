"""The parent of one shadow. It runs no foreign code, and leaves no process or file behind."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import socket
import sys
from typing import Any

from .. import forking
from ..jail import entry, inherited, linux
from ..jail.view import remove
from . import wire, worker


def keep(
    plan: dict[str, Any], held: inherited.Inherited, template: int, channel: int, lifeline: int
) -> None:
    """Fork the worker, and end it when the server hangs up or the template goes."""
    server = socket.socket(fileno=lifeline)
    server.setblocking(True)
    pid = 0
    try:
        try:
            entry.prepare(plan)
            pid = forking.fork()
        except OSError as error:
            wire.send(server, {"failed": str(error)})
            return
        if pid == 0:
            try:
                server.close()
                os.close(template)
                worker.work(plan, held, socket.socket(fileno=channel))
            finally:
                os._exit(0)
        os.close(channel)
        wire.send(server, {"keeper": os.getpid()})
        _wait(server, template, pid)
    finally:
        if pid:
            _kill_all(pid, contained=plan["level"] == "namespaces")
        for path in filter(None, (plan["scratch"], plan["exchange"])):
            remove(path)
        with contextlib.suppress(OSError):
            server.shutdown(socket.SHUT_RDWR)


def _wait(server: socket.socket, template: int, pid: int) -> None:
    poll = select.poll()
    poll.register(server, select.POLLIN)
    poll.register(template, select.POLLIN)
    while all(ready != template for ready, _ in poll.poll()) and server.recv(1):
        os.kill(pid, signal.SIGINT)


def _kill_all(pid: int, contained: bool) -> None:
    for kill in (os.killpg, os.kill):
        with contextlib.suppress(OSError):
            kill(pid, signal.SIGKILL)
    if contained:
        return  # The system ends a PID namespace with its first process.
    with contextlib.suppress(ChildProcessError):
        os.waitpid(pid, 0)
        # As the subreaper, this process inherits whatever left the worker's group.
        while sys.platform == "linux":
            if not os.waitpid(-1, os.WNOHANG)[0]:
                orphans = linux.children(os.getpid())
                for orphan in orphans:
                    os.kill(orphan, signal.SIGKILL)
                for orphan in orphans:
                    os.waitpid(orphan, 0)
