"""Giving actions to objects, and revising them. Limber changes only what it made and the user has not touched."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeAlias

import bpy
import numpy as np

from ...tracking_core.errors import InputError
from .action_tags import SEAL
from .keying import Keys, all_curves

Player: TypeAlias = bpy.types.AnimData | bpy.types.NlaStrip  # Both have an `action` and an `action_slot`.

_PLAIN = {"action_influence": 1.0, "action_blend_type": "REPLACE"}


def animation_of(owner: bpy.types.ID) -> bpy.types.AnimData:
    """The owner's animation, ready to be changed."""
    animation = owner.animation_data_create()
    if animation.use_tweak_mode:
        raise InputError(f"{owner.name!r} has an NLA strip open for editing; leave Tweak Mode first")
    return animation


def play(player: Player, action: bpy.types.Action, slot: str = "") -> None:
    """Set the action, with the slot of this identifier, or else Blender's choice, or else the first.

    Shape keys have the slot of their own name.
    """
    player.action, owner = action, player.id_data
    slot = slot or f"KE{owner.name}" * (owner.id_type == "KEY")
    player.action_slot = action.slots.get(slot) or player.action_slot or next(iter(action.slots), None)


def assign_action(owner: bpy.types.ID, action: bpy.types.Action) -> list[str]:
    """Make `action` the active one, in full. The one it replaces gets a fake user, so that saving the file keeps it.

    Returns:
        A line for each setting that would have hidden or weakened it.
    """
    animation, changes = animation_of(owner), []
    if animation.action and animation.action.is_editable:
        animation.action.use_fake_user = True
    play(animation, action)
    if animation.action_influence < 1:
        changes.append(f"The action's Influence on {owner.name!r} was {animation.action_influence:.2g}; it is now 1")
    if animation.action_blend_type != "REPLACE":
        was = animation.action_blend_type.title()
        changes.append(f"The action's Blending on {owner.name!r} was {was}; it is now Replace")
    for name, value in _PLAIN.items():
        setattr(animation, name, value)
    return changes + end_solo(owner)


def end_solo(owner: bpy.types.ID) -> list[str]:
    soloed = [track for track in owner.animation_data.nla_tracks if track.is_solo]
    for track in soloed:
        track.is_solo = False
    return [f"Solo was turned off on the NLA track {track.name!r} of {owner.name!r}" for track in soloed]


@contextmanager
def changed(struct: bpy.types.bpy_struct, **values: object) -> Iterator[None]:
    """For the length of a block, these properties have these values."""
    before = {name: getattr(struct, name) for name in values}
    try:
        for name, value in values.items():
            setattr(struct, name, value)
        yield
    finally:
        for name, value in before.items():
            setattr(struct, name, value)


@contextmanager
def playing_alone(owner: bpy.types.ID, action: bpy.types.Action) -> Iterator[None]:
    """For the length of a block, `owner` plays this action and no NLA track."""
    animation = animation_of(owner)
    slots = [player.action_slot for player in players_of(owner) if player.action == action and player.action_slot]
    active, slot = animation.action, animation.action_slot
    with changed(animation, use_nla=False, action_extrapolation="HOLD", **_PLAIN):
        try:
            play(animation, action, slots[0].identifier if slots else "")
            yield
        finally:
            animation.action = active
            if active:
                animation.action_slot = slot


def players_of(owner: bpy.types.ID) -> list[Player]:
    """Wherever `owner` uses an action: its NLA strips from the bottom track up, and then its active action."""

    def within(strips: Sequence[bpy.types.NlaStrip]) -> list[bpy.types.NlaStrip]:
        return [inner for strip in strips for inner in (within(strip.strips) if strip.type == "META" else [strip])]

    animation = owner.animation_data
    if animation is None:
        return []
    strips = [strip for track in animation.nla_tracks for strip in within(track.strips)]
    return [player for player in (*strips, animation) if player.action]


def repeat_for_ever(action: bpy.types.Action) -> None:
    """Mark a loop as one, and have it play on beyond its ends, travelling as it goes."""
    action.frame_range, action.use_cyclic = action.curve_frame_range, True
    for curve in all_curves(action):
        cycles = curve.modifiers.new("CYCLES")
        if curve.data_path.endswith("location"):
            cycles.mode_before = cycles.mode_after = "REPEAT_OFFSET"


def seal(action: bpy.types.Action) -> bpy.types.Action:
    """Note the action as Limber's own work, as it is now."""
    action[SEAL] = _digest(action)
    return action


def revise(action: bpy.types.Action, keys: Keys, owners: Sequence[bpy.types.ID]) -> tuple[bpy.types.Action, list[str]]:
    """Have `owners` play `keys` wherever they play `action`. Those after the first may be their shape keys.

    If the user has touched the action, or something else plays it, it is kept as it is, and they get a revised copy.

    Returns:
        The action that they now play, and a line for the user if edits stay behind in the old one.
    """
    players = [player for owner in owners for player in players_of(owner) if player.action == action]
    slot, touched, notes = players[0].action_slot, action.get(SEAL) != _digest(action), []
    identifier = slot.identifier if slot else action.slots[0].identifier
    if touched or not action.is_editable or action.users - action.use_fake_user > len(players):
        for player in players:
            animation_of(player.id_data)
        old, action = action, action.copy()
        action.asset_clear()
        action.use_fake_user = False
        for player in players:
            play(player, action, player.action_slot.identifier if player.action_slot else identifier)
        if touched and old.is_editable:
            old.use_fake_user = True
            notes = [f"{old.name!r} is kept as you left it; the new motion is in {action.name!r}"]
    keys.write(action, action.slots[identifier])
    return seal(action), notes


def _digest(action: bpy.types.Action) -> str:
    """Of all that a user can change in an action, but for names, and what is only selected or folded away."""
    digest = hashlib.sha1(usedforsecurity=False)
    markers = [(marker.name, marker.frame) for marker in action.pose_markers]
    own_range = action.use_frame_range and action.frame_range[:]
    digest.update(repr((markers, own_range, action.use_cyclic, bool(action.asset_data))).encode())
    for curve in all_curves(action):
        muted = curve.mute or bool(curve.group and curve.group.mute)
        digest.update(repr((muted, curve.lock, curve.extrapolation, len(curve.modifiers))).encode())
        for name, kind in (("co", "2f4"), ("interpolation", "i4"), ("type", "i4")):
            values = np.empty(len(curve.keyframe_points), kind)
            curve.keyframe_points.foreach_get(name, values.ravel())
            digest.update(values.tobytes())
    return digest.hexdigest()
