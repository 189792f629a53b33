"""Fingertips that were seen to touch the thumb's."""

from dataclasses import dataclass

from ..arrays import Floats, Ints
from ..body.hand import TIPS
from ..body.model import Posed
from ..rotations import unit
from .interface import BODY, Derivatives, Residuals, Shared, squared

TOUCH_GAP = 0.006  # body heights between the ends of the two bones, as there is flesh on them
_SIGMA = 0.0006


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
        pulls, bones = directions * weights[..., None], posed.linkage.marker_bones[TIPS]
        fingers = posed.jacobian(bones[1:], posed.markers[:, TIPS[1:]], pulls)
        thumb = posed.jacobian(bones[:1], posed.markers[:, TIPS[:1]], pulls)
        return squared(beyond * weights, fingers - thumb)
