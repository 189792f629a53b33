"""The tables of a jointed body as one value, with the arrays that kinematics needs of them.

Lengths are fractions of the body's size. Every bone's frame is aligned with the world at rest. A state is the first
bone's position (3), its rotation vector (3), and the joint angles.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from .model import Linkage

Point = tuple[float, float, float]
POSITION, ROTATION, JOINTS = slice(0, 3), slice(3, 6), slice(6, None)


class Bone(NamedTuple):
    name: str
    parent: str | None
    head: Point
    tail: Point
    length: str | None  # the entry of `Anatomy.lengths` that scales the way from the parent's head to this one


class Angle(NamedTuple):
    """A joint angle. It adds `axis` times its value to the rotation vector of each bone in `turns`."""

    name: str
    turns: dict[str, Point]
    low: float  # degrees, as are the rest
    high: float
    usual: float
    sigma: float


class Marker(NamedTuple):
    name: str
    bone: str
    offset: Point = (0, 0, 0)  # from the bone's head


@dataclass(frozen=True, eq=False, repr=False)
class Anatomy:
    """J bones, parents first; A joint angles; P markers; and the L lengths that are fitted to a performer."""

    name: str
    bones: tuple[Bone, ...]
    angles: tuple[Angle, ...]
    markers: tuple[Marker, ...]
    lengths: tuple[str, ...]
    stands_on: str  # the bone that keeps its level at rest, whatever the lengths
    twisted: tuple[str, ...] = ()  # bones whose twist about X a rig shares with their parents

    @property
    def dof(self) -> int:
        return JOINTS.start + len(self.angles)

    @cached_property
    def bone_names(self) -> tuple[str, ...]:
        return tuple(bone.name for bone in self.bones)

    @cached_property
    def angle_names(self) -> tuple[str, ...]:
        return tuple(angle.name for angle in self.angles)

    @cached_property
    def parents(self) -> Ints:
        """(J,); -1 for the first bone."""
        return np.array([self.bone_names.index(bone.parent) if bone.parent else -1 for bone in self.bones])

    @cached_property
    def ancestry(self) -> Floats:
        """(J, J): 1 where the second bone is the first or one of its ancestors."""
        ancestry = np.eye(len(self.bones))
        for bone, parent in enumerate(self.parents[1:], 1):
            ancestry[bone] += ancestry[parent]
        return ancestry

    @cached_property
    def generations(self) -> list[Ints]:
        """The first bone's children, then theirs, and so on."""
        depths = self.ancestry.sum(1)
        return [np.flatnonzero(depth == depths) for depth in np.unique(depths)[1:]]

    @cached_property
    def limits(self) -> Floats:
        """(2, A): the lowest and the highest angles, in radians."""
        return np.radians([(angle.low, angle.high) for angle in self.angles]).T

    @cached_property
    def usual(self) -> Floats:
        """(2, A): the usual angles and their standard deviations, in radians."""
        return np.radians([(angle.usual, angle.sigma) for angle in self.angles]).T

    @cached_property
    def scaled_by(self) -> Floats:
        """(J, L): 1 where the length scales the bone's offset from its parent."""
        return np.array([[bone.length == name for name in self.lengths] for bone in self.bones], float)

    @cached_property
    def axes(self) -> Floats:
        """(A, J, 3): what a radian of each angle adds to each bone's rotation vector."""
        return np.array(
            [[angle.turns.get(bone, (0, 0, 0)) for bone in self.bone_names] for angle in self.angles], float
        )

    @cached_property
    def hinges(self) -> tuple[Ints, ...]:
        """The angle (H,) and the bone (H,) of each hinge. An angle has one for each bone that it turns."""
        return np.nonzero(self.axes.any(2))

    @cached_property
    def marker_offsets(self) -> Floats:
        return np.array([marker.offset for marker in self.markers], float)

    @cached_property
    def linkage(self) -> Linkage:
        """Screws in order: the first bone's slides and turns, the hinges, and a slide along each bone's offset."""
        angles, bones = self.hinges
        carriers = np.concatenate([np.zeros(6, int), bones, np.arange(1, len(self.bones))])
        drives = np.zeros((len(carriers), self.dof + len(self.lengths)), np.float32)
        turning = 6 + len(bones)
        drives[np.arange(turning), np.concatenate([np.arange(6), 6 + angles])] = 1
        drives[turning:, self.dof :] = self.scaled_by[1:]
        marker_bones = np.array([self.bone_names.index(marker.bone) for marker in self.markers])
        return Linkage(self.dof, self.ancestry[:, carriers].astype(np.float32), drives, marker_bones)

    def local_vectors(self, states: Floats) -> Floats:
        """Each bone's rotation vector in its parent's frame, (N, J, 3); the first one's is in the world."""
        vectors = (states[:, JOINTS] @ self.axes.reshape(len(self.angles), -1)).reshape(len(states), -1, 3)
        vectors[:, 0] = states[:, ROTATION]
        return vectors

    def angles_of(self, vectors: Floats) -> Floats:
        """The joint angles (N, A) that come closest to the rotation vectors (N, J, 3) of `local_vectors`."""
        return vectors.reshape(len(vectors), -1) @ np.linalg.pinv(self.axes.reshape(len(self.angles), -1))
