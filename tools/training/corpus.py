"""Motion as states of Limber's skeleton: python -m limber.tools.training.corpus CMU DANCES ANIMATIONS OUT.npz"""

import argparse
import sys
from pathlib import Path

import numpy as np
from scipy import signal
from tqdm import tqdm

from ...tracking_core.arrays import Floats
from ...tracking_core.body.anatomy import BONE_NAMES, DOF, HUMAN, LIMITS, PARENTS, SIDES, both_sides, marker_indices
from ...tracking_core.body.articulation import JOINTS, POSITION, ROTATION
from ...tracking_core.body.skeleton import Skeleton
from ...tracking_core.learned.features import RATE
from ...tracking_core.rotations import swing, to_matrix, to_vector, unit
from .mocap import Mocap, read_cmu, read_daz, read_gltf

# Left out of training, for the benchmark's fresh set: spins, kicks and both dive rolls.
HELD_OUT = ("05_13", "10_03", "90_05", "105_60", "127_23", "127_24", "93_04", "06_14")

_ANKLES, _BALLS = marker_indices(*both_sides("Ankle")), marker_indices(*both_sides("Ball"))
_SKELETON = Skeleton()
_SEGMENTS = (("UpLeg", "Leg", ()), ("Leg", "Foot", ("Foot",)), ("Arm", "ForeArm", ()), ("ForeArm", "Hand", ("Hand",)))
FLOOR_WORK = "floor"  # how the names of the ragdoll's clips begin
_RAGDOLL_CLIPS, _RAGDOLL_FRAMES = 500, 300


def _flattened(foot: Floats, ankle: Floats, ball: Floats) -> Floats:
    """Rotations (T, 3, 3) of a foot without the performer's marker offset, so that it is flat while it stands."""
    speed = sum(np.linalg.norm(np.gradient(point, axis=0), axis=1) for point in (ankle, ball))
    height = ankle[:, 2] - ankle[:, 2].min()
    standing = np.argsort(speed * RATE + 3 * height)[: max(3, len(foot) // 8)]
    up = unit(np.median(foot[standing, 2], 0))
    return foot @ swing(np.array([0, 0, 1.0]), up) if up[2] > np.cos(np.radians(25)) else foot


def reach(
    skeleton: Skeleton, states: Floats, markers: list[int], targets: Floats, columns: list[int] | slice = slice(6, DOF)
) -> None:
    """Turn the joints of states (T, dof) one damped step, to bring `markers` nearer to `targets` (T, markers, 3)."""
    posed = skeleton.pose(states)
    jacobian = posed.marker_jacobians[:, markers][..., columns].reshape(len(states), 3 * len(markers), -1)
    miss = (targets - posed.markers[:, markers]).reshape(len(states), -1, 1)
    damping = (0.026 * skeleton.height) ** 2 * np.eye(miss.shape[1])
    turns = jacobian.swapaxes(1, 2) @ np.linalg.solve(jacobian @ jacobian.swapaxes(1, 2) + damping, miss)
    states[:, columns] += turns[..., 0].clip(-0.6, 0.6)
    states[:, JOINTS] = np.clip(states[:, JOINTS], *LIMITS)


def retarget(mocap: Mocap) -> Floats:
    """States (T, dof) of the default skeleton, with the floor at Z = 0."""
    turns, places = dict(mocap.turns), mocap.places
    for side in SIDES:
        for bone, child, carried in _SEGMENTS:  # Skeletons rest with their limbs at other angles than ours.
            rest = swing(_SKELETON.offsets[BONE_NAMES.index(side + child)], mocap.rest(side + bone, side + child))
            turns |= {side + name: turns[side + name] @ rest for name in (bone, *carried)}
        if mocap.stands:
            foot = _flattened(turns[side + "Foot"], places[side + "Foot"], places[side + "ToeBase"])
            turns[side + "Foot"] = turns[side + "ToeBase"] = foot
            arm = _SKELETON.offsets[BONE_NAMES.index(side + "ForeArm")]
            lift = to_vector(swing(turns[side + "Shoulder"] @ arm, turns[side + "Arm"] @ arm))
            turns[side + "Shoulder"] = (
                to_matrix(0.12 * lift) @ turns[side + "Shoulder"]
            )  # CMU's collar bones are still.
    world = np.stack([turns[bone] for bone in BONE_NAMES], 1)
    vectors = to_vector(world[:, PARENTS].swapaxes(-1, -2) @ world)

    leg = np.linalg.norm(_SKELETON.offsets[[BONE_NAMES.index("LeftLeg"), BONE_NAMES.index("LeftFoot")]], axis=1).sum()
    ratio = leg / (
        np.linalg.norm(mocap.rest("LeftUpLeg", "LeftLeg")) + np.linalg.norm(mocap.rest("LeftLeg", "LeftFoot"))
    )
    states = np.zeros((len(world), DOF))
    states[:, POSITION] = ratio * (places["LeftUpLeg"] + places["RightUpLeg"]) / 2
    states[:, ROTATION] = to_vector(world[:, 0])
    states[:, JOINTS] = HUMAN.angles_of(vectors)
    states[:, JOINTS] = signal.sosfiltfilt(signal.butter(3, 9, fs=RATE, output="sos"), states[:, JOINTS], axis=0)

    ankles = ratio * np.stack([places[name] for name in both_sides("Foot")], 1)
    for _ in range(2):  # Planted feet stay planted on our proportions.
        reach(_SKELETON, states, _ANKLES, ankles)

    if not mocap.stands:
        return states
    lowest = _SKELETON.pose(states).markers[:, _BALLS, 2].min(1)
    low = lowest[lowest < np.quantile(lowest, 0.05) + 0.04]
    states[:, 2] -= np.median(low) - _SKELETON.rest_heads[BONE_NAMES.index("LeftToeBase"), 2]
    return states


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("cmu", "dances", "animations", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--bench", type=Path, default=Path("../shared/bench"), help="for its reader of BVH")
    arguments = parser.parse_args()
    from .ragdoll import Ragdoll  # Only this step needs MuJoCo.

    sys.path.append(str(arguments.bench / "tools"))
    clips = {path.stem: retarget(read_cmu(path)) for path in sorted(arguments.cmu.glob("*.npz"))}
    ragdoll, rng = Ragdoll([clip for name, clip in clips.items() if name not in HELD_OUT]), np.random.default_rng(0)
    for style in ("salsa", "indian"):  # The martial arts there are a reserved subject's.
        paths = sorted((arguments.dances / style).glob("*.bvh"))
        clips |= {f"{style} {path.stem}": retarget(read_daz(path)) for path in paths}
    for path in sorted(arguments.animations.glob("*.glb")):
        clips |= {f"game {name}": retarget(mocap) for name, mocap in read_gltf(path)}
    clips |= {
        f"{FLOOR_WORK} {k}": ragdoll.perform(_RAGDOLL_FRAMES, rng) for k in tqdm(range(_RAGDOLL_CLIPS), mininterval=10)
    }
    np.savez(arguments.out, **clips)


if __name__ == "__main__":
    main()
