"""A rig as a humanoid of the standard pose (see `tracking_core.clips.pose`).

A rig's own rest pose is brought to that by `to_standard`, so its bone turns by `pose.turn @ to_standard`.
"""

from dataclasses import dataclass

import numpy as np

from ....tracking_core.body.anatomy import SIDES, other_side
from ....tracking_core.clips.pose import BACK, LIMB_AXES, LIMBS, UP, BoneMotion, Build, Pose
from ....tracking_core.errors import InputError
from ....tracking_core.rotations import swing, unit
from ..rig import Rig, nearest_rotation
from .roles import PARENTS, BoneMap


@dataclass(frozen=True)
class Humanoid(Build):
    """A rig seen through a bone map. Lengths are in world units. Each part's parent is the nearest that has a bone.

    Attributes:
        bones: The map, by the side that each bone is really on: a negative object scale swaps them.
        to_standard: Each part's rotation (3, 3) from the rig's rest pose to the standard one.
    """

    bones: BoneMap
    to_standard: dict[str, np.ndarray]

    def pose_from(self, motions: dict[str, BoneMotion]) -> Pose:
        """The pose of every part, from the motion of each mapped bone. A part with no bone moves with its parent."""
        pose: Pose = {}
        for role in self.to_standard:
            if role in self.bones:
                motion = motions[self.bones[role]]
                pose[role] = BoneMotion(motion.turn @ self.to_standard[role].T, motion.head)
            else:
                parent = pose[self.parents[role]]
                pose[role] = BoneMotion(parent.turn, parent.carry(self.offsets[role]))
        return pose

    def motions_for(self, pose: Pose) -> dict[str, BoneMotion]:
        """The motion of each mapped bone that `pose` has a part for."""
        return {
            name: BoneMotion(pose[role].turn @ self.to_standard[role], pose[role].head)
            for role, name in self.bones.items()
            if role in pose
        }


def measure(rig: Rig, bones: BoneMap) -> Humanoid:
    if rig.is_mirrored:
        bones = {other_side(role): name for role, name in bones.items()}
    heads = {role: rig.head(name) for role, name in bones.items()}
    lengths = np.array([np.linalg.norm(np.diff([heads[role] for role in limb], axis=0), axis=1) for limb in LIMBS])
    if lengths.min() <= 1e-3 * lengths.max():
        raise InputError(f"a limb of {rig.object.name!r} has no length; check its Bone Map")
    leg = float(lengths[2:].sum() / 2)

    upright = _upright(rig, heads)
    to_standard = dict.fromkeys(("Hips", *PARENTS), upright)
    for limb in LIMBS:
        upper, lower = _straighten(upright, [heads[role] for role in limb], *LIMB_AXES[limb[0]])
        to_standard |= {limb[0]: upper, limb[1]: lower, limb[2]: lower}
    for side in SIDES:  # Feet rest flat on the floor, whatever the legs do: they only turn to the front.
        toes = upright @ (heads.get(side + "ToeBase", heads[side + "Foot"]) - heads[side + "Foot"]) * [1, 1, 0]
        turn = swing(toes, -BACK) if -toes[1] > 0.03 * leg else np.eye(3)
        to_standard[side + "Foot"] = to_standard[side + "ToeBase"] = turn @ upright

    ankle_height = _ankle_height(rig, bones["LeftFoot"], upright[2], leg)
    parents = {role: _parent(role, bones) for role in PARENTS}
    offsets: dict[str, np.ndarray] = dict.fromkeys(PARENTS, np.zeros(3))
    for role, parent in parents.items():
        if role in bones:
            offsets[role] = to_standard[parent] @ (heads[role] - heads[parent])
        elif role.endswith("ToeBase"):
            offsets[role] = -0.15 * leg * BACK - 0.75 * ankle_height * UP
    if "Root" in bones:
        to_standard["Root"] = np.eye(3)
    return Humanoid(parents, offsets, leg, ankle_height, bones, to_standard)


def _parent(role: str, bones: BoneMap) -> str:
    parent = PARENTS[role]
    return parent if parent in bones else _parent(parent, bones)


def _upright(rig: Rig, heads: dict[str, np.ndarray]) -> np.ndarray:
    """The rotation that stands the resting rig up, facing −Y. A slight lean is posture, and stays."""
    left = sum(heads["Left" + part] - heads["Right" + part] for part in ("Arm", "UpLeg"))
    up = sum(heads[side + "Arm"] - heads[side + "Foot"] for side in SIDES)
    axes = nearest_rotation(rig.base[:3, :3]).T
    left, up = (_snap(unit(np.asarray(direction)), np.vstack([axes, -axes])) for direction in (left, up))
    return nearest_rotation(np.array([left, np.cross(up, left), up]))


def _snap(direction: np.ndarray, axes: np.ndarray) -> np.ndarray:
    nearest = axes[np.argmax(axes @ direction)]
    return nearest if nearest @ direction > np.cos(np.radians(12)) else direction


def _straighten(
    upright: np.ndarray, joints: list[np.ndarray], along: np.ndarray, bend: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The rotations that bring a limb's upper and lower bone from rest to the standard pose."""
    upper, lower = unit(np.diff(joints, axis=0))
    turn = swing(upright @ upper, along) @ upright
    sideways = turn @ lower - (turn @ lower @ along) * along
    # A clear bend at rest shows the axis of the elbow or knee. A slight or sideways one is the modeller's whim.
    if np.linalg.norm(sideways) > np.sin(np.radians(8)) and unit(sideways) @ bend > 0.3:
        turn = swing(sideways, bend) @ turn
    return turn, swing(turn @ lower, along) @ turn


def _ankle_height(rig: Rig, foot: str, up: np.ndarray, leg: float) -> float:
    """From the object's origin if the rig stands on that, else from the lowest point of its meshes, else typical."""
    above_origin = (rig.head(foot) - rig.base[:3, 3]) @ up
    if 0.02 * leg < above_origin < 0.25 * leg:
        return float(above_origin)
    above_soles = 0.0
    for mesh in rig.meshes():
        points = np.empty((len(mesh.data.vertices), 3), "f4")
        mesh.data.vertices.foreach_get("co", points.ravel())
        to_rest = rig.bind_to_rest(foot) @ np.array(mesh.matrix_world)
        depths = (rig.head(foot) - points @ to_rest[:3, :3].T - to_rest[:3, 3]) @ up
        above_soles = depths.max(initial=above_soles)
    return float(above_soles) if 0.02 * leg < above_soles < 0.6 * leg else 0.09 * leg
