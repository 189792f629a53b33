"""The Limber tab in the 3D viewport's sidebar."""

import re
import textwrap

import bpy

from ..capture.tasks.progress import Status
from ..scene.clock import scene_rate, time_at
from .state import current
from .take_properties import is_correctable, tracked_in

_CHARACTER_WIDTH = 6.3  # pixels, at an interface scale of 1


def paragraph(layout: bpy.types.UILayout, context: bpy.types.Context, text: str, icon: str) -> None:
    width = (context.region.width / context.preferences.system.ui_scale - 85) / _CHARACTER_WIDTH
    column = layout.column(align=True)
    for number, line in enumerate(textwrap.wrap(text, max(12, int(width)))):
        column.label(text=line, icon="BLANK1" if number else icon, translate=False)


def _without_folders(message: str) -> str:
    """A message that starts with a path, with only the file's name. The sidebar is narrow."""
    return re.sub(r"^(/|\w:\\|\\\\)([^:]*[/\\])?", "", message)


def _progress_text(status: Status) -> str:
    if status.seconds_left is None:
        return status.stage
    minutes, seconds = divmod(round(status.seconds_left), 60)
    return f"{status.stage}, {minutes}:{seconds:02} left"


def optional(layout: bpy.types.UILayout, settings: bpy.types.PropertyGroup, switch: str, *names: str) -> None:
    """A check box, with the values that it turns on."""
    row = layout.row(align=True, heading=settings.bl_rna.properties[switch].name)
    row.prop(settings, switch, text="")
    values = row.row(align=True)
    values.active = getattr(settings, switch)
    for name in names:
        values.prop(settings, name, text="")


def _start_pose(layout: bpy.types.UILayout, settings: bpy.types.PropertyGroup) -> None:
    row = layout.row(align=True)
    row.prop(settings, "start_pose")
    row.operator("limber.add_start_pose", text="", icon="ADD")


def _live_controls(layout: bpy.types.UILayout, row: bpy.types.UILayout) -> None:
    assert current.live
    if not current.live.is_recording:
        row.operator("limber.record", icon="REC")
    row.operator("limber.stop_live", icon="SNAP_FACE")
    layout.operator("limber.key_pose", icon="KEY_HLT")
    line = layout.row()
    line.alert = current.live.is_recording
    line.label(text=current.status.stage)


class _InSidebar:
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Limber"

    def form(self: bpy.types.Panel) -> bpy.types.UILayout:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        return self.layout


class SubPanel(_InSidebar):
    bl_parent_id = "LIMBER_PT_main"
    bl_options = {"DEFAULT_CLOSED"}


class Main(_InSidebar, bpy.types.Panel):
    bl_idname = "LIMBER_PT_main"
    bl_label = "Limber"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.form(), context.scene.limber
        layout.prop(settings, "video")
        split = layout.split(factor=0.4)
        label, row = split.row(), split.row(align=True)
        label.alignment = "RIGHT"
        label.label(text="Performer")
        picked = f"Picked at {settings.subject[2]:.1f} s" if settings.use_subject else "Automatic"
        row.operator("limber.pick_performer", text=picked, icon="EYEDROPPER")
        if settings.use_subject:
            row.operator("limber.clear_performer", text="", icon="X")
        optional(layout, settings, "use_height", "height")
        layout.prop(settings, "target")
        row = layout.row(align=True)
        row.scale_y = 1.5
        if current.live:
            _live_controls(layout, row)
        elif current.end_work:
            row.progress(text=_progress_text(current.status), factor=current.status.fraction)
            row.operator("limber.cancel", text="", icon="CANCEL")
        else:
            row.operator("limber.track", icon="ARMATURE_DATA")
            row.operator("limber.live", icon="OUTLINER_OB_CAMERA")
        if current.error:
            paragraph(layout.box(), context, _without_folders(current.error), "CANCEL")
        if current.note:
            paragraph(layout, context, current.note, "CHECKMARK")
        for warning in current.warnings:
            paragraph(layout.box(), context, _without_folders(warning), "ERROR")


class Live(SubPanel, bpy.types.Panel):
    bl_idname = "LIMBER_PT_live"
    bl_label = "Live"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.form(), context.scene.limber
        layout.enabled = current.live is None
        for name in ("live_source", "live_mirror", "live_folder"):
            layout.prop(settings, name)
        layout.operator("limber.pose_from_photo", icon="IMAGE_DATA")


class People(_InSidebar, bpy.types.Panel):
    """Shown, open, once there is a choice."""

    bl_idname = "LIMBER_PT_people"
    bl_label = "People"
    bl_parent_id = Main.bl_idname

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return len(tracked_in(context.view_layer)) > 1

    def draw(self, context: bpy.types.Context) -> None:
        column = self.layout.column(align=True)
        for person in tracked_in(context.view_layer):
            row, active = column.row(align=True), person == context.object
            row.operator("limber.choose_person", text=person.name, translate=False, depress=active).name = person.name
            if context.scene.limber.target and is_correctable(person):
                row.operator("limber.retarget", text="", icon="CON_ARMATURE").source = person.name


class Settings(SubPanel, bpy.types.Panel):
    bl_idname = "LIMBER_PT_settings"
    bl_label = "Settings"
    bl_order = 5

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.operator("limber.open_take", icon="IMPORT")


class _InSettings(SubPanel):
    bl_parent_id = Settings.bl_idname


class Tracking(_InSettings, bpy.types.Panel):
    bl_idname = "LIMBER_PT_tracking"
    bl_label = "Tracking"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.form(), context.scene.limber
        layout.row().prop(settings, "figure", expand=True)
        row = layout.row()
        row.active = not settings.everyone
        row.prop(settings, "people")
        layout.prop(settings, "everyone")
        for index in range(settings.other_height_count()):
            layout.prop(settings, "other_heights", index=index, text=f"Person {index + 2}")
        optional(layout, settings, "use_range", "first_frame", "last_frame")
        if settings.use_range:
            start, end = (
                time_at(frame, scene_rate(context.scene)) for frame in (settings.first_frame, settings.last_frame)
            )
            row = layout.row()
            row.alignment = "RIGHT"
            row.label(text=f"{start:.1f} to {end:.1f} s of the video")
        if settings.video.lower().endswith((*bpy.path.extensions_image, "/", "\\")):
            layout.prop(settings, "sequence_rate")
        layout.prop(settings, "preset")
        if settings.figure != "FLAT" and settings.detector:
            layout.prop(settings, "hands")
            layout.prop(settings, "face")
        layout.prop(settings, "tracker")
        if settings.tracker == "mht":
            optional(layout, settings, "use_modes", "modes")
        if settings.figure == "FLAT":
            _start_pose(layout, settings)
        layout.prop(settings, "set_up_scene")


class Cameras(_InSettings, bpy.types.Panel):
    bl_idname = "LIMBER_PT_cameras"
    bl_label = "Cameras"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.form(), context.scene.limber
        layout.prop(settings, "calibration")
        layout.prop(settings, "camera")
        if not (settings.calibration or settings.camera):
            layout.prop(settings, "use_lens")
            for name in ("focal", "centre") if settings.use_lens else ():
                layout.prop(settings, name)
        layout.prop(settings, "in_step" if settings.other_videos else "moving_camera")
        for index, other in enumerate(settings.other_videos):
            row = layout.row(align=True)
            row.prop(other, "path", text=f"Video {index + 2}")
            row.operator("limber.remove_video", text="", icon="X").index = index
            if settings.camera:
                layout.prop(other, "camera")
        layout.operator("limber.add_video", icon="ADD")
        layout.operator("limber.save_calibration", icon="FILE_TICK")


class Body(_InSettings, bpy.types.Panel):
    bl_idname = "LIMBER_PT_body"
    bl_label = "Outline and Depth"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.form(), context.scene.limber
        layout.prop(settings, "silhouettes")
        layout.prop(settings, "matte")
        for index, other in enumerate(settings.other_videos):
            layout.prop(other, "matte", text=f"Matte {index + 2}")
        layout.prop(settings, "depth")
        if settings.depth:
            layout.prop(settings, "depth_unit")
            layout.prop(settings, "sequence_rate")


class Templates(_InSettings, bpy.types.Panel):
    bl_idname = "LIMBER_PT_templates"
    bl_label = "Templates"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.form(), context.scene.limber
        layout.prop(settings, "character")
        layout.operator("limber.render_templates", icon="RENDER_ANIMATION")
        layout.separator()
        layout.prop(settings, "registration")
        layout.prop(settings, "detector")
        row = layout.row()
        row.active = not settings.detector
        row.prop(settings, "bank")
        if not settings.detector:
            _start_pose(layout, settings)


CLASSES = (Main, Live, People, Settings, Tracking, Cameras, Body, Templates)
