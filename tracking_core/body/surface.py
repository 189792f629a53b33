"""The metaball body's skin as a mesh, weighted to the skeleton."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints
from .anatomy import ANGLE_NAMES, DOF, both_sides
from .articulation import JOINTS
from .metaballs import Physique, SoftBody
from .skeleton import Skeleton

_SPREAD = np.radians(20)  # of each leg while the skin is found, so that the legs do not fuse
_BLOCK = 4096  # points at once


@dataclass(frozen=True)
class Surface:
    """A closed mesh in the rest pose of `Skeleton.rest_heads`."""

    vertices: Floats  # (V, 3)
    faces: Ints  # (F, 4), anticlockwise from outside
    weights: Floats  # (V, J): rows sum to 1
    normals: Floats  # (V, 3)

    def skinned(self, skeleton: Skeleton, state: Floats) -> Floats:
        """The vertices (V, 3) in the pose of one state (dof,)."""
        turns, shifts = _blended(self.weights, skeleton, state)
        return np.einsum("vab,vb->va", turns, self.vertices) + shifts


def _blended(weights: Floats, skeleton: Skeleton, state: Floats) -> tuple[Floats, Floats]:
    """The matrices (V, 3, 3) and shifts (V, 3) that take vertices from rest to a pose, as Blender's skinning does."""
    posed = skeleton.pose(state[None])
    shifts = posed.positions[0] - np.einsum("jab,jb->ja", posed.rotations[0], skeleton.rest_heads)
    return (weights @ posed.rotations[0].reshape(-1, 9)).reshape(-1, 3, 3), weights @ shifts


def rest_surface(skeleton: Skeleton, physique: Physique, cells: int = 110) -> Surface:
    """The skin, from a grid with `cells` steps in the body's height."""
    state = np.zeros((1, DOF))
    state[:, [JOINTS.start + ANGLE_NAMES.index(name) for name in both_sides("HipSpread")]] = _SPREAD
    posed = skeleton.pose(state)
    body, step = SoftBody(posed, *physique.ellipsoids(skeleton)), skeleton.height / cells
    low, high = (body.centres[0] - 1.5 * body.radii).min(0), (body.centres[0] + 1.5 * body.radii).max(0)
    grid = np.stack(np.meshgrid(*map(np.arange, low, high, [step] * 3), indexing="ij"))
    blocks = np.array_split(grid.reshape(1, 3, -1), grid[0].size // _BLOCK + 1, 2)
    inside = np.concatenate([body.field(block).distances[0] < 0 for block in blocks]).reshape(grid.shape[1:])
    corners, faces = _cuberille(inside)
    points = (low + step * (corners - 0.5)).T[None]
    for _ in range(4):
        field = body.field(points)
        points = points - np.clip(field.distances, -step / 2, step / 2) * field.normals

    weights = field.bone_shares()[0].T.astype(float) ** 2  # The field blends over a longer way than skin does.
    weights[weights < 0.02 * weights.max(1, keepdims=True)] = 0
    weights /= weights.sum(1, keepdims=True)
    turns, shifts = _blended(weights, skeleton, state[0])
    undo = np.linalg.inv(turns)
    vertices, normals = (np.einsum("vab,vb->va", undo, v) for v in (points[0].T - shifts, field.normals[0].T))
    return Surface(vertices, faces, weights, normals)


def _cuberille(inside: Bools) -> tuple[Ints, Ints]:
    """The corners (V, 3) and quads (F, 4) of the faces between voxels that are inside and those that are not."""
    quads = []
    for axis in range(3):
        ahead, right, up = np.roll(np.eye(3, dtype=int), -axis, 0)
        change = np.diff(inside.astype(np.int8), axis=axis)
        ring = ahead + np.array([0 * up, right, right + up, up])
        quads += [np.argwhere(change == -1)[:, None] + ring, np.argwhere(change == 1)[:, None] + ring[::-1]]
    corners, faces = np.unique(np.concatenate(quads).reshape(-1, 3), axis=0, return_inverse=True)
    return corners, faces.reshape(-1, 4)
