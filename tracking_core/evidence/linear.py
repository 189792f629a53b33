"""Readings that are linear in the state, with Gaussian noise: the classical Kalman filter's evidence."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from .interface import Derivatives, Residuals, Shared, squared


@dataclass(frozen=True)
class LinearReadings:
    """`(H x − z) / σ`, for a `Vector` body."""

    matrix: Floats  # H (R, dof)
    readings: Floats  # z (T, R); NaN where there is none
    sigmas: Floats  # σ (R,)

    span = 1

    def residuals(self, posed: Floats, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        weights = np.isfinite(self.readings[frames]) / self.sigmas
        errors = (posed @ self.matrix.T - np.nan_to_num(self.readings[frames])) * weights
        return squared(errors, weights[..., None] * self.matrix if derivatives else None)
