"""Operators that choose footage, track it and cancel."""

from pathlib import Path
from typing import TYPE_CHECKING

import bpy
from bpy.props import FloatProperty, IntProperty, StringProperty

from .background import InWorker
from .jobs import job_from
from .properties import PATH_OPTIONS
from .state import current

if TYPE_CHECKING:
    from ..capture.worker import Worker


class Track(InWorker, bpy.types.Operator):
    """Track the person in the video, and add an animated armature and a matching camera"""

    bl_idname = "limber.track"
    bl_label = "Track"
    bl_options = {"UNDO"}

    filepath: StringProperty(
        description="The video, if not the panel's", subtype="FILE_PATH", options={"SKIP_SAVE", *PATH_OPTIONS}
    )
    height: FloatProperty(description="The performer's height in metres, if not the panel's", options={"SKIP_SAVE"})

    def start(self, context: bpy.types.Context, result: Path) -> "Worker":
        from ..capture.worker import Worker

        context.view_layer.update()
        return Worker(job_from(context.scene, self.filepath, self.height), result)

    def finish(self, context: bpy.types.Context, result: Path) -> None:
        from .stored_takes import open_take

        open_take(self, context.scene, result)
        context.scene.limber.start_pose = None  # It held for one frame of one video, and would mislead the next run.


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
