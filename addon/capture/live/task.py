"""Live capture as a task for the worker."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..job import Job
from ..tasks.progress import Status


@dataclass(frozen=True)
class Live:
    """It keeps the `board` up to date. If it recorded into the `folder`, its result is the take; otherwise none."""

    source: str
    job: Job
    mirror: bool
    board: str
    folder: str
    countdown: float = 3.0  # seconds

    def perform(self, result: Path, tell: Callable[[Status], None]) -> None:
        from .showing import show

        show(self, result, tell)
