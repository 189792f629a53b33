"""Operators that retarget, edit the target's bone map, and thin its keys."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, IntVectorProperty, StringProperty
from bpy_extras.io_utils import ExportHelper, ImportHelper

from ...tracking_core.errors import InputError
from ..capture.files import replacing
from ..scene.retarget.options import Options
from .inputs import absolute, bone_map_of, chosen_armature, present, set_bone_map
from .properties import PARTS, PLACES, ROOT_MOTIONS
from .state import current, reporting, warn
from .take_properties import is_tracked
from .versions import check_version

_OPTIONS = ("root_motion", "mirror", "foot_lock", "fit_hands", "place", "treadmill", "parts")


def options_of(scene: bpy.types.Scene, **overrides: Any) -> Options:
    settings = scene.limber
    check_version(settings)
    fields = {name: getattr(settings, name) for name in _OPTIONS}
    fields |= {"trim": settings.trim[:] if settings.use_trim else None, "blend": settings.blend} | overrides
    fields["parts"] = sorted(fields["parts"])
    fields["shape_map"] = [(row.name, row.shape, row.weight) for row in settings.shape_map if row.name]
    return Options(**fields)


def retarget_onto(source: bpy.types.Object, target: bpy.types.Object, options: Options) -> bpy.types.Action:
    from ..scene.actions import animation_of
    from ..scene.sequence import put_on
    from ..scene.shapes import owners_in, put_shapes_on, rest_shapes, shape_owners
    from ..scene.transaction import all_or_nothing
    from .recipes import Recipe, retargeted_action

    with all_or_nothing():
        action = retargeted_action(source, target, options)
        options, owners = Recipe.of(action).options, owners_in(action, target)
        fade = 0 if options.start is None or options.joins else options.blend
        for owner in owners:
            animation_of(owner)  # If one cannot be changed, none is.
        warn(put_on(target, action, options.replaces_all, options.start, fade))
        for owner in owners[1:]:
            warn(put_shapes_on(owner, action, options.start, fade))
        if options.replaces_all and options.start is None:
            rest_shapes(each for each in shape_owners([target]) if each not in owners)
    bpy.context.scene.frame_set(bpy.context.scene.frame_current)
    return action


class _Retargets:
    """What a script leaves out comes from the panel."""

    bl_options = {"UNDO"}

    source: StringProperty(description="The name of the animated armature", options={"SKIP_SAVE"})
    target: StringProperty(description="The name of the armature to animate", options={"SKIP_SAVE"})
    root_motion: EnumProperty(items=ROOT_MOTIONS, options={"SKIP_SAVE"})
    place: EnumProperty(items=PLACES, options={"SKIP_SAVE"})
    parts: EnumProperty(items=PARTS, options={"SKIP_SAVE", "ENUM_FLAG"})
    trim: IntVectorProperty(description="The first and last frame of the source to use", size=2, options={"SKIP_SAVE"})
    treadmill: BoolProperty(options={"SKIP_SAVE"})
    mirror: BoolProperty(options={"SKIP_SAVE"})
    foot_lock: BoolProperty(options={"SKIP_SAVE"})
    fit_hands: BoolProperty(options={"SKIP_SAVE"})

    def retarget(self: bpy.types.Operator, context: bpy.types.Context, **extra: Any) -> bpy.types.Action:
        from ..scene.takes import copy_of_body
        from ..scene.transaction import all_or_nothing

        settings = context.scene.limber
        source = chosen_armature(self.source, settings.source, "source")
        given = {name: getattr(self, name) for name in _OPTIONS if self.properties.is_property_set(name)}
        if self.properties.is_property_set("trim"):
            given["trim"] = self.trim[:]
        if "foot_lock" in given:  # Alone, turning it off asks for limbs that point exactly as the source's.
            given.setdefault("fit_hands", self.foot_lock and settings.fit_hands)
        options = options_of(context.scene, **given, **extra)
        if self.target or present(settings.target) or not is_tracked(source):
            return retarget_onto(source, chosen_armature(self.target, settings.target, "target"), options)
        with all_or_nothing():
            target = copy_of_body(source)
            target.data.property_unset("limber_take")
            action = retarget_onto(source, target, options)
        settings.target = target
        return action


class Retarget(_Retargets, bpy.types.Operator):
    """Give the target a new action in which it does what the source does. With no target, a copy of the tracked body"""

    bl_idname = "limber.retarget"
    bl_label = "Retarget"

    @reporting
    def execute(self, context: bpy.types.Context) -> set[str]:
        self.retarget(context)
        return {"FINISHED"}


class MakeLoop(_Retargets, bpy.types.Operator):
    """Find the best cycle in the source, and give it to the target as a closed loop"""

    bl_idname = "limber.make_loop"
    bl_label = "Make Loop"

    @reporting
    def execute(self, context: bpy.types.Context) -> set[str]:
        action = self.retarget(context, loop=True)
        current.note = "{!r} loops from frame {:g} to {:g}".format(action.name, *action.frame_range)
        return {"FINISHED"}


class Append(_Retargets, bpy.types.Operator):
    """Add the source's motion to the target's NLA, going on from where it stands and faces on that frame"""

    bl_idname = "limber.append"
    bl_label = "Append"

    frame: IntProperty(description="Where it starts, if not at the end of what the target plays", options={"SKIP_SAVE"})

    @reporting
    def execute(self, context: bpy.types.Context) -> set[str]:
        from ..scene.sequence import played_frames

        scene = context.scene
        target = chosen_armature(self.target, scene.limber.target, "target")
        if not (played := played_frames(target)):
            raise InputError(f"{target.name!r} has no animation to go on from; press Retarget first")
        start = self.frame if self.properties.is_property_set("frame") else played[1]
        action = self.retarget(context, start=start)
        end = start + round(action.frame_range[1] - action.frame_range[0])
        scene.frame_end, current.note = max(scene.frame_end, end), f"{action.name!r} plays from frame {start} to {end}"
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


CLASSES = (Retarget, MakeLoop, Append, RecogniseBones, SaveBoneMap, LoadBoneMap)
