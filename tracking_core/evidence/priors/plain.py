"""Priors on the coordinates themselves of any `Rigid` body."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Floats, Ints
from ...body.articulation import ROTATION
from ...body.model import Posed
from ...rotations import left_jacobian
from ..interface import BODY, Derivatives, Residuals, Shared, soft_absolute, squared
from ..markers import differences


def _states(posed: Any) -> Floats:
    return posed.states if isinstance(posed, Posed) else np.asarray(posed)


def _slopes(steps: Floats) -> Floats:
    """Derivatives (N, dof, dof) of steps (N, dof) by their ends. Those by their origins are `−slopes.T`."""
    slopes = np.tile(np.eye(steps.shape[1], dtype=np.float32), (len(steps), 1, 1))
    slopes[:, ROTATION, ROTATION] = np.linalg.inv(left_jacobian(steps[:, ROTATION]))
    return slopes


@dataclass(frozen=True)
class Near:
    """`step from a target / σ`."""

    targets: Floats  # (T, dof)
    weights: Floats  # (T, dof): 1 / σ

    span = 1

    def residuals(self, posed: Any, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        steps, weights = shared[BODY].difference(_states(posed), self.targets[frames]), self.weights[frames]
        return squared(steps * weights, _slopes(steps) * weights[..., None] if derivatives else None)


@dataclass(frozen=True)
class Steady:
    """`velocity / σ` for a `span` of 2, and `acceleration / σ` for one of 3, of each coordinate.

    Past `width` sigmas the pull grows no more, so that what holds still and then moves at once keeps doing so.
    """

    weights: Floats  # (dof,): 1 / σ
    span: int
    width: float = 1.0

    def residuals(self, posed: Any, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        states, taps = _states(posed), ((1,), (-1, 1))[self.span - 2]
        steps = shared[BODY].difference(states[1:], states[:-1])
        errors = differences(steps, taps) * self.weights
        cost, robust = soft_absolute(errors[..., None], self.width)
        if not derivatives:
            return Residuals(cost, errors * robust[..., 0])
        (count, dof), slopes = errors.shape, _slopes(steps)
        by_frames = np.zeros((count, dof, self.span, dof), np.float32)
        for k, tap in enumerate(taps):
            by_frames[:, :, k + 1] += tap * slopes[k : k + count]
            by_frames[:, :, k] -= tap * slopes[k : k + count].swapaxes(1, 2)
        weights = (robust * self.weights[:, None]).astype(np.float32)
        return Residuals(cost, errors * robust[..., 0], by_frames.reshape(count, dof, -1) * weights)
