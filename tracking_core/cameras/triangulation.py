"""Points in the world from their directions in several views."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from ..rotations import unit
from .camera import Camera


def triangulate(cameras: Sequence[Camera], directions: Floats, weights: Floats) -> Floats:
    """The points (..., 3) closest to rays (V, ..., 3) in the fixed cameras' axes, with weights (V, ...).

    A point that fewer than two views see lands somewhere on its ray.
    """
    normal, pulled = 1e-9 * np.eye(3), np.zeros(3)
    for camera, local, weight in zip(cameras, directions, weights, strict=True):
        along = unit(local) @ camera.rotations[0]
        across = weight[..., None, None] * (np.eye(3) - along[..., None] * along[..., None, :])
        normal, pulled = normal + across, pulled + across @ camera.positions[0]
    return np.linalg.solve(normal, pulled[..., None])[..., 0]
