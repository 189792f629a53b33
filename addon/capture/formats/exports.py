"""Writing a take in the format that a file's extension names."""

import re
from pathlib import Path
from typing import TextIO

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.body.anatomy import BONE_NAMES
from ....tracking_core.body.articulation import JOINTS
from ....tracking_core.errors import InputError
from ....tracking_core.rotations import to_matrix
from ....tracking_core.take import Performance, Take
from ..files import FACE_SUFFIX, is_face_file, replacing
from ..stage.calibration import view_name
from ..take_file import SUFFIX, TakeFile, write_take_file
from .angles_csv import write_angles_csv
from .bvh import write_bvh
from .calibration import write_calibration
from .face_csv import write_face_csv
from .figure_csv import write_figure_csv
from .trc import write_trc

_WRITERS = {".bvh": write_bvh, ".trc": write_trc, ".csv": write_angles_csv}
FORMATS = (*_WRITERS, FACE_SUFFIX, SUFFIX)
_NECK_AND_HEAD = [BONE_NAMES.index(name) for name in ("Neck", "Head")]
_OUR_START = re.compile(
    rb"HIERARCHY\nROOT Hips\n\{\n\tOFFSET 0.0000 0.0000 0.0000\n|PathFileType\t.*\tlimber.trc\n"
    rb"|time_s,|Timecode,BlendShapeCount,EyeBlinkLeft,|PK.{28}times.npy",
    re.DOTALL,
)


def check_format(path: Path, flat: bool = False) -> None:
    if flat and (is_face_file(path) or path.suffix.lower() not in (".csv", SUFFIX)):
        raise InputError(f"{path}: the 2D figure can be written as .csv or {SUFFIX}")
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path}: unknown format; end the name with one of {', '.join(FORMATS)}")


def export(path: str | Path, take_file: TakeFile, person: int = 0) -> None:
    """Write one person at the first footage's frame rate, or with a take file's extension, everything."""
    path, take = Path(path), take_file.take
    check_format(path, take_file.job.flat)
    if path.suffix.lower() == SUFFIX:
        write_take_file(path, take_file)
        return
    rate = take.views[0].frame_rate
    end = min(take.times[-1], take_file.footage[0].duration - 0.5 / rate)
    times = take.times[0] + np.arange(int((end - take.times[0]) * rate + 0.25) + 1) / rate
    with replacing(path) as partial, partial.open("w", encoding="ascii", newline="\n") as file:
        if take_file.figures:
            write_figure_csv(file, take_file.figures[person], take.times, times)
        elif is_face_file(path):
            _write_face(file, path, take, take.performances[person], times)
        else:
            _WRITERS[path.suffix.lower()](file, *take.rigged_at(take.performances[person], times), rate)


def _write_face(file: TextIO, path: Path, take: Take, performance: Performance, times: Floats) -> None:
    if performance.face is None:
        raise InputError(f"{path}: no face was tracked; if it is small, ask for it with --face")
    local = to_matrix(performance.skeleton.anatomy.local_vectors(take.states_at(performance, times))[:, _NECK_AND_HEAD])
    channels = take.states_at(performance.face, times)[:, JOINTS]
    write_face_csv(file, channels, local[:, 0] @ local[:, 1], take.views[0].frame_rate)


def is_export(path: Path) -> bool:
    """Whether a file starts as those that `export` writes do."""
    with path.open("rb") as file:
        return bool(_OUR_START.match(file.read(256)))


def export_calibration(path: str | Path, take_file: TakeFile) -> None:
    """Write the take's cameras, named after their footage, for use with other takes from the same places."""
    names = [view_name(info) for info in take_file.footage]
    if len(set(names)) < len(names):
        names = [f"view {chr(ord('a') + index)}" for index in range(len(names))]  # these match by order
    write_calibration(Path(path), {name: view.camera for name, view in zip(names, take_file.take.views, strict=True)})
