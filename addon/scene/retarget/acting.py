"""The fingers and the face in retargeting. They ride on the body, and take no part in fitting it."""

from collections.abc import Mapping

import numpy as np

from ....tracking_core.body.anatomy import SIDES
from ....tracking_core.body.arkit import ARKIT_NAMES
from ....tracking_core.clips.acting import Curves, closed_values, eased_curves, mirrored_curves
from ....tracking_core.clips.pose import BoneMotion, Pose
from ....tracking_core.rotations import to_vector
from ..keying import Keys
from ..rig import Rig
from .controls import Motions
from .face import key_face
from .fingers import RigHand
from .humanoid import Humanoid
from .options import FINGER_PARTS, Options

_MOVED = np.radians(0.5)


def finger_bones(hands: Mapping[str, RigHand]) -> list[str]:
    return [name for hand in hands.values() for name in (hand.wrist, *hand.to_straight)]


def finger_curves(hands: Mapping[str, RigHand], motions: Motions) -> Curves:
    """Those of each hand whose fingers ever leave their rest."""
    curves: Curves = {}
    for hand in hands.values():
        back = motions[hand.wrist].turn[::3].swapaxes(1, 2)
        if any(np.abs(to_vector(back @ motions[name].turn[::3])).max() > _MOVED for name in hand.to_straight):
            curves |= hand.curves_from(motions)
    return curves


def chosen_curves(curves: Curves, options: Options) -> Curves:
    curves = mirrored_curves(curves) if options.mirror else curves
    return {name: values for name, values in curves.items() if _part_of(name) in options.parts}


def clip_of(curves: Curves, rows: np.ndarray, options: Options, before: Mapping[str, float]) -> Curves:
    """The `rows` that the body's clip has, of the chosen parts, treated as that is."""
    curves = {name: values[rows] for name, values in chosen_curves(curves, options).items()}
    curves = {name: closed_values(values) for name, values in curves.items()} if options.loop else curves
    return eased_curves(before, curves, options.blend)


def _part_of(curve: str) -> str:
    return "FACE" if curve in ARKIT_NAMES else FINGER_PARTS[SIDES[curve.startswith(SIDES[1])]]


def with_palms(pose: Pose, humanoid: Humanoid, hands: Mapping[str, RigHand], curves: Curves, sign: int) -> Pose:
    """With each hand that has curves turned from what the arm implies to its true palm; or for a `sign` of -1, back."""
    pose = dict(pose)
    for side, hand in hands.items():
        if hand.anatomy.angle_names[0] in curves:
            turn, part = humanoid.to_standard[side + "Hand"] @ hand.palm, pose[side + "Hand"]
            pose[side + "Hand"] = BoneMotion(part.turn @ (turn if sign > 0 else turn.T), part.head)
    return pose


def key_acting(
    rig: Rig, humanoid: Humanoid, hands: Mapping[str, RigHand], keys: Keys, curves: Curves, options: Options
) -> list[str]:
    """Returns warnings."""
    for hand in hands.values():
        if hand.anatomy.angle_names[0] in curves:
            hand.key(rig, keys, curves, options.fit_hands)
    return key_face(rig, humanoid, keys, curves, options.shape_map) if ARKIT_NAMES[0] in curves else []
