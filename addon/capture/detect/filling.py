"""Finding people in the frames between those in which they are known."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import replace

from ....tracking_core.arrays import Floats
from ..media.frame import Frame
from .appearance import UNLIKE
from .blazepose import Region
from .detector import Detection, Detector
from .pace import Pace
from .tracks import Track, between, limb_speed

Watcher = Callable[[Frame, Floats, Floats], None]
"""Told, on any thread, of each frame in which someone is seen, with their keypoints (K, 2) and confidence (K,)."""

REACH, _LONGEST_GAP = 0.25, 0.7  # seconds: beyond a track's ends, and within it
_IN_FLIGHT = 16


class Filler:
    """What it finds is kept apart from the tracks until `finish`, so that it does not depend on the threads' timing."""

    def __init__(self, detector: Detector, pace: Pace, watcher: Watcher | None) -> None:
        self._detector, self._pace, self._watcher = detector, pace, watcher
        self._asked: deque[tuple[Track, Future[Detection | None]]] = deque()
        self._found: list[tuple[Track, Detection]] = []
        self._in_flight: deque[Future[Detection | None] | Future[None]] = deque()
        self._tried: dict[float, list[Floats]] = {}  # the crops' centres, by time

    def crop_for(self, track: Track, time: float, is_due: bool) -> Region | None:
        """Where to look, if a frame that has not been tried yet would add to a track."""
        before, after = track.around(time)
        nearest = track.nearest(time)
        if nearest.time == time:
            return None
        if before and after and after.time - before.time < _LONGEST_GAP:
            region, is_due = between(before, after, time), is_due or limb_speed(before, after) > self._pace.calm
        elif abs(nearest.time - time) < REACH:
            region = nearest.region
        else:
            return None
        tried = any(abs(centre - region.centre).max() < 0.1 * region.side for centre in self._tried.get(time, ()))
        return region if is_due and not tried else None

    def fill(self, frame: Frame, tracks: Iterable[Track]) -> None:
        for track in tracks:
            if known := track.at(frame.time):
                self._in_flight.append(self._detector.submit(self._tell, frame, known))
            elif region := self.crop_for(track, frame.time, self._pace.is_due(frame)):
                self._tried.setdefault(frame.time, []).append(region.centre)
                # The network's errors on a mirror image are partly others, so they average out with the key frames'.
                future = self._detector.detect(frame, replace(region, mirrored=True))
                future.add_done_callback(lambda done: None if done.exception() else self._tell(frame, done.result()))
                self._asked.append((track, future))
                self._in_flight.append(future)
        while len(self._in_flight) > _IN_FLIGHT:
            self._in_flight.popleft().result()
        self._collect(keep=_IN_FLIGHT)

    def finish(self) -> None:
        """Add what was found to the tracks."""
        self._collect(keep=0)
        found, self._found = self._found, []
        for track, seen in [(track, seen) for track, seen in found if _belongs(track, seen)]:
            track.put(seen)

    def _collect(self, keep: int) -> None:
        """Let go of all but the last futures, as each holds on to its whole frame through its callback."""
        while len(self._asked) > keep:
            track, future = self._asked.popleft()
            if seen := future.result():
                self._found.append((track, seen))

    def _tell(self, frame: Frame, seen: Detection | None) -> None:
        if self._watcher and seen:
            self._watcher(frame, seen.located.pixels, seen.located.confidence)


def _belongs(track: Track, seen: Detection) -> bool:
    """False where someone else is in the way."""
    neighbours = filter(None, track.around(seen.time))
    return any(
        each.appearance.distance(seen.appearance) < UNLIKE or seen.moved_from(each) < 0.06 for each in neighbours
    )
