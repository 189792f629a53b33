"""BlazePose's landmark network: an upright square crop in, landmarks in the picture out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ....tracking_core.arrays import Floats, Ints
from ....tracking_core.learned.locator import JOINTS, WINDOWS, Located, Reading
from ....tracking_core.observations import MIRRORED_KEYPOINTS, Keypoints
from ..files import ASSETS
from .networks import Network

CROP_SIZE = 256
MASK_SIZE = 128
# The network's landmark for each of observations.KEYPOINT_NAMES.
KEYPOINT_LANDMARKS = np.array([0, 2, 7, *range(11, 33, 2), 5, 8, *range(12, 33, 2)])

_HEATMAP_SIZE = 64
_WINDOW = np.arange(-3, 4)
_MARGIN = 1.25


@dataclass(frozen=True)
class Region:
    """A turned square of the picture, in pixels whose centres are at whole numbers."""

    centre: Floats  # (2,)
    side: float
    angle: float  # radians, clockwise on screen
    mirrored: bool = False

    @classmethod
    def around(cls, hips: Floats, top: Floats) -> "Region":
        """The crop that the network expects, from the middle of the hips (2,) and a point (2,) beyond the head."""
        x, y = top - hips
        return cls(hips, 2 * _MARGIN * float(np.hypot(x, y)), float(np.arctan2(x, -y)))

    @property
    def axes(self) -> Floats:
        """(2, 2): its columns are the crop's right and down, in the picture."""
        cos, sin = np.cos(self.angle), np.sin(self.angle)
        axes: Floats = np.array([[cos, -sin], [sin, cos]]) * (-1 if self.mirrored else 1, 1)
        return axes

    @property
    def keypoints(self) -> Ints:
        """(K,): which of the person's keypoints the network takes for each."""
        return MIRRORED_KEYPOINTS if self.mirrored else np.arange(len(MIRRORED_KEYPOINTS))

    def is_about(self, other: "Region") -> bool:
        """Whether the network would find the same in both."""
        near = np.linalg.norm(self.centre - other.centre) < 0.1 * max(self.side, other.side)
        return bool(near and 0.6 < self.side / other.side < 1.6 and np.cos(self.angle - other.angle) > 0.7)

    def to_picture(self, points: Floats) -> Floats:
        """Pixels of points (..., 2) that run from 0 to 1 across the crop."""
        return self.centre + self.side * (points - 0.5) @ self.axes.T

    def matrix(self, size: int) -> Floats:
        """The affine map (2, 3) from a pixel of a crop that is `size` pixels wide to a pixel of the picture."""
        return np.column_stack([self.axes * self.side / size, self.to_picture(np.full(2, 0.5 / size))])


@dataclass(frozen=True)
class Landmarks:
    """One person in one picture, with the K points of observations.KEYPOINT_NAMES."""

    presence: float  # that the crop holds a person, 0 to 1
    pixels: Floats  # (K, 2)
    confidence: Floats  # (K,)
    relative: Floats  # (K, 3): metres about the hips, in the camera's axes
    next_region: Region
    mask: NDArray[np.uint8] | None = None  # (128, 128) over the unmirrored crop: 255 times the chance of the person

    def with_centres(self, located: Located, crop: Region) -> "Landmarks":
        """With the joints as the locator found them in that crop."""
        pixels, confidence, relative = self.pixels.copy(), self.confidence.copy(), self.relative.copy()
        joints = crop.keypoints[JOINTS]
        pixels[joints] += crop.side * located.offsets @ crop.axes.T
        confidence[joints] = located.confidence
        relative[joints] = np.column_stack([located.relative[:, :2] @ crop.axes.T, located.relative[:, 2]])
        return replace(self, pixels=pixels, confidence=confidence, relative=relative)


def keypoints_of(times: Floats, found: Sequence[Landmarks]) -> Keypoints:
    """The landmarks that were found at each of `times` (T,)."""
    pixels, confidence, relative = zip(*((each.pixels, each.confidence, each.relative) for each in found), strict=True)
    return Keypoints(times, np.array(pixels), np.array(confidence), np.array(relative))


class LandmarkNetwork:
    """One single-threaded interpreter; use one for each core."""

    def __init__(self, with_mask: bool = False) -> None:
        """The mask makes the network a quarter slower."""
        self._network = Network("body_and_mask" if with_mask else "body")
        self._mask_filter = np.load(ASSETS / "mask_filter.npy")

    def read(self, crop: NDArray[np.uint8], region: Region) -> tuple[Landmarks, Reading]:
        """Landmarks from the RGB crop (256, 256, 3) of `region`, and what the locator needs to improve on them."""
        raw, presence, heatmaps, relative, summary, *rest = self._network(crop, 0, 1)
        raw, maps, mask = raw.reshape(-1, 5), rest[: len(WINDOWS)], rest[len(WINDOWS) :]
        points, logits = _refined(raw[:, :2] / CROP_SIZE, heatmaps), raw[KEYPOINT_LANDMARKS, 3]
        pixels, relative = region.to_picture(points), relative.reshape(-1, 3)[KEYPOINT_LANDMARKS]
        reading = Reading.of(maps, summary.mean((0, 1)), points[KEYPOINT_LANDMARKS], relative, logits)
        relative[:, :2] = relative[:, :2] @ region.axes.T
        landmarks = Landmarks(
            float(presence[0]),
            pixels[KEYPOINT_LANDMARKS][region.keypoints],
            _sigmoid(logits)[region.keypoints],
            relative[region.keypoints],
            Region.around(pixels[33], pixels[34]),
            _mask(mask[0], self._mask_filter)[:, :: -1 if region.mirrored else 1] if mask else None,
        )
        return landmarks, reading


def _sigmoid(logits: Floats) -> Floats:
    """Not scipy's, so that detection can start before scipy has loaded."""
    chances: Floats = 0.5 + 0.5 * np.tanh(0.5 * logits)
    return chances


def _mask(features: Floats, weights: Floats) -> NDArray[np.uint8]:
    """Features (128, 128, C) through one 3 by 3 filter, whose `weights` (9 C + 1,) end with its bias."""
    by_tap = weights[:-1].reshape(9, -1) @ features.reshape(MASK_SIZE**2, -1).T
    padded = np.pad(by_tap.reshape(3, 3, MASK_SIZE, MASK_SIZE), ((0, 0), (0, 0), (1, 1), (1, 1)), "edge")
    logits = sum((padded[y, x, y : y + MASK_SIZE, x : x + MASK_SIZE] for y, x in np.ndindex(3, 3)), weights[-1])
    return np.rint(255 * _sigmoid(logits)).astype(np.uint8)


def _refined(points: Floats, heatmaps: Floats) -> Floats:
    """Points (L, 2) moved to the centre of mass of their heatmaps (64, 64, L) nearby, where those are sure."""
    cells = (points * _HEATMAP_SIZE).astype(int)
    columns, rows = cells[:, 0, None, None] + _WINDOW, cells[:, 1, None, None] + _WINDOW[:, None]
    inside = (np.minimum(columns, rows) >= 0) & (np.maximum(columns, rows) < _HEATMAP_SIZE)
    landmarks = np.arange(len(points))[:, None, None]
    heat = inside * _sigmoid(heatmaps[rows % _HEATMAP_SIZE, columns % _HEATMAP_SIZE, landmarks])
    centres = np.stack([(heat * columns).sum((1, 2)), (heat * rows).sum((1, 2))], -1)
    sure = (heat.max((1, 2)) >= 0.5) & inside[:, len(_WINDOW) // 2, len(_WINDOW) // 2]
    return np.where(sure[:, None], centres / (heat.sum((1, 2))[:, None] + 1e-9) / _HEATMAP_SIZE, points)
