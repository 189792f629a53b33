"""Joint angles stay within their anatomical limits, and near their usual values where nothing else holds them."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Ints
from ...body.articulation import JOINTS
from ...body.model import Posed
from ..interface import BODY, Derivatives, Residuals, Shared, squared

_GIVE = np.radians(1.5)  # of a limit


@dataclass(frozen=True)
class Posture:
    """One residual an angle: linear within the limits, and far steeper beyond them."""

    weight: float

    span = 1

    def residuals(self, posed: Posed, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        anatomy, angles = shared[BODY].anatomy, posed.states[:, JOINTS]
        usual, sigmas = anatomy.usual
        beyond = angles - np.clip(angles, *anatomy.limits)
        values = (angles - usual) * self.weight / sigmas + beyond / _GIVE
        if not derivatives:
            return squared(values)
        slopes = (self.weight / sigmas + (beyond != 0) / _GIVE).astype(np.float32)
        return squared(values, slopes[..., None] * np.eye(anatomy.dof, dtype=np.float32)[JOINTS])
