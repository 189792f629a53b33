"""A moving camera's path and lens, from corners of the background. The performer's size gives the scale.

Each corner lies on the ray on which it was born, at an inverse depth ρ, which is 0 at infinity. So a camera that only
turns is no special case. Key frames, corners and the lens are adjusted together; the frames between are then placed.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.ndimage import gaussian_filter1d
from scipy.sparse.linalg import spsolve
from scipy.spatial.transform import Rotation, Slerp

from ..arrays import Floats, Ints
from ..observations import Keypoints, keypoint_indices
from ..rotations import best_rotation, cross_matrix, to_matrix, unit
from .background import KEY_EVERY, Corners
from .camera import Camera
from .self_calibration import apparent_distances

_CORNER_ERROR = 6e-4  # as a share of the picture's longer side
_ACCELERATION = 1.5  # of a carried camera, m/s²
_LENS_SIGMA = 0.03  # of the log focal length; small, as corners' errors are not independent


@dataclass(frozen=True)
class _Scene:
    """F camera poses, and P corners."""

    rotations: Floats  # (F, 3, 3): world to camera
    positions: Floats  # (F, 3)
    focal: float
    births: Ints  # (P,): the frame of each corner's first sighting
    born_at: Floats  # (P, 2): pixels from the picture's centre
    nearness: Floats  # (P,): ρ

    def project(self, frames: Ints, points: Ints) -> tuple[Floats, Floats]:
        """Pixels (M, 2) from the centre, and their derivatives (M, 2, 14).

        Those are by the seeing camera's turn and slide, the birth camera's, ρ, and the log focal length.
        """
        births, nearness = self.births[points], self.nearness[points, None]
        flat_rays = np.einsum("mi,mij->mj", self.born_at[points] / self.focal, self.rotations[births, :2])
        rays, baselines = flat_rays + self.rotations[births, 2], self.positions[births] - self.positions[frames]
        world, rotations = rays + nearness * baselines, self.rotations[frames]
        local = np.einsum("mij,mj->mi", rotations, world)
        gain = self.focal / np.maximum(local[:, 2:], 0.05)
        pixels = local[:, :2] * gain
        by_world = (rotations[:, :2] - pixels[..., None] / self.focal * rotations[:, 2:]) * gain[..., None]
        by_slide = by_world * nearness[..., None]
        by_focal = pixels[..., None] - by_world @ flat_rays[..., None]
        parts = [by_world @ cross_matrix(world), -by_slide, by_world @ cross_matrix(-rays), by_slide]
        return pixels, np.concatenate([*parts, by_world @ baselines[..., None], by_focal], 2)

    def moved(self, frames: Ints, steps: Floats) -> "_Scene":
        """With the cameras at `frames` (N,) turned and slid in the world's axes by steps (N, 6)."""
        rotations, positions = self.rotations.copy(), self.positions.copy()
        rotations[frames] = rotations[frames] @ to_matrix(-steps[:, :3])
        positions[frames] += steps[:, 3:]
        return replace(self, rotations=rotations, positions=positions)


def estimate_path(camera: Camera, corners: Corners, keypoints: Keypoints, height: float, find_lens: bool) -> Camera:
    """The camera with a pose for each frame of `keypoints`, starting from its own.

    Args:
        corners: In the camera's pixels, with frames that count the rows of `keypoints`.
        height: The performer's, in metres.
    """
    count, error = len(keypoints.times), _CORNER_ERROR * max(camera.size)
    pixels = camera.rays(corners.pixels)[:, :2] * camera.focal[0]
    firsts = np.unique(corners.identities, return_index=True)[1]
    births = corners.frames[firsts]
    expected, sigmas = _expected_nearness(camera, keypoints, height, births, corners.pixels[firsts])
    rotations = _turns(corners, unit(camera.rays(corners.pixels)), count) @ camera.rotations[0]
    scene = _Scene(
        rotations, np.tile(camera.positions[0], (count, 1)), camera.focal[0], births, pixels[firsts], expected
    )

    keys, later = np.arange(0, count, KEY_EVERY), corners.frames > births[corners.identities]
    on_key = later & (corners.frames % KEY_EVERY == 0)
    seen = corners.frames[on_key], corners.identities[on_key], pixels[on_key]
    steadiness = _second_differences(keypoints.times[keys]) / _ACCELERATION
    for iteration in range(12 * (len(keys) > 1)):
        zoom = scene.focal / camera.focal[0]  # a longer lens puts the performer, and so the floor, further off
        priors = expected / zoom, sigmas / zoom, np.log(zoom), _LENS_SIGMA if find_lens else 1e-6
        scene = _adjusted(scene, keys, seen, max(1, 30 * 0.5**iteration), error, steadiness, *priors)

    between = np.setdiff1d(np.arange(count), keys)
    scene = _filled(scene, keys, rotations)
    seen = corners.frames[later & ~on_key], corners.identities[later & ~on_key], pixels[later & ~on_key]
    for width in (10, 3, 1, 1):
        scene = _placed(scene, between, seen, width, error)
    focal = camera.focal * scene.focal / camera.focal[0]
    return replace(camera, focal=focal, rotations=scene.rotations, positions=scene.positions)


def _expected_nearness(
    camera: Camera, keypoints: Keypoints, height: float, frames: Ints, pixels: Floats
) -> tuple[Floats, Floats]:
    """Inverse depths (P,) and their sigmas. What is level with the feet in the picture is floor, as far off as they."""
    rows = np.flatnonzero(keypoints.found)
    distances = np.interp(np.arange(len(keypoints.times)), rows, apparent_distances(camera, keypoints, height)[rows])
    nearness = 1 / gaussian_filter1d(distances, 4, mode="nearest")[frames]
    filled = keypoints.at(keypoints.times)
    ankles = keypoint_indices("LeftAnkle", "RightAnkle")
    feet = filled.pixels[:, ankles].mean(1)
    down = unit((feet - filled.pixels[:, keypoint_indices("LeftShoulder", "RightShoulder")].mean(1))[rows].sum(0))
    # In metres at the performer's distance, below the floor where they stand; the camera is taken to be 1.4 m above it.
    below = (pixels - feet[frames]) @ down * nearness**-1 / camera.focal[0] - 0.08
    on_floor = (np.abs(below) < 0.3) & (filled.confidence[frames][:, ankles].min(1) > 0.5)
    return nearness * np.clip(1 + below / 1.4, 0.2, 3), nearness * np.where(on_floor, 0.1, 1.0)


def _turns(corners: Corners, rays: Floats, count: int) -> Floats:
    """Rotations (F, 3, 3) from the first frame, as if the camera only turned."""
    starts, rotations = np.searchsorted(corners.frames, np.arange(count + 1)), [np.eye(3)]
    for before, now, end in zip(starts, starts[1:], starts[2:], strict=False):
        _, old, new = np.intersect1d(corners.identities[before:now], corners.identities[now:end], True, True)
        rotations.append(
            (best_rotation(rays[before + old], rays[now + new]) if len(old) > 5 else np.eye(3)) @ rotations[-1]
        )
    return np.array(rotations)


def _second_differences(times: Floats) -> sparse.spmatrix:
    """The matrix from K poses' steps (6K,) to their positions' accelerations."""
    second = sparse.eye(len(times), format="csr")
    for _ in range(2):
        second = (second[1:] - second[:-1]) * (len(times) - 1) / max(float(np.ptp(times)), 1e-9)
    return sparse.kron(second, np.eye(6)[3:], "csr")


def _weighted(scene: _Scene, seen: tuple[Ints, Ints, Floats], width: float, error: float) -> tuple[Floats, Floats]:
    """Errors (M, 2) and their derivatives (M, 2, 14) in standard deviations, under a Cauchy loss."""
    pixels, jacobians = scene.project(*seen[:2])
    errors = pixels - seen[2]
    weights = 1 / np.sqrt(error**2 + (errors**2).sum(1, keepdims=True) / width**2)
    return errors * weights, jacobians * weights[..., None]


def _adjusted(
    scene: _Scene,
    keys: Ints,
    seen: tuple[Ints, Ints, Floats],
    width: float,
    error: float,
    steadiness: sparse.spmatrix,
    expected: Floats,
    sigmas: Floats,
    log_zoom: float,
    lens_sigma: float,
) -> _Scene:
    """One Gauss-Newton step on the key frames, the corners and the lens, with the corners eliminated."""
    errors, jacobians = _weighted(scene, seen, width, error)
    frames, points, size = seen[0], seen[1], 6 * len(keys) + 1
    poses = [6 * (index[:, None] // KEY_EVERY) + np.arange(6) for index in (frames, scene.births[points])]
    columns = np.repeat(np.column_stack([*poses, np.full(len(frames), size - 1)]), 2, 0)
    by_camera = sparse.csr_matrix(
        (np.delete(jacobians, 12, 2).ravel(), columns.ravel(), 13 * np.arange(errors.size + 1)), (errors.size, size)
    )
    by_corner = sparse.csr_matrix(
        (jacobians[..., 12].ravel(), np.repeat(points, 2), np.arange(errors.size + 1)), (errors.size, len(expected))
    )
    precisions = 1 / (sigmas**2 + (scene.nearness - expected) ** 2)
    own = np.asarray(by_corner.power(2).sum(0)).ravel() + precisions
    own_gradient = by_corner.T @ errors.ravel() + precisions * (scene.nearness - expected)
    coupling = by_camera.T @ by_corner
    steadiness = sparse.hstack([steadiness, sparse.csr_matrix((steadiness.shape[0], 1))])
    state = np.append(np.pad(scene.positions[keys], ((0, 0), (3, 0))), 0)
    damping = np.concatenate([np.full(6, 1e12), np.ones(size - 7), [lens_sigma**-2]])  # the first pose stays
    normal = by_camera.T @ by_camera - coupling @ sparse.diags(1 / own) @ coupling.T + steadiness.T @ steadiness
    gradient = by_camera.T @ errors.ravel() - coupling @ (own_gradient / own) + steadiness.T @ (steadiness @ state)
    gradient[-1] += log_zoom / lens_sigma**2
    step = -spsolve((normal + sparse.diags(damping)).tocsc(), gradient, "NATURAL")
    nearness = np.maximum(scene.nearness - (own_gradient + coupling.T @ step) / own, 0)
    focal = scene.focal * np.exp(np.clip(step[-1], -0.1, 0.1))
    return replace(scene.moved(keys, step[:-1].reshape(-1, 6)), nearness=nearness, focal=focal)


def _filled(scene: _Scene, keys: Ints, first_guess: Floats) -> _Scene:
    """The frames between key frames take on what the adjustment did to those."""
    if len(keys) < 2:
        return scene
    frames = np.minimum(np.arange(len(first_guess)), keys[-1])
    corrections = Slerp(keys, Rotation.from_matrix(first_guess[keys].swapaxes(1, 2) @ scene.rotations[keys]))
    positions = np.column_stack([np.interp(frames, keys, axis) for axis in scene.positions[keys].T])
    return replace(scene, rotations=first_guess @ corrections(frames).as_matrix(), positions=positions)


def _placed(scene: _Scene, frames: Ints, seen: tuple[Ints, Ints, Floats], width: float, error: float) -> _Scene:
    """One Gauss-Newton step on the poses of `frames` alone. A position moves only as far as the corners insist."""
    normals = np.tile(np.diag([1e2] * 3 + [1e5] * 3), (len(scene.positions), 1, 1))
    gradients = np.zeros((len(scene.positions), 6, 1))
    for start in range(0, len(seen[0]), 50_000):
        part = slice(start, start + 50_000)
        errors, jacobians = _weighted(scene, (seen[0][part], seen[1][part], seen[2][part]), width, error)
        products = jacobians[..., :6].swapaxes(1, 2) @ np.concatenate([jacobians[..., :6], errors[..., None]], 2)
        rows, firsts = np.unique(seen[0][part], return_index=True)
        sums = np.add.reduceat(products, firsts)
        normals[rows] += sums[..., :6]
        gradients[rows] += sums[..., 6:]
    return scene.moved(frames, -np.linalg.solve(normals[frames], gradients[frames])[..., 0]) if len(frames) else scene
