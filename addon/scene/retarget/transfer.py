"""Carrying a pose over to another build."""

from collections.abc import Container
from itertools import pairwise

import numpy as np
from scipy.spatial.transform import Rotation

from ....tracking_core.body.anatomy import SIDES
from ....tracking_core.clips.pose import LIMB_AXES, LIMBS, UP, BoneMotion, Build, Pose, pelvis_of, turns_of
from ....tracking_core.rotations import swing
from ..rig import Rig
from .by_names import is_twist_bone
from .humanoid import Humanoid
from .roles import PARENTS, body_part_of


def transfer(pose: Pose, source: Build, target: Humanoid, distortion: np.ndarray | None = None) -> Pose:
    """The same turns on the target, whose strides grow with its legs. `distortion` is the target's (see `Rig`)."""
    undistort, turns = np.eye(3) if distortion is None else np.linalg.inv(distortion[:3, :3]), turns_of(pose)
    for limb in LIMBS:  # Stretchy bones and uneven scale make a limb point elsewhere than its rotation says.
        for role, child in pairwise(limb):
            direction = (pose[child].head - pose[role].head) @ undistort.T
            turns[role] = swing(turns[role] @ LIMB_AXES[limb[0]][0], direction) @ turns[role]
    pelvis = (pelvis_of(pose) - source.ankle_height * UP) * target.leg / source.leg + target.ankle_height * UP
    return target.place(turns, pelvis)


def grafted(pose: Pose, base: Pose, character: Humanoid, parts: Container[str]) -> Pose:
    """The chosen body `parts` as `pose` has them against their parents, on the rest of the body as `base` has it."""
    hips = pose if "LEGS" in parts else base
    turns = {"Hips": hips["Hips"].turn}
    for role, parent in PARENTS.items():
        own = pose if body_part_of(role) in parts else base
        turns[role] = turns[parent] @ own[parent].turn.swapaxes(1, 2) @ own[role].turn
    return character.place(turns, pelvis_of(hips))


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
