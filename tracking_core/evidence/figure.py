"""Evidence on the 2D figure: where its joints were seen or set, and that they move smoothly."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from ..arrays import Floats, Ints
from ..body.prismatic import JOINT_NAMES, PosedFigure
from ..sides import Sides, exchanged, groups_of
from .interface import Derivatives, Residuals, Shared, soft_absolute
from .markers import ACCELERATION, difference_jacobians, differences

_SIDES = Sides(JOINT_NAMES)
_LASTING = 45  # frames


@dataclass(frozen=True)
class SeenJoints:
    """`(joint − reading) / σ` under a Cauchy loss, with the sides labelled as suits each pose best."""

    pixels: Floats  # (T, J, 2)
    weights: Floats  # (T, J, 1): 1 / σ in pixels; 0 for no reading

    span = 1

    def residuals(self, posed: PosedFigure, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        cost, targets, weights = _SIDES.weigh(posed.joints, self.pixels[frames], self.weights[frames])
        values = ((posed.joints - targets) * weights).reshape(len(cost), -1)
        if not derivatives:
            return Residuals(cost, values)
        return Residuals(cost, values, (posed.joint_jacobians * weights[..., None]).reshape(*values.shape, -1))

    def agreeing(self, joints: Floats) -> Floats:
        """A path's joints (T, J, 2), with left and right exchanged wherever they defy the readings for long.

        A flat figure looks the same mirrored, so once it has taken a wrong turn, only the detector's labels tell.
        """
        swapped = _SIDES.swaps(joints, self.pixels, self.weights).astype(float)
        lasting = uniform_filter1d(swapped, _LASTING, axis=0, mode="reflect") > 0.5
        return exchanged(joints, JOINT_NAMES, lasting @ groups_of(JOINT_NAMES))


@dataclass(frozen=True)
class SmoothJoints:
    """`acceleration / σ` of the joints. Past σ the pull grows no more, which keeps hits sharp."""

    sigma: float  # pixels per frame²

    span = 3

    def residuals(self, posed: PosedFigure, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        errors = differences(posed.joints, ACCELERATION) / self.sigma
        cost, robust = soft_absolute(errors, 1)
        values = (errors * robust).reshape(len(cost), -1)
        if not derivatives:
            return Residuals(cost, values)
        blocks = difference_jacobians(posed.joint_jacobians, ACCELERATION, robust / self.sigma)
        return Residuals(cost, values, np.concatenate(blocks, -1).reshape(*values.shape, -1))
