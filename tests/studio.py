"""A made-up performance seen by a ring of cameras, as a noisy detector would report it."""

import numpy as np

from limber.tracking_core.body.anatomy import ANGLES, MARKER_NAMES
from limber.tracking_core.body.skeleton import Skeleton
from limber.tracking_core.cameras.camera import Camera
from limber.tracking_core.observations import KEYPOINT_NAMES, Keypoints, keypoint_indices
from limber.tracking_core.rotations import unit

HEIGHT = 1.75
_PAIRED = ("Eye", "Ear", "Shoulder", "Elbow", "Wrist", "Hip", "Knee", "Ankle")
COCO = keypoint_indices("Nose", *(side + name for name in _PAIRED for side in ("Left", "Right")))
_SEEN = np.array([name in MARKER_NAMES for name in KEYPOINT_NAMES])
_MARKERS = [MARKER_NAMES.index(name) if name in MARKER_NAMES else 0 for name in KEYPOINT_NAMES]


def states_at(times, seed=0, at=(0, 0)):
    """Someone who wanders, turns and waves their limbs, never the same way twice."""
    rng = np.random.default_rng(seed)
    usual, sigma = np.radians([(angle.usual, angle.sigma) for angle in ANGLES]).T
    middle = np.concatenate([[*at, 0.52 * HEIGHT, 0, 0, 0], usual])
    reach = np.concatenate([[0.35, 0.35, 0.01, 0.04, 0.04, 0.5], 0.3 * sigma])
    paces = rng.uniform(0.5, 5, (3, len(middle))) * np.where(np.arange(len(middle)) < 6, 0.4, 1)
    return middle + reach * np.sin(times[:, None, None] * paces + rng.uniform(0, 7, paces.shape)).sum(1)


def camera_at(bearing, distance=4.5, height=1.4, focal=1000.0):
    """A 1280x720 camera aimed at the middle of the room; at bearing 0 degrees it faces the performer."""
    position = np.array([distance * np.sin(np.radians(bearing)), -distance * np.cos(np.radians(bearing)), height])
    ahead = unit(np.array([0, 0, 0.95]) - position)
    right = unit(np.cross(ahead, [0, 0, 1]))
    rotation = np.array([right, np.cross(ahead, right), ahead])
    return Camera((1280, 720), np.full(2, focal), np.array([639.5, 359.5]), np.zeros(5), rotation[None], position[None])


def film(camera, seconds=4.0, start=0.0, fps=30, seed=0, at=(0, 0), noise=2.0):
    """Keypoints on the camera's own clock, which starts `start` seconds into the performance."""
    times = np.arange(round(seconds * fps)) / fps
    points = Skeleton(HEIGHT).pose(states_at(times + start, seed, at)).markers[:, _MARKERS]
    pixels = camera.project(points, np.arange(len(times)))
    rng = np.random.default_rng([seed, round(abs(camera.positions[0].sum()) * 1000)])
    return Keypoints(times, pixels + rng.normal(0, noise, pixels.shape), np.tile(_SEEN * 1.0, (len(times), 1)))
