"""Generated Rigify rigs. Their ORG bones show the skeleton; keys go on the FK and the IK controls, which then agree."""

import re

import numpy as np

from ....tracking_core.body.anatomy import SIDES
from ....tracking_core.clips.pose import LIMBS, BoneMotion, Pose
from ..keying import Keys
from ..rig import Rig
from .humanoid import Humanoid
from .roles import SPINE, BoneMap, spread_over_spine

_LIMB_BONES = {"Shoulder": "shoulder", "Arm": "upper_arm", "ForeArm": "forearm", "Hand": "hand"}
_LIMB_BONES |= {"UpLeg": "thigh", "Leg": "shin", "Foot": "foot", "ToeBase": "toe"}
# Switches, set so that each control follows its own parent, and IK goals and poles follow the root.
_SWITCHES = {"neck_follow": 1, "head_follow": 1, "FK_limb_follow": 0, "pole_vector": 1}
_SWITCHES |= {"torso_parent": 1, "IK_parent": 1, "pole_parent": 1}
# Controls that would add their old pose to ours.
_IDLE = re.compile(r"hips|chest|spine_fk.*|tweak_spine.*|(upper_arm_ik|thigh_ik|foot_(heel|spin)_ik|\w+_tweak)\.[LR].*")


def is_rigify(rig: Rig) -> bool:
    return "rig_id" in rig.object.data and rig.rest.keys() >= {"root", "torso", "ORG-spine"}


def recognise_rigify(rig: Rig) -> BoneMap:
    spine = sorted(name for name in rig.rest if re.fullmatch(r"ORG-spine\.\d+", name))
    back = [name for name in spine if _control(rig, name)]
    neck = [name for name in spine if name not in back]
    bones = {"Root": "root", "Hips": "ORG-spine"} | spread_over_spine(back)
    bones |= {"Neck": neck[0], "Head": neck[-1]} if len(neck) > 1 else {}
    bones |= {side + part: f"ORG-{name}.{side[0]}" for side in SIDES for part, name in _LIMB_BONES.items()}
    return {role: name for role, name in bones.items() if name in rig.rest}


def original_of(rig: Rig, bone: str) -> str:
    """The ORG bone behind one of Rigify's deforming bones, which may be split in pieces; any other bone itself."""
    original = re.sub("^DEF-", "ORG-", bone)
    return next((name for name in (original, original.rpartition(".")[0]) if name in rig.rest), bone)


def key_rigify(rig: Rig, humanoid: Humanoid, pose: Pose, keys: Keys, motions: dict[str, BoneMotion]) -> dict[str, str]:
    """Key the controls so that the mapped bones make `motions`, which is `pose` on this rig. Returns their roles."""
    motions = {"root": rig.at_rest("root", len(keys.frames))} | motions
    roles = {"root": "Hips", "torso": "Hips"}
    leaders = {"torso": humanoid.bones.get("Spine", "ORG-spine")}  # control -> the bone that it moves with
    for role, name in humanoid.bones.items():
        control = _leader(rig, role, name)
        goal = _control(rig, name, "_ik") if role.endswith(("Hand", "Foot", "ToeBase")) else None
        served = [found for found in (control, goal) if found is not None and found in rig.rest]
        leaders |= dict.fromkeys(served, name)
        roles |= dict.fromkeys(served, role)
    controls = {"root": motions["root"]} | {
        name: rig.follow(name, bone, motions[bone]) for name, bone in leaders.items()
    }
    for limb in LIMBS:
        if pole := _control(rig, humanoid.bones[limb[0]], "_ik_target"):
            controls[pole] = BoneMotion(motions["root"].turn, _pole_path(pose, limb))
            roles[pole] = limb[0]

    known = motions | controls
    for name in [*controls, *(name for name in rig.rest if _IDLE.fullmatch(name) and name not in controls)]:
        carried = rig.carried(name, known, fallback=None if name == "root" else "root")
        rig.key_bone(keys, name, controls.get(name, carried), carried)
    for bone in rig.object.pose.bones:
        for switch in _SWITCHES.keys() & bone.keys():
            keys.add(bone, f'["{switch}"]', np.array([[_SWITCHES[switch]]]))
    return roles


def sample_as_keyed(rig: Rig, humanoid: Humanoid, frames: np.ndarray) -> dict[str, BoneMotion]:
    """The motions that `key_rigify` would key to repeat what the rig does: its spine curves between its controls."""
    trunk = {name: role for role, name in humanoid.bones.items() if role in ("Hips", *SPINE, "Neck", "Head")}
    leaders = {name: name for name in humanoid.bones.values()}
    leaders |= {name: _leader(rig, role, name) or name for name, role in trunk.items()}
    motions = rig.sample(list(leaders.values()), frames)
    return {name: rig.follow(name, leader, motions[leader]) for name, leader in leaders.items()}


def finger_controls(rig: Rig, bone: str) -> tuple[list[str], list[str]]:
    """The control of a finger's ORG bone, and the master that would add its old curl to ours, as far as they exist."""
    stem, _, side = bone.removeprefix("ORG-").rpartition(".")
    own, master = ([name] * (name in rig.rest) for name in (f"{stem}.{side}", f"{stem}_master.{side}"))
    return own, master


def _leader(rig: Rig, role: str, bone: str) -> str | None:
    """The FK control of a mapped bone."""
    return role.lower() if role in ("Neck", "Head") and role.lower() in rig.rest else _control(rig, bone)


def _control(rig: Rig, bone: str, kind: str = "_fk") -> str | None:
    """The control of one kind that belongs to an ORG bone. Shoulders, and toes in older rigs, have only a plain one."""
    stem, dot, suffix = bone.removeprefix("ORG-").partition(".")
    names = [stem + kind + dot + suffix] + [stem + dot + suffix] * (kind == "_fk")
    return next((name for name in names if name in rig.rest), None)


def _pole_path(pose: Pose, limb: tuple[str, ...]) -> np.ndarray:
    """A path (T, 3) that the elbow or knee points at."""
    from ....tracking_core.clips.reach import pointing_of  # It loads scipy, which `reading` does without.

    joint = pose[limb[1]].head
    return joint + pointing_of(pose, limb) * np.linalg.norm(joint - pose[limb[0]].head, axis=1, keepdims=True)
