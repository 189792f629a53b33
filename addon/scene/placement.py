"""Where an armature once stood, in a form that outlasts moving it and applying its transform."""

from dataclasses import dataclass

import bpy
import numpy as np

from ...tracking_core.rotations import best_rotation
from .rig import Rig

_EDITED = 0.02  # of the points' spread: with most of them further off than this, the rest pose is another one


def transformed(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Points (..., 3) through a matrix (4, 4)."""
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def rest_points(armature: bpy.types.Object, names: list[str]) -> np.ndarray:
    """The heads and tails (len(names), 2, 3) of bones at rest, in the armature's space."""
    bones = armature.data.bones
    return np.array([(bones[name].head_local[:], bones[name].tail_local[:]) for name in names])


def applied_transform(before: np.ndarray, after: np.ndarray) -> np.ndarray | None:
    """The matrix (4, 4) that took most of the points `before` (..., 3) to `after`; None if there is none.

    A few bones that were edited by hand have no say.
    """
    before, after = before.reshape(-1, 3), after.reshape(-1, 3)
    spread, weights, matrix = np.linalg.norm(after.std(axis=0)), np.ones((len(before), 1)), np.eye(4)
    for _ in range(30):
        centres = [np.average(points, 0, weights[:, 0]) for points in (before, after)]
        old, new = np.sqrt(weights) * (before - centres[0]), np.sqrt(weights) * (after - centres[1])
        # A flat rig says nothing of its depth, which is then left as a plain turn and scale has it.
        similar = best_rotation(old, new) * np.linalg.norm(new) / np.linalg.norm(old)
        matrix[:3, :3] = similar + np.linalg.lstsq(old, new - old @ similar.T, rcond=1e-3)[0].T
        matrix[:3, 3] = centres[1] - matrix[:3, :3] @ centres[0]
        misses = np.linalg.norm(transformed(matrix, before) - after, axis=1, keepdims=True) / spread
        if np.median(misses) < 1e-5:
            break
        weights = 1 / (misses + 1e-6)
    return matrix if np.median(misses) < _EDITED else None


@dataclass(frozen=True)
class Anchor:
    """An object's `matrix` (4, 4), with the `rest_points` that its bones then had, by role.

    If the object itself was animated, `frame` is the one on which it had that matrix.
    """

    matrix: list[list[float]]
    points: dict[str, list[list[float]]]
    frame: int | None = None

    @classmethod
    def of(cls, armature: bpy.types.Object, bones: dict[str, str], frame: int | None = None) -> "Anchor":
        points = rest_points(armature, list(bones.values())).tolist()
        return cls(np.array(armature.matrix_world).tolist(), dict(zip(bones, points, strict=True)), frame)

    def rig(self, armature: bpy.types.Object, bones: dict[str, str]) -> Rig:
        """The armature as it is now, put back there."""
        roles = [role for role in self.points if role in bones]
        before = np.array([self.points[role] for role in roles])
        applied = applied_transform(before, rest_points(armature, [bones[role] for role in roles]))
        base = np.array(self.matrix)
        return Rig(armature, base if applied is None else base @ np.linalg.inv(applied), base)
