"""The shadow itself: it enters the jail, then answers the server's requests one at a time."""

from __future__ import annotations

import asyncio
import contextlib
import gc
import os
import shutil
import signal
import socket
from typing import Any

from .. import forking, loader
from ..jail import entry, inherited
from ..jail.view import View
from ..running import cells, denials, outputs
from . import revive, wire


def work(plan: dict[str, Any], held: inherited.Inherited, channel: socket.socket) -> None:
    channel.setblocking(True)
    channel.set_inheritable(False)
    try:
        view = entry.enter(plan, held)
        outputs.capture(view.private, plan["limits"]["output"])
        denials.listen(plan["network"])
    except Exception as error:
        wire.send(channel, {"failed": f"{type(error).__name__}: {error}"})
        return
    signal.signal(signal.SIGINT, cells.interrupt)
    gc.enable()
    wire.send(channel, {})
    # Cells run inside an event loop, as in the kernel, where `asyncio.run` raises.
    _in_loop(_serve(channel, view))


def _in_loop(work: Any) -> Any:
    loop = asyncio.SelectorEventLoop()
    asyncio.set_event_loop(loop)
    return loop.run_until_complete(work)


async def _serve(channel: socket.socket, view: View) -> None:
    pid = os.getpid()
    while True:
        request = wire.receive(channel)
        if "probe" in request:
            with cells.interruptible():
                reply = loader.answer(request)
        elif "run" in request:
            reply = await cells.execute(request["run"], request["cell_id"])
        elif request["fork"] and hasattr(os, "fork"):
            reply = _inspect_in_fork(request["inspect"], channel, view)
        else:
            reply = await cells.inspect(request["inspect"])
        if os.getpid() != pid:
            return  # The cell forked, and only one of the two may answer.
        try:
            data = wire.encode(reply)
        except (TypeError, ValueError, RecursionError) as error:
            data = wire.encode({"failed": f"its result is not JSON: {error}"})
        channel.sendall(data)


def _inspect_in_fork(code: str, channel: socket.socket, view: View) -> wire.Message:
    ours, theirs = socket.socketpair()
    name = f"query-{os.urandom(6).hex()}"
    pid = forking.fork()
    if pid == 0:
        try:
            channel.close()
            ours.close()
            os.setpgid(0, 0)
            gc.freeze()
            entry.freeze(name, keep={theirs.fileno(), *outputs.descriptors()})
            gc.enable()
            revive.after_fork([])
            theirs.setblocking(True)
            wire.send(theirs, _in_loop(cells.inspect(code)))
        finally:
            os._exit(0)
    theirs.close()
    ours.setblocking(True)
    try:
        with cells.interruptible():
            return wire.receive(ours)
    except (EOFError, KeyboardInterrupt):
        return {"status": "died", "why": "The query crashed its copy of the kernel."}
    finally:
        ours.close()
        for kill in (os.killpg, os.kill):
            with contextlib.suppress(OSError):
                kill(pid, signal.SIGKILL)
        revive.reap_later(pid)
        shutil.rmtree(os.path.join(view.private, name), ignore_errors=True)
