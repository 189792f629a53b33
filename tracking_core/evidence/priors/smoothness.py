"""Bodies have mass: markers accelerate gently, with the occasional hit."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints
from ...body.anatomy import both_sides, marker_indices
from ...body.articulation import JOINTS, ROTATION
from ...body.model import Posed
from ...rotations import left_jacobian
from ..interface import BODY, Derivatives, Residuals, Shared, soft_absolute, squared
from ..markers import ACCELERATION, body_residuals, difference_jacobians, differences

_MARKERS = marker_indices(
    "Chest", "Crown", "Nose", *both_sides("Shoulder", "Elbow", "Wrist", "Hip", "Knee", "Ankle", "Ball")
)


@dataclass(frozen=True)
class Smoothness:
    """`acceleration / σ` of the main markers. Past σ the pull grows no more, which keeps hits sharp."""

    sigma: float  # metres per frame²

    span = 3

    def residuals(self, posed: Posed, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        errors = differences(posed.markers[:, _MARKERS], ACCELERATION) / self.sigma
        cost, robust = soft_absolute(errors, 1)
        by_frames = []
        if derivatives:
            by_frames = difference_jacobians(posed.marker_jacobians[:, _MARKERS], ACCELERATION, robust / self.sigma)
        return body_residuals(posed, cost, errors * robust, by_frames)


@dataclass(frozen=True)
class Stillness:
    """`step to the next frame / σ`. It calms twist, and brings a body that nobody sees to rest."""

    weights: Floats  # (T,): 1 / σ of the joint angles, in frames per radian
    hip_weights: Floats  # (T,): the same for the hips' position and turn

    span = 2

    def residuals(self, posed: Posed, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        dof = posed.linkage.dof
        weights = np.empty((len(frames) - 1, dof), np.float32)
        weights[:, JOINTS] = self.weights[frames[:-1], None]
        weights[:, : JOINTS.start] = self.hip_weights[frames[:-1], None]
        steps = shared[BODY].difference(posed.states[1:], posed.states[:-1])
        if not derivatives:
            return squared(steps * weights)
        slopes = np.tile(np.eye(dof, dtype=np.float32), (len(steps), 1, 2))
        turn = np.linalg.inv(left_jacobian(steps[:, ROTATION]))
        slopes[:, ROTATION, ROTATION] = turn.swapaxes(1, 2)
        slopes[:, ROTATION, dof:][..., ROTATION] = turn
        slopes[..., :dof] *= -1
        return squared(steps * weights, slopes * weights[..., None])
