"""What the user has set up in the scene, in our terms. Track reads this while they wait, so it loads no scipy."""

import bpy
import numpy as np

from ...tracking_core.cameras.camera import Camera
from ...tracking_core.errors import InputError
from .retarget.recognise import humanoid_of
from .retarget.roles import BoneMap
from .rig import Rig, nearest_rotation
from .timeline import stage_for
from .units import units_per_metre

CAMERA_KEY = "limber_camera"  # on a start pose's armature: the camera that it is posed through
OPENCV_TO_BLENDER = np.diag([1.0, -1, -1])  # Blender's cameras look down −Z, with Y up.


def read_camera(item: bpy.types.Object, size: tuple[int, int], frames: np.ndarray) -> Camera:
    """A scene camera on `frames` (F,), for footage of `size` that fills its frame. One that stays has one pose."""
    with stage_for(item) as evaluated_at:
        return camera_with(item, size, np.array([np.array(evaluated_at(frame).matrix_world) for frame in frames]))


def camera_with(item: bpy.types.Object, size: tuple[int, int], poses: np.ndarray) -> Camera:
    """As `read_camera`, given the camera's world matrices (F, 4, 4)."""
    if item.type != "CAMERA" or item.data.type != "PERSP":
        raise InputError(f"{item.name!r} is not a perspective camera")
    poses = poses if np.ptp(poses, axis=0).max() > 1e-6 else poses[:1]
    data = item.data
    side = {"AUTO": max(size), "HORIZONTAL": size[0], "VERTICAL": size[1]}[data.sensor_fit]
    focal = side * data.lens / (data.sensor_height if data.sensor_fit == "VERTICAL" else data.sensor_width)
    centre = (np.array(size) - 1) / 2 + side * np.array([-data.shift_x, data.shift_y])
    rotations = (nearest_rotation(poses[:, :3, :3]) @ OPENCV_TO_BLENDER).swapaxes(1, 2)
    return Camera(
        size,
        np.full(2, focal),
        centre,
        rotations=rotations,
        positions=poses[:, :3, 3] / units_per_metre(bpy.context.scene),
    )


def posed_joints(armature: bpy.types.Object, bones: BoneMap) -> dict[str, np.ndarray]:
    """Where the joints of any humanoid are now, in metres in the world (3,), by part."""
    return {
        role: np.array(armature.matrix_world @ armature.pose.bones[name].head) / units_per_metre(bpy.context.scene)
        for role, name in humanoid_of(Rig(armature), bones).bones.items()
        if role != "Root"
    }
