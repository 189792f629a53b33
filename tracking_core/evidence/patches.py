"""Patches of the body whose places in a view, or whose motions, registration has measured."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Ints
from ..body.model import Posed
from ..templates.patches import Patches
from .interface import Derivatives, Residuals, Shared, camera_key, cauchy
from .skin import subset


@dataclass(frozen=True)
class SeenPatches:
    """`roots · project(patch) − targets` under a Cauchy loss. The camera and the body's shape are held."""

    view: int
    patches: Patches
    weight: float  # of one clear sample, in independent readings
    span: int = 1  # above 1, the patches are motions over `span - 1` frames

    def residuals(self, posed: Posed, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        camera, patches, dof = shared[camera_key(self.view)], self.patches, posed.linkage.dof
        count, size = len(frames) - self.span + 1, 2 * patches.bones.shape[1]
        rows = np.minimum(np.searchsorted(patches.frames, frames[:count]), len(patches.frames) - 1)
        firsts = np.flatnonzero(patches.frames[rows] == frames[:count])
        rows, cost, values = rows[firsts], np.zeros(count), np.zeros((count, size))
        bones, roots, errors, ends = patches.bones[rows], patches.roots[rows], -patches.targets[rows], []
        for delay, sign in ((0, 1),) if self.span == 1 else ((0, -1), (self.span - 1, 1)):
            poses = (firsts + delay)[:, None]
            turned = np.einsum("nkab,nkb->nka", posed.rotations[poses, bones], patches.offsets[rows])
            points = posed.positions[poses, bones] + turned
            pixels, by_point = camera.project_with_jacobian(points, frames[firsts + delay])
            errors = errors + sign * np.einsum("nkij,nkj->nki", roots, pixels)
            ends.append((delay, points, sign * roots @ by_point))
        cost[firsts], robust = cauchy(errors * np.sqrt(self.weight), 3)
        robust *= np.sqrt(self.weight)
        values[firsts] = (errors * robust).reshape(len(firsts), size)
        if not derivatives or not len(firsts):
            return Residuals(cost, values)
        by_pose = np.zeros((count, size, self.span, dof), np.float32)
        for delay, points, directions in ends:
            directions = (directions * robust[..., None]).reshape(len(firsts), size, 3)
            rows = subset(posed, firsts + delay).jacobian(bones.repeat(2, 1), points.repeat(2, 1), directions)
            by_pose[firsts, :, delay] = rows[..., :dof]
        return Residuals(cost, values, by_pose.reshape(count, size, -1))
