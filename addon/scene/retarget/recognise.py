"""Finding which bone plays which part of a humanoid."""

import numpy as np

from ....tracking_core.body.anatomy import SIDES
from ....tracking_core.errors import InputError
from ..rig import Rig
from .by_names import is_twist_bone, maps_by_names
from .by_shape import recognise_shape
from .humanoid import Humanoid, measure
from .plausibility import fault_in, is_folded
from .rigify import is_rigify, recognise_rigify
from .roles import REQUIRED, BoneMap, spread_over_spine


def recognise(rig: Rig) -> BoneMap:
    """The first map, by names and then by shape, that the rig's geometry bears out; else the first by names, if any."""
    if is_rigify(rig):
        return recognise_rigify(rig)
    named = [_completed(rig, bones) for bones in maps_by_names(list(rig.rest))]
    for bones in named:
        if is_folded(rig, bones) or not fault_in(rig, bones):
            return bones
    shaped = (found := recognise_shape(rig)) and _completed(rig, found)
    return shaped if shaped and not fault_in(rig, shaped) else next(iter(named), {})


def _completed(rig: Rig, bones: BoneMap) -> BoneMap:
    """With the parts that follow from the hierarchy."""
    bones, to_chest = dict(bones), rig.shared_path(bones["LeftArm"], bones["RightArm"])
    # Where pelvis and spine are siblings, the hips are the bone that carries both.
    if bones["Hips"] not in to_chest and (carriers := rig.shared_path(bones["Hips"], bones["LeftArm"])):
        bones["Hips"] = carriers[-1]
    if above_hips := rig.ancestors(bones["Hips"]):
        bones["Root"] = above_hips[-1]
    for side in SIDES:
        collar = [name for name in rig.ancestors(bones[side + "Arm"]) if name not in to_chest]
        if collar and to_chest:
            bones.setdefault(side + "Shoulder", collar[-1])
        if side + "ToeBase" not in bones and (toes := _toes(rig, bones[side + "Foot"], bones[side + "Leg"])):
            bones[side + "ToeBase"] = toes
    if "Head" in bones and (neck := [name for name in rig.ancestors(bones["Head"]) if name not in to_chest]):
        bones.setdefault("Neck", neck[-1])
    if (
        "Neck" in bones
        and "Head" in bones
        and bones["Neck"] not in rig.ancestors(bones["Head"])
        and not rig.is_constrained
    ):
        del bones["Neck"]
    spine = [name for name in to_chest if name not in {*bones.values(), *above_hips}]
    return bones | spread_over_spine(spine)


def _toes(rig: Rig, foot: str, shin: str) -> str | None:
    """The first bone on a foot that is clearly away from the ankle; of several, the one that leads furthest."""
    ankle, bone = rig.head(foot), rig.object.data.bones[foot]
    least = 0.15 * np.linalg.norm(ankle - rig.head(shin))
    away = [each for each in bone.children_recursive if np.linalg.norm((rig.head(each.name) - ankle)[:2]) > least]
    firsts = [each.name for each in away if each.parent not in away and not is_twist_bone(each.name)]
    return max(firsts, key=lambda name: np.linalg.norm(rig.head(name) - ankle), default=None)


def bones_of(rig: Rig, bones: BoneMap | None) -> BoneMap:
    """The user's bone map, or with none, the one that is recognised; checked."""
    bones = bones or recognise(rig)
    _check_bone_map(rig, bones)
    return bones


def humanoid_of(rig: Rig, bones: BoneMap | None) -> Humanoid:
    bones = bones_of(rig, bones)
    if is_folded(rig, bones):
        raise InputError(
            f"{rig.object.name!r} does not stand in its rest pose; pose it so, and apply that as its rest pose"
        )
    return measure(rig, bones)


def _check_bone_map(rig: Rig, bones: BoneMap) -> None:
    name = rig.object.name
    if not bones:
        raise InputError(f"{name!r} was not recognised as a humanoid; fill in its Bone Map")
    if missing := [role for role in REQUIRED if role not in bones]:
        raise InputError(f"the Bone Map of {name!r} has no bone for {', '.join(missing)}")
    for role, bone in bones.items():
        if bone not in rig.rest:
            raise InputError(f"{name!r} has no bone {bone!r}, which its Bone Map gives for {role}")
        if list(bones.values()).count(bone) > 1:
            raise InputError(f"the Bone Map of {name!r} uses {bone!r} twice")
