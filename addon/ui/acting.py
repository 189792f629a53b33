"""Operators for the fingers and the face of a character."""

import bpy
from bpy.props import EnumProperty, IntProperty

from ...tracking_core.errors import InputError
from .finishing import OnArmature
from .inputs import bone_map_of
from .state import current, reporting, warn

POSES = [
    ("relaxed", "Relaxed", "Loosely curled, as a hand hangs"),
    ("fist", "Fist", "Closed, with the thumb across the fingers"),
    ("grip", "Grip", "Closed about a handle"),
]
_EASE = 4  # frames


class SetHandPose(OnArmature, bpy.types.Operator):
    """Hold the fingers in a pose over the preview range, or else the scene's. It is an NLA strip, to move or delete"""

    bl_idname = "limber.set_hand_pose"
    bl_label = "Set Hand Pose"
    bl_options = {"REGISTER", "UNDO"}

    pose: EnumProperty(name="Pose", items=POSES)
    side: EnumProperty(name="Hand", items=[("BOTH", "Both", ""), ("Left", "Left", ""), ("Right", "Right", "")])
    first: IntProperty(name="First Frame", options={"SKIP_SAVE"})
    last: IntProperty(name="Last Frame", options={"SKIP_SAVE"})

    @reporting
    def execute(self, context: bpy.types.Context) -> set[str]:
        import numpy as np

        from ...tracking_core.body.hand import HAND_POSES
        from ..scene.keying import Keys
        from ..scene.retarget.fingers import hands_of
        from ..scene.retarget.recognise import humanoid_of
        from ..scene.rig import Rig
        from ..scene.sequence import lay_over
        from ..scene.transaction import all_or_nothing

        scene, armature = context.scene, self.chosen(context)
        if not armature.is_editable:
            raise InputError(f"{armature.name!r} is linked from another file; make a library override of it first")
        usual = "frame_preview_" if scene.use_preview_range else "frame_"
        for name, end in (("first", "start"), ("last", "end")):
            if not self.properties.is_property_set(name):
                setattr(self, name, getattr(scene, usual + end))
        (first, last), rig = sorted((self.first, self.last)), Rig(armature)
        found = hands_of(rig, humanoid_of(rig, bone_map_of(armature)))
        if not (hands := [hand for side, hand in found.items() if self.side in (side, "BOTH")]):
            raise InputError(f"No fingers were found on {armature.name!r}")
        keys = Keys(armature, np.array([first - _EASE, last + _EASE]))
        for hand in hands:
            curves = dict(zip(hand.anatomy.angle_names, HAND_POSES[self.pose][:, None], strict=True))
            hand.key(rig, keys, curves, keeps_touches=False)
        with all_or_nothing():
            warn(lay_over(armature, keys.action(f"{armature.name} {self.pose}"), _EASE))
        scene.frame_set(scene.frame_current)
        current.note = f"The fingers are held from frame {first} to {last}"
        return {"FINISHED"}


class AddMappedShape(bpy.types.Operator):
    """Have a shape key of the target follow one of the face's shapes"""

    bl_idname = "limber.add_mapped_shape"
    bl_label = "Add Shape Key"
    bl_options = {"UNDO"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        context.scene.limber.shape_map.add()
        return {"FINISHED"}


class RemoveMappedShape(bpy.types.Operator):
    """Remove this row"""

    bl_idname = "limber.remove_mapped_shape"
    bl_label = "Remove Shape Key"
    bl_options = {"UNDO"}

    index: IntProperty()

    def execute(self, context: bpy.types.Context) -> set[str]:
        context.scene.limber.shape_map.remove(self.index)
        return {"FINISHED"}


CLASSES = (SetHandPose, AddMappedShape, RemoveMappedShape)
