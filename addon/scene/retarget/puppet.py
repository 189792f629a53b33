"""Posing a rig as a tracked skeleton is posed at one moment, with no action in between."""

from collections.abc import Sequence

import bpy
import numpy as np

from ....tracking_core.body.arkit import ARKIT_NAMES
from ....tracking_core.body.face import arkit_weights
from ....tracking_core.body.hand import HANDS
from ....tracking_core.body.skeleton import Skeleton
from ....tracking_core.clips.acting import Curves, hand_curves
from ....tracking_core.clips.pose import LEVEL, UP, Pose, mirrored, moved, pelvis_of
from ....tracking_core.clips.takes import build_of, pose_of
from ..keying import Keys
from ..rig import Rig
from .acting import chosen_curves, key_acting, with_palms
from .fingers import hands_of
from .options import BODY_PARTS, Options
from .passes import key_body
from .placing import home_of
from .recognise import bones_of, humanoid_of
from .roles import BoneMap
from .transfer import grafted, transfer


class Puppet:
    """The rig stands where it rests, and travels from there as the performer does from where they were first seen."""

    def __init__(self, armature: bpy.types.Object, bones: BoneMap, options: Options) -> None:
        self._rig, self._options = Rig(armature), options
        self._character = humanoid_of(self._rig, bones_of(self._rig, bones))
        self._hands, self._home = hands_of(self._rig, self._character), home_of(self._rig, self._character)

    def is_for(self, armature: bpy.types.Object) -> bool:
        """False too once an undo has replaced the armature, or a bone has another name."""
        return bool(self._rig.object == armature) and armature.data.bones.keys() == list(self._rig.rest)

    def keys(self, body: tuple[Skeleton, np.ndarray] | None, start: np.ndarray, curves: Curves) -> Keys:
        """For a skeleton and its state (dof,), whose hips began at `start` (3,), and for the fingers and the face."""
        keys, options = Keys(self._rig.object, np.zeros(1)), self._options
        curves = chosen_curves(curves, options)
        if body and BODY_PARTS.keys() & options.parts:
            key_body(keys, self._pose(*body, start, curves), self._rig, self._character, options, checks=False)
        key_acting(self._rig, self._character, self._hands, keys, curves, options)
        return keys

    def _pose(self, skeleton: Skeleton, state: np.ndarray, start: np.ndarray, curves: Curves) -> Pose:
        character, options, (home, heading) = self._character, self._options, self._home
        performed = pose_of(skeleton, state[None])
        start = pelvis_of(performed)[0] if options.root_motion == "IN_PLACE" else start
        performed = moved(performed, -start * LEVEL)
        performed = with_palms(mirrored(performed) if options.mirror else performed, character, self._hands, curves, -1)
        pose = moved(transfer(performed, build_of(skeleton), character, self._rig.distortion), home, heading)
        if options.whole_body:
            return pose
        standing = character.place(dict.fromkeys(pose, np.eye(3)[None]), (character.leg + character.ankle_height) * UP)
        return grafted(pose, moved(standing, home, heading), character, options.parts)


def curves_from(fingers: Sequence[np.ndarray | None], face: np.ndarray | None) -> Curves:
    """Of one frame, from each hand's joint angles and the face's channels, as far as they are known."""
    curves: Curves = {}
    for hand, angles in zip(HANDS, fingers, strict=True):
        curves |= hand_curves(hand, angles[None]) if angles is not None else {}
    return curves if face is None else curves | dict(zip(ARKIT_NAMES, arkit_weights(face[None]).T, strict=True))
