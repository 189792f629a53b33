"""TRC, the marker file of OpenSim and Motion Analysis: metres, Y up."""

from collections.abc import Sequence
from typing import TextIO

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.body.skeleton import Skeleton
from .bvh import TO_Y_UP


def write_trc(file: TextIO, skeleton: Skeleton, states: Floats, rate: float) -> None:
    """Write the markers of states (T, dof) that are `rate` to the second."""
    names = [marker.name for marker in skeleton.anatomy.markers]
    count, markers = len(states), len(names)
    header: list[Sequence[object]] = [
        ["PathFileType", 4, "(X/Y/Z)", "limber.trc"],
        ["DataRate", "CameraRate", "NumFrames", "NumMarkers", "Units"]
        + [f"Orig{name}" for name in ("DataRate", "DataStartFrame", "NumFrames")],
        [f"{rate:g}", f"{rate:g}", count, markers, "m", f"{rate:g}", 1, count],
        ["Frame#", "Time", *(cell for name in names for cell in (name, "", ""))],
        ["", "", *(f"{axis}{number}" for number in range(1, markers + 1) for axis in "XYZ")],
        [],
    ]
    file.writelines("\t".join(map(str, row)) + "\n" for row in header)
    points = (skeleton.pose(states).markers @ TO_Y_UP.T).reshape(count, -1)
    table = np.column_stack([np.arange(1, count + 1), np.arange(count) / rate, points])
    np.savetxt(file, table, ["%d", "%.6f", *["%.5f"] * (3 * markers)], "\t")
