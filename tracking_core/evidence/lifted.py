"""What the lifter says of one view: where the markers are, and how the hips move.

Its errors last for many frames and are shared between markers, so each weight says how much of one independent
reading a single value is worth.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..body.model import Posed
from ..learned.lifter import Lifted
from .interface import BODY, Derivatives, Residuals, Shared, camera_key, cauchy, soft_absolute
from .markers import Projection, body_residuals


@dataclass(frozen=True)
class _FromLifter:
    view: int
    lifted: Lifted
    weight: float

    def _weighted(self, frames: Ints, cost: Floats, robust: Floats) -> tuple[Floats, Floats]:
        """A loss's costs (N,) and weights (N, P, 1), scaled by what the lifter's word is worth in each frame."""
        presence = self.lifted.presence[frames] * self.weight
        return cost * presence**2, robust * presence[:, None, None]


class LiftedPixels(_FromLifter):
    """`(project(marker) − lifted pixel) / σ`."""

    span = 1

    def residuals(self, posed: Posed, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        projection = Projection(posed, slice(None), self.view, shared[camera_key(self.view)], frames)
        targets, sigmas = self.lifted.pixels[frames], self.lifted.pixel_sigmas[frames, :, None]
        cost, robust = self._weighted(frames, *cauchy((projection.pixels - targets) / sigmas, 3))
        return projection.residuals(cost, targets, robust / sigmas, derivatives)


class LiftedPose(_FromLifter):
    """`(gaze · (marker − hips) / height − lifted point) / σ`."""

    span = 1

    def residuals(self, posed: Posed, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        key, height = camera_key(self.view), shared[BODY].height
        rotations = self.lifted.gaze_rotations(shared[key], frames)
        seen = (posed.markers - posed.positions[:, :1]) @ rotations.swapaxes(1, 2) / height
        # The hips' markers define the origin, so their own tiny errors say nothing of the lifter's accuracy.
        sigmas = np.maximum(self.lifted.point_sigmas[frames], 0.006)
        errors = (seen - self.lifted.points[frames]) / sigmas
        cost, robust = self._weighted(frames, *cauchy(errors, 4))
        by_frames, others = [], {}
        if derivatives:
            weights = (robust / sigmas)[..., None]
            by_frames = [(weights * rotations[:, None] / height).astype(np.float32) @ posed.marker_jacobians]
            by_frames[0][..., :3] = 0  # Moving the hips moves everything.
        if derivatives == Derivatives.ALL:
            others[key] = weights * self.lifted.camera_jacobian(rotations, seen, frames)
        return body_residuals(posed, cost, errors * robust, by_frames, others)


class LiftedTravel(_FromLifter):
    """`(gaze · (hips' step to the next frame) / height − lifted velocity) / σ`."""

    span = 2

    def residuals(self, posed: Posed, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        key, height, lifted, now = camera_key(self.view), shared[BODY].height, self.lifted, frames[:-1]
        rotations = lifted.gaze_rotations(shared[key], now)
        seen = np.diff(posed.positions[:, :1], axis=0) @ rotations.swapaxes(1, 2) / height
        sigmas = lifted.velocity_sigmas[now, None]
        errors = (seen - (lifted.velocity[now] + lifted.velocity[now + 1])[:, None] / 2) / sigmas
        cost, robust = self._weighted(now, *soft_absolute(errors, 2))
        by_frames, others = [], {}
        if derivatives:
            weights = (robust / sigmas)[..., None]
            ahead = np.zeros((len(now), 1, 3, posed.linkage.drives.shape[1]), np.float32)
            ahead[..., :3] = weights * rotations[:, None] / height
            by_frames = [-ahead, ahead]
        if derivatives == Derivatives.ALL:
            others[key] = weights * lifted.camera_jacobian(rotations, seen, now)
        return body_residuals(posed, cost, errors * robust, by_frames, others)
