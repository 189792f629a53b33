"""A fixed camera's tilt and its height over the floor, learned as the frames come."""

from dataclasses import replace

import numpy as np

from ...arrays import Floats
from ...cameras.camera import Camera
from ...cameras.lines import Background
from ...cameras.vanishing import PITCH, ROLL, fit_tilt, tilt_of, tilted
from ...learned.features import Attitude
from ...learned.lifter import Lifted, Lifter
from ...observations import Keypoints
from ...rotations import to_matrix, to_vector, unit
from ..ground.floor import Support
from ..ground.gravity import LASTING, ROLL_SIGMA
from ..ground.lens import EXACT

# Seconds.
_ASK_EVERY = 0.25  # the lifter, which way is up
_UP_MEMORY, _FLOOR_MEMORY = 10.0, 1.5
_EASE = 0.7  # for a new tilt to take effect


class Placing:
    """`camera` is in a world whose Z is up and whose floor is at 0. It changes little from one frame to the next."""

    def __init__(self, camera: Camera, lifter: Lifter) -> None:
        self.camera, self._lifter = camera, lifter
        self._rotation: Floats | None = None  # that the camera is easing to
        self._up, self._weight, self._count = np.zeros(3), 0.0, 0.0  # summed; the first is in the camera's axes
        self._asked, self._support = -np.inf, 0.0

    def level(self, window: Keypoints, background: Background | None, seconds: float, pivot: Floats) -> None:
        """Take in the `window` that ends `seconds` after the last. The world turns about the `pivot` (3,)."""
        if (since := window.times[-1] - self._asked) > _ASK_EVERY:
            self._ask(window, np.exp(-since / _UP_MEMORY))
        if self._rotation is None:
            self._rotation = self._fitted(background or Background.blank(0))
            self.camera = replace(self.camera, rotations=self._rotation[None])
        elif background:
            self._rotation = self._fitted(background)
        turn = to_matrix(to_vector(self._rotation.T @ self.camera.rotations[0]) * min(seconds / _EASE, 1))
        self.camera = self.camera.moved(turn, pivot - turn @ pivot)

    def find_floor(self, now: Lifted, height: float, seconds: float) -> None:
        """The floor is where the person has lately had their weight, so it follows them up a stair."""
        support = Support.of([self.camera], {0: now}, height)
        weight = float(support.weights[0]) * seconds
        self._support = self._support * np.exp(-weight / _FLOOR_MEMORY) + weight
        self.camera = self.camera.moved(np.eye(3), np.array([0, 0, -support.points[0, 2] * weight / self._support]))

    def _ask(self, window: Keypoints, kept: float) -> None:
        # The lifter is always shown a level camera, so that its answer does not echo our own.
        level = replace(self.camera, rotations=tilted(0, 0)[None])
        lifted, self._asked = self._lifter(window, level, Attitude.UPRIGHT), window.times[-1]
        weights = lifted.presence / lifted.up_sigmas**2
        self._up = kept * self._up + np.einsum("t,ta,tab->b", weights, lifted.up, lifted.axes)
        self._weight, self._count = kept * self._weight + weights.sum(), kept * self._count + lifted.presence.sum()

    def _fitted(self, background: Background) -> Floats:
        sigmas = np.array([LASTING * np.sqrt(self._count / self._weight), ROLL_SIGMA, EXACT])
        ends, guess = self.camera.rays(background.lines)[..., :2], np.append(tilt_of(unit(self._up)), 0)
        tilt = fit_tilt(ends, background.sigmas, background.trust, guess, sigmas)
        return tilted(tilt.mean[PITCH], tilt.mean[ROLL])
