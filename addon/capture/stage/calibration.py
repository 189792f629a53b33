"""Giving each piece of footage its camera from a calibration file."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ....tracking_core.cameras.camera import Camera
from ....tracking_core.errors import InputError
from ..formats.calibration import read_calibration
from ..formats.camera_paths import SUFFIX as PATHS_SUFFIX
from ..formats.camera_paths import read_camera_paths
from ..media.footage_info import FootageInfo


def cameras_for(path: str | Path, footage: Sequence[FootageInfo], keep_size: bool = False) -> list[Camera]:
    """The calibration's camera for each footage, at that footage's size unless `keep_size`."""
    cameras = read_camera_paths(path).cameras if Path(path).suffix == PATHS_SUFFIX else read_calibration(Path(path))
    if len(cameras) < len(footage):
        raise InputError(f"{path}: holds {len(cameras)} placed cameras, but there are {len(footage)} views")
    names = match_names([view_name(info) for info in footage], list(cameras))
    if keep_size:
        return [cameras[name] for name in names]
    return [_fitted(cameras[name], info, f"{path}: camera {name}") for name, info in zip(names, footage, strict=True)]


def view_name(info: FootageInfo) -> str:
    return Path(info.path).absolute().parent.name if info.is_sequence else Path(info.path).stem


def match_names(views: Sequence[str], cameras: Sequence[str]) -> list[str]:
    """A camera's name for each view's: by the strictest rule that pairs them all, or else in order."""
    rules: tuple[Callable[[list[str], list[str]], bool], ...] = (
        lambda view, camera: view == camera,
        lambda view, camera: _within(camera, view) or _within(view, camera),
        lambda view, camera: [word for word in view if word.isdigit()][-1:] == [w for w in camera if w.isdigit()][-1:],
    )
    for rule in rules:
        matches = [[camera for camera in cameras if rule(_words(view), _words(camera))] for view in views]
        if all(len(match) == 1 for match in matches) and len({match[0] for match in matches}) == len(views):
            return [match[0] for match in matches]
    return list(cameras[: len(views)])


def _words(name: str) -> list[str]:
    """'Cam_01' and 'cam1' both give ['cam', '1']."""
    return [word.lstrip("0") or "0" for word in re.findall(r"[0-9]+|[^\W\d_]+", name.casefold())]


def _within(part: list[str], whole: list[str]) -> bool:
    return any(whole[start : start + len(part)] == part for start in range(len(whole)))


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
        np.array([k1, k2, -p2, p1, k3]),
        np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1]]) @ camera.rotations,
        camera.positions,
    )
