"""Turning what the user does on a scene frame into corrections on the take's nearest frame."""

import bpy
import numpy as np
from mathutils import Vector

from ...tracking_core.body.anatomy import BONE_NAMES
from ...tracking_core.corrections import Correction
from ...tracking_core.rotations import to_vector
from ..scene.clock import time_at
from ..scene.placement import transformed
from ..scene.reading import read_camera
from ..scene.rig import nearest_rotation
from ..scene.units import units_per_metre
from .stored_takes import space_of, stored_take


def _between_frames(armature: bpy.types.Object, frame: int, bone: str) -> tuple[int, np.ndarray, np.ndarray]:
    """The take's frame nearest to a scene frame, and how a bone moves (3,) and turns (3, 3) on the way there."""
    stored, take = armature.data.limber_take, stored_take(armature).take
    performance, nearest, index = take.performances[stored.person], stored.take_frame(frame), BONE_NAMES.index(bone)
    times = np.array([time_at(frame, stored.scene_rate), take.times[nearest]])
    posed = performance.skeleton.pose(take.states_at(performance, times))
    (here, there), (turn_here, turn_there) = posed.positions[:, index], posed.rotations[:, index]
    return nearest, there - here, turn_there @ turn_here.T


def place_pin(armature: bpy.types.Object, frame: int, bone: str, point: Vector) -> Correction:
    """The bone's head is at `point`, in the armature's space."""
    nearest, shift, _ = _between_frames(armature, frame, bone)
    place = transformed(np.linalg.inv(space_of(armature)), np.array(point)) + shift
    return Correction("place", nearest, nearest, bone, tuple(place.tolist()))


def drag_pin(armature: bpy.types.Object, frame: int, bone: str, point: Vector, view: int) -> Correction:
    """The bone's head is at any depth behind `point`, in the armature's space, as a view's camera sees it."""
    pin, size = place_pin(armature, frame, bone, point), stored_take(armature).take.views[view].camera.size
    scene = bpy.context.scene
    camera = read_camera(armature.data.limber_take.cameras[view].camera, size, np.array([scene.frame_current]))
    place = transformed(np.array(armature.matrix_world) @ space_of(armature), np.array([[pin.values]]))
    pixel = camera.project(place / units_per_metre(scene), np.array([0]))[0, 0]
    return Correction("drag", pin.first, pin.last, bone, tuple(pixel.tolist()), view)


def pose_pins(armature: bpy.types.Object, frame: int, bone: bpy.types.PoseBone) -> list[Correction]:
    """The bone is as the user has posed it."""
    pins = [place_pin(armature, frame, bone.name, bone.head)]
    if bone.name.endswith("ForeArm"):  # Its twist is the hand's, so only its direction can be pinned.
        return [*pins, place_pin(armature, frame, bone.name.replace("ForeArm", "Hand"), bone.tail)]
    nearest, _, turn = _between_frames(armature, frame, bone.name)
    posed = nearest_rotation(np.array(bone.matrix @ bone.bone.matrix_local.inverted())[:3, :3])
    axes = nearest_rotation(space_of(armature)[:3, :3])
    return [
        *pins,
        Correction("turn", nearest, nearest, bone.name, tuple(to_vector(turn @ axes.T @ posed @ axes).tolist())),
    ]
