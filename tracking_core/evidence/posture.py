"""Joint angles stay within their anatomical limits, and near their usual values where nothing else holds them."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Ints
from ..body.anatomy import ANGLES, LIMITS
from ..body.model import Posed
from ..body.skeleton import DOF, JOINTS
from .interface import Derivatives, Residuals, Shared, squared

USUAL_ANGLES, _SPREADS = np.radians([(angle.usual, angle.spread) for angle in ANGLES]).T
_GIVE = np.radians(1.5)  # of a limit
_SELECT = np.eye(DOF, dtype=np.float32)[JOINTS]


@dataclass(frozen=True)
class Posture:
    """One residual an angle: linear within the limits, and far steeper beyond them."""

    weight: float

    span = 1

    def residuals(self, posed: Posed, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        angles, slopes = posed.states[:, JOINTS], self.weight / _SPREADS
        beyond = angles - np.clip(angles, *LIMITS)
        values = (angles - USUAL_ANGLES) * slopes + beyond / _GIVE
        slopes = (slopes + (beyond != 0) / _GIVE).astype(np.float32)
        return squared(values, slopes[..., None] * _SELECT if derivatives else None)
