"""The lifter's twin for a figure that no detector knows: it reads two seconds of silhouettes.

It stands in for a search of every pose that a bank could hold, and it too gives gravity, travel and contacts. A
silhouette is much the same from the front and from behind, so it can be told which way the figure faces.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Bools, Floats
from ..cameras.camera import Camera
from ..rotations import unit
from ..sensing.maps import bilinear
from ..sensing.outlines import MAP_SIDE, Silhouettes, apply_affine, invert_affine
from .features import RATE, Attitude, Gaze, steadied
from .layers import silu
from .lifter import Lifted, Network

SIDE, CELL = 40, 0.032  # of the grid that a silhouette is read on: cells, and each one's body heights
PATCH, STRIDE, CHANNELS = 8, 4, 20  # of the first layer
EXTRAS = 8  # features beside the grid
BEYOND = -0.5  # a cell's value outside the picture
FRONT = 0.17  # square heights: a person's usual area in a picture
GRID = (np.stack(np.meshgrid(np.arange(SIDE), np.arange(SIDE)), -1).reshape(-1, 2) - (SIDE - 1) / 2 - [0, 1]) * CELL

_MIRROR = (
    np.append(np.arange(SIDE**2).reshape(SIDE, SIDE)[:, ::-1], SIDE**2 + np.arange(EXTRAS)),
    np.where(np.arange(SIDE**2 + EXTRAS) == SIDE**2, -1, 1).astype(np.float32),
)


@dataclass(frozen=True)
class Warp:
    """Takes a person's silhouette to a figure's: each of some levels to the figure's own, and widths by `across`."""

    person: Floats  # (L,) downwards, in the gaze's units
    figure: Floats  # (L,)
    across: float

    def __call__(self, flat: Floats) -> Floats:
        beyond = flat[..., 1] - np.clip(flat[..., 1], self.person[0], self.person[-1])
        levels = np.interp(flat[..., 1], self.person, self.figure) + beyond / self.across
        return np.stack([flat[..., 0] * self.across, levels], -1)


UNWARPED = Warp(np.array([-1.0, 1]), np.array([-1.0, 1]), 1)


@dataclass(frozen=True)
class _WarpedGaze(Gaze):
    warp: Warp

    def rays(self, flat: Floats) -> Floats:
        return super().rays(self.warp(flat))


@dataclass(frozen=True)
class Blobs:
    """Where a silhouette is in each of T frames, and how large."""

    found: Bools  # (T,)
    middles: Floats  # (T, 2) pixels
    sizes: Floats  # (T,): the roots of the areas, in pixels

    @classmethod
    def of(cls, silhouettes: Silhouettes, size: tuple[int, int]) -> "Blobs":
        """From silhouettes with gaps, in a picture of this size."""
        cells = np.stack(np.meshgrid(np.arange(MAP_SIDE), np.arange(MAP_SIDE)), -1)
        found = silhouettes.rows >= 0
        middles, sizes = np.zeros((len(found), 2)), np.ones(len(found))
        for frame, row in zip(np.flatnonzero(found), silhouettes.rows[found], strict=True):
            to_picture = invert_affine(silhouettes.outlines.to_map[row])
            pixels = apply_affine(to_picture, cells[silhouettes.outlines.gaps[row] < 0])
            pixels = pixels[((pixels >= 0) & (pixels < size)).all(1)]
            found[frame] = len(pixels) > 0
            if found[frame]:
                middles[frame], sizes[frame] = pixels.mean(0), np.sqrt(len(pixels)) * to_picture[0, 0]
        return cls(found, middles, sizes)

    def gaze(self, camera: Camera) -> Gaze:
        rotations = camera.pose_at(np.arange(len(self.found)))[0]
        aims = unit(steadied((unit(camera.rays(self.middles))[:, None] @ rotations)[:, 0], self.found, 2))
        scales = np.exp(steadied(np.log(self.sizes)[:, None], self.found, 10))[:, 0]
        return Gaze.of(aims, scales / np.sqrt(FRONT) / camera.focal[0], rotations)


def features_of(grids: Floats, found: Bools, gaze: Gaze, camera: Camera, attitude: Attitude, facing: Floats) -> Floats:
    """(T, SIDE² + EXTRAS), from how much of each cell (T, SIDE²) the figure covers."""
    axes, scale = gaze.axes @ camera.pose_at(np.arange(len(found)))[0], gaze.scale
    steps = np.einsum("tab,tb->ta", axes[:, :2], np.diff(axes[:, 2], axis=0, prepend=axes[:1, 2]))
    extras = [
        *(np.arcsinh(3 * steps.T * RATE / scale) / 2),
        np.arcsinh(np.diff(np.log(scale), prepend=np.log(scale[0])) * RATE * 4),
        4 * axes[:, 2, 2] * (attitude == Attitude.LEVEL),
        scale,
        found,
        np.full_like(scale, attitude),
        facing,
    ]
    return np.column_stack([grids * found[:, None], *extras]).astype(np.float32)


class OutlineLifter(Network):
    def __init__(self, weights: Mapping[str, Floats]) -> None:
        super().__init__(weights, _MIRROR)

    def __call__(
        self,
        silhouettes: Silhouettes,
        blobs: Blobs,
        facing: Floats,
        camera: Camera,
        attitude: Attitude,
        warp: Warp = UNWARPED,
    ) -> Lifted:
        """`facing` (T,) is 1 towards the camera, -1 away from it, and 0 where that is not known.

        Then `turn` holds the odds that the body faces the camera, its right, away, and its left.
        """
        gaze = _WarpedGaze(**vars(blobs.gaze(camera)), warp=warp)
        chunks = np.array_split(np.arange(len(facing)), len(facing) // 256 + 1)
        grids = np.vstack([_covered(silhouettes, gaze, camera, frames) for frames in chunks])
        return self.lifted(
            features_of(grids, blobs.found, gaze, camera, attitude, facing), gaze, camera, blobs.found, attitude
        )

    def _embedded(self, features: Floats) -> Floats:
        grids = features[:, :-EXTRAS].reshape(-1, SIDE, SIDE)
        patches = sliding_window_view(grids, (1, PATCH, PATCH))[:, ::STRIDE, ::STRIDE]
        embedded = silu(self._layer("patch", patches.reshape(-1, PATCH**2))).reshape(len(features), -1)
        return np.hstack([silu(self._layer("gather", embedded)), features[:, -EXTRAS:]])


def _covered(silhouettes: Silhouettes, gaze: _WarpedGaze, camera: Camera, frames: np.ndarray) -> Floats:
    """(N, SIDE²): how much of each cell the silhouettes cover."""
    rows, outlines = silhouettes.rows[frames] % len(silhouettes.scales), silhouettes.outlines
    some = _WarpedGaze(gaze.axes[frames], gaze.scale[frames], gaze.warp)
    pixels = camera.to_pixels(some.rays(np.broadcast_to(GRID, (len(frames), *GRID.shape))))
    places = apply_affine(outlines.to_map[rows], pixels)
    gaps = bilinear(outlines.gaps, rows, places)[0] / (CELL * some.scale[:, None] * camera.focal[0])
    covered = np.clip(0.5 - gaps, 0, 1) * ((places >= 0) & (places <= MAP_SIDE - 1)).all(-1)
    return np.where(((pixels >= 0) & (pixels < camera.size)).all(-1), covered, BEYOND)
