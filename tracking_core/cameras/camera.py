"""A pinhole camera with one of OpenCV's lenses, fixed or with a pose per frame."""

from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np

from ..arrays import Floats, Ints
from ..rotations import to_matrix, to_vector
from .lens import Lens

USUAL_FIELD_OF_VIEW = np.radians(65)  # along the longer side: a phone's main camera
_FILM_DIAGONAL = np.hypot(36, 24)  # millimetres

# A step, as a shared block: the whole path turns about its first position and slides, both in world axes.
TURN, SLIDE, LOG_FOCAL = slice(0, 3), slice(3, 6), 6
_known_lens = lru_cache(Lens)  # A camera is copied at every step, and its lens's tables with it.


@dataclass(frozen=True)
class Camera:
    """Pixel centres are at whole numbers, in the upright picture with square pixels. F is 1 or the take's length."""

    size: tuple[int, int]  # width, height
    focal: Floats  # (2,) pixels
    centre: Floats  # (2,) pixels
    distortion: Floats = field(default_factory=lambda: np.zeros(5))  # k1, k2, p1, p2, k3; a fisheye's k1 to k4, 0
    rotations: Floats = field(default_factory=lambda: np.eye(3)[None])  # (F, 3, 3): world to camera
    positions: Floats = field(default_factory=lambda: np.zeros((1, 3)))  # (F, 3): the lens, in the world
    fisheye: bool = False

    @classmethod
    def usual(cls, size: tuple[int, int], focal_length: float | None = None) -> "Camera":
        """The best guess for an unknown camera: at the origin, level, looking along +Y.

        `focal_length` is the lens's 35 mm equivalent in millimetres, if that is known.
        """
        focal = np.full(2, max(size) / 2 / np.tan(USUAL_FIELD_OF_VIEW / 2))
        if focal_length:
            # Equivalence goes by the sensor's diagonal. A picture wider than 3:2 is a strip across its sensor.
            focal[:] = focal_length / _FILM_DIAGONAL * np.hypot(max(size), max(min(size), max(size) * 2 / 3))
        return cls(size, focal, (np.array(size) - 1) / 2, rotations=np.array([[[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]]))

    @property
    def moves(self) -> bool:
        return len(self.rotations) > 1

    @cached_property
    def _lens(self) -> Lens | None:
        """None for a pinhole."""
        if not (self.fisheye or self.distortion.any()):
            return None
        reach = np.linalg.norm(np.maximum(self.centre, self.size - self.centre) / self.focal)
        return _known_lens(tuple(self.distortion.tolist()), self.fisheye, round(float(reach), 2))

    def pose_at(self, frames: Ints) -> tuple[Floats, Floats]:
        """Rotations (N, 3, 3) and positions (N, 3) at the take's frames (N,)."""
        rows = np.minimum(frames, len(self.rotations) - 1)
        return self.rotations[rows], self.positions[rows]

    def resampled(self, known: Floats, times: Floats) -> "Camera":
        """This camera, whose poses are at the `known` times (F,), with poses at other `times`."""
        from scipy.spatial.transform import Rotation, Slerp  # Slow to load, and detection can start without it.

        rotations = Slerp(known, Rotation.from_matrix(self.rotations))(np.clip(times, known[0], known[-1]))
        positions = np.column_stack([np.interp(times, known, axis) for axis in self.positions.T])
        return replace(self, rotations=rotations.as_matrix(), positions=positions)

    def to_local(self, points: Floats, frames: Ints) -> Floats:
        """World points (N, P, 3) in the camera's axes."""
        rotations, positions = self.pose_at(frames)
        return (points - positions[:, None]) @ rotations.swapaxes(1, 2)

    def project(self, points: Floats, frames: Ints) -> Floats:
        """Pixels (N, P, 2) of world points (N, P, 3)."""
        return self.to_pixels(self.to_local(points, frames))

    def to_pixels(self, local: Floats) -> Floats:
        """Pixels (..., 2) of points (..., 3) in the camera's axes."""
        flat = local[..., :2] / _depth(local)
        return (self._lens.distort(flat)[0] if self._lens else flat) * self.focal + self.centre

    def project_with_jacobian(self, points: Floats, frames: Ints) -> tuple[Floats, Floats]:
        """Pixels (N, P, 2), and their derivatives (N, P, 2, 3) by the world points."""
        local, rotations = self.to_local(points, frames), self.pose_at(frames)[0][:, None]
        depth = _depth(local)
        flat: Floats = local[..., :2] / depth
        jacobian = (rotations[:, :, :2] - flat[..., None] * rotations[:, :, 2:]) / depth[..., None]
        if self._lens:
            flat, bend = self._lens.distort(flat)
            jacobian = bend @ jacobian
        return flat * self.focal + self.centre, jacobian * self.focal[:, None]

    def block_jacobian(self, points: Floats, pixels: Floats, by_point: Floats) -> Floats:
        """Derivatives (N, P, 2, 7) of pixels by this camera's step, from what `project_with_jacobian` gave."""
        by_turn = np.cross(by_point, (points - self.positions[0])[:, :, None])
        return np.concatenate([by_turn, -by_point, (pixels - self.centre)[..., None]], -1)

    def rays(self, pixels: Floats) -> Floats:
        """Directions (..., 3) through pixels (..., 2), in the camera's axes, with Z = 1."""
        seen = (pixels - self.centre) / self.focal
        flat = self._lens.undistort(seen) if self._lens else seen
        return np.concatenate([flat, np.ones_like(flat[..., :1])], -1)

    def stepped(self, step: Floats) -> "Camera":
        turn, pivot = to_matrix(step[TURN]), self.positions[0]
        moved = self.moved(turn, pivot + step[SLIDE] - turn @ pivot)
        return replace(moved, focal=self.focal * np.exp(step[LOG_FOCAL]))

    def offset_from(self, origin: "Camera") -> Floats:
        turn = to_vector(self.rotations[0].T @ origin.rotations[0])
        return np.concatenate([turn, self.positions[0] - origin.positions[0], np.log(self.focal / origin.focal)[:1]])

    def moved(self, rotation: Floats, shift: Floats) -> "Camera":
        """The same camera in a world whose points are `rotation @ p + shift`."""
        return replace(self, rotations=self.rotations @ rotation.T, positions=self.positions @ rotation.T + shift)


def _depth(local: Floats) -> Floats:
    """Depths (..., 1), kept in front of the lens so that a wild guess gives a large error and not a flipped one."""
    return np.maximum(local[..., 2:], 0.05)
