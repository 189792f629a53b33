"""The 3D skeleton: batched kinematics with analytic Jacobians.

A state is the hips' position (3), their rotation vector (3) and the joint angles of `anatomy.ANGLES`. A step turns
the hips about the world's axes.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..arrays import Floats
from ..rotations import compose, cross_matrix, left_jacobian, to_matrix
from .anatomy import ANGLES, BONE_NAMES, BONES, LENGTHS, MARKERS, PARENTS
from .model import Linkage, Posed

DEFAULT_HEIGHT = 1.72
POSITION, ROTATION, JOINTS = slice(0, 3), slice(3, 6), slice(6, None)
DOF = 6 + len(ANGLES)

_HEADS = np.array([bone.head for bone in BONES])
_OFFSETS = _HEADS - _HEADS[np.maximum(PARENTS, 0)]
_SCALED_BY = np.array([[bone.length == name for name in LENGTHS] for bone in BONES], float)
_MARKER_BONES = np.array([BONE_NAMES.index(marker.bone) for marker in MARKERS])
_MARKER_OFFSETS = np.array([marker.offset for marker in MARKERS])

# One hinge for each bone that an angle turns.
_HINGES = [(k, BONE_NAMES.index(bone), axis) for k, angle in enumerate(ANGLES) for bone, axis in angle.turns.items()]
_HINGE_ANGLES, _HINGE_BONES, _HINGE_AXES = (np.array(column) for column in zip(*_HINGES, strict=True))
_ANGLES_TO_VECTORS = np.zeros((len(ANGLES), len(BONES), 3))
_ANGLES_TO_VECTORS[_HINGE_ANGLES, _HINGE_BONES] = _HINGE_AXES


def _ancestry() -> Floats:
    """(J, J): 1 where the second bone is the first or one of its ancestors."""
    ancestry = np.eye(len(BONES))
    for bone in range(1, len(BONES)):
        ancestry[bone] += ancestry[PARENTS[bone]]
    return ancestry


ANCESTRY = _ancestry()
_DEPTHS = ANCESTRY.sum(1)
_GENERATIONS = [np.flatnonzero(depth == _DEPTHS) for depth in np.unique(_DEPTHS)[1:]]


def _linkage() -> Linkage:
    """Screws in order: the hips' three slides and three turns, the hinges, and a slide along each bone's offset."""
    carriers = np.concatenate([np.zeros(6, int), _HINGE_BONES, np.arange(1, len(BONES))])
    drives = np.zeros((len(carriers), DOF + len(LENGTHS)), np.float32)
    turning = 6 + len(_HINGES)
    drives[np.arange(turning), np.concatenate([np.arange(6), 6 + _HINGE_ANGLES])] = 1
    drives[turning:, DOF:] = _SCALED_BY[1:]
    return Linkage(DOF, ANCESTRY[:, carriers].astype(np.float32), drives, _MARKER_BONES)


_LINKAGE = _linkage()


def local_vectors(states: Floats) -> Floats:
    """Each bone's rotation vector in its parent's frame, (N, J, 3); the hips' is in the world."""
    vectors = (states[:, JOINTS] @ _ANGLES_TO_VECTORS.reshape(len(ANGLES), -1)).reshape(len(states), -1, 3)
    vectors[:, 0] = states[:, ROTATION]
    return vectors


def angles_of(vectors: Floats) -> Floats:
    """The joint angles (N, angles) that come closest to the rotation vectors (N, J, 3) of `local_vectors`."""
    return vectors.reshape(len(vectors), -1) @ np.linalg.pinv(_ANGLES_TO_VECTORS.reshape(len(ANGLES), -1))


def _screws(posed: Posed) -> Floats:
    count, turning = len(posed.states), 6 + len(_HINGES)
    frames = posed.rotations[:, np.maximum(PARENTS, 0)] @ left_jacobian(local_vectors(posed.states))
    axes = np.einsum("nkij,kj->nki", frames[:, _HINGE_BONES], _HINGE_AXES)
    screws = np.zeros((count, len(_LINKAGE.drives), 6))
    screws[:, POSITION, 3:] = screws[:, ROTATION, :3] = np.eye(3)
    screws[:, ROTATION, 3:] = cross_matrix(-posed.positions[:, 0])
    screws[:, 6:turning, :3] = axes
    screws[:, 6:turning, 3:] = np.einsum("nkij,nkj->nki", cross_matrix(posed.positions[:, _HINGE_BONES]), axes)
    screws[:, turning:, 3:] = posed.positions[:, 1:] - posed.positions[:, PARENTS[1:]]
    return screws.swapaxes(1, 2)


@dataclass(frozen=True)
class Skeleton:
    """One person's skeleton: a body model, and a shared block whose parameters are `shape`."""

    height: float = DEFAULT_HEIGHT
    shape: Floats = field(default_factory=lambda: np.zeros(len(LENGTHS)))  # log of each length over its usual value

    dof = DOF

    @cached_property
    def offsets(self) -> Floats:
        """From each bone's parent's head to its own, at rest, (J, 3)."""
        offsets: Floats = self.height * _OFFSETS * np.exp(_SCALED_BY @ self.shape)[:, None]
        return offsets

    @cached_property
    def rest_heads(self) -> Floats:
        """The bones' heads (J, 3) in the rest pose, standing on Z = 0."""
        heads, ankle = ANCESTRY @ self.offsets, BONE_NAMES.index("LeftFoot")
        heads[:, 2] += self.height * _HEADS[ankle, 2] - heads[ankle, 2]
        return heads

    @cached_property
    def rest_tails(self) -> Floats:
        """The bones' tails (J, 3) in the rest pose: the next joint of the chain, or the tip."""
        tails = self.rest_heads + self.height * (np.array([bone.tail for bone in BONES]) - _HEADS)
        for child, parent in enumerate(PARENTS[1:], 1):
            if BONES[child].head == BONES[parent].tail:
                tails[parent] = self.rest_heads[child]
        return tails

    def pose(self, states: Floats) -> Posed:
        rotations = to_matrix(local_vectors(states))
        for bones in _GENERATIONS:
            rotations[:, bones] = rotations[:, PARENTS[bones]] @ rotations[:, bones]
        positions = states[:, None, POSITION] + ANCESTRY @ np.einsum(
            "njab,jb->nja", rotations[:, PARENTS], self.offsets
        )
        offsets = np.einsum("npab,pb->npa", rotations[:, _MARKER_BONES], self.height * _MARKER_OFFSETS)
        return Posed(_LINKAGE, states, rotations, positions, positions[:, _MARKER_BONES] + offsets, _screws)

    def step(self, states: Floats, steps: Floats) -> Floats:
        moved = states + steps
        moved[..., ROTATION] = compose(steps[..., ROTATION], states[..., ROTATION])
        return moved

    def difference(self, states: Floats, origins: Floats) -> Floats:
        steps = states - origins
        steps[..., ROTATION] = compose(states[..., ROTATION], -origins[..., ROTATION])
        return steps

    def stepped(self, step: Floats) -> "Skeleton":
        return replace(self, shape=self.shape + step)

    def offset_from(self, origin: "Skeleton") -> Floats:
        return self.shape - origin.shape

    def joint_rotations(self, states: Floats) -> Floats:
        """Each bone's rotation (N, J, 3, 3) in its parent's frame, as a rig should be keyed.

        The state twists the hand alone; here the forearm takes half, so that skin does not wring at the wrist.
        """
        vectors = local_vectors(states)
        rotations = to_matrix(vectors)
        hands = [BONE_NAMES.index("LeftHand"), BONE_NAMES.index("RightHand")]
        half_twist = to_matrix(vectors[:, hands] * np.array([0.5, 0, 0]))
        rotations[:, PARENTS[hands]] = rotations[:, PARENTS[hands]] @ half_twist
        rotations[:, hands] = half_twist.swapaxes(-1, -2) @ rotations[:, hands]
        return rotations
