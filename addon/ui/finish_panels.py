"""The sub-panels that lead from a take to a finished clip."""

import bpy

from ..scene.export.engines import ENGINES
from .acting import POSES
from .files import CHARACTER_FORMATS, TAKE_FORMATS
from .identity import character_in_hand, take_in_hand
from .inputs import actions_for, bone_rows
from .panels import SubPanel, optional


class _OnceThereIsMotion(SubPanel):
    bl_options: set[str] = set()

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return character_in_hand(context) is not None


class Retargeting(_OnceThereIsMotion, bpy.types.Panel):
    bl_idname = "LIMBER_PT_retargeting"
    bl_label = "Retarget"
    bl_order = 2

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.form(), context.scene.limber
        layout.prop(settings, "source")
        layout.prop(settings, "root_motion")
        row = layout.row()
        row.active = settings.root_motion != "IN_PLACE"
        row.prop(settings, "place")
        optional(layout, settings, "use_trim", "trim")
        row = layout.row(align=True)
        row.operator("limber.retarget", icon="CON_ARMATURE")
        row.operator("limber.make_loop", icon="FILE_REFRESH")


class RetargetOptions(SubPanel, bpy.types.Panel):
    bl_idname = "LIMBER_PT_retarget_options"
    bl_label = "Options"
    bl_parent_id = Retargeting.bl_idname

    def draw(self, context: bpy.types.Context) -> None:
        column, settings = self.form().column(), context.scene.limber
        for name in ("foot_lock", "fit_hands", "mirror", "treadmill", "parts"):
            column.prop(settings, name)


class BoneMap(SubPanel, bpy.types.Panel):
    bl_idname = "LIMBER_PT_bone_map"
    bl_label = "Bone Map"
    bl_parent_id = Retargeting.bl_idname

    def draw(self, context: bpy.types.Context) -> None:
        layout, target = self.form(), context.scene.limber.target
        row = layout.row(align=True)
        row.operator("limber.recognise_bones")
        row.operator("limber.load_bone_map", text="", icon="FILEBROWSER")
        row.operator("limber.save_bone_map", text="", icon="FILE_TICK")
        column = layout.column(align=True)
        for part in bone_rows(target) if target else ():
            column.prop_search(part, "bone", target.data, "bones", text=part.name)


class FaceMap(SubPanel, bpy.types.Panel):
    bl_idname = "LIMBER_PT_face_map"
    bl_label = "Face Map"
    bl_parent_id = Retargeting.bl_idname

    def draw(self, context: bpy.types.Context) -> None:
        column, settings = self.layout.column(align=True), context.scene.limber
        meshes = (
            [each.data for each in settings.target.children_recursive if each.type == "MESH"] if settings.target else []
        )
        owner = max(
            filter(None, (mesh.shape_keys for mesh in meshes)), key=lambda key: len(key.key_blocks), default=None
        )
        for index, mapped in enumerate(settings.shape_map):
            row = column.row(align=True)
            if owner:
                row.prop_search(mapped, "name", owner, "key_blocks", text="", results_are_suggestions=True)
            else:
                row.prop(mapped, "name", text="")
            row.prop(mapped, "shape", text="")
            row.prop(mapped, "weight", text="")
            row.operator("limber.remove_mapped_shape", text="", icon="X").index = index
        column.operator("limber.add_mapped_shape", icon="ADD")


class Actions(bpy.types.UIList):
    bl_idname = "LIMBER_UL_actions"

    def draw_item(
        self,
        context: bpy.types.Context,
        layout: bpy.types.UILayout,
        data: object,
        action: bpy.types.Action,
        icon: int,
        owner: object,
        name: str,
    ) -> None:
        layout.use_property_split = False
        row = layout.row(align=True)
        row.prop(action, "limber_export", text="")
        row.prop(action, "name", text="", emboss=False)

    def filter_items(self, context: bpy.types.Context, data: object, name: str) -> tuple[list[int], list[int]]:
        fitting = set(actions_for(character_in_hand(context)))
        return [self.bitflag_filter_item * (action in fitting) for action in bpy.data.actions], []


class Finish(_OnceThereIsMotion, bpy.types.Panel):
    bl_idname = "LIMBER_PT_files"
    bl_label = "Finish"
    bl_order = 3

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings, character = self.form(), context.scene.limber, character_in_hand(context)
        row = layout.row(align=True)
        row.operator("limber.add_polish", text="Polish Layer", icon="NLA_PUSHDOWN").armature = character.name
        row.operator("limber.reduce_keys", icon="IPO_BEZIER").armature = character.name
        layout.prop(settings, "engine")
        layout.prop(settings, "clips")
        if settings.clips == "CHOSEN":
            layout.template_list(Actions.bl_idname, "", bpy.data, "actions", settings, "active_action", rows=3)
        row = layout.row(align=True)
        for suffix, label, _ in CHARACTER_FORMATS:
            if settings.engine == "NONE" or suffix == ENGINES[settings.engine].suffix:
                text = f"Export {label}" if settings.engine == "NONE" else f"Export {character.name} as {label}"
                button = row.operator("limber.export", text=text, icon="EXPORT", translate=False)
                button.filename_ext, button.armature = suffix, character.name


class Sequence(SubPanel, bpy.types.Panel):
    bl_idname = "LIMBER_PT_sequence"
    bl_label = "Sequence"
    bl_parent_id = Finish.bl_idname

    def draw(self, context: bpy.types.Context) -> None:
        layout, frame = self.form(), context.scene.frame_current
        layout.prop(context.scene.limber, "blend")
        row = layout.row(align=True)
        row.operator("limber.append", text="Append at End")
        row.operator("limber.append", text=f"At Frame {frame}").frame = frame


class HandPoses(SubPanel, bpy.types.Panel):
    bl_idname = "LIMBER_PT_hand_poses"
    bl_label = "Hand Poses"
    bl_parent_id = Finish.bl_idname

    def draw(self, context: bpy.types.Context) -> None:
        for side in ("Left", "Right"):
            row = self.layout.row(align=True)
            row.label(text=side)
            for pose, label, _ in POSES:
                button = row.operator("limber.set_hand_pose", text=label)
                button.pose, button.side, button.armature = pose, side, character_in_hand(context).name


class ExportOptions(SubPanel, bpy.types.Panel):
    bl_idname = "LIMBER_PT_export_options"
    bl_label = "More Exports"
    bl_parent_id = Finish.bl_idname

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.form(), context.scene.limber
        if settings.clips == "PLAYED":
            optional(layout, settings, "use_export_range", "export_range")
        layout.prop(settings, "with_meshes")
        if settings.engine != "NONE":
            layout.prop(settings, "at_origin")
        if tracked := take_in_hand(context):
            layout.label(text=f"The take {tracked.name}", translate=False)
            row = layout.row(align=True)
            for suffix, label, _ in TAKE_FORMATS:
                button = row.operator("limber.export", text=label)
                button.filename_ext, button.armature = suffix, tracked.name


class Queue(SubPanel, bpy.types.Panel):
    bl_idname = "LIMBER_PT_queue"
    bl_label = "Queue"
    bl_order = 4

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.form(), context.scene.limber
        for name in ("queue_folder", "queue_output", "engine", "queue_loops"):
            layout.prop(settings, name)
        layout.operator("limber.run_queue", icon="SEQUENCE")


CLASSES = (Retargeting, RetargetOptions, BoneMap, FaceMap, Actions, Finish, Sequence, HandPoses, ExportOptions, Queue)
