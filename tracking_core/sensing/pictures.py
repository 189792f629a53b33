"""Small pictures of a person, in colours made for comparing."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from ..arrays import Bools, Floats, Ints
from .maps import bilinear
from .outlines import apply_affine, invert_affine

_BLACK = np.float32(20)  # added before the logarithm, to keep the noise of blacks in bounds
# Brightness varies with shading far more than hue does, so it counts for less.
_AXES = np.array([[1 / 3, 1 / 3, 1 / 3], [1, -1, 0], [-0.5, -0.5, 1]]) / np.array([[0.22], [0.11], [0.11]])
_STEPS = 12  # of a stored byte, to one standard deviation
_MIDDLE = np.array([128 - _STEPS * 4.3 / 0.22, 128, 128], np.float32)


def tones_of(colours: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Log brightness and two hues (..., 3) of RGB (..., 3). A change of exposure or white balance only shifts them."""
    logs = np.log(colours + _BLACK, dtype=np.float32).reshape(-1, 3).T
    tones = (_STEPS * _AXES).astype(np.float32) @ logs + _MIDDLE[:, None]
    return np.stack(tones.clip(0, 255).astype(np.uint8), -1).reshape(colours.shape)


def in_sigmas(tones: np.ndarray) -> Floats:
    """Stored tones in standard deviations, which is how templates hold them."""
    return tones / np.float32(_STEPS)


@dataclass(frozen=True)
class Pictures:
    """One view's square crops about a person, on some of a take's T frames."""

    rows: Ints  # (T,): each frame's place among the S crops, or -1
    to_map: Floats  # (S, 2, 3): affine, from the picture to the crop
    tones: NDArray[np.uint8]  # (S, side, side, 3)

    @classmethod
    def of(cls, by_frame: Mapping[int, tuple[NDArray[np.uint8], Floats]], count: int) -> "Pictures":
        """From RGB crops, each with the affine map (2, 3) from its pixels to the picture's."""
        rows = np.full(count, -1)
        rows[list(by_frame)] = np.arange(len(by_frame))
        crops, maps = zip(*by_frame.values(), strict=True)
        return cls(rows, np.array([invert_affine(each) for each in maps]), np.array([tones_of(each) for each in crops]))

    @cached_property
    def span(self) -> float:
        """The usual side of a crop, in the picture's pixels."""
        return self.tones.shape[1] / float(np.median(self.to_map[:, 0, 0]))

    def cover(self, frames: Ints, pixels: Floats) -> Bools:
        """(N, P): which of the picture's pixels (N, P, 2) are within their frames' crops."""
        places = apply_affine(self.to_map[self.rows[frames]], pixels)
        return np.asarray(((places >= 0) & (places <= self.tones.shape[1] - 1)).all(-1))

    def blurred(self, sigma: float) -> "Pictures":
        """A coarser level, in which a match pulls from further off. `sigma` is in the crops' pixels."""
        return replace(self, tones=gaussian_filter(self.tones, (0, sigma, sigma, 0), truncate=2.5))

    def halved(self) -> "Pictures":
        """A coarser level that is quick to make. The crops' side must be even."""
        rows = self.tones[:, ::2].astype(np.uint16) + self.tones[:, 1::2]
        pairs = rows.reshape(*rows.shape[:2], -1, 6)
        tones = ((pairs[..., :3] + pairs[..., 3:] + 2) // 4).astype(np.uint8)
        return Pictures(self.rows, self.to_map / 2 - np.array([0, 0, 0.25]), tones)

    def read(self, frames: Ints, pixels: Floats) -> tuple[Floats, Floats]:
        """Tones (N, P, 3) in standard deviations at the picture's pixels (N, P, 2), and their slopes (N, P, 3, 2)."""
        rows = self.rows[frames] % len(self.tones)
        to_map = self.to_map[rows].astype(np.float32)
        tones, slopes = bilinear(self.tones, rows, apply_affine(to_map, pixels.astype(np.float32)))
        by_pixel = slopes.reshape(len(rows), -1, 2) @ to_map[..., :2]
        return in_sigmas(tones), in_sigmas(by_pixel.reshape(slopes.shape))
