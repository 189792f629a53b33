"""Operators that choose footage, track it and cancel."""

from pathlib import Path

import bpy
from bpy.props import FloatProperty, IntProperty, StringProperty

from ...tracking_core.errors import InputError
from .properties import PATH_OPTIONS
from .state import Background, current, reporting, warn

_POLL_SECONDS = 0.25


class Track(Background, bpy.types.Operator):
    """Track the person in the video, and add an animated armature and a matching camera"""

    bl_idname = "limber.track"
    bl_label = "Track"
    bl_options = {"UNDO"}

    filepath: StringProperty(
        description="The video, if not the panel's", subtype="FILE_PATH", options={"SKIP_SAVE", *PATH_OPTIONS}
    )
    height: FloatProperty(description="The performer's height in metres, if not the panel's", options={"SKIP_SAVE"})

    @reporting
    def execute(self, context: bpy.types.Context) -> set[str]:
        from ..capture.worker import Worker
        from .jobs import job_from

        context.view_layer.update()
        job = job_from(context.scene, self.filepath, self.height)
        self._worker = worker = Worker(job, Path(bpy.app.tempdir, "tracked.limber"))

        def end_work() -> None:
            worker.cancel()
            worker.take_path.unlink(missing_ok=True)

        if self.options.is_invoke and not bpy.app.background:
            return self.run_in_background(context, _POLL_SECONDS, end_work)
        try:
            worker.wait()
            return self._finish(context)
        finally:
            end_work()

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        return self.execute(context)

    def advance(self, context: bpy.types.Context) -> set[str] | None:
        current.show(self._worker.poll())
        return self._finish(context) if current.status.finished and not _is_user_busy(context) else None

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
    """Stop, and leave the scene as it is"""

    bl_idname = "limber.cancel"
    bl_label = "Cancel"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return current.end_work is not None

    def execute(self, context: bpy.types.Context) -> set[str]:
        current.stop()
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
