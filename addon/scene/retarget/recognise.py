"""Finding which bone plays which part of a humanoid."""

from ....tracking_core.errors import InputError
from ..rig import Rig
from .by_names import recognise_names
from .by_shape import recognise_shape
from .humanoid import Humanoid, measure
from .rigify import is_rigify, recognise_rigify
from .roles import REQUIRED, BoneMap, spread_over_spine


def recognise(rig: Rig) -> BoneMap:
    """A bone map from the bones' names, or else from their shape; empty if neither tells."""
    if is_rigify(rig):
        return recognise_rigify(rig)
    bones = recognise_names(list(rig.rest)) or recognise_shape(rig)
    if not bones:
        return {}
    if above_hips := rig.ancestors(bones["Hips"]):
        bones["Root"] = above_hips[-1]
    below_arms = rig.ancestors(bones["LeftArm"])
    spine = [name for name in rig.ancestors(bones["RightArm"]) if name in below_arms]
    return bones | spread_over_spine([name for name in reversed(spine) if name not in {*bones.values(), *above_hips}])


def bones_of(rig: Rig, bones: BoneMap | None) -> BoneMap:
    """The user's bone map, or with none, the one that is recognised; checked."""
    bones = bones or recognise(rig)
    _check_bone_map(rig, bones)
    return bones


def humanoid_of(rig: Rig, bones: BoneMap | None) -> Humanoid:
    return measure(rig, bones_of(rig, bones))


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
