"""CMU clips as states of Limber's skeleton: python -m limber.tools.training.corpus CLIPS OUT.npz"""

import argparse
from pathlib import Path

import numpy as np
from scipy import signal
from tqdm import tqdm

from ...addon.capture.formats.bvh import TO_Y_UP
from ...tracking_core.arrays import Floats
from ...tracking_core.body.anatomy import BONE_NAMES, DOF, HUMAN, LIMITS, PARENTS, SIDES, both_sides, marker_indices
from ...tracking_core.body.articulation import JOINTS, POSITION, ROTATION
from ...tracking_core.body.skeleton import Skeleton
from ...tracking_core.learned.features import RATE
from ...tracking_core.rotations import swing, to_matrix, to_vector, unit

# Left out of training, for the benchmark's fresh set: spins, kicks and both dive rolls.
HELD_OUT = ("05_13", "10_03", "90_05", "105_60", "127_23", "127_24", "93_04", "06_14")

_SOURCE_OF = {"Spine": "LowerBack", "Spine1": "Spine", "Spine2": "Spine1", "Neck": "Neck1"}
_ANKLES, _BALLS = marker_indices(*both_sides("Ankle")), marker_indices(*both_sides("Ball"))
_SKELETON = Skeleton()


def _source_pose(clip: dict[str, np.ndarray]) -> tuple[dict[str, Floats], dict[str, Floats], dict[str, Floats]]:
    """World rotations (T, 3, 3), positions (T, 3) and offsets (3,) by joint name, with Z up."""
    names = list(clip["names"])
    rotations = to_matrix(clip["rotvec"].astype(float) @ TO_Y_UP).swapaxes(0, 1).copy()
    offsets = clip["offsets"] @ TO_Y_UP
    positions = [clip["root"] @ TO_Y_UP]
    for joint, parent in enumerate(clip["parents"][1:], 1):
        rotations[joint] = rotations[parent] @ rotations[joint]
        positions.append(positions[parent] + rotations[parent] @ offsets[joint])
    turns, places, rests = (dict(zip(names, values, strict=True)) for values in (rotations, positions, offsets))
    return turns, places, rests


def _flattened(foot: Floats, ankle: Floats, ball: Floats) -> Floats:
    """Rotations (T, 3, 3) of a foot without the performer's marker offset, so that it is flat while it stands."""
    speed = sum(np.linalg.norm(np.gradient(point, axis=0), axis=1) for point in (ankle, ball))
    height = ankle[:, 2] - ankle[:, 2].min()
    standing = np.argsort(speed * RATE + 3 * height)[: max(3, len(foot) // 8)]
    up = unit(np.median(foot[standing, 2], 0))
    return foot @ swing(np.array([0, 0, 1.0]), up) if up[2] > np.cos(np.radians(25)) else foot


def reach(skeleton: Skeleton, states: Floats, markers: list[int], targets: Floats) -> None:
    """Turn the joints of states (T, dof) one damped step, to bring `markers` nearer to `targets` (T, markers, 3)."""
    posed = skeleton.pose(states)
    jacobian = posed.marker_jacobians[:, markers, :, JOINTS.start : DOF].reshape(len(states), 3 * len(markers), -1)
    miss = (targets - posed.markers[:, markers]).reshape(len(states), -1, 1)
    damping = (0.026 * skeleton.height) ** 2 * np.eye(miss.shape[1])
    turns = jacobian.swapaxes(1, 2) @ np.linalg.solve(jacobian @ jacobian.swapaxes(1, 2) + damping, miss)
    states[:, JOINTS] = np.clip(states[:, JOINTS] + turns[..., 0], *LIMITS)


def retarget(clip: dict[str, np.ndarray]) -> Floats:
    """States (T, dof) of the default skeleton, with the floor at Z = 0."""
    turns, places, rests = _source_pose(clip)
    turns = {bone: turns[_SOURCE_OF.get(bone, bone)] for bone in BONE_NAMES}
    for side in SIDES:
        upright = swing(np.array([0, 0, -1.0]), rests[side + "Leg"])  # CMU's legs rest apart.
        turns |= {side + bone: turns[side + bone] @ upright for bone in ("UpLeg", "Leg", "Foot")}
        foot = _flattened(turns[side + "Foot"], places[side + "Foot"], places[side + "ToeBase"])
        turns[side + "Foot"] = turns[side + "ToeBase"] = foot
        arm = _SKELETON.offsets[BONE_NAMES.index(side + "ForeArm")]
        lift = to_vector(swing(turns[side + "Shoulder"] @ arm, turns[side + "Arm"] @ arm))
        turns[side + "Shoulder"] = to_matrix(0.12 * lift) @ turns[side + "Shoulder"]  # CMU's collar bones are still.
    world = np.stack([turns[bone] for bone in BONE_NAMES], 1)
    vectors = to_vector(world[:, PARENTS].swapaxes(-1, -2) @ world)

    leg = np.linalg.norm(_SKELETON.offsets[[BONE_NAMES.index("LeftLeg"), BONE_NAMES.index("LeftFoot")]], axis=1).sum()
    ratio = leg / (np.linalg.norm(rests["LeftLeg"]) + np.linalg.norm(rests["LeftFoot"]))
    states = np.zeros((len(world), DOF))
    states[:, POSITION] = ratio * (places["LeftUpLeg"] + places["RightUpLeg"]) / 2
    states[:, ROTATION] = to_vector(world[:, 0])
    states[:, JOINTS] = HUMAN.angles_of(vectors)
    states[:, JOINTS] = signal.sosfiltfilt(signal.butter(3, 9, fs=RATE, output="sos"), states[:, JOINTS], axis=0)

    ankles = ratio * np.stack([places[name] for name in both_sides("Foot")], 1)
    for _ in range(2):  # Planted feet stay planted on our proportions.
        reach(_SKELETON, states, _ANKLES, ankles)

    lowest = _SKELETON.pose(states).markers[:, _BALLS, 2].min(1)
    low = lowest[lowest < np.quantile(lowest, 0.05) + 0.04]
    states[:, 2] -= np.median(low) - _SKELETON.rest_heads[BONE_NAMES.index("LeftToeBase"), 2]
    return states


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    clips = {path.stem: retarget(dict(np.load(path))) for path in tqdm(sorted(arguments.clips.glob("*.npz")))}
    np.savez(arguments.out, **clips)


if __name__ == "__main__":
    main()
