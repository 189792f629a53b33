"""Where a filter's own past says that the markers should be now."""

from dataclasses import dataclass

from ..arrays import Floats, Ints
from ..body.model import Posed
from .interface import Derivatives, Residuals, Shared, cauchy
from .markers import Markers, body_residuals


@dataclass(frozen=True)
class Expected:
    """`(marker − place) / σ`, under a Cauchy loss so that a marker that plainly goes elsewhere breaks free."""

    markers: Markers
    places: Floats  # (P, 3)
    weights: Floats  # (P, 1) or (P, 3): 1 / σ, per metre
    width: float | Floats  # in those sigmas; one for all, or (P, 1)

    span = 1

    def residuals(self, posed: Posed, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        errors = (posed.markers[:, self.markers] - self.places) * self.weights
        cost, robust = cauchy(errors, self.width)
        slopes = (robust * self.weights)[..., None].astype("f4")
        by_frames = [posed.marker_jacobians[:, self.markers] * slopes] if derivatives else []
        return body_residuals(posed, cost, errors * robust, by_frames)
