"""The floor under a person who was cut out of their depth pictures, as trackers and renderers do."""

import numpy as np

from ..arrays import Floats
from ..cameras.camera import Camera
from ..rotations import to_matrix
from .clouds import Cloud

_FRAMES = 100  # that are looked at
_STOUTEST = 0.25  # a whole person's area, in square heights. An upper body alone has 0.3 or more.
_EDGE = 3  # pixels
_WALKED = 0.8  # metres towards the camera or away, over which the soles show the floor's slope
_NEAR_SIDE = np.radians(3.3)  # The side that is seen leans so much towards the camera, in someone who is in balance.
_LEAST_LEAN = np.radians(6)  # Less may be the person's own.


def floor_under(clouds: Cloud, camera: Camera, upright: int, height: float | None) -> float | None:
    """The Z of the soles, or None if the stacked `clouds` do not reach down to them. They stand tall in one row."""
    points = clouds.points[upright]
    levels = points @ camera.rotations[0, :, 2]
    tallness = np.ptp(np.quantile(levels, [0.002, 0.998]))
    pixels = camera.to_pixels(points[levels < levels.min() + 0.05 * tallness])
    is_cut = ((pixels < _EDGE) | (pixels > np.subtract(camera.size, _EDGE + 1))).any()
    if is_cut or clouds.area[upright] > _STOUTEST * tallness**2 or tallness < 0.8 * (height or 0):
        return None
    soles = _soles(_sample(clouds) @ camera.rotations[0] + camera.positions[0])
    return float(np.quantile(soles[:, 2], 0.25))  # not the median, as they may jump


def pitched(clouds: Cloud, camera: Camera) -> Camera:
    """A level `camera` at the origin, looking as far up or down as the person's walk shows, or else their balance."""
    points = _sample(clouds) @ camera.rotations[0]
    lean = _lean(points)
    lean += _lean(points @ _pitch(lean).T)
    soles = _soles(points @ _pitch(lean).T)
    if np.ptp(np.quantile(soles[:, 1], [0.1, 0.9])) > _WALKED:
        along, up = (axis[:, None] - axis for axis in soles[:, 1:].T)
        far_apart = along > _WALKED / 2
        lean -= np.arctan(np.median(up[far_apart] / along[far_apart]))
    elif abs(lean) < _LEAST_LEAN:
        return camera
    return camera.moved(_pitch(lean), np.zeros(3))


def _pitch(angle: float) -> Floats:
    return to_matrix(np.array([angle, 0, 0]))


def _sample(clouds: Cloud) -> Floats:
    return clouds.points[:: 1 + len(clouds.points) // _FRAMES].astype(float)


def _soles(points: Floats) -> Floats:
    """(N, 3) of points (N, P, 3): nearly the lowest, as one may be noise."""
    return points[np.arange(len(points)), np.argpartition(points[..., 2], 4)[:, 4]]


def _lean(points: Floats) -> float:
    """Radians by which the person's middle is beyond their feet along +Y, in the frames in which they are taller."""
    ankles = np.quantile(points[..., 2], 0.06, axis=1, keepdims=True)
    feet = np.average(points, 1, np.broadcast_to((points[..., 2] <= ankles)[..., None], points.shape))
    _, beyond, above = (points.mean(1) - feet).T
    return float(np.median(np.arctan2(beyond, above)[above >= np.median(above)])) + _NEAR_SIDE
