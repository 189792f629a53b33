"""In the air, the centre of mass follows a parabola."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints
from ...body.anatomy import MARKER_NAMES, both_sides
from ...body.model import Posed
from ..interface import Derivatives, Residuals, Shared, cauchy
from ..markers import ACCELERATION, body_residuals, difference_jacobians, differences

GRAVITY = np.array([0, 0, -9.81])

# Each segment's share of the mass, split between the markers at its ends.
_LIMB_MASSES = {"Shoulder": 0.08, "Elbow": 0.022, "Wrist": 0.014, "Hip": 0.135, "Knee": 0.075, "Ankle": 0.033}
_MASSES = {"Back": 0.11, "Chest": 0.1, "Head": 0.04, "Crown": 0.032}
_MASSES |= dict(zip(both_sides(*_LIMB_MASSES), [*_LIMB_MASSES.values()] * 2, strict=True))
MASS_SHARES = np.array([_MASSES.get(name, 0) for name in MARKER_NAMES]) / sum(_MASSES.values())


@dataclass(frozen=True)
class Flight:
    """`(acceleration of the centre of mass − gravity) / σ`."""

    weights: Floats  # (T,): 1 / σ in s² per metre; 0 unless the frame and both its neighbours are in the air
    rate: float  # frames a second

    span = 3

    def residuals(self, posed: Posed, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        weights = self.weights[frames[1:-1], None, None] * self.rate**2
        centres = (MASS_SHARES @ posed.markers)[:, None]
        errors = (differences(centres, ACCELERATION) - GRAVITY / self.rate**2) * weights
        cost, robust = cauchy(errors, 3)
        by_frames = []
        if derivatives and weights.any():
            jacobians = np.einsum("p,npak->nak", MASS_SHARES.astype(np.float32), posed.marker_jacobians)[:, None]
            by_frames = difference_jacobians(jacobians, ACCELERATION, robust * weights)
        return body_residuals(posed, cost, errors * robust, by_frames)
