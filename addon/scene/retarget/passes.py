"""Retargeting, as a list of passes."""

from dataclasses import dataclass

import bpy

from ..keying import Keys
from ..rig import BoneMotion, Rig
from .foot_lock import lock_feet
from .options import Options
from .recognise import bones_of, humanoid_of
from .rigify import is_rigify, key_rigify
from .roles import BoneMap
from .source import Source
from .transfer import mirrored, shifted, spread_forearm_twist, transfer, travel_of


@dataclass(frozen=True)
class Retargeted:
    """`options` are those asked for, with whatever was left open settled. `bones` is the target's map."""

    keys: Keys
    options: Options
    bones: BoneMap
    warnings: list[str]


def retarget(source: Source, target_rig: Rig, bones: BoneMap | None, fps: float, options: Options) -> Retargeted:
    """Keys with which the target does what `source` does. A bone map left out is recognised."""
    frames, target, source_pose, performer = source.frames, target_rig.object, source.pose, source.humanoid
    bones = bones_of(target_rig, bones)
    character = humanoid_of(target_rig, bones)
    if options.mirror:
        source_pose = mirrored(source_pose)
    pose = transfer(source_pose, performer, character, target_rig.distortion)
    if options.foot_lock:
        pose = lock_feet(pose, character, source_pose, performer, fps)
    travel = travel_of(pose, fps)
    if options.root_motion == "IN_PLACE":
        pose = shifted(pose, target_rig.base[:3, 3] * [1, 1, 0] - travel)

    motions = character.motions_for(pose)
    if options.root_motion == "ROOT" and (root := character.bones.get("Root")):
        resting = target_rig.at_rest(root, len(frames))
        motions[root] = BoneMotion(resting.turn, travel + resting.head * [0, 0, 1])
    keys = Keys(target, frames)
    if is_rigify(target_rig):
        key_rigify(target_rig, character, pose, keys, motions)
    else:
        target_rig.key_motions(keys, motions | spread_forearm_twist(target_rig, character, pose))
    return Retargeted(keys, options, bones, [] if is_rigify(target_rig) else _overridden(target, list(motions)))


def _overridden(target: bpy.types.Object, names: list[str]) -> list[str]:
    held = [name for name in names if any(c.enabled and c.influence > 0 for c in target.pose.bones[name].constraints)]
    return [f"Constraints override the new keys on {', '.join(held)}"] if held else []
