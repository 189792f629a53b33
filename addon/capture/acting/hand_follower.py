"""Following one person's two hands, a frame at a time and with no look-ahead."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.body.anatomy import SIDES
from ....tracking_core.learned.decoding import hand_reading
from ....tracking_core.observations import keypoint_indices
from ....tracking_core.readings import Readings
from ....tracking_core.rotations import unit
from ..detect.blazepose import Region
from ..detect.hand_network import HAND_CROP, HandNetwork, hand_region
from ..media.frame import Frame
from .finders import PalmFinder, whole_picture
from .following import REMEMBERED, RETRY, TRIES, Body, fits, load_reader

_ARMS = np.array([keypoint_indices(*(side + part for part in ("Elbow", "Wrist", "Index", "Pinky"))) for side in SIDES])
_SIDE, _REACH = 0.17, 0.09  # in body heights: a crop, and how far a hand may be from the body's wrist
_LEAST_PRESENCE = 0.4
_SURE_OF_SIDE, _LEAST_CHANCE = 0.7, 0.15
_CALM = 1.3  # radians a second, on average over the directions


@dataclass(frozen=True)
class _Look:
    reading: Readings
    landmarks: Floats  # (21, 2)
    region: Region  # the crop that fits it

    @property
    def chance(self) -> float:
        return float(self.reading.presence[0])

    def is_same_hand(self, other: "_Look") -> bool:
        return bool(np.linalg.norm(self.landmarks - other.landmarks, axis=1).mean() < 0.1 * self.region.side)


@dataclass
class _Track:
    last: _Look | None = None
    velocity: Floats | float = 0.0  # pixels a second
    seen: float = -np.inf
    due: float = -np.inf
    searched: float = -np.inf

    def put(self, look: _Look, time: float, interval: float) -> None:
        is_calm, since = False, time - self.seen
        self.velocity = 0.0
        if self.last and since < REMEMBERED:
            self.velocity = (look.region.centre - self.last.region.centre) / since
            turns = np.linalg.norm(look.reading.directions - self.last.reading.directions, axis=-1)
            is_calm = bool(turns.mean() < _CALM * since)
        self.last, self.seen, self.due = look, time, time + interval * (1.5 if is_calm else 1) - 0.012


class HandFollower:
    """The reader knows only left hands, so a right one is read in a mirrored crop. Where it doubts the side, the crop
    is read both ways, each hand gets its own reading, and their filters decide.
    """

    def __init__(self, least_scale: float, interval: float = 0.0) -> None:
        """Looks every `interval` seconds, and less often at a hand that is calm."""
        self._least_scale, self._interval = least_scale, interval
        self._network, self._reader = HandNetwork(), load_reader("hand")
        self._tracks = (_Track(), _Track())

    def look(self, frame: Frame, body: Body | None) -> tuple[Readings | None, ...]:
        """The left hand and the right in this frame, if they are due and can be read. `body` is None in a close-up."""
        looks: dict[int, _Look] = {}
        for side, track in enumerate(self._tracks):
            if frame.time < track.due or side in looks or (body and body.scale < self._least_scale):
                continue
            for region in self._regions(frame, side, body):
                for own, look in self._both_ways(frame, region, side).items():
                    if self._belongs(look, own, body) and (own not in looks or look.chance > looks[own].chance):
                        looks[own] = look
                if side in looks:
                    break
        if len(looks) == 2 and looks[0].is_same_hand(looks[1]):
            likelier = max(looks, key=lambda side: looks[side].chance)
            looks = looks if looks[likelier].chance < _SURE_OF_SIDE else {likelier: looks[likelier]}
        for side, look in looks.items():
            self._tracks[side].put(look, frame.time, self._interval)
        return tuple(looks[side].reading if side in looks else None for side in (0, 1))

    @cached_property
    def _finder(self) -> PalmFinder:
        return PalmFinder()

    def _regions(self, frame: Frame, side: int, body: Body | None) -> Iterator[Region]:
        """Where to try, the cheapest first."""
        track, other = self._tracks[side], self._tracks[1 - side]
        is_lost = (since := frame.time - track.seen) > REMEMBERED
        if track.last and not is_lost:
            ahead = track.last.region.centre + 0.8 * track.velocity * min(since, 0.1)
            yield replace(track.last.region, centre=ahead)
        track.due = frame.time + self._interval - 0.012
        if is_lost and frame.time - track.searched < RETRY:
            return
        track.searched = frame.time
        if body is None:
            found = self._finder(frame, whole_picture(frame))
        else:
            elbow, wrist, *knuckles = body.pixels[_ARMS[side]]
            size = np.array([frame.info.width, frame.info.height])
            if not body.confidence[_ARMS[side, 1]] or np.abs(wrist / size - 0.5).max() > 0.55:
                return
            palm = (np.mean(knuckles, 0) - wrist) * body.confidence[_ARMS[side, 2:]].all()
            x, y = along = palm + 0.15 * (wrist - elbow)
            guess = Region(wrist + 0.04 * body.scale * unit(along), _SIDE * body.scale, float(np.arctan2(x, -y)))
            yield guess
            found = self._finder(frame, replace(guess, side=2 * guess.side))
        taken = other.last.region if other.last and frame.time - other.seen < REMEMBERED else None
        yield from (each for each in found if not taken or np.hypot(*each.centre - taken.centre) > 0.2 * each.side)

    def _both_ways(self, frame: Frame, region: Region, side: int) -> dict[int, _Look]:
        """By side, what the hand in a crop may be."""
        if not (look := self._read(frame, region, side)):
            return {}
        looks = {side: look}
        if look.chance < _SURE_OF_SIDE and (mirrored := self._read(frame, look.region, 1 - side)):
            looks[1 - side] = mirrored
        return {own: each for own, each in looks.items() if each.chance > _LEAST_CHANCE}

    def _read(self, frame: Frame, region: Region, side: int) -> _Look | None:
        for remaining in reversed(range(TRIES)):
            region = replace(region, mirrored=bool(side))
            found = self._network(frame.sample(region.matrix(HAND_CROP), HAND_CROP, HAND_CROP))
            if found.presence < _LEAST_PRESENCE / (2 if remaining else 1):
                return None
            pixels = region.to_picture(found.points)
            following = hand_region(pixels)
            if not remaining or (fits(region, following) and found.presence > _LEAST_PRESENCE):
                break
            region = following
        outputs = self._reader(self._reader.embed(found.features))
        return _Look(hand_reading(outputs, frame.time, pixels, region.axes), pixels, following)

    def _belongs(self, look: _Look, side: int, body: Body | None) -> bool:
        """Whether it is this person's. The body may have its sides mixed up, so a sure hand may be at either wrist."""
        scale = float(look.reading.scales[0])
        if body is None:
            return scale > self._least_scale
        sides = [0, 1] if look.chance > _SURE_OF_SIDE else [side]
        apart = np.linalg.norm(body.pixels[_ARMS[sides, 1]] - look.reading.pixels[0], axis=1).min()
        track = self._tracks[side]
        is_followed = track.last is not None and look.reading.times[0] - track.seen < REMEMBERED
        return bool(scale > 0.5 * body.scale and apart < _REACH * max(scale, body.scale) * (2 if is_followed else 1))
