"""Normal equations whose frames couple only to their neighbours, with a dense border for what all frames share."""

import numpy as np
from numpy.lib.stride_tricks import as_strided
from scipy.linalg import cholesky_banded, lapack

from ..arrays import Floats


class BorderedBand:
    """`[[A, B], [Bᵀ, C]] x = −[g, h]` for T frames of D unknowns and S shared ones. Solving is linear in T."""

    def __init__(self, frames: int, dof: int, span: int, shared: int) -> None:
        self.band = np.zeros((frames, dof, span * dof))  # [t, a, k]: A's entry k places right of the diagonal
        self.border = np.zeros((frames, dof, shared))
        self.gradient = np.zeros((frames, dof))
        self.corner = np.zeros((shared, shared))
        self.shared_gradient = np.zeros(shared)

    def add_rows(self, rows: Floats) -> None:
        """Add A's rows (T, D, (span + 1) D), each from its own frame's first column on and ending in D zeros."""
        frame, row, entry = rows.strides
        self.band += as_strided(rows, self.band.shape, (frame, row + entry, entry))

    def add(self, first: int, part: "BorderedBand") -> None:
        """Add the equations of a shorter run of frames, which begins at `first`."""
        frames = slice(first, first + len(part.band))
        self.band[frames] += part.band
        self.border[frames] += part.border
        self.gradient[frames] += part.gradient
        self.corner += part.corner
        self.shared_gradient += part.shared_gradient

    def solve(self, damping: float) -> tuple[Floats, Floats]:
        """Steps (T, D) and (S,), with `damping` added to the diagonal.

        Raises `numpy.linalg.LinAlgError` if the system is not positive definite.
        """
        count = self.gradient.size
        band = self.band.reshape(count, -1).copy()
        band[:, 0] += damping
        root = cholesky_banded(band.T, overwrite_ab=True, lower=True, check_finite=False)
        sides = np.column_stack([self.border.reshape(count, -1), self.gradient.ravel()])
        reduced = lapack.dtbtrs(root, sides, uplo="L")[0]
        border, gradient = reduced[:, :-1], reduced[:, -1]
        schur = self.corner + damping * np.eye(len(self.corner)) - border.T @ border
        shared = -np.linalg.solve(schur, self.shared_gradient - border.T @ gradient)
        steps = lapack.dtbtrs(root, -(gradient + border @ shared)[:, None], uplo="L", trans="T")[0]
        return steps.reshape(self.gradient.shape), shared
