"""The worker process's side of `worker.py`."""

import dataclasses
import json
import os
import sys
import threading
from pathlib import Path

from ...tracking_core.errors import InputError
from .progress import Status
from .threads import limit_maths_threads


def main(status_path: str, take_path: str) -> None:
    limit_maths_threads()
    from .files import partial_path
    from .job import Job
    from .pipeline import run
    from .records import from_plain
    from .take_file import write_take_file

    def exit_with_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        partial_path(Path(take_path), os.getpid()).unlink(missing_ok=True)
        os._exit(1)

    job = from_plain(Job, json.loads(sys.stdin.buffer.readline()))
    threading.Thread(target=exit_with_parent, daemon=True).start()
    latest = Status()
    with Path(status_path).open("a", encoding="utf-8") as statuses:

        def tell(status: Status) -> None:
            nonlocal latest
            latest = status
            print(json.dumps(dataclasses.asdict(status)), file=statuses, flush=True)

        try:
            write_take_file(take_path, run(job, tell))
        except InputError as error:
            tell(dataclasses.replace(latest, error=str(error), finished=True))
        else:
            tell(dataclasses.replace(latest, fraction=1.0, finished=True))
