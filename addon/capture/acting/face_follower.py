"""Following one person's face, a frame at a time and with no look-ahead."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.body.face import FACE_SIZE
from ....tracking_core.learned.decoding import face_readings
from ....tracking_core.observations import keypoint_indices
from ....tracking_core.readings import Readings
from ..detect.blazepose import Region
from ..detect.face_network import EYE_CORNERS, FACE_CROP, FaceNetwork, face_region
from ..media.frame import Frame
from .finders import FaceFinder, whole_picture
from .following import REMEMBERED, RETRY, TRIES, Body, fits, load_reader

_NOSE, _LEFT_EYE, _RIGHT_EYE = keypoint_indices("Nose", "LeftEye", "RightEye")
_SIDE = 0.165  # of a crop, in body heights
_LEAST_PRESENCE = 0.6


class Look(NamedTuple):
    """A face in one crop, as yet unread."""

    time: float
    embedding: Floats  # the reader's
    eyes: Floats  # (2, 3): their outer corners, in pixels
    axes: Floats  # (2, 2): the crop's


class FaceFollower:
    """An expression is read against how the face has looked on average, so readings improve as it goes."""

    def __init__(self, least_scale: float, interval: float = 0.0, near: Floats | None = None) -> None:
        """Looks every `interval` seconds. With no body, it takes the face that is `near` a pixel, or the largest."""
        self._least_scale, self._interval, self._near = least_scale, interval, near
        self._network, self._reader = FaceNetwork(), load_reader("face")
        self._region: Region | None = None
        self._seen = self._searched = -np.inf
        self._traits: Floats = np.zeros(1, np.float32)  # summed over the looks
        self._count = 0

    def look(self, frame: Frame, body: Body | None) -> Look | None:
        """The face in this frame, if it is due and can be found. `body` is None in a close-up."""
        if frame.time - self._seen < self._interval or (body and body.scale < self._least_scale):
            return None
        for region in self._regions(frame, body):
            if (look := self._look_in(frame, region)) and self._belongs(look, body):
                self._seen, self._near = frame.time, look.eyes[:, :2].mean(0)
                self._traits, self._count = self._traits + self._reader.traits(look.embedding), self._count + 1
                return look
        return None

    def read(self, looks: Sequence[Look]) -> Readings:
        """With all that it has learned of the face so far."""
        times, embeddings, eyes, axes = map(np.array, zip(*looks, strict=True))
        return face_readings(self._reader(embeddings, self._traits / self._count), times, eyes, axes)

    @cached_property
    def _finder(self) -> FaceFinder:
        return FaceFinder()

    def _regions(self, frame: Frame, body: Body | None) -> Iterator[Region]:
        """Where to try, the cheapest first."""
        if self._region and frame.time - self._seen < REMEMBERED:
            yield self._region
        if frame.time - self._searched < RETRY:
            return
        self._searched = frame.time
        if body is None:
            # A face that fills the picture is found only with room about it.
            whole = whole_picture(frame)
            found = self._finder(frame, whole) or self._finder(frame, replace(whole, side=2 * whole.side))
            near = self._near
            yield from sorted(found, key=lambda each: -each.side if near is None else np.hypot(*each.centre - near))
        elif body.confidence[_NOSE] > 0:
            x, y = body.pixels[_LEFT_EYE] - body.pixels[_RIGHT_EYE]
            guess = Region(body.pixels[_NOSE], _SIDE * body.scale, float(np.arctan2(y, x)))
            yield guess
            yield from self._finder(frame, replace(guess, side=2.2 * guess.side))

    def _look_in(self, frame: Frame, region: Region) -> Look | None:
        for remaining in reversed(range(TRIES)):
            found = self._network(frame.sample(region.matrix(FACE_CROP), FACE_CROP, FACE_CROP))
            if found.presence < _LEAST_PRESENCE:
                return None
            pixels = region.to_picture(found.points[:, :2])
            if fits(region, following := face_region(pixels)) or not remaining:
                break
            region = following
        self._region = following
        eyes = np.column_stack([pixels[EYE_CORNERS], region.side * found.points[EYE_CORNERS, 2]])
        return Look(frame.time, self._reader.embed(found.features), eyes, region.axes)

    def _belongs(self, look: Look, body: Body | None) -> bool:
        scale = float(np.linalg.norm(look.eyes[1] - look.eyes[0])) / FACE_SIZE
        apart = np.linalg.norm(look.eyes[:, :2].mean(0) - body.pixels[_NOSE]) / max(body.scale, scale) if body else 0
        return bool(scale > 0.7 * self._least_scale and apart < 0.06)
