"""Operators that choose footage, track it, cancel, and choose among the people found."""

from pathlib import Path

import bpy
from bpy.props import FloatProperty, IntProperty, StringProperty

from ..capture.batch import shots_at
from ..capture.tasks.steps import in_worker
from .background import Background, Steps, outside_edit_modes
from .jobs import prepare_job
from .properties import PATH_OPTIONS
from .state import current, warn


class Track(Background, bpy.types.Operator):
    """Track the person in the video, and add an animated armature and a matching camera"""

    bl_idname = "limber.track"
    bl_label = "Track"

    filepath: StringProperty(
        description="The video, if not the panel's", subtype="FILE_PATH", options={"SKIP_SAVE", *PATH_OPTIONS}
    )
    height: FloatProperty(description="The performer's height in metres, if not the panel's", options={"SKIP_SAVE"})

    def steps(self, scratch: Path) -> Steps:
        bpy.context.view_layer.update()
        job = yield from prepare_job(self.filepath, self.height, scratch)
        warn((yield from in_worker(job, scratch / "take.limber")))
        yield from outside_edit_modes()
        from .opening import open_takes

        open_takes(bpy.context.scene, shots_at(scratch / "take.limber"))
        if job.start_pose:  # It held for one frame of one video, and would mislead the next run.
            bpy.context.scene.limber.start_pose = None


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


class ChoosePerson(bpy.types.Operator):
    """Select this person, and make them the source for retargeting"""

    bl_idname = "limber.choose_person"
    bl_label = "Choose Person"
    bl_options = {"UNDO", "INTERNAL"}

    name: StringProperty()

    def execute(self, context: bpy.types.Context) -> set[str]:
        from ..scene.armature import select_only

        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        context.scene.limber.source = armature = context.scene.objects[self.name]
        select_only(armature)
        return {"FINISHED"}


CLASSES = (Track, Cancel, AddVideo, RemoveVideo, ChoosePerson)
