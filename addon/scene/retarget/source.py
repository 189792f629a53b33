"""Reading the motion of any animated humanoid."""

from dataclasses import dataclass

import bpy
import numpy as np

from ....tracking_core.errors import InputError
from ..placement import Anchor
from ..rig import Rig
from ..sequence import played_frames, played_name
from ..timeline import stage_for
from .humanoid import Humanoid, Pose
from .recognise import bones_of, humanoid_of
from .roles import BoneMap


@dataclass(frozen=True)
class Source:
    name: str  # of its animation
    rig: Rig
    humanoid: Humanoid
    frames: np.ndarray  # (T,)
    pose: Pose
    anchor: Anchor


def read_source(armature: bpy.types.Object, bones: BoneMap, anchor: Anchor | None = None) -> Source:
    """What the armature plays, where it stands; or where it stood when the `anchor` was taken."""
    span = played_frames(armature)
    if span is None:
        raise InputError(f"{armature.name!r} has no action to retarget")
    frames, bones = np.arange(span[0], span[1] + 1), bones_of(Rig(armature), bones)
    anchor = anchor or Anchor.of(armature, bones, _frame_if_moving(armature, frames))
    rig = anchor.rig(armature, bones)
    humanoid = humanoid_of(rig, bones)
    pose = humanoid.pose_from(rig.sample(list(bones.values()), frames, anchor.frame))
    return Source(played_name(armature), rig, humanoid, frames, pose, anchor)


def _frame_if_moving(armature: bpy.types.Object, frames: np.ndarray) -> int | None:
    """The current frame, if the object itself is animated."""
    with stage_for(armature) as evaluated_at:
        matrices = [np.array(evaluated_at(frame).matrix_world) for frame in np.linspace(frames[0], frames[-1], 20)]
    return int(bpy.context.scene.frame_current) if np.ptp(matrices, axis=0).max() > 1e-6 else None
