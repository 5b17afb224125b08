"""What a kernel has run."""

from __future__ import annotations

from ..failure import Execution


class History:
    def __init__(self) -> None:
        self._executions: list[Execution] = []
        self.version = 0
        """Changes whenever the kernel's state may have."""

    @property
    def executions(self) -> tuple[Execution, ...]:
        return tuple(self._executions)

    def add(self, execution: Execution) -> None:
        self._executions.append(execution)
        self.version += 1

    def restarted(self) -> None:
        self._executions.clear()
        self.version += 1
