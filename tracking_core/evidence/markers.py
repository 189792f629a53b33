"""Jacobian plumbing for evidence that reads the body's markers."""

from collections.abc import Mapping, Sequence
from functools import reduce

import numpy as np

from ..arrays import Floats
from ..body.model import Posed
from ..cameras.camera import Camera
from .interface import BODY, Derivatives, Residuals, camera_key

Markers = Sequence[int] | slice
VELOCITY, ACCELERATION = (-1, 1), (1, -2, 1)  # taps over consecutive frames


def body_residuals(
    posed: Posed, cost: Floats, values: Floats, by_frames: Sequence[Floats], others: Mapping[str, Floats] | None = None
) -> Residuals:
    """Residuals from `values` (N, ...), their derivatives (N, ..., parameters) by the body in each frame that they
    span, and those by `others` of the shared blocks. With no `by_frames`, they have no derivatives."""
    values, dof = values.reshape(len(cost), -1), posed.linkage.dof
    if not by_frames:
        return Residuals(cost, values)
    rows = [block.reshape(*values.shape, -1) for block in by_frames]
    by_pose = rows[0][..., :dof] if len(rows) == 1 else np.concatenate([block[..., :dof] for block in rows], -1)
    by_shared = {key: block.reshape(*values.shape, -1) for key, block in (others or {}).items()}
    return Residuals(cost, values, by_pose, {BODY: reduce(np.add, (block[..., dof:] for block in rows)), **by_shared})


def differences(values: Floats, taps: Sequence[float]) -> Floats:
    """`Σ taps[k] · values[t + k]` along the first axis, which shortens by one less than the number of taps."""
    count = len(values) - len(taps) + 1
    total: Floats = np.sum([tap * values[k : k + count] for k, tap in enumerate(taps)], 0)
    return total


def difference_jacobians(jacobians: Floats, taps: Sequence[float], weights: Floats) -> list[Floats]:
    """For each frame that they span, the derivatives of `weights · differences(values, taps)`."""
    weights = weights.astype(np.float32)[..., None]
    return [jacobians[k : k + len(weights)] * (np.float32(tap) * weights) for k, tap in enumerate(taps)]


class Projection:
    """Markers as one view shows them."""

    def __init__(self, posed: Posed, markers: Markers, view: int, camera: Camera, frames: np.ndarray) -> None:
        self._posed, self._markers, self._view, self._camera = posed, markers, view, camera
        self.pixels, self._by_point = camera.project_with_jacobian(posed.markers[:, markers], frames)  # (N, P, 2)

    def residuals(self, cost: Floats, targets: Floats, weights: Floats, derivatives: Derivatives) -> Residuals:
        """`weights` (N, P, 1) times the way from `targets` (N, P, 2) to the markers."""
        posed, by_frames, others = self._posed, [], {}
        if derivatives:
            by_point = (self._by_point * weights[..., None]).astype(np.float32)
            by_frames = [by_point @ posed.marker_jacobians[:, self._markers]]
        if derivatives == Derivatives.ALL:
            by_camera = self._camera.block_jacobian(posed.markers[:, self._markers], self.pixels, self._by_point)
            others[camera_key(self._view)] = by_camera * weights[..., None]
        return body_residuals(posed, cost, (self.pixels - targets) * weights, by_frames, others)
