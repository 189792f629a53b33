"""Bundle adjustment of fixed cameras and a body's joints, in which links that keep their lengths pin the lenses down.

Each frame's joints are eliminated by the Schur complement, which leaves the cameras and the links' lengths.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, Ints
from ..products import product
from ..rotations import unit
from .camera import LOG_FOCAL, Camera

_STEP = LOG_FOCAL + 1  # a camera's parameters
_STRETCH = 0.04  # how much a link's length seems to change between frames, as a share
_LENS_SIGMA = 0.04  # of the log focal length. Small, as a detector's errors repeat and would outvote a fair prior.
_ITERATIONS = 25


@dataclass(frozen=True)
class Bundle:
    """V cameras, J joints at N moments, and the L links between them."""

    cameras: list[Camera]
    joints: Floats  # (N, J, 3)
    lengths: Floats  # (L,)
    ends: Ints  # (L, 2): each link's joints
    solid: Floats  # (N, L): 1 where both are seen
    pixels: Floats  # (V, N, J, 2)
    weights: Floats  # (V, N, J): 1 / σ in pixels
    known_lenses: bool = False

    def adjusted(self) -> list[Camera]:
        """The best cameras. The first one's pose and the links' total length stay, which fixes the frame and scale."""
        bundle, focals = self, np.array([camera.focal[0] for camera in self.cameras])
        for iteration in range(_ITERATIONS):
            bundle = bundle._stepped(focals, width=max(1.5, 20 * 0.7**iteration))  # wide while everything is wrong
        return bundle.cameras

    def _stepped(self, usual_focals: Floats, width: float) -> "Bundle":
        """One Gauss-Newton step, under a Cauchy loss that gives way beyond `width` standard deviations."""
        parts = [*(self._view_rows(view, width) for view in range(len(self.cameras))), self._link_rows(width)]
        own, rest = (np.concatenate(rows, 1) for rows in zip(*parts, strict=True))
        coupling = product(own.swapaxes(1, 2), rest)
        eliminated = np.linalg.solve(product(own.swapaxes(1, 2), own) + 1e-2 * np.eye(own.shape[2]), coupling)
        reduced = (product(rest.swapaxes(1, 2), rest) - product(coupling.swapaxes(1, 2), eliminated)).sum(0)
        normal, gradient = reduced[:-1, :-1] + np.eye(len(reduced) - 1), reduced[:-1, -1]

        links, lenses = slice(_STEP * len(self.cameras), None), _STEP * np.arange(len(self.cameras)) + LOG_FOCAL
        normal[:LOG_FOCAL, :LOG_FOCAL] += 1e9 * np.eye(LOG_FOCAL)
        normal[links, links] += 1e9
        lens_sigma = 1e-5 if self.known_lenses else _LENS_SIGMA
        normal[lenses, lenses] += lens_sigma**-2
        gradient[lenses] += np.log([camera.focal[0] for camera in self.cameras] / usual_focals) / lens_sigma**2
        step = -np.linalg.solve(normal, gradient)
        step *= 0.5 / max(np.abs(step).max(), 0.5)
        cameras = [camera.stepped(step[_STEP * view :][:_STEP]) for view, camera in enumerate(self.cameras)]
        joints = self.joints - (eliminated @ np.append(step, 1)).reshape(self.joints.shape)
        return replace(self, cameras=cameras, joints=joints, lengths=self.lengths + step[links])

    def _view_rows(self, view: int, width: float) -> tuple[Floats, Floats]:
        """Derivatives (N, R, 3J) by the joints; and those by the cameras and lengths, then the errors themselves."""
        camera, (count, size, _) = self.cameras[view], self.joints.shape
        seen, jacobian = camera.project_with_jacobian(self.joints, np.zeros(count, int))
        errors = seen - self.pixels[view]
        weights = _robust(self.weights[view], np.linalg.norm(errors, axis=-1), width)[..., None, None]
        rest = np.zeros((count, size, 2, self._columns))
        rest[..., _STEP * view :][..., :_STEP] = camera.block_jacobian(self.joints, seen, jacobian)
        rest[..., -1] = errors
        own = np.einsum("njac,jk->njakc", jacobian * weights, np.eye(size))
        return own.reshape(count, 2 * size, -1), (rest * weights).reshape(count, 2 * size, -1)

    def _link_rows(self, width: float) -> tuple[Floats, Floats]:
        """As `_view_rows`, for how far each link is from its length."""
        signs = np.diff(np.eye(self.joints.shape[1])[self.ends], axis=1)[:, 0]
        links = signs @ self.joints
        errors = np.linalg.norm(links, axis=-1) - self.lengths
        weights = _robust(self.solid / (_STRETCH * self.lengths), errors, width)[..., None]
        rest = np.zeros((*errors.shape, self._columns))
        rest[..., -1 - len(signs) : -1], rest[..., -1] = -np.eye(len(signs)), errors
        return np.einsum("nlc,lj->nljc", unit(links) * weights, signs).reshape(*errors.shape, -1), rest * weights

    @property
    def _columns(self) -> int:
        return _STEP * len(self.cameras) + len(self.lengths) + 1


def _robust(weights: Floats, errors: Floats, width: float) -> Floats:
    return weights / np.sqrt(1 + (weights * errors / width) ** 2)
