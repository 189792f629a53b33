"""Replacing a key on every frame with a few Bézier keys that an animator can edit."""

from collections import defaultdict

import bpy
import numpy as np
from scipy.interpolate import CubicHermiteSpline

from ...tracking_core.errors import InputError
from .actions import animation_of, play
from .keying import curves_of
from .rig import Rig
from .shapes import shape_owners

_KEYFRAME = bpy.types.Keyframe.bl_rna.properties
_ALIGNED = _KEYFRAME["handle_left_type"].enum_items["ALIGNED"].value


def choose_keys(values: np.ndarray, slopes: np.ndarray, tolerance: float) -> np.ndarray:
    """Rows of `values` (T, channels) whose cubic curve, with these `slopes` a row, stays within `tolerance` of all."""
    rows = np.arange(len(values))
    keys = rows[[0, -1]]
    while True:
        errors = np.linalg.norm(CubicHermiteSpline(keys, values[keys], slopes[keys])(rows) - values, axis=1)
        worst = np.maximum.reduceat(errors, keys[:-1])[np.searchsorted(keys[1:], rows)]
        if errors.max() <= tolerance:
            return keys
        keys = np.union1d(keys, rows[(errors > tolerance) & (errors == worst)])


def reduce_keys(armature: bpy.types.Object, angle: float, distance: float) -> tuple[int, int]:
    """Give the armature a copy of its action with fewer keys.

    On every frame, each bone stays within `angle` radians and `distance` world units of its old place on its parent.

    Returns:
        The number of keys before and after.
    """
    if not curves_of(armature):
        raise InputError(f"{armature.name!r} has no action")
    animation, rig = animation_of(armature), Rig(armature)
    players = [each.animation_data for each in (armature, *shape_owners([armature])) if each.animation_data]
    slots = {player: player.action_slot.identifier for player in players if player.action == animation.action}
    reduced = animation.action.copy()
    reduced.name, reduced.use_fake_user = f"{animation.action.name} reduced", False
    reduced.asset_clear()
    animation.action.use_fake_user = True
    for player, slot in slots.items():
        play(player, reduced, slot)

    tolerances = {}
    for bone in armature.pose.bones:
        # The factors bound the true angle by the distance between two sets of channels.
        tolerances[bone.path_from_id("rotation_quaternion")] = angle / 2
        tolerances[bone.path_from_id("rotation_euler")] = angle / np.sqrt(3)
        tolerances[bone.path_from_id("rotation_axis_angle")] = angle / np.sqrt(5)
        scale = np.linalg.norm(rig.rest[bone.name][:3, :3] / np.array(bone.scale), 2)
        tolerances[bone.path_from_id("location")] = distance / float(scale)
    properties = defaultdict(list)
    for curve in curves_of(armature):
        if curve.data_path in tolerances and len(curve.keyframe_points) > 2 and not curve.modifiers:
            properties[curve.data_path].append(curve)

    before = _count_keys(armature)
    for path, curves in properties.items():
        _reduce(curves, tolerances[path])
    return before, _count_keys(armature)


def _count_keys(armature: bpy.types.Object) -> int:
    return sum(len(curve.keyframe_points) for curve in curves_of(armature))


def _reduce(curves: list[bpy.types.FCurve], tolerance: float) -> None:
    """Reduce the channels of one property together, so that they share their key frames."""
    ranges = np.array([curve.range() for curve in curves])
    frames = np.arange(np.floor(ranges.min()), np.ceil(ranges.max()) + 1)
    values = np.array([[curve.evaluate(frame) for curve in curves] for frame in frames.tolist()])
    slopes = np.gradient(values, axis=0)
    keys = choose_keys(values, slopes, tolerance)
    gaps = np.diff(keys) / 3  # Handles a third of the way along make a Bézier segment the Hermite cubic.
    reach = {"co": 0 * keys, "handle_left": -np.r_[gaps[0], gaps], "handle_right": np.r_[gaps, gaps[-1]]}
    for curve, value, slope in zip(curves, values[keys].T, slopes[keys].T, strict=True):
        points = curve.keyframe_points
        points.clear()
        points.add(len(keys))
        for side in ("handle_left_type", "handle_right_type"):
            points.foreach_set(side, np.full(len(keys), _ALIGNED, "i4"))
        for name, step in reach.items():
            points.foreach_set(name, np.column_stack([frames[keys] + step, value + slope * step]).astype("f4").ravel())
        curve.update()
