"""Carrying a pose over to another build, and the changes that a user can ask for on the way."""

from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from ....tracking_core.body.anatomy import SIDES, other_side
from ....tracking_core.rotations import swing
from ..rig import BoneMotion, Rig
from .by_names import is_twist_bone
from .humanoid import LIMB_AXES, UP, Humanoid, Pose, pelvis_of
from .roles import LIMBS

_TRAVEL_SECONDS = 0.35  # Slower movement of the hips is travel; faster movement is sway.


def mirrored(pose: Pose) -> Pose:
    """The pose as seen in a mirror at X = 0."""
    flip = np.diag([-1.0, 1, 1])
    return {other_side(role): BoneMotion(flip @ part.turn @ flip, part.head @ flip) for role, part in pose.items()}


def transfer(pose: Pose, source: Humanoid, target: Humanoid, distortion: np.ndarray) -> Pose:
    """The same turns on the target, whose strides grow with its legs. `distortion` is the target's (see `Rig`)."""
    undistort = np.linalg.inv(distortion)
    turns = {role: part.turn for role, part in pose.items()}
    for limb in LIMBS:  # Stretchy bones and uneven scale make a limb point elsewhere than its rotation says.
        for role, child in pairwise(limb):
            direction = (pose[child].head - pose[role].head) @ undistort[:3, :3].T
            turns[role] = swing(turns[role] @ LIMB_AXES[limb[0]][0], direction) @ turns[role]
    pelvis = (pelvis_of(pose) - source.ankle_height * UP) * target.leg / source.leg + target.ankle_height * UP
    return target.place(turns, pelvis + undistort[2, 3] * UP)


def travel_of(pose: Pose, fps: float) -> np.ndarray:
    """The smooth path (T, 3) on the floor under the pelvis."""
    sigma = _TRAVEL_SECONDS * fps
    margin = int(4 * sigma) + 1
    path = np.pad(pelvis_of(pose) * [1, 1, 0], ((margin, margin), (0, 0)), "reflect", reflect_type="odd")
    return gaussian_filter1d(path, sigma, axis=0)[margin:-margin]


def shifted(pose: Pose, shift: np.ndarray) -> Pose:
    return {role: BoneMotion(part.turn, part.head + shift) for role, part in pose.items()}


def spread_forearm_twist(rig: Rig, humanoid: Humanoid, pose: Pose) -> dict[str, BoneMotion]:
    """Motions for forearms that have twist bones: each bone twists by how far it is from the elbow to the wrist."""
    motions = {}
    for side in SIDES:
        forearm, along = humanoid.bones[side + "ForeArm"], LIMB_AXES[side + "Arm"][0]
        upper, lower, hand = (pose[side + part] for part in ("Arm", "ForeArm", "Hand"))
        wrist = humanoid.bones[side + "Hand"]
        twisters = [
            bone.name
            for bone in rig.object.pose.bones[forearm].children_recursive
            if is_twist_bone(bone.name) and not bone.constraints and wrist not in [bone.name, *rig.ancestors(bone.name)]
        ]
        if not twisters:
            continue
        untwisted = swing(upper.turn @ along, lower.turn @ along) @ upper.turn
        left_over = Rotation.from_matrix(untwisted.swapaxes(1, 2) @ hand.turn).as_quat(canonical=True)
        twist = np.unwrap(2 * np.arctan2(left_over[:, :3] @ along, left_over[:, 3]))
        span = rig.head(wrist) - rig.head(forearm)
        for name in [forearm, *twisters]:
            offset = rig.head(name) - rig.head(forearm)
            share = np.clip(offset @ span / (span @ span), 0, 1)
            turn = untwisted @ Rotation.from_rotvec(np.outer(share * twist, along)).as_matrix()
            turn = turn @ humanoid.to_standard[side + "ForeArm"]
            motions[name] = BoneMotion(turn, lower.head + turn @ offset)
    return motions
