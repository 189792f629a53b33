"""A character of inhuman proportions, shown to the lifter of silhouettes as a person, and its answer taken back."""

from dataclasses import replace

import numpy as np

from ...arrays import Floats
from ...body.anatomy import BONE_NAMES, DOF, angle_indices, both_sides
from ...body.metaballs import SKIN_RADIUS, Physique, SoftBody
from ...body.skeleton import Skeleton
from ...cameras.camera import Camera
from ...learned.lifter import Lifted
from ...learned.outlines import FRONT, Warp
from .lifted import states_of

_LEVELS = [BONE_NAMES.index(name) for name in ("LeftUpLeg", "LeftArm")]
_CELLS = 60


def warp_for(skeleton: Skeleton, physique: Physique) -> Warp:
    """From a person's silhouette to the character's, as both stand."""
    person, character = _levels(Skeleton(), Physique()), _levels(skeleton, physique)
    return Warp(person, character, float(np.ptp(person) / np.ptp(character)))


def _levels(skeleton: Skeleton, physique: Physique) -> Floats:
    """The crown, shoulders, hips and soles (4,), downwards from the silhouette's middle, in the gaze's units."""
    state = np.zeros((1, DOF))
    state[0, angle_indices(*both_sides("ArmRaise"))] = -1.3
    body = SoftBody(skeleton.pose(state), *physique.ellipsoids(skeleton))
    x, z = np.reshape(np.meshgrid(*[np.linspace(-1, 1.3, _CELLS) * skeleton.height] * 2), (2, -1))
    rays = np.stack([x, 0 * x + 10, z])[None]
    inside = body.field_along(np.array([0, -10.0, 0])[None, :, None], rays).distances[0] < 0
    unit = np.sqrt(inside.sum() / FRONT) * 2.3 * skeleton.height / (_CELLS - 1)
    hips, shoulders = body.posed.positions[0, _LEVELS, 2]
    top = (body.centres[0, :, 2] + SKIN_RADIUS * body.radii[:, 2]).max()
    levels: Floats = (z[inside].mean() - np.array([top, shoulders, hips, -skeleton.rest_heads[0, 2]])) / unit
    return levels


def on_skeleton(lifted: Lifted, camera: Camera, skeleton: Skeleton) -> Lifted:
    """The same joint angles, as the points and the strides of another skeleton."""
    rotations = lifted.gaze_rotations(camera, np.arange(len(lifted.points)))
    posed = skeleton.pose(states_of(lifted.points @ rotations))
    points = (posed.markers - posed.positions[:, :1]) @ rotations.swapaxes(1, 2) / skeleton.height
    legs = skeleton.rest_heads[0, 2] / Skeleton(skeleton.height).rest_heads[0, 2]
    return replace(lifted, points=points, velocity=legs * lifted.velocity)
