"""Where the floor is and how tall the person is, before any search."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..arrays import Floats
from ..body.anatomy import CONTACT_HEIGHTS
from ..body.skeleton import DEFAULT_HEIGHT
from ..cameras.camera import Camera
from ..evidence.contacts import CONTACT_MARKERS
from ..learned.lifter import Lifted
from ..rotations import swing
from .first_guess import world_markers

_PLAUSIBLE_HEIGHTS = (0.8, 2.3)


def _median(values: Floats, weights: Floats) -> float:
    order = np.argsort(values, axis=None)
    total = np.cumsum(weights.ravel()[order])
    return float(values.ravel()[order[np.searchsorted(total, total[-1] / 2)]])


def _floor_level(lifted: Lifted, camera: Camera, height: float) -> float:
    """The usual Z of the points that the lifter finds on the floor."""
    levels = world_markers(lifted, camera, height)[:, CONTACT_MARKERS, 2] - height * CONTACT_HEIGHTS
    return _median(levels, (lifted.grounded**2 + 1e-6) * lifted.trust[:, None] ** 2)


def levelled(cameras: Sequence[Camera], views: Mapping[int, Lifted], height: float) -> list[Camera]:
    """The cameras turned and raised as one, so that the lifter's up is Z and its grounded feet are at Z = 0."""
    up = np.zeros(3)
    for view, lifted in views.items():
        rotations = lifted.gaze_rotations(cameras[view], np.arange(len(lifted.up)))
        up += np.einsum("t,ta,tab->b", lifted.trust / lifted.up_spreads**2, lifted.up, rotations)
    turned = [camera.moved(swing(up, np.array([0, 0, 1.0])), np.zeros(3)) for camera in cameras]
    floor = np.median([_floor_level(lifted, turned[view], height) for view, lifted in views.items()])
    return [camera.moved(np.eye(3), np.array([0, 0, -floor])) for camera in turned]


def apparent_height(cameras: Sequence[Camera], views: Mapping[int, Lifted]) -> float:
    """The height at which known cameras agree on where the person is, or one camera finds them on its floor."""
    if len(views) == 1:
        ((view, lifted),) = views.items()
        eye = cameras[view].positions[:, 2].mean()
        height = eye / (eye - _floor_level(lifted, cameras[view], 1))
    else:
        frames = np.arange(len(next(iter(views.values())).trust))
        eyes = np.array([cameras[view].pose_at(frames)[1] for view in views])
        reaches = np.array([world_markers(lifted, cameras[view], 1).mean(1) for view, lifted in views.items()]) - eyes
        trust = np.array([lifted.trust for lifted in views.values()])
        apart, closing, both = eyes[:, None] - eyes, reaches - reaches[:, None], trust[:, None] * trust
        squares = (closing * closing).sum(-1)
        height = _median((apart * closing).sum(-1) / (squares + 1e-9), both * squares)
    return float(height) if _PLAUSIBLE_HEIGHTS[0] < height < _PLAUSIBLE_HEIGHTS[1] else DEFAULT_HEIGHT
