"""A sequence of depth pictures or point clouds, read as pictures in metres."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.cameras.camera import Camera
from ....tracking_core.errors import InputError
from ..formats.depth_exr import read_exr
from ..formats.depth_png import read_png
from ..formats.ply import read_ply
from ..limits import MAX_SIDE, MIN_SIDE
from .footage import FileSequence
from .frame import Frame
from .sequences import numbered_files

_READERS = {".png": read_png, ".exr": read_exr, ".ply": read_ply}
_UNITS = {1: "metres", 0.01: "centimetres", 0.001: "millimetres", 0.0002: "fifths of a millimetre"}
_UNITS |= {0.0001: "tenths of a millimetre"}
_PLAUSIBLE = (0.45, 8.0)  # metres, to the nearer part of the scene
_LONGEST_SIDE = 800  # pixels; larger pictures are thinned


class DepthSequence(FileSequence):
    """Numbered files, a frame each. As footage it has times and a size, but no colour."""

    def __init__(self, path: Path, fps: float, unit: float | None) -> None:
        """`unit` is metres to a stored unit; None for millimetres in a PNG and metres otherwise."""
        numbered = numbered_files(path, _READERS, fps)
        self._path, self._suffix = path, numbered.files[0].suffix.lower()
        if self._suffix not in _READERS or len(numbered.files) < 3:
            raise InputError(f"{path}: depth needs three or more numbered {', '.join(_READERS)} files")
        if len(kinds := {file.suffix.lower() for file in numbered.files}) > 1:
            raise InputError(f"{path}: mixes {' and '.join(sorted(kinds))} files; depth must be all of one kind")
        super().__init__(numbered, fps)
        self.unit = unit or (0.001 if self._suffix == ".png" else 1.0)
        self._middle = self._stored(len(self.files) // 2)
        height, width = (0, 0) if self.is_cloud else self._middle.shape
        self.info = replace(self.info, width=width, height=height, has_pictures=False)
        self._check_unit()

    @property
    def is_cloud(self) -> bool:
        return self._suffix == ".ply"

    def frames(self, indices: np.ndarray) -> Iterator[Frame]:
        return iter(())

    def lens(self, camera: Camera) -> Camera:
        """The camera of the pictures that `depths` gives, from that of the colour or of the calibration."""
        if not MIN_SIDE <= min(camera.size) <= max(camera.size) <= MAX_SIDE:
            raise InputError(f"{self._path}: each side of the camera's picture must be from {MIN_SIDE} to {MAX_SIDE}")
        if self.is_cloud:
            return self._cloud_lens(camera)
        zoom = np.divide((self.info.width, self.info.height), camera.size)
        if abs(zoom[0] / zoom[1] - 1) > 0.015:
            sizes = (self.info.width, self.info.height, *camera.size)
            raise InputError("{}: is {}x{}, so it is not registered to the {}x{} video".format(self._path, *sizes))
        step = math.ceil(max(self.info.width, self.info.height) / _LONGEST_SIDE)
        size = (math.ceil(self.info.width / step), math.ceil(self.info.height / step))
        return replace(
            camera, size=size, focal=camera.focal * zoom / step, centre=((camera.centre + 0.5) * zoom - 0.5) / step
        )

    def depths(self, index: int, lens: Camera) -> Floats | None:
        """Metres (H, W) along the axis of `lens`, 0 for no reading; None, with a warning, for a damaged file."""
        try:
            stored = self._stored(index)
        except InputError as error:
            self.warnings.append(f"{error}; left out")
            return None
        if self.is_cloud:
            return _pictured(stored * self.unit, lens)
        if stored.shape != self._middle.shape:
            raise InputError(f"{self.files[index]}: its size differs from the other depth pictures'")
        step = math.ceil(max(stored.shape) / _LONGEST_SIDE)
        return stored[::step, ::step] * np.float32(self.unit)

    def _stored(self, index: int) -> Floats:
        stored = _READERS[self._suffix](self.files[index])
        if self.is_cloud:  # Some programs have the camera look along -Z with Y up.
            return stored * [1, -1, -1] if (stored[:, 2] < 0).sum() > (stored[:, 2] > 0).sum() else stored
        return np.where((stored > 0) & (stored < 1e9), stored, 0)  # Renderers give the sky 1e10 or infinity.

    def _check_unit(self) -> None:
        values = self._middle[:, 2] if self.is_cloud else self._middle
        if not (values > 0).any():
            raise InputError(f"{self.files[len(self.files) // 2]}: holds no depth readings")
        near = float(np.quantile(values[values > 0], 0.05))
        if not _PLAUSIBLE[0] < near * self.unit < _PLAUSIBLE[1]:
            likely = min(_UNITS, key=lambda unit: abs(math.log(near * unit / 2.5)))
            raise InputError(
                f"{self._path}: the depth unit must be wrong, as the nearest things are {near * self.unit:.3g} m away; "
                f"if it is in {_UNITS[likely]}, give a depth unit of {likely:g}"
            )

    def _cloud_lens(self, camera: Camera) -> Camera:
        """The finest picture that the cloud's points fill without gaps."""
        for step in range(math.ceil(max(camera.size) / _LONGEST_SIDE), max(camera.size) // MIN_SIDE + 1):
            size = (camera.size[0] // step, camera.size[1] // step)
            lens = replace(camera, size=size, focal=camera.focal / step, centre=(camera.centre + 0.5) / step - 0.5)
            filled = _pictured(self._middle * self.unit, lens) > 0
            if (filled[1:, 1:] & filled[:-1, 1:] & filled[1:, :-1]).sum() > 0.8 * filled.sum():
                return lens
        raise InputError(f"{self._path}: too few of its points are in view; they must be in the camera's own axes")


def _pictured(points: Floats, lens: Camera) -> Floats:
    """The depth picture (H, W) of points (P, 3) in the camera's axes."""
    pixels = np.rint(lens.to_pixels(points))
    kept = ((pixels >= 0) & (pixels < lens.size)).all(1) & (points[:, 2] > 0)
    depths = np.full(lens.size[::-1], np.inf, np.float32)
    np.minimum.at(depths, tuple(pixels[kept, ::-1].astype(int).T), points[kept, 2].astype(np.float32))
    return np.where(np.isfinite(depths), depths, 0)
