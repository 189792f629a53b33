"""The body as it is known after each frame: the lifter on the last second, and one step of the filter."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...arrays import Floats
from ...body.anatomy import CONTACTS, IS_FOOT, LENGTHS, MARKERS, both_sides, marker_indices
from ...body.skeleton import Skeleton
from ...cameras.camera import Camera
from ...cameras.lines import Background
from ...evidence.expected import Expected
from ...evidence.interface import Evidence
from ...evidence.lifted import LiftedPixels, LiftedPose
from ...evidence.priors.contacts import RESTING_MARKERS, Floor, with_ankles
from ...evidence.priors.posture import Posture
from ...learned.features import RATE, Attitude
from ...learned.lifter import Lifted, Lifter
from ...observations import Keypoints
from .. import weights
from ..filtering import TRACKERS, shared_blocks, skeleton_problem
from ..presets import Search
from ..starts.lifted import likely_shape, states_of, world_markers
from .placing import Placing
from .recent import Recent, latest

# Seconds.
_CARRIED_FOR = 0.4  # someone who is not seen; then their pose is held until they are found again
_MEASURED_FOR = 1.5  # the bones' lengths, which then stay
_LONGEST_STEP = 6  # frames
_MOST_MODES = 3  # More do not fit into a frame's time.
_KEPT_SPEED = 0.95  # from one frame to the next
_SURPRISE, _SURPRISING_TRAVEL = 3.0, 2.0  # standard deviations, past which the motion prior gives way
_HIPS = marker_indices(*both_sides("Hip"))


class BodyFilter:
    """Before one fixed camera.

    Attributes:
        state: (dof,), as last known; None until someone has been seen.
        still: (CONTACTS,): the chance that each is planted.
    """

    def __init__(self, camera: Camera, height: float, lifter: Lifter, search: Search) -> None:
        self.skeleton, self.still = Skeleton(height), np.zeros(len(CONTACTS))
        self.state: Floats | None = None
        self._lifter, self._placing, self._recent = lifter, Placing(camera, lifter), Recent()
        self._tracker = TRACKERS[search.tracker](min(search.modes, _MOST_MODES))
        self._belief: Any = None
        self._time = self._seen = -np.inf
        self._markers = self._velocities = np.zeros((len(MARKERS), 3))  # the latter a frame
        self._shapes, self._measured = np.zeros(len(LENGTHS)), 0.0

    @property
    def camera(self) -> Camera:
        return self._placing.camera

    def advance(self, row: Keypoints, background: Background | None = None) -> None:
        """Take in one frame's keypoints, with no confidence if nobody was found, and now and then its `background`."""
        time = float(row.times[0])
        if time - self._seen > _CARRIED_FOR:
            self._belief, self._recent = None, Recent()
            if not row.found[0]:
                return
        frames, self._time = min(RATE * (time - self._time), _LONGEST_STEP), time
        self._seen = time if row.found[0] else self._seen
        self._recent.add(row)
        now = self._lifted(self._recent.window(time), background, frames / RATE)
        self._step(now, frames)

    def _lifted(self, window: Keypoints, background: Background | None, seconds: float) -> Lifted:
        """Its last frame, from which the camera's place and the bones' lengths also learn."""
        self._placing.level(window, background, seconds, self._markers[_HIPS].mean(0))
        now = latest(self._lifter(window, self.camera, Attitude.LEVEL))
        self._placing.find_floor(now, self.skeleton.height, seconds)
        if self._measured < _MEASURED_FOR:
            self._shapes, self._measured = self._shapes + seconds * likely_shape([now]), self._measured + seconds
            self.skeleton = replace(self.skeleton, shape=self._shapes / self._measured)
        return now

    def _step(self, now: Lifted, frames: float) -> None:
        def propose(_: int) -> Floats:
            return states_of(world_markers(now, self.camera, self.skeleton.height))

        self.still = now.still[0] * np.where(IS_FOOT, 1, now.grounded[0])
        is_going_on = self._belief is not None
        evidence = self._readings(now) + (self._motion_prior(now, frames) if is_going_on else [])
        problem = skeleton_problem(shared_blocks(self.skeleton, [self.camera]), 1).weighing(evidence)
        problem = replace(problem, propose=propose).every(frames)
        self._belief, modes = self._tracker.advance(self._belief, problem, 0)
        self.state, markers = modes.states[0], self.skeleton.pose(modes.states[:1]).markers[0]
        self._markers, self._velocities = markers, (markers - self._markers) / frames * is_going_on

    def _readings(self, now: Lifted) -> list[Evidence[Any]]:
        return [
            LiftedPixels(0, now, weights.LIFTED_PIXELS),
            LiftedPose(0, now, weights.LIVE_POSE),
            Posture(weights.LIVE_POSTURE),
            Floor(weights.LIVE_ON_FLOOR * now.grounded**2, np.full((1, 1), weights.UNDER_FLOOR)),
        ]

    def _motion_prior(self, now: Lifted, frames: float) -> list[Evidence[Any]]:
        """Markers carry on, planted ones stay, and the hips travel as the lifter has it."""
        onwards = self._markers + _KEPT_SPEED * frames * self._velocities
        planted = with_ankles(weights.LIVE_PLANTED * self.still[None, :, None] ** 2)[0]
        to_gaze = now.gaze_rotations(self.camera, np.zeros(1, int))[0]
        travel = frames * self.skeleton.height * now.velocity @ to_gaze
        sigmas = frames * self.skeleton.height * np.sqrt(now.velocity_sigmas**2 @ to_gaze**2)
        return [
            Expected(slice(None), onwards, np.full((1, 1), weights.LIVE_ONWARDS / frames**1.5), _SURPRISE),
            Expected(RESTING_MARKERS, self._markers[RESTING_MARKERS], planted, weights.BREAKS_FREE * planted + 1e-9),
            Expected(_HIPS, self._markers[_HIPS] + travel, weights.LIVE_TRAVEL / sigmas, _SURPRISING_TRAVEL),
        ]
