"""What a person looks like, as the spread of colours on each part of the body: enough to tell two people apart."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ....tracking_core.arrays import Floats
from ....tracking_core.observations import KEYPOINT_NAMES, keypoint_indices
from .blazepose import CROP_SIZE, Landmarks, Region

# Each part is sampled along a line between keypoints: (start, end, from, to). Both sides count as one part, so that a
# swap of left and right changes nothing.
_PARTS = (
    ("Shoulder", "Hip", 0.1, 0.75),
    ("Hip", "Knee", 0.2, 0.8),
    ("Knee", "Ankle", 0.2, 0.7),
    ("Shoulder", "Elbow", 0.2, 0.9),
)
_IMPORTANCE = np.array([2, 1, 0.7, 0.6])
_SAMPLES = 12


def _mixtures() -> Floats:
    """(parts, samples, K): each sample's place as a mixture of keypoints."""
    mixtures = np.zeros((len(_PARTS), 2, _SAMPLES, len(KEYPOINT_NAMES)))
    for part, (start, end, low, high) in enumerate(_PARTS):
        shares = np.linspace(low, high, _SAMPLES)
        for side, name in enumerate(("Left", "Right")):
            first, second = keypoint_indices(name + start, name + end)
            mixtures[part, side, :, first], mixtures[part, side, :, second] = 1 - shares, shares
    inwards = np.resize([0.15, 0.4], _SAMPLES)[:, None]  # the trunk's samples move off its edge
    mixtures[0] += inwards * (mixtures[0, ::-1] - mixtures[0])
    return mixtures.reshape(len(_PARTS), -1, len(KEYPOINT_NAMES))


SAMPLES = _mixtures()
# Brightness, and two differences of colour, which light and shade change less and so count for more.
_TO_OPPONENT = np.array([[1 / 3, 1 / 3, 1 / 3], [1.5, -1.5, 0], [0.75, 0.75, -1.5]]).T
# Random Fourier features: their means compare two sets of colours by a Gaussian kernel. Unlike a mean colour, that
# hardly changes when an arm crosses the shirt.
_FREQUENCIES = _TO_OPPONENT @ np.random.RandomState(0).normal(0, 1 / 0.15, (3, 24))

ALIKE, UNLIKE = 0.42, 0.65  # distances: within the one, people are the same, and beyond the other they are not


@dataclass(frozen=True)
class Appearance:
    """A weighted sum of colour features for each part of the body. They add up over frames."""

    sums: Floats  # (parts, features)
    weights: Floats  # (parts,)

    @classmethod
    def of(cls, crop: NDArray[np.uint8], region: Region, landmarks: Landmarks) -> "Appearance":
        in_crop = (landmarks.pixels - region.centre) @ region.axes * (CROP_SIZE / region.side) + CROP_SIZE / 2
        places = np.clip(SAMPLES @ in_crop, 0, CROP_SIZE - 1).astype(int)
        colours = crop[places[..., 1], places[..., 0]]
        weights = (SAMPLES @ landmarks.confidence) ** 2 * colours.any(-1)  # pure black is outside the picture
        phases = (np.sqrt(colours / 255) @ _FREQUENCIES).astype(np.float32)
        features = np.concatenate([np.cos(phases), np.sin(phases)], -1) / np.sqrt(_FREQUENCIES.shape[1])
        return cls((features * weights[..., None]).mean(1, dtype=np.float32), weights.mean(1))

    def __add__(self, other: "Appearance") -> "Appearance":
        return Appearance(self.sums + other.sums, self.weights + other.weights)

    def faded(self, factor: float) -> "Appearance":
        return Appearance(self.sums * factor, self.weights * factor)

    def distance(self, other: "Appearance") -> float:
        """About 0.2 for one person at two moments, and 0.8 for people dressed differently."""
        mine, theirs = (each.sums / (each.weights[:, None] + 1e-9) for each in (self, other))
        seen = np.minimum(*(each.weights / (each.weights.max() + 1e-9) for each in (self, other))) * _IMPORTANCE
        return float(np.linalg.norm(mine - theirs, axis=1) @ seen / (seen.sum() + 1e-9))
