"""A depth camera's evidence: its points lie on the skin, and no part of the body is in front of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints
from ..body.metaballs import BALL_BONES, Field, SoftBody
from ..body.model import Posed
from ..sensing.clouds import Clouds
from ..sensing.outlines import MAP_SIDE, apply_affine
from .interface import BODY, Derivatives, Residuals, Shared, camera_key, cauchy
from .markers import body_residuals
from .skin import Tolerance, skin_residuals, soft_body


@dataclass(frozen=True)
class DepthPoints:
    """`F = 0.5` at each point, on skin that faces the camera. The camera is held."""

    view: int
    clouds: Clouds
    tolerance: Tolerance
    points: int | None = None  # use only this many of each frame's

    span = 1

    @cached_property
    def _top_down(self) -> Floats:
        """(S, 3, P), in the camera's axes. In this order a run of points is near few metaballs."""
        points = self.clouds.clouds.points[:, : self.points]
        return np.take_along_axis(points, points[..., 1:2].argsort(1), 1).swapaxes(1, 2)

    def residuals(self, posed: Posed, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        poses = np.flatnonzero(self.clouds.rows[frames] >= 0)
        rows = self.clouds.rows[frames[poses]]
        rotations, eyes = (part.astype(np.float32) for part in shared[camera_key(self.view)].pose_at(frames[poses]))
        rays = rotations.swapaxes(1, 2) @ self._top_down[rows]
        points, facing = rays + eyes[..., None], -rays / np.sqrt(np.einsum("nap,nap->np", rays, rays))[:, None]
        independent = self.clouds.clouds.area[rows] / (self.tolerance.extent * shared[BODY].height) ** 2

        def find(body: SoftBody, some: slice, readings: slice) -> Field:
            return body.field(points[some, :, readings], some)

        return skin_residuals(posed, shared, derivatives, poses, find, facing, independent, self.tolerance)


@dataclass(frozen=True)
class FreeSpace:
    """`how far a metaball's centre is in front of the person's nearest points / σ`."""

    view: int
    clouds: Clouds
    sigma: float  # body heights

    span = 1

    def residuals(self, posed: Posed, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        camera, rows, clouds = shared[camera_key(self.view)], self.clouds.rows[frames], self.clouds.clouds
        centres, sigma = soft_body(posed, shared).centres, self.sigma * shared[BODY].height
        local = camera.to_local(centres, frames)
        cells = np.clip(np.rint(apply_affine(clouds.to_map[rows], camera.to_pixels(local))), 0, MAP_SIDE - 1).astype(
            int
        )
        nearest = clouds.nearest[rows[:, None], cells[..., 1], cells[..., 0]]
        errors = np.maximum(nearest - local[..., 2], 0) * (rows >= 0)[:, None] / sigma
        cost, robust = cauchy(errors[..., None], 2)
        by_frames = []
        if derivatives:
            away = camera.pose_at(frames)[0][:, None, 2]
            by_frames = [posed.jacobian(BALL_BONES, centres, -robust * (errors > 0)[..., None] / sigma * away)]
        return body_residuals(posed, cost, errors * robust[..., 0], by_frames)
