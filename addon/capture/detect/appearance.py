"""What a person looks like, in a few colours: enough to tell two people apart and to know one again."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ....tracking_core.arrays import Floats
from ....tracking_core.observations import KEYPOINT_NAMES, keypoint_indices
from .blazepose import CROP_SIZE, Landmarks, Region

# Each part is sampled along a line between keypoints: (start, end, from, to). Both sides count as one part, so that a
# swap of left and right changes nothing.
_PARTS = (
    ("Shoulder", "Hip", 0.1, 0.4),
    ("Shoulder", "Hip", 0.45, 0.75),
    ("Hip", "Knee", 0.2, 0.8),
    ("Knee", "Ankle", 0.2, 0.7),
    ("Shoulder", "Elbow", 0.2, 0.7),
    ("Elbow", "Wrist", 0.2, 0.7),
)
_IMPORTANCE = np.array([1, 1, 1, 0.7, 0.5, 0.4])
_TRUNK_PARTS = 2
_SAMPLES = 8


def _mixtures() -> Floats:
    """(parts, samples, K): each sample's place as a mixture of keypoints."""
    mixtures = np.zeros((len(_PARTS), 2, _SAMPLES, len(KEYPOINT_NAMES)))
    for part, (start, end, low, high) in enumerate(_PARTS):
        shares = np.linspace(low, high, _SAMPLES)
        for side, name in enumerate(("Left", "Right")):
            first, second = keypoint_indices(name + start, name + end)
            mixtures[part, side, :, first], mixtures[part, side, :, second] = 1 - shares, shares
    inwards = np.resize([0.15, 0.4], _SAMPLES)[:, None]  # the trunk's samples move off its edge
    trunk = mixtures[:_TRUNK_PARTS]
    mixtures[:_TRUNK_PARTS] = trunk + inwards * (trunk[:, ::-1] - trunk)
    return mixtures.reshape(len(_PARTS), -1, len(KEYPOINT_NAMES))


_MIXTURES = _mixtures()
# Brightness, and two differences of colour, which light and shade change less and so count for more.
_TO_OPPONENT = np.array([[1 / 3, 1 / 3, 1 / 3], [1.5, -1.5, 0], [0.75, 0.75, -1.5]]).T


@dataclass(frozen=True)
class Appearance:
    """A weighted sum of colours for each part of the body. They add up over frames."""

    sums: Floats  # (parts, 3)
    weights: Floats  # (parts,)

    @classmethod
    def of(cls, crop: NDArray[np.uint8], region: Region, landmarks: Landmarks) -> "Appearance":
        in_crop = (landmarks.pixels - region.centre) @ region.axes * (CROP_SIZE / region.side) + CROP_SIZE / 2
        places = np.clip(_MIXTURES @ in_crop, 0, CROP_SIZE - 1).astype(int)
        colours = crop[places[..., 1], places[..., 0]]
        weights = (_MIXTURES @ landmarks.confidence) ** 2 * colours.any(-1)  # pure black is outside the picture
        opponent = np.sqrt(colours / 255) @ _TO_OPPONENT
        return cls((opponent * weights[..., None]).mean(1), weights.mean(1))

    def __add__(self, other: "Appearance") -> "Appearance":
        return Appearance(self.sums + other.sums, self.weights + other.weights)

    def faded(self, factor: float) -> "Appearance":
        return Appearance(self.sums * factor, self.weights * factor)

    def distance(self, other: "Appearance") -> float:
        """About 0.05 for one person at two moments, and 0.15 or more for people dressed differently."""
        mine, theirs = (each.sums / (each.weights[:, None] + 1e-9) for each in (self, other))
        seen = np.minimum(*(each.weights / (each.weights.max() + 1e-9) for each in (self, other))) * _IMPORTANCE
        return float(np.linalg.norm(mine - theirs, axis=1) @ seen / (seen.sum() + 1e-9))
