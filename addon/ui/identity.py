"""Which take an armature holds, and which take a rig follows. Names play no part: users change and reuse them."""

import uuid

import bpy

from ..scene.action_tags import PERFORMANCE_KEY, SOURCE_KEY
from .inputs import present
from .take_properties import FILE_KEY, is_tracked


def new_identity() -> str:
    return uuid.uuid4().hex


@bpy.app.handlers.persistent
def tell_copies_apart(*_: object) -> None:
    """Give each duplicate of a tracked armature an identity of its own. The oldest keeps the one that rigs follow."""
    in_scenes = {item.data for item in bpy.data.objects if is_tracked(item) and present(item)}
    tracked = [data for data in bpy.data.armatures if FILE_KEY in data.limber_take and data.is_editable]
    taken = {""}
    for data in sorted(tracked, key=lambda data: (data not in in_scenes, data.session_uid)):
        if data.limber_take.identity in taken:
            data.limber_take.identity = new_identity()
        taken.add(data.limber_take.identity)


def take_in_hand(context: bpy.types.Context) -> bpy.types.Object:
    """The tracked armature that the user is working on: the active one, or the one that their character follows.

    None if there is none.
    """
    settings = context.scene.limber
    if is_tracked(context.object):
        return context.object
    for rig in filter(None, (context.object, settings.target)):
        if identity := _followed(rig, context.scene.frame_current):
            for item in context.scene.objects:
                if is_tracked(item) and item.data.limber_take.identity == identity:
                    return item
    return settings.source if is_tracked(present(settings.source)) else None


def character_in_hand(context: bpy.types.Context) -> bpy.types.Object:
    """The armature to finish and export: the panel's target, unless the user has selected another rig of their own."""
    settings, active = context.scene.limber, context.object
    armature = active if active and active.type == "ARMATURE" else None
    if armature and not is_tracked(armature) and armature != settings.source:
        return armature
    return present(settings.target) or armature or present(settings.source)


def frame_of(scene: bpy.types.Scene, armature: bpy.types.Object) -> int:
    """The frame of its take's action that a tracked armature shows now. A strip may have moved it in time."""
    now, animation, performance = scene.frame_current, armature.animation_data, armature.data.limber_take.performance
    if not animation or (animation.action and animation.action.get(PERFORMANCE_KEY) == performance):
        return int(now)
    for strip in (strip for track in reversed(animation.nla_tracks) if not track.mute for strip in track.strips):
        if (
            strip.action
            and strip.action.get(PERFORMANCE_KEY) == performance
            and strip.frame_start <= now <= strip.frame_end
        ):
            into = (now - strip.frame_start) / strip.scale
            return round(strip.action_frame_end - into if strip.use_reverse else strip.action_frame_start + into)
    return int(now)


def _followed(rig: bpy.types.Object, frame: int) -> str:
    """The identity of the take that a rig plays on this frame."""
    if not (animation := rig.animation_data):
        return ""
    strips = [strip for track in animation.nla_tracks if not track.mute for strip in track.strips]
    players = [*(strip for strip in strips if strip.frame_start <= frame), animation]
    return next((p.action[SOURCE_KEY] for p in reversed(players) if p.action and SOURCE_KEY in p.action), "")
