"""MediaPipe's face network: an upright crop in, 468 landmarks and the features for a reader out.

Its first part finds the landmarks roughly. The second looks closer, in crops of a feature map about the lips and eyes.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....tracking_core.arrays import Floats
from ....tracking_core.learned.reader import Features
from .blazepose import Region
from .maps import sample_map
from .networks import Network

FACE_CROP = 192
EYE_CORNERS = [33, 263]  # the outer ones: right, then left
_DETAIL_SIDE, _MARGIN = 16, 1.5
_GRID = np.stack(np.meshgrid(*[np.arange(_DETAIL_SIDE) / _DETAIL_SIDE - 0.5] * 2), -1).reshape(-1, 2)
# For the lips and each eye: the two landmarks that level its crop, then the rest of its outline.
_DETAILS = (
    [61, 291, 146, 91, 181, 84, 17, 314, 405, 321, 375, 185, 40, 39, 37, 0, 267, 269, 270, 409],
    [33, 133, 35, 124, 143, 111, 117, 118, 119, 120, 121, 128, 245, 156, 70, 63, 105, 66, 107, 55, 193],
    [362, 263, 265, 353, 372, 340, 346, 347, 348, 349, 350, 357, 465, 383, 300, 293, 334, 296, 336, 285, 417],
)


class FaceLandmarks(NamedTuple):
    presence: float  # that the crop holds a face, 0 to 1
    points: Floats  # (468, 3), from 0 to 1 across the crop; the third is depth
    features: Features


def face_region(pixels: Floats) -> Region:
    """The crop that the network expects of a face with these landmarks (468, 2)."""
    x, y = np.diff(pixels[EYE_CORNERS], axis=0)[0]
    axes = Region(pixels[0], 1, angle := float(np.arctan2(y, x))).axes
    low, high = (extreme(pixels @ axes, 0) for extreme in (np.min, np.max))
    return Region(axes @ (low + high) / 2, _MARGIN * float((high - low).max()), angle)


class FaceNetwork:
    """Use one for each thread."""

    def __init__(self) -> None:
        self._face, self._details = Network("face"), Network("face_details")

    def __call__(self, crop: NDArray[np.uint8]) -> FaceLandmarks:
        """From RGB pixels (192, 192, 3)."""
        raw, logit, summary, fine = self._face(crop, 0, 1)
        points = raw.reshape(-1, 3) / FACE_CROP
        centres, spans = map(np.array, zip(*(_box(points[each, :2]) for each in _DETAILS), strict=True))
        places = len(fine) * (centres[:, None] + _GRID @ spans)
        crops = sample_map(fine, places.reshape(-1, 2)).reshape(len(_DETAILS), _DETAIL_SIDE, _DETAIL_SIDE, -1)
        *closer, lips, right, left = self._details.of_maps(crops)
        # The closer landmarks are given about their own crops' middles, so that the face's place does not swamp them.
        parts = zip(closer, (0, 1, 1, 2, 2), strict=True)
        details = [(each.reshape(-1, 2) / _DETAIL_SIDE - 0.5) @ spans[part] for each, part in parts]
        middle = points.mean(0)
        answer = [(points[::4] - middle), middle, centres - middle[:2], spans, *details]
        whole = np.concatenate([summary.ravel(), *(10 * each.ravel() for each in answer)], dtype=np.float32)
        local = np.concatenate([lips, right, left]).reshape(-1, lips.shape[-1])
        return FaceLandmarks(0.5 + 0.5 * float(np.tanh(logit.item() / 2)), points, Features(local, whole))


def _box(points: Floats) -> tuple[Floats, Floats]:
    """The centre (2,) and the two sides (2, 2) of a crop about points (N, 2), level with the first two."""
    x, y = (points[1] - points[0]) / (np.linalg.norm(points[1] - points[0]) + 1e-9)
    axes = np.array([[x, y], [-y, x]])
    upright = points @ axes.T
    low, high = upright.min(0), upright.max(0)
    return (low + high) / 2 @ axes, _MARGIN * (high - low)[:, None] * axes
