"""BVH: centimetres, Y up, a T pose at rest."""

import warnings
from collections.abc import Iterator
from typing import TextIO

import numpy as np
from scipy.spatial.transform import Rotation

from ....tracking_core.arrays import Floats
from ....tracking_core.body.articulation import POSITION
from ....tracking_core.body.skeleton import Skeleton

TO_Y_UP = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
_CHANNELS = "Zrotation Xrotation Yrotation"


def write_bvh(file: TextIO, skeleton: Skeleton, states: Floats, rate: float) -> None:
    """Write states (T, dof) that are `rate` to the second."""
    file.write("\n".join(["HIERARCHY", *_joint(skeleton, 0), "MOTION", f"Frames: {len(states)}", ""]))
    file.write(f"Frame Time: {1 / rate:.9f}\n")
    rotations = TO_Y_UP @ skeleton.joint_rotations(states)[:, list(_depth_first(skeleton, 0))] @ TO_Y_UP.T
    angles = np.degrees(continuous_euler(rotations)).reshape(len(states), -1)
    np.savetxt(file, np.column_stack([100 * states[:, POSITION] @ TO_Y_UP.T, angles]), "%.4f")


def continuous_euler(rotations: Floats) -> Floats:
    """ZXY angles (T, ..., 3) of matrices (T, ..., 3, 3), without jumps, so that programs can interpolate them."""
    with warnings.catch_warnings(action="ignore"):  # at gimbal lock any of the answers will do
        angles = Rotation.from_matrix(rotations.reshape(-1, 3, 3)).as_euler("ZXY").reshape(rotations.shape[:-1])
    twins = angles * (1, -1, 1) + np.pi  # the other angles of the same rotation
    stay, switch = (np.cos(after[1:] - angles[:-1]).sum(-1) for after in (angles, twins))
    switched = np.cumsum(np.insert(switch > stay, 0, False, 0), 0) % 2
    return np.unwrap(np.where(switched[..., None], twins, angles), axis=0)


def _depth_first(skeleton: Skeleton, bone: int) -> Iterator[int]:
    yield bone
    for child in np.flatnonzero(bone == skeleton.anatomy.parents):
        yield from _depth_first(skeleton, child)


def _joint(skeleton: Skeleton, bone: int) -> Iterator[str]:
    def offset(metres: Floats) -> str:
        return "OFFSET {:.4f} {:.4f} {:.4f}".format(*100 * TO_Y_UP @ metres + 0.0)

    children = np.flatnonzero(bone == skeleton.anatomy.parents)
    body = [
        offset(skeleton.offsets[bone]),
        f"CHANNELS 3 {_CHANNELS}" if bone else f"CHANNELS 6 Xposition Yposition Zposition {_CHANNELS}",
        *(line for child in children for line in _joint(skeleton, child)),
    ]
    if not len(children):
        body += ["End Site", "{", "\t" + offset(skeleton.rest_tails[bone] - skeleton.rest_heads[bone]), "}"]
    yield from (
        f"{'JOINT' if bone else 'ROOT'} {skeleton.anatomy.bone_names[bone]}",
        "{",
        *("\t" + line for line in body),
        "}",
    )
