"""Reading text, and writing a file so that it is either whole or absent. Failures name the file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...tracking_core.errors import InputError

ASSETS = Path(__file__).parents[2] / "assets"


def partial_path(path: Path, process_id: int) -> Path:
    """Where a process writes `path` until it is whole. The extension stays, as some writers go by it."""
    return path.with_name(f".{path.stem}.{process_id}.partial{path.suffix}")


@contextmanager
def _naming_failures(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror or error})") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path to write, and move it onto `path` if the block succeeds. Otherwise `path` is untouched."""
    partial = partial_path(path, os.getpid())
    with _naming_failures(path):
        try:
            yield partial
            partial.replace(path)
        finally:
            if partial.exists():
                partial.unlink()


def check_writable(path: Path) -> None:
    """Fail now, and not after minutes of tracking, if `path` cannot be written."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder; give a file name")
    with _naming_failures(path):
        partial = partial_path(path, os.getpid())
        partial.touch()
        partial.unlink()


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not text in UTF-8; save it again with that encoding") from error
