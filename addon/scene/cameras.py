"""Our cameras as Blender's, with their footage behind them."""

import re
from pathlib import Path

import bpy
import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.spatial.transform import Rotation, Slerp

from ...tracking_core.cameras.camera import Camera
from ...tracking_core.take import View
from .actions import assign_action
from .keying import Keys
from .reading import OPENCV_TO_BLENDER
from .timeline import Timeline


def add_camera(
    name: str, camera: Camera, take_times: np.ndarray, timeline: Timeline, collection: bpy.types.Collection
) -> bpy.types.Object:
    """A camera that frames the footage's whole width, keyed if it moves. Lens distortion is left out."""
    data = bpy.data.cameras.new(name)
    width = camera.size[0]
    data.sensor_fit = "HORIZONTAL"
    data.lens = camera.focal[0] / width * data.sensor_width
    data.shift_x, data.shift_y = (camera.centre - (np.array(camera.size) - 1) / 2) / width * [-1, 1]
    data.display_size = 0.4
    made = bpy.data.objects.new(name, data)
    collection.objects.link(made)
    rotations = Rotation.from_matrix(camera.rotations.swapaxes(1, 2) @ OPENCV_TO_BLENDER)
    made.location, made.rotation_euler = camera.positions[0], rotations[0].as_euler("xyz")
    if camera.moves:
        times = np.clip(timeline.times, take_times[0], take_times[-1])
        keys = Keys(made, timeline.frames)
        keys.add(made, "location", make_interp_spline(take_times, camera.positions, k=1)(times))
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


def show_footage(camera: bpy.types.Object, view: View, timeline: Timeline, scene: bpy.types.Scene) -> bool:
    """Put the footage behind the camera, in step with the take. False if Blender cannot read it."""
    try:
        image = bpy.data.images.load(view.source)
    except RuntimeError:
        return False
    if image.source == "MOVIE":
        first, rate = 1, _counted_rate(view.source) or view.frame_rate
    else:
        image.source = "SEQUENCE"
        first, rate = int(re.findall(r"\d+", "0 " + Path(view.source).stem)[-1]), view.frame_rate
    if bpy.data.is_saved and Path(view.source).is_relative_to(Path(bpy.data.filepath).parent):
        image.filepath_raw = bpy.path.relpath(view.source)

    data, (width, height) = camera.data, view.camera.size
    data.show_background_images = True
    background = data.background_images.new()
    background.image, background.alpha = image, 1.0
    render = scene.render
    # Whichever of the two fills the frame's width, as the lens does.
    background.frame_method = "CROP" if width * render.resolution_y < height * render.resolution_x else "FIT"
    if min(image.size):
        image.display_aspect = (width / height * image.size[1] / image.size[0], 1)

    # Blender shows one picture a scene frame, whatever the footage's rate, so an offset picks the right one.
    pictures = first + np.maximum(np.rint((timeline.times - view.start) * rate), 0)
    offsets = pictures - np.arange(1, len(pictures) + 1)
    player = background.image_user
    player.frame_start, player.frame_duration, player.frame_offset = (
        int(timeline.frames[0]),
        len(pictures),
        int(offsets[0]),
    )
    player.use_auto_refresh = True
    if np.ptp(offsets):
        keys = Keys(data, timeline.frames)
        keys.add(player, "frame_offset", offsets[:, None])
        assign_action(data, keys.action(f"{camera.name} footage"))
    return True


def _counted_rate(video: str) -> float:
    """The rate by which Blender numbers a video's pictures. For a variable rate it may be a multiple of the usual."""
    clip = bpy.data.movieclips.load(video)
    rate = float(clip.fps)
    bpy.data.movieclips.remove(clip)
    return rate
