"""The worker process's side of `worker.py`."""

import dataclasses
import json
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...tracking_core.errors import InputError
from .files import partial_path
from .progress import Status
from .threads import limit_maths_threads

if TYPE_CHECKING:
    from .take_file import TakeFile


def main(status_path: str, take_path: str) -> None:
    # On Windows, a library that is loading looks at the standard input, and would wait for ever behind our read of it.
    parent = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    kind, fields = json.loads(parent.readline())

    def exit_with_parent() -> None:
        os.read(parent.fileno(), 1)
        partial_path(Path(take_path), os.getpid()).unlink(missing_ok=True)
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()
    limit_maths_threads()
    from .take_file import write_take_file

    latest = Status()
    with Path(status_path).open("a", encoding="utf-8") as statuses:

        def tell(status: Status) -> None:
            nonlocal latest
            latest = status
            print(json.dumps(dataclasses.asdict(status)), file=statuses, flush=True)

        try:
            write_take_file(take_path, _run(kind, fields, tell))
        except InputError as error:
            tell(dataclasses.replace(latest, error=str(error), finished=True))
        else:
            tell(dataclasses.replace(latest, fraction=1.0, finished=True))


def _run(kind: str, fields: dict[str, Any], tell: Callable[[Status], None]) -> "TakeFile":
    """Each kind of job imports only what it needs."""
    from .records import from_plain

    if kind == "Revision":
        from .revision import Revision

        return from_plain(Revision, fields).run(tell)
    from .job import Job
    from .pipeline import run

    return run(from_plain(Job, fields), tell)
