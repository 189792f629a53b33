"""Checking a bone map against where the bones are."""

import numpy as np

from ....tracking_core.body.anatomy import SIDES, other_side
from ....tracking_core.clips.pose import LIMBS
from ....tracking_core.rotations import unit
from ..rig import Rig
from .roles import BoneMap


def straightness(heads: dict[str, np.ndarray]) -> np.ndarray:
    """From `heads` (..., 3) by role: 1 where both legs go on in the trunk's line, and −1 where one lies along it."""
    trunk = unit(np.sum([heads[side + "Arm"] - heads[side + "UpLeg"] for side in SIDES], axis=0))
    legs = [
        unit(heads[side + upper] - heads[side + lower])
        for side in SIDES
        for upper, lower in (("UpLeg", "Leg"), ("Leg", "Foot"))
    ]
    return np.min(np.sum(trunk * legs, axis=-1), axis=0)


def is_folded(rig: Rig, bones: BoneMap) -> bool:
    """Whether the rest pose is no pose at all, as where every bone of a BVH file points one way."""
    return bool(straightness({role: rig.head(name) for role, name in bones.items()}) < 0.1)


def fault_in(rig: Rig, bones: BoneMap) -> str:
    """What is unlike a humanoid in the bones of a map; empty if nothing is."""
    heads = {role: rig.head(name) for role, name in bones.items()}
    lengths = {limb[0]: np.linalg.norm(np.diff([heads[role] for role in limb], axis=0), axis=1) for limb in LIMBS}
    leg = lengths["LeftUpLeg"].sum()
    for limb in LIMBS:
        (upper, lower), (first, middle, last) = lengths[limb[0]], (bones[role] for role in limb)
        beyond = [rig.head(bone.name) - heads[limb[2]] for bone in rig.object.data.bones[last].children_recursive]
        if middle in rig.ancestors(first) or last in rig.ancestors(middle):
            return f"{first!r}, {middle!r} and {last!r} are not in the order of a limb"
        if not lower / 3 < upper < 3 * lower:
            return f"{middle!r} is far from the middle of its limb"
        if abs(upper + lower - lengths[other_side(limb[0])].sum()) > 0.2 * (upper + lower):
            return f"the limbs of {first!r} and {bones[other_side(limb[0])]!r} differ in length"
        onward = unit(heads[limb[2]] - heads[limb[1]])
        if "Leg" in limb[0] and any(offset @ onward > 0.5 * leg for offset in beyond):
            return f"the leg goes on below {last!r}"
    arms, legs = (heads["Left" + part] - heads["Right" + part] for part in ("Arm", "UpLeg"))
    if arms @ legs <= 0:
        return "the left arm and the left leg are on different sides"
    forward = unit(np.cross(legs, heads["LeftUpLeg"] - heads["LeftFoot"])) * (-1 if rig.is_mirrored else 1)
    if (heads.get("LeftToeBase", heads["LeftFoot"]) - heads["LeftFoot"]) @ forward < -0.05 * leg:
        return "the toes point backwards, so left and right may be swapped"
    return "the legs do not hang below the trunk" if is_folded(rig, bones) else ""
