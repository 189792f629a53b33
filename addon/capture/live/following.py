"""From each frame to the performer's pose, with no look-ahead."""

from concurrent.futures import Future
from typing import NamedTuple

import numpy as np

from ....tracking_core.body.skeleton import DEFAULT_HEIGHT
from ....tracking_core.cameras.camera import Camera
from ....tracking_core.cameras.lines import Background
from ....tracking_core.observations import KEYPOINT_NAMES, Keypoints
from ....tracking_core.passes.live.body import BodyFilter
from ....tracking_core.passes.live.performer import Moment, Performer
from ....tracking_core.readings import Readings
from ..acting.face_follower import FaceFollower, Look
from ..acting.following import Body
from ..acting.hand_follower import HandFollower
from ..acting.reading import INTERVALS
from ..acting.sizes import LEAST_SCALES
from ..detect.blazepose import keypoints_of
from ..detect.detector import Detection, Detector
from ..detect.learned import load_lifter
from ..job import Job
from ..media.footage_info import FootageInfo
from ..media.frame import Frame
from ..stage.camera_motion import background_in
from .lookout import Lookout

_LINES_EVERY = 2.0  # seconds between looks at the background, for the camera's tilt


class Step(NamedTuple):
    """One frame, what the networks found in it, and the pose."""

    frame: Frame
    detection: Detection | None
    hands: tuple[Readings | None, ...]
    face: Look | None
    moment: Moment


class Following:
    """The hands and the face are read on the detector's threads, while the body is found and solved."""

    def __init__(self, job: Job, info: FootageInfo, detector: Detector) -> None:
        size, height = (info.width, info.height), (*job.heights, DEFAULT_HEIGHT)[0]
        self._detector, self._lookout = detector, Lookout(detector, size)
        body = BodyFilter(Camera.usual(size, info.focal_length), height, load_lifter(), job.search)
        self._performer = Performer(body, job.search)
        hands, face, intervals = LEAST_SCALES[job.hands], LEAST_SCALES[job.face], INTERVALS[job.preset]
        self._hands = HandFollower(hands, intervals[0]) if hands else None
        self.face = FaceFollower(face, intervals[1]) if face else None
        self._body: Body | None = None
        self._lines: Future[Background] | None = None
        self._lines_due = -np.inf

    def advance(self, frame: Frame) -> Step:
        """For a frame that is later than all the others."""
        parts = self._body and self._detector.submit(self._read_parts, frame, self._body)
        seen = self._lookout.look(frame)
        self._body = Body(seen.located.pixels, seen.located.confidence) if seen else None
        parts = parts or self._detector.submit(self._read_parts, frame, self._body)
        row = keypoints_of(np.array([frame.time]), [seen.located]) if seen else _nobody(frame.time)
        self._performer.body.advance(row, self._background(frame, row) if seen else None)
        hands, look, face = parts.result()
        return Step(frame, seen, hands, look, self._performer.advance(frame.time, bool(seen), [*hands, face]))

    def _read_parts(
        self, frame: Frame, body: Body | None
    ) -> tuple[tuple[Readings | None, ...], Look | None, Readings | None]:
        hands = self._hands.look(frame, body) if self._hands else (None, None)
        look = self.face.look(frame, body) if self.face else None
        return hands, look, self.face.read([look]) if self.face and look else None

    def _background(self, frame: Frame, person: Keypoints) -> Background | None:
        """Now and then, that of the frame before. The first is awaited, as the world would turn when it came."""
        lines, self._lines = self._lines, None
        if frame.time >= self._lines_due:
            is_first, self._lines_due = self._lines_due == -np.inf, frame.time + _LINES_EVERY
            self._lines = self._detector.submit(background_in, frame, frame.time, person)
            lines = self._lines if is_first else lines
        return lines.result() if lines else None


def _nobody(time: float) -> Keypoints:
    count = len(KEYPOINT_NAMES)
    return Keypoints(np.array([time]), np.zeros((1, count, 2)), np.zeros((1, count)), np.zeros((1, count, 3)))
