"""Reading text, and writing a file so that it is either whole or absent. Failures name the file."""

import codecs
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ...tracking_core.errors import InputError
from .limits import MAX_TEXT_BYTES

ASSETS = Path(__file__).parents[2] / "assets"
FACE_SUFFIX = ".face.csv"


def describe(error: Exception) -> str:
    """One line for the user. The system's own errors name their file first, as ours do."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, MemoryError):
        return "there is not enough memory; track a shorter range"
    return " ".join(str(error).splitlines())


def is_face_file(path: Path) -> bool:
    return path.name.lower().endswith(FACE_SUFFIX)


def name_parts(path: Path) -> tuple[str, str]:
    """The stem and the extension, which for a face's table is a double one."""
    length = len(path.name) - len(FACE_SUFFIX if is_face_file(path) else path.suffix)
    return path.name[:length], path.name[length:]


def labelled(path: Path, label: str) -> Path:
    """With the `label` before the extension."""
    return path.with_name(label.join(name_parts(path)))


def shot_path(path: Path, shot: int) -> Path:
    """Where an output goes for the take after this many cuts."""
    return labelled(path, f"_shot{shot + 1}") if shot else path


def _partial_path(path: Path) -> Path:
    """Where this process writes `path` until it is whole. The extension stays, as some writers go by it."""
    return path.with_name(f".limber-partial-{os.getpid()}-{path.stem[:16]}{path.suffix}")


def remove_partials(folder: Path, process_id: int) -> None:
    """Remove what a process that was stopped left half written. Windows refuses while the file is still open."""
    with suppress(OSError):
        for partial in folder.glob(f".limber-partial-{process_id}-*"):
            partial.unlink()


@contextmanager
def _naming_failures(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        hint = "; is it open in another program?" if isinstance(error, PermissionError) and os.name == "nt" else ""
        raise InputError(f"{path}: cannot be written ({error.strerror or error}){hint}") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path to write, and move it onto `path` if the block succeeds. Otherwise `path` is untouched."""
    partial = _partial_path(path)
    with _naming_failures(path):
        try:
            yield partial
            partial.replace(path)
        finally:
            with suppress(OSError):
                partial.unlink()


def check_writable(path: Path) -> None:
    """Fail now, and not after minutes of tracking, if `path` cannot be written."""
    with _naming_failures(path):
        if path.is_dir():
            raise InputError(f"{path}: is a folder; give a file name")
        partial = _partial_path(path)
        if path.is_file():  # Windows will not replace a file that another program holds open, nor rename it.
            path.open("r+b").close()
            path.replace(path)
        partial.touch()
        partial.unlink()


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise InputError(f"{path}: is larger than the limit of {MAX_TEXT_BYTES >> 20} MB for a text file")
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from error
    except UnicodeDecodeError as error:
        start = error.object[:4096]
        if b"\0" in start and not start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise InputError(f"{path}: is a binary file, where text is expected") from error
        raise InputError(f"{path}: not text in UTF-8; save it again with that encoding") from error
