"""What a command writes: checked before the long work, and never over a file that is someone else's."""

import itertools
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ...tracking_core.errors import InputError
from .files import check_writable, is_face_file, labelled, name_parts, shot_path
from .formats.calibration import is_saved_calibration
from .formats.exports import check_format, is_export
from .job import Job
from .limits import MAX_PEOPLE
from .take_file import SUFFIX


@dataclass
class Output:
    """A name that the user gave, and the files that are written under it: one for each shot and person.

    Attributes:
        kind: In words for the user.
        is_ours: Whether an existing file is one of that kind that Limber wrote.
        replaces_any: Whether the name that was given may replace any other file too.
    """

    path: Path
    kind: str
    is_ours: Callable[[Path], bool]
    job: Job
    replaces_any: bool = False
    is_numbered: bool = False  # by person
    _written: list[Path] = field(default_factory=list)

    @classmethod
    def of_motion(cls, path: Path, job: Job) -> "Output":
        check_format(path, job.flat)
        if is_face_file(path) and (job.face is False or not job.reads_parts):
            raise InputError(f"{path}: cannot be written, as the face is not tracked with these settings")
        is_numbered = job.people != 1 and path.suffix.lower() != SUFFIX
        return cls(path, "an export", is_export, job, True, is_numbered)._checked()

    @classmethod
    def of_calibration(cls, path: Path, job: Job) -> "Output":
        if path.suffix.lower() != ".toml":
            raise InputError(f"{path}: a calibration's name must end with .toml")
        return cls(path, "a calibration", is_saved_calibration, job)._checked()

    @classmethod
    def of_overlay(cls, path: Path, job: Job) -> "Output":
        from .formats.overlay import check_overlay_name, is_overlay

        check_overlay_name(path)
        return cls(path, "an overlay", is_overlay, job)._checked()

    def claim(self, shot: int, person: int = 0) -> Path:
        """Where to write. The user did not name a later shot's file, so it steps aside for any that is not ours."""
        path = self._numbered(shot_path(self.path, shot), person)
        others = (labelled(path, f" ({number})") for number in itertools.count(2))
        self._written.append(next(each for each in itertools.chain([path], others) if not self._obstacle(each, shot)))
        return self._written[-1]

    def leftovers(self) -> Iterator[str]:
        """Warnings on files that would pass for this run's."""
        stem, suffix = map(re.escape, name_parts(self.path))
        pattern = stem + r"(_shot[1-9][0-9]*)?" + r"(_[1-9])?" * self.is_numbered + suffix
        for path in sorted(self.path.parent.glob(f"*{self.path.suffix}")):
            if re.fullmatch(pattern, path.name) and path not in self._written and not self._is_input(path):
                yield f"{path}: is not from this run, and was left as it was"

    def _checked(self) -> "Output":
        count = (self.job.people or MAX_PEOPLE) if self.is_numbered else 1
        for path in (self._numbered(self.path, person) for person in range(count)):
            if obstacle := self._obstacle(path, 0):
                raise InputError(f"{path}: {obstacle}")
            check_writable(path)
        return self

    def _numbered(self, path: Path, person: int) -> Path:
        return labelled(path, f"_{person + 1}") if self.is_numbered else path

    def _obstacle(self, path: Path, shot: int) -> str | None:
        if path.is_dir():
            return "is a folder; give a file name"
        if self._is_input(path):
            return "is one of the inputs; give the output another name"
        if not path.is_file() or not path.stat().st_size or (self.replaces_any and not shot) or self.is_ours(path):
            return None
        return f"exists, and is not {self.kind} that Limber wrote; give the output another name, or remove it"

    def _is_input(self, path: Path) -> bool:
        present = filter(os.path.exists, self.job.inputs)
        return path.exists() and any(map(path.samefile, present))
