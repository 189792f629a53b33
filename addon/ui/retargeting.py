"""Operators that retarget, edit the target's bone map, and thin its keys."""

import math
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, StringProperty
from bpy_extras.io_utils import ExportHelper, ImportHelper

from ..capture.files import replacing
from ..scene.retarget.options import Options
from .inputs import absolute, bone_map_of, chosen_armature, set_bone_map
from .properties import ROOT_MOTIONS
from .state import reporting, warn
from .versions import check_version

_OPTIONS = ("root_motion", "mirror", "foot_lock")


def options_of(scene: bpy.types.Scene, **overrides: Any) -> Options:
    check_version(scene.limber)
    return Options(**{name: getattr(scene.limber, name) for name in _OPTIONS} | overrides)


def retarget_onto(source: bpy.types.Object, target: bpy.types.Object, options: Options) -> None:
    from ..scene.actions import assign_action
    from ..scene.transaction import all_or_nothing
    from .recipes import retargeted_action

    with all_or_nothing():
        warn(assign_action(target, retargeted_action(source, target, options)))
    bpy.context.scene.frame_set(bpy.context.scene.frame_current)


class Retarget(bpy.types.Operator):
    """Give the target a new action in which it does what the source does"""

    bl_idname = "limber.retarget"
    bl_label = "Retarget"
    bl_options = {"UNDO"}

    # What a script leaves out comes from the panel.
    source: StringProperty(description="The name of the animated armature", options={"SKIP_SAVE"})
    target: StringProperty(description="The name of the armature to animate", options={"SKIP_SAVE"})
    root_motion: EnumProperty(items=ROOT_MOTIONS, options={"SKIP_SAVE"})
    mirror: BoolProperty(options={"SKIP_SAVE"})
    foot_lock: BoolProperty(options={"SKIP_SAVE"})

    @reporting
    def execute(self, context: bpy.types.Context) -> set[str]:
        settings = context.scene.limber
        source = chosen_armature(self.source, settings.source, "source")
        target = chosen_armature(self.target, settings.target, "target")
        given = {name: getattr(self, name) for name in _OPTIONS if self.properties.is_property_set(name)}
        retarget_onto(source, target, options_of(context.scene, **given))
        return {"FINISHED"}


class _OnTarget:
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return context.scene.limber.target is not None


class RecogniseBones(_OnTarget, bpy.types.Operator):
    """Fill the target's bone map from the names and the shape of its bones, ready to edit"""

    bl_idname = "limber.recognise_bones"
    bl_label = "Recognise Bones"

    @reporting
    def execute(self, context: bpy.types.Context) -> set[str]:
        from ..scene.retarget.recognise import recognise
        from ..scene.rig import Rig

        target = context.scene.limber.target
        set_bone_map(context.scene, target, bones := recognise(Rig(target)))
        warn([] if bones else [f"{target.name!r} was not recognised as a humanoid; choose its bones by hand"])
        return {"FINISHED"}


class _BoneMapFile(_OnTarget):
    filename_ext = ".json"
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})


class SaveBoneMap(_BoneMapFile, ExportHelper, bpy.types.Operator):
    """Save the target's bone map, to use on other rigs with the same bone names"""

    bl_idname = "limber.save_bone_map"
    bl_label = "Save Bone Map"
    bl_options: set[str] = set()

    @reporting
    def execute(self, context: bpy.types.Context) -> set[str]:
        from ..scene.retarget.roles import write_bone_map

        with replacing(Path(absolute(self.filepath))) as path:
            write_bone_map(path, bone_map_of(context.scene.limber.target))
        return {"FINISHED"}


class LoadBoneMap(_BoneMapFile, ImportHelper, bpy.types.Operator):
    """Replace the target's bone map with a saved one"""

    bl_idname = "limber.load_bone_map"
    bl_label = "Load Bone Map"

    @reporting
    def execute(self, context: bpy.types.Context) -> set[str]:
        from ..scene.retarget.roles import read_bone_map

        set_bone_map(context.scene, context.scene.limber.target, read_bone_map(Path(absolute(self.filepath))))
        return {"FINISHED"}


class OnActiveArmature:
    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Select an armature")  # type: ignore[attr-defined]
        return context.object is not None and context.object.type == "ARMATURE"


class ReduceKeys(OnActiveArmature, bpy.types.Operator):
    """Give the active armature a copy of its action with few keys, to edit by hand"""

    bl_idname = "limber.reduce_keys"
    bl_label = "Reduce Keys"
    bl_options = {"REGISTER", "UNDO"}

    angle: FloatProperty(
        name="Angle",
        description="How far a bone may turn from the original, against its parent",
        subtype="ANGLE",
        default=math.radians(1),
        min=math.radians(0.01),
        max=math.radians(20),
        step=10,
        precision=2,
    )
    distance: FloatProperty(
        name="Distance",
        description="How far a bone may move from the original, against its parent",
        subtype="DISTANCE",
        default=0.005,
        min=1e-5,
        step=0.1,
        precision=4,
    )

    @reporting
    def execute(self, context: bpy.types.Context) -> set[str]:
        from ..scene.key_reduction import reduce_keys

        before, after = reduce_keys(context.object, self.angle, self.distance)
        self.report({"INFO"}, f"Reduced {before:,} keys to {after:,}")
        return {"FINISHED"}


CLASSES = (Retarget, RecogniseBones, SaveBoneMap, LoadBoneMap, ReduceKeys)
