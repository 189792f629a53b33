"""An earlier solution, which a revision departs from only as far as it must, and smoothly."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints
from ...body.articulation import ROTATION
from ...body.model import Posed
from ...rotations import left_jacobian
from ..interface import BODY, Derivatives, Residuals, Shared, squared
from ..markers import ACCELERATION, body_residuals, difference_jacobians, differences


@dataclass(frozen=True)
class Anchor:
    """`½ |weights · step|² − pull · step`, for the step from the earlier state.

    `pull` cancels the gradient that the other evidence has there. It stands in for whatever the take was solved with
    and no longer has, such as depth, so that nothing moves unless something was changed.
    """

    states: Floats  # (T, dof)
    pull: Floats  # (T, dof)
    weights: Floats  # (dof,)

    span = 1

    def residuals(self, posed: Posed, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        steps = shared[BODY].difference(posed.states, self.states[frames])
        pull = self.pull[frames]
        cost = (steps * (0.5 * self.weights**2 * steps - pull)).sum(1)
        slopes = np.tile(np.eye(posed.linkage.dof), (len(steps), 1, 1))
        slopes[:, ROTATION, ROTATION] = np.linalg.inv(left_jacobian(steps[:, ROTATION]))
        return Residuals(cost, self.weights * steps - pull / self.weights, self.weights[:, None] * slopes)


@dataclass(frozen=True)
class SmoothChange:
    """`(acceleration − earlier acceleration) / σ` of the markers, so that a pin blends in without a pop."""

    markers: Floats  # (T, P, 3)
    sigma: float  # metres per frame²

    span = 3

    def residuals(self, posed: Posed, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        values = differences(posed.markers - self.markers[frames], ACCELERATION) / self.sigma
        weights = np.full((len(values), 1, 1), 1 / self.sigma)
        by_frames = difference_jacobians(posed.marker_jacobians, ACCELERATION, weights) if derivatives else []
        return body_residuals(posed, squared(values.reshape(len(values), -1)).cost, values, by_frames)
