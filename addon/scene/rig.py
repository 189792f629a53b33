"""Any armature's bones as arrays, and keys that put them where we want them in the world."""

from collections.abc import Iterator
from dataclasses import dataclass

import bpy
import numpy as np
from mathutils import Matrix

from ...tracking_core.errors import InputError
from .keying import Keys
from .timeline import stage_for


@dataclass(frozen=True)
class BoneMotion:
    """A bone through time, in the world: its `turn` (T, 3, 3) away from rest, and its `head` (T, 3)."""

    turn: np.ndarray
    head: np.ndarray

    def carry(self, offset: np.ndarray) -> np.ndarray:
        """The path (T, 3) of a point that rides on the bone, `offset` (3,) from its head at rest."""
        return self.head + self.turn @ offset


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

    def head(self, name: str) -> np.ndarray:
        return self.rest[name][:3, 3]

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

    def key_motions(self, keys: Keys, motions: dict[str, BoneMotion]) -> None:
        """Key the bones in `motions`. Their other ancestors are keyed at rest, so no old pose stays on them."""
        for name in dict.fromkeys(bone for moved in motions for bone in [*reversed(self.ancestors(moved)), moved]):
            carried = self.carried(name, motions)
            self.key_bone(keys, name, motions.get(name, carried), carried)

    def sample(self, names: list[str], frames: np.ndarray, placed_on: int | None = None) -> dict[str, BoneMotion]:
        """How bones move at whole `frames` (T,), with constraints, drivers and NLA tracks applied.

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
        return {
            name: BoneMotion(nearest_rotation(pose[:, :3, :3] @ np.linalg.inv(self.rest[name][:3, :3])), pose[:, :3, 3])
            for name, pose in zip(names, poses.swapaxes(0, 1), strict=True)
        }
