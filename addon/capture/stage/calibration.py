"""Giving each piece of footage its camera from a calibration file."""

import operator
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from ....tracking_core.cameras.camera import Camera
from ....tracking_core.errors import InputError
from ..formats.calibration import Calibration, read_all_cameras
from ..formats.camera_paths import SUFFIX as PATHS_SUFFIX
from ..formats.camera_paths import read_camera_paths
from ..media.footage_info import FootageInfo

_CAMERA_WORDS = {"c", "cam", "camera", "port", "view"}


@dataclass(frozen=True)
class Chosen:
    """A camera for each footage. Unless they are `placed`, only their lenses are known."""

    cameras: list[Camera]
    placed: bool
    unit: float  # the metres that the file's unit was taken for
    warnings: list[str]


def cameras_for(path: str | Path, footage: Sequence[FootageInfo], keep_size: bool = False) -> list[Camera]:
    return choose_cameras(path, footage, keep_size).cameras


def choose_cameras(path: str | Path, footage: Sequence[FootageInfo], keep_size: bool = False) -> Chosen:
    """The calibration's camera for each footage, at that footage's size unless `keep_size`."""
    if Path(path).suffix == PATHS_SUFFIX:
        moving = read_camera_paths(path).cameras
        calibration = Calibration(list(moving), moving, list(moving))
    else:
        calibration = read_all_cameras(Path(path))
    names, warnings = _names_for(path, calibration, footage)
    for name in calibration.faults.keys() & names:
        raise InputError(f"{path}: camera {name} {calibration.faults[name]}")
    cameras = [calibration.cameras[name] for name in names]
    if not keep_size:
        cameras = list(map(_fitted, cameras, footage, (f"{path}: camera {name}" for name in names)))
    if unplaced := [name for name in names if name not in calibration.placed]:
        level = Camera.usual((1, 1))
        cameras = [replace(camera, rotations=level.rotations, positions=level.positions) for camera in cameras]
        if calibration.placed:
            warnings.append(f"{path}: camera {unplaced[0]} has no pose, so only the lenses are used")
    return Chosen(cameras, not unplaced, calibration.unit, warnings)


def view_name(info: FootageInfo) -> str:
    return Path(info.path).absolute().parent.name if info.is_sequence else Path(info.path).stem


def _other_name(info: FootageInfo) -> str:
    """A video's folder, or a sequence's first file without its number."""
    path = Path(info.path)
    return re.sub(r"[0-9]+[^0-9]*$", "", path.stem) if info.is_sequence else path.absolute().parent.name


def _names_for(
    path: str | Path, calibration: Calibration, footage: Sequence[FootageInfo]
) -> tuple[list[str], list[str]]:
    """Each footage's camera, and any warning. Several views may go by order, as their motion will check it."""
    for name_of in (view_name, _other_name):
        if names := match_names([name_of(info) for info in footage], calibration.names):
            return names, []
    usable = calibration.placed if len(calibration.placed) >= len(footage) else calibration.names
    if len(usable) < len(footage):
        for name, fault in calibration.faults.items():
            raise InputError(f"{path}: camera {name} {fault}")
        raise InputError(f"{path}: holds {len(usable)} cameras, but there are {len(footage)} views")
    if len(calibration.names) == len(footage) or len(usable) == len(footage) > 1:
        return usable, []
    if len(footage) == 1:
        raise InputError(
            f"{path}: none of its cameras ({', '.join(calibration.names)}) is named like {footage[0].path}; "
            "name the footage after its camera"
        )
    first = usable[: len(footage)]
    return first, [f"{path}: its cameras are not named like the footage, so the first were taken: {', '.join(first)}"]


def match_names(views: Sequence[str], cameras: Sequence[str]) -> list[str] | None:
    """A camera's name for each view's, by the strictest rule that pairs them all."""
    alone = len(views) == 1  # Then nothing can show the match to be wrong, and take_2 is not camera 2.

    def is_inside(view: list[str], camera: list[str]) -> bool:
        part, whole = sorted((view, camera), key=len)
        is_a_small_number = re.fullmatch("[0-9]{1,3}", "".join(part))
        return _within(part, whole) and not (alone and is_a_small_number)

    def has_its_number(view: list[str], camera: list[str]) -> bool:
        numbers = [word for word in view if word.isdigit()][-1:] if not alone else []
        named = [after for word, after in pairwise(view) if word in _CAMERA_WORDS and after.isdigit()]
        own = [word for word in camera if word.isdigit()]
        return bool(own) and own[-1:] == (named[-1:] or numbers)

    for rule in (operator.eq, is_inside, has_its_number):
        matches = [[camera for camera in cameras if rule(_words(view), _words(camera))] for view in views]
        if all(len(match) == 1 for match in matches) and len({match[0] for match in matches}) == len(views):
            return [match[0] for match in matches]
    return None


def _words(name: str) -> list[str]:
    """'Cam_01' and 'cam1' both give ['cam', '1']."""
    return [
        word.lstrip("0") or "0"
        for word in re.findall(r"[0-9]+|[^\W\d_]+", unicodedata.normalize("NFC", name).casefold())
    ]


def _within(part: list[str], whole: list[str]) -> bool:
    return bool(part) and any(whole[start : start + len(part)] == part for start in range(len(whole)))


def _fitted(camera: Camera, info: FootageInfo, subject: str) -> Camera:
    """The camera for footage that was scaled, trimmed by a few pixels, or turned upright by its flag."""
    size = (info.width, info.height)
    if info.rotation % 180 and not info.mirrored and (camera.size[0] > camera.size[1]) != (info.width > info.height):
        for _ in range(info.rotation // 90):
            camera = _turned(camera)
    scales = np.divide(size, camera.size)
    if np.abs(np.subtract(size, camera.size)).max() <= 16:  # editors trim to a usual size, about the middle
        return replace(camera, size=size, centre=camera.centre + np.subtract(size, camera.size) / 2)
    if min(abs(scales[0] / scales[1] / aspect - 1) for aspect in (1, info.pixel_aspect)) > 0.015:
        expected = "x".join(map(str, camera.size))
        raise InputError(f"{subject} is for {expected} pictures, but {info.path} is {info.width}x{info.height}")
    return replace(camera, size=size, focal=camera.focal * scales, centre=(camera.centre + 0.5) * scales - 0.5)


def _turned(camera: Camera) -> Camera:
    """The camera of the same picture turned a quarter anticlockwise."""
    k1, k2, p1, p2, k3 = camera.distortion
    return Camera(
        (camera.size[1], camera.size[0]),
        camera.focal[::-1],
        np.array([camera.centre[1], camera.size[0] - 1 - camera.centre[0]]),
        camera.distortion if camera.fisheye else np.array([k1, k2, -p2, p1, k3]),
        np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1]]) @ camera.rotations,
        camera.positions,
        camera.fisheye,
    )
