"""Operators that open take files and export animation."""

from pathlib import Path

import bpy
from bpy.props import EnumProperty, StringProperty
from bpy_extras.io_utils import ExportHelper, ImportHelper

from ...tracking_core.errors import InputError
from ..capture.files import check_writable, replacing
from ..scene.export.engines import ENGINES
from .finishing import OnArmature
from .identity import take_in_hand
from .inputs import absolute, bone_map_of
from .properties import ENGINE_CHOICES
from .state import current, reporting

CHARACTER_FORMATS = [
    (".fbx", "FBX", "The character and its animation, with your edits"),
    (".glb", "glTF", "The character and its animation, with your edits"),
]
TAKE_FORMATS = [
    (".bvh", "BVH", "The skeleton and its motion, as tracked and corrected"),
    (".trc", "TRC", "Joint positions as tracked and corrected, for OpenSim"),
    (".csv", "CSV", "Joint angles as tracked and corrected"),
    (".face.csv", "Face", "ARKit's weights, as Live Link Face records them"),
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


class Export(OnArmature, ExportHelper, bpy.types.Operator):
    """Export an armature's animation"""

    bl_idname = "limber.export"
    bl_label = "Export"

    # Only for the file browser: the path's own extension picks the format.
    filename_ext: EnumProperty(items=CHARACTER_FORMATS + TAKE_FORMATS, options={"HIDDEN"})
    engine: EnumProperty(items=ENGINE_CHOICES, description="If not the panel's", options={"HIDDEN", "SKIP_SAVE"})

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        return next(text for suffix, _, text in CHARACTER_FORMATS + TAKE_FORMATS if suffix == properties.filename_ext)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        name = self.armature or (context.object.name if context.object else "clip")
        self.filepath = bpy.path.clean_name(name) + self.filename_ext
        return super().invoke(context, event)

    @reporting
    def execute(self, context: bpy.types.Context) -> set[str]:
        from ..capture.formats.exports import export
        from ..scene.export.passes import export_character
        from .clips import clips_of
        from .stored_takes import corrected_take

        path, armature, settings = Path(absolute(self.filepath)), self.chosen(context), context.scene.limber
        suffixes = [suffix for suffix, *_ in CHARACTER_FORMATS + TAKE_FORMATS]
        if path.suffix.lower() not in suffixes:
            raise InputError(f"{path}: unknown format; choose from {', '.join(suffixes)}")
        check_writable(path)
        if path.suffix.lower() in suffixes[: len(CHARACTER_FORMATS)]:
            engine = ENGINES[self.engine if self.properties.is_property_set("engine") else settings.engine]
            clips = clips_of(armature, settings, engine)
            with replacing(path) as partial:
                export_character(armature, bone_map_of(armature), partial, clips, engine, settings.with_meshes)
        else:
            take_file = corrected_take(armature, everyone=path.suffix.lower() == ".limber")
            export(path, take_file, armature.data.limber_take.person)
        current.note = f"Wrote {path.name}"
        return {"FINISHED"}


class SaveCalibration(ExportHelper, bpy.types.Operator):
    """Save the cameras of the take, for other takes that are filmed from the same places"""

    bl_idname = "limber.save_calibration"
    bl_label = "Save Calibration"

    filename_ext = ".toml"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Select a tracked armature")
        return take_in_hand(context) is not None

    @reporting
    def execute(self, context: bpy.types.Context) -> set[str]:
        from ..capture.formats.exports import export_calibration
        from .stored_takes import stored_take

        export_calibration(absolute(self.filepath), stored_take(take_in_hand(context)))
        return {"FINISHED"}


def draw_import_menu(menu: bpy.types.Menu, context: bpy.types.Context) -> None:
    menu.layout.operator(OpenTake.bl_idname, text="Limber Take (.limber)")


CLASSES = (OpenTake, Export, SaveCalibration)
