"""The 2D figure's joints as a table: a row a frame, in seconds and pixels."""

from typing import TextIO

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.body.prismatic import JOINT_NAMES, FigurePerformance


def write_figure_csv(file: TextIO, performance: FigurePerformance, known: Floats, times: Floats) -> None:
    """Write at `times` a performance whose frames are at the `known` times."""
    header = ["time_s", *(f"{name}{axis}_px" for name in JOINT_NAMES for axis in "XY")]
    joints = performance.figure.pose(performance.states).joints.reshape(len(known), -1)
    table = np.column_stack([times - times[0], *(np.interp(times, known, column) for column in joints.T)])
    np.savetxt(file, table, "%.4f", ",", header=",".join(header), comments="")
