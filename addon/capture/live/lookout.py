"""Following the performer with no look-ahead, and finding them again."""

from concurrent.futures import Future
from itertools import cycle

import numpy as np

from ..detect.appearance import UNLIKE
from ..detect.blazepose import Region
from ..detect.detector import Detection, Detector
from ..detect.searching import TURNS, best_of, first_fit, thorough_tiles, tiles, turned
from ..detect.tracks import Track
from ..media.frame import Frame

# Seconds.
_PATIENCE = 1.0  # for which someone who has vanished is expected back, and nobody else will do
_SEARCH_EVERY, _RIVALS_EVERY = 0.1, 1.0  # while nobody is seen, and while someone is
_SOONEST_RETRY, _LATEST_RETRY = 0.15, 3.0  # of turned crops; the wait doubles while they do not help

_KEPT = 30  # detections
_LEAST_SURENESS = 0.2  # of a newcomer; the network makes weaker figures out of furniture
_OUTDOES = 1.4  # times the performer's size, less for one who keeps still


class Lookout:
    """The performer is the largest person at first, and stays so until someone clearly outdoes them."""

    def __init__(self, detector: Detector, size: tuple[int, int]) -> None:
        self._detector, self._size = detector, size
        (self._whole,) = tiles(size, 1)
        self._elsewhere = cycle(tiles(size, 2) + thorough_tiles(size)[:3])
        self._track: Track | None = None
        self._rivals: Future[list[Region]] | None = None
        self._searched = self._retried = -np.inf
        self._misses = self._retries = 0

    def look(self, frame: Frame) -> Detection | None:
        """The performer in this frame, which is later than all the others."""
        if self._track and frame.time - self._track.last.time > _PATIENCE:
            self._track = None
        seen = self._followed(self._track, frame) if self._track else None
        if newcomer := self._rival(frame, seen) if seen else self._found(frame):
            seen, self._track = newcomer, Track([newcomer], self._size)
        elif seen and self._track:
            self._track.extend(seen)
            del self._track.detections[:-_KEPT]
        self._misses = 0 if seen else self._misses + 1
        return seen

    def _followed(self, track: Track, frame: Frame) -> Detection | None:
        seen = self._detector.detect(frame, track.predict(frame.time, level=self._misses % 2 == 1)).result()
        if not seen or not seen.is_weak:
            self._retries = 0
            return seen
        if self._misses and track.appearance.distance(seen.appearance) > UNLIKE:
            return None  # Something else lies where they were expected.
        if frame.time - self._retried < min(_SOONEST_RETRY * 2 ** min(self._retries, 9), _LATEST_RETRY):
            return seen
        other = best_of(self._detector.detect(frame, crop) for crop in turned(seen, TURNS[self._retries % len(TURNS)]))
        helps = other and other.improves_on(seen) and other.overlaps(seen)
        self._retried, self._retries = frame.time, 0 if helps else self._retries + 1
        return other if helps else seen

    def _found(self, frame: Frame) -> Detection | None:
        """Each search is of the whole picture, and of one more square in turn, for people who are small or lying."""
        if frame.time - self._searched < _SEARCH_EVERY:
            return None
        self._searched, self._rivals = frame.time, None
        searches = [self._detector.search(frame, tile) for tile in (self._whole, next(self._elsewhere))]
        regions = sorted((region for search in searches for region in search.result()), key=lambda each: -each.side)
        for seen in filter(None, (self._person_at(frame, region) for region in regions[:2])):
            if not self._track or self._track.appearance.distance(seen.appearance) < UNLIKE:
                return seen
        return None

    def _rival(self, frame: Frame, seen: Detection) -> Detection | None:
        """Someone who outdoes the one followed, or a better fit of them. The search is read a frame later."""
        search, self._rivals = self._rivals, None
        if frame.time - self._searched > _RIVALS_EVERY:
            self._searched, self._rivals = frame.time, self._detector.search(frame, self._whole)
        if not (search and self._track):
            return None
        least = 0 if seen.is_weak else _OUTDOES * seen.region.side * max(self._track.activity, 0.5) ** 0.4
        regions = [each for each in search.result() if each.side > 0.8 * least and not each.is_about(seen.region)]
        other = self._person_at(frame, max(regions, key=lambda each: each.side)) if regions else None
        if not other or other.overlaps(seen):
            return other if other and other.improves_on(seen) else None
        is_surer = not other.is_weak and (other.region.side > seen.region.side or seen.sureness < _LEAST_SURENESS)
        return other if is_surer and other.region.side > least else None

    def _person_at(self, frame: Frame, region: Region) -> Detection | None:
        seen = first_fit(self._detector, frame, region, may_turn=False)
        return seen if seen and seen.landmarks.presence > 0.9 and seen.sureness > _LEAST_SURENESS else None
