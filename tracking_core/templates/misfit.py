"""The pixel likelihood: `Σ (I(u) − T(u))² / 2σ²` over a template's fixed samples, under a Cauchy loss.

A sum over covered pixels would reward a shrinking body, so the samples are fixed and a hidden one has a fixed cost.
Neighbouring pixels err alike, so each sample is worth only part of an independent reading.
"""

import numpy as np

from ..arrays import Floats, Ints
from ..sensing.pictures import Pictures

_HIDDEN = 0.9  # the cost of a hidden sample, as log(1 + error²): about that of a fair match


def pixel_misfit(
    pictures: Pictures, frames: Ints, pixels: Floats, tones: Floats, sigmas: Floats | float, weights: Floats
) -> tuple[Floats, Floats]:
    """How R samples fit the pictures at `pixels` (N, R, 2).

    Args:
        tones: (R, 3) or (N, R, 3), which a true match misses by about `sigmas` (3,).
        weights: (N, R), each sample's worth; 0 where it is hidden.

    Returns:
        Costs (N,) against all being hidden, and moments (5, N, R): the Gauss-Newton curvature xx, xy and yy of the
        cost by each sample's pixel, and its gradient x and y. Moments of samples that move together may be added.
    """
    seen, slopes = pictures.read(frames, pixels)
    sharpness = np.ones(3, np.float32) / np.float32(sigmas)
    errors, by_x, by_y = (
        each * sharpness for each in (seen - tones.astype(np.float32), slopes[..., 0], slopes[..., 1])
    )
    weights = robust = (weights * (pictures.rows[frames] >= 0)[:, None]).astype(np.float32)
    for _ in range(3):  # What all samples share is the exposure.
        errors -= (robust[:, None] @ errors) / (robust.sum(1)[:, None, None] + 1e-6)
        squares = np.einsum("nrc,nrc->nr", errors, errors)
        robust = weights / (1 + squares)
    pairs = ((by_x, by_x), (by_x, by_y), (by_y, by_y), (by_x, errors), (by_y, errors))
    moments = robust * np.array([np.einsum("nrc,nrc->nr", a, b) for a, b in pairs])
    return 0.5 * (weights * (np.log1p(squares) - _HIDDEN)).sum(1), moments


def as_residuals(moments: Floats) -> tuple[Floats, Floats]:
    """Two residuals (..., 2) and their derivatives (..., 2, 2) by the pixel, that have these moments (5, ...)."""
    xx, xy, yy, x, y = moments
    first = np.sqrt(xx + np.float32(1e-7))  # With the next two, the curvature's Cholesky factor.
    shear = xy / first
    second = np.sqrt(np.maximum(yy - shear**2, 0) + np.float32(1e-5) * yy + np.float32(1e-7))
    values = np.stack([x / first, (y - shear * x / first) / second], -1)
    return values, np.stack([first, shear, 0 * first, second], -1).reshape(*values.shape, 2)
