"""Operators that correct a tracked armature, and solve it again."""

from pathlib import Path

import bpy
from bpy.props import EnumProperty, IntProperty
from bpy_extras import view3d_utils
from mathutils import Vector

from ...tracking_core.corrections import Correction
from ...tracking_core.errors import InputError
from ..capture.tasks.steps import in_worker
from . import overlay
from .background import Background, Steps, outside_edit_modes
from .correction_rows import add_correction, add_pose
from .identity import frame_of, take_in_hand
from .inputs import present
from .state import reporting
from .take_properties import FILE_KEY, is_correctable

STRETCHES = [
    ("swap legs", "Swap Legs", "The left and right legs are mixed up"),
    ("swap arms", "Swap Arms", "The left and right arms are mixed up"),
    ("swap body", "Swap Whole Body", "Left and right, and so front and back, are mixed up"),
    ("plant Left", "Plant Left Foot", "The left foot stays put"),
    ("plant Right", "Plant Right Foot", "The right foot stays put"),
    ("free Left", "Free Left Foot", "The left foot may move"),
    ("free Right", "Free Right Foot", "The right foot may move"),
]
_GRAB_PIXELS = 40


class _OnTracked:
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Select a tracked 3D armature, with its bones' names unchanged")  # type: ignore[attr-defined]
        return is_correctable(take_in_hand(context)) and context.mode != "EDIT_ARMATURE"


class PinPose(_OnTracked, bpy.types.Operator):
    """Hold the selected bones of the tracked armature as you have posed them on this frame"""

    bl_idname = "limber.pin_pose"
    bl_label = "Pin Pose"

    @reporting
    def execute(self, context: bpy.types.Context) -> set[str]:
        from .pins import pose_pins

        armature = take_in_hand(context)
        stored, selected = armature.data.limber_take, context.selected_pose_bones or ()
        bones = [bone for bone in selected if bone.id_data == armature and bone.name in stored.bones]
        if not bones:
            raise InputError(f"Pose the bones of {armature.name!r} to pin in Pose Mode, and select them")
        add_pose(
            stored, [pin for bone in bones for pin in pose_pins(armature, frame_of(context.scene, armature), bone)]
        )
        return {"FINISHED"}


class DragJoint(_OnTracked, bpy.types.Operator):
    """Drag a joint to where it belongs on this frame. Through the take's camera, its depth is left to the solver"""

    bl_idname = "limber.drag_joint"
    bl_label = "Drag Joint"

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self._region = next(region for region in context.area.regions if region.type == "WINDOW")
        self._bone = ""
        context.window.cursor_modal_set("CROSSHAIR")
        context.workspace.status_text_set("Drag a joint with the left mouse button. Esc cancels")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        region, armature = self._region, take_in_hand(context)
        mouse = Vector((event.mouse_x - region.x, event.mouse_y - region.y))
        if event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        if event.type in ("MIDDLEMOUSE", "WHEELUPMOUSE", "WHEELDOWNMOUSE"):
            return {"PASS_THROUGH"}
        if event.type == "LEFTMOUSE" and event.value == "PRESS":
            self._bone = self._nearest_joint(armature, mouse)
        if not self._bone:
            return {"RUNNING_MODAL"}
        joint = armature.matrix_world @ armature.pose.bones[self._bone].head
        point = view3d_utils.region_2d_to_location_3d(region, region.data, mouse, joint)
        overlay.dragged[:] = joint, point
        region.tag_redraw()
        if event.type != "LEFTMOUSE" or event.value != "RELEASE":
            return {"RUNNING_MODAL"}
        self.cancel(context)
        self._point = armature.matrix_world.inverted() @ point
        return self._pin(context)

    def cancel(self, context: bpy.types.Context) -> None:
        overlay.dragged.clear()
        context.window.cursor_modal_restore()
        context.workspace.status_text_set(None)
        context.area.tag_redraw()

    def _nearest_joint(self, armature: bpy.types.Object, mouse: Vector) -> str:
        region, distances = self._region, {"": _GRAB_PIXELS * bpy.context.preferences.system.ui_scale}
        for bone in (armature.pose.bones[row.name] for row in armature.data.limber_take.bones):
            if shown := view3d_utils.location_3d_to_region_2d(region, region.data, armature.matrix_world @ bone.head):
                distances[bone.name] = (shown - mouse).length
        return min(distances, key=distances.__getitem__)

    @reporting
    def _pin(self, context: bpy.types.Context) -> set[str]:
        from .pins import drag_pin, place_pin

        armature = take_in_hand(context)
        stored = armature.data.limber_take
        view = stored.view_of(context.space_data.camera) if self._region.data.view_perspective == "CAMERA" else None
        where = armature, frame_of(context.scene, armature), self._bone, self._point
        add_correction(stored, place_pin(*where) if view is None else drag_pin(*where, view))
        return {"FINISHED"}


class UseHypothesis(_OnTracked, bpy.types.Operator):
    """Take the highlighted hypothesis as the right pose for this frame"""

    bl_idname = "limber.use_hypothesis"
    bl_label = "Use"

    @reporting
    def execute(self, context: bpy.types.Context) -> set[str]:
        from .stored_takes import hypothesis_count

        armature, number = take_in_hand(context), context.scene.limber.hypothesis
        stored = armature.data.limber_take
        frame = stored.take_frame(frame_of(context.scene, armature))
        if number > (kept := hypothesis_count(armature, frame_of(context.scene, armature))):
            raise InputError(f"This frame has no hypothesis {number}; the tracker kept {kept}")
        add_correction(stored, Correction("hypothesis", frame, frame, values=(number - 1,)))
        return {"FINISHED"}


class MarkStretch(_OnTracked, bpy.types.Operator):
    """Swap left and right, or plant or free a foot, over the preview range or else the next half second"""

    bl_idname = "limber.mark_stretch"
    bl_label = "Mark Frames"
    bl_property = "mark"

    mark: EnumProperty(name="Mark", items=STRETCHES)
    first: IntProperty(name="First Frame")
    last: IntProperty(name="Last Frame")

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        scene = context.scene
        self.first, self.last = scene.frame_current, scene.frame_current + scene.render.fps // 2
        if scene.use_preview_range:
            self.first, self.last = scene.frame_preview_start, scene.frame_preview_end
        return self.execute(context)

    def execute(self, context: bpy.types.Context) -> set[str]:

        stored, (kind, target) = take_in_hand(context).data.limber_take, self.mark.split()
        first, last = sorted(map(stored.take_frame, (self.first, self.last)))
        add_correction(stored, Correction(kind, first, last, target))
        return {"FINISHED"}


class RemoveCorrection(_OnTracked, bpy.types.Operator):
    """Take this correction back. Solve Again then undoes its effect"""

    bl_idname = "limber.remove_correction"
    bl_label = "Remove Correction"

    index: IntProperty()

    def execute(self, context: bpy.types.Context) -> set[str]:
        take_in_hand(context).data.limber_take.corrections.remove(self.index)
        return {"FINISHED"}


class SolveAgain(Background, bpy.types.Operator):
    """Apply the corrections to the frames near them, and a changed smoothness or foot lock to the whole take"""

    bl_idname = "limber.solve_again"
    bl_label = "Solve Again"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return super().poll(context) and is_correctable(take_in_hand(context))

    def steps(self, scratch: Path) -> Steps:
        from .stored_takes import revision_of

        armature, before, after = take_in_hand(bpy.context), scratch / "before", scratch / "after"
        before.write_bytes(armature.data.limber_take[FILE_KEY])
        name, number, content = armature.name, armature.session_uid, armature.data.limber_take.name
        yield from in_worker(revision_of(armature, str(before)), after)
        yield from outside_edit_modes()
        from .opening import update_take

        armature = next((item for item in bpy.data.objects if item.session_uid == number), None)
        if armature is None or not is_correctable(present(armature)) or armature.data.limber_take.name != content:
            raise InputError(f"{name!r} was removed or changed while it was being solved")
        update_take(armature, after)


CLASSES = (PinPose, DragJoint, UseHypothesis, MarkStretch, RemoveCorrection, SolveAgain)
