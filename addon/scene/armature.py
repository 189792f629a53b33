"""A tracked person as an armature with an action."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
import numpy as np

from ...tracking_core.body.anatomy import BONE_NAMES, BONES
from ...tracking_core.body.skeleton import Skeleton
from ...tracking_core.clips.pose import BoneMotion
from ...tracking_core.errors import InputError
from ...tracking_core.take import Performance, Take
from .keying import Keys
from .placement import applied_transform, rest_points, transformed
from .rig import Rig, nearest_rotation
from .timeline import Timeline


def select_only(*objects: bpy.types.Object) -> None:
    """Select `objects` and nothing else; the first becomes active."""
    for item in bpy.context.selected_objects:
        item.select_set(False)
    for item in objects:
        item.select_set(True)
    bpy.context.view_layer.objects.active = objects[0]


@contextmanager
def keeping_selection() -> Iterator[None]:
    """The block runs in Object Mode. Then the selection, the active object and its mode are as they were."""
    objects = bpy.context.view_layer.objects
    selected, active = list(objects.selected), objects.active
    mode = active.mode if active else "OBJECT"
    if mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    try:
        yield
    finally:
        for item in selected:
            item.select_set(True)
        objects.active = active
        if mode != "OBJECT":
            bpy.ops.object.mode_set(mode=mode)


@contextmanager
def editing_bones(armature: bpy.types.Object) -> Iterator[bpy.types.ArmatureEditBones]:
    select_only(armature)
    bpy.ops.object.mode_set(mode="EDIT")
    try:
        yield armature.data.edit_bones
    finally:
        bpy.ops.object.mode_set(mode="OBJECT")


def new_armature(name: str, collection: bpy.types.Collection) -> bpy.types.Object:
    armature = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    armature.show_in_front = True
    collection.objects.link(armature)
    return armature


def add_armature(name: str, skeleton: Skeleton, collection: bpy.types.Collection) -> bpy.types.Object:
    """The skeleton in its T-pose. Elbows, knees, ankles, fingers and the spine bend about their own X axes."""
    armature = new_armature(name, collection)
    with editing_bones(armature) as bones:
        for bone, head, tail in zip(skeleton.anatomy.bones, skeleton.rest_heads, skeleton.rest_tails, strict=True):
            made = bones.new(bone.name)
            made.head, made.tail = head, tail
            made.align_roll((0, 0, 1) if bone.name.endswith(("Foot", "ToeBase")) or bone not in BONES else (0, -1, 0))
            if bone.parent:
                made.parent = bones[bone.parent]
                made.use_connect = (made.parent.tail - made.head).length < 1e-5
    return armature


def bone_motions(skeleton: Skeleton, states: np.ndarray) -> dict[str, BoneMotion]:
    turns, heads = skeleton.joint_rotations(states), skeleton.pose(states).positions
    for bone, parent in enumerate(skeleton.anatomy.parents[1:], 1):
        turns[:, bone] = turns[:, parent] @ turns[:, bone]
    return {name: BoneMotion(turns[:, bone], heads[:, bone]) for bone, name in enumerate(skeleton.anatomy.bone_names)}


def take_space(armature: bpy.types.Object, skeleton: Skeleton) -> np.ndarray:
    """The matrix (4, 4) from a take's world to the space of an armature from `add_armature`.

    It holds the scene's unit, and whatever transforms the user has applied since.
    """
    made = np.stack([skeleton.rest_heads, skeleton.rest_tails], axis=1)[: len(BONES)]
    matrix = applied_transform(made, rest_points(armature, list(BONE_NAMES)))
    if matrix is None:
        raise InputError(f"the rest pose of {armature.name!r} is no longer the one that it was tracked with")
    return matrix


def keys_for(armature: bpy.types.Object, skeleton: Skeleton, frames: np.ndarray, states: np.ndarray) -> Keys:
    """Keys that give an armature from `add_armature` the `states` (N, dof) at `frames` (N,)."""
    keys, rig, space = Keys(armature, frames), Rig(armature, world=np.eye(4)), take_space(armature, skeleton)
    axes, motions = nearest_rotation(space[:3, :3]), dict[str, BoneMotion]()
    for name, motion in bone_motions(skeleton, states).items():
        carried = rig.carried(name, motions) if motions else rig.at_rest(name, len(frames))
        motions[name] = BoneMotion(
            axes @ motion.turn @ axes.T, carried.head if motions else transformed(space, motion.head)
        )
        rig.key_bone(keys, name, motions[name], carried)
    return keys


def performance_keys(armature: bpy.types.Object, take: Take, performance: Performance, timeline: Timeline) -> Keys:
    """For an armature that was made for it. A close-up keys only the bones that it shows."""
    skeleton, states = take.rigged_at(performance, timeline.times)
    if not set(skeleton.anatomy.bone_names) <= set(armature.data.bones.keys()):  # The user has removed fingers.
        skeleton, states = performance.skeleton, states[:, : performance.skeleton.dof]
    keys = keys_for(armature, skeleton, timeline.frames, states)
    if not performance.has_body:
        by_part = zip(performance.parts, (("LeftHand",), ("RightHand",), ("Neck", "Head")), strict=True)
        shown = tuple(name for part, names in by_part if part for name in names)
        keys.channels = {path: each for path, each in keys.channels.items() if each.bone.startswith(shown)}
    return keys
