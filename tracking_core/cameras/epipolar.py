"""How well two views of a body agree: corresponding rays x and y satisfy yᵀ F x = 0.

F is fitted by Taubin's method, which minimises Σ (yᵀ F x)² / Σ |∇(yᵀ F x)|², a mean squared distance in the pictures.
Both sums follow from one 9×9 matrix of moments, so that many pairings can be judged at once.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..body.anatomy import both_sides
from ..observations import Keypoints, keypoint_indices
from ..rotations import cross_matrix
from .camera import Camera

JOINT_NAMES = ("Nose", *both_sides("Shoulder", "Elbow", "Wrist", "Hip", "Knee", "Ankle"))
JOINTS = keypoint_indices(*JOINT_NAMES)
USUAL_ERROR = 0.04  # of a joint, against the spread of the body's joints
_ARRAYS = ("first", "second", "weights", "scales")
_IN_PICTURE = np.diag([1.0, 1, 0])


@dataclass(frozen=True)
class Rays:
    """The directions in which one camera saw a person's JOINTS."""

    times: Floats  # (T,)
    directions: Floats  # (T, J, 3), with Z = 1
    weights: Floats  # (T, J)
    spread: float  # the joints' usual distance from their middle, at Z = 1

    @classmethod
    def of(cls, camera: Camera, keypoints: Keypoints) -> "Rays":
        weights = keypoints.confidence[:, JOINTS].astype(float) ** 2
        pixels = np.clip(keypoints.pixels[:, JOINTS], -0.1 * max(camera.size), 1.1 * np.array(camera.size))
        directions = camera.rays(pixels)
        seen = directions[keypoints.found]
        read = (weights[keypoints.found] > 0)[..., None]
        middles = (seen * read).sum(1, keepdims=True) / np.maximum(read.sum(1, keepdims=True), 1)
        spread = np.sqrt((((seen - middles) * read) ** 2).sum() / max(read.sum(), 1))
        return cls(keypoints.times, directions, weights, max(float(spread), 1e-4))

    def at(self, times: Floats, blur: float = 0.0) -> tuple[Floats, Floats]:
        """Directions (N, J, 3) and weights (N, J) at other times, averaged under a Gaussian `blur` seconds wide.

        A straight line between frames would average the noise more at some times than at others, and so favour them.
        """
        step = float(np.median(np.diff(self.times)))
        blur = max(blur, 0.8 * step)
        reach = round(3.5 * blur / step)
        rows = np.searchsorted(self.times, times)[:, None] + np.arange(-reach, reach)
        inside = (rows >= 0) & (rows < len(self.times))
        rows = np.clip(rows, 0, len(self.times) - 1)
        kernel = inside * np.exp(-0.5 * ((self.times[rows] - times[:, None]) / blur) ** 2)
        shares = kernel[..., None] * (self.weights[rows] > 0)
        totals = shares.sum(1) + 1e-12
        directions = np.einsum("nrj,nrjc->njc", shares, self.directions[rows]) / totals[..., None]
        directions[..., 2] = 1
        # Beside a gap the average would lean to one side.
        balanced = np.abs(np.einsum("nrj,nr->nj", shares, self.times[rows] - times[:, None]) / totals) < 0.2 * step
        return directions, (shares * self.weights[rows]).sum(1) / totals * balanced * (totals > 0.5)


def essential(first: Camera, second: Camera) -> Floats:
    """F (3, 3) of two known cameras."""
    baseline = cross_matrix(first.positions[0] - second.positions[0])
    return second.rotations[0] @ baseline @ first.rotations[0].T


def solve_moments(moments: Floats, known: Floats | None = None) -> tuple[Floats, Floats]:
    """The best F (..., 3, 3), unless it is `known`, and its RMS distance (...), from Σ w (y⊗x)(y⊗x)ᵀ (..., 9, 9)."""
    blocks = moments.reshape(*moments.shape[:-2], 3, 3, 3, 3)
    gradients = np.einsum("...ik,jl->...ijkl", blocks[..., :, 2, :, 2], _IN_PICTURE)
    gradients = (gradients + np.einsum("ik,...jl->...ijkl", _IN_PICTURE, blocks[..., 2, :, 2, :])).reshape(
        moments.shape
    )
    if known is None:
        whiten = np.linalg.inv(
            np.linalg.cholesky(moments + 1e-11 * (1 + np.abs(moments).max((-2, -1), keepdims=True)) * np.eye(9))
        )
        vectors = np.linalg.eigh(whiten @ gradients @ whiten.swapaxes(-1, -2))[1][..., -1]
        flat = np.einsum("...ji,...j->...i", whiten, vectors)
    else:
        flat = np.broadcast_to(known.ravel(), moments.shape[:-1])
    above, below = (np.einsum("...i,...ij,...j->...", flat, matrix, flat) for matrix in (moments, gradients))
    return flat.reshape(*flat.shape[:-1], 3, 3), np.sqrt(np.abs(above) / (np.abs(below) + 1e-30))


@dataclass(frozen=True)
class Matches:
    """N pairs of rays that should meet."""

    first: Floats  # (N, 3)
    second: Floats  # (N, 3)
    weights: Floats  # (N,)
    scales: Floats  # (N,): the usual distance from the epipolar line
    seconds: float  # for which a whole body would have to be plainly seen to give as much

    @classmethod
    def of(cls, first: Rays, second: Rays, offset: float) -> "Matches":
        """At up to 200 of the first view's frames; the second view starts `offset` seconds later."""
        seen = first.times[first.weights.any(1)]
        times = seen[:: 1 + len(seen) // 200]
        blur = 0.8 * max(np.median(np.diff(rays.times)) for rays in (first, second))
        (x, x_weights), (y, y_weights) = first.at(times, blur), second.at(times - offset, blur)
        weights = x_weights * y_weights
        scale = USUAL_ERROR * np.sqrt(first.spread * second.spread)
        seconds = float(weights.mean() * len(seen) * np.diff(first.times).mean()) if len(seen) else 0.0
        return cls(x[weights > 0], y[weights > 0], weights[weights > 0], np.full((weights > 0).sum(), scale), seconds)

    def __add__(self, other: "Matches") -> "Matches":
        arrays = (np.concatenate([getattr(self, name), getattr(other, name)]) for name in _ARRAYS)
        return Matches(**dict(zip(_ARRAYS, arrays, strict=True)), seconds=self.seconds + other.seconds)

    def fit(self) -> Floats:
        """F (3, 3), giving way on gross errors."""
        rows, robust = (self.second[:, :, None] * self.first[:, None]).reshape(-1, 9), np.ones(len(self.weights))
        for _ in range(4):
            matrix = solve_moments((rows.T * self.weights * robust) @ rows)[0]
            robust = 1 / (1 + self._errors(matrix) ** 2)
        return matrix

    def misfit(self, matrix: Floats | None = None) -> float:
        """A robust mean of the distances under `matrix` or the best F: about 1 for a true pairing; inf without data."""
        if self.weights.sum() < 2 * len(JOINTS):
            return np.inf
        errors = self._errors(self.fit() if matrix is None else matrix)
        return max(float(np.sqrt(np.expm1(np.average(np.log1p(errors**2), weights=self.weights)))), 1e-9)

    def _errors(self, matrix: Floats) -> Floats:
        lines, back = self.first @ matrix.T, self.second @ matrix
        steepness = np.sqrt((lines[:, :2] ** 2 + back[:, :2] ** 2).sum(1)) + 1e-30
        errors: Floats = (lines * self.second).sum(1) / steepness / self.scales
        return errors
