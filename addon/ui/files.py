"""Operators that open take files and export animation."""

from pathlib import Path

import bpy
from bpy.props import EnumProperty, StringProperty
from bpy_extras.io_utils import ExportHelper, ImportHelper

from ...tracking_core.errors import InputError
from ..capture.files import check_writable, replacing
from .inputs import absolute
from .retargeting import OnActiveArmature
from .state import reporting

CHARACTER_FORMATS = [
    (".fbx", "FBX", "The armature, its meshes and its action, with your edits"),
    (".glb", "glTF", "The armature, its meshes and its action, with your edits"),
]
TAKE_FORMATS = [
    (".bvh", "BVH", "The skeleton and its motion, as tracked"),
    (".trc", "TRC", "Joint positions as tracked, for OpenSim"),
    (".csv", "CSV", "Joint angles as tracked"),
    (".limber", "Take", "Everything that was tracked, to open in another .blend file"),
]


class OpenTake(ImportHelper, bpy.types.Operator):
    """Add a take file, from the command line or another .blend file, to the scene"""

    bl_idname = "limber.open_take"
    bl_label = "Open Take"
    bl_options = {"UNDO"}

    filter_glob: StringProperty(default="*.limber", options={"HIDDEN"})

    @reporting
    def execute(self, context: bpy.types.Context) -> set[str]:
        from .opening import open_takes

        open_takes(context.scene, [Path(absolute(self.filepath))])
        return {"FINISHED"}


class Export(OnActiveArmature, ExportHelper, bpy.types.Operator):
    """Export the active armature's animation"""

    bl_idname = "limber.export"
    bl_label = "Export"

    # Only for the file browser: the path's own extension picks the format.
    filename_ext: EnumProperty(items=CHARACTER_FORMATS + TAKE_FORMATS, options={"HIDDEN"})

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        return next(text for suffix, _, text in CHARACTER_FORMATS + TAKE_FORMATS if suffix == properties.filename_ext)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self.filepath = bpy.path.clean_name(context.object.name) + self.filename_ext
        return super().invoke(context, event)

    @reporting
    def execute(self, context: bpy.types.Context) -> set[str]:
        from ..capture.formats.exports import export
        from ..scene.exporting import export_character
        from .stored_takes import corrected_take

        path = Path(absolute(self.filepath))
        suffixes = [suffix for suffix, *_ in CHARACTER_FORMATS + TAKE_FORMATS]
        if path.suffix.lower() not in suffixes:
            raise InputError(f"{path}: unknown format; choose from {', '.join(suffixes)}")
        if path.suffix.lower() in suffixes[: len(CHARACTER_FORMATS)]:
            check_writable(path)
            with replacing(path) as partial:
                export_character(context.object, partial)
        else:
            take_file = corrected_take(context.object, everyone=path.suffix.lower() == ".limber")
            export(path, take_file, context.object.data.limber_take.person)
        self.report({"INFO"}, f"Wrote {path}")
        return {"FINISHED"}


class SaveCalibration(OnActiveArmature, ExportHelper, bpy.types.Operator):
    """Save the cameras of the active armature's take, for other takes that are filmed from the same places"""

    bl_idname = "limber.save_calibration"
    bl_label = "Save Calibration"

    filename_ext = ".toml"

    @reporting
    def execute(self, context: bpy.types.Context) -> set[str]:
        from ..capture.formats.exports import export_calibration
        from .stored_takes import stored_take

        export_calibration(absolute(self.filepath), stored_take(context.object))
        return {"FINISHED"}


def draw_import_menu(menu: bpy.types.Menu, context: bpy.types.Context) -> None:
    menu.layout.operator(OpenTake.bl_idname, text="Limber Take (.limber)")


CLASSES = (OpenTake, Export, SaveCalibration)
