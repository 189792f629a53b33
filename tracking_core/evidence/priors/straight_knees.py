"""People who stand still stand with straight knees."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints
from ...body.anatomy import DOF, angle_indices, both_sides
from ...body.model import Posed
from ..interface import Derivatives, Residuals, Shared, soft_absolute

_KNEES = angle_indices(*both_sides("KneeBend"))
_USUAL, _SIGMA = np.radians(8), np.radians(5)


@dataclass(frozen=True)
class StraightKnees:
    """`(knee's bend − usual) / σ`, with a capped pull that gives way where the bend can be seen.

    From the front or from behind, short legs look like bent ones, and the lifter takes them for that.
    """

    weights: Floats  # (T,): 1 where the person stands still with their feet together

    span = 1

    def residuals(self, posed: Posed, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        errors, weights = (posed.states[:, _KNEES, None] - _USUAL) / _SIGMA, self.weights[frames]
        cost, robust = soft_absolute(errors, 1)
        robust *= weights[:, None, None]
        return Residuals(cost * weights**2, (errors * robust)[..., 0], robust / _SIGMA * np.eye(DOF)[_KNEES])
