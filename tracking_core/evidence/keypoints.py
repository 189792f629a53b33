"""A detector's keypoints, which may be far off or have left and right mixed up."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..body.anatomy import both_sides, marker_indices
from ..body.model import Posed
from ..observations import KEYPOINT_NAMES, Keypoints, keypoint_indices
from ..sides import Sides, exchanged_keypoints, groups_of
from .interface import Derivatives, Residuals, Shared, camera_key
from .markers import Projection

# How far the detector's point strays from the body's marker of that name, in body heights.
_SIGMAS = {"Shoulder": 0.018, "Elbow": 0.016, "Wrist": 0.016, "Hip": 0.028}
_SIGMAS |= {"Knee": 0.016, "Ankle": 0.015, "Heel": 0.022, "Toe": 0.02}
_NAMES = ["Nose", *both_sides(*_SIGMAS)]
_SIGMA = np.array([0.015, *_SIGMAS.values(), *_SIGMAS.values()])
_KEYPOINTS, _MARKERS = keypoint_indices(*_NAMES), marker_indices(*_NAMES)
_SIDES, _GROUPS = Sides(_NAMES), groups_of(KEYPOINT_NAMES)


@dataclass(frozen=True)
class KeypointEvidence:
    """`(project(marker) − keypoint) / σ` under a Cauchy loss, with the sides labelled as suits each pose best."""

    view: int
    keypoints: Keypoints  # on the take's frames
    scales: Floats  # (T,): the pixels that the body's height would span

    span = 1

    def residuals(self, posed: Posed, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        projection = Projection(posed, _MARKERS, self.view, shared[camera_key(self.view)], frames)
        return projection.residuals(*_SIDES.weigh(projection.pixels, *self._readings(frames)), derivatives)

    def relabelled(self, posed: Posed, shared: Shared) -> Keypoints:
        """The keypoints with their sides as the poses of all T frames have them."""
        frames = np.arange(len(posed.states))
        pixels = shared[camera_key(self.view)].project(posed.markers[:, _MARKERS], frames)
        crossed = _SIDES.swaps(pixels, *self._readings(frames)) @ _GROUPS
        return exchanged_keypoints(self.keypoints, crossed)

    def _readings(self, frames: Ints) -> tuple[Floats, Floats]:
        """Pixels (N, P, 2) and their weights (N, P, 1)."""
        weights = np.sqrt(self.keypoints.confidence[frames][:, _KEYPOINTS]) / (self.scales[frames, None] * _SIGMA)
        return self.keypoints.pixels[frames][:, _KEYPOINTS], weights[..., None]
