"""What a fixed depth camera sees besides the person: floor, walls and furniture. Depths are metres, 0 for none."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from ..arrays import Bools, Floats
from ..cameras.camera import Camera
from ..rotations import swing, unit

FARTHEST = 10.0  # metres
_CELL = 0.06  # metres: points in touching cells of this size are one thing
_NEARBY = np.array([2, 2, 8])  # cells across, down and along the view, between the pieces of one person
_WIDER_THAN_A_PERSON = 1.3  # metres, both ways across a plane
_MOST_TILT = np.cos(np.radians(50))  # of the floor's normal from the picture's up
_LEAST_AREA = 0.06  # m²


def _margin(depths: Floats) -> Floats:
    """How far off a surface its own readings may be."""
    return 0.018 + 0.003 * depths


def find_planes(points: Floats, rng: np.random.Generator) -> list[Floats]:
    """Floors and walls among points (P, 3), the largest first, as (normal, the camera's height above the plane)."""
    planes, least, everything = [], max(len(points) // 20, 100), points
    for _ in range(5):
        if len(points) < least:
            break
        a, b, c = points[rng.integers(len(points), size=(3, 150))]
        normals = unit(np.cross(b - a, c - a))
        near = np.abs(points @ normals.T - (a * normals).sum(1)) < _margin(points[:, 2:])
        on = near[:, (near.sum(0) * normals.any(1)).argmax()]
        if on.sum() < least:
            break
        for _ in range(3):
            middle = points[on].mean(0)
            variances, axes = np.linalg.eigh(np.cov(points[on].T))
            on = np.abs((points - middle) @ axes[:, 0]) < _margin(points[:, 2])
        widths = np.sqrt(12 * variances[1:])
        plane = np.append(axes[:, 0], -middle @ axes[:, 0]) * np.sign(-middle @ axes[:, 0])
        is_wide = widths[1] > _WIDER_THAN_A_PERSON * 1.7 or widths[0] > _WIDER_THAN_A_PERSON
        if is_wide and (everything @ plane[:3] + plane[3] < -0.2).mean() < 0.03:  # Little is behind a true wall.
            planes.append(plane)
        points = points[~on]
    return planes


@dataclass
class Room:
    """Tells the person from the rest. `learn` it before use."""

    camera: Camera  # of the depth pictures' size; only its lens is used
    floor: Floats | None = None  # as `find_planes` gives it, in the camera's axes
    limits: Floats | float = FARTHEST  # (H, W): readings that far or farther are the room's
    farthest: Floats | float = np.inf  # (H, W): a nearer reading is of something that moves

    @cached_property
    def rays(self) -> Floats:
        """(H, W, 3), with Z = 1."""
        pixels = np.stack(np.meshgrid(*map(np.arange, self.camera.size)), -1)
        return self.camera.rays(pixels).astype(np.float32)

    def learn(self, pictures: Sequence[Floats]) -> None:
        """Find the room in depth pictures (H, W) from all through the take."""
        rng, depths = np.random.default_rng(0), np.array(pictures)
        picture, row, column = rng.integers(depths.shape, size=(30_000, 3)).T
        points = self.rays[row, column] * depths[picture, row, column, None]
        planes = find_planes(points[(points[:, 2] > 0) & (points[:, 2] < FARTHEST)][:6000].astype(float), rng)
        floors = [plane for plane in planes if -plane[1] > _MOST_TILT]
        self.floor = max(floors, key=lambda plane: plane[3], default=None)
        for plane in planes:
            approach = np.maximum(-self.rays @ plane[:3].astype(np.float32), 1e-6)
            self.limits = np.minimum(self.limits, (plane[3] - _margin(plane[3] / approach).clip(max=0.06)) / approach)
        self.farthest = np.where((depths > 0).mean(0) > 0.7, depths.max(0), np.inf)

        # Whatever is seen apart from the person is furniture, also while they lean on it.
        others = np.array([np.where(self.person(depth), 0, depth) for depth in depths])
        furniture = others.max(0)
        sure = ((others > furniture * 0.97).sum(0) > max(1, len(depths) // 4)) & (furniture < self.limits)
        self.limits = np.where(sure, furniture - 2 * _margin(furniture), self.limits).astype(np.float32)

    def person(self, depths: Floats, hints: Floats | None = None) -> Bools:
        """The person's pixels (H, W): the thing under most of the pixels `hints` (K, 2), or else that moves most."""
        rows, columns = np.nonzero((depths > 0) & (depths < self.limits))
        mask, near = np.zeros(depths.shape, bool), depths[rows, columns]
        if not len(rows):
            return mask
        cells = np.floor(self.rays[rows, columns] * near[:, None] / _CELL).astype(np.intp)
        cells -= cells.min(0)
        filled = np.zeros(cells.max(0) + 1, bool)
        filled[tuple(cells.T)] = True
        things = ndimage.label(filled, np.ones((3, 3, 3)))[0]
        labels, areas = things[tuple(cells.T)], near**2 / self.camera.focal.prod()
        moving = near < np.broadcast_to(self.farthest, depths.shape)[rows, columns] * 0.96
        sizes, stirring = np.bincount(labels, areas), np.bincount(labels, areas * moving)
        scores = stirring + 0.02 * sizes
        if hints is not None:
            pictured = np.zeros(depths.shape, int)
            pictured[rows, columns] = labels
            x, y = np.clip(np.rint(hints).astype(int), 0, np.array(self.camera.size) - 1).T
            scores = scores + np.bincount(pictured[y, x], minlength=len(scores))
        kept = np.arange(len(sizes)) == (scores * (sizes > _LEAST_AREA)).argmax()
        # Where a limb hides another, the body falls into pieces. Furniture is told from those by being large and still.
        for _ in range(2 * (sizes[kept].sum() > _LEAST_AREA)):
            own = cells[kept[labels]]
            nearby = np.unique(things[tuple(map(slice, np.maximum(own.min(0) - _NEARBY, 0), own.max(0) + _NEARBY))])
            is_piece = (sizes > 0.001) & ((sizes < 0.3 * sizes[kept].sum()) | (stirring > 0.05 * sizes) & (sizes < 1))
            kept[nearby[is_piece[nearby]]] = True
        mask[rows, columns] = kept[labels]
        return mask

    def standing(self, camera: Camera) -> Camera | None:
        """`camera` as it stands over the floor: itself if it does so already, and None if no floor is seen."""
        if self.floor is None:
            return None
        up, eye = self.floor[:3] @ camera.rotations[0], camera.positions[0]
        if up[2] > np.cos(np.radians(3)) and abs(eye[2] - self.floor[3]) < 0.1:
            return camera
        level = camera.moved(Camera.usual(camera.size).rotations[0].T @ camera.rotations[0], np.zeros(3))
        level = level.moved(swing(self.floor[:3] @ level.rotations[0], np.array([0, 0, 1.0])), np.zeros(3))
        return level.moved(np.eye(3), np.array([0, 0, self.floor[3]]) - level.positions[0])
