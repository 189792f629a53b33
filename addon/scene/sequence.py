"""An object's NLA tracks: clips one after another, and a layer of polish over them."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import bpy

from ...tracking_core.errors import InputError
from .action_tags import POLISH_KEY, SOURCE_KEY
from .actions import Player, animation_of, assign_action, changed, end_solo, play
from .keying import curves_in, curves_of


def heard_strips(owner: bpy.types.ID) -> list[bpy.types.NlaStrip]:
    """The strips that play, from the bottom track up."""
    animation = owner.animation_data
    tracks = list(animation.nla_tracks) if animation and animation.use_nla else []
    tracks = [track for track in tracks if track.is_solo] or [track for track in tracks if not track.mute]
    return [strip for track in tracks for strip in track.strips if not strip.mute]


def plays_one_action(owner: bpy.types.ID) -> bool:
    """Whether the active action is all that shows: it overrides whatever strips there are."""
    animation, paths = owner.animation_data, {curve.data_path for curve in curves_of(owner)}
    if not paths or any(track.is_solo for track in animation.nla_tracks):
        return False
    strips = heard_strips(owner)
    below = {curve.data_path for strip in strips for curve in curves_in(strip.action, strip.action_slot)}
    return not strips or (
        animation.action_blend_type == "REPLACE" and animation.action_influence == 1 and below <= paths
    )


def played_frames(owner: bpy.types.ID) -> tuple[int, int] | None:
    """The first and last frame of the animation that plays; None if there is none."""
    ranges = [] if plays_one_action(owner) else [_frames_of(strip) for strip in heard_strips(owner)]
    if curves_of(owner) and not (ranges and has_polish(owner)):
        ranges.append(owner.animation_data.action.frame_range)
    return (round(min(first for first, _ in ranges)), round(max(last for _, last in ranges))) if ranges else None


def played_name(owner: bpy.types.ID) -> str:
    """The name of the one action that plays, polish aside, or else a name for the whole sequence."""
    if plays_one_action(owner):
        return str(owner.animation_data.action.name)
    actions = {player.action for player in (*heard_strips(owner), owner.animation_data) if player.action}
    names = [action.name for action in actions if POLISH_KEY not in action]
    return str(names[0]) if len(names) == 1 else f"{owner.name} sequence"


def has_polish(owner: bpy.types.ID) -> bool:
    return bool(owner.animation_data and owner.animation_data.action and POLISH_KEY in owner.animation_data.action)


def add_strips(owner: bpy.types.ID, clips: Sequence[tuple[bpy.types.Action, float]]) -> list[bpy.types.NlaStrip]:
    """Put actions, each at its frame, on a new track that is over the other clips and under any polish."""
    tracks = animation_of(owner).nla_tracks
    below = [track for track in tracks if not _is_layer(track)]
    track = tracks.new(prev=below[-1]) if below else tracks.new()
    track.name = clips[0][0].name
    first = not heard_strips(owner)
    strips: list[bpy.types.NlaStrip] = []
    for action, frame in clips:
        strip = _new_strip(track, action, frame)
        strip.extrapolation = "HOLD" if first and not strips else "HOLD_FORWARD"
        strips.append(strip)
    return strips


def _new_strip(track: bpy.types.NlaTrack, action: bpy.types.Action, frame: float) -> bpy.types.NlaStrip:
    """A loop that stays on its own frames goes on playing over all of the scene's."""
    strip, (first, last), scene = (
        track.strips.new(action.name, int(frame), action),
        action.frame_range,
        bpy.context.scene,
    )
    strip.frame_start_ui, strip.name = frame, action.name
    play(strip, action)
    if loops(action) and frame == first:
        strip.use_sync_length = False
        strip.action_frame_start, strip.action_frame_end = min(first, scene.frame_start), max(last, scene.frame_end)
        strip.frame_start_ui = strip.action_frame_start
    return strip


def loops(action: bpy.types.Action) -> bool:
    return bool(action and action.use_frame_range and action.use_cyclic)


def _frames_of(strip: bpy.types.NlaStrip) -> tuple[float, float]:
    """For a loop that runs on beyond its own ends, one cycle."""
    if not (loops(strip.action) and strip.scale == strip.repeat == 1):
        return strip.frame_start, strip.frame_end
    first, last = (frame + strip.frame_start - strip.action_frame_start for frame in strip.action.frame_range)
    return max(first, strip.frame_start), min(last, strip.frame_end)


def put_on(owner: bpy.types.ID, action: bpy.types.Action, whole: bool, start: int | None, fade: int) -> list[str]:
    """Have a retargeted action play. Returns warnings.

    With a `start`, it is a strip from there. Otherwise it is the active action, over the old one if it is not `whole`;
    but polish stays on top if it was made for the same take.
    """
    strips, frame = heard_strips(owner), action.frame_range[0]
    redone = len(strips) == 1 and strips[0].action and strips[0].action.get(SOURCE_KEY, 0) == action.get(SOURCE_KEY)
    if start is None and not (has_polish(owner) and (redone or not whole)):
        return ([] if whole else push_down(owner)) + assign_action(owner, action)
    warnings = push_down(owner)
    if start is None and whole:
        strips[0].mute, frame = True, frame + strips[0].frame_start - strips[0].action_frame_start
    (strip,) = add_strips(owner, [(action, frame if start is None else start)])
    strip.blend_in = min(fade, strip.frame_end - strip.frame_start)
    return warnings


def lay_over(owner: bpy.types.ID, action: bpy.types.Action, fade: int) -> list[str]:
    """Have an action play over all clips on its own frames alone, fading in and out. Returns warnings."""
    warnings = push_down(owner)
    (strip,) = add_strips(owner, [(action, action.frame_range[0])])
    strip.extrapolation, strip.blend_in, strip.blend_out = "NOTHING", fade, fade
    return warnings


def push_down(owner: bpy.types.ID) -> list[str]:
    """Move the active action to a strip that plays the same, unless it is polish. Returns warnings."""
    animation = animation_of(owner)
    warnings, animation.use_nla = end_solo(owner), True
    if has_polish(owner) or not (action := animation.action):
        return warnings
    if curves_of(owner):
        track = animation.nla_tracks.new()
        strip, track.name = _new_strip(track, action, action.frame_range[0]), action.name
        play(strip, action, animation.action_slot.identifier)
        strip.blend_type, strip.extrapolation = animation.action_blend_type, animation.action_extrapolation
        if animation.action_influence < 1:
            strip.influence, strip.use_animated_influence = animation.action_influence, True
    animation.action, animation.action_blend_type, animation.action_influence = None, "REPLACE", 1
    return warnings


def set_aside(owner: bpy.types.ID) -> list[str]:
    """Let strips play: the active action is unassigned, and kept with a fake user. Returns warnings."""
    animation = animation_of(owner)
    if animation.action:
        animation.action.use_fake_user, animation.action = True, None
    return push_down(owner)


def add_polish(owner: bpy.types.ID) -> list[str]:
    """Push the animation down, and start an empty action whose keys add to it. Returns warnings."""
    if has_polish(owner):
        raise InputError(f"{owner.name!r} already has a polish layer; key your changes as usual")
    if not played_frames(owner):
        raise InputError(f"{owner.name!r} has no animation to polish")
    warnings, action = push_down(owner), bpy.data.actions.new(f"{owner.name} polish")
    action[POLISH_KEY] = True
    action.slots.new(owner.id_type, owner.name)
    play(owner.animation_data, action)
    owner.animation_data.action_blend_type, owner.animation_data.action_extrapolation = "COMBINE", "HOLD"
    return warnings


@contextmanager
def playing_below(owner: bpy.types.ID, player: Player) -> Iterator[None]:
    """For the length of a block, only what lies under `player` plays; with None, all but the layers that add on top."""
    animation = animation_of(owner)
    tracks, strip = list(animation.nla_tracks), None if player == animation else player
    index = next((k for k, track in enumerate(tracks) if strip in track.strips.values()), len(tracks))
    while player is None and index and _is_layer(tracks[index - 1]):
        index -= 1
    with ExitStack() as stack:
        for above in [*tracks[index + 1 :], strip or tracks[index]] if index < len(tracks) else []:
            stack.enter_context(changed(above, mute=True))
        if player or has_polish(owner):
            stack.enter_context(changed(animation, action_influence=0))
        yield


def _is_layer(track: bpy.types.NlaTrack) -> bool:
    return any(strip.blend_type != "REPLACE" for strip in track.strips)
