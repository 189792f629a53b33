"""Operators for live capture: the target follows a camera, and a moment or a recording of that can be kept."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import bpy
from bpy.props import FloatProperty, StringProperty
from bpy_extras.io_utils import ImportHelper

from ...tracking_core.errors import InputError
from ..capture.batch import shots_at
from ..capture.job import Job
from ..capture.live.task import Live as LiveTask
from ..capture.tasks.steps import in_worker
from .background import Background, Steps, outside_edit_modes
from .inputs import absolute
from .jobs import job_for_any
from .state import current, reporting, warn

if TYPE_CHECKING:
    from .mirroring import Mirroring


def _task(scene: bpy.types.Scene, source: str, scratch: Path, countdown: float = 0) -> LiveTask:
    """A calibration or a bank in the panel is for its video, and is left out."""
    settings, given = scene.limber, job_for_any(scene)
    job = Job(heights=given.heights, preset=given.preset, tracker=given.tracker, modes=given.modes)
    job = replace(job, hands=given.hands, face=given.face, cache=given.cache)
    unsaved = Path.home() / "Limber recordings"
    folder = settings.live_folder or ("//recordings" if bpy.data.is_saved else str(unsaved))
    source = absolute(source) if source.startswith(("//", "~")) else source
    return LiveTask(source, job, settings.live_mirror, str(scratch / "board"), absolute(folder), countdown)


class Live(Background, bpy.types.Operator):
    """Have the target move as you do before a camera"""

    bl_idname = "limber.live"
    bl_label = "Live"
    pause = 0.012

    source: StringProperty(description="A camera's name or a video, if not the panel's", options={"SKIP_SAVE"})
    countdown: FloatProperty(description="Seconds before a recording begins", default=3, min=0, options={"SKIP_SAVE"})

    def steps(self, scratch: Path) -> Steps:
        from .mirroring import Mirroring

        scene, result = bpy.context.scene, scratch / "take.limber"
        task = _task(scene, self.source or scene.limber.live_source, scratch, self.countdown)
        with Mirroring(Path(task.board)) as mirroring:
            warn((yield from in_worker(task, result, mirroring.update)))
        if result.exists():
            yield from outside_edit_modes()
            from .opening import open_takes

            open_takes(bpy.context.scene, shots_at(result))


class _WhileLive:
    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return current.live is not None

    @property
    def live(self) -> "Mirroring":
        assert current.live
        return current.live


class Record(_WhileLive, bpy.types.Operator):
    """After a countdown, keep the video with its sound. Stop then makes a take of it"""

    bl_idname = "limber.record"
    bl_label = "Record"

    def execute(self, context: bpy.types.Context) -> set[str]:
        self.live.record()
        return {"FINISHED"}


class StopLive(_WhileLive, bpy.types.Operator):
    """Let go of the camera, and solve what was recorded"""

    bl_idname = "limber.stop_live"
    bl_label = "Stop"

    def execute(self, context: bpy.types.Context) -> set[str]:
        self.live.stop()
        return {"FINISHED"}


class KeyPose(_WhileLive, bpy.types.Operator):
    """Key the target's present pose on the current frame"""

    bl_idname = "limber.key_pose"
    bl_label = "Key Pose"
    bl_options = {"UNDO"}

    @reporting
    def execute(self, context: bpy.types.Context) -> set[str]:
        self.live.key_pose()
        return {"FINISHED"}


class PoseFromPhoto(Background, ImportHelper, bpy.types.Operator):
    """Key the target on the current frame as the person in a photograph is posed"""

    bl_idname = "limber.pose_from_photo"
    bl_label = "Pose from Photo"

    filter_image: bpy.props.BoolProperty(default=True, options={"HIDDEN"})
    filter_folder: bpy.props.BoolProperty(default=True, options={"HIDDEN"})
    check_extension = None

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        return set(ImportHelper.invoke(self, context, event))

    def steps(self, scratch: Path) -> Steps:
        from .mirroring import Mirroring

        path = absolute(self.filepath)
        if not Path(path).is_file():
            raise InputError(f"{path}: no such file")
        task = replace(_task(bpy.context.scene, path, scratch), mirror=False)
        with Mirroring(Path(task.board), is_photograph=True) as mirroring:
            yield from in_worker(task, scratch / "take.limber")
            yield from outside_edit_modes()
            if not mirroring.read():
                raise InputError(f"{path}: nobody was found in it")
            mirroring.key_pose()


CLASSES = (Live, Record, StopLive, KeyPose, PoseFromPhoto)
