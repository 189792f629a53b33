"""Many takes."""

from itertools import count, takewhile
from pathlib import Path

from .files import shot_path


def shots_at(path: Path) -> list[Path]:
    """The files that were written for the output `path`, one for each shot."""
    return list(takewhile(Path.exists, (shot_path(path, shot) for shot in count())))
