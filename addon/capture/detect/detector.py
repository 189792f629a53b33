"""Running the networks on frames, on a pool of threads."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from ..media.frame import Frame
from ..tasks.threads import core_count
from .appearance import Appearance
from .blazepose import CROP_SIZE, LandmarkNetwork, Landmarks, Region
from .learned import load_locator
from .person_detector import TILE_SIZE, PersonDetector

_LEAST_PRESENCE = 0.5
_LEAST_SIDE = 24  # pixels


@dataclass(frozen=True)
class Detection:
    """One person in one frame."""

    time: float
    crop: Region  # what the network was shown
    landmarks: Landmarks  # the network's own, by which the person is followed
    located: Landmarks  # with the joints at their centres
    appearance: Appearance

    @property
    def region(self) -> Region:
        """The crop that fits the person."""
        return self.landmarks.next_region

    @property
    def quality(self) -> float:
        """Higher for a likelier fit: the presence's logarithmic odds, less a little for lying down."""
        return float(-np.log(1.0002 - self.landmarks.presence) + np.cos(self.region.angle))

    def coincides_with(self, other: "Detection") -> bool:
        """Whether both show the same body. The network can fit one body in several ways, even sideways."""
        apart = np.linalg.norm(self.landmarks.pixels[:, None] - other.landmarks.pixels, axis=-1)
        nearest = (apart.min(0) @ other.landmarks.confidence + apart.min(1) @ self.landmarks.confidence) / (
            self.landmarks.confidence.sum() + other.landmarks.confidence.sum() + 1e-9
        )
        nearest /= max(self.region.side, other.region.side)
        return bool(nearest < 0.025 or (nearest < 0.07 and self.appearance.distance(other.appearance) < 0.13))


class Detector(ThreadPoolExecutor):
    """Threads that each own their interpreters. Results do not depend on how many there are."""

    def __init__(self) -> None:
        super().__init__(min(core_count(), 8))
        self._own, self._locator = threading.local(), load_locator()

    def search(self, frame: Frame, tile: Region) -> Future[list[Region]]:
        """Appearance for people in a square of the frame."""
        return self.submit(self._search, frame, tile)

    def detect(self, frame: Frame, region: Region, with_mask: bool = False) -> Future[Detection | None]:
        """Find the landmarks of the person who is about at `region`, if anyone is."""
        return self.submit(self._detect, frame, region, with_mask)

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
            return self._detect(frame, landmarks.next_region, with_mask, tries - 1)
        located = replace(landmarks, mask=None).with_centres(self._locator(reading), region)
        return Detection(frame.time, region, landmarks, located, Appearance.of(crop, region, landmarks))


def _fits(crop: Region, person: Region) -> bool:
    """Whether the crop was close enough to the person for the landmarks to be good."""
    return bool(
        np.linalg.norm(crop.centre - person.centre) < 0.12 * crop.side
        and 0.75 < person.side / crop.side < 1.33
        and np.cos(crop.angle - person.angle) > np.cos(0.5)
    )
