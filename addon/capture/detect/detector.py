"""Running the networks on frames, on a pool of threads."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.learned.locator import JOINTS
from ..media.frame import Frame
from ..tasks.threads import core_count
from .appearance import ALIKE, SAMPLES, Appearance
from .blazepose import CROP_SIZE, LandmarkNetwork, Landmarks, Region
from .learned import load_locator
from .person_detector import TILE_SIZE, PersonDetector

_LEAST_PRESENCE = 0.5
_LEAST_SIDE = 24  # pixels
_WEAK = 0.4  # sureness
_CLEARLY = 0.7  # of a score


@dataclass(frozen=True)
class Detection:
    """One person in one frame."""

    time: float
    crop: Region  # what the network was shown
    landmarks: Landmarks  # the network's own, by which the person is followed
    located: Landmarks  # with the joints at their centres
    appearance: Appearance
    sureness: float  # the locator's mean confidence in the joints that are in the picture, less for a low presence

    @property
    def region(self) -> Region:
        """The crop that fits the person."""
        return self.landmarks.next_region

    @property
    def is_weak(self) -> bool:
        return self.sureness < _WEAK

    @cached_property
    def score(self) -> float:
        """Log odds, up to a constant, that this is the right one among fits of the same body."""
        located = self.located.confidence[JOINTS].mean()
        return float(3 * np.log(located + 0.02) - 0.2 * np.log(1.0002 - self.landmarks.presence))

    def improves_on(self, other: "Detection") -> bool:
        return self.score > other.score + _CLEARLY

    def distance_to(self, pixel: Floats) -> float:
        """From the body, in crops."""
        points = np.vstack([self._samples[0], self.located.pixels])
        return float(np.linalg.norm(points - pixel, axis=1).min() / self.region.side)

    def moved_from(self, other: "Detection") -> float:
        """How far the keypoints are from another's on average, in crops."""
        return float(np.linalg.norm(self.located.pixels - other.located.pixels, axis=1).mean() / self.region.side)

    def overlaps(self, other: "Detection") -> bool:
        """Whether half of one lies on the other."""
        return self._overlap(other) > 0.5

    def coincides_with(self, other: "Detection") -> bool:
        """Whether both show the same body. The network can fit one body in several ways, or fit a figure to a part."""
        overlap = self._overlap(other)
        return overlap > 0.85 or (overlap > 0.6 and self.appearance.distance(other.appearance) < ALIKE)

    @cached_property
    def _samples(self) -> tuple[Floats, Floats]:
        """Pixels (N, 2) all over the trunk and the limbs, and their confidence (N,)."""
        mixtures = SAMPLES[:, ::2].reshape(-1, SAMPLES.shape[-1])
        return mixtures @ self.located.pixels, mixtures @ self.located.confidence + 0.02

    def _overlap(self, other: "Detection") -> float:
        """The share of one body that lies on the other, for whichever has the larger."""
        (mine, my_weights), (theirs, their_weights) = self._samples, other._samples
        near = np.linalg.norm(mine[:, None] - theirs, axis=-1) < 0.045 * max(self.region.side, other.region.side)
        return float(max(np.average(near.any(1), 0, my_weights), np.average(near.any(0), 0, their_weights)))


class Detector(ThreadPoolExecutor):
    """Threads that each own their interpreters. Results do not depend on how many there are."""

    def __init__(self, has_mask: Callable[[Frame], bool] = lambda frame: False) -> None:
        super().__init__(min(core_count(), 8))
        self._own, self._locator = threading.local(), load_locator()
        self._has_mask = has_mask

    def search(self, frame: Frame, tile: Region) -> Future[list[Region]]:
        """Look for people in a square of the frame."""
        return self.submit(self._search, frame, tile)

    def detect(self, frame: Frame, region: Region) -> Future[Detection | None]:
        """Find the landmarks of the person who is about at `region`, if anyone is."""
        return self.submit(self._detect, frame, region, self._has_mask(frame))

    def _search(self, frame: Frame, tile: Region) -> list[Region]:
        if not hasattr(self._own, "detector"):
            self._own.detector = PersonDetector()
        people: list[Region] = self._own.detector(frame.sample(tile.matrix(TILE_SIZE), TILE_SIZE, TILE_SIZE), tile)
        return people

    def _detect(self, frame: Frame, region: Region, with_mask: bool, tries: int = 3) -> Detection | None:
        if not _LEAST_SIDE < region.side < 20 * max(frame.info.width, frame.info.height):
            return None
        networks = vars(self._own).setdefault("landmarks", {})
        if with_mask not in networks:
            networks[with_mask] = LandmarkNetwork(with_mask)
        crop = frame.sample(region.matrix(CROP_SIZE), CROP_SIZE, CROP_SIZE)
        landmarks, reading = networks[with_mask].read(crop, region)
        if landmarks.presence < _LEAST_PRESENCE:
            return None
        if tries > 1 and not _fits(region, landmarks.next_region):
            return self._detect(frame, replace(landmarks.next_region, mirrored=region.mirrored), with_mask, tries - 1)
        located = replace(landmarks, mask=None).with_centres(self._locator(reading), region)
        joints = located.pixels[JOINTS]
        inside = ((joints > 0) & (joints < (frame.info.width, frame.info.height))).all(1)
        sureness = float(located.confidence[JOINTS] @ inside / max(inside.sum(), 4) * landmarks.presence**4)
        return Detection(frame.time, region, landmarks, located, Appearance.of(crop, region, landmarks), sureness)


def _fits(crop: Region, person: Region) -> bool:
    """Whether the crop was close enough to the person for the landmarks to be good."""
    return bool(
        np.linalg.norm(crop.centre - person.centre) < 0.12 * crop.side
        and 0.75 < person.side / crop.side < 1.33
        and np.cos(crop.angle - person.angle) > np.cos(0.5)
    )
