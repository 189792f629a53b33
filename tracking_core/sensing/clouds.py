"""The person in depth pictures, thinned to evenly spread points."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..arrays import Bools, Floats, Ints
from ..cameras.camera import Camera
from .outlines import MAP_SIDE, Outline, spread_evenly, stacked
from .room import Room

POINTS, RAYS = 4000, 400  # kept of each frame
_BORDER = 0.12  # of the person's size in the picture, kept around them


@dataclass(frozen=True)
class Cloud:
    """One frame's points. Stacked, each field gains a leading axis."""

    points: Floats  # (POINTS, 3) in the camera's axes; any first few are evenly spread
    area: Floats  # (): m² that they cover, as the camera sees it
    to_map: Floats  # (2, 3): affine, from the picture to `nearest`
    nearest: Floats  # (MAP_SIDE, MAP_SIDE): the least depth near each place; 0 where the person is not


@dataclass(frozen=True)
class Clouds:
    """The person's points on some of a take's T frames."""

    rows: Ints  # (T,): each frame's place in `clouds`, or -1
    clouds: Cloud  # stacked

    @classmethod
    def of(cls, by_frame: Mapping[int, Cloud], count: int) -> "Clouds":
        rows = np.full(count, -1)
        rows[list(by_frame)] = np.arange(len(by_frame))
        return cls(rows, stacked(list(by_frame.values())))


def sense(room: Room, depths: Floats, mask: Bools, camera: Camera) -> tuple[Cloud, Outline] | None:
    """The points and outline of the person who covers `mask` (H, W) of a depth picture, or None if there is nobody.

    Pixels in the result are those of `camera`, which may see the same view at another size.
    """
    rows, columns = np.nonzero(mask)
    if not len(rows):
        return None
    low, high = np.array([columns.min(), rows.min()]), np.array([columns.max(), rows.max()])
    side = int((high - low).max() * (1 + 2 * _BORDER)) + 4
    corner = (low + high - side) // 2
    person, around = _window(mask, corner, side), _window(depths, corner, side)
    own = np.where(person, around, np.inf)
    beside = ndimage.minimum_filter(own, 5)
    # Not an outline: whatever stands in front, and the floor where a foot sinks into its margin.
    unseen = ~person & (around > 0) & (around < np.where(np.isfinite(beside), beside + 0.03, own.min()))
    # Sensors drop readings along the edges within a body too; those holes are no gaps.
    solid = person | (ndimage.binary_closing(person, np.ones((3, 3))) & (around == 0))
    zoom = camera.focal / room.camera.focal
    to_picture = np.column_stack([np.diag(zoom), camera.centre + zoom * (corner - room.camera.centre)])
    outline = Outline.of(solid.astype(np.float32), to_picture, camera.size, RAYS, unseen, with_gaps=True)
    if outline is None:
        return None
    near, lines = depths[rows, columns], ((np.arange(MAP_SIDE) + 0.5) * side / MAP_SIDE).astype(int)
    nearest = ndimage.minimum_filter(own[np.ix_(lines, lines)], 3)
    chosen = spread_evenly(len(near), POINTS)
    points = room.rays[rows[chosen], columns[chosen]] * near[chosen, None]
    area = (near**2).sum() / room.camera.focal.prod()
    return Cloud(points, area, outline.to_map, np.where(np.isfinite(nearest), nearest, 0).astype("f2")), outline


def _window(picture: np.ndarray, corner: Ints, side: int) -> np.ndarray:
    """A square of a picture, zero beyond its edges."""
    start, end = np.maximum(corner, 0), np.minimum(corner + side, picture.shape[::-1])
    padding = np.column_stack([start - corner, corner + side - end])[::-1]
    return np.pad(picture[start[1] : end[1], start[0] : end[0]], padding)
