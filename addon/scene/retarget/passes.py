"""Retargeting, as a list of passes."""

from collections.abc import Sequence
from dataclasses import dataclass

import bpy
import numpy as np

from ....tracking_core.errors import InputError
from ..keying import Keys, curves_of
from ..rig import BoneMotion, Rig
from .foot_lock import lock_feet
from .recognise import humanoid_of
from .rigify import is_rigify, key_rigify
from .roles import BoneMap
from .transfer import mirrored, shifted, spread_forearm_twist, transfer, travel_of


@dataclass(frozen=True)
class Options:
    """`root_motion` is HIPS, ROOT (which falls to the hips on a rig with no root bone) or IN_PLACE.

    With a `target_matrix` (16 values, by rows), the keys are those that the target would get if it stood there.
    """

    root_motion: str = "HIPS"
    mirror: bool = False
    foot_lock: bool = True
    target_matrix: Sequence[float] | None = None


def retarget(
    source: bpy.types.Object,
    target: bpy.types.Object,
    fps: float,
    options: Options,
    source_bones: BoneMap | None = None,
    target_bones: BoneMap | None = None,
) -> tuple[Keys, list[str]]:
    """Keys with which `target` does what `source` does. A bone map left out is recognised.

    Returns:
        The keys, and warnings for the user.
    """
    frames = _frames_of(source, target)
    source_rig = Rig(source)
    target_rig = Rig(target, None if options.target_matrix is None else np.reshape(options.target_matrix, (4, 4)))
    performer, character = humanoid_of(source_rig, source_bones), humanoid_of(target_rig, target_bones)

    source_pose = performer.pose_from(source_rig.sample(list(performer.bones.values()), frames))
    if options.mirror:
        source_pose = mirrored(source_pose)
    pose = transfer(source_pose, performer, character, target_rig.distortion)
    if options.foot_lock:
        pose = lock_feet(pose, character, source_pose, performer, fps)
    travel = travel_of(pose, fps)
    if options.root_motion == "IN_PLACE":
        pose = shifted(pose, target_rig.placement[:3, 3] * [1, 1, 0] - travel)

    motions = character.motions_for(pose)
    if options.root_motion == "ROOT" and (root := character.bones.get("Root")):
        resting = target_rig.at_rest(root, len(frames))
        motions[root] = BoneMotion(resting.turn, travel + resting.head * [0, 0, 1])
    keys = Keys(target, frames)
    if is_rigify(target_rig):
        key_rigify(target_rig, character, pose, keys, motions)
    else:
        target_rig.key_motions(keys, motions | spread_forearm_twist(target_rig, character, pose))
    return keys, [] if is_rigify(target_rig) else _overridden(target, list(motions))


def _frames_of(source: bpy.types.Object, target: bpy.types.Object) -> np.ndarray:
    if source == target:
        raise InputError("the source and the target are the same armature")
    if not target.is_editable:
        raise InputError(f"{target.name!r} is linked from another file; make a library override of it first")
    if not curves_of(source):
        raise InputError(f"{source.name!r} has no action to retarget")
    first, last = source.animation_data.action.frame_range
    return np.arange(round(first), round(last) + 1)


def _overridden(target: bpy.types.Object, names: list[str]) -> list[str]:
    held = [name for name in names if any(c.enabled and c.influence > 0 for c in target.pose.bones[name].constraints)]
    return [f"Constraints override the new keys on {', '.join(held)}"] if held else []
