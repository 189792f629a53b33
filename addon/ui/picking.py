"""Operators that say who the performer is, by a click on the footage."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, cast

import bpy
from bpy_extras import view3d_utils

from ...tracking_core.errors import InputError
from ..capture.files import describe
from ..capture.media.footage_info import FootageInfo
from ..scene.clock import scene_rate, time_at
from .background import surveyed
from .inputs import absolute
from .state import current, redraw, reporting

if TYPE_CHECKING:
    from ..scene.preview import Viewer

_ZOOMING = ("WHEELUPMOUSE", "WHEELDOWNMOUSE", "TRACKPADZOOM")
_PLAYING = ("LEFT_ARROW", "RIGHT_ARROW", "SPACE")


class PickPerformer(bpy.types.Operator):
    """Show the video, go to any frame, and click on the person to track"""

    bl_idname = "limber.pick_performer"
    bl_label = "Pick Performer"
    bl_options = {"UNDO"}

    _viewer = cast("Viewer | None", None)  # An annotation here would be taken for a property.

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Choose a video first")
        in_viewport = context.area is not None and context.area.type == "VIEW_3D"
        return bool(context.scene.limber.video) and in_viewport and current.end_work is None

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        return self._begin(context)

    @reporting
    def _begin(self, context: bpy.types.Context) -> set[str]:
        settings = context.scene.limber
        video, self._scratch = absolute(settings.video), TemporaryDirectory(dir=bpy.app.tempdir)
        self._survey = surveyed((video,), settings.sequence_rate, Path(self._scratch.name))
        self._area, self._space = context.area, context.space_data
        self._timer = context.window_manager.event_timer_add(0.1, window=context.window)
        self._area.header_text_set("Opening the video. Esc cancels")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if event.type in ("ESC", "RIGHTMOUSE") or self._area.type != "VIEW_3D":
            self.cancel(context)
            return {"CANCELLED"}
        if self._viewer is None:
            return self._wait(context) if event.type == "TIMER" else {"RUNNING_MODAL"}
        under = next((area for area in context.screen.areas if _is_over(area, event)), None)
        if event.type in (*_ZOOMING, *_PLAYING) or (under and under.ui_type == "TIMELINE" and "MOUSE" in event.type):
            return {"PASS_THROUGH"}
        if under != self._area or (event.type, event.value) != ("LEFTMOUSE", "PRESS"):
            return {"RUNNING_MODAL"}
        region = next(region for region in self._area.regions if region.type == "WINDOW")
        mouse, scene = (event.mouse_x - region.x, event.mouse_y - region.y), context.scene
        ray = view3d_utils.region_2d_to_vector_3d(region, region.data, mouse)
        if not (pixel := self._viewer.pixel_at(self._viewer.camera.location + ray, scene)):
            return {"RUNNING_MODAL"}
        seconds = min(max(time_at(scene.frame_current, scene_rate(scene)), 0), self._seconds)
        scene.limber.subject, scene.limber.use_subject = (*pixel, seconds), True
        self.cancel(context)
        return {"FINISHED"}

    def _wait(self, context: bpy.types.Context) -> set[str]:
        try:
            try:
                next(self._survey)
            except StopIteration as end:
                self._show(context, end.value[0])
        except (InputError, OSError) as error:
            current.error = describe(error)
            self.cancel(context)
            return {"CANCELLED"}
        return {"RUNNING_MODAL"}

    def _show(self, context: bpy.types.Context, info: FootageInfo) -> None:
        from ..scene.preview import Viewer
        from .footage import pictures_of, unplaced_view

        space, self._seconds = self._space, info.duration - 1 / info.fps
        self._view_before = space.use_local_camera, space.camera, space.region_3d.view_perspective
        self._viewer = Viewer(unplaced_view(info), pictures_of(info), self._seconds, context.scene)
        if not self._viewer.shown:
            raise InputError(f"{info.path}: Blender cannot show this footage")
        space.use_local_camera, space.camera, space.region_3d.view_perspective = True, self._viewer.camera, "CAMERA"
        context.window.cursor_modal_set("EYEDROPPER")
        self._area.header_text_set("Click on the performer. The timeline and arrow keys change frame. Esc cancels")

    def cancel(self, context: bpy.types.Context) -> None:
        self._survey.close()
        self._scratch.cleanup()
        if self._viewer:
            space = self._space
            space.use_local_camera, space.camera, space.region_3d.view_perspective = self._view_before
            self._viewer.remove()
            context.window.cursor_modal_restore()
        context.window_manager.event_timer_remove(self._timer)
        self._area.header_text_set(None)
        redraw()


def _is_over(area: bpy.types.Area, event: bpy.types.Event) -> bool:
    return bool(0 <= event.mouse_x - area.x < area.width and 0 <= event.mouse_y - area.y < area.height)


class ClearPerformer(bpy.types.Operator):
    """Leave the choice of performer to Limber again"""

    bl_idname = "limber.clear_performer"
    bl_label = "Clear Performer"
    bl_options = {"UNDO", "INTERNAL"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        context.scene.limber.use_subject = False
        return {"FINISHED"}


CLASSES = (PickPerformer, ClearPerformer)
