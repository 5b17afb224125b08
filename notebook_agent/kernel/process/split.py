"""Forks the live kernel. The copy becomes a template, and the kernel goes on as it was."""

from __future__ import annotations

import _thread
import contextlib
import os
import socket
import sys
from typing import Any

from .. import forking


def fork(address: str, token: str) -> dict[str, Any]:
    """The reason for not forking, under `refused`, or else the copy's `pid`."""
    if sys.platform != "linux":
        return {"refused": "the kernel does not run on Linux"}
    if _uses_gpu():
        return {"refused": "the kernel has started a GPU, which does not survive a fork"}
    with socket.socket(socket.AF_UNIX) as channel:
        try:
            channel.connect("\0" + address)
        except OSError:
            return {"refused": "the kernel runs on another machine or in another container"}
        channel.sendall(token.encode())
        pid = forking.fork()
        if pid == 0:
            try:
                os.setsid()  # An interrupt is sent to the kernel's whole group.
                _loader()["become_template"](channel.detach())
            finally:
                os._exit(1)
    # A second fork would orphan it as well, but would block the kernel for three times as long.
    _thread.start_new_thread(_reap, (pid,))
    return {"pid": pid}


def _reap(pid: int) -> None:
    with contextlib.suppress(OSError):
        os.waitpid(pid, 0)


def _loader() -> dict[str, Any]:
    """The globals of the loader that brought this module, which now makes way for the full one."""
    loader = globals()["__spec__"].loader
    sys.meta_path.remove(loader)
    names: dict[str, Any] = type(loader).code.__globals__
    return names


def _uses_gpu() -> bool:
    cuda = sys.modules.get("torch.cuda")
    if cuda is not None and getattr(cuda, "_initialized", False):
        return True
    for number in os.listdir("/proc/self/fd"):
        with contextlib.suppress(OSError):
            if os.readlink(f"/proc/self/fd/{number}") in ("/dev/nvidia-uvm", "/dev/kfd"):
                return True
    return False
