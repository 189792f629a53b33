"""Joint angles as a table: a row a frame, in seconds, metres and degrees, Z up."""

from typing import TextIO

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.body.articulation import JOINTS, POSITION, ROTATION
from ....tracking_core.body.skeleton import Skeleton
from ....tracking_core.rotations import to_matrix
from .bvh import continuous_euler


def write_angles_csv(file: TextIO, skeleton: Skeleton, states: Floats, rate: float) -> None:
    """Write states (T, dof) that are `rate` to the second."""
    angles = ("HipsHeading", "HipsBend", "HipsLean", *skeleton.anatomy.angle_names)
    header = ["time_s", *(f"Hips{axis}_m" for axis in "XYZ"), *(f"{name}_deg" for name in angles)]
    hips = continuous_euler(to_matrix(states[:, ROTATION]))
    table = [np.arange(len(states)) / rate, states[:, POSITION], np.degrees(hips), np.degrees(states[:, JOINTS])]
    np.savetxt(file, np.column_stack(table), "%.4f", ",", header=",".join(header), comments="")
