"""A mask's evidence: rays through its outline touch the skin, and the body stays inside it. The camera is held."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..body.metaballs import BALL_BONES, SKIN_RADIUS, Field, SoftBody
from ..body.model import Posed
from ..sensing.maps import bilinear
from ..sensing.outlines import MAP_SIDE, Silhouettes, apply_affine
from .interface import BODY, Derivatives, Residuals, Shared, camera_key, cauchy
from .markers import body_residuals
from .skin import Tolerance, skin_residuals, soft_body

_BURIED = 0.5  # of its radius: how far inside the outline a metaball's centre must at least be


@dataclass(frozen=True)
class TangentRays:
    """`F = 0.5` where `∇F · ray = 0`: each ray through the outline grazes the skin."""

    view: int
    silhouettes: Silhouettes
    tolerance: Tolerance
    rays: int | None = None  # use only this many of each outline's

    span = 1

    def residuals(self, posed: Posed, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        camera, outlines = shared[camera_key(self.view)], self.silhouettes.outlines
        poses = np.flatnonzero(self.silhouettes.rows[frames] >= 0)
        rows = self.silhouettes.rows[frames[poses]]
        rotations, eyes = camera.pose_at(frames[poses])
        rays = (camera.rays(outlines.pixels[rows, : self.rays]) @ rotations).swapaxes(1, 2)
        facing = (outlines.normals[rows, : self.rays] @ rotations[:, :2]).swapaxes(1, 2).astype(np.float32)
        independent = outlines.length[rows] / self.silhouettes.scales[rows] / self.tolerance.extent

        def find(body: SoftBody, some: slice, readings: slice) -> Field:
            return body.field_along(eyes[some, :, None], rays[some, :, readings], some)

        return skin_residuals(posed, shared, derivatives, poses, find, facing, independent, self.tolerance)


@dataclass(frozen=True)
class Containment:
    """`how far a metaball sticks out of the mask / σ`. Outlines alone would let a limb that explains none wander."""

    view: int
    silhouettes: Silhouettes  # with gaps
    sigma: float  # body heights

    span = 1

    def residuals(self, posed: Posed, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        body, rows, outlines = soft_body(posed, shared), self.silhouettes.rows[frames], self.silhouettes.outlines
        pixels, by_point = shared[camera_key(self.view)].project_with_jacobian(body.centres, frames)
        gaps, slopes = self._gaps(pixels, rows)
        scales = self.silhouettes.scales[rows, None]
        radii = _BURIED * SKIN_RADIUS * body.radii.min(1) / shared[BODY].height
        errors = np.maximum(gaps / scales + radii, 0) * (rows >= 0)[:, None] / self.sigma
        cost, robust = cauchy(errors[..., None], 2)
        by_frames = []
        if derivatives:
            weights = robust * (errors > 0)[..., None] / (scales[..., None] * self.sigma)
            directions = np.einsum("npi,npia->npa", weights * slopes @ outlines.to_map[rows, :, :2], by_point)
            by_frames = [posed.jacobian(BALL_BONES, body.centres, directions)]
        return body_residuals(posed, cost, errors * robust[..., 0], by_frames)

    def _gaps(self, pixels: Floats, rows: Ints) -> tuple[Floats, Floats]:
        """Pixels outside the mask (N, P), and their derivatives (N, P, 2) by the place on its map."""
        outlines = self.silhouettes.outlines
        places = apply_affine(outlines.to_map[rows], pixels)
        gaps, slopes = bilinear(outlines.gaps, rows % len(outlines.gaps), places)
        # Beyond the map the gap keeps growing, unless the mask or something that hides it runs off that edge.
        beyond = places - np.clip(places, 0, MAP_SIDE - 1)
        cell = (gaps > 0) / np.linalg.norm(outlines.to_map[rows, 0, :2], axis=1)[:, None]
        return gaps + cell * np.abs(beyond).sum(-1), np.where(beyond, cell[..., None] * np.sign(beyond), slopes)
