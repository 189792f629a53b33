"""Cameras with a pose for each moment, such as a scene's animated ones, in a file that stands in for a calibration."""

from dataclasses import dataclass
from pathlib import Path

from ....tracking_core.arrays import Floats
from ....tracking_core.cameras.camera import Camera
from ..store.records import read_record, write_record

SUFFIX = ".limbercameras"
_KIND, _VERSION = "Limber cameras", 1


@dataclass(frozen=True)
class CameraPaths:
    times: Floats  # (F,) seconds from the first video's first frame, rising
    cameras: dict[str, Camera]  # each with F poses, or one


def write_camera_paths(path: str | Path, times: Floats, cameras: dict[str, Camera]) -> None:
    write_record(Path(path), _KIND, _VERSION, CameraPaths(times, cameras))


def read_camera_paths(path: str | Path) -> CameraPaths:
    return read_record(Path(path), _KIND, _VERSION, CameraPaths)
