"""Following people through a stream of frames.

The landmark network follows each person from frame to frame, and the person detector looks for newcomers once or
twice a second. Everyone about as large as the subject is followed too: they may turn out to be the subject, and knowing
where they are keeps the subject's track from sliding onto them. Smaller people are left alone.
"""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import replace
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from ....tracking_core.arrays import Floats
from ..limits import MAX_PEOPLE
from ..media.footage import take_frame
from ..media.footage_info import FootageInfo
from ..media.frame import Frame
from .blazepose import Region
from .detector import Detection, Detector
from .person_detector import TILE_SIZE
from .tracks import Track

Watcher = Callable[[Frame, Floats, Floats], None]
"""Told, on any thread, of each frame in which someone is seen, with their keypoints (K, 2) and confidence (K,)."""

_SEARCH_EVERY, _SEARCH_AT_LEAST_EVERY = 0.5, 1.0  # seconds; the latter while everyone is held firmly
_FIRM = 0.99  # the network's presence
_THOROUGH_EVERY = 2.0  # with small and turned tiles, while nobody is followed
_LOST_AFTER = 0.12
_LONGEST_STEP = 0.045  # between frames of which one may be passed over
_PATIENCE = 1.0  # how long a vanished person is looked for where they should be
_RIVAL, _EXTRA = 0.7, 0.4  # the least size, against the subject's, of a rival for their place and of a further person
_SAME_APPEARANCE = 0.11  # the `Appearance.distance` within which a detection surely continues a track
_HELD_PIXELS = 130e6  # of past frames, in which a newcomer is followed backwards


class Pace(NamedTuple):
    """While nobody's limbs are faster than `calm`, in crops a second, only one frame in `stride` is looked at."""

    stride: int = 1
    calm: float = 0.0


class Follower:
    """Follows at least the `people` most prominent, or with None, everyone.

    Args:
        mask_every: Keep a mask about once in this many frames; 0 for none.

    Attributes:
        times: Of the frames that were looked at.
    """

    def __init__(
        self,
        detector: Detector,
        info: FootageInfo,
        people: int | None,
        mask_every: int,
        pace: Pace,
        watcher: Watcher | None,
    ) -> None:
        self._detector, self._info, self._people, self._mask_every, self._pace = (
            detector,
            info,
            people,
            mask_every,
            pace,
        )
        self._watcher = watcher
        self.times: list[float] = []
        self._unmasked = mask_every  # frames since the last mask
        self._tracks: list[Track] = []
        self._followed: list[Track] = []
        self._past: deque[tuple[Frame, bool]] = deque(maxlen=max(4, int(_HELD_PIXELS / info.width / info.height)))
        self._pending: deque[list[tuple[Track, Future[Detection | None]]]] = deque()
        self._searched = self._searched_thoroughly = -np.inf

    def follow(self, frames: Iterable[Frame]) -> list[Track]:
        """Unbroken tracks; one person may have several."""
        passed = None
        for frame in frames:
            self._unmasked += 1
            # A crop is placed from the frame before last, so that two frames are in the network at once.
            self._collect(leave=int(self._info.fps > 19))
            passed = frame if self._can_pass(frame) else None
            if not passed:
                self._look(frame)
        if passed:
            self._look(passed)
        self._collect(leave=0)
        return self._tracks

    def _can_pass(self, frame: Frame) -> bool:
        stride, calm = self._pace
        soon = len(self.times) > 2 and frame.time - self.times[-1] < _LONGEST_STEP * (stride - 1)
        due = take_frame(self._info, frame.index) % stride == 0  # the frames that registration reads
        return soon and not due and calm > max((track.speed for track in self._followed), default=0)

    def _look(self, frame: Frame) -> None:
        with_mask = 0 < self._mask_every <= self._unmasked
        if with_mask:
            self._unmasked = 0
        self._let_go(frame.time)
        count = len(self.times)
        answered = self.times[max(count - 1 - len(self._pending), 0)] if count else frame.time
        lost = [track for track in self._followed if answered - track.last.time > 0.05]
        # Someone who has vanished is looked for in turn where they would have flown and walked to.
        regions = {track: track.predict(frame.time, track in lost and count % 2 == 0) for track in self._followed}
        self._pending.append([(track, self._detect(frame, at, with_mask)) for track, at in regions.items()])
        self._past.append((frame, with_mask))
        self.times.append(frame.time)
        if frame.time - self._searched > self._search_interval() - 1e-3:
            self._search(frame, with_mask)
        elif lost and count % 3 == 0:
            nearby = [Region(regions[track].centre, 1.7 * regions[track].side, 0.0) for track in lost]
            self._adopt(frame, with_mask, nearby, self._least_side(frame.time))
        self._forget_frames(frame.time)

    def _detect(self, frame: Frame, region: Region, with_mask: bool) -> Future[Detection | None]:
        def tell(done: Future[Detection | None]) -> None:
            if self._watcher and not done.exception() and (seen := done.result()):
                self._watcher(frame, seen.located.pixels, seen.located.confidence)

        future = self._detector.detect(frame, region, with_mask)
        future.add_done_callback(tell)
        return future

    def _search_interval(self) -> float:
        """Newcomers are followed backwards through the frames that are held, so a later search loses nothing."""
        firm = [
            track.last.landmarks.presence > _FIRM
            and track.first.time < self._searched
            and self.times[-1] - track.last.time < 2 * _LOST_AFTER
            for track in self._followed
        ]
        has_room = len(self._past) != self._past.maxlen
        return _SEARCH_AT_LEAST_EVERY if firm and all(firm) and has_room else _SEARCH_EVERY

    def _collect(self, leave: int) -> None:
        while len(self._pending) > leave:
            results = [(track, future.result()) for track, future in self._pending.popleft()]
            found = {track: seen for track, seen in results if seen and self._could_be(track, seen)}
            for a, b in combinations(list(found), 2):
                if a in found and b in found and found[a].coincides_with(found[b]):
                    del found[max((a, b), key=lambda track: _surprise(track, found[track]))]
            for track, seen in found.items():
                track.add(seen)

    def _could_be(self, track: Track, seen: Detection) -> bool:
        """False where the network has slid onto someone or something else."""
        unlike = track.recent_appearance.distance(seen.appearance)
        if unlike < _SAME_APPEARANCE:
            return True
        if any(other.recent_appearance.distance(seen.appearance) < 0.7 * unlike for other in self._followed):
            return False
        return unlike < (3.0 if seen.time - track.last.time < _LOST_AFTER else 1.5) * _SAME_APPEARANCE

    def _let_go(self, time: float) -> None:
        least = 0.75 * self._least_side(time)
        wanted = self._ranked(time)[: self._people]
        self._followed = [
            track
            for track in self._followed
            if time - track.last.time < min(_PATIENCE, 0.25 + 2 * (track.last.time - track.first.time))
            and (track.last.region.side > least or (self._people and track in wanted))
        ]

    def _ranked(self, time: float) -> list[Track]:
        """Those who are on screen or lately were, the most prominent first."""
        lately = (track for track in self._tracks[-50:] + self._followed if time - track.last.time < 3)
        return sorted(dict.fromkeys(lately), key=lambda track: -track.prominence)

    def _least_side(self, time: float) -> float:
        """How large a newcomer must be to be worth following."""
        ranked = self._ranked(time)
        if not ranked:
            return 0.0
        sides = [
            np.median([seen.region.side for seen in track.detections[-30::10]]) for track in ranked[: self._people]
        ]
        if self._people is None or len(ranked) < self._people:
            return float(_EXTRA * sides[0])
        return float(_RIVAL * min(sides))

    def _search(self, frame: Frame, with_mask: bool) -> None:
        least = self._least_side(frame.time) if self._followed else 0.0
        tiles = _tiles(self._info, 1)
        if self._people != 1 or least < 0.15 * tiles[0].side:
            tiles += _tiles(self._info, 2)
        self._searched = frame.time
        self._adopt(frame, with_mask, tiles, least)
        if not self._followed and frame.time - self._searched_thoroughly > _THOROUGH_EVERY - 1e-3:
            self._searched_thoroughly = frame.time
            turned = [Region(tiles[0].centre, tiles[0].side, turns * np.pi / 2) for turns in (1, 2, 3)]
            self._adopt(frame, with_mask, turned + _tiles(self._info, 4), least)

    def _forget_frames(self, time: float) -> None:
        while self._followed and time - self._past[0][0].time > max(_SEARCH_EVERY, time - self._searched):
            self._past.popleft()

    def _adopt(self, frame: Frame, with_mask: bool, tiles: list[Region], least: float) -> None:
        """Start a track for each person in `tiles` who has none, and mend a track that holds its person badly."""
        searches = [self._detector.search(frame, tile) for tile in tiles]
        self._collect(0)
        candidates = sorted((region for search in searches for region in search.result()), key=lambda r: -r.side)
        tried = [track.last.region for track in self._followed if track.last.time == frame.time]
        for region in candidates:
            if region.side < 0.8 * least or any(_overlap(region, other) for other in tried):
                continue
            tried.append(region)
            seen = self._best_detection(frame, region, with_mask)
            if seen is None or seen.landmarks.presence < 0.9:
                continue
            if holder := self._holder(seen):
                if seen.quality > holder.last.quality + 1:
                    holder.correct(seen)
            elif seen.region.side > least and self._has_room_for(seen):
                self._start(seen)
                least = max(least, self._least_side(frame.time))

    def _has_room_for(self, seen: Detection) -> bool:
        """Close to other people, the network makes doubtful figures out of their limbs."""
        others = [track.last.region for track in self._followed if track.last.time == seen.time]
        crowded = any(crowds(other, seen.region) for other in others)
        return len(self._followed) < (self._people or MAX_PEOPLE) + 3 and (
            not crowded or seen.landmarks.presence > 0.998
        )

    def _best_detection(self, frame: Frame, region: Region, with_mask: bool) -> Detection | None:
        """The detector's tilt is often wrong, and the network would hold on to a wrong one, so upright is tried too."""
        angles = [region.angle, 0.0] if np.cos(region.angle) < 0.9 else [region.angle]
        tries = [self._detect(frame, replace(region, angle=angle), with_mask) for angle in angles]
        return max(filter(None, (future.result() for future in tries)), key=lambda seen: seen.quality, default=None)

    def _start(self, seen: Detection) -> None:
        """Follow a newcomer, starting backwards through the frames since they appeared."""
        track = Track(seen, self._info)
        for frame, with_mask in reversed(list(self._past)[:-1]):
            earlier = self._detect(frame, track.first.region, with_mask).result()
            if (
                not earlier
                or self._holder(earlier)
                or track.appearance.distance(earlier.appearance) > 2 * _SAME_APPEARANCE
            ):
                break
            track.add(earlier)
        # If this is someone who had vanished, the old track ends; the two are joined afterwards.
        self._followed = [
            other
            for other in self._followed
            if seen.time - other.last.time < _LOST_AFTER
            or other.recent_appearance.distance(track.appearance) > _SAME_APPEARANCE
        ]
        self._tracks.append(track)
        self._followed.append(track)

    def _holder(self, seen: Detection) -> Track | None:
        """The track that already has this body in this frame."""
        for track in self._ranked(seen.time):
            recent = track.detections[-len(self._past) :]
            if any(other.time == seen.time and other.coincides_with(seen) for other in recent):
                return track
        return None


def crowds(region: Region, other: Region) -> bool:
    """Whether the `other` person is so near in the picture that their limbs mix."""
    return bool(np.linalg.norm(region.centre - other.centre) < 0.25 * region.side)


def _surprise(track: Track, seen: Detection) -> float:
    """How badly a detection continues a track. Of two tracks on one body, the one that had it all along stays."""
    expected = track.predict(seen.time, seen.time - track.last.time > _LOST_AFTER)
    moved = np.linalg.norm(seen.region.centre - expected.centre) / expected.side
    resized = abs(np.log(seen.region.side / expected.side))
    newness = (seen.time - track.last.time) + 1 / len(track.detections)
    return float(
        track.recent_appearance.distance(seen.appearance) / _SAME_APPEARANCE + 5 * moved + 3 * resized + newness
    )


def _overlap(a: Region, b: Region) -> bool:
    near = np.linalg.norm(a.centre - b.centre) < 0.1 * max(a.side, b.side)
    return bool(near and 0.6 < a.side / b.side < 1.6 and np.cos(a.angle - b.angle) > 0.7)


def _tiles(info: FootageInfo, division: int) -> list[Region]:
    """Overlapping squares that cover the picture, about `division` times smaller than its longer side."""
    size = np.array([info.width, info.height])
    side = size.max() / division * (1 if division == 1 else 1.13)
    if division > 1 and side < 0.7 * TILE_SIZE:
        return []
    counts = 1 + np.ceil(np.maximum(size - 1.02 * side, 0) / (0.7 * side)).astype(int)
    places = [
        np.linspace(side / 2, length - side / 2, n) if n > 1 else [length / 2]
        for length, n in zip(size, counts, strict=True)
    ]
    return [Region(np.array(centre) - 0.5, float(side), 0.0) for centre in product(*places)]
