"""MediaPipe's hand network: a crop with the fingers up in, 21 landmarks and the features for a reader out."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....tracking_core.arrays import Floats
from ....tracking_core.learned.reader import Features
from ....tracking_core.rotations import unit
from .blazepose import Region
from .maps import sample_map
from .networks import Network

HAND_CROP = 224
_STEADY = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]  # the landmarks that place a crop: none at the fingers' ends


class HandLandmarks(NamedTuple):
    presence: float  # that the crop holds a hand, 0 to 1
    points: Floats  # (21, 2), from 0 to 1 across the crop
    features: Features


def hand_region(pixels: Floats) -> Region:
    """The crop that the network expects of a hand with these landmarks (21, 2)."""
    x, y = pixels[[5, 9, 9, 13]].mean(0) - pixels[0]
    axes = Region(pixels[0], 1, angle := float(np.arctan2(x, -y))).axes
    upright = pixels[_STEADY] @ axes
    low, high = upright.min(0), upright.max(0)
    centre = (low + high) / 2 - (0, 0.1 * (high - low)[1])
    reach = np.abs(pixels @ axes - centre).max()  # A hand that points at the camera has a short palm.
    return Region(axes @ centre, max(2 * float((high - low).max()), 2.2 * float(reach)), angle)


class HandNetwork:
    """Use one for each thread."""

    def __init__(self) -> None:
        self._network = Network("hand")

    def __call__(self, crop: NDArray[np.uint8]) -> HandLandmarks:
        """From RGB pixels (224, 224, 3)."""
        raw, solid, presence, handedness, summary, *maps = self._network(crop, 0, 1)
        landmarks = raw.reshape(-1, 3) / HAND_CROP
        points = landmarks[:, :2]
        local = np.hstack([sample_map(each, points * len(each) - 0.5) for each in maps])
        shapes = [_shape(each) for each in (landmarks, solid.reshape(-1, 3))]
        whole = np.concatenate([summary, points.ravel(), *shapes, presence, handedness], dtype=np.float32)
        return HandLandmarks(float(presence[0]), points, Features(local, whole))


def _shape(points: Floats) -> Floats:
    """The palm's axes, and the directions of the 20 bones between points (21, 3) in the crop's axes and in those."""
    starts = [0 if k % 4 == 0 else k for k in range(20)]
    bones = unit(points[1:] - points[starts])
    along, across = bones[8], points[5] - points[17]
    across = unit(across - along * (along @ across))
    palm = np.array([along, across, np.cross(along, across)])
    return np.concatenate([palm, bones, bones @ palm.T]).ravel()
