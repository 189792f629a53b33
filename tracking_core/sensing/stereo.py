"""Depth on the body from cameras that stand close together, found by matching patches near the current skin."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import map_coordinates

from ..arrays import Floats
from ..cameras.camera import Camera
from ..rotations import unit
from .outlines import apply_affine, invert_affine

Grey = tuple[np.ndarray, Floats]  # a crop (H, W), and the affine map (2, 3) from its pixels to the picture's

_ANGLES = np.radians([0.7, 12])  # between two cameras, seen from the performer: less shows no depth, more another skin
_REACH = 0.3  # metres to each side of the skin
_MOST_STEPS = 12  # to each side
_STEP = 0.8  # pixels of disparity
_PATCH = np.stack(np.meshgrid(*[np.arange(-4.5, 5, 1.5)] * 2), -1).reshape(-1, 2)
_LEAST_CORRELATION = 0.75
_NOISE = 2.0  # grey levels: a patch with no more contrast than this matches nothing


@dataclass(frozen=True)
class Depths:
    """Where P points of the skin really are along their lines of sight."""

    distances: Floats  # (P,): metres from the first camera
    sigmas: Floats  # (P,): their standard deviations; inf where nothing matched


def stereo_groups(cameras: Sequence[Camera], place: Floats) -> list[list[int]]:
    """Views that make stereo pairs with the first of their group, for a performer at `place` (3,)."""
    gazes = unit(place - np.array([camera.positions[0] for camera in cameras]))
    angles = np.arccos(np.clip(gazes @ gazes.T, -1, 1))
    groups, free = [], list(range(len(cameras)))
    while free:
        first = free.pop(0)
        partners = [view for view in free if _ANGLES[0] < angles[first, view] < _ANGLES[1]]
        free = [view for view in free if view not in partners]
        if partners:
            groups.append([first, *partners])
    return groups


def match_depths(cameras: Sequence[Camera], crops: Sequence[Grey], points: Floats) -> Depths:
    """Slide a patch about each of the points (P, 3) along its ray from the first camera, until the others agree.

    Agreement is normalised cross-correlation, which is blind to the cameras' exposures.
    """
    eye, fixed = cameras[0].positions[0], np.zeros(1, int)
    distances = np.linalg.norm(points - eye, axis=1)
    rays, pixel = (points - eye) / distances[:, None], crops[0][1][0, 0] * distances[:, None] / cameras[0].focal[0]
    # Each patch lies square to the first camera. In each crop: its middle, and the moves for a metre along the ray and
    # for a pixel right and down.
    probes = np.stack([points, points + 0.1 * rays, *(points + pixel * axis for axis in cameras[0].rotations[0, :2])])
    layouts = []
    for camera, (_, to_picture) in zip(cameras, crops, strict=True):
        seen = apply_affine(invert_affine(to_picture), camera.project(probes.reshape(1, -1, 3), fixed)[0])
        middles, along, right, down = seen.reshape(4, -1, 2)
        layouts.append((middles, 10 * (along - middles), _PATCH @ np.stack([right - middles, down - middles], 1)))
    step = _STEP / max(float(np.median(np.linalg.norm(along, axis=1))) for _, along, _ in layouts[1:])
    count = int(np.clip(_REACH / step, 2, _MOST_STEPS))
    slides = step * np.arange(-count, count + 1)

    def patches(view: int, slides: Floats) -> Floats:
        middles, along, patch = layouts[view]
        # The disparity goes with the inverse of the distance.
        moves = slides[:, None] / (1 + slides[:, None] / distances) * (1 + 0.1 / distances)
        places = (middles + moves[..., None] * along)[:, :, None] + patch
        values = map_coordinates(crops[view][0], np.moveaxis(places, -1, 0)[::-1], np.float32, 1, "nearest")
        values -= values.mean(-1, keepdims=True)
        normalised: Floats = values / np.sqrt((values**2).sum(-1, keepdims=True) + len(_PATCH) * _NOISE**2)
        return normalised

    reference = patches(0, np.zeros(1))
    scores = np.mean([(patches(view, slides) * reference).sum(-1) for view in range(1, len(cameras))], 0)
    best, columns = scores[1:-1].argmax(0) + 1, np.arange(len(points))
    before, peak, after = (scores[best + shift, columns] for shift in (-1, 0, 1))
    sharpness = np.maximum(2 * peak - before - after, 1e-6)
    rivals = np.where(np.abs(np.arange(len(slides))[:, None] - best) > 3, scores, -1).max(0)
    sure = (peak > _LEAST_CORRELATION) & (peak >= np.maximum(before, after)) & (1 - rivals > 1.5 * (1 - peak))
    found = distances + slides[best] + step * np.clip((after - before) / (2 * sharpness), -0.5, 0.5)
    # About eight of a patch's samples are independent.
    return Depths(found, np.where(sure, step * np.sqrt((1 - peak) / (4 * sharpness)), np.inf))
