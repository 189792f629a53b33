"""What the lifter is shown: keypoints as a virtual camera sees them that stays level and aimed at the person.

That takes the lens, the framing and the distance out of the picture. Training and tracking share this code.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..arrays import Bools, Floats, Ints
from ..body.anatomy import SIDES, both_sides
from ..cameras.camera import Camera
from ..observations import KEYPOINT_NAMES, MIRRORED_KEYPOINTS, Keypoints, keypoint_indices
from ..rotations import unit

RATE = 30  # frames a second in training; the take's rate is close enough to pass for a change of tempo

_TRUNK = keypoint_indices(*both_sides("Shoulder", "Hip"))
_WATCHED = keypoint_indices(*both_sides("Wrist", "Hip", "Ankle", "Heel", "Toe"))
# Spans of the body, with their usual length in a picture, in body heights.
_SPANS = [("Shoulder", "Hip", 0.27), ("Hip", "Knee", 0.21), ("Knee", "Ankle", 0.2), ("Shoulder", "Elbow", 0.13)]
_SPAN_ENDS = np.array([keypoint_indices(side + a, side + b) for side in SIDES for a, b, _ in _SPANS])
_SPAN_LENGTHS = np.array([length for _ in SIDES for _, _, length in _SPANS])

FEATURES = 6 * len(KEYPOINT_NAMES) + 2 * len(_WATCHED) + 9


class Attitude(IntEnum):
    """How much is known of the way that the camera is turned."""

    ANY = -1
    UPRIGHT = 0  # its roll, roughly
    LEVEL = 1  # its roll and its pitch, to a few degrees


def _mirror_table() -> tuple[Ints, Floats]:
    """The order and signs that turn features into those of the scene's mirror image."""
    watched = [0, *(1 + _WATCHED.index(MIRRORED_KEYPOINTS[keypoint]) for keypoint in _WATCHED)]
    groups = [(MIRRORED_KEYPOINTS, [-1, 1]), (MIRRORED_KEYPOINTS, [-1, 1, 1]), (MIRRORED_KEYPOINTS, [1])]
    return mirror_table([*groups, (watched, [-1, 1]), (range(7), [1])])


def mirror_table(groups: Iterable[tuple[Iterable[int], list[int]]]) -> tuple[Ints, Floats]:
    """Order and signs for consecutive groups of vectors, each given by its vectors' new order and one's signs."""
    order: list[int] = []
    signs: list[int] = []
    for rows, row_signs in groups:
        order += [len(signs) + row * len(row_signs) + axis for row in rows for axis in range(len(row_signs))]
        signs += row_signs * ((len(order) - len(signs)) // len(row_signs))
    return np.array(order), np.array(signs, np.float32)


MIRRORED_FEATURES = _mirror_table()


@dataclass(frozen=True)
class Gaze:
    """The virtual camera through T frames. It stands where the real one does."""

    axes: Floats  # (T, 3, 3): from the real camera's axes to its own
    scale: Floats  # (T,): about the angle that the body's height would span

    @classmethod
    def of(cls, aims: Floats, scale: Floats, rotations: Floats) -> "Gaze":
        """Along `aims` (T, 3) in the world, for a camera with these `rotations` (T, 3, 3)."""
        return cls(level_axes(aims) @ rotations.swapaxes(1, 2), scale)

    def flatten(self, local: Floats) -> Floats:
        """Picture coordinates (T, P, 2), in about body heights, of points (T, P, 3) in the real camera's axes."""
        return _flat(local @ self.axes.swapaxes(1, 2)) / self.scale[:, None, None]

    def rays(self, flat: Floats) -> Floats:
        """The inverse of `flatten`: directions (T, P, 3) in the real camera's axes."""
        return np.concatenate([flat * self.scale[:, None, None], np.ones_like(flat[..., :1])], -1) @ self.axes


def level_axes(aims: Floats) -> Floats:
    """From the world's axes (T, 3, 3) to those of a camera that looks along `aims` (T, 3) with no roll."""
    right = unit(np.cross(aims, [0, 1e-6, 1]))
    return np.stack([right, np.cross(aims, right), aims], 1)


def _flat(points: Floats) -> Floats:
    return points[..., :2] / np.maximum(points[..., 2:], 0.1 * np.linalg.norm(points, axis=-1, keepdims=True) + 1e-9)


def steadied(values: Floats, known: Bools, frames: float) -> Floats:
    """Values (T, K), drawn straight across the frames that are not `known` and then smoothed."""
    rows = np.flatnonzero(known) if known.any() else np.arange(len(known))
    filled = np.stack([np.interp(np.arange(len(known)), rows, column[rows]) for column in values.T], 1)
    smooth: Floats = gaussian_filter1d(filled, frames, axis=0, mode="nearest")
    return smooth


def in_picture(keypoints: Keypoints, camera: Camera) -> Floats:
    """Confidences (T, K), but 0 for the points that the detector made up beyond the picture's edge."""
    inside = ((keypoints.pixels >= 0) & (keypoints.pixels <= np.array(camera.size) - 1)).all(-1)
    confidence: Floats = keypoints.confidence * inside
    return confidence


def describe(keypoints: Keypoints, camera: Camera, attitude: Attitude) -> tuple[Floats, Gaze]:
    """Features (T, FEATURES) of keypoints on the take's frames, and the gaze that they are seen with."""
    rotations = camera.pose_at(np.arange(len(keypoints.times)))[0]
    rays = unit(camera.rays(keypoints.pixels)) @ rotations
    given = keypoints.confidence > 0

    trunk = given[:, _TRUNK]
    aim = unit(steadied(unit((rays[:, _TRUNK] * trunk[..., None]).sum(1)), np.asarray(trunk.any(1)), 3))
    axes = level_axes(aim)
    flat = _flat(rays @ axes.swapaxes(1, 2))

    weights = keypoints.confidence[:, _SPAN_ENDS].min(2)
    squares = ((flat[:, _SPAN_ENDS[:, 0]] - flat[:, _SPAN_ENDS[:, 1]]) ** 2).sum(-1)
    ratios = ((weights * squares).sum(1) + 1e-12) / (weights @ _SPAN_LENGTHS**2 + 1e-9)
    scale = np.exp(steadied(0.5 * np.log(ratios)[:, None], weights.any(1), 10))
    gaze = Gaze.of(aim, scale[:, 0], rotations)

    confidence = in_picture(keypoints, camera)
    seen = (confidence > 0)[..., None]
    found = seen.any(1)
    relative = np.zeros((*given.shape, 3))
    if keypoints.relative is not None:  # The detector's axes look at the person already; only their roll differs.
        across = unit(gaze.axes[:, 0, :2])
        relative[..., :2] = keypoints.relative[..., :2] @ np.stack([across, across[:, ::-1] * [-1, 1]], -1)
        relative[..., 2] = keypoints.relative[..., 2]

    # How the picture moves tells a planted foot from a sliding one, and a walk from a treadmill.
    moving = np.concatenate([aim[:, None], rays[:, _WATCHED]], 1)
    steps = np.diff(moving, axis=0, prepend=moving[:1]) @ axes[:, :2].swapaxes(1, 2) * RATE / scale[..., None]
    steps[:, 1:] *= (seen & np.roll(seen, 1, 0))[:, _WATCHED]
    columns = [
        np.clip(flat / scale[..., None], -2, 2) * seen * 4,
        relative * seen * 2,
        (0.3 + confidence) * seen[..., 0],
        np.arcsinh(3 * steps) / 2,
        np.arcsinh(np.diff(np.log(scale), axis=0, prepend=np.log(scale[:1])) * RATE * 4),
        4 * aim[:, 2] * (attitude == Attitude.LEVEL),
        np.full_like(scale, attitude),
        scale,
        found,
        found * (keypoints.relative is not None),
        np.full_like(scale, camera.moves),
    ]
    return np.concatenate([column.reshape(len(scale), -1) for column in columns], 1, dtype=np.float32), gaze
