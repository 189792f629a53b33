"""Retargeting, as a list of passes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ....tracking_core.body.arkit import ARKIT_NAMES
from ....tracking_core.clips.acting import mirrored_curves
from ....tracking_core.clips.feet import Footfall, lock_feet
from ....tracking_core.clips.hands import Figure, fit_hands
from ....tracking_core.clips.join import eased_from, joined
from ....tracking_core.clips.loop import as_loop, best_cycle, make_loop
from ....tracking_core.clips.pose import Pose, excerpt, mirrored
from ....tracking_core.clips.travel import is_loop, off_treadmill
from ....tracking_core.errors import InputError
from ..action_tags import CLOSE_UP_KEY
from ..keying import Keys
from ..rig import Rig
from .acting import clip_of, key_acting, with_palms
from .controls import control_motions, key_and_check
from .fingers import hands_of
from .humanoid import Humanoid
from .options import BODY_PARTS, PARTS, Options
from .placing import placed, root_motion_of
from .plausibility import fault_in
from .recognise import bones_of, humanoid_of
from .rigify import is_rigify, key_rigify
from .roles import BoneMap, body_part_of
from .skin import figure_of, roles_of_bones
from .source import Source
from .transfer import grafted, spread_forearm_twist, transfer

Underlay = Callable[[np.ndarray], Pose]  # what the target does on some scene frames, without the new keys


@dataclass(frozen=True)
class Retargeted:
    """`options` are those asked for, with whatever was left open settled. `bones` is the target's map."""

    keys: Keys
    options: Options
    bones: BoneMap
    warnings: list[str]


def retarget(
    source: Source,
    rig: Rig,
    bones: BoneMap,
    fps: float,
    options: Options,
    under: Underlay,
    before: Pose | None,
    acted_before: Mapping[str, float],
) -> Retargeted:
    """Keys with which the target does what `source` does.

    It goes on from the two frames `before`, if any, and from the last values of its fingers' and face's curves.
    """
    bones = bones_of(rig, bones)
    character = humanoid_of(rig, bones)
    frames, performed, options = _clip_of(source, fps, _within_source(source, options))
    keys, hands = Keys(rig.object, frames), hands_of(rig, character) if source.curves else {}
    warnings = []
    if BODY_PARTS.keys() & options.parts:
        held = mirrored_curves(source.curves) if options.mirror else source.curves
        performed = with_palms(performed, character, hands, held, -1)
        pose = _body(frames, performed, source, rig, character, fps, options, under, before)
        warnings += key_body(keys, pose, rig, character, options)
    curves = clip_of(source.curves, frames - source.frames[0], options, acted_before)
    warnings += key_acting(rig, character, hands, keys, curves, options)
    if not (keys.channels or keys.beside):
        raise InputError(f"{rig.object.name!r} has nothing that the chosen parts of {source.name!r} could move")
    for each, found in ((source.rig, source.bones), (rig, bones)):
        if fault := fault_in(each, found):
            warnings.append(f"Check the Bone Map of {each.object.name!r}: {fault}")
    return Retargeted(keys, options, bones, warnings)


def _within_source(source: Source, options: Options) -> Options:
    """With only the parts that a close-up shows."""
    if CLOSE_UP_KEY not in source.rig.object.data:
        return options
    shown = {*PARTS} - {*BODY_PARTS} | ({"HEAD"} if ARKIT_NAMES[0] in source.curves else set())
    return replace(options, parts=[part for part in options.parts if part in shown])


def _body(
    frames: np.ndarray,
    performed: Pose,
    source: Source,
    rig: Rig,
    character: Humanoid,
    fps: float,
    options: Options,
    under: Underlay,
    before: Pose | None,
) -> Pose:
    """The character's pose, with its root."""
    pose = _fitted(performed, source, rig, character, fps, options)
    pose = placed(pose, performed, source.humanoid, rig, character, fps, options)
    before = before if len(frames) > 1 else None
    if before:
        pose = joined(before, pose, character, fps, options.blend)
    root = root_motion_of(pose, rig, character, fps, options)
    if before and root:
        root = eased_from(before["Root"], root, options.blend)
    if not options.whole_body:
        base = under(frames if options.start is None else frames - frames[0] + options.start)
        pose = grafted(pose, base, character, options.parts)
        root = root if "LEGS" in options.parts else base.get("Root")
        if options.fit_hands:
            pose = fit_hands(pose, figure_of(rig, character), pose, Figure(character, {}), fps)
    return pose | ({"Root": root} if root else {})


def _clip_of(source: Source, fps: float, options: Options) -> tuple[np.ndarray, Pose, Options]:
    """The frames that are used, and the performer's motion on them."""
    frames, performer = source.frames, source.humanoid
    pose = {role: part for role, part in source.pose.items() if role != "Root"}
    if not options.parts:
        raise InputError("choose at least one body part")
    if options.trim:
        kept = np.flatnonzero((frames >= options.trim[0]) & (frames <= options.trim[1]))
        if len(kept) < 2:
            span = "frames {} to {}".format(*options.trim)
            raise InputError(f"{source.name!r} has no motion in {span}; it runs from {frames[0]} to {frames[-1]}")
        frames, pose = frames[kept], excerpt(pose, kept)
    if options.mirror:
        pose = mirrored(pose)
    if options.treadmill:
        pose = off_treadmill(transfer(pose, performer, performer), performer, fps)
    if options.loop:
        cycle = options.cycle or frames[list(best_cycle(pose, performer, fps))].tolist()
        first, last = np.searchsorted(frames, cycle).clip(0, len(frames) - 1)
        pose = make_loop(transfer(pose, performer, performer), performer, fps, (first, last))
        frames, options = frames[first : last + 1], replace(options, cycle=cycle)
    return frames, pose, options


def _fitted(performed: Pose, source: Source, rig: Rig, character: Humanoid, fps: float, options: Options) -> Pose:
    """The same motion on the character, with its soles on the floor and its hands out of its body."""
    figure = figure_of(rig, character) if options.foot_lock or options.fit_hands else Figure(character, {})
    with_skin = options.fit_hands and figure.has_hands and source.rests
    performer = figure_of(source.rig, source.humanoid) if with_skin else Figure(source.humanoid, {})

    def fit(performed: Pose) -> Pose:
        pose = transfer(performed, source.humanoid, character, rig.distortion)
        if options.foot_lock:
            pose = lock_feet(pose, character, Footfall.of(performed, source.humanoid, fps), fps, figure.soles)
        return fit_hands(pose, figure, performed, performer, fps) if options.fit_hands else pose

    return as_loop(fit, performed, character, fps) if is_loop(performed) else fit(performed)


def key_body(keys: Keys, pose: Pose, rig: Rig, character: Humanoid, options: Options, checks: bool = True) -> list[str]:
    """Returns warnings. It `checks` a rig with constraints by playing the keys, which is too slow for a live pose."""
    motions, warnings = character.motions_for(pose), []
    if is_rigify(rig):
        roles = key_rigify(rig, character, pose, keys, motions)
    else:
        controls, roles = control_motions(rig, character, motions)
        motions |= controls | spread_forearm_twist(rig, character, pose)
        if checks:
            warnings = key_and_check(rig, character, keys, motions)
        else:
            rig.key_motions(keys, motions)
    if not options.whole_body:
        roles = roles_of_bones(rig, character) | roles
        chosen = {name for name, role in roles.items() if body_part_of(role) in options.parts}
        if is_rigify(rig) and "SPINE" in options.parts:  # Its spine and its hips hang from one control.
            chosen |= {"torso", "spine_fk"}
        keys.channels = {path: channels for path, channels in keys.channels.items() if channels.bone in chosen}
    return warnings
