"""Cameras placed as people place them. Lengths are in body heights."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...tracking_core.arrays import Floats
from ...tracking_core.body.anatomy import marker_indices
from ...tracking_core.cameras.camera import Camera
from ...tracking_core.rotations import to_matrix, unit

WIDTH = 1280  # of the square picture; its edges are only there to cut the body off
_CHEST, _NOSE = marker_indices("Chest", "Nose")


def film(markers: Floats, rng: np.random.Generator, close: bool, steady: bool = False) -> Camera:
    """A camera on markers (T, P, 3). It sees all of them, or if `close` cuts some off."""
    path = markers.mean(1)
    bearing = rng.uniform(0, 2 * np.pi)
    if rng.random() < 0.35:  # Performers tend to face the lens.
        x, y, _ = (markers[:, _NOSE] - markers[:, marker_indices("Head")[0]]).mean(0)
        bearing = np.arctan2(y, x) + rng.normal(0, 0.6)
    outward = np.array([np.cos(bearing), np.sin(bearing), 0])
    clearance = ((path - path.mean(0)) @ outward).max()
    distance = clearance + np.clip(np.exp(rng.normal(np.log(1.0 if close else 2.1), 0.4)), 0.6, 9)
    eye = path.mean(0) * [1, 1, 0] + distance * outward
    eye[2] = rng.normal(0.75, 0.18) if rng.random() < 0.7 else rng.uniform(0.06, 0.5 + min(distance, 1.8))
    eyes, aims = eye[None], (markers[:, _CHEST] if close else path).mean(0)[None] + rng.normal(0, 0.1, 3)
    if rng.random() < 0.15 and not steady:  # hand-held
        sway = gaussian_filter1d(rng.normal(size=(2, len(path), 3)), 10, axis=1)
        follow = gaussian_filter1d(path - path.mean(0), 15, axis=0) * [1, 1, 0]
        eyes, aims = eyes + 0.1 * sway[0] + rng.random() * follow, aims + 0.2 * sway[1] + follow
    ahead = unit(aims - eyes)
    right = unit(np.cross(ahead, [0, 0, 1]))
    rotations = to_matrix(np.array([0, 0, rng.normal(0, 0.04)])) @ np.stack([right, np.cross(ahead, right), ahead], 1)

    centre = np.full(2, (WIDTH - 1) / 2)
    camera = Camera((WIDTH, WIDTH), np.ones(2), centre, rotations=rotations, positions=eyes)
    reach = np.abs(camera.project(markers, np.arange(len(markers))) - centre).max()
    focal = WIDTH / 2 / reach * (rng.uniform(1.05, 3) if close else rng.uniform(0.45, 0.92))
    return Camera(camera.size, np.full(2, focal), centre, rotations=rotations, positions=eyes)
