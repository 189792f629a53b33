"""Making an action from whole curves at once. Nothing here assigns it: `actions` and `sequence` do that."""

from typing import NamedTuple

import bpy
import numpy as np
from bpy_extras import anim_utils
from mathutils import Quaternion

from ...tracking_core.errors import InputError

_LINEAR = bpy.types.Keyframe.bl_rna.properties["interpolation"].enum_items["LINEAR"].value


class Channels(NamedTuple):
    values: np.ndarray  # (T, channels), or (1, channels) for a constant
    bone: str  # empty for a property of anything else


class Keys:
    """Values for properties of the data-block `owner`, on `frames` (T,).

    Attributes:
        channels: By data path.
        beside: The keys of other data-blocks that go with these, as a character's shape keys do.
    """

    def __init__(self, owner: bpy.types.ID, frames: np.ndarray) -> None:
        self.owner, self.frames = owner, frames
        self.channels: dict[str, Channels] = {}
        self.beside: list[Keys] = []

    def add(self, struct: bpy.types.bpy_struct, name: str, values: np.ndarray) -> None:
        """Key the property `name` of `struct`. A custom property's name goes in brackets and quotes."""
        if not (np.abs(values) < np.finfo("f4").max).all():
            raise InputError(f"the motion of {self.owner.name!r} holds values that are not numbers")
        bone = struct.name if isinstance(struct, bpy.types.PoseBone) else ""
        self.channels[struct.path_from_id(name)] = Channels(values, bone)

    def add_rotation(self, struct: bpy.types.bpy_struct, matrices: np.ndarray) -> None:
        """Key rotation `matrices` (T, 3, 3) on an object or pose bone, in its own rotation mode and without flips."""
        quaternions = continuous_quaternions(matrices)[:, [3, 0, 1, 2]]
        if struct.rotation_mode == "QUATERNION":
            self.add(struct, "rotation_quaternion", quaternions)
        elif struct.rotation_mode == "AXIS_ANGLE":
            sines = np.linalg.norm(quaternions[:, 1:], axis=1, keepdims=True)
            axes = np.where(sines > 1e-9, quaternions[:, 1:] / np.maximum(sines, 1e-9), [0, 1, 0])
            self.add(struct, "rotation_axis_angle", np.hstack([2 * np.arctan2(sines, quaternions[:, :1]), axes]))
        else:
            self.add(struct, "rotation_euler", continuous_eulers(quaternions, struct.rotation_mode))

    def action(self, name: str) -> bpy.types.Action:
        """A new action with these keys in its first slot, and those beside them in one each."""
        action = bpy.data.actions.new(name)
        for keys in (self, *self.beside):
            keys.write(action, action.slots.new(keys.owner.id_type, keys.owner.name))
        return action

    def write(self, action: bpy.types.Action, slot: bpy.types.ActionSlot) -> None:
        """Put these keys in place of those on the same curves. Other curves stay, as do muting and modifiers."""
        if not action.layers:
            action.layers.new("Layer").strips.new(type="KEYFRAME")
        bag = action.layers[0].strips[0].channelbag(slot, ensure=True)
        for path, (values, bone) in self.channels.items():
            for index, channel in enumerate(values.T):
                curve = bag.fcurves.find(path, index=index)
                if curve is None:
                    curve = bag.fcurves.new(path, index=index)
                    if bone:
                        curve.group = bag.groups.get(bone) or bag.groups.new(bone)
                _fill(curve, self.frames, channel)
        action.update_tag()


def _fill(curve: bpy.types.FCurve, frames: np.ndarray, values: np.ndarray) -> None:
    if np.ptp(values) < 1e-7:
        frames = np.unique(frames[[0, -1]])
        values = np.full(len(frames), values[0])
    points = curve.keyframe_points
    points.clear()
    points.add(len(frames))
    points.foreach_set("co", np.column_stack([frames, values]).astype("f4").ravel())
    points.foreach_set("interpolation", np.full(len(frames), _LINEAR, "i4"))
    curve.update()


def continuous_quaternions(matrices: np.ndarray) -> np.ndarray:
    """Rotations (T, 3, 3) as x, y, z and w (T, 4), with no change of sign from one to the next."""
    from scipy.spatial.transform import Rotation  # Slow to load, and `reading` does without it.

    quaternions = Rotation.from_matrix(matrices).as_quat(canonical=True)
    flips = np.sum(quaternions[1:] * quaternions[:-1], axis=1) < 0
    quaternions[1:] *= np.cumprod(np.where(flips, -1, 1))[:, None]
    return quaternions


def continuous_eulers(quaternions: np.ndarray, order: str) -> np.ndarray:
    """Rotations as w, x, y and z (T, 4), as the angles (T, 3) that lie nearest to the frame before."""
    eulers = [Quaternion(quaternions[0]).to_euler(order)]
    for quaternion in quaternions[1:].tolist():
        eulers.append(Quaternion(quaternion).to_euler(order, eulers[-1]))
    return np.array([euler[:] for euler in eulers])


def curves_in(action: bpy.types.Action | None, slot: bpy.types.ActionSlot | None) -> list[bpy.types.FCurve]:
    bag = action and slot and anim_utils.action_get_channelbag_for_slot(action, slot)
    return list(bag.fcurves) if bag else []


def all_curves(action: bpy.types.Action) -> list[bpy.types.FCurve]:
    return [curve for slot in action.slots for curve in curves_in(action, slot)]


def curves_of(owner: bpy.types.ID) -> list[bpy.types.FCurve]:
    """The curves of the active action that animate `owner`."""
    animation = owner.animation_data
    return curves_in(animation.action, animation.action_slot) if animation else []
