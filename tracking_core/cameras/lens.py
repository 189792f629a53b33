"""How a lens bends a pinhole's picture: OpenCV's usual model, or its fisheye one. Lengths are in focal lengths.

Both are polynomials that were fitted near the picture's middle. Further out they may turn back on themselves, which no
lens does: two directions would share a pixel, and the pixels beyond would have none. So from a knee on, the distance
from the middle grows evenly with the angle, as it does in a real wide lens.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial.polynomial import polyval

from ..arrays import Floats

_ANGLES = np.radians(np.arange(0.25, 87, 0.25))  # from the axis
_RADII = np.tan(_ANGLES)
_LEAST_SLOPE, _FOLDING_SLOPE = 0.9, 0.3  # of the distance by the angle: of a real lens, and of a model that is failing


@dataclass(frozen=True)
class Lens:
    """`terms` are k1, k2, p1, p2 and k3, or a fisheye's k1 to k4 and 0. The picture's furthest corner is at `reach`."""

    terms: tuple[float, ...]
    fisheye: bool
    reach: float

    def distort(self, flat: Floats) -> tuple[Floats, Floats]:
        """Distorted coordinates (..., 2) and their derivatives (..., 2, 2)."""
        tangential = np.zeros(2) if self.fisheye else np.array([self.terms[3], self.terms[2]])
        square = (flat * flat).sum(-1, keepdims=True)
        gain, by_square = self._gain(square)
        gain = gain + 2 * (flat @ tangential)[..., None]
        gain_gradient = 2 * by_square * flat + 2 * tangential
        jacobian = gain[..., None] * np.eye(2) + flat[..., None] * gain_gradient[..., None, :]
        return flat * gain + square * tangential, jacobian + 2 * tangential[:, None] * flat[..., None, :]

    def undistort(self, seen: Floats) -> Floats:
        """The inverse of `distort`, for coordinates (..., 2). Beyond the widest angle, it gives that."""
        distances = np.linalg.norm(seen, axis=-1, keepdims=True) + 1e-12
        radii = np.tan(np.interp(distances, self._distances, np.append(0, _ANGLES)))
        flat: Floats = seen * radii / distances
        for _ in range(4):  # Newton's steps, kept short, as the tangential terms run wild far outside the picture
            bent, bend = self.distort(flat)
            step = np.linalg.solve(bend + 1e-12 * np.eye(2), (bent - seen)[..., None])[..., 0]
            flat = flat - np.clip(step, -0.1 * radii, 0.1 * radii) * (distances < self._distances[-1])
        return flat

    def _gain(self, square: Floats) -> tuple[Floats, Floats]:
        """How much further from the middle a point is seen, and the derivative of that by its `square` radius."""
        gain, by_square = self._fitted_gain(square)
        if self._knee is None or not (square > self._knee[0] ** 2).any():
            return gain, by_square
        radius, distance, slope = self._knee
        beyond, square = square > radius**2, np.maximum(square, radius**2)
        even = (distance + slope * (np.arctan(np.sqrt(square)) - np.arctan(radius))) / np.sqrt(square)
        return np.where(beyond, even, gain), np.where(beyond, (slope / (1 + square) - even) / (2 * square), by_square)

    def _fitted_gain(self, square: Floats) -> tuple[Floats, Floats]:
        if not self.fisheye:
            k1, k2, _, _, k3 = self.terms
            return 1 + square * (k1 + square * (k2 + square * k3)), k1 + square * (2 * k2 + 3 * k3 * square)
        square, terms = np.maximum(square, 1e-9), np.array([1, *self.terms[:4]])
        angle = np.arctan(np.sqrt(square))
        gain = angle * polyval(angle**2, terms) / np.sqrt(square)
        slope = polyval(angle**2, terms * (1, 3, 5, 7, 9))
        return gain, (slope / (1 + square) - gain) / (2 * square)

    @cached_property
    def _knee(self) -> tuple[float, float, float] | None:
        """Its radius, and the distance and slope there. A model that holds across the picture is kept across it."""
        gain, by_square = self._fitted_gain(_RADII**2)
        distances, slopes = gain * _RADII, (gain + 2 * _RADII**2 * by_square) * (1 + _RADII**2)
        if slopes.min() > _FOLDING_SLOPE:
            return None
        sound = max(int((slopes <= _FOLDING_SLOPE).argmax()), 1)
        last = np.flatnonzero(slopes[:sound] > _LEAST_SLOPE).max(initial=0)
        if distances[sound - 1] >= self.reach:
            last = max(last, (distances >= self.reach).argmax())
        return _RADII[last], distances[last], max(slopes[last], _FOLDING_SLOPE)

    @cached_property
    def _distances(self) -> Floats:
        """At the axis, and at each of the angles."""
        return np.append(0, _RADII * self._gain(_RADII**2)[0])
