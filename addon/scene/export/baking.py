"""A character's clips as each bone's place on its parent, frame by frame."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass

import bpy
import numpy as np

from ....tracking_core.clips.pose import about_up
from ....tracking_core.clips.travel import root_of, to_origin
from ..actions import playing_alone
from ..retarget.humanoid import Humanoid
from ..rig import Rig, nearest_rotation
from ..shapes import owners_in, shape_values
from .hierarchy import Parents

_TRAVEL = 0.3  # leg lengths: a clip that goes less far than this leaves the root where it is


@dataclass(frozen=True)
class Clip:
    """Frames of an `action` alone, or with None, of all that the armature plays."""

    name: str
    first: int
    last: int
    action: bpy.types.Action = None
    at_origin: bool = False


@dataclass(frozen=True)
class Baked:
    """A clip of T frames.

    Attributes:
        bones: Each one's location (T, 3), rotation (T, 3, 3) and scale (T, 3).
        shapes: By mesh and then by name, the values (T,) of its shape keys, if they are animated.
    """

    name: str
    times: np.ndarray
    bones: dict[str, tuple[np.ndarray, np.ndarray, np.ndarray]]
    shapes: dict[str, dict[str, np.ndarray]]


def affine(linear: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """Matrices (..., 4, 4) from (..., 3, 3) and (..., 3)."""
    matrix = np.tile(np.eye(4), (*shift.shape[:-1], 1, 1))
    matrix[..., :3, :3], matrix[..., :3, 3] = linear, shift
    return matrix


def sample_clip(
    rig: Rig, clip: Clip, names: list[str], meshes: Sequence[bpy.types.Object]
) -> tuple[dict[str, np.ndarray], dict[str, dict[str, np.ndarray]]]:
    """The bones' world matrices (T, 4, 4), and the `Baked.shapes`."""
    frames = np.arange(clip.first, clip.last + 1)
    with ExitStack() as stack:
        for owner in owners_in(clip.action, rig.object) if clip.action else ():
            stack.enter_context(playing_alone(owner, clip.action))
        matrices = rig.matrices(names, frames, bpy.context.scene.frame_current)
        keyed = [mesh for mesh in meshes if mesh.data.shape_keys and mesh.data.shape_keys.animation_data]
        shapes = {mesh.name: shape_values(mesh, frames) for mesh in keyed}
    return dict(zip(names, matrices.swapaxes(0, 1), strict=True)), shapes


def game_motion(
    rig: Rig, humanoid: Humanoid, world: dict[str, np.ndarray], home: np.ndarray, at_origin: bool, rate: float
) -> tuple[np.ndarray, np.ndarray | None]:
    """How a clip lies in the character's own space, into which `home` (4, 4) takes the rig where it stands.

    Returns:
        The matrix (4, 4) from the world to there. And for a root bone that has no motion of its own, the matrices
        (T, 4, 4) that move it there from its rest.
    """
    motions = {name: rig.motion_of(name, home @ world[name]) for name in humanoid.bones.values()}
    pose, root = humanoid.pose_from(motions), humanoid.bones.get("Root")
    if root and np.ptp(world[root], axis=0).max() > 1e-4 * humanoid.leg:
        start = rig.motion_of(root, home @ world[root][:1])
        turn = home[:3, :3] @ start.turn[0].T
        turn = about_up(np.arctan2(turn[1, 0] - turn[0, 1], turn[0, 0] + turn[1, 1]))
        return affine(turn, -turn @ start.head[0] * [1, 1, 0]) @ home if at_origin else home, None
    pose.pop("Root", None)
    shift, angle = to_origin(pose, rate) if at_origin else (np.zeros(3), 0.0)
    placing, path = affine(about_up(angle), shift), root_of(pose, rate)
    if np.ptp(path.head, axis=0).max() < _TRAVEL * humanoid.leg:
        return placing @ home, np.tile(np.eye(4), (len(path.head), 1, 1))
    return placing @ home, placing @ affine(path.turn, path.head)


def localised(poses: dict[str, np.ndarray], parents: Parents) -> dict[str, tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """`Baked.bones`, from matrices (T, 4, 4). No file holds shear, so a stretch that would shear a child is dropped."""
    placed: dict[str | None, np.ndarray] = {None: np.eye(4)}
    bones = {}
    for name, parent in parents.items():
        local = np.linalg.inv(placed[parent]) @ poses[name]
        scale = np.maximum(np.linalg.norm(local[:, :3, :3], axis=1), 1e-6)
        rotation = local[:, :3, :3] / scale[:, None]
        if _is_sheared(rotation):
            rotation = nearest_rotation(rotation)
        if np.ptp(scale, axis=1).max() > 1e-4:
            children = (poses[child][:, :3, :3] for child, above in parents.items() if above == name)
            if any(_is_sheared(np.linalg.pinv(poses[name][:, :3, :3]) @ child) for child in children):
                scale = np.repeat(np.median(scale, axis=1, keepdims=True), 3, axis=1)
        scale = np.where(np.abs(scale - 1).max() < 1e-4, 1.0, scale)
        bones[name] = local[:, :3, 3], rotation, scale
        placed[name] = placed[parent] @ affine(rotation * scale[:, None], local[:, :3, 3])
    return bones


def _is_sheared(matrices: np.ndarray) -> bool:
    products = matrices.swapaxes(1, 2) @ matrices
    return bool(np.abs(products * (1 - np.eye(3))).max() > 1e-4)
