"""What a keypoint detector saw of one person from one camera."""

from dataclasses import dataclass

import numpy as np

from .arrays import Bools, Floats
from .body.anatomy import both_sides, other_side

_SIDED = ("Eye", "Ear", "Shoulder", "Elbow", "Wrist", "Pinky", "Index", "Thumb", "Hip", "Knee", "Ankle", "Heel", "Toe")
KEYPOINT_NAMES = ("Nose", *both_sides(*_SIDED))
MIRRORED_KEYPOINTS = np.array([KEYPOINT_NAMES.index(other_side(name)) for name in KEYPOINT_NAMES])
LONGEST_BRIDGE = 0.21  # seconds: detections further apart than this have a gap between them


def keypoint_indices(*names: str) -> list[int]:
    return [KEYPOINT_NAMES.index(name) for name in names]


@dataclass(frozen=True)
class Keypoints:
    """T frames that the detector looked at, with the K points of KEYPOINT_NAMES. Every value is finite.

    Confidence 0 means no reading: a whole row of it where the person was not found, a column for a point that the
    detector does not have. Keypoints that have `relative` are taken to be the locator's: at the joints' centres, and as
    near to them as their confidence says. Leave it out for any other detector.
    """

    times: Floats  # (T,) seconds on the take's clock, increasing
    pixels: Floats  # (T, K, 2)
    confidence: Floats  # (T, K), 0 to 1
    relative: Floats | None = None  # (T, K, 3): the detector's own 3D guess, metres about the hips, camera axes

    @property
    def found(self) -> Bools:
        """(T,): where the person was seen."""
        return np.asarray(self.confidence.any(1))

    def at(self, times: Floats, bridge: float = LONGEST_BRIDGE) -> "Keypoints":
        """Interpolated to other times, between readings that are at most `bridge` seconds apart.

        In gaps the confidence is 0, and points go straight to the next reading.
        """
        rows = np.flatnonzero(self.found)
        known = self.times[rows]
        place = np.interp(times, known, np.arange(len(rows)))
        before, after = rows[np.floor(place + 0.01).astype(int)], rows[np.ceil(place - 0.01).astype(int)]
        share = np.where(before == after, 0, place % 1)[:, None]
        bridged = (self.times[after] - self.times[before] <= bridge) & (after - before <= 1)
        inside = (times > known[0] - LONGEST_BRIDGE / 8) & (times < known[-1] + LONGEST_BRIDGE / 8)
        read = (bridged & inside)[:, None] & (self.confidence[before] > 0) & (self.confidence[after] > 0)

        def blend(values: Floats) -> Floats:
            return values[before] + share[..., None] * (values[after] - values[before])

        relative = None if self.relative is None else blend(self.relative)
        return Keypoints(times, blend(self.pixels), read * blend(self.confidence[..., None])[..., 0], relative)
