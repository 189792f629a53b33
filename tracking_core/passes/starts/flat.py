"""The 2D figure's start, from a 3D pose that the user has set."""

from typing import Any

import numpy as np

from ...arrays import Floats
from ...body.anatomy import BONE_NAMES, SIDES, both_sides
from ...body.prismatic import JOINT_NAMES, LENGTHS, STARTS, Figure
from ...cameras.camera import Camera
from ...evidence.flat_template import FlatRegistration, UsualLengths
from ...evidence.interface import Evidence
from ...sensing.pictures import Pictures
from ..figure import figure_scale

_BONES = {"Shoulder": "Arm", "Elbow": "ForeArm", "Wrist": "Hand", "Hip": "UpLeg", "Knee": "Leg", "Ankle": "Foot"}
_HEADS = {side + joint: [side + bone] for side in SIDES for joint, bone in (_BONES | {"Toe": "ToeBase"}).items()}
_HEADS |= {"Hips": both_sides("UpLeg"), "Neck": both_sides("Arm"), "Head": ["Head"]}


def figure_joints(heads: Floats) -> Floats:
    """The figure's joints (J, 3) from bones' heads. A toe or head that is not given continues its parent link."""
    joints = np.array([heads[[BONE_NAMES.index(bone) for bone in _HEADS[name]]].mean(0) for name in JOINT_NAMES])
    for joint in np.flatnonzero(np.isnan(joints[:, 0])):
        parent = STARTS[joint - 1]
        joints[joint] = joints[parent] + 0.25 * (joints[parent] - joints[STARTS[parent - 1]])
    return joints


def flat_templates(pictures: Pictures, camera: Camera, frame: int, joints: Floats) -> list[Evidence[Any]]:
    """The evidence that follows the figure whose joints (J, 3) are at those places in the world on one frame."""
    local = camera.to_local(joints[None], np.array([frame]))[0]
    pixels, depths = camera.to_pixels(local), (local[1:, 2] + local[STARTS, 2]) / 2
    scale = figure_scale(pixels[None])
    levels = [FlatRegistration.of(pictures.blurred(blur), frame, pixels, scale, depths) for blur in (2.5, 1.0)]
    return [*levels, UsualLengths(Figure(scale).states_of(pixels[None])[0, LENGTHS])]
