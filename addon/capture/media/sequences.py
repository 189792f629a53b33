"""Numbered files that stand for the frames of a take."""

import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from ....tracking_core.errors import InputError

_LAST_NUMBER = re.compile(r"(.*?)([0-9]{1,18})([^0-9]*)", re.DOTALL)


def numbered_files(path: Path, suffixes: Collection[str]) -> dict[int, Path]:
    """The files of one sequence by frame number, in rising order. Numbers need no padding and may have gaps.

    Args:
        path: Any file of the sequence, or a folder, which stands for the longest sequence in it.
        suffixes: The extensions to look for, in lower case with the dot.
    """
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    sequences: dict[tuple[str, ...], dict[int, Path]] = defaultdict(dict)
    try:
        files = sorted((path if path.is_dir() else path.parent).iterdir())
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from error
    for file in files:
        # Hidden files include the "._name" companions that macOS leaves on other systems' disks.
        if file.suffix.lower() in suffixes and not file.name.startswith(".") and (parts := _split(file)):
            sequences[parts[0]][parts[1]] = file
    if path.is_dir():
        if not sequences:
            raise InputError(f"{path}: holds no numbered {', '.join(sorted(suffixes))} files")
        chosen = max(sequences.values(), key=len)
    else:
        parts = _split(path)
        chosen = sequences.get(parts[0], {0: path}) if parts else {0: path}
    return dict(sorted(chosen.items()))


def frame_number(file: Path) -> int | None:
    """The last number in a file's name."""
    return parts[1] if (parts := _split(file)) else None


def _split(file: Path) -> tuple[tuple[str, ...], int] | None:
    """What the files of a sequence have in common, and this one's number."""
    match = _LAST_NUMBER.fullmatch(file.stem.lower())
    return ((match[1], match[3], file.suffix.lower()), int(match[2])) if match else None
