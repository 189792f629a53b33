"""Reading the motion of any animated humanoid."""

from dataclasses import dataclass

import bpy
import numpy as np

from ....tracking_core.clips.acting import Curves
from ....tracking_core.clips.pose import Pose
from ....tracking_core.errors import InputError
from ..placement import Anchor
from ..rig import Rig
from ..sequence import played_frames, played_name
from ..timeline import stage_for
from .acting import finger_bones, finger_curves, with_palms
from .face import face_curves
from .fingers import hands_of
from .humanoid import Humanoid
from .plausibility import is_folded, straightness
from .recognise import bones_of, humanoid_of, recognise
from .roles import BoneMap


@dataclass(frozen=True)
class Source:
    """`rests` is False where a frame of the motion stands in for a rest pose that is of no use."""

    name: str  # of its animation
    rig: Rig
    bones: BoneMap
    humanoid: Humanoid
    frames: np.ndarray  # (T,)
    pose: Pose
    anchor: Anchor
    rests: bool
    curves: Curves  # of the fingers and the face


def read_source(armature: bpy.types.Object, bones: BoneMap, anchor: Anchor | None = None) -> Source:
    """What the armature plays, where it stands; or where it stood when the `anchor` was taken."""
    span = played_frames(armature)
    if span is None:
        raise InputError(f"{armature.name!r} has no action to retarget")
    frames, rig = np.arange(span[0], span[1] + 1), Rig(armature)
    bones = bones_of(rig, bones or recognise(rig) or recognise(rig.posed(frames[0])))
    anchor = anchor or Anchor.of(armature, bones, _frame_if_moving(armature, frames))
    rig = anchor.rig(armature, bones)
    if not (rests := not is_folded(rig, bones)):
        rig = rig.posed(_standing_frame(rig, bones, frames))
    humanoid = humanoid_of(rig, bones)
    hands = hands_of(rig, humanoid)
    motions = rig.sample([*bones.values(), *finger_bones(hands)], frames, anchor.frame)
    curves = finger_curves(hands, motions) | face_curves(rig, frames)
    pose = with_palms(humanoid.pose_from(motions), humanoid, hands, curves, 1)
    return Source(played_name(armature), rig, bones, humanoid, frames, pose, anchor, rests, curves)


def _frame_if_moving(armature: bpy.types.Object, frames: np.ndarray) -> int | None:
    """The current frame, if the object itself is animated."""
    with stage_for(armature) as evaluated_at:
        matrices = [np.array(evaluated_at(frame).matrix_world) for frame in np.linspace(frames[0], frames[-1], 20)]
    return int(bpy.context.scene.frame_current) if np.ptp(matrices, axis=0).max() > 1e-6 else None


def _standing_frame(rig: Rig, bones: BoneMap, frames: np.ndarray) -> int:
    """The first that stands about as straight as any. Such files often start with a T-pose."""
    motions = rig.sample(list(bones.values()), frames)
    straight = straightness({role: motions[name].head for role, name in bones.items()})
    if straight.max() < 0.9:
        raise InputError(f"{rig.object.name!r} stands straight neither at rest nor on any frame; give it a T-pose")
    return int(frames[np.argmax(straight > straight.max() - 0.02)])
