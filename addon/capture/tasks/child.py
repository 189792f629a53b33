"""The worker process's side of `worker.py`."""

import dataclasses
import importlib
import json
import os
import threading
from pathlib import Path

from ....tracking_core.errors import InputError
from ..files import describe, remove_partials
from .progress import Status
from .threads import keep_freed_memory, limit_maths_threads, on_being_stopped


def main(task_path: str, status_path: str, result_path: str) -> None:
    result, latest = Path(result_path), Status()
    _exit_with_parent(result)
    limit_maths_threads()
    keep_freed_memory()
    module, kind, fields = json.loads(Path(task_path).read_bytes())
    with Path(status_path).open("a", encoding="utf-8") as statuses:

        def tell(status: Status) -> None:
            nonlocal latest
            latest = status
            print(json.dumps(dataclasses.asdict(status)), file=statuses, flush=True)

        try:
            from ..store.records import build  # It imports numpy, which must wait for the limit on its threads.

            build(getattr(importlib.import_module(module), kind), fields, {}).perform(result, tell)
        except (InputError, OSError, MemoryError) as error:
            tell(dataclasses.replace(latest, error=describe(error), finished=True))
        else:
            tell(dataclasses.replace(latest, fraction=1.0, finished=True))


def _exit_with_parent(result: Path) -> None:
    # On Windows, a library that is loading looks at the standard input, and would wait for ever behind our read of it.
    parent = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def leave(*_: object) -> None:
        remove_partials(result.parent, os.getpid())
        os._exit(1)

    def wait() -> None:
        os.read(parent, 1)
        leave()

    on_being_stopped(leave)
    threading.Thread(target=wait, daemon=True).start()
