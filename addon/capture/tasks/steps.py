"""A task in the worker process, as short steps for whoever waits on it."""

from collections.abc import Callable, Generator
from pathlib import Path

from ....tracking_core.errors import InputError
from .interface import Task
from .progress import Status


def in_worker(
    task: Task, result: Path, meanwhile: Callable[[], None] = lambda: None
) -> Generator[Status, None, list[str]]:
    """Have the worker process write `result`. Returns its warnings."""
    from .worker import Worker

    worker = Worker(task, result)
    try:
        while not (status := worker.poll()).finished:
            meanwhile()
            yield status
    finally:
        worker.cancel()
    if status.error:
        raise InputError(status.error)
    return list(status.warnings)
