"""The IPython shell that this code finds itself in."""

from __future__ import annotations

import sys
from typing import Any


def shell() -> Any:
    return sys.modules["IPython"].get_ipython()


def namespace() -> dict[str, Any]:
    """The notebook's globals."""
    names: dict[str, Any] = shell().user_ns
    return names


def last_exception() -> BaseException | None:
    return getattr(sys, "last_value", None)


def failed_scope() -> dict[str, Any]:
    """A copy of the globals, with the locals of the notebook's own failed frames on top."""
    names = namespace()
    scope = dict(names)
    error = last_exception()
    trace = error.__traceback__ if error else None
    while trace:
        frame = trace.tb_frame
        if frame.f_globals is names and frame.f_locals is not names:
            scope.update(frame.f_locals)
        trace = trace.tb_next
    return scope
