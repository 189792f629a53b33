"""Operators for tracking with templates: rendering a bank, and setting a start pose."""

import time
from pathlib import Path

import bpy
from bpy.props import StringProperty
from bpy_extras.io_utils import ExportHelper

from ...tracking_core.errors import InputError
from ..capture.files import check_writable
from ..capture.progress import Status
from .background import Background
from .inputs import absolute, bone_map_of, chosen_armature
from .state import current, reporting

_SLICE_SECONDS = 0.08  # of rendering between two looks at the user's input


class RenderTemplates(Background, ExportHelper, bpy.types.Operator):
    """Render the character in many poses and views, and save that bank of templates with a contact sheet beside it"""

    bl_idname = "limber.render_templates"
    bl_label = "Render Templates"

    filename_ext = ".limberbank"
    filter_glob: StringProperty(default="*.limberbank", options={"HIDDEN"})
    character: StringProperty(description="The armature's name, if not the panel's", options={"HIDDEN", "SKIP_SAVE"})

    @reporting
    def execute(self, context: bpy.types.Context) -> set[str]:
        from ..capture.bank_file import template_poses
        from ..scene.templates.rendering import render_bank

        settings = context.scene.limber
        armature = chosen_armature(self.character, settings.character or settings.source, "character")
        self._path = Path(absolute(self.filepath))
        check_writable(self._path)
        self._steps = render_bank(armature, template_poses(), bone_map_of(armature))
        next(self._steps)
        if self.options.is_invoke:
            self._started = time.monotonic()
            return self.run_in_background(context, 0.01, self._steps.close)
        while (result := self._render(context)) is None:
            pass
        return result

    def advance(self, context: bpy.types.Context) -> set[str] | None:
        result = self._render(context)
        done = max(self._done, 1e-3)
        current.show(Status("Rendering", round(done, 1), round((time.monotonic() - self._started) * (1 - done) / done)))
        return result

    def _render(self, context: bpy.types.Context) -> set[str] | None:
        from ..capture.bank_file import write_bank, write_contact_sheet

        deadline = time.monotonic() + _SLICE_SECONDS
        try:
            while time.monotonic() < deadline:
                self._done = next(self._steps)
        except StopIteration as end:
            write_bank(self._path, end.value)
            write_contact_sheet(f"{self._path}.png", end.value)
            context.scene.limber.bank = str(self._path)
            self.report({"INFO"}, f"Wrote {self._path} and its contact sheet")
            return {"FINISHED"}
        return None


class AddStartPose(bpy.types.Operator):
    """Add an armature over the video. Move and pose it to match the performer on any one frame, then press Track"""

    bl_idname = "limber.add_start_pose"
    bl_label = "Add Start Pose"
    bl_options = {"UNDO"}

    @reporting
    def execute(self, context: bpy.types.Context) -> set[str]:
        from ...tracking_core.body.skeleton import Skeleton
        from ...tracking_core.cameras.camera import Camera
        from ...tracking_core.take import View
        from ..capture.footage import probe
        from ..scene.start_pose import add_stand_in

        settings = context.scene.limber
        if not settings.video:
            raise InputError("Choose a video first")
        info = probe(absolute(settings.video), settings.sequence_rate)
        view = View(info.path, Camera.usual((info.width, info.height)), info.fps)
        skeleton = Skeleton(settings.height) if settings.use_height else Skeleton()
        settings.start_pose = add_stand_in(view, info.duration - 1 / info.fps, skeleton, context.scene)
        return {"FINISHED"}


CLASSES = (RenderTemplates, AddStartPose)
