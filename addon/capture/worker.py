"""Running a job in a process of its own, watched without threads, as Blender requires. `child.py` is the other side.

The job goes down the child's standard input as one line of JSON. The child appends a line of JSON to a file for each
`Status`; a pipe cannot be polled on every platform. When its input closes, the child exits, so it never outlives us.
"""

import dataclasses
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import TYPE_CHECKING

from .files import check_writable, partial_path
from .job import Job
from .progress import Status

if TYPE_CHECKING:
    from .revision import Revision

# The package's name depends on who installed it, and its folder is not on the path, so the child loads it by location.
_BOOTSTRAP = """
import importlib, importlib.util, sys
spec = importlib.util.spec_from_file_location("limber", sys.argv[1])
sys.modules["limber"] = package = importlib.util.module_from_spec(spec)
spec.loader.exec_module(package)
importlib.import_module("limber.addon.capture.child").main(*sys.argv[2:])
"""


class Worker:
    """A running job, which writes a take file at `take_path` if it succeeds."""

    def __init__(self, job: "Job | Revision", take_path: str | Path) -> None:
        self.take_path = Path(take_path)
        check_writable(self.take_path)
        self._status = Status()
        self._scratch = tempfile.TemporaryDirectory(prefix="limber-", ignore_cleanup_errors=True)
        self._statuses, self._log = Path(self._scratch.name, "statuses"), Path(self._scratch.name, "log")
        self._statuses.touch()
        self._read_to = 0
        package = Path(__file__).parents[2] / "__init__.py"
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _BOOTSTRAP, package, self._statuses, self.take_path],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},  # has the bundled wheels
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        assert self._process.stdin
        self._process.stdin.write(json.dumps([type(job).__name__, dataclasses.asdict(job)]).encode() + b"\n")
        self._process.stdin.flush()

    @property
    def process_id(self) -> int:
        return self._process.pid

    def poll(self) -> Status:
        """The latest status. Never blocks."""
        if self._status.finished:
            return self._status
        code = self._process.poll()  # before reading, so that a child that has ended is read to its last line
        with self._statuses.open("rb") as statuses:
            statuses.seek(self._read_to)
            whole, separator, _ = statuses.read().rpartition(b"\n")
        self._read_to += len(whole) + len(separator)
        if whole:
            fields = json.loads(whole.splitlines()[-1])
            self._status = Status(**fields | {"warnings": tuple(fields["warnings"])})
        if self._status.finished:
            self._end(self._status.error)
        elif code is not None:
            self._end(self._describe_crash(code))
        return self._status

    def wait(self) -> Status:
        """Block until the job has ended."""
        try:
            while not self.poll().finished:
                time.sleep(0.02)
        finally:
            self.cancel()
        return self._status

    def cancel(self) -> None:
        """Stop the job, if it still runs, and remove what it left half written."""
        if not self._status.finished:
            self._end("Cancelled")

    def _describe_crash(self, code: int) -> str:
        log = self._log.read_text("utf-8", "replace")
        print(log, file=sys.stderr)  # the whole traceback, for a bug report
        if code == 1 and "Traceback" in log:
            return f"Tracking failed: {log.strip().splitlines()[-1]}"
        return f"The tracking process was stopped (code {code}); the computer may have run out of memory"

    def _end(self, error: str | None) -> None:
        self._process.kill()
        self._process.wait()
        if self._process.stdin:
            self._process.stdin.close()
        partial_path(self.take_path, self._process.pid).unlink(missing_ok=True)
        self._scratch.cleanup()
        self._status = dataclasses.replace(self._status, error=error, seconds_left=None, finished=True)
