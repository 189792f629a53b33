"""Straight edges of the background, found as Burns, Hanson and Riseman do: regions of one gradient direction."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..arrays import Floats

_DIRECTIONS = 8
_LEAST_GRADIENT = 1.2  # grey levels a pixel
_SHORTEST, _MOST = 0.03, 150  # of the picture's longer side; and how many lines are kept
_TRUSTED_LENGTH, _TRUSTED_GRADIENT = 0.08, 6.0  # of a line that is as likely built as not
_THICKEST = 1.5  # pixels: the standard deviation across a line


@dataclass(frozen=True)
class Background:
    """What one picture shows of which way is down."""

    time: float  # of the picture
    lines: Floats  # (N, 2, 2): their ends, in pixels
    sigmas: Floats  # (N,): of their directions, in radians
    trust: Floats  # (N,): the odds that each is the edge of something built, and not texture
    layering: float  # the log of how much more the picture changes from top to bottom than from side to side

    @classmethod
    def blank(cls, time: float) -> "Background":
        return cls(time, np.zeros((0, 2, 2)), np.zeros(0), np.zeros(0), 0.0)


def background_of(time: float, grey: np.ndarray, boxes: Floats, scale: float) -> Background:
    """From a picture (H, W) whose pixels are `scale` of the footage's, outside the `boxes` (N, 4) of its people."""
    smooth = ndimage.gaussian_filter(grey.astype(np.float32), 1.0, truncate=2.5)
    down, right = np.gradient(smooth)
    strength = np.hypot(down, right)
    for left, top, end, bottom in np.maximum(boxes, 0).astype(int):
        strength[top:bottom, left:end] = 0
    # Only an edge's crest is used, which keeps it apart from the texture beside it.
    rows, columns = np.nonzero((strength > _LEAST_GRADIENT) & (strength > 0.6 * ndimage.maximum_filter(strength, 3)))
    directions = np.arctan2(down[rows, columns], right[rows, columns]) * _DIRECTIONS / (2 * np.pi)
    # An edge on the border between two directions is whole in the other division, and each pixel joins the larger.
    first, second = (_regions(grey.shape, rows, columns, np.floor(directions + s) % _DIRECTIONS) for s in (0.25, 0.75))
    regions = np.where(np.bincount(first)[first] >= np.bincount(second)[second], 2 * first, 2 * second + 1)
    ends, sigmas, trust = _fitted(np.column_stack([columns, rows]), strength[rows, columns], regions, grey.shape)
    return Background(time, (ends + 0.5) * scale - 0.5, sigmas, trust, _layering(smooth))


def _regions(shape: tuple[int, ...], rows: np.ndarray, columns: np.ndarray, kinds: Floats) -> np.ndarray:
    """(P,): for each pixel, the number of the patch of touching pixels of its kind."""
    labels, count = np.zeros(len(rows), int), 0
    for kind in range(_DIRECTIONS):
        own, picture = kinds == kind, np.zeros(shape, bool)
        picture[rows[own], columns[own]] = True
        numbered, found = ndimage.label(picture, np.ones((3, 3)))
        labels[own], count = count + numbered[rows[own], columns[own]], count + found
    return labels


def _fitted(pixels: Floats, weights: Floats, regions: np.ndarray, shape: tuple[int, ...]) -> tuple[Floats, ...]:
    """The ends (N, 2, 2) of the regions that are long and thin, their directions' sigmas and their trust (N,)."""

    def means(values: Floats) -> Floats:
        return np.bincount(regions, weights * values) / (np.bincount(regions, weights) + 1e-9)

    middles = np.column_stack([means(axis) for axis in pixels.T])
    x, y = (pixels - middles[regions]).T
    xx, xy, yy = means(x * x), means(x * y), means(y * y)
    angles, excess = 0.5 * np.arctan2(2 * xy, xx - yy), np.hypot((xx - yy) / 2, xy)
    lengths, thickness = np.sqrt(12 * ((xx + yy) / 2 + excess)), np.sqrt(np.maximum((xx + yy) / 2 - excess, 0))
    halves = np.column_stack([np.cos(angles), np.sin(angles)]) * lengths[:, None] / 2
    # Bars and frames run from edge to edge, and along the pixels.
    is_bar = ((2 * np.abs(halves) > 0.6 * np.array(shape[::-1])) & (np.abs(halves[:, ::-1]) < 0.25)).any(1)
    kept = np.flatnonzero((lengths > _SHORTEST * max(shape)) & (thickness < _THICKEST) & ~is_bar)
    trust = (lengths / max(shape) / _TRUSTED_LENGTH) ** 3 * (means(weights) / _TRUSTED_GRADIENT) ** 2
    kept = kept[np.argsort(-trust[kept])[:_MOST]]
    sigmas = np.hypot(4 * (0.3 + thickness[kept]) / lengths[kept] ** 1.5, 0.004)
    return np.stack([middles - halves, middles + halves], 1)[kept], sigmas, trust[kept]


def _layering(picture: Floats) -> float:
    """Floor, walls and sky lie in layers."""
    by_row, by_column = (picture.mean(axis).std() + 1 for axis in (1, 0))
    return float(np.log(by_row / by_column))
