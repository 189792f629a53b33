"""The task interface."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from .progress import Status


class Task(Protocol):
    """Work for the worker: a dataclass of plain values, in a module of `capture` that imports nothing heavy."""

    def perform(self, result: Path, tell: Callable[[Status], None]) -> None:
        """Write the file `result`, or raise an InputError."""
        ...
