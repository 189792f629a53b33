"""A person's detections over time, and joining the tracks that show the same person."""

from bisect import bisect
from itertools import combinations

import numpy as np

from ....tracking_core.body.anatomy import both_sides
from ....tracking_core.observations import Keypoints, keypoint_indices
from ..media.footage_info import FootageInfo
from .blazepose import Region, keypoints_of
from .detector import Detection

_SAME_PERSON = 0.07  # the largest `Appearance.distance` at which whole tracks' colours alone say so
_LIMBS = keypoint_indices(*both_sides("Elbow", "Wrist", "Knee", "Ankle"))
_MEMORY = 0.97  # of the recent look, per detection


class Track:
    """Detections of one person, in order of time.

    Attributes:
        appearance: Over the whole track.
        recent_appearance: Mostly over the last second.
        prominence: Grows with time on screen, size, and nearness to the picture's middle.
    """

    def __init__(self, first: Detection, info: FootageInfo) -> None:
        self.detections, self.appearance, self.recent_appearance = [first], first.appearance, first.appearance
        self._size = np.array([info.width, info.height])
        self.prominence = self._prominence(first)

    @property
    def first(self) -> Detection:
        return self.detections[0]

    @property
    def last(self) -> Detection:
        return self.detections[-1]

    @property
    def doubt(self) -> float:
        """The network's usual chance that nobody is there."""
        return 1 - float(np.median([detection.landmarks.presence for detection in self.detections]))

    @property
    def side(self) -> float:
        """The usual size of the person's crop."""
        return float(np.median([detection.region.side for detection in self.detections]))

    @property
    def speed(self) -> float:
        """Of the fastest elbow, wrist, knee or ankle, lately, in crops a second."""
        before, last = self.detections[-2:][0], self.last
        moved = np.linalg.norm(last.landmarks.pixels[_LIMBS] - before.landmarks.pixels[_LIMBS], axis=1).max()
        return float(moved / last.region.side / max(last.time - before.time, 1e-3))

    def add(self, detection: Detection) -> None:
        self.detections.insert(bisect(self.detections, detection.time, key=lambda other: other.time), detection)
        self.appearance += detection.appearance
        self.recent_appearance = self.recent_appearance.faded(_MEMORY) + detection.appearance
        self.prominence += self._prominence(detection)

    def correct(self, detection: Detection) -> None:
        """Replace the last detection with a better one of the same frame."""
        self.detections[-1] = detection

    def predict(self, time: float, level: bool = False) -> Region:
        """Where the person should be after the last detection: carrying on, or if `level`, only walking on."""
        recent = [
            seen for seen in self.detections[-12 if level else -4 :] if seen.time > self.last.time - 0.21 * (1 + level)
        ]
        last, oldest = self.last.region, recent[0].region
        ahead = (time - self.last.time) / max(self.last.time - recent[0].time, 0.06)
        side = float(np.mean([seen.region.side for seen in recent[-2:]]))
        if level:
            return Region(last.centre + (last.centre - oldest.centre) * (ahead, 0), side, recent[0].region.angle)
        turned = np.angle(np.exp(1j * (last.angle - oldest.angle))) if len(recent) > 2 else 0.0
        return Region(last.centre + (last.centre - oldest.centre) * ahead, side, last.angle + 0.5 * turned * ahead)

    def keypoints(self, times: np.ndarray) -> Keypoints:
        """At the `times` (T,) that were looked at, which include those of the detections."""
        seen = keypoints_of(
            np.array([each.time for each in self.detections]), [each.located for each in self.detections]
        )
        rows = np.searchsorted(times, seen.times)

        def with_gaps(column: np.ndarray) -> np.ndarray:
            values = np.zeros((len(times), *column.shape[1:]), np.float32)
            values[rows] = column
            return values

        assert seen.relative is not None
        return Keypoints(times, with_gaps(seen.pixels), with_gaps(seen.confidence), with_gaps(seen.relative))

    def _prominence(self, detection: Detection) -> float:
        off_centre = np.abs(detection.region.centre / self._size - 0.5).max()
        size = min(detection.region.side / self._size.max(), 1.5)
        sureness = detection.landmarks.confidence.mean() * detection.landmarks.presence**8
        return float(size**2 * sureness * max(0.3, 1 - 2 * off_centre**2))


def join_tracks(tracks: list[Track], leniency: float = 1.0) -> list[Track]:
    """One track a person, the most prominent first. Tracks are joined, best match first, unless they share frames."""
    groups = {index: [track] for index, track in enumerate(tracks)}
    times = {index: {detection.time for detection in track.detections} for index, track in enumerate(tracks)}
    costs = sorted((_mismatch(tracks[a], tracks[b]), a, b) for a, b in combinations(groups, 2))
    owners = list(groups)
    for cost, a, b in costs:
        kept, joined = owners[a], owners[b]
        if cost < leniency and kept != joined and len(times[kept] & times[joined]) <= 2:
            groups[kept] += groups.pop(joined)
            times[kept] |= times.pop(joined)
            owners = [kept if owner == joined else owner for owner in owners]
    return sorted(map(_merged, groups.values()), key=lambda track: -track.prominence)


def _mismatch(a: Track, b: Track) -> float:
    """Under 1 for the same person. One who carries on where another just vanished may look less alike."""
    early, late = sorted((a, b), key=lambda track: track.first.time)
    gap, slack = late.first.time - early.last.time, 1.0
    if -0.1 < gap < 2:
        found, side = late.first.region, early.last.region.side
        places = [early.predict(late.first.time, level).centre for level in (False, True)]
        miss = np.linalg.norm(places - found.centre, axis=1).min() / side / (0.15 + 0.6 * gap)
        slack += 2.5 * np.exp(-0.5 * (miss**2 + (np.log(found.side / side) / 0.4) ** 2))
    return a.appearance.distance(b.appearance) / _SAME_PERSON / slack


def _merged(tracks: list[Track]) -> Track:
    longest, *others = sorted(tracks, key=lambda track: -len(track.detections))
    taken = {detection.time for detection in longest.detections}
    for detection in (detection for track in others for detection in track.detections):
        if detection.time not in taken:
            taken.add(detection.time)
            longest.add(detection)
    return longest
