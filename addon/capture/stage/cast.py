"""Choosing whom to track, and finding them in every view on one clock."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ....tracking_core.arrays import Bools, Floats
from ....tracking_core.cameras.epipolar import Rays, essential
from ....tracking_core.cameras.matching import WORST_MISFIT, Pairing, pair_views
from ....tracking_core.errors import InputError
from ....tracking_core.observations import Keypoints
from ....tracking_core.sides import with_steady_sides
from ..detect.people import Detections, Person
from ..limits import MAX_PEOPLE
from .inputs import Input

_DOUBTFUL_MISFIT = 1.7  # true pairs give 0.5 to 1.1
_WORTH_A_WORD = 0.25  # the prominence, against the subject's, from which someone left out is mentioned
_TOGETHER = 0.5  # seconds: people who appear within this of one another are ordered from left to right


@dataclass(frozen=True, eq=False)
class Performer:
    """One person as each view saw them, or None where it did not. Times are on the take's clock."""

    views: tuple[Person | None, ...]
    height: float | None = None

    @property
    def keypoints(self) -> tuple[Keypoints | None, ...]:
        return tuple(person.keypoints if person else None for person in self.views)

    def seen_at(self, times: Floats) -> Bools:
        return np.any([each.at(times).found for each in self.keypoints if each], 0)

    @property
    def prominence(self) -> float:
        return sum(person.prominence for person in self.views if person)


def align_views(inputs: Sequence[Input], detections: Sequence[Detections]) -> tuple[list[float], list[Performer]]:
    """When each view starts on the first one's clock, and everyone in the first view with their other views."""

    def rays(view: int) -> list[Rays]:
        people = detections[view].people[:MAX_PEOPLE]
        return [Rays.of(inputs[view].camera, with_steady_sides(person.keypoints)) for person in people]

    starts, columns = [0.0], [list[Person | None](detections[0].people)]
    for view in range(1, len(inputs)):
        pairing = _paired(inputs[0], inputs[view], rays(0), rays(view))
        starts.append(pairing.offset)
        found = {row: _delayed(detections[view].people[own], pairing.offset) for row, own in pairing.partners.items()}
        columns.append([found.get(row) for row in range(len(columns[0]))])
    return starts, [Performer(views) for views in zip(*columns, strict=True)]


def _paired(first: Input, other: Input, first_rays: list[Rays], other_rays: list[Rays]) -> Pairing:
    """Match a view with the first. What fits badly is refused, and what is doubtful is added to its warnings."""
    ours, theirs = first.footage.info, other.footage.info
    timing = {"given" if other.in_step else "heard": other.start}
    # Videos of one length were most likely recorded or cut together.
    as_long = abs(ours.duration - theirs.duration) < 1 / min(ours.fps, theirs.fps)
    timing["expected"] = other.numbered_start or (0.0 if as_long else None)
    known = essential(first.camera, other.camera) if other.calibration else None
    if known is not None and np.abs(known).max() < 1e-9:
        raise InputError(f"{other.calibration}: has the cameras of {ours.path} and {theirs.path} in one place")
    pairing = pair_views(first_rays, other_rays, known, **timing)
    if pairing.misfit < _DOUBTFUL_MISFIT:
        return pairing
    if np.isinf(pairing.misfit):
        if other.in_step and known is not None:  # Nothing is left to find, and there is too little to check.
            return pairing
        raise InputError(
            f"{theirs.path}: shows the performer at the same time as {ours.path} too briefly to be matched"
        )
    # What the best of all cameras leave unexplained is no fault of the calibration's.
    freely = pairing.misfit if known is None else pair_views(first_rays, other_rays, None, **timing).misfit
    if freely > WORST_MISFIT:
        raise InputError(f"{theirs.path}: does not show the same performance as {ours.path}")
    advice = f"{ours.path} and {theirs.path}; check that its names or order match, and that no camera was moved"
    if pairing.misfit > max(WORST_MISFIT, 3 * freely):
        raise InputError(f"{other.calibration}: does not fit {advice}")
    if pairing.misfit > 2 * freely:
        other.footage.warnings.append(f"{other.calibration}: is a poor fit for {advice}")
    elif freely > _DOUBTFUL_MISFIT:
        other.footage.warnings.append(f"{theirs.path}: agrees poorly with {ours.path}; is it the same performance?")
    return pairing


def choose(everyone: Sequence[Performer], people: int | None, heights: Sequence[float]) -> list[Performer]:
    """The most prominent, each with their height, by first appearance and then from left to right."""
    chosen = sorted(everyone, key=lambda performer: -performer.prominence)[: people or MAX_PEOPLE]
    entrances = sorted(((*_entrance(performer), performer) for performer in chosen), key=lambda entry: entry[0])
    ordered: list[Performer] = []
    while entrances:
        together = [entry for entry in entrances if entry[0] <= entrances[0][0] + _TOGETHER]
        ordered += [performer for *_, performer in sorted(together, key=lambda entry: entry[1])]
        entrances = entrances[len(together) :]
    by_place = dict(enumerate(heights))
    return [replace(performer, height=by_place.get(index)) for index, performer in enumerate(ordered)]


def by_rank(cast: Sequence[Performer]) -> list[Performer]:
    """First the person from whom the cameras are best found: seen in most views, of known height, prominent."""
    return sorted(cast, key=lambda each: (sum(not view for view in each.views), each.height is None, -each.prominence))


def remarks_on(cast: Sequence[Performer], everyone: Sequence[Performer], wanted: int) -> Iterator[str]:
    """Warnings for a `cast` that is smaller than was asked for, or leaves out someone who stands out."""
    if len(cast) < wanted:
        yield f"only {len(cast)} of the people asked for were found"
    least = _WORTH_A_WORD * max(performer.prominence for performer in cast)
    if (others := sum(performer.prominence > least for performer in everyone) - len(cast)) > 0:
        yield f"{others} more {'person was' if others == 1 else 'people were'} seen; ask for more people to track them"


def _entrance(performer: Performer) -> tuple[float, float]:
    """When the first view first saw the person, and how far to the right."""
    keypoints = performer.keypoints[0]
    if keypoints is None:
        return 0.0, 0.0
    row = keypoints.found.argmax()
    across = np.average(keypoints.pixels[row, :, 0], weights=keypoints.confidence[row])
    return float(keypoints.times[row]), float(across)


def _delayed(person: Person, seconds: float) -> Person:
    masks = person.masks and replace(person.masks, times=person.masks.times + seconds)
    return replace(person, keypoints=replace(person.keypoints, times=person.keypoints.times + seconds), masks=masks)
