"""Small results, kept as they come, so that a run that was stopped need not work them out again."""

import json
import sqlite3
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from .records import build, flatten

_SET_UP = """
    PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, header TEXT, arrays BLOB);
"""


class Journal:
    """Values of one annotation, as `records` can store them, by key. A faulty file only costs time."""

    def __init__(self, path: Path, annotation: Any) -> None:
        self._path, self._annotation, self._lock = path, annotation, threading.Lock()
        self._earlier: dict[str, tuple[str, bytes]] = {}
        self._database: sqlite3.Connection | None = None
        with suppress(OSError, sqlite3.Error):
            path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)
            rows = self._database.executescript(_SET_UP).execute("SELECT * FROM entries")
            self._earlier = {key: (header, arrays) for key, header, arrays in rows}

    def __contains__(self, key: str) -> bool:
        """Whether an earlier run left a value."""
        return key in self._earlier

    def __getitem__(self, key: str) -> Any:
        header, content = self._earlier[key]
        stored, layouts = json.loads(header)
        arrays, start = dict[str, np.ndarray](), 0
        for name, (kind, shape) in layouts.items():
            arrays[name] = np.ndarray(shape, kind, content, start).copy()
            start += arrays[name].nbytes
        return build(self._annotation, stored, arrays)

    def add(self, key: str, value: object) -> None:
        """From any thread."""
        arrays: dict[str, np.ndarray] = {}
        stored = flatten(value, arrays)
        header = json.dumps([stored, {name: (array.dtype.str, array.shape) for name, array in arrays.items()}])
        content = b"".join(array.tobytes() for array in arrays.values())
        with self._lock, suppress(sqlite3.Error):
            if self._database:
                self._database.execute("INSERT INTO entries VALUES (?, ?, ?)", (key, header, content))

    def close(self, keep: bool) -> None:
        if self._database:
            self._database.close()
        if not keep:
            with suppress(OSError):
                self._path.unlink()
