"""Operators that retarget, edit the target's bone map, and thin its keys."""

import math
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, StringProperty
from bpy_extras.io_utils import ExportHelper, ImportHelper

from ..capture.files import replacing
from ..scene.clock import scene_rate
from .inputs import absolute, bone_map_of, chosen_armature
from .properties import ROOT_MOTIONS
from .state import reporting, warn
from .versions import check_version

_RECIPE_KEY = "limber_retarget"  # on a retargeted action: how it was made
_OPTIONS = ("root_motion", "mirror", "foot_lock")


def set_bone_map(armature: bpy.types.Object, bones: dict[str, str]) -> None:
    from ..scene.retarget.roles import ROLES

    armature.data.limber_bones.clear()
    for role in ROLES:
        row = armature.data.limber_bones.add()
        row.name, row.bone = role, bones.get(role, "")


def retarget_with(
    scene: bpy.types.Scene, source: bpy.types.Object, target: bpy.types.Object, revising: bool = False, **overrides: Any
) -> list[str]:
    """Retarget with the panel's options and the armatures' own bone maps. Returns warnings."""
    from ..scene.actions import assign_action, revise, seal
    from ..scene.retarget.passes import Options, retarget

    check_version(scene.limber)
    bpy.context.view_layer.update()
    options = {name: getattr(scene.limber, name) for name in _OPTIONS}
    options |= {"target_matrix": [value for row in target.matrix_world for value in row], **overrides}
    keys, warnings = retarget(
        source, target, scene_rate(scene), Options(**options), bone_map_of(source), bone_map_of(target)
    )
    if revising:
        action, notes = revise(target.animation_data.action, keys, [target])
    else:
        notes = assign_action(target, action := seal(keys.action(f"{target.name} {source.animation_data.action.name}")))
    warnings += notes
    action[_RECIPE_KEY] = {"source": source.name, "take": _take_of(source), "options": options}
    scene.frame_set(scene.frame_current)
    return warnings


def _take_of(armature: bpy.types.Object) -> str:
    """What tells a tracked armature from others once it has been renamed."""
    return f"{armature.data.limber_take.name} {armature.data.limber_take.person}"


def followers_of(scene: bpy.types.Scene, source: bpy.types.Object) -> list[bpy.types.Object]:
    """The rigs whose active action was retargeted from the tracked armature `source`."""

    def follows(item: bpy.types.Object) -> bool:
        recipe = item.animation_data and item.animation_data.action and item.animation_data.action.get(_RECIPE_KEY)
        if not recipe or item.type != "ARMATURE":
            return False
        named = bpy.data.objects.get(recipe["source"])
        return bool(named == source if named else recipe["take"] == _take_of(source))

    return list(filter(follows, scene.objects))


def refresh_targets(scene: bpy.types.Scene, source: bpy.types.Object, followers: list[bpy.types.Object]) -> list[str]:
    """Retarget the `followers` again, as before. One that the user has moved stays where it is."""
    warnings = []
    for target in followers:
        options = target.animation_data.action[_RECIPE_KEY]["options"].to_dict()
        warnings += retarget_with(scene, source, target, True, **options)
    return warnings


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
        warn(self, retarget_with(context.scene, source, target, **given))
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
        set_bone_map(target, bones := recognise(Rig(target)))
        warn(self, [] if bones else [f"{target.name!r} was not recognised as a humanoid; choose its bones by hand"])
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

        set_bone_map(context.scene.limber.target, read_bone_map(Path(absolute(self.filepath))))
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
