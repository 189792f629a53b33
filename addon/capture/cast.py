"""Choosing whom to track, and finding them in every view on one clock."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...tracking_core.cameras.epipolar import Rays, essential
from ...tracking_core.cameras.sides import with_steady_sides
from ...tracking_core.errors import InputError
from ...tracking_core.observations import Keypoints
from .detection import Detections, Person
from .job import Job
from .limits import MAX_PEOPLE
from .sources import Source

_TOGETHER = 0.5  # seconds: people who appear within this of one another are ordered from left to right


@dataclass(frozen=True, eq=False)
class Performer:
    """One person as each view saw them, or None where it did not. Times are on the take's clock."""

    views: tuple[Person | None, ...]
    height: float | None = None

    @property
    def keypoints(self) -> tuple[Keypoints | None, ...]:
        return tuple(person.keypoints if person else None for person in self.views)

    @property
    def prominence(self) -> float:
        return sum(person.prominence for person in self.views if person)


def align_views(
    job: Job, sources: Sequence[Source], detections: Sequence[Detections]
) -> tuple[list[float], list[Performer]]:
    """When each view starts on the first one's clock, and everyone in the first view with their other views."""
    starts, columns = [0.0], [list[Person | None](detections[0].people)]
    if len(sources) > 1:
        from ...tracking_core.cameras.matching import WORST_MISFIT, pair_views

        rays = [
            [Rays.of(source.camera, with_steady_sides(person.keypoints)) for person in found.people[:MAX_PEOPLE]]
            for source, found in zip(sources, detections, strict=True)
        ]
        first = sources[0].footage.info
    for index, source in enumerate(sources[1:], 1):
        info = source.footage.info
        known = essential(sources[0].camera, source.camera) if job.calibration else None
        timing = {"given" if job.in_step else "heard": source.start}
        # Videos of one length were most likely recorded or cut together.
        timing["expected"] = 0.0 if abs(info.duration - first.duration) < 1 / min(info.fps, first.fps) else None
        pairing = pair_views(rays[0], rays[index], known, **timing)
        if pairing.misfit > WORST_MISFIT:
            if job.calibration and pair_views(rays[0], rays[index], None, **timing).misfit < WORST_MISFIT / 2:
                raise InputError(
                    f"{job.calibration}: does not fit {first.path} and {info.path}; "
                    "check that the cameras' names or order match the videos, and that no camera was moved"
                )
            raise InputError(f"{info.path}: does not show the same performance as {first.path}")
        starts.append(pairing.offset)
        people = {
            mine: _delayed(detections[index].people[theirs], pairing.offset)
            for mine, theirs in pairing.partners.items()
        }
        columns.append([people.get(row) for row in range(len(columns[0]))])
    return starts, [Performer(views) for views in zip(*columns, strict=True)]


def choose(job: Job, everyone: Sequence[Performer]) -> list[Performer]:
    """The most prominent, each with their height, by first appearance and then from left to right."""
    chosen = sorted(everyone, key=lambda performer: -performer.prominence)[: job.people or MAX_PEOPLE]
    entrances = sorted(((*_entrance(performer), performer) for performer in chosen), key=lambda entry: entry[0])
    ordered: list[Performer] = []
    while entrances:
        together = [entry for entry in entrances if entry[0] <= entrances[0][0] + _TOGETHER]
        ordered += [performer for *_, performer in sorted(together, key=lambda entry: entry[1])]
        entrances = entrances[len(together) :]
    heights = dict(enumerate(job.heights))
    return [replace(performer, height=heights.get(index)) for index, performer in enumerate(ordered)]


def _entrance(performer: Performer) -> tuple[float, float]:
    """When the first view first saw the person, and how far to the right."""
    keypoints = performer.keypoints[0]
    assert keypoints
    row = keypoints.found.argmax()
    return float(keypoints.times[row]), float(
        np.average(keypoints.pixels[row, :, 0], weights=keypoints.confidence[row])
    )


def _delayed(person: Person, seconds: float) -> Person:
    masks = person.masks and replace(person.masks, times=person.masks.times + seconds)
    return replace(person, keypoints=replace(person.keypoints, times=person.keypoints.times + seconds), masks=masks)
