"""Operators that make a character's animation ready to edit by hand."""

import math

import bpy
from bpy.props import FloatProperty, StringProperty

from .identity import character_in_hand
from .inputs import chosen_armature
from .state import current, reporting, warn


class OnArmature:
    """The panel names its character. A script that names none means the active armature, if there is one."""

    armature: StringProperty(description="Its name, if it is not the active one", options={"HIDDEN", "SKIP_SAVE"})

    def chosen(self, context: bpy.types.Context) -> bpy.types.Object:
        active = context.object if context.object and context.object.type == "ARMATURE" else None
        return chosen_armature(self.armature, active or character_in_hand(context), "character")


class AddPolish(OnArmature, bpy.types.Operator):
    """Start a layer over the character's animation. What you key there adds to it, and outlasts Solve Again"""

    bl_idname = "limber.add_polish"
    bl_label = "Add Polish Layer"
    bl_options = {"UNDO"}

    @reporting
    def execute(self, context: bpy.types.Context) -> set[str]:
        from ..scene.sequence import add_polish

        warn(add_polish(self.chosen(context)))
        current.note = "Pose bones and insert keys as usual; they add to the capture"
        return {"FINISHED"}


class ReduceKeys(OnArmature, bpy.types.Operator):
    """Give the character a copy of its action with few keys, to edit by hand"""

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

        before, after = reduce_keys(self.chosen(context), self.angle, self.distance)
        current.note = f"Reduced {before:,} keys to {after:,}"
        return {"FINISHED"}


CLASSES = (AddPolish, ReduceKeys)
