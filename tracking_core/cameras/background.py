"""Following corners of the background from picture to picture (pyramidal Lucas-Kanade), clear of the people."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Bools, Floats, Ints

KEY_EVERY = 5  # corners are born on these frames, and compared with the latest of them, which limits drift
_RADIUS = 5
_LEVELS = 4
_PAD = 2 * _RADIUS + 4
_CELL = 32  # pixels: each cell holds about one corner
_LEAST_CORNER = 1.5  # the weaker direction's mean squared gradient, in grey levels a pixel
_SCOUTS = 24  # corners that are followed on the coarse levels
_FEWEST = 12  # corners that tell anything
_STARK = 110  # grey levels
_PINNED, _LIVELY = 0.4, 3.0  # pixels: how far a corner of an overlay strays, while the background strays further
_LONGEST_LIFE = 12 * KEY_EVERY  # frames; it keeps the cost of solving the path linear in its length


@dataclass(frozen=True)
class Corners:
    """M sightings of corners, in order of frame."""

    frames: Ints  # (M,)
    identities: Ints  # (M,): numbered from 0 as they are born
    pixels: Floats  # (M, 2)


def follow_corners(pictures: Iterable[tuple[np.ndarray, Floats]]) -> Corners:
    """Corners through grey pictures (H, W), each with boxes (N, 4: left, top, right, bottom) to keep out of."""
    identities, born, count = np.empty(0, int), np.empty(0, int), 0
    pixels: Floats = np.empty((0, 2))
    velocities = pixels
    sightings = []
    key: list[_Templates] = []
    for frame, (grey, boxes) in enumerate(pictures):
        pyramid = _pyramid(grey)
        if len(pixels):
            moved, held = _tracked_on(key, pyramid, pixels + velocities)
            held &= _is_clear(moved, boxes, grey.shape) & (frame - born <= _LONGEST_LIFE)
            identities, born, key = identities[held], born[held], [level.of(held) for level in key]
            pixels, velocities = moved[held], (moved - pixels)[held]
        if frame % KEY_EVERY == 0:
            new = _corners(grey, boxes, pixels)
            usual = np.median(velocities, 0) if len(velocities) else np.zeros(2)
            identities, count = np.append(identities, count + np.arange(len(new))), count + len(new)
            born = np.append(born, frame - KEY_EVERY * (np.arange(len(new)) % 6))  # so that they do not all die at once
            pixels, velocities = np.vstack([pixels, new]), np.vstack([velocities, np.tile(usual, (len(new), 1))])
            key = _templates(pyramid, pixels) if len(pixels) else []
        sightings.append((np.full(len(pixels), frame), identities, pixels))
    return Corners(*map(np.concatenate, zip(*sightings, strict=True)))


def background_moves(before: np.ndarray, after: np.ndarray, boxes: Floats, noticeable: float) -> bool:
    """Whether most of the background moved more than `noticeable` pixels between two grey pictures.

    Corners that stay put and are as stark as lettering have no say, as they may be a caption's.
    """
    corners = _corners(before, boxes, np.empty((0, 2)), _CELL // 2)
    if len(corners) < _FEWEST:
        return False
    pyramid = _pyramid(before)
    moved, held = _track(_templates(pyramid, corners), _pyramid(after), corners, (5, 3, 3, 3))
    moving = ~held | (np.linalg.norm(moved - corners, axis=1) > noticeable)
    stark = np.ptp(_patches(pyramid[0], corners, _RADIUS), axis=(1, 2)) > _STARK
    return bool(moving.sum() >= max(2 / 3 * _FEWEST, 2 * np.count_nonzero(~moving & ~stark), len(corners) / 6))


def without_overlays(corners: Corners) -> Corners:
    """Less the places of captions, logos and bars: their corners keep their pixels whenever the others move."""
    if not len(corners.frames):
        return corners
    firsts = np.unique(corners.identities, return_index=True)[1]
    strayed = np.linalg.norm(corners.pixels - corners.pixels[firsts][corners.identities], axis=1)
    frames = np.bincount(corners.frames, strayed > _LIVELY) > 0.15 * np.bincount(corners.frames)
    telling = frames[corners.frames] & (corners.frames > corners.frames[firsts][corners.identities] + 2)
    cells = np.unique(corners.pixels // _CELL, axis=0, return_inverse=True)[1].ravel()
    pinned = np.bincount(cells, telling & (strayed < _PINNED)) > 0.6 * np.bincount(cells, telling)
    kept = ~pinned[cells]
    identities = np.unique(corners.identities[kept], return_inverse=True)[1]
    return Corners(corners.frames[kept], identities, corners.pixels[kept])


def _pyramid(grey: np.ndarray) -> list[Floats]:
    levels: list[Floats] = [grey.astype(np.float32)]
    for _ in range(_LEVELS - 1):
        level = levels[-1][: len(levels[-1]) // 2 * 2, : levels[-1].shape[1] // 2 * 2]
        rows = level[::2] + level[1::2]
        levels.append((rows[:, ::2] + rows[:, 1::2]) / 4)
    return [np.pad(level, _PAD, "edge") for level in levels]


def _patches(padded: Floats, centres: Floats, radius: int) -> Floats:
    """Bilinear samples (N, 2r+1, 2r+1) about centres (N, 2)."""
    corner = np.clip(centres + _PAD - radius, 0, np.array(padded.shape[::-1]) - 2 * radius - 2)
    whole = corner.astype(int)
    right, down = (corner - whole).astype(np.float32).T[..., None, None]
    windows = sliding_window_view(padded, (2 * radius + 2,) * 2)[whole[:, 1], whole[:, 0]]
    rows = windows[:, :-1] + down * (windows[:, 1:] - windows[:, :-1])
    patches: Floats = rows[..., :-1] + right * (rows[..., 1:] - rows[..., :-1])
    return patches


class _Templates(NamedTuple):
    """N patches on one level of a pyramid."""

    values: Floats  # (N, pixels)
    gains: Floats  # (N, 2, pixels): from a patch's errors to the step that removes them

    def of(self, rows: Bools | slice) -> "_Templates":
        return _Templates(self.values[rows], self.gains[rows])


def _templates(pyramid: list[Floats], origins: Floats) -> list[_Templates]:
    """For each level, the patches about `origins` (N, 2)."""
    levels = []
    for level, picture in enumerate(pyramid):
        wide = _patches(picture, (origins + 0.5) / 2**level - 0.5, _RADIUS + 1)
        slopes = np.stack([wide[:, 1:-1, 2:] - wide[:, 1:-1, :-2], wide[:, 2:, 1:-1] - wide[:, :-2, 1:-1]], 1) / 2
        slopes = slopes.reshape(len(wide), 2, -1)
        slopes -= slopes.mean(2, keepdims=True)  # which makes a change of exposure harmless
        normals = slopes @ slopes.swapaxes(1, 2) + (60 if level else 2) * np.eye(2, dtype=np.float32)
        levels.append(_Templates(wide[:, 1:-1, 1:-1].reshape(len(wide), -1), np.linalg.inv(normals) @ slopes))
    return levels


def _track(
    before: list[_Templates], after: list[Floats], places: Floats, iterations: Sequence[int]
) -> tuple[Floats, Bools]:
    """Where the patches have gone from `places` (N, 2), with so many steps on each level; and if they look the same."""
    for level, count in reversed(list(enumerate(iterations))):
        scale, (values, gains) = 2**level, before[level]
        for _ in range(count):
            errors = _patches(after[level], (places + 0.5) / scale - 0.5, _RADIUS).reshape(values.shape) - values
            steps = np.clip((gains @ errors[..., None])[..., 0], -2, 2)
            places = places - scale * steps
    return places, (errors.std(1) < 0.5 * values.std(1)) & (np.abs(steps).max(1) < 0.2)


def _tracked_on(before: list[_Templates], after: list[Floats], guesses: Floats) -> tuple[Floats, Bools]:
    """As `_track`, from guesses that carry each corner's motion on. A jolt moves all alike, so a few can find it."""
    few = slice(None, None, 1 + len(guesses) // _SCOUTS)
    jolted = _track([level.of(few) for level in before], after, guesses[few], (0, 0, 2, 2))[0]
    return _track(before, after, guesses + np.median(jolted - guesses[few], 0), (3, 2))


def _is_clear(pixels: Floats, boxes: Floats, shape: tuple[int, ...]) -> Bools:
    within = (pixels[:, None] > boxes[:, :2] - _RADIUS) & (pixels[:, None] < boxes[:, 2:] + _RADIUS)
    in_box = np.any(within.all(2), 1)
    clear: Bools = ((pixels > _RADIUS) & (pixels < np.array(shape[::-1]) - _RADIUS - 1)).all(1) & ~in_box
    return clear


def _corners(grey: np.ndarray, boxes: Floats, taken: Floats, cell: int = _CELL) -> Floats:
    """The best corner (N, 2) of each cell that holds none of `taken`, by Shi and Tomasi's measure on blocks of 4."""
    rows, columns, blocks = grey.shape[0] // cell, grey.shape[1] // cell, cell // 4
    down, right = np.gradient(grey[: rows * cell, : columns * cell].astype(np.float32))
    products = np.stack([right * right, right * down, down * down])
    for axis in (1, 2):
        products = sum(products.take(range(start, products.shape[axis], 4), axis) for start in range(4))  # type: ignore[assignment]
    products = np.pad(products, ((0, 0), (0, 1), (0, 1)))
    xx, xy, yy = (products[:, 1:, 1:] + products[:, :-1, 1:] + products[:, 1:, :-1] + products[:, :-1, :-1]) / 64
    weaker = (xx + yy) / 2 - np.hypot((xx - yy) / 2, xy)
    cells = (weaker * (weaker > 0.05 * (xx + yy))).reshape(rows, blocks, columns, blocks).swapaxes(1, 2)
    cells = cells.reshape(rows, columns, blocks**2)
    wanted = cells.max(2) > _LEAST_CORNER
    wanted[tuple(np.minimum(taken[:, ::-1] // cell, (rows - 1, columns - 1)).astype(int).T)] = False
    within = np.stack(np.divmod(cells.argmax(2)[wanted], blocks), 1)
    corners = (np.argwhere(wanted) * cell + 4 * within + 4.0)[:, ::-1]
    return corners[_is_clear(corners, boxes, grey.shape)]
