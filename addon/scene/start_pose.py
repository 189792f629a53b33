"""A pose that the user sets over one frame of the footage, for tracking to start from."""

from pathlib import Path

import bpy
import numpy as np

from ...tracking_core.body.skeleton import Skeleton
from ...tracking_core.take import View
from .armature import add_armature, select_only
from .cameras import add_camera, look_through, show_footage
from .clock import scene_rate
from .retarget.recognise import humanoid_of
from .retarget.roles import BoneMap
from .rig import Rig
from .timeline import Timeline

CAMERA_KEY = "limber_camera"  # on a stand-in: the camera that it is posed through
_FILLS = 0.7  # of the picture's height, at first


def add_stand_in(view: View, seconds: float, skeleton: Skeleton, scene: bpy.types.Scene) -> bpy.types.Object:
    """An armature to pose, in Pose Mode, before a camera that shows footage of this length."""
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    distance = skeleton.height / _FILLS * view.camera.focal[1] / view.camera.size[1]
    lens = view.camera.moved(np.eye(3), np.array([0, -distance, skeleton.height / 2]))
    timeline = Timeline.of(np.array([0, seconds]), scene_rate(scene))
    collection = bpy.data.collections.new(f"{Path(view.source).stem} start")
    scene.collection.children.link(collection)
    camera = add_camera("Start camera", lens, timeline.times, timeline, collection)
    look_through(camera, lens.size, timeline, scene)
    show_footage(camera, view, timeline, scene)
    armature = add_armature("Start pose", skeleton, collection)
    armature[CAMERA_KEY] = camera
    select_only(armature)
    bpy.ops.object.mode_set(mode="POSE")
    return armature


def posed_joints(armature: bpy.types.Object, bones: BoneMap) -> dict[str, np.ndarray]:
    """Where the joints of any humanoid are now, in the world (3,), by part."""
    return {
        role: np.array(armature.matrix_world @ armature.pose.bones[name].head)
        for role, name in humanoid_of(Rig(armature), bones).bones.items()
        if role != "Root"
    }
