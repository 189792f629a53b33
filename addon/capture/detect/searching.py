"""Where to look for people, and for another fit of someone who is held badly."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from itertools import product

import numpy as np

from ....tracking_core.arrays import Floats
from ..media.frame import Frame
from .blazepose import Region
from .detector import Detection, Detector
from .person_detector import TILE_SIZE

# The network keeps to the way up that its crop suggests, so each of these turns is a hypothesis of its own.
TURNS = ((0.8, -0.8), (1.7, -1.7), (np.pi,))


def tiles(size: tuple[int, int], division: int) -> list[Region]:
    """Overlapping squares that cover a picture, about `division` times smaller than its longer side."""
    side = max(size) / division * (1 if division == 1 else 1.13)
    if division > 1 and side < 0.7 * TILE_SIZE:
        return []
    counts = [1 + int(np.ceil(max(length - 1.02 * side, 0) / (0.7 * side))) for length in size]
    places = [
        np.linspace(side / 2, length - side / 2, count) if count > 1 else [length / 2]
        for length, count in zip(size, counts, strict=True)
    ]
    return [Region(np.array(centre) - 0.5, float(side), 0.0) for centre in product(*places)]


def thorough_tiles(size: tuple[int, int]) -> list[Region]:
    """For people who are small, or not upright."""
    (whole,) = tiles(size, 1)
    return [Region(whole.centre, whole.side, turns * np.pi / 2) for turns in (1, 2, 3)] + tiles(size, 4)


def turned(seen: Detection, turns: Sequence[float]) -> list[Region]:
    """Crops about the same body. A wrong fit is too small, and has the hips in the wrong place."""
    middle: Floats = (seen.region.centre + seen.landmarks.pixels.mean(0)) / 2
    return [Region(middle, 1.15 * seen.region.side, seen.region.angle + turn) for turn in turns]


def best_of(futures: Iterable[Future[Detection | None]]) -> Detection | None:
    found = [future.result() for future in list(futures)]
    return max(filter(None, found), key=lambda seen: seen.score, default=None)


def first_fit(detector: Detector, frame: Frame, region: Region, may_turn: bool = True) -> Detection | None:
    """The best fit of someone whom the person detector has found. Its tilt is often wrong."""
    angles = [region.angle, 0.0] if np.cos(region.angle) < 0.9 else [region.angle]
    seen = best_of(detector.detect(frame, Region(region.centre, region.side, angle)) for angle in angles)
    if seen and seen.is_weak and may_turn:
        other = best_of(detector.detect(frame, crop) for crop in turned(seen, TURNS[0] + TURNS[1]))
        seen = other if other and other.improves_on(seen) else seen
    # The person detector's crop is rough, and the next frames' crops are placed from this one.
    return seen and (detector.detect(frame, seen.region).result() or seen)


def person_at(detector: Detector, frame: Frame, pixel: Floats) -> Detection | None:
    """Whoever covers a pixel (2,), found by crops of many sizes about it."""
    sides = max(frame.info.width, frame.info.height) * 0.6 ** np.arange(5)
    searches = [detector.search(frame, Region(pixel, side, 0.0)) for side in sides]
    regions = [region for search in searches for region in search.result()]
    near = [region for region in regions if np.linalg.norm(region.centre - pixel) < 0.5 * region.side]
    fits = [first_fit(detector, frame, region) for region in near + [Region(pixel, side, 0.0) for side in sides]]
    covering = [seen for seen in fits if seen and seen.sureness > 0.15 and seen.distance_to(pixel) < 0.12]
    return max(covering, key=lambda seen: seen.score - 15 * seen.distance_to(pixel), default=None)
