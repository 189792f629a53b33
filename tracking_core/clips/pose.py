"""A humanoid's motion in a form that no rest pose or bone roll affects.

Each part, by its HumanIK name, has its rotation away from one standard T-pose: facing −Y with Z up, the left arm along
+X, palms down. That is the tracked skeleton's rest pose.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..body.anatomy import SIDES, other_side
from ..rotations import to_matrix

LEFT, BACK, UP = np.eye(3)
LEVEL = LEFT + BACK  # A factor that drops a vector's height.
ARM, LEG = ("Arm", "ForeArm", "Hand"), ("UpLeg", "Leg", "Foot")
LIMBS = [tuple(side + part for part in limb) for limb in (ARM, LEG) for side in SIDES]
# For each limb, by its first part: the way it points in the standard pose, and the way its lower half bends.
LIMB_AXES = {"LeftArm": (LEFT, -BACK), "RightArm": (-LEFT, -BACK), "LeftUpLeg": (-UP, BACK), "RightUpLeg": (-UP, BACK)}


@dataclass(frozen=True)
class BoneMotion:
    """A bone through time, in the world: its `turn` (T, 3, 3) away from rest, and its `head` (T, 3)."""

    turn: Floats
    head: Floats

    def carry(self, offset: Floats) -> Floats:
        """The path (T, 3) of a point that rides on the bone, `offset` (3,) from its head at rest."""
        return self.head + self.turn @ offset

    def carry_all(self, offsets: Floats) -> Floats:
        """Likewise (T, P, 3) for `offsets` (P, 3)."""
        return self.head[:, None] + offsets @ self.turn.swapaxes(1, 2)


Pose = dict[str, BoneMotion]


@dataclass(frozen=True)
class Build:
    """A humanoid's proportions. Parts are listed parents first, without the hips.

    Attributes:
        offsets: From the head of each part's parent to its own (3,), in the standard pose.
        leg: From hip to ankle, with the knee straight.
        ankle_height: Above the floor, with the foot flat.
    """

    parents: dict[str, str]
    offsets: dict[str, Floats]
    leg: float
    ankle_height: float

    def place(self, turns: Mapping[str, Floats], pelvis: Floats) -> Pose:
        """The pose with these `turns` (T, 3, 3), and the point between the hip joints at `pelvis` (T, 3)."""
        between_hips = (self.offsets["LeftUpLeg"] + self.offsets["RightUpLeg"]) / 2
        pose = {"Hips": BoneMotion(turns["Hips"], pelvis - turns["Hips"] @ between_hips)}
        for part, parent in self.parents.items():
            pose[part] = BoneMotion(turns[part], pose[parent].carry(self.offsets[part]))
        return pose

    def local_turns(self, pose: Pose) -> Floats:
        """(T, parts, 3, 3): the hips' turn, then each other part's against its parent."""
        local = [pose[parent].turn.swapaxes(1, 2) @ pose[part].turn for part, parent in self.parents.items()]
        return np.stack([pose["Hips"].turn, *local], axis=1)

    def from_local(self, local: Floats, pelvis: Floats) -> Pose:
        turns = {"Hips": local[:, 0]}
        for index, (part, parent) in enumerate(self.parents.items(), 1):
            turns[part] = turns[parent] @ local[:, index]
        return self.place(turns, pelvis)


def turns_of(pose: Pose) -> dict[str, Floats]:
    return {name: part.turn for name, part in pose.items()}


def pelvis_of(pose: Pose) -> Floats:
    """The path (T, 3) of the point between the hip joints."""
    return (pose["LeftUpLeg"].head + pose["RightUpLeg"].head) / 2


def length_of(pose: Pose) -> int:
    return len(pose["Hips"].head)


def excerpt(pose: Pose, frames: slice | Ints) -> Pose:
    return {name: BoneMotion(part.turn[frames], part.head[frames]) for name, part in pose.items()}


def concatenated(poses: Sequence[Pose]) -> Pose:
    return {
        name: BoneMotion(np.vstack([pose[name].turn for pose in poses]), np.vstack([pose[name].head for pose in poses]))
        for name in poses[0]
    }


def about_up(angles: Floats | float) -> Floats:
    """Rotations (..., 3, 3) by angles (...) about the vertical."""
    return to_matrix(np.multiply.outer(angles, UP))


def moved(pose: Pose, shift: Floats, angle: float = 0.0) -> Pose:
    """Turned by `angle` about the vertical through the origin, and then shifted by (3,) or (T, 3)."""
    turn = about_up(angle)
    return {name: BoneMotion(turn @ part.turn, part.head @ turn.T + shift) for name, part in pose.items()}


def mirrored(pose: Pose) -> Pose:
    """The pose as seen in a mirror at X = 0."""
    flip = np.diag([-1.0, 1, 1])
    return {other_side(name): BoneMotion(flip @ part.turn @ flip, part.head @ flip) for name, part in pose.items()}


def smoothstep(shares: Floats) -> Floats:
    """From 0 to 1 as `shares` go from 0 to 1, with no slope at either end."""
    clipped = np.clip(shares, 0, 1)
    eased: Floats = clipped * clipped * (3 - 2 * clipped)
    return eased
