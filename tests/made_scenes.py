"""Takes in a Blender scene, and what animators do to them."""

import tempfile
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
from made_rigs import played
from made_takes import DEMO_CLIP, made_take
from mathutils import Vector

from limber.addon.capture.job import Job
from limber.addon.capture.media.footage_info import FootageInfo
from limber.addon.capture.take_file import TakeFile, write_take_file
from limber.addon.scene.actions import assign_action
from limber.addon.scene.armature import add_armature, keys_for, select_only
from limber.addon.scene.keying import curves_of
from limber.addon.ui.correction_rows import add_correction
from limber.addon.ui.opening import update_take
from limber.addon.ui.pins import place_pin
from limber.addon.ui.stored_takes import revision_of
from limber.addon.ui.take_properties import FILE_KEY

FOOTAGE = FootageInfo(str(DEMO_CLIP), 1280, 720, 30, 60, 1800)


def write_take(path, take=None, footage=FOOTAGE):
    take = take or made_take()
    take = replace(take, views=(replace(take.views[0], source=footage.path),))
    write_take_file(path, TakeFile(take, (footage,), Job((footage.path,))))
    return path


def open_take(take=None, footage=FOOTAGE):
    with tempfile.TemporaryDirectory() as folder:
        bpy.ops.limber.open_take(filepath=str(write_take(Path(folder, "take.limber"), take, footage)))
    return bpy.context.object


def animated_skeleton():
    """Just the armature of a take, which is quicker."""
    performance = made_take().performances[0]
    armature = add_armature("source", performance.skeleton, bpy.context.scene.collection)
    keys = keys_for(armature, performance.skeleton, np.arange(1, 74), performance.states)
    assign_action(armature, keys.action("walk"))
    return armature


def pin_hand(armature, frame=20, lift=0.15):
    """A correction that lifts the left hand by this many metres."""
    bpy.context.scene.frame_set(frame)
    metre = armature.data.bones["LeftUpLeg"].length / 0.43
    point = armature.pose.bones["LeftHand"].head + Vector((0, 0, lift * metre))
    add_correction(armature.data.limber_take, place_pin(armature, frame, "LeftHand", point))


def solve_again(armature):
    """As the operator does it, but in this process, which spares the worker's start."""
    with tempfile.TemporaryDirectory() as folder:
        before, after = Path(folder, "before"), Path(folder, "after")
        before.write_bytes(armature.data.limber_take[FILE_KEY])
        revision_of(armature, str(before)).perform(after, lambda status: None)
        update_take(armature, after)


def paths(armature, bones, frames=range(2, 72, 6)):
    """(frames, bones, 3), in the world."""
    return played(armature, bones, frames)[..., :3, 3]


def moves(before, after):
    """The furthest that each bone is from where it was."""
    return np.linalg.norm(after - before, axis=-1).max(axis=0)


def push_down(item, start=None):
    animation = item.animation_data
    action, animation.action = animation.action, None
    return animation.nla_tracks.new().strips.new(action.name, start or int(action.frame_range[0]), action)


def apply_transform(item, scale=True):
    select_only(item)
    bpy.ops.object.transform_apply(scale=scale)


def _hand_curve(item):
    return next(curve for curve in reversed(curves_of(item)) if "hand" in curve.data_path.lower())


# What a user can do to an armature's active action.
TOUCHES = {
    "key": lambda item: setattr(key := _hand_curve(item).keyframe_points[0].co, "y", key.y + 0.01),
    "interpolation": lambda item: setattr(_hand_curve(item).keyframe_points[0], "interpolation", "CONSTANT"),
    "mute": lambda item: setattr(_hand_curve(item), "mute", True),
    "modifier": lambda item: _hand_curve(item).modifiers.new("CYCLES"),
    "marker": lambda item: item.animation_data.action.pose_markers.new("hit"),
    "range": lambda item: setattr(item.animation_data.action, "frame_range", (1, 73)),
    "asset": lambda item: item.animation_data.action.asset_mark(),
}


def content_of(action):
    curves = [curve for layer in action.layers for bag in layer.strips[0].channelbags for curve in bag.fcurves]
    keys = [
        (curve.mute, len(curve.modifiers), [(key.co[:], key.interpolation) for key in curve.keyframe_points[:3]])
        for curve in curves
    ]
    return keys, len(action.pose_markers), action.use_frame_range, bool(action.asset_data)
