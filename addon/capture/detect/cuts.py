"""Finding where footage was cut."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from ..media.frame import Frame
from .tracks import Track

_SIZE = (48, 32)
_NEIGHBOURS = 3  # to each side, so that a repeated frame or a flash is no cut
_SUDDEN = 2.2  # times the change in any neighbour
_LEAST_CHANGE, _OTHER_SCENE = 0.004, 0.5
_STEADY = 0.05  # crops: how far the keypoints of someone who carries on may stray


class Cuts:
    """Watches every frame. A cut is a sudden change of the picture that nobody in it carries on through."""

    def __init__(self) -> None:
        self._last: np.ndarray | None = None
        self._times: list[float] = []
        self._changes: list[float] = []

    def watch(self, frame: Frame) -> None:
        scale = np.divide((frame.info.width, frame.info.height), _SIZE)
        picture = frame.grey(np.column_stack([np.diag(scale), (scale - 1) / 2]), *_SIZE).astype(np.float32).ravel()
        picture -= picture.mean()
        picture /= np.sqrt(picture @ picture + 16 * picture.size)  # so that a change of exposure is none
        if self._last is not None:
            self._changes.append(float(((picture - self._last) ** 2).sum() / 2))
        self._last = picture
        self._times.append(frame.time)

    def shots(self, tracks: Sequence[Track]) -> list[tuple[float, float]]:
        """The times of each shot's first and last frame."""
        firsts = [0, *(row + 1 for row in self._cuts(tracks)), len(self._times)]
        return [(self._times[first], self._times[stop - 1]) for first, stop in pairwise(firsts)]

    def _cuts(self, tracks: Sequence[Track]) -> Iterator[int]:
        """The rows of the frames after which there is one."""
        steps = np.diff(self._times)
        # Where frames were dropped, more may change.
        rates = np.array(self._changes) / np.maximum(steps / np.median(steps), 1) ** 2
        for row in np.flatnonzero(rates > _LEAST_CHANGE).tolist():
            others = np.append(rates[max(row - _NEIGHBOURS, 0) : row], rates[row + 1 : row + 1 + _NEIGHBOURS])
            if rates[row] > _SUDDEN * others.max(initial=0):
                carried = [each for track in tracks if (each := _carries_on(track, self._times[row + 1])) is not None]
                if not any(carried) and (carried or rates[row] > _OTHER_SCENE):
                    yield row


def _carries_on(track: Track, time: float) -> bool | None:
    """Whether a body moves into the frame at `time` no faster than it does to either side. None if it is not about."""
    before, after = track.around(time)
    near = [seen for seen in (before, after) if seen and abs(seen.time - time) < 0.3]
    if len(near) < 2:
        return False if near and not near[0].is_weak else None
    chain = [track.around(near[0].time)[0] or near[0], *near, track.around(near[1].time + 1e-6)[1] or near[1]]
    earlier, across, later = (b.moved_from(a) / max(b.time - a.time, 1e-3) for a, b in pairwise(chain))
    return (across - 2 * max(earlier, later)) * (near[1].time - near[0].time) < _STEADY
