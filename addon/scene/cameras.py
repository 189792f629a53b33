"""Our cameras as Blender's."""

import bpy
import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.spatial.transform import Rotation, Slerp

from ...tracking_core.cameras.camera import Camera
from .actions import assign_action
from .keying import Keys
from .reading import OPENCV_TO_BLENDER
from .timeline import Timeline


def add_camera(
    name: str,
    camera: Camera,
    take_times: np.ndarray,
    timeline: Timeline,
    collection: bpy.types.Collection,
    unit: float = 1,
) -> bpy.types.Object:
    """A camera that frames the footage's whole width, keyed if it moves. Lens distortion is left out.

    `unit` is the scene's length of a metre.
    """
    data = bpy.data.cameras.new(name)
    width = camera.size[0]
    data.sensor_fit = "HORIZONTAL"
    data.lens = camera.focal[0] / width * data.sensor_width
    data.shift_x, data.shift_y = (camera.centre - (np.array(camera.size) - 1) / 2) / width * [-1, 1]
    data.display_size, data.clip_start, data.clip_end = 0.4 * unit, data.clip_start * unit, data.clip_end * unit
    made = bpy.data.objects.new(name, data)
    collection.objects.link(made)
    rotations = Rotation.from_matrix(camera.rotations.swapaxes(1, 2) @ OPENCV_TO_BLENDER)
    made.location, made.rotation_euler = unit * camera.positions[0], rotations[0].as_euler("xyz")
    if camera.moves:
        times = np.clip(timeline.times, take_times[0], take_times[-1])
        keys = Keys(made, timeline.frames)
        keys.add(made, "location", make_interp_spline(take_times, unit * camera.positions, k=1)(times))
        keys.add_rotation(made, Slerp(take_times, rotations)(times).as_matrix())
        assign_action(made, keys.action(name))
    return made


def make_orthographic(camera: bpy.types.Object, distance: float) -> None:
    """Take out the perspective, and keep the framing of what is at `distance`."""
    camera.data.type, camera.data.ortho_scale = "ORTHO", distance * camera.data.sensor_width / camera.data.lens


def look_through(camera: bpy.types.Object, size: tuple[int, int], timeline: Timeline, scene: bpy.types.Scene) -> None:
    """Give the scene this camera, picture size and frame range, and show it in the largest viewport."""
    scene.camera, (scene.render.resolution_x, scene.render.resolution_y) = camera, size
    scene.frame_start, scene.frame_end = timeline.frames[[0, -1]].tolist()
    scene.frame_current = min(max(scene.frame_current, scene.frame_start), scene.frame_end)
    areas = [area for area in bpy.context.screen.areas if area.type == "VIEW_3D"] if bpy.context.screen else []
    if areas:
        max(areas, key=lambda area: area.width * area.height).spaces.active.region_3d.view_perspective = "CAMERA"
