"""The footage behind a camera of its own, before there is a take: for a start pose, or to click on the performer."""

from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...tracking_core.body.skeleton import Skeleton
from ...tracking_core.take import View
from .armature import add_armature, select_only
from .cameras import add_camera, look_through
from .clock import scene_rate
from .footage import Pictures, show_footage
from .reading import CAMERA_KEY
from .timeline import Timeline
from .units import units_per_metre

_FILLS = 0.7  # of the picture's height, at first


def add_stand_in(
    view: View, pictures: Pictures, seconds: float, skeleton: Skeleton, scene: bpy.types.Scene
) -> bpy.types.Object:
    """An armature to pose, in Pose Mode, before a camera that shows footage of this length."""
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    distance, unit = skeleton.height / _FILLS * view.camera.focal[1] / view.camera.size[1], units_per_metre(scene)
    lens = view.camera.moved(np.eye(3), np.array([0, -distance, skeleton.height / 2]))
    timeline = Timeline.of(np.array([0, seconds]), scene_rate(scene))
    collection = bpy.data.collections.new(f"{Path(view.source).stem} start")
    scene.collection.children.link(collection)
    camera = add_camera("Start camera", lens, timeline.times, timeline, collection, unit)
    look_through(camera, lens.size, timeline, scene)
    show_footage(camera, view, pictures, timeline, scene)
    armature = add_armature("Start pose", skeleton, collection)
    armature.data.transform(Matrix.Scale(unit, 4))
    armature.data.update_tag()
    armature[CAMERA_KEY] = camera
    select_only(armature)
    bpy.ops.object.mode_set(mode="POSE")
    return armature


class Viewer:
    """A camera that shows the whole of footage of this length, in front of the scene, until it is removed."""

    def __init__(self, view: View, pictures: Pictures, seconds: float, scene: bpy.types.Scene) -> None:
        timeline, self._size = Timeline.of(np.array([0, seconds]), scene_rate(scene)), view.camera.size
        self.camera = add_camera("Limber footage", view.camera, timeline.times, timeline, scene.collection)
        self.shown = show_footage(self.camera, view, pictures, timeline, scene)
        render, (width, height) = scene.render, self._size
        self._share = min(1, width / height * render.resolution_y / render.resolution_x)  # of the frame's width
        for background in self.camera.data.background_images:
            background.display_depth = "FRONT"
            background.scale *= self._share

    def pixel_at(self, point: Vector, scene: bpy.types.Scene) -> tuple[float, float] | None:
        """The footage's pixel that lies over a point of the world; None beside the picture."""
        local, (width, height) = self.camera.matrix_basis.inverted() @ point, self._size
        corner = self.camera.data.view_frame(scene=scene)[0]
        pixels = width / 2 / self._share * corner.z / abs(corner.x) / local.z
        x, y = width / 2 + pixels * local.x, height / 2 - pixels * local.y
        return (x - 0.5, y - 0.5) if 0 <= x <= width and 0 <= y <= height else None

    def remove(self) -> None:
        data = self.camera.data
        actions = [data.animation_data.action] if data.animation_data else []
        bpy.data.batch_remove([self.camera, data, *actions, *(each.image for each in data.background_images)])
