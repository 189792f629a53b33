"""Rotation vectors and matrices with any leading shape, and the derivatives that scipy lacks."""

import numpy as np
from scipy.spatial.transform import Rotation

from .arrays import Floats

_GENERATORS = np.cross(np.eye(3)[:, None], np.eye(3)).swapaxes(1, 2).reshape(3, 9)


def to_matrix(vectors: Floats) -> Floats:
    """Matrices (..., 3, 3) of rotation vectors (..., 3)."""
    matrices: Floats = Rotation.from_rotvec(np.array(vectors, float).reshape(-1, 3)).as_matrix()
    return matrices.reshape(*vectors.shape, 3)


def to_vector(matrices: Floats) -> Floats:
    """Rotation vectors (..., 3) of matrices (..., 3, 3)."""
    vectors: Floats = Rotation.from_matrix(np.array(matrices, float).reshape(-1, 3, 3)).as_rotvec()
    return vectors.reshape(matrices.shape[:-1])


def compose(second: Floats, first: Floats) -> Floats:
    """The rotation vectors (..., 3) of turning by `first` and then by `second`."""
    outer, inner = (Rotation.from_rotvec(np.array(v, float).reshape(-1, 3)) for v in np.broadcast_arrays(second, first))
    vectors: Floats = (outer * inner).as_rotvec()
    return vectors.reshape(np.broadcast_shapes(second.shape, first.shape))


def cross_matrix(vectors: Floats) -> Floats:
    """Matrices (..., 3, 3) with `cross_matrix(a) @ b == cross(a, b)`."""
    return (vectors.reshape(-1, 3) @ _GENERATORS.astype(vectors.dtype)).reshape(*vectors.shape, 3)


def left_jacobian(vectors: Floats) -> Floats:
    """Matrices J (..., 3, 3) with exp(v + dv) = exp(J dv) exp(v)."""
    angle = np.sqrt((vectors * vectors).sum(-1) + 1e-8)[..., None, None]
    cross = cross_matrix(vectors)
    jacobian: Floats = np.eye(3) + (1 - np.cos(angle)) / angle**2 * cross
    return jacobian + (angle - np.sin(angle)) / angle**3 * (cross @ cross)


def unit(vectors: Floats) -> Floats:
    """Vectors (..., K) scaled to length one; zero stays zero."""
    scaled: Floats = vectors / np.sqrt((vectors * vectors).sum(-1, keepdims=True) + 1e-18)
    return scaled


def swing(start: Floats, end: Floats) -> Floats:
    """The smallest rotations (..., 3, 3) that turn directions `start` (..., 3) into `end`."""
    axis = np.cross(start, end) + np.array([1e-12, 0, 0], start.dtype)  # Opposite directions still need an axis.
    angle = np.arctan2(np.linalg.norm(axis, axis=-1), (start * end).sum(-1))
    return to_matrix(axis / np.linalg.norm(axis, axis=-1, keepdims=True) * angle[..., None])


def best_rotation(source: Floats, target: Floats) -> Floats:
    """Rotations (..., 3, 3) that take the vectors `source` (..., P, 3) closest to `target`."""
    left, _, right = np.linalg.svd(target.swapaxes(-1, -2) @ source)
    left[..., -1] *= np.sign(np.linalg.det(left @ right))[..., None]
    rotations: Floats = left @ right
    return rotations
