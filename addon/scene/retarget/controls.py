"""Rigs whose bones are driven by constraints: keys also go on the controls that those follow, and are then checked."""

from collections.abc import Iterator
from itertools import pairwise

import bpy
import numpy as np

from ....tracking_core.clips.pose import LIMBS, BoneMotion
from ....tracking_core.rotations import to_vector, unit
from ..actions import playing_alone
from ..keying import Keys
from ..rig import Rig
from .humanoid import Humanoid

Motions = dict[str, BoneMotion]  # by bone

_COPYING = ("COPY_TRANSFORMS", "COPY_ROTATION", "COPY_LOCATION")
_SAME_JOINT, _SAME_FOOT = 0.2, 0.4  # leg lengths
_PROBES, _ROUNDS = 8, 4
_ASTRAY = np.radians(3)


def control_motions(rig: Rig, humanoid: Humanoid, motions: Motions) -> tuple[Motions, dict[str, str]]:
    """For the FK controls, IK goals and poles behind the mapped bones: their motions, and the role that each serves."""
    roles = {name: role for role, mapped in humanoid.bones.items() for name in copied_by(rig, mapped, humanoid.leg)}
    body = {name for mapped in humanoid.bones.values() for name in (mapped, *rig.ancestors(mapped))}
    poles = {}
    for bone in rig.object.pose.bones:
        for ik in _on_own_bones(bone, "IK"):
            gaps = {limb: np.linalg.norm(rig.head(ik.subtarget) - rig.head(humanoid.bones[limb[2]])) for limb in LIMBS}
            limb = min(gaps, key=gaps.__getitem__)
            if gaps[limb] > _SAME_FOOT * humanoid.leg:
                continue
            for goal in (ik.subtarget, *copied_by(rig, ik.subtarget, humanoid.leg)):
                near = [
                    name for name in (goal, *rig.ancestors(goal)) if _within(rig, name, goal, _SAME_FOOT * humanoid.leg)
                ]
                roles |= dict.fromkeys(near, limb[2])
            if ik.pole_target == rig.object and ik.pole_subtarget in rig.rest:
                upper, end = humanoid.bones[limb[0]], humanoid.bones[limb[2]]
                poles[ik.pole_subtarget] = _pole(rig, bone, ik, upper, end, motions)
                roles[ik.pole_subtarget] = limb[0]
    roles = {name: role for name, role in roles.items() if name not in body and role != "Root"}
    leaders = {name: humanoid.bones[role] for name, role in roles.items()}
    return {name: poles.get(name) or rig.follow(name, bone, motions[bone]) for name, bone in leaders.items()}, roles


def _on_own_bones(bone: bpy.types.PoseBone, *kinds: str) -> list[bpy.types.Constraint]:
    """Those with no influence count too: the animator may switch between FK and IK."""
    found = [each for each in bone.constraints if each.type in kinds and each.target == bone.id_data]
    return [each for each in found if each.subtarget in bone.id_data.pose.bones]


def _within(rig: Rig, first: str, second: str, distance: float) -> bool:
    return bool(np.linalg.norm(rig.head(first) - rig.head(second)) < distance)


def copied_by(rig: Rig, name: str, leg: float, depth: int = 4) -> Iterator[str]:
    """The bones at the same joint that this one copies, and those that they copy."""
    for constraint in _on_own_bones(rig.object.pose.bones[name], *_COPYING) if depth else ():
        if _within(rig, name, constraint.subtarget, _SAME_JOINT * leg):
            yield constraint.subtarget
            yield from copied_by(rig, constraint.subtarget, leg, depth - 1)


def _pole(
    rig: Rig, bone: bpy.types.PoseBone, ik: bpy.types.Constraint, upper: str, end: str, motions: Motions
) -> BoneMotion:
    """Blender turns a chain about its ends until an axis of its first bone, set by the pole angle, faces the pole."""
    chain = [bone.name, *rig.ancestors(bone.name)][int(not ik.use_tail) :]
    first = chain[: ik.chain_count or None][-1]
    axis = unit(rig.rest[first][:3, :3] @ [np.cos(ik.pole_angle), 0, np.sin(ik.pole_angle)])
    aside = axis * np.linalg.norm(rig.head(end) - rig.head(upper)) / 2
    path = (
        motions[upper].carry(rig.head(first) - rig.head(upper) + aside) + (motions[end].head - motions[upper].head) / 2
    )
    return BoneMotion(np.tile(np.eye(3), (len(path), 1, 1)), path)


def key_and_check(rig: Rig, humanoid: Humanoid, keys: Keys, motions: Motions) -> list[str]:
    """Key `motions`, and play them. Allow for any constraint that carries a control as its parent does not.

    Returns:
        A warning, if limbs still go astray.
    """
    carried = rig.key_motions(keys, motions)
    if not rig.is_constrained:
        return []
    probes = np.unique(np.linspace(0, len(keys.frames) - 1, _PROBES).astype(int))
    free = [name for name in motions if not _is_driven(rig, name)]
    for attempt in range(_ROUNDS + 1):
        actual = _played(rig, keys, list(motions), keys.frames[probes])
        wrong = [name for name in free if _differ(actual[name], motions[name], probes, humanoid.leg)]
        first = [name for name in wrong if not set(rig.ancestors(name)) & set(wrong)]
        if not first or attempt == _ROUNDS:
            break
        for name, was in _played(rig, keys, first, keys.frames).items():
            error = was.turn @ motions[name].turn.swapaxes(1, 2)
            gap = np.einsum("tij,tj->ti", error, carried[name].head - motions[name].head)
            carried[name] = BoneMotion(error @ carried[name].turn, was.head + gap)
            rig.key_bone(keys, name, motions[name], carried[name])
    astray = []
    for upper, lower in ((humanoid.bones[a], humanoid.bones[b]) for limb in LIMBS for a, b in pairwise(limb)):
        wanted, got = (motions[lower].head - motions[upper].head)[probes], actual[lower].head - actual[upper].head
        astray += [upper] if np.sum(unit(wanted) * unit(got), axis=1).mean() < np.cos(_ASTRAY) else []
    return [f"Constraints override the new keys on {', '.join(astray)}"] if astray else []


def _is_driven(rig: Rig, name: str) -> bool:
    """Whether constraints set the bone's pose, whatever its keys; a change of parent does not."""
    bone = rig.object.pose.bones[name]
    in_chain = any(each.type == "IK" for child in bone.children for each in child.constraints)
    return in_chain or any(each.type not in ("CHILD_OF", "ARMATURE") for each in bone.constraints if each.influence)


def _played(rig: Rig, keys: Keys, names: list[str], frames: np.ndarray) -> Motions:
    action = keys.action("Limber")
    try:
        with playing_alone(rig.object, action):
            return Rig(rig.object, rig.placement).sample(names, frames)
    finally:
        bpy.data.actions.remove(action)


def _differ(actual: BoneMotion, wanted: BoneMotion, probes: np.ndarray, leg: float) -> bool:
    turned = np.abs(to_vector(actual.turn @ wanted.turn[probes].swapaxes(1, 2))).max()
    return bool(turned > 2e-3 or np.abs(actual.head - wanted.head[probes]).max() > 1e-3 * leg)
