"""Where the floor is and how tall the person is, before any search."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...arrays import Floats
from ...body.anatomy import CONTACT_HEIGHTS
from ...body.skeleton import DEFAULT_HEIGHT
from ...cameras.camera import Camera
from ...evidence.priors.contacts import CONTACT_MARKERS
from ...learned.lifter import Lifted
from ..starts.lifted import world_markers

_PLAUSIBLE_HEIGHTS = (0.8, 2.3)
_SAME_LEVEL = 0.07  # body heights: a little under a stair's step
_FRAMES_ON_A_LEVEL = 8
_STIFFNESS = np.diag([0.15, 0.15, 0.1])  # against sloping and against shifting the floor


def _quantile(values: Floats, weights: Floats, share: float) -> float:
    order = np.argsort(values, axis=None)
    total = np.cumsum(weights.ravel()[order])
    return float(values.ravel()[order[np.searchsorted(total, total[-1] * share)]])


@dataclass(frozen=True)
class Support:
    """Where a person's weight rests through T frames, by the lifter alone."""

    points: Floats  # (T, 3)
    weights: Floats  # (T,): how sure it is that anything is on the ground

    @classmethod
    def of(cls, cameras: Sequence[Camera], views: Mapping[int, Lifted], height: float) -> "Support":
        soles = np.hstack(
            [world_markers(lifted, cameras[v], height)[:, CONTACT_MARKERS] for v, lifted in views.items()]
        )
        soles[..., 2] -= height * np.tile(CONTACT_HEIGHTS, len(views))
        weights = np.hstack([(each.grounded**2 + 1e-4) * _clearly_seen(each) for each in views.values()]) + 1e-12
        sums = gaussian_filter1d(np.column_stack([(weights[..., None] * soles).sum(1), weights.sum(1)]), 4, axis=0)
        return cls(sums[:, :3] / sums[:, 3:], np.minimum(sums[:, 3] / len(views), 1))

    def floor(self, height: float) -> float:
        """The Z of the lowest level that the person spends some time on."""
        levels, band = self.points[:, 2], _SAME_LEVEL * height
        lowest = _quantile(levels, self.weights, min(0.25, _FRAMES_ON_A_LEVEL / self.weights.sum()))
        return _quantile(levels, self.weights * (levels < lowest + 2 * band), 0.5)

    def above_floor(self, height: float) -> Floats:
        """Heights (T,) over a floor near Z = 0, allowing for the slope that a slightly wrong camera gives it."""
        plane, weights = np.zeros(3), self.weights
        near = weights * (np.abs(self.points[:, 2]) < _SAME_LEVEL * height) + 1e-12
        terms = np.column_stack([self.points[:, :2] - np.average(self.points[:, :2], 0, near), np.ones(len(near))])
        for _ in range(5):
            inliers = weights * _closeness(self.points[:, 2] - terms @ plane, height) / near.sum()
            plane = np.linalg.solve((terms.T * inliers) @ terms + _STIFFNESS, (terms.T * inliers) @ self.points[:, 2])
        heights: Floats = self.points[:, 2] - terms @ plane
        return heights


def _clearly_seen(lifted: Lifted) -> Floats:
    """(T, CONTACTS): near 0 where the lifter only guesses at a contact."""
    blur = lifted.pixel_sigmas[:, CONTACT_MARKERS] / lifted.scales[:, None]
    clearness: Floats = lifted.presence[:, None] ** 2 / (1 + (blur / 0.035) ** 4)
    return clearness


def _closeness(heights: Floats, height: float) -> Floats:
    closeness: Floats = 1 / (1 + (heights / (_SAME_LEVEL * height)) ** 6)
    return closeness


def floor_contact(cameras: Sequence[Camera], views: Mapping[int, Lifted], height: float) -> tuple[Floats, bool]:
    """1 (T,) where the person is at the level of Z = 0, and 0 on a box or a stair; and whether none is lower."""
    support = Support.of(cameras, views, height)
    sure = np.flatnonzero(support.weights > 0.1 * support.weights.max())
    heights = np.interp(np.arange(len(support.weights)), sure, support.above_floor(height)[sure])
    solid = support.floor(height) > -_SAME_LEVEL * height
    return _closeness(np.maximum(heights, 0) if solid else heights, height), solid


def on_the_floor(cameras: Sequence[Camera], views: Mapping[int, Lifted], height: float) -> list[Camera]:
    """The cameras raised as one, so that what the lifter has on the ground is at Z = 0."""
    floor = Support.of(cameras, views, height).floor(height)
    return [camera.moved(np.eye(3), np.array([0, 0, -floor])) for camera in cameras]


def apparent_height(cameras: Sequence[Camera], views: Mapping[int, Lifted]) -> float:
    """The height at which known cameras agree on where the person is, or one camera finds them on its floor."""
    if len(views) == 1:
        eye = cameras[min(views)].positions[:, 2].mean()
        height = eye / (eye - Support.of(cameras, views, 1).floor(1))
    else:
        frames = np.arange(len(next(iter(views.values())).presence))
        eyes = np.array([cameras[view].pose_at(frames)[1] for view in views])
        reaches = np.array([world_markers(lifted, cameras[view], 1).mean(1) for view, lifted in views.items()]) - eyes
        presence = np.array([lifted.presence for lifted in views.values()])
        apart, closing, both = eyes[:, None] - eyes, reaches - reaches[:, None], presence[:, None] * presence
        squares = (closing * closing).sum(-1)
        height = _quantile((apart * closing).sum(-1) / (squares + 1e-9), both * squares, 0.5)
    return float(height) if _PLAUSIBLE_HEIGHTS[0] < height < _PLAUSIBLE_HEIGHTS[1] else DEFAULT_HEIGHT
