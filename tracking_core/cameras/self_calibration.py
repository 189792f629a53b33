"""Fixed cameras, found from the people they film: poses, lenses, scale, which way is up, and the floor."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..observations import Keypoints
from ..rotations import best_rotation, swing, unit
from .bundle import Bundle
from .camera import Camera
from .epipolar import JOINT_NAMES, JOINTS, USUAL_ERROR, Matches, Rays
from .triangulation import triangulate

# Rigid links between joints, with their lengths as shares of a person's height, as detectors see them.
_SIDED_LINKS = {
    ("Shoulder", "Elbow"): 0.153,
    ("Elbow", "Wrist"): 0.140,
    ("Hip", "Knee"): 0.232,
    ("Knee", "Ankle"): 0.232,
    ("Shoulder", "Hip"): 0.290,
}
_ENDS = np.array(
    [[JOINT_NAMES.index(side + end) for end in link] for side in ("Left", "Right") for link in _SIDED_LINKS]
)
_LENGTHS = np.tile(list(_SIDED_LINKS.values()), 2)
_SHOULDERS, _HIPS, _ANKLES = (
    [JOINT_NAMES.index(side + name) for side in ("Left", "Right")] for name in ("Shoulder", "Hip", "Ankle")
)
ANKLE_HEIGHT = 0.08  # metres
_LEAST_BASELINE = 0.08  # against the distance to the performer
_SAMPLES = 120


class Sample:
    """A person's joints in every view at some moments of the take.

    Attributes:
        directions: (V, N, J, 3) in each camera's axes.
        weights: (V, N, J), 0 for a joint that fewer than two views see.
        spreads: (V,), see `Rays`.
    """

    def __init__(self, cameras: Sequence[Camera], views: Sequence[Keypoints]) -> None:
        self.rays = [Rays.of(camera, view) for camera, view in zip(cameras, views, strict=True)]
        times = np.unique(np.concatenate([view.times[view.found] for view in views]))
        times = times[sum(view.at(times).found.astype(int) for view in views) > 1]
        self.times = times[:: 1 + len(times) // _SAMPLES]
        self.directions, weights = map(np.array, zip(*(rays.at(self.times) for rays in self.rays), strict=True))
        self.weights = weights * ((weights > 0).sum(0) > 1)
        self.spreads = np.array([rays.spread for rays in self.rays])
        if (self.weights.any(2).sum(1) < 3).any():
            raise InputError("the views do not show the performer at the same time")

    def joints(self, cameras: Sequence[Camera]) -> Floats:
        """(N, J, 3) in the world; NaN where they are not seen well enough."""
        points = triangulate(cameras, self.directions, self.weights)
        return np.where(np.sort(self.weights, 0)[-2, ..., None] > 1e-3, points, np.nan)


def calibrate_from_person(
    cameras: Sequence[Camera], views: Sequence[Keypoints], height: float, known_lenses: bool = False
) -> list[Camera]:
    """Cameras in metres, about level and with the floor about at Z = 0, the first one above the origin.

    Args:
        cameras: A guess at each lens, unless they are `known_lenses`; the poses are ignored.
        views: One person's keypoints in each view, on one clock.
    """
    sample = Sample(cameras, views)
    hips = [
        np.average(directions.reshape(-1, 3), 0, weights.ravel())
        * np.median(apparent_distances(camera, view, height)[view.found])
        for camera, view, directions, weights in zip(cameras, views, sample.directions, sample.weights, strict=True)
    ]
    placed = []
    for index, camera in enumerate(cameras):
        turn = _rotation_from_first(sample, views, index) if index else np.eye(3)
        placed.append(replace(camera, rotations=turn[None], positions=(hips[0] - hips[index] @ turn)[None]))
    if max(np.linalg.norm(camera.positions) for camera in placed) < _LEAST_BASELINE * np.linalg.norm(hips[0]):
        raise InputError("the views were filmed from one place, or too close together to find the cameras")
    if not measured_height(sample.joints(placed)) > 0:
        raise InputError("no limb of the performer is seen in two of the views at once")
    placed = _adjusted(placed, sample, known_lenses)
    scale = height / measured_height(Sample(placed, views).joints(placed))
    return levelled([replace(camera, positions=camera.positions * scale) for camera in placed], views)


def measured_height(joints: Floats) -> float:
    """A person's height to within about 5%, from their joints (N, J, 3)."""
    lengths = np.linalg.norm(joints[:, _ENDS[:, 0]] - joints[:, _ENDS[:, 1]], axis=-1)
    seen = np.isfinite(lengths).any(0)
    return float(np.nanmedian(lengths[:, seen], 0).sum() / _LENGTHS[seen].sum()) if seen.any() else np.nan


def usual_up(joints: Floats) -> Floats:
    """Which way is up (3,), from the joints (N, J, 3) of someone who mostly stands; 0 if too little of them is seen."""
    for lower in (_ANKLES, _HIPS):
        bodies = joints[:, _SHOULDERS] - joints[:, lower]
        whole = bodies.mean(1)
        for spans in (whole, bodies.reshape(-1, 3)):  # One side alone leans a little.
            spans = spans[np.isfinite(spans).all(1)]
            if len(spans):
                tallness = np.linalg.norm(spans, axis=1)
                return unit(spans[tallness >= np.median(tallness)].sum(0))
    return np.zeros(3)


def lowest_level(joints: Floats, up: Floats) -> float:
    """Of the lowest joint that is seen, along `up`, in the usual frame."""
    lowest = np.fmin.reduce(joints @ up, 1)
    return float(np.median(lowest[np.isfinite(lowest)]))


def levelled(cameras: Sequence[Camera], views: Sequence[Keypoints]) -> list[Camera]:
    """The cameras in a world where the person stands on Z = 0, and the first camera looks along +Y from X = Y = 0."""
    joints = Sample(cameras, views).joints(cameras)
    up = usual_up(joints) if usual_up(joints).any() else -cameras[0].rotations[0, 1]
    floor = lowest_level(joints, up) - ANKLE_HEIGHT
    ahead = swing(up, np.array([0.0, 0, 1]))
    x, y, _ = ahead @ cameras[0].rotations[0, 2]
    turn = np.array([unit(np.array([y, -x, 0])), unit(np.array([x, y, 0])), [0, 0, 1]]) @ ahead
    return [camera.moved(turn, -np.append((turn @ cameras[0].positions[0])[:2], floor)) for camera in cameras]


def apparent_distances(camera: Camera, keypoints: Keypoints, height: float) -> Floats:
    """Roughly how far along the camera's axis a person is in each frame (T,), going by their size in the picture."""
    rays = Rays.of(camera, keypoints)
    seen = rays.weights[:, _ENDS].prod(-1)
    sizes = np.linalg.norm(rays.directions[:, _ENDS[:, 0]] - rays.directions[:, _ENDS[:, 1]], axis=-1)
    across: Floats | float = 0.9  # how much of a link's length shows
    if keypoints.relative is not None:
        links = np.diff(keypoints.relative[:, JOINTS][:, _ENDS], axis=2)[:, :, 0]
        across = np.linalg.norm(unit(links)[..., :2], axis=-1)
    distances: Floats = height * ((seen * across * _LENGTHS).sum(1) + 1e-6) / ((seen * sizes).sum(1) + 1e-6)
    return distances


def _rotation_from_first(sample: Sample, views: Sequence[Keypoints], index: int) -> Floats:
    """The rotation (3, 3) from the first camera's axes to another's."""
    first, other = (views[view].at(sample.times) for view in (0, index))
    if first.relative is not None and other.relative is not None:
        # The detector's own 3D guess is rough, but it holds for any baseline and cannot come out mirrored.
        weights = (first.confidence * other.confidence)[:, JOINTS, None]
        return best_rotation(*((view.relative[:, JOINTS] * weights).reshape(-1, 3) for view in (first, other)))  # type: ignore[index]
    matches = Matches.of(sample.rays[0], sample.rays[index], 0.0)
    left, _, right = np.linalg.svd(matches.fit())
    quarter = np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]])
    turns = [np.linalg.det(left @ right) * left @ turn @ right for turn in (quarter, quarter.T)]

    def agreement(turn: Floats) -> float:
        """Under the wrong one of the two, points lie before one camera and behind the other."""
        return float(
            np.sign((np.cross(left[:, 2], matches.first @ turn.T) * np.cross(left[:, 2], matches.second)).sum(1)).mean()
        )

    return max(turns, key=agreement)


def _adjusted(cameras: list[Camera], sample: Sample, known_lenses: bool) -> list[Camera]:
    pixels = np.array([camera.to_pixels(local) for camera, local in zip(cameras, sample.directions, strict=True)])
    spreads = USUAL_ERROR * sample.spreads * [camera.focal[0] for camera in cameras]
    joints = sample.joints(cameras)
    solid, lengths = np.isfinite(joints[:, _ENDS].sum((2, 3))).astype(float), _LENGTHS * measured_height(joints)
    joints = np.where(np.isnan(joints), np.nanmean(joints, (0, 1)), joints)
    weights = np.sqrt(sample.weights) / spreads[:, None, None]
    return Bundle(cameras, joints, lengths, _ENDS, solid, pixels, weights, known_lenses).adjusted()
