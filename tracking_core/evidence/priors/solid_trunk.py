"""Arms do not pass through the trunk or the head."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints
from ...body.anatomy import BONE_NAMES, both_sides, marker_indices
from ...body.model import Posed
from ..interface import BODY, Derivatives, Residuals, Shared
from ..markers import body_residuals

# Ellipsoids that even a slight person fills, with an arm's thickness added: centre from the bone's head, and radii.
_SOLIDS = {
    "Hips": ((0, 0.005, 0.03), (0.09, 0.07, 0.11)),
    "Spine2": ((0, -0.03, 0.03), (0.08, 0.072, 0.13)),
    "Head": ((0, -0.005, 0.045), (0.05, 0.06, 0.065)),
}
_SOLID_BONES = np.array([BONE_NAMES.index(name) for name in _SOLIDS])
_CENTRES, _RADII = np.array(list(_SOLIDS.values())).swapaxes(0, 1)
_ENDS = marker_indices(*both_sides("Elbow", "Wrist"))
_ALONG: Floats = np.kron(np.eye(2), np.array([[1, 0], [0.5, 0.5], [0, 1]]))  # each forearm's ends and middle


@dataclass(frozen=True)
class SolidTrunk:
    """`depth / σ` of points along each forearm inside the solid that they are deepest in."""

    sigma: float  # as a share of the solid's radius

    span = 1

    def residuals(self, posed: Posed, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        height, points = shared[BODY].height, _ALONG @ posed.markers[:, _ENDS]
        rotations = posed.rotations[:, _SOLID_BONES]
        local = (points[:, None] - posed.positions[:, _SOLID_BONES, None]) @ rotations / height
        inside = (local - _CENTRES[:, None]) / _RADII[:, None]
        distances = np.linalg.norm(inside, axis=-1) + 1e-9
        solids = distances.argmin(1)
        deepest = np.arange(len(points))[:, None], solids, np.arange(points.shape[1])
        values = np.minimum(distances[deepest] - 1, 0) / self.sigma
        by_frames = []
        if derivatives and values.any():
            outward = ((inside / _RADII[:, None] / distances[..., None]) @ rotations.swapaxes(-1, -2))[deepest]
            outward *= (values < 0)[..., None] / (height * self.sigma)
            by_arm = np.einsum("npa,pe,neak->npk", outward, _ALONG, posed.marker_jacobians[:, _ENDS], optimize=True)
            by_frames = [by_arm - posed.jacobian(_SOLID_BONES[solids], points, outward)]
        return body_residuals(posed, 0.5 * (values * values).sum(1), values, by_frames)
