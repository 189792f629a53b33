"""What the networks read of a hand or a face from one camera."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from .arrays import Floats


@dataclass(frozen=True)
class Readings:
    """N looks at one part, with D directions and V values.

    Directions are in the axes of the camera once it is turned to look straight at the part.
    """

    times: Floats  # (N,) seconds, increasing
    pixels: Floats  # (N, 2): the wrist, or the point between the eyes
    scales: Floats  # (N,): the pixels that the body's height would span there
    presence: Floats  # (N,): the chance that it is this part, and for a hand, of this side
    directions: Floats  # (N, D, 3): the hand's or the head's
    direction_sigmas: Floats  # (N, D, 2): radians, across the line of sight and along it
    values: Floats  # (N, V): the chance that the thumb touches each finger, or the face's channels
    value_sigmas: Floats  # (N, V)

    @classmethod
    def joined(cls, several: Sequence["Readings"]) -> "Readings":
        return cls(*(np.concatenate([getattr(each, field.name) for each in several]) for field in fields(cls)))

    def __getitem__(self, rows: np.ndarray) -> "Readings":
        return Readings(*(getattr(self, field.name)[rows] for field in fields(self)))

    def on_frames(self, times: Floats) -> "Readings":
        """A row for each of the evenly spaced `times` (T,): the reading that falls on it, or one with no presence."""
        step = times[1] - times[0] if len(times) > 1 else np.inf
        rows = np.rint(np.interp(times, self.times, np.arange(len(self.times)))).astype(int)
        nearest = self[rows]
        offsets = (nearest.times - times) / step
        return Readings(**vars(nearest) | {"presence": nearest.presence * (np.abs(offsets - 0.01) < 0.5)})
