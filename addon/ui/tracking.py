"""Operators that choose footage, track it and cancel."""

from pathlib import Path

import bpy
from bpy.props import FloatProperty, IntProperty, StringProperty

from ...tracking_core.errors import InputError
from .jobs import job_from
from .properties import PATH_OPTIONS
from .state import current, redraw, reporting, warn

_POLL_SECONDS = 0.25


class Track(bpy.types.Operator):
    """Track the person in the video, and add an animated armature and a matching camera"""

    bl_idname = "limber.track"
    bl_label = "Track"
    bl_options = {"UNDO"}

    filepath: StringProperty(
        description="The video, if not the panel's", subtype="FILE_PATH", options={"SKIP_SAVE", *PATH_OPTIONS}
    )
    height: FloatProperty(description="The performer's height in metres, if not the panel's", options={"SKIP_SAVE"})

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("A video is already being tracked")
        return current.worker is None

    @reporting
    def execute(self, context: bpy.types.Context) -> set[str]:
        self._start(context)
        try:
            self._worker.wait()
            return self._finish(context)
        finally:
            current.stop()

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if (result := self._start_in_background(context)) == {"RUNNING_MODAL"}:
            self._timer = context.window_manager.event_timer_add(_POLL_SECONDS, window=context.window)
            context.window_manager.modal_handler_add(self)
        return result

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if current.worker is not self._worker:
            self.cancel(context)
            return {"CANCELLED", "PASS_THROUGH"}
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        if (status := self._worker.poll()) != current.status:
            current.status = status
            redraw()
        if not current.status.finished or _is_user_busy(context):
            return {"PASS_THROUGH"}
        try:
            return reporting(Track._finish)(self, context)
        finally:
            self.cancel(context)

    def cancel(self, context: bpy.types.Context) -> None:
        context.window_manager.event_timer_remove(self._timer)
        if current.worker is self._worker:
            current.stop()

    def _start(self, context: bpy.types.Context) -> None:
        from ..capture.worker import Worker

        job = job_from(context.scene.limber, self.filepath, self.height)
        current.worker = self._worker = Worker(job, Path(bpy.app.tempdir, "tracked.limber"))

    @reporting
    def _start_in_background(self, context: bpy.types.Context) -> set[str]:
        self._start(context)
        return {"RUNNING_MODAL"}

    def _finish(self, context: bpy.types.Context) -> set[str]:
        from .stored_takes import open_take

        status = self._worker.poll()
        if status.error:
            raise InputError(status.error)
        warn(self, list(status.warnings))
        open_take(self, context.scene, self._worker.take_path)
        return {"FINISHED"}


def _is_user_busy(context: bpy.types.Context) -> bool:
    """Whether a drag or a stroke is under way, which a change of mode would pull its data from under."""
    return any("BLOCKING" in operator.bl_options for operator in context.window.modal_operators)


class Cancel(bpy.types.Operator):
    """Stop tracking, and leave the scene as it is"""

    bl_idname = "limber.cancel"
    bl_label = "Cancel"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return current.worker is not None

    def execute(self, context: bpy.types.Context) -> set[str]:
        current.stop()
        redraw()
        return {"FINISHED"}


class AddVideo(bpy.types.Operator):
    """Add a video of the same performance from another camera"""

    bl_idname = "limber.add_video"
    bl_label = "Add Video"
    bl_options = {"UNDO"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        context.scene.limber.other_videos.add()
        return {"FINISHED"}


class RemoveVideo(bpy.types.Operator):
    """Leave this video out"""

    bl_idname = "limber.remove_video"
    bl_label = "Remove Video"
    bl_options = {"UNDO", "INTERNAL"}

    index: IntProperty()

    def execute(self, context: bpy.types.Context) -> set[str]:
        context.scene.limber.other_videos.remove(self.index)
        return {"FINISHED"}


CLASSES = (Track, Cancel, AddVideo, RemoveVideo)
