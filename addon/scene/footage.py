"""Footage behind a camera, upright and in step with its take."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import bpy
import numpy as np

from ...tracking_core.take import View
from .actions import assign_action
from .keying import Keys
from .timeline import Timeline

SOURCE_KEY = "limber_footage"  # on an image that stands in for footage which Blender cannot play: that footage's path


@dataclass(frozen=True)
class Pictures:
    """How footage is to be shown.

    Attributes:
        rotation: Degrees anticlockwise that turn the stored picture upright.
        mirrored: Whether it is then flipped from left to right.
        stand_in: The first of evenly numbered copies, to be shown in place of the footage.
    """

    rotation: int = 0
    mirrored: bool = False
    stand_in: str = ""


def show_footage(
    camera: bpy.types.Object, view: View, pictures: Pictures, timeline: Timeline, scene: bpy.types.Scene
) -> bool:
    """False if Blender cannot read it."""
    path = Path(pictures.stand_in or view.source)
    try:
        image = bpy.data.images.load(str(path))
    except RuntimeError:
        return False
    if image.source == "MOVIE":
        first, rate = 1, _counted_rate(view.source) or view.frame_rate
    else:
        image.source = "SEQUENCE"
        first, rate = int(re.findall(r"\d+", "0 " + path.stem)[-1]), view.frame_rate
    if pictures.stand_in:
        image[SOURCE_KEY] = view.source
    if bpy.data.is_saved and path.is_relative_to(Path(bpy.data.filepath).parent):
        image.filepath_raw = bpy.path.relpath(str(path))

    camera.data.show_background_images = True
    background = camera.data.background_images.new()
    background.image, background.alpha = image, 1.0
    _keep_step(background.image_user, timeline, first + np.maximum(np.rint((timeline.times - view.start) * rate), 0))
    _frame(background, view.camera.size, pictures, scene.render)
    return True


def _frame(
    background: bpy.types.CameraBackgroundImage,
    size: tuple[int, int],
    pictures: Pictures,
    render: bpy.types.RenderSettings,
) -> None:
    """Turn the picture upright, and have it fill the frame's width, as the lens does."""
    image, turn = background.image, pictures.rotation
    if image.source == "MOVIE":  # Blender turns a video itself, and takes a mirror for a half turn the other way.
        turn -= 180 - pictures.rotation if pictures.mirrored else pictures.rotation
    width, height = size[::-1] if turn % 180 else size
    background.frame_method = "CROP" if width * render.resolution_y < height * render.resolution_x else "FIT"
    background.scale = width / height if turn % 180 else 1
    background.use_flip_x = pictures.mirrored  # It flips first, and then turns clockwise.
    background.rotation = math.radians((turn if pictures.mirrored else -turn) % 360)
    if min(image.size):
        image.display_aspect = (width / height * image.size[1] / image.size[0], 1)


def _keep_step(player: bpy.types.ImageUser, timeline: Timeline, numbers: np.ndarray) -> None:
    """Blender shows one picture a scene frame, whatever the footage's rate, so an offset picks those `numbers` (N,)."""
    offsets = numbers - np.arange(1, len(numbers) + 1)
    player.frame_start, player.frame_duration = int(timeline.frames[0]), len(numbers)
    player.frame_offset, player.use_auto_refresh = int(offsets[0]), True
    if np.ptp(offsets):
        keys = Keys(player.id_data, timeline.frames)
        keys.add(player, "frame_offset", offsets[:, None])
        assign_action(player.id_data, keys.action(f"{player.id_data.name} footage"))


def _counted_rate(video: str) -> float:
    """The rate by which Blender numbers a video's pictures. For a variable rate it may be a multiple of the usual."""
    clip = bpy.data.movieclips.load(video)
    rate = float(clip.fps)
    bpy.data.movieclips.remove(clip)
    return rate
