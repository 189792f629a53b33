"""What the networks found while a recording ran, so that solving it need not run them again."""

from dataclasses import replace

import numpy as np

from ....tracking_core.readings import Readings
from ..acting.face_follower import FaceFollower, Look
from ..acting.reading import Found
from ..detect.detection import person_of
from ..detect.detector import Detection
from ..detect.people import Detections
from ..detect.tracks import Track
from ..media.footage import Footage
from ..media.footage_info import FootageInfo
from ..pipeline import Observed
from ..stage.camera_motion import Thumbnails
from .following import Step

_NEAR, _COVERED = 0.04, 0.97  # Detections serve if that share of the frames is within so many seconds of one.


class Kept:
    """On the recording's clock, which begins at the stream's `start`."""

    def __init__(self, info: FootageInfo, start: float) -> None:
        self._start, self._thumbnails = start, Thumbnails(info)
        self._detections: list[Detection] = []
        self._hands: tuple[list[Readings], ...] = ([], [])
        self._faces: list[Look] = []

    def add(self, step: Step) -> None:
        time = step.frame.time - self._start
        self._thumbnails.watch(step.frame.shown_at(step.frame.index, time))
        self._detections += [replace(step.detection, time=time)] if step.detection else []
        self._faces += [step.face._replace(time=time)] if step.face else []
        for readings, hand in zip(self._hands, step.hands, strict=True):
            readings += [replace(hand, times=hand.times - self._start)] if hand else []

    def observed(self, footage: Footage, face: FaceFollower | None) -> Observed | None:
        """None where frames were dropped or the performer was lost, as an ordinary take would then find more."""
        times = np.array([each.time for each in self._detections] or [np.inf])
        nearest = times[np.searchsorted((times[1:] + times[:-1]) / 2, footage.times)]
        if np.mean(np.abs(nearest - footage.times) < _NEAR) < _COVERED:
            return None
        exact = dict(zip(footage.times[footage.nearest(times)].tolist(), self._detections, strict=True))
        size = footage.info.width, footage.info.height
        person = person_of(Track((replace(each, time=time) for time, each in exact.items()), size), np.empty(0))
        moves = self._thumbnails.show_motion([person.keypoints], (0, footage.info.duration))
        hands = (Readings.joined(each) if each else None for each in self._hands)
        parts = *hands, face.read(self._faces) if face and self._faces else None
        return Observed(Detections((person,), camera_moves=moves), Found((parts,)))
