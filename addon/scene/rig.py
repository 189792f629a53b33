"""Any armature's bones as arrays, and keys that put them where we want them in the world."""

import copy
from collections.abc import Iterator

import bpy
import numpy as np
from mathutils import Matrix

from ...tracking_core.clips.pose import BoneMotion
from ...tracking_core.errors import InputError
from .keying import Keys
from .timeline import stage_for


def nearest_rotation(matrices: np.ndarray) -> np.ndarray:
    """Matrices (..., 3, 3) without their scale and shear. A reflection stays one."""
    left, _, right = np.linalg.svd(matrices)
    return left @ right


class Rig:
    """An armature object at rest, in the world; or as if its object had the matrix `world`.

    Bones keep the scale that they have in the pose, as importers put unit conversions there.

    Attributes:
        placement: (4, 4), the object's matrix, with the same scale on every axis.
        distortion: (4, 4), what uneven object scale adds to that: `matrix_world = distortion @ placement`.
        base: (4, 4), the axes that it was modelled on: the object's matrix, before any transform was applied.
        rest: Each bone's matrix (4, 4), under `placement`.
    """

    def __init__(
        self, armature: bpy.types.Object, world: np.ndarray | None = None, base: np.ndarray | None = None
    ) -> None:
        self.object = armature
        world = np.array(armature.matrix_world) if world is None else world
        scale = np.cbrt(abs(np.linalg.det(world)))
        if scale < 1e-9:
            raise InputError(f"{armature.name!r} has a scale of zero")
        self.world, self.placement = world, world.copy()
        self.placement[:3, :3] = scale * nearest_rotation(world[:3, :3])
        self.base = world if base is None else base
        self.distortion = world @ np.linalg.inv(self.placement)
        self.rest: dict[str, np.ndarray] = {}
        posed: dict[str, Matrix] = {}
        for bone in armature.data.bones:  # parents come first
            parent = bone.parent
            inherited = (
                {"parent_matrix": posed[parent.name], "parent_matrix_local": parent.matrix_local} if parent else {}
            )
            basis = Matrix.LocRotScale(None, None, armature.pose.bones[bone.name].scale)
            posed[bone.name] = bone.convert_local_to_pose(basis, bone.matrix_local, **inherited)
            self.rest[bone.name] = self.placement @ np.array(posed[bone.name])

    @property
    def is_mirrored(self) -> bool:
        return bool(np.linalg.det(self.placement) < 0)

    @property
    def is_constrained(self) -> bool:
        return any(bone.constraints for bone in self.object.pose.bones)

    def posed(self, frame: int) -> "Rig":
        """As if it rested as it is on this frame."""
        posed = copy.copy(self)
        posed.rest = {name: matrix.copy() for name, matrix in self.rest.items()}
        for name, motion in self.sample(list(self.rest), np.array([frame])).items():
            posed.rest[name][:3] = np.column_stack([motion.turn[0] @ self.rest[name][:3, :3], motion.head[0]])
        return posed

    def head(self, name: str) -> np.ndarray:
        return self.rest[name][:3, 3]

    def tail(self, name: str) -> np.ndarray:
        return self.head(name) + self.rest[name][:3, 1] * self.object.data.bones[name].length

    def shared_path(self, first: str, second: str) -> list[str]:
        """The bones that both hang from, or are, from the top down."""
        others = {second, *self.ancestors(second)}
        return [name for name in (*reversed(self.ancestors(first)), first) if name in others]

    def ancestors(self, name: str) -> list[str]:
        """From the bone's parent up to the top."""
        return [bone.name for bone in self.object.data.bones[name].parent_recursive]

    def meshes(self) -> Iterator[bpy.types.Object]:
        """The meshes that the armature deforms, or carries on a bone."""
        for item in bpy.context.scene.objects:
            on_bone = item.parent == self.object and item.parent_type == "BONE"
            if item.type == "MESH" and (on_bone or item.find_armature() == self.object):
                yield item

    def bind_to_rest(self, name: str) -> np.ndarray:
        """The matrix (4, 4) from where a bone's skin is in the world when undeformed, to where it is in `rest`."""
        return self.rest[name] @ np.linalg.inv(self.object.matrix_world @ self.object.data.bones[name].matrix_local)

    def key_bone(self, keys: Keys, name: str, motion: BoneMotion, carried: BoneMotion) -> None:
        """Key a bone to make `motion`, where with no keys its parents would give it the motion `carried`.

        With F the bone's axes at rest, its pose is `carried.turn F basis`, and we want `motion.turn F`. So
        `basis = F⁻¹ carried.turnᵀ motion.turn F`, and the location is the gap between the heads, in the same axes.
        """
        pose_bone = self.object.pose.bones[name]
        bone = pose_bone.bone
        axes = self.rest[name][:3, :3] / np.array(pose_bone.scale)
        inherited = carried.turn if bone.use_inherit_rotation else np.eye(3)
        frame = nearest_rotation(axes)
        keys.add_rotation(pose_bone, frame.T @ inherited.swapaxes(-1, -2) @ motion.turn @ frame)
        if bone.use_connect:
            return
        if not bone.use_local_location:
            axes = (self.rest[bone.parent.name] if bone.parent else self.placement)[:3, :3]
        gap = np.einsum("tji,tj->ti", carried.turn, motion.head - carried.head)
        location = gap @ np.linalg.inv(axes).T
        # A bone that stays put is keyed too, or a strip below would move it.
        keys.add(pose_bone, "location", location * (np.abs(location).max() > 1e-4 * bone.length))

    def follow(self, name: str, leader: str, motion: BoneMotion) -> BoneMotion:
        """The motion of bone `name` when it is fixed to the bone `leader`, which makes `motion`."""
        return BoneMotion(motion.turn, motion.carry(self.head(name) - self.head(leader)))

    def at_rest(self, name: str, count: int) -> BoneMotion:
        return BoneMotion(np.tile(np.eye(3), (count, 1, 1)), np.tile(self.head(name), (count, 1)))

    def carried(self, name: str, motions: dict[str, BoneMotion], fallback: str | None = None) -> BoneMotion:
        """How a bone with no keys moves: with its nearest ancestor in `motions`, or else with the bone `fallback`."""
        leader = next((ancestor for ancestor in self.ancestors(name) if ancestor in motions), fallback)
        if leader is None:
            return self.at_rest(name, len(next(iter(motions.values())).head))
        return self.follow(name, leader, motions[leader])

    def key_motions(self, keys: Keys, motions: dict[str, BoneMotion]) -> dict[str, BoneMotion]:
        """Key the bones in `motions`. Their other ancestors are keyed at rest, so no old pose stays on them.

        Returns:
            How each was taken to be carried.
        """
        names = dict.fromkeys(bone for moved in motions for bone in [*reversed(self.ancestors(moved)), moved])
        carried = {name: self.carried(name, motions) for name in names}
        for name in names:
            self.key_bone(keys, name, motions.get(name, carried[name]), carried[name])
        return carried

    def matrices(self, names: list[str], frames: np.ndarray, placed_on: int | None = None) -> np.ndarray:
        """The bones in the world (T, len(names), 4, 4) at whole `frames` (T,), with constraints, drivers and the NLA.

        The object stays where the rig has it; or it is there on the frame `placed_on`, and makes its own motion.
        """
        bones = self.object.pose.bones
        indices = [bones.find(name) for name in names]
        poses, buffer = np.empty((len(frames), len(names), 4, 4)), np.empty(16 * len(bones), "f4")
        with stage_for(self.object) as evaluated_at:
            start = None if placed_on is None else np.linalg.pinv(evaluated_at(placed_on).matrix_world)
            for index, frame in enumerate(frames):
                evaluated = evaluated_at(frame)
                evaluated.pose.bones.foreach_get("matrix", buffer)
                world = self.world if start is None else self.world @ start @ np.array(evaluated.matrix_world)
                poses[index] = world @ buffer.reshape(-1, 4, 4)[indices].swapaxes(1, 2)
        return poses

    def motion_of(self, name: str, matrices: np.ndarray) -> BoneMotion:
        """That of a bone with these world `matrices` (T, 4, 4)."""
        turn = nearest_rotation(matrices[:, :3, :3] @ np.linalg.inv(self.rest[name][:3, :3]))
        return BoneMotion(turn, matrices[:, :3, 3])

    def sample(self, names: list[str], frames: np.ndarray, placed_on: int | None = None) -> dict[str, BoneMotion]:
        """The `matrices`, as motions."""
        poses = self.matrices(names, frames, placed_on).swapaxes(0, 1)
        return {name: self.motion_of(name, pose) for name, pose in zip(names, poses, strict=True)}
