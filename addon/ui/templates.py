"""Operators for tracking with templates: rendering a bank, and setting a start pose."""

import time
from pathlib import Path

import bpy
from bpy.props import StringProperty
from bpy_extras.io_utils import ExportHelper

from ...tracking_core.errors import InputError
from ..capture.files import check_writable
from ..capture.tasks.progress import Status
from .background import SLICE_SECONDS, Background, Steps, outside_edit_modes, surveyed
from .inputs import absolute, bone_map_of, chosen_armature
from .state import current


class RenderTemplates(ExportHelper, Background, bpy.types.Operator):
    """Render the character in many poses and views, and save that bank of templates with a contact sheet beside it"""

    bl_idname = "limber.render_templates"
    bl_label = "Render Templates"

    filename_ext = ".limberbank"
    filter_glob: StringProperty(default="*.limberbank", options={"HIDDEN"})
    character: StringProperty(description="The armature's name, if not the panel's", options={"HIDDEN", "SKIP_SAVE"})

    pause = 0.01

    def steps(self, scratch: Path) -> Steps:
        from ..capture.bank_file import template_poses, write_bank, write_contact_sheet
        from ..scene.templates.rendering import render_bank

        settings, path = bpy.context.scene.limber, Path(absolute(self.filepath))
        armature = chosen_armature(self.character, settings.character or settings.source, "character")
        check_writable(path)
        renders, started = render_bank(armature, template_poses(), bone_map_of(armature)), time.monotonic()
        try:
            while True:
                deadline, done = time.monotonic() + SLICE_SECONDS, next(renders)
                while time.monotonic() < deadline:
                    done = next(renders)
                left = (time.monotonic() - started) * (1 - done) / done if done else None
                yield Status("Rendering", round(done, 1), left and round(left))  # rounded, to spare redraws
        except StopIteration as end:
            bank = end.value
        write_bank(path, bank)
        write_contact_sheet(f"{path}.png", bank)
        bpy.context.scene.limber.bank = str(path)
        current.note = f"Wrote {path} and its contact sheet"


class AddStartPose(Background, bpy.types.Operator):
    """Add an armature over the video. Move and pose it to match the performer on any one frame, then press Track"""

    bl_idname = "limber.add_start_pose"
    bl_label = "Add Start Pose"

    def steps(self, scratch: Path) -> Steps:
        settings = bpy.context.scene.limber
        if not settings.video:
            raise InputError("Choose a video first")
        (info,) = yield from surveyed((absolute(settings.video),), settings.sequence_rate, scratch)
        yield from outside_edit_modes()
        from ...tracking_core.body.skeleton import Skeleton
        from ..scene.preview import add_stand_in
        from .footage import pictures_of, unplaced_view

        scene, seconds = bpy.context.scene, info.duration - 1 / info.fps
        skeleton = Skeleton(scene.limber.height) if scene.limber.use_height else Skeleton()
        scene.limber.start_pose = add_stand_in(unplaced_view(info), pictures_of(info), seconds, skeleton, scene)


CLASSES = (RenderTemplates, AddStartPose)
