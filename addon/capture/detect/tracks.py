"""One body's detections over time: where it will be, where it was between them, and how much it stands out."""

from bisect import bisect_left
from collections.abc import Iterable

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.body.anatomy import both_sides
from ....tracking_core.observations import keypoint_indices
from .blazepose import Region
from .detector import Detection

_LIMBS = keypoint_indices(*both_sides("Elbow", "Wrist", "Knee", "Ankle"))
_MEMORY = 0.9  # of the recent appearance, for each detection
_ACTIVITY_OVER = 0.19  # seconds: over less, the network's jitter would pass for motion
_LIVELY = 0.25  # crops a second: limbs that are this fast on average belong to someone who performs
_IDLE_SHARE = 0.12  # of the prominence of a performer, for someone who keeps still


def limb_speed(before: Detection, after: Detection) -> float:
    """Of the fastest elbow, wrist, knee or ankle in the picture, in crops a second."""
    moved = np.linalg.norm(after.located.pixels[_LIMBS] - before.located.pixels[_LIMBS], axis=1)
    seen = np.maximum(before.landmarks.confidence, after.landmarks.confidence)[_LIMBS] > 0.2
    return float((moved * seen).max() / after.region.side / max(after.time - before.time, 1e-3))


class Track:
    """Detections in order of time.

    Attributes:
        appearance: Mostly over the last second.
        prominence: Grows with time on screen, size, nearness to the picture's middle, and how much the limbs move.
        activity: Lately, from _IDLE_SHARE for a statue to 1 for a performer.
    """

    def __init__(self, detections: Iterable[Detection], size: tuple[int, int]) -> None:
        first, *others = detections
        self.detections, self.appearance = [first], first.appearance
        self._size, self._reference = np.array(size), first
        self.activity = 0.6
        self.prominence = 0.05 * self._salience(first)
        for detection in others:
            self.extend(detection)

    @property
    def first(self) -> Detection:
        return self.detections[0]

    @property
    def last(self) -> Detection:
        return self.detections[-1]

    @property
    def side(self) -> float:
        """The usual size of the person's crop, lately."""
        return float(np.median([detection.region.side for detection in self.detections[-9:]]))

    @property
    def speed(self) -> float:
        return limb_speed(self.detections[-2], self.last) if len(self.detections) > 1 else 0.0

    def extend(self, detection: Detection) -> None:
        """Add a detection that is later than all the others."""
        self.detections.append(detection)
        self.appearance = self.appearance.faded(_MEMORY) + detection.appearance
        seconds = detection.time - self._reference.time
        if seconds > _ACTIVITY_OVER:
            lively = min(_gesturing(self._reference, detection) / seconds / _LIVELY, 1)
            self.activity += 0.35 * (max(lively, _IDLE_SHARE) - self.activity)
            self.prominence += min(seconds, 0.5) * self.activity * self._salience(detection)
            self._reference = detection

    def put(self, detection: Detection) -> None:
        """Add a detection of any time, in place of the one that it has of that frame."""
        place = self._place(detection.time)
        self.detections[place : place + bool(self.at(detection.time))] = [detection]

    def at(self, time: float) -> Detection | None:
        after = self.around(time)[1]
        return after if after and after.time == time else None

    def around(self, time: float) -> tuple[Detection | None, Detection | None]:
        """The last detection before `time`, and the first from then on."""
        place = self._place(time)
        before = self.detections[place - 1] if place else None
        return before, self.detections[place] if place < len(self.detections) else None

    def nearest(self, time: float) -> Detection:
        return min(filter(None, self.around(time)), key=lambda detection: abs(detection.time - time))

    def predict(self, time: float, level: bool = False) -> Region:
        """Where the person should be after the last detection: carrying on, or if `level`, only walking on."""
        recent = self.around(self.last.time - (0.3 if level else 0.1))[0] or self.first
        if self.last.time - recent.time > 1:
            return self.last.region
        last, earlier = self.last.region, recent.region
        ahead = (time - self.last.time) / max(self.last.time - recent.time, 0.1)
        if level:
            return Region(last.centre + (last.centre - earlier.centre) * (ahead, 0), last.side, earlier.angle)
        turn = 0.5 * _turn(earlier, last) * min(ahead, 3)
        return Region(last.centre + (last.centre - earlier.centre) * ahead, last.side, last.angle + turn)

    def _place(self, time: float) -> int:
        return bisect_left(self.detections, time, key=lambda detection: detection.time)

    def _salience(self, detection: Detection) -> float:
        off_centre = np.abs(detection.region.centre / self._size - 0.5).max()
        size = min(detection.region.side / self._size.max(), 1.5)
        return float(size**2 * np.interp(detection.sureness, [0.1, 0.4], [0.02, 1]) * max(0.3, 1 - 2 * off_centre**2))


def between(before: Detection, after: Detection, time: float) -> Region:
    """The crop at a `time` between two detections."""
    start, end = before.region, after.region
    share = (time - before.time) / (after.time - before.time)
    centre: Floats = start.centre + share * (end.centre - start.centre)
    return Region(centre, start.side + share * (end.side - start.side), start.angle + share * _turn(start, end))


def _turn(start: Region, end: Region) -> float:
    return float(np.angle(np.exp(1j * (end.angle - start.angle))))


def _gesturing(before: Detection, after: Detection) -> float:
    """How far the limbs moved about the hips, in crops. A pan moves a bystander too, but not their limbs."""
    old, new = ((each.located.pixels[_LIMBS] - each.region.centre) / each.region.side for each in (before, after))
    weights = (before.located.confidence * after.located.confidence)[_LIMBS]
    return float(np.linalg.norm(new - old, axis=1) @ weights / (weights.sum() + 0.3))
