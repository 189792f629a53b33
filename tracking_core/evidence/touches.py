"""Fingertips that were seen to touch the thumb's."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..body.hand import TIPS
from ..body.model import Posed
from ..rotations import unit
from .interface import BODY, Derivatives, Residuals, Shared, squared

TOUCH_GAP = 0.006  # body heights between the ends of the two bones, as there is flesh on them
_SIGMA = 0.0003


@dataclass(frozen=True)
class Touches:
    """`max(distance − gap, 0) / σ`, from each finger's tip to the thumb's."""

    weights: Floats  # (T, 4), from 0 to 1

    span = 1

    def residuals(self, posed: Posed, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        height, between = shared[BODY].height, posed.markers[:, TIPS[1:]] - posed.markers[:, TIPS[:1]]
        directions = unit(between)
        beyond = (directions * between).sum(-1) - TOUCH_GAP * height
        weights = self.weights[frames] * (beyond > 0) / (_SIGMA * height)
        if not derivatives:
            return squared(beyond * weights)
        slopes = posed.marker_jacobians[:, TIPS, :, : posed.linkage.dof]
        # Rows with no value hold the tips sideways too: a step that closes the gap could otherwise carry them past.
        stiffness = np.sqrt(np.clip(beyond / (beyond + TOUCH_GAP * height + 1e-9), 0.1, 1))[..., None, None]
        across = stiffness * (np.eye(3) - directions[..., None] * directions[..., None, :])
        rows = weights[..., None, None] * np.concatenate([directions[..., None, :], across], -2)
        values = np.pad((beyond * weights)[..., None], ((0, 0), (0, 0), (0, 3))).reshape(len(frames), -1)
        return squared(values, (rows @ (slopes[:, 1:] - slopes[:, :1])).reshape(*values.shape, -1))
