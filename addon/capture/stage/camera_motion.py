"""What the background tells of a camera: that it moves, its path, and its tilt."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.cameras.background import Corners, background_moves, follow_corners, without_overlays
from ....tracking_core.observations import Keypoints
from ....tracking_core.progress import Report
from ..media.footage import Footage
from ..media.footage_info import FootageInfo
from ..media.frame import Frame
from ..tasks.threads import ahead

if TYPE_CHECKING:
    from ....tracking_core.cameras.lines import Background

_THUMBNAIL_SIDE, _TRACKING_SIDE, _LINES_SIDE = 320, 640, 720  # pixels along the longer side
_THUMBNAIL_EVERY = 0.5  # seconds
_COMPARED = 20  # pairs of thumbnails, at most
_NOTICEABLE = 0.6  # pixels of a thumbnail: about an eighth of a degree


class Thumbnails:
    """Small pictures taken as footage streams past, from which to tell afterwards what moved."""

    def __init__(self, info: FootageInfo) -> None:
        self._info, self._times = info, [-np.inf]
        self._pictures: list[np.ndarray] = []

    def watch(self, frame: Frame) -> None:
        if frame.time - self._times[-1] > _THUMBNAIL_EVERY - 1e-3:
            self._times.append(frame.time)
            self._pictures.append(_grey(frame, _THUMBNAIL_SIDE))

    def show_motion(self, people: Sequence[Keypoints], span: tuple[float, float]) -> bool:
        """True if the background shifts in a quarter of a shot's thumbnails, which a passer-by does not cause."""
        scale, times = _scale(self._info, _THUMBNAIL_SIDE), self._times[1:]

        def shifted(index: int) -> bool:
            boxes = np.vstack([_boxes(people, time) for time in times[index : index + 2]])
            return background_moves(self._pictures[index], self._pictures[index + 1], boxes / scale, _NOTICEABLE)

        first, stop = bisect_left(times, span[0]), bisect_right(times, span[1])
        pairs = range(first, stop - 1, 1 + (stop - first) // _COMPARED)
        return sum(map(shifted, pairs)) >= max(2, len(pairs) / 4)

    def show_life(self, person: Keypoints) -> bool:
        """False if the pixels where a person seems to be hardly ever change, as with furniture."""
        scale, times, changes = _scale(self._info, _THUMBNAIL_SIDE), self._times[1:], []
        for time, before, after in zip(times, self._pictures, self._pictures[1:], strict=False):
            for left, top, right, bottom in np.maximum(_boxes([person], time) / scale, 0).astype(int):
                old, new = (picture[top:bottom, left:right].astype(int) for picture in (before, after))
                changes.append(np.count_nonzero(np.abs(new - old) > 12) / max(old.size, 1))
        return not changes or bool(np.median(changes) > 0.005)


def background_corners(footage: Footage, indices: np.ndarray, people: Sequence[Keypoints], report: Report) -> Corners:
    """Corners in the footage's pixels; their frames count along `indices`."""
    scale = _scale(footage.info, _TRACKING_SIDE)

    def pictures() -> Iterator[tuple[np.ndarray, Floats]]:
        row = 0
        for frame, grey in ahead((frame, _grey(frame, _TRACKING_SIDE)) for frame in footage.frames(indices)):
            picture = grey, _boxes(people, frame.time) / scale
            while row < len(indices) and indices[row] <= frame.index:  # a damaged frame is stood in for by the next
                report(row / len(indices))
                row += 1
                yield picture

    corners = without_overlays(follow_corners(pictures()))
    return Corners(corners.frames, corners.identities, (corners.pixels + 0.5) * scale - 0.5)


def background_near(footage: Footage, time: float, start: float, person: Keypoints) -> "Background":
    """The lines of the frame nearest a `time` of the take, for footage that begins at `start`."""
    from ....tracking_core.cameras.lines import Background

    for frame in footage.frames(footage.nearest(np.array([time - start]))):
        return background_in(frame, time, person)
    return Background.blank(time)


def background_in(frame: Frame, time: float, person: Keypoints) -> "Background":
    from ....tracking_core.cameras.lines import background_of

    side = min(_LINES_SIDE, max(frame.info.width, frame.info.height))
    scale = _scale(frame.info, side)
    return background_of(time, _grey(frame, side), _boxes([person], time) / scale, scale)


def _scale(info: FootageInfo, side: int) -> float:
    return max(info.width, info.height) / side


def _grey(frame: Frame, side: int) -> np.ndarray:
    scale = _scale(frame.info, side)
    matrix = np.column_stack([scale * np.eye(2), np.full(2, (scale - 1) / 2)])
    return frame.grey(matrix, max(64, int(frame.info.width / scale)), max(64, int(frame.info.height / scale)))


def _boxes(people: Sequence[Keypoints], time: float) -> Floats:
    """(N, 4): left, top, right and bottom of each person who is in the frame at `time`."""
    boxes = np.empty((0, 4))
    for person in people:
        row = min(int(person.times.searchsorted(time - 1e-4)), len(person.times) - 1)
        if len(pixels := person.pixels[row, person.confidence[row] > 0]):
            margin = 0.12 * np.ptp(pixels, axis=0).max()
            boxes = np.vstack([boxes, [*pixels.min(0) - margin, *pixels.max(0) + margin]])
    return boxes
