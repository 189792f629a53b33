"""Following bodies from key frame to key frame, through a stream of frames.

The landmark network follows each body, and the person detector looks for newcomers once or twice a second. Everyone who
might outdo the subject is followed too, at a slower pace. A body that is held badly is tried in turned crops, and a
better fit is carried backwards through the frames that are still held. Who is who is left to `identity`.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ..limits import MAX_PEOPLE
from ..media.footage_info import FootageInfo
from ..media.frame import Frame
from .appearance import ALIKE, UNLIKE
from .blazepose import Region
from .detector import Detection, Detector
from .filling import REACH
from .pace import Pace
from .searching import TURNS, best_of, first_fit, thorough_tiles, tiles, turned
from .tracks import Track

# Seconds.
_SEARCH_EVERY, _SEARCH_AT_LEAST_EVERY = 0.5, 1.0  # the latter while everyone is held firmly
_THOROUGH_EVERY = 2.0  # while nobody is followed
_RIVAL_EVERY = 0.25  # for calm people who are not wanted so far
_PATIENCE = 1.0  # how long someone who has vanished is looked for
_SOONEST_RETRY, _LATEST_RETRY = 0.12, 3.0  # of turned crops; the wait doubles while they do not help
_HELD_FOR, _HELD_PIXELS = 1.5, 130e6

_RIVAL, _EXTRA = 0.7, 0.4  # the least size, against a lively subject's, of a rival and of a further person


@dataclass(eq=False)
class _Lead:
    """A track that is being followed."""

    track: Track
    looked: float  # when last
    misses: int = 0  # in a row
    retried: float = -np.inf
    retries: int = 0  # that have not helped


class Follower:
    """Follows at least the `people` most prominent, or with None, everyone; and anyone who looks like the `subject`.

    Attributes:
        tracks: All so far. One person may have several, and one track may slide from person to person.
    """

    def __init__(
        self, detector: Detector, info: FootageInfo, people: int | None, pace: Pace, subject: Detection | None = None
    ) -> None:
        self._detector, self._info, self._people, self._pace, self._subject = detector, info, people, pace, subject
        self._size = (info.width, info.height)
        self.tracks: list[Track] = []
        self._leads: list[_Lead] = []
        self._held: deque[Frame] = deque()
        self._keys: deque[Frame] = deque()  # those of the held frames that were looked at
        self._room = max(6, int(_HELD_PIXELS / info.width / info.height))
        self._detections: dict[_Lead, Future[Detection | None]] = {}
        self._searches: list[Future[list[Region]]] = []
        self._searched = self._searched_thoroughly = -np.inf
        self._calm = False

    def follow(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """Gives each frame back once the tracks about it are final."""
        for frame in frames:
            self._held.append(frame)
            since = frame.time - self._keys[-1].time if self._keys else np.inf
            if self._pace.is_key(frame, since, self._calm) or (self._subject and frame.time == self._subject.time):
                self._look(frame)
            while len(self._held) > self._room or frame.time - self._held[0].time > _HELD_FOR:
                yield self._release()
        if self._held and self._held[-1] is not self._keys[-1]:
            self._look(self._held[-1])
        self._settle()
        yield from self._held

    def wanted(self, time: float) -> list[Track]:
        """The most prominent of the tracks that reach about that time."""
        alive = [
            track
            for track in dict.fromkeys(self.tracks[-12:] + [lead.track for lead in self._leads])
            if track.first.time - REACH <= time <= track.last.time + _PATIENCE
        ]
        return sorted(alive, key=lambda track: (not self._is_subject(track), -track.prominence))[: self._people]

    def _is_subject(self, track: Track) -> bool:
        return bool(self._subject and self._subject.appearance.distance(track.appearance) < ALIKE)

    def _release(self) -> Frame:
        if len(self._keys) == 1:  # Its answers are still awaited, and the next key frame is measured from it.
            self._settle()
        elif self._keys[0] is self._held[0]:
            self._keys.popleft()
        return self._held.popleft()

    def _look(self, frame: Frame) -> None:
        """Ask about a key frame. The answers are read at the next one, so that frames are decoded meanwhile."""
        self._settle()
        self._let_go(frame.time)
        wanted = self.wanted(frame.time)
        self._keys.append(frame)
        self._calm = all(self._is_calm(lead) for lead in self._leads if lead.track in wanted)
        for lead in self._leads:
            if lead.track in wanted or not self._is_calm(lead) or frame.time - lead.looked > _RIVAL_EVERY:
                self._detections[lead] = self._detector.detect(
                    frame, _expected(lead, frame.time, self._pace.hypotheses)
                )
        self._searches = [self._detector.search(frame, tile) for tile in self._tiles(frame.time)]

    def _is_calm(self, lead: _Lead) -> bool:
        return not lead.misses and lead.track.speed < self._pace.calm_for_keys

    def _tiles(self, time: float) -> list[Region]:
        """Where to look for newcomers now, if anywhere."""
        firm = [not (lead.misses or lead.track.last.is_weak) for lead in self._leads]
        relaxed = firm and all(firm) and len(self._held) < self._room
        if time - self._searched < (_SEARCH_AT_LEAST_EVERY if relaxed else _SEARCH_EVERY) - 1e-3:
            lost = [lead.track.predict(time, level=True) for lead in self._leads if lead.misses % 3 == 2]
            return [Region(region.centre, 1.7 * region.side, 0.0) for region in lost]
        self._searched = time
        chosen = tiles(self._size, 1)
        if self._people != 1 or self._least_side(time) < 0.09 * chosen[0].side:
            chosen += tiles(self._size, 2)
        return chosen

    def _settle(self) -> None:
        """Read the answers about the last key frame, and mend what they show to be wrong."""
        if not self._keys:
            return
        frame, searches = self._keys[-1], self._searches
        found = {lead: future.result() for lead, future in self._detections.items()}
        self._detections, self._searches = {}, []
        for lead, other in combinations(found, 2):
            if (seen := found[lead]) and (rival := found[other]) and seen.coincides_with(rival):
                found[lead if _surprise(lead, seen) > _surprise(other, rival) else other] = None
        for lead, seen in found.items():
            self._carry_on(lead, frame, seen)
        if self._subject and frame.time == self._subject.time:
            self._take_up(self._subject)
        self._adopt(frame, searches)
        if searches and not self._leads and frame.time - self._searched_thoroughly > _THOROUGH_EVERY - 1e-3:
            self._searched_thoroughly = frame.time
            self._adopt(frame, [self._detector.search(frame, tile) for tile in thorough_tiles(self._size)])

    def _carry_on(self, lead: _Lead, frame: Frame, seen: Detection | None) -> None:
        track, lead.looked = lead.track, frame.time
        if seen and lead.misses and seen.is_weak and track.appearance.distance(seen.appearance) > UNLIKE:
            seen = None  # Something else lies where they were expected.
        if seen and seen.is_weak and self._pace.hypotheses and track in self.wanted(frame.time):
            seen = self._retried(lead, frame, seen)
        elif seen:
            lead.retries = 0
        if seen:
            recovered = lead.misses or seen.improves_on(track.last)
            track.extend(seen)
            if recovered and self._pace.hypotheses:
                self._follow_back(track)
        lead.misses = 0 if seen else lead.misses + 1

    def _retried(self, lead: _Lead, frame: Frame, seen: Detection) -> Detection:
        """A better fit from turned crops, if it is time to try them and there is one."""
        if frame.time - lead.retried < min(_SOONEST_RETRY * 2 ** min(lead.retries, 9), _LATEST_RETRY):
            return seen
        other = best_of(self._detector.detect(frame, crop) for crop in turned(seen, TURNS[lead.retries % len(TURNS)]))
        helps = other and other.improves_on(seen) and other.overlaps(seen) and not self._holder(other, lead.track)
        lead.retried, lead.retries = frame.time, 0 if helps else lead.retries + 1
        return other if other and helps else seen

    def _follow_back(self, track: Track) -> None:
        """Carry the last fit backwards through the held key frames, for as long as it is better than what they have."""
        later, misses = track.last, 0
        for frame in list(self._keys)[-2::-1]:
            known = track.at(frame.time)
            if misses == 2 or (known and not (known.is_weak and later.improves_on(known))):
                return
            seen = self._detector.detect(frame, later.region).result()
            if self._pace.hypotheses and (not seen or later.improves_on(seen)):
                turns = [self._detector.detect(frame, crop) for crop in turned(later, TURNS[0])]
                seen = max(filter(None, [seen, best_of(turns)]), key=lambda each: each.score, default=None)
            if not seen or later.appearance.distance(seen.appearance) > UNLIKE:
                misses += 1
            elif self._holder(seen, track) or (known and known.score > seen.score):
                return
            else:
                track.put(seen)
                later, misses = seen, 0

    def _adopt(self, frame: Frame, searches: list[Future[list[Region]]]) -> None:
        """Take up each person whom the searches have found, and who is large enough to matter."""
        candidates = sorted((region for search in searches for region in search.result()), key=lambda r: -r.side)
        held = [lead.track.last for lead in self._leads if not lead.misses]
        tried = [seen.region for seen in held]
        for region in candidates:
            if region.side < 0.8 * self._least_side(frame.time) or any(map(region.is_about, tried)):
                continue
            tried.append(region)
            if any(not seen.is_weak and seen.distance_to(region.centre) < 0.04 for seen in held):
                continue
            seen = first_fit(self._detector, frame, region, self._pace.hypotheses)
            if seen and seen.landmarks.presence > 0.9 and (self._holder(seen) or self._has_room_for(seen)):
                self._take_up(seen)

    def _take_up(self, seen: Detection) -> None:
        """Start a track, or mend the one that has this body already."""
        if holder := self._holder(seen):
            if holder.last.time == seen.time and seen.improves_on(holder.last):
                holder.put(seen)
                self._follow_back(holder)
            return
        track = Track([seen], self._size)
        self._follow_back(track)
        # If this is someone who had vanished, there is no need to look for them any longer.
        self._leads = [
            lead for lead in self._leads if not lead.misses or lead.track.appearance.distance(seen.appearance) > ALIKE
        ]
        self.tracks.append(track)
        self._leads.append(_Lead(track, seen.time))

    def _holder(self, seen: Detection, apart_from: Track | None = None) -> Track | None:
        """The track that already has this body at about this time."""
        for track in dict.fromkeys([lead.track for lead in self._leads] + self.tracks[-12:]):
            near = track.nearest(seen.time)
            if track is not apart_from and abs(near.time - seen.time) < _RIVAL_EVERY and near.coincides_with(seen):
                return track
        return None

    def _has_room_for(self, seen: Detection) -> bool:
        """The network makes weak figures out of furniture and other people's limbs."""
        held = [lead.track.last for lead in self._leads if not lead.misses]
        outdone = seen.is_weak and sum(other.sureness > seen.sureness for other in held) >= (self._people or 1)
        large = seen.region.side > self._least_side(seen.time)
        return large and not outdone and len(self._leads) < (self._people or MAX_PEOPLE) + 3

    def _let_go(self, time: float) -> None:
        least, wanted = 0.75 * self._least_side(time), self.wanted(time) if self._people else []

        def keeps(track: Track) -> bool:
            patience = min(_PATIENCE, _RIVAL_EVERY + 0.2 + 2 * (track.last.time - track.first.time))
            phantom = len(track.detections) > 3 and all(seen.is_weak for seen in track.detections)
            matters = track in wanted or (track.last.region.side > least and not phantom)
            return matters and time - track.last.time < patience

        self._leads = [lead for lead in self._leads if keeps(lead.track)]

    def _least_side(self, time: float) -> float:
        """How large a newcomer must be to be worth following. Someone still is outdone by a smaller person."""
        wanted = self.wanted(time)
        if not wanted:
            return 0.0
        if self._people is None or len(wanted) < self._people:
            least = _EXTRA * wanted[0].side
        else:
            least = _RIVAL * min(track.side * np.sqrt(track.activity) for track in wanted)
        return float(min(least, 0.5 * self._subject.region.side) if self._subject else least)


def _expected(lead: _Lead, time: float, may_turn: bool) -> Region:
    """Someone who has vanished is looked for in turn where they would have flown, walked and tipped over to."""
    if lead.misses % 4 < 2 or not may_turn:
        return lead.track.predict(time, level=lead.misses % 2 == 1)
    (region,) = turned(lead.track.last, [TURNS[0][lead.misses % 2]])
    return replace(region, centre=(region.centre + lead.track.predict(time).centre) / 2)


def _surprise(lead: _Lead, seen: Detection) -> float:
    """How badly a detection continues a track. Of two tracks on one body, the one that had it all along stays."""
    track = lead.track
    expected = track.predict(seen.time, level=lead.misses > 1)
    moved = np.linalg.norm(seen.region.centre - expected.centre) / expected.side
    resized = abs(np.log(seen.region.side / expected.side))
    newness = (seen.time - track.last.time) + 1 / len(track.detections)
    return float(3 * track.appearance.distance(seen.appearance) + 5 * moved + 3 * resized + newness - 0.5 * seen.score)
