"""Where one camera saw a hand or a head, and which way its bones pointed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..cameras.camera import Camera
from ..readings import Readings
from ..rotations import swing, unit
from .interface import Derivatives, Residuals, Shared, soft_absolute

# A part's place and D directions (N, 1 + D, 3), and if asked, their derivatives (N, 1 + D, 3, dof).
Vectors = Callable[[Any, bool], tuple[Floats, Floats | None]]

_PLACE_SIGMAS = (0.006, 0.1)  # across the line of sight in body heights, and along it in distances
_WIDTH = 1.5  # sigmas
_BELIEVED = 12.0  # the cost for each direction at which a sure reading keeps half of its weight


def placed(readings: Readings, camera: Camera, height: float) -> tuple[Floats, Floats]:
    """The places and directions (T, 1 + D, 3) in the world, and the way (T, 3) from the camera to each place."""
    to_camera, eyes = camera.pose_at(np.arange(len(readings.times)))
    rays = camera.rays(readings.pixels.astype(float))
    axes = to_camera.swapaxes(1, 2) @ swing(np.array([0, 0, 1.0]), rays)
    distances = np.linalg.norm(rays, axis=1) * camera.focal[0] * height / readings.scales
    places = eyes + distances[:, None] * axes[..., 2]
    targets = np.concatenate([places[:, None], readings.directions @ axes.swapaxes(1, 2)], 1)
    return targets, places - eyes


@dataclass(frozen=True)
class Sighting:
    """`(vector − reading) / σ`, with one σ across the line of sight and a larger one along it, so that cameras fuse.

    A reading may be of another hand or upside down, so the whole of it gives way: its cost c counts as
    `κ log(1 + c / κ)`, where κ falls with its presence. A filter with several modes then decides which to believe.
    """

    vectors: Vectors
    targets: Floats  # (T, 1 + D, 3), in the world
    rays: Floats  # (T, 3)
    weights: Floats  # (T, 1 + D, 2): 1 / σ
    presence: Floats  # (T,)

    span = 1

    @classmethod
    def of(cls, readings: Readings, camera: Camera, height: float, vectors: Vectors) -> "Sighting":
        """From readings on the take's frames, of someone who is `height` metres tall."""
        targets, from_camera = placed(readings, camera, height)
        distances = np.linalg.norm(from_camera, axis=1)
        place_sigmas = np.column_stack([np.full(len(targets), height), distances]) * _PLACE_SIGMAS
        sigmas = np.concatenate([place_sigmas[:, None], readings.direction_sigmas], 1)
        weights = np.sqrt(readings.presence)[:, None, None] / sigmas
        return cls(vectors, targets, unit(from_camera), weights, readings.presence)

    def residuals(self, posed: Any, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        vectors, slopes = self.vectors(posed, bool(derivatives))
        rays, weights = self.rays[frames], self.weights[frames, ..., None]
        along = (rays[:, :, None] * rays[:, None])[:, None]
        whitening = weights[:, :, :1] * (np.eye(3) - along) + weights[:, :, 1:] * along
        errors = (whitening @ (vectors - self.targets[frames])[..., None])[..., 0]
        cost, robust = soft_absolute(errors, _WIDTH)
        reach = _BELIEVED * errors.shape[1] * self.presence[frames] ** 2 / 4 + 1e-6
        robust = robust / np.sqrt(1 + cost / reach)[:, None, None]
        values = (errors * robust).reshape(len(frames), -1)
        if slopes is not None:
            slopes = ((whitening * robust[..., None]).astype(np.float32) @ slopes).reshape(*values.shape, -1)
        return Residuals(reach * np.log1p(cost / reach), values, slopes)
