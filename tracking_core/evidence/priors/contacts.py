"""What a body rests on: at rest it stays put, on the floor it is at its height, and nothing is below."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints
from ...body.anatomy import CONTACT_HEIGHTS, CONTACTS, both_sides, marker_indices
from ...body.model import Posed
from ..interface import BODY, Derivatives, Residuals, Shared, cauchy, soft_absolute
from ..markers import VELOCITY, body_residuals, difference_jacobians, differences

CONTACT_MARKERS = marker_indices(*CONTACTS)
RESTING_MARKERS = CONTACT_MARKERS + marker_indices(*both_sides("Ankle"))
_HEELS, _BALLS = ([CONTACTS.index(name) for name in both_sides(part)] for part in ("Heel", "Ball"))
_TOES = marker_indices(*both_sides("Toe"))


def with_ankles(weights: Floats) -> Floats:
    """From (N, CONTACTS, 1) to RESTING_MARKERS. A foot whose heel and ball stay could still roll about them."""
    return np.hstack([weights, np.minimum(weights[:, _HEELS], weights[:, _BALLS])])


@dataclass(frozen=True)
class Planted:
    """`step to the next frame / σ`, under a Cauchy loss so that a foot that plainly moves breaks free."""

    weights: Floats  # (T, CONTACTS): 1 / σ in frames per metre, for the step that begins at each frame
    width: float  # metres a frame

    span = 2

    def residuals(self, posed: Posed, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        weights = with_ankles(self.weights[frames[:-1], :, None])
        errors = differences(posed.markers[:, RESTING_MARKERS], VELOCITY) * weights
        cost, robust = cauchy(errors, self.width * weights + 1e-9)
        by_frames = []
        if derivatives:
            by_frames = difference_jacobians(posed.marker_jacobians[:, RESTING_MARKERS], VELOCITY, robust * weights)
        return body_residuals(posed, cost, errors * robust, by_frames)


@dataclass(frozen=True)
class Floor:
    """`height above Z = 0 / σ`, under a Cauchy loss above it so that stairs and boxes are not flattened."""

    weights: Floats  # (T, CONTACTS): 1 / σ, per metre
    solidity: Floats  # (T, 1): the same for any contact or toe that is below the floor

    span = 1

    def residuals(self, posed: Posed, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        markers = CONTACT_MARKERS + _TOES
        heights = posed.markers[:, markers, 2:] - shared[BODY].height * np.append(CONTACT_HEIGHTS, [0.004] * 2)[:, None]
        weights = np.pad(self.weights[frames], ((0, 0), (0, len(_TOES))))[..., None]
        weights = np.where(heights < 0, np.maximum(weights, self.solidity[frames, None]), weights)
        sunk = (heights < 0) & (self.solidity[frames, None] > 0)
        above, below = cauchy(heights * weights * ~sunk, 2.5), soft_absolute(heights * weights * sunk, 2.5)
        cost, weights = above[0] + below[0], weights * above[1] * below[1]
        by_frames = [posed.marker_jacobians[:, markers, 2] * weights.astype(np.float32)] if derivatives else []
        return body_residuals(posed, cost, heights * weights, by_frames)
