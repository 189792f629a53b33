"""Results kept on disk for as long as the files they came from are unchanged."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from ....tracking_core.errors import InputError
from .records import Record, read_record, write_record

MAX_BYTES = 1 << 30
_KIND, _SUFFIX = "Limber cache", ".limbercache"
_SAMPLE_BYTES = 1 << 16


def default_folder() -> Path:
    """The platform's usual place for caches."""
    import platformdirs  # Only the command line has it.

    return platformdirs.user_cache_path("limber", appauthor=False)


def cached(
    folder: str | Path | None, files: Sequence[Path], settings: object, cls: type[Record], compute: Callable[[], Record]
) -> Record:
    """What `compute` gives, or gave before for the same `files` and `settings`. A faulty cache only costs time."""
    if folder is None:
        return compute()
    entry = entry_for(folder, files, settings)
    with suppress(InputError):
        record = read_record(entry, _KIND, 1, cls)
        with suppress(OSError):
            entry.touch()
        return record
    record = compute()
    with suppress(InputError, OSError):
        entry.parent.mkdir(parents=True, exist_ok=True)
        write_record(entry, _KIND, 1, record)
        _drop_least_recent(entry.parent)
    return record


def entry_for(folder: str | Path, files: Sequence[Path], settings: object) -> Path:
    """Named by sizes, times of change, and samples of content, as some tools put a time back. Moving keeps it."""
    digest = hashlib.sha256(repr(settings).encode())
    for file in files:
        status = file.stat()
        digest.update(repr((status.st_size, status.st_mtime_ns)).encode())
    for file in files[:: 1 + len(files) // 4]:
        with file.open("rb") as content:
            for part in range(16):
                content.seek(file.stat().st_size * part // 16)
                digest.update(content.read(_SAMPLE_BYTES))
    return Path(folder, digest.hexdigest()[:32] + _SUFFIX)


def _drop_least_recent(folder: Path) -> None:
    total = 0
    for entry in sorted(folder.glob(f"*{_SUFFIX}*"), key=lambda entry: -entry.stat().st_mtime):
        if total > MAX_BYTES:
            entry.unlink()
        else:
            total += entry.stat().st_size
