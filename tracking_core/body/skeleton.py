"""A 3D skeleton: batched kinematics with analytic Jacobians."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..arrays import Floats
from ..rotations import cross_matrix, left_jacobian, to_matrix
from .anatomy import HUMAN
from .articulation import POSITION, ROTATION, Anatomy
from .model import Posed
from .rigid import Rigid

DEFAULT_HEIGHT = 1.72


@dataclass(frozen=True)
class Skeleton(Rigid):
    """One performer's skeleton: a body model, and a shared block whose parameters are `shape`."""

    height: float = DEFAULT_HEIGHT
    shape: Floats = field(default_factory=lambda: np.zeros(len(HUMAN.lengths)))  # log of each over its usual value
    anatomy: Anatomy = HUMAN

    @property
    def dof(self) -> int:
        return self.anatomy.dof

    @cached_property
    def offsets(self) -> Floats:
        """From each bone's parent's head to its own, at rest, (J, 3)."""
        heads = np.array([bone.head for bone in self.anatomy.bones])
        usual = heads - heads[np.maximum(self.anatomy.parents, 0)]
        offsets: Floats = self.height * usual * np.exp(self.anatomy.scaled_by @ self.shape)[:, None]
        return offsets

    @cached_property
    def rest_heads(self) -> Floats:
        """The bones' heads (J, 3) in the rest pose, standing on Z = 0."""
        heads = self.anatomy.ancestry @ self.offsets
        lowest = self.anatomy.bone_names.index(self.anatomy.stands_on)
        heads[:, 2] += self.height * self.anatomy.bones[lowest].head[2] - heads[lowest, 2]
        return heads

    @cached_property
    def rest_tails(self) -> Floats:
        """The bones' tails (J, 3) in the rest pose: the next joint of the chain, or the tip."""
        bones = self.anatomy.bones
        tails = self.rest_heads + self.height * np.array([np.subtract(bone.tail, bone.head) for bone in bones])
        for child, parent in enumerate(self.anatomy.parents[1:], 1):
            if bones[child].head == bones[parent].tail:
                tails[parent] = self.rest_heads[child]
        return tails

    def pose(self, states: Floats) -> Posed:
        anatomy, carriers = self.anatomy, self.anatomy.linkage.marker_bones
        rotations = to_matrix(anatomy.local_vectors(states))
        for bones in anatomy.generations:
            rotations[:, bones] = rotations[:, anatomy.parents[bones]] @ rotations[:, bones]
        links = np.einsum("njab,jb->nja", rotations[:, anatomy.parents], self.offsets)
        positions = states[:, None, POSITION] + anatomy.ancestry @ links
        offsets = np.einsum("npab,pb->npa", rotations[:, carriers], self.height * anatomy.marker_offsets)
        return Posed(anatomy.linkage, states, rotations, positions, positions[:, carriers] + offsets, self._screws)

    def stepped(self, step: Floats) -> "Skeleton":
        return replace(self, shape=self.shape + step)

    def offset_from(self, origin: "Skeleton") -> Floats:
        return self.shape - origin.shape

    def joint_rotations(self, states: Floats) -> Floats:
        """Each bone's rotation (N, J, 3, 3) in its parent's frame, as a rig should be keyed.

        The state twists the hand alone; here the forearm takes half, so that skin does not wring at the wrist.
        """
        vectors = self.anatomy.local_vectors(states)
        rotations = to_matrix(vectors)
        twisted = [self.anatomy.bone_names.index(name) for name in self.anatomy.twisted]
        half_twist = to_matrix(vectors[:, twisted] * np.array([0.5, 0, 0]))
        parents = self.anatomy.parents[twisted]
        rotations[:, parents] = rotations[:, parents] @ half_twist
        rotations[:, twisted] = half_twist.swapaxes(-1, -2) @ rotations[:, twisted]
        return rotations

    def _screws(self, posed: Posed) -> Floats:
        anatomy, (angles, bones) = self.anatomy, self.anatomy.hinges
        turning = 6 + len(bones)
        frames = posed.rotations[:, np.maximum(anatomy.parents, 0)] @ left_jacobian(anatomy.local_vectors(posed.states))
        axes = np.einsum("nkij,kj->nki", frames[:, bones], anatomy.axes[angles, bones])
        screws = np.zeros((len(posed.states), len(anatomy.linkage.drives), 6))
        screws[:, POSITION, 3:] = screws[:, ROTATION, :3] = np.eye(3)
        screws[:, ROTATION, 3:] = cross_matrix(-posed.positions[:, 0])
        screws[:, 6:turning, :3] = axes
        screws[:, 6:turning, 3:] = np.einsum("nkij,nkj->nki", cross_matrix(posed.positions[:, bones]), axes)
        screws[:, turning:, 3:] = posed.positions[:, 1:] - posed.positions[:, anatomy.parents[1:]]
        return screws.swapaxes(1, 2)
