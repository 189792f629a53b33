"""The sub-panel for looking over a take and correcting it."""

import bpy

from .identity import frame_of, take_in_hand
from .panels import SubPanel, paragraph
from .take_properties import doubts_in_words, is_correctable, is_tracked
from .versions import LATER, is_later

_WORDS = {
    "pose": "Pin Pose",
    "place": "Pin {}",
    "drag": "Drag {}",
    "turn": "Turn {}",
    "swap": "Swap {}",
    "plant": "Plant {}",
    "free": "Free {}",
}


def _why_not(item: bpy.types.Object) -> str:
    """Why the active object, which may be None, cannot be corrected."""
    if not is_tracked(item):
        return "Select a tracked armature"
    if is_later(item.data.limber_take):
        return f"This take {LATER}"
    if item.data.library or item.data.override_library:
        return "This take belongs to another file; correct it there"
    return "Its bones were renamed or removed" if item.data.limber_take.bones else "The 2D figure cannot be corrected"


class Doubts(bpy.types.UIList):
    bl_idname = "LIMBER_UL_doubts"

    def draw_item(
        self,
        context: bpy.types.Context,
        layout: bpy.types.UILayout,
        take: object,
        doubt: bpy.types.PropertyGroup,
        icon: int,
        owner: object,
        name: str,
    ) -> None:
        row = layout.split(factor=0.35)
        row.label(text=f"{doubt.first}–{doubt.last}")
        row.label(text=doubt.name)


class Corrections(bpy.types.UIList):
    bl_idname = "LIMBER_UL_corrections"

    def draw_item(
        self,
        context: bpy.types.Context,
        layout: bpy.types.UILayout,
        take: object,
        correction: bpy.types.PropertyGroup,
        icon: int,
        owner: object,
        name: str,
        index: int,
    ) -> None:
        split = layout.split(factor=0.52)
        split.label(
            text=_WORDS.get(correction.kind, f"Hypothesis {correction.values[0] + 1:g}").format(correction.target)
        )
        row = split.row(align=True)
        if correction.value_count or correction.pins:
            row.label(text=str(correction.first_frame))
        else:
            row.prop(correction, "first_frame", text="")
            row.prop(correction, "last_frame", text="")
        row.operator("limber.remove_correction", text="", icon="X", emboss=False).index = index


class Review(SubPanel, bpy.types.Panel):
    bl_idname = "LIMBER_PT_review"
    bl_label = "Review and Correct"
    bl_order = 1

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return take_in_hand(context) is not None

    def draw_header_preset(self, context: bpy.types.Context) -> None:
        """The count shows even while the panel is closed."""
        if count := len(take_in_hand(context).data.limber_take.doubts):
            self.layout.label(text=f"{count} doubtful  ", icon="ERROR")

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, context.scene.limber
        armature = take_in_hand(context)
        if not is_correctable(armature):
            paragraph(layout, context, _why_not(armature), "INFO")
            return
        take = armature.data.limber_take
        layout.label(text=f"{armature.name}: {doubts_in_words(len(take.doubts))}", translate=False)
        if take.doubts:
            layout.template_list(Doubts.bl_idname, "", take, "doubts", take, "active_doubt", rows=2)
        row = layout.row(align=True)
        for name in ("show_contacts", "show_keypoints", "show_hypotheses"):
            row.prop(settings, name, toggle=True)
        if settings.show_hypotheses:
            from .stored_takes import hypothesis_count

            row = layout.split(factor=0.75, align=True)
            count = hypothesis_count(armature, frame_of(context.scene, armature))
            row.prop(settings, "hypothesis", text=f"Number ({count} kept)")
            row.operator("limber.use_hypothesis")

        column = layout.column(align=True)
        row = column.row(align=True)
        row.operator("limber.drag_joint", icon="VIEW_PAN")
        row.operator("limber.pin_pose", icon="PINNED")
        column.operator_menu_enum("limber.mark_stretch", "mark")
        if take.corrections:
            layout.template_list(Corrections.bl_idname, "", take, "corrections", take, "active_correction", rows=2)
        column = layout.column(align=True)
        column.prop(take, "smoothness")
        column.prop(take, "foot_lock")
        layout.operator("limber.solve_again", icon="FILE_REFRESH")


CLASSES = (Doubts, Corrections, Review)
