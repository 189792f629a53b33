"""A hand or the face as it is known after each frame, with no look-ahead: the filter of a take, without refinement."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...arrays import Floats
from ...body.articulation import JOINTS
from ...cameras.camera import Camera
from ...learned.features import RATE
from ...readings import Readings
from ..acting.face import face_problem
from ..acting.hands import hand_problem
from ..acting.neutral import Neutral
from ..acting.parts import BRIDGE, Seen
from ..acting.solve import FACE, tracker_for
from ..presets import Search

_SETTLED = 1.5  # seconds after its last reading


class PartFilter:
    def __init__(self, part: int, height: float, search: Search) -> None:
        """For the left hand (0), the right hand (1) or the face (2) of someone this many metres tall."""
        self._part, self._height, self._tracker = part, height, tracker_for(part, search)
        self._neutral, self._time = Neutral(), -np.inf
        self._belief: Any = None
        self._last: Readings | None = None
        self._state: Floats | None = None

    @property
    def is_seen(self) -> bool:
        """Whether it has been read of late. If not, it is easing to rest."""
        return self._last is not None and bool(self._time - self._last.times[0] < BRIDGE)

    @property
    def is_moving(self) -> bool:
        """Whether it has been read, and has not come to rest since."""
        return self._last is not None and bool(self._time - self._last.times[0] < _SETTLED)

    def advance(
        self, time: float, reading: Readings | None, camera: Camera, guide: Floats | None = None
    ) -> Floats | None:
        """The state (dof,) in the camera's world at these seconds, or None if the part has never been read.

        Args:
            reading: This frame's, if there is one.
            guide: (6,), from `steering.guides`, if there is a body.
        """
        frames, self._time = min(RATE * (time - self._time), 6), time
        if reading and self._part == FACE:
            self._neutral.add(reading)
            reading = replace(reading, values=reading.values - self._neutral.offsets)
        self._last = reading or self._last
        if self._last is None or not self.is_moving:
            self._belief = None
            return self._state
        now = reading or replace(self._last, presence=np.zeros(1))
        seen = Seen(np.array([time]), [now], [camera], self._height, guide if guide is None else guide[None])
        seen = replace(seen, is_bridged=self.is_seen and not reading)
        problem = face_problem(seen) if self._part == FACE else hand_problem(self._part, seen)
        self._belief, modes = self._tracker.advance(self._belief, problem.every(frames), 0)
        state = modes.states[0].copy()
        if self._part == FACE:
            state[JOINTS] = self._neutral.weights(state[JOINTS], self._neutral.offsets)
        self._state = state
        return state
