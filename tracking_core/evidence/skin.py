"""What depth and silhouettes share: many readings of where the metaballs' skin is, boiled down to a few residuals."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..body.metaballs import PHYSIQUE, SIZES, SOFTNESS, Field, SoftBody
from ..body.model import Posed
from ..products import product
from .interface import BODY, Derivatives, Residuals, Shared

_BLOCK = 3000  # readings at once: few enough to stay in the processor's cache
_SLAB = 700  # neighbouring readings of one pose, which few metaballs reach
_WRONG_SIDE = 0.08  # body heights: a reading that meets skin which faces the wrong way is about a limb's width off


@dataclass(frozen=True)
class Tolerance:
    """How far readings are trusted. Lengths are in body heights."""

    sigma: float  # of a reading about the skin
    extent: float  # Errors are shared over this distance, so readings closer together count as one.
    width: float = 1.5  # sigmas beyond which the Cauchy loss gives way, to loose clothes, shadows and occluders
    looseness: float = 1.0  # times the sigma, on the softest parts


def soft_body(posed: Posed, shared: Shared) -> SoftBody:
    return SoftBody(posed, *shared[PHYSIQUE].ellipsoids(shared[BODY]))


def skin_residuals(
    posed: Posed,
    shared: Shared,
    derivatives: Derivatives,
    poses: Ints,
    find: Callable[[SoftBody, slice, slice], Field],
    facing: Floats,
    independent: Floats,
    tolerance: Tolerance,
) -> Residuals:
    """`distance from the skin / σ` under a Cauchy loss, for P readings of each of n of the poses.

    Args:
        poses: (n,), those that have readings. The others get zeros.
        find: Gives the field at the readings, for a slice of the n poses and a slice of the P readings.
        facing: (n, 3, P), roughly the way that the skin must face at each.
        independent: (n,), how many independent readings each pose's are worth together.
    """
    height, dof, count = shared[BODY].height, posed.linkage.dof, facing.shape[2]
    sigma, with_shape = np.float32(tolerance.sigma * height), derivatives == Derivatives.ALL
    lengths = posed.linkage.drives.shape[1]
    size = 1 + (lengths + SIZES if with_shape else dof)
    body = soft_body(posed if len(poses) == len(posed.states) else subset(posed, poses), shared)
    costs, grams = np.zeros(len(poses)), np.zeros((len(poses), size, size) if derivatives else 0)
    slab = -(-count // max(1, count // _SLAB))
    for first in range(0, len(poses), batch := max(1, _BLOCK // slab)):
        for start in range(0, count, slab):
            some, readings = slice(first, first + batch), slice(start, start + slab)
            field = find(body, some, readings)
            astray = np.minimum(np.einsum("nap,nap->np", field.normals, facing[some, :, readings]) + 0.1, 0)
            sigmas = sigma * (tolerance.looseness ** SOFTNESS[field.balls] @ field.shares)
            ratio = (field.distances**2 + (_WRONG_SIDE * height * astray) ** 2) / (sigmas * tolerance.width) ** 2
            costs[some] += 0.5 * tolerance.width**2 * np.log1p(ratio).sum(1)
            if derivatives:
                weights = 1 / (sigmas * np.sqrt(1 + ratio))
                rows = np.concatenate([field.jacobian(weights, with_shape), (weights * field.distances)[:, None]], 1)
                grams[some] += product(rows, rows.swapaxes(1, 2))
    cost = np.zeros(len(posed.states))
    cost[poses] = costs * independent / count
    if not derivatives:
        return Residuals(cost, np.zeros((len(cost), 0)))
    rows = np.zeros((len(cost), size, size), np.float32)
    rows[poses] = square_root(grams * (independent / count)[:, None, None])
    by_shared = {BODY: rows[..., dof:lengths], PHYSIQUE: rows[..., lengths:-1]} if with_shape else {}
    return Residuals(cost, rows[..., -1], rows[..., :dof], by_shared)


def square_root(grams: Floats) -> Floats:
    """Rows `[J r]` (N, K, K) that have the same `[J r]ᵀ [J r]` (N, K, K) as the many that they stand for."""
    diagonal = np.arange(grams.shape[1])
    grams = grams.astype(float)
    grams[:, diagonal, diagonal] = grams[:, diagonal, diagonal] * (1 + 2e-5) + 1e-8  # against float32's rounding
    return np.linalg.cholesky(grams).swapaxes(1, 2)


def subset(posed: Posed, poses: Ints) -> Posed:
    parts = (posed.states, posed.rotations, posed.positions, posed.markers)
    states, rotations, positions, markers = (part[poses] for part in parts)
    return Posed(posed.linkage, states, rotations, positions, markers, lambda _: posed.screws[poses])
