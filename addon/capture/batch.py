"""Many videos in, and a take and a clip of each out, under its name. For `limber batch` and the panel's queue.

What is in the output folder is the only record, so a second run does just what is missing.
"""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from ...tracking_core.errors import InputError
from .files import describe, shot_path
from .job import Job
from .tasks.progress import Status
from .tasks.steps import in_worker

if TYPE_CHECKING:
    from ...tracking_core.take import Take

VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mts", ".m2ts", ".mpg", ".mpeg", ".wmv", ".mxf")
_TAKE = ".limber"

Writer = Callable[[Path, Path], Iterable[Status]]  # writes a clip from a take file


def shots_at(path: Path) -> list[Path]:
    """The files that were written for the output `path`, one for each shot."""
    return list(takewhile(Path.exists, (shot_path(path, shot) for shot in count())))


@dataclass
class Outcome:
    """`failures` has a line for each video that gave no clip, and `skipped` counts those that needed nothing."""

    written: list[Path] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    skipped: int = 0

    def __str__(self) -> str:
        return f"Clips written: {len(self.written)}. Videos already done: {self.skipped}. Failed: {len(self.failures)}"


def takes_for(inputs: Sequence[Path], folder: Path) -> dict[Path, Path]:
    """The take file of each video. A folder stands for the videos in it, or if it has none, for its image sequence."""
    videos = list(dict.fromkeys(video.absolute() for given in inputs for video in _videos_at(given)))
    names = {video: video.name if video.is_dir() else video.stem for video in videos}
    names |= {video: f"{names[video]}_{video.suffix[1:]}" for video in _clashing(names)}
    names |= {video: f"{video.parent.name}_{names[video]}" for video in _clashing(names)}
    return {video: folder / f"{name}{_TAKE}" for video, name in names.items()}


def _clashing(names: dict[Path, str]) -> list[Path]:
    """The videos whose name is another's too, or would pass for a shot of another."""
    uses = Counter(name.casefold() for name in names.values())
    return [video for video, name in names.items() if uses[name.casefold()] > 1 or re.search(r"_shot\d+$", name)]


def _videos_at(path: Path) -> list[Path]:
    files = sorted(path.iterdir()) if path.is_dir() else []
    return [file for file in files if file.suffix.lower() in VIDEO_SUFFIXES and file.name[0] != "."] or [path]


def work_through(
    takes: dict[Path, Path], job: Job, suffixes: Sequence[str], write: Writer, outcome: Outcome
) -> Iterator[Status]:
    """Track each video with the settings of `job`, and write its clips beside its take. One bad file stops no other."""
    for number, (video, take) in enumerate(takes.items()):
        before = len(outcome.written)
        try:
            for status in _complete(video, take, job, suffixes, write, outcome):
                fraction = (number + status.fraction) / len(takes)
                yield Status(f"{number + 1} of {len(takes)}: {video.name}", fraction)
            outcome.skipped += len(outcome.written) == before
        except (InputError, OSError) as error:
            line = describe(error)
            outcome.failures.append(line if video.name in line else f"{video}: {line}")


def _complete(
    video: Path, take: Path, job: Job, suffixes: Sequence[str], write: Writer, outcome: Outcome
) -> Iterator[Status]:
    yield Status()
    if take.exists():
        _check_same_video(take, video)
    else:
        take.parent.mkdir(parents=True, exist_ok=True)
        outcome.warnings += yield from in_worker(replace(job, videos=(str(video),)).checked(), take)
    for shot in shots_at(take):
        for clip in (shot.with_suffix(suffix) for suffix in suffixes):
            if not clip.exists():
                yield from write(shot, clip)
                outcome.written.append(clip)


def _check_same_video(take: Path, video: Path) -> None:
    from .take_file import read_take_file

    tracked = Path(read_take_file(take).job.videos[0])
    if tracked.name != video.name or (tracked.exists() and not tracked.samefile(video)):
        raise InputError(f"{video}: {take.name} is the take of {tracked}; choose another folder")


def run_batch(
    inputs: Sequence[Path],
    folder: Path,
    job: Job,
    shape: Callable[["Take"], "Take"] = lambda take: take,
    suffixes: Sequence[str] = (".bvh",),
    tell: Callable[[Status], None] = lambda status: None,
) -> Outcome:
    """Without Blender. `shape` makes each clip from its take, as the functions of `tracking_core.clips.takes` do."""
    from .formats.exports import export
    from .take_file import read_take_file

    if job.people != 1:
        raise InputError("a batch tracks one person in each video")
    if folder.is_file():
        raise InputError(f"{folder}: is a file; give a folder")

    def write(take: Path, clip: Path) -> Iterator[Status]:
        yield Status(fraction=1.0)
        take_file = read_take_file(take)
        export(clip, replace(take_file, take=shape(take_file.take)))

    outcome = Outcome()
    for status in work_through(takes_for(inputs, folder), job, suffixes, write, outcome):
        tell(status)
        time.sleep(0.02)
    return outcome
