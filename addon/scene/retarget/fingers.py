"""Reading and keying a rig's fingers, whatever their curl at rest and however few their joints.

They are posed on a hand that is at rest, so their keys do not depend on the body's.
"""

from dataclasses import dataclass

import numpy as np

from ....tracking_core.body.anatomy import SIDES
from ....tracking_core.body.articulation import Anatomy
from ....tracking_core.body.hand import FINGERS, HAND_LENGTH, LAYOUT, REST_DIRECTIONS, hand_anatomy
from ....tracking_core.clips.acting import Curves, finger_vectors, hand_curves
from ....tracking_core.clips.pose import BACK, BoneMotion
from ....tracking_core.rotations import best_rotation, swing, to_matrix, to_vector, unit
from ..keying import Keys
from ..rig import Rig
from .controls import Motions, copied_by
from .finger_bones import Chains, find_fingers, joints_of
from .humanoid import Humanoid
from .rigify import finger_controls, is_rigify

# For a finger of one, two or three bones: the share of each of our three joints that each of its own takes.
_SHARES = {1: [[1, 0.55, 0.2]], 2: [[1, 0, 0], [0, 1, 0.4]], 3: np.eye(3)}
_THUMB_SHARES = _SHARES | {1: [[1, 0.8, 0.3]], 2: [[1, 0.8, 0], [0, 0.2, 1]]}


@dataclass(frozen=True)
class RigHand:
    """A hand with fingers.

    Attributes:
        palm: (3, 3), from the standard hand's axes to this one's at rest.
        to_straight: For each finger bone, the rotation (3, 3) from its rest to the flat standard hand.
        anatomy: The standard hand with this one's proportions.
    """

    side: str
    wrist: str
    chains: Chains
    palm: np.ndarray
    to_straight: dict[str, np.ndarray]
    anatomy: Anatomy

    def curves_from(self, motions: Motions) -> Curves:
        """From the motions of the wrist and the finger bones. A finger that it lacks moves with the nearest."""
        vectors = np.zeros((len(motions[self.wrist].turn), len(FINGERS), 3, 3))
        for index, finger in enumerate(FINGERS):
            kin = [other for other in self.chains if (other == "Thumb") == (finger == "Thumb")]
            chain = self.chains.get(min(kin, key=lambda other: abs(FINGERS.index(other) - index), default=""), [])
            turns = [motions[self.wrist].turn @ self.palm]
            turns += [motions[name].turn @ self.to_straight[name].T for name in chain]
            for joint in range(len(chain)):
                vectors[:, index, joint] = to_vector(turns[joint].swapaxes(1, 2) @ turns[joint + 1])
        local = np.insert(vectors.reshape(len(vectors), -1, 3), 0, 0, 1)
        return hand_curves(self.anatomy, self.anatomy.angles_of(local))

    def key(self, rig: Rig, keys: Keys, curves: Curves, keeps_touches: bool) -> None:
        is_whole = sum(map(len, self.chains.values())) == 3 * len(FINGERS)
        vectors = finger_vectors(self.anatomy, curves, keeps_touches and is_whole)
        for finger, chain in self.chains.items():
            shares = np.array((_THUMB_SHARES if finger == "Thumb" else _SHARES)[len(chain)])
            turn, above = self.palm, np.eye(3)[None]
            for name, own in zip(
                chain, to_matrix(shares @ vectors[:, FINGERS.index(finger)]).swapaxes(0, 1), strict=True
            ):
                turn = turn @ own
                _key_bone(rig, keys, name, moved := turn @ self.to_straight[name], above)
                above = moved


def _key_bone(rig: Rig, keys: Keys, name: str, turn: np.ndarray, above: np.ndarray) -> None:
    """Key a finger bone, or the controls behind it, to `turn` (T, 3, 3) from rest where its parent turns by `above`."""
    if is_rigify(rig):
        controls, idle = finger_controls(rig, name)
    else:
        controls, idle = [name, *copied_by(rig, name, float(np.linalg.norm(rig.tail(name) - rig.head(name))))], []
    for control in controls:
        head = rig.at_rest(control, len(turn)).head
        rig.key_bone(keys, control, BoneMotion(turn, head), BoneMotion(np.broadcast_to(above, turn.shape), head))
    for control in idle:
        rig.key_bone(keys, control, rig.at_rest(control, 1), rig.at_rest(control, 1))
        keys.add(rig.object.pose.bones[control], "scale", np.ones((1, 3)))


def hands_of(rig: Rig, humanoid: Humanoid) -> dict[str, RigHand]:
    """By side, those that have fingers."""
    hands = {}
    for side in SIDES:
        wrist, standard = humanoid.bones[side + "Hand"], humanoid.to_standard[side + "Hand"].T
        if chains := find_fingers(rig, wrist, standard @ -BACK):
            hands[side] = _measured(rig, side, wrist, chains, standard)
    return hands


def _measured(rig: Rig, side: str, wrist: str, chains: Chains, palm: np.ndarray) -> RigHand:
    """The `palm` that the arm implies stands, unless there are enough knuckles to show it."""
    rest, joints = (
        REST_DIRECTIONS[SIDES.index(side)],
        {f: joints_of(rig, c) - rig.head(wrist) for f, c in chains.items()},
    )
    if chains.keys() >= {"Index", "Middle", "Pinky"}:
        along, across = unit(joints["Middle"][0]), joints["Index"][0] - joints["Pinky"][0]
        palm = best_rotation(rest[:2], np.array([along, unit(across - along * (along @ across))]))
    to_straight, layout = {}, dict(LAYOUT)
    lengths = {finger: np.linalg.norm(np.diff(points, axis=0), axis=1) for finger, points in joints.items()}
    scale = HAND_LENGTH / max(np.linalg.norm(joints[finger][0]) + lengths[finger].sum() for finger in chains)
    for finger, chain in chains.items():
        turn, straight = palm.T, rest[2 + 3 * FINGERS.index(finger)]
        for name, direction in zip(chain, np.diff(joints[finger], axis=0), strict=True):
            to_straight[name] = turn = swing(turn @ direction, straight) @ turn
        if len(chain) == 3:
            layout[finger] = scale * joints[finger][0] @ palm * (rest[0, 0], 1, 1), scale * lengths[finger]
    return RigHand(side, wrist, chains, palm, to_straight, hand_anatomy(side, layout))
