"""An earlier solution, which a revision departs from only as far as it must, and smoothly."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..body.model import Posed
from ..body.skeleton import DOF, ROTATION
from ..rotations import left_jacobian
from .interface import BODY, Derivatives, Residuals, Shared, squared
from .markers import ACCELERATION, body_residuals, difference_jacobians, differences


@dataclass(frozen=True)
class Anchor:
    """`½ |weights · step|² − pull · step`, for the step from the earlier state.

    `pull` cancels the gradient that the other evidence has there. It stands in for whatever the take was solved with
    and no longer has, such as depth, so that nothing moves unless something was changed.
    """

    first: int  # the take's frame of the first row
    states: Floats  # (N, dof)
    pull: Floats  # (N, dof)
    weights: Floats  # (dof,)

    span = 1

    def residuals(self, posed: Posed, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        steps, pull = (
            shared[BODY].difference(posed.states, self.states[frames - self.first]),
            self.pull[frames - self.first],
        )
        cost = (steps * (0.5 * self.weights**2 * steps - pull)).sum(1)
        slopes = np.tile(np.eye(DOF), (len(steps), 1, 1))
        slopes[:, ROTATION, ROTATION] = np.linalg.inv(left_jacobian(steps[:, ROTATION]))
        return Residuals(cost, self.weights * steps - pull / self.weights, self.weights[:, None] * slopes)


@dataclass(frozen=True)
class SmoothChange:
    """`(acceleration − earlier acceleration) / σ` of the markers, so that a pin blends in without a pop."""

    first: int
    markers: Floats  # (N, P, 3)
    spread: float  # metres per frame²

    span = 3

    def residuals(self, posed: Posed, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        values = differences(posed.markers - self.markers[frames - self.first], ACCELERATION) / self.spread
        weights = np.full((len(values), 1, 1), 1 / self.spread)
        by_frames = difference_jacobians(posed.marker_jacobians, ACCELERATION, weights) if derivatives else []
        return body_residuals(posed, squared(values.reshape(len(values), -1)).cost, values, by_frames)
