"""Running a task in a process of its own, watched without threads, as Blender requires. `child.py` is the other side.

The two talk through files in a scratch folder, as a pipe can block and cannot be polled on every platform: the task is
JSON, and the child appends a line of JSON for each `Status`. When its input closes it exits, so it never outlives us.
"""

import dataclasses
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, cast

from ..files import check_writable, remove_partials
from .interface import Task
from .progress import Status

# The package's name depends on who installed it, and its folder is not on the path, so the child loads it by location.
_BOOTSTRAP = """
import importlib, importlib.util, sys
spec = importlib.util.spec_from_file_location("limber", sys.argv[1])
sys.modules["limber"] = package = importlib.util.module_from_spec(spec)
spec.loader.exec_module(package)
importlib.import_module("limber.addon.capture.tasks.child").main(*sys.argv[2:])
"""
# Windows's codes for a missing library, one that is too old, and the crash that an old C++ runtime causes in new code.
_RUNTIME_FAULTS = (0xC0000135, 0xC0000139, 0xC0000005)


class Worker:
    """A running task, which writes the file `result` if it succeeds."""

    def __init__(self, task: Task, result: Path) -> None:
        check_writable(result)
        fields = dataclasses.asdict(cast(Any, task))
        self._written_in = [Path(folder) for folder in (result.parent, fields.get("cache")) if folder]
        self._status, self._read_to = Status(), 0
        self._scratch = tempfile.TemporaryDirectory(prefix="limber-", ignore_cleanup_errors=True)
        order, self._statuses, self._log = (Path(self._scratch.name, name) for name in ("task", "statuses", "log"))
        module = "limber.addon." + type(task).__module__.rpartition(".addon.")[2]
        order.write_text(json.dumps([module, type(task).__name__, fields]), "ascii")
        self._statuses.touch()
        package = Path(__file__).parents[3] / "__init__.py"
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                # UTF-8 mode, as Blender's own Python has it: paths and the log then read the same on both sides.
                [sys.executable, "-P", "-s", "-X", "utf8", "-c", _BOOTSTRAP, package, order, self._statuses, result],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                env=_environment(),
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )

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
            log = self._log.read_text("utf-8", "replace")
            print(log, file=sys.stderr)  # the whole traceback, for a bug report
            self._end(describe_crash(code, log))
        return self._status

    def cancel(self) -> None:
        """Stop the task, if it still runs, and remove what it left half written."""
        if not self._status.finished:
            self._end("Cancelled")

    def _end(self, error: str | None) -> None:
        self._process.kill()
        self._process.wait()
        if self._process.stdin:
            self._process.stdin.close()
        for folder in self._written_in:
            remove_partials(folder, self._process.pid)
        self._scratch.cleanup()
        self._status = dataclasses.replace(self._status, error=error, seconds_left=None, finished=True)


def describe_crash(code: int, log: str) -> str:
    """One line for the user, from the exit code and the output of a child that ended without a last status."""
    if code in _RUNTIME_FAULTS or "DLL load failed" in log:
        return f"Tracking failed (code {code:#x}); try installing Microsoft's latest Visual C++ Redistributable for x64"
    if code == 1 and "Traceback" in log:
        return f"Tracking failed: {log.strip().splitlines()[-1]}"
    return f"The tracking process was stopped (code {code}); the computer may have run out of memory"


def _environment() -> dict[str, str]:
    """Our own search path, which has the bundled wheels. Blender ignores what is set for another Python; so must it."""
    ignored = "PYTHON" if sys.flags.ignore_environment else ()
    environment = {name: value for name, value in os.environ.items() if not name.startswith(ignored)}
    return environment | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
