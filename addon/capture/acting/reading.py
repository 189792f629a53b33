"""One pass through one view's footage, in which every person's hands and face are read."""

import hashlib
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.readings import Readings
from ..media.footage import Footage
from ..media.frame import Frame
from ..store.cache import cached
from .face_follower import FaceFollower, Look
from .following import Body
from .hand_follower import HandFollower
from .sizes import Subject

VERSION = 1  # raise it when the same footage would give other readings, so that cached ones are not reused
INTERVALS = {"fast": (0.1, 0.05), "balanced": (0.066, 0.0), "best": (0.0, 0.0)}  # seconds: for hands, and for the face
_IN_FLIGHT = 12  # looks; each holds on to its frame


@dataclass(frozen=True)
class Found:
    people: tuple[tuple[Readings | None, ...], ...]  # for each subject: the left hand, the right hand and the face


class Pass:
    """`run` may be on another thread than whoever watches `fraction` or sets `stopped`."""

    def __init__(self, footage: Footage, indices: np.ndarray, subjects: Sequence[Subject], preset: str) -> None:
        self._footage, self._indices, self._subjects, self._intervals = footage, indices, subjects, INTERVALS[preset]
        self.fraction, self.stopped = 0.0, threading.Event()

    def run(self, cache: str | None, known: Found | None = None) -> Found:
        if known or not len(self._indices):
            self.fraction = 1.0
            return known or Found(((None,) * 3,) * len(self._subjects))
        digest = hashlib.sha256(self._footage.times[self._indices].tobytes())
        for keypoints in filter(None, (each.keypoints for each in self._subjects)):
            digest.update(keypoints.pixels.astype("f4").tobytes())
        settings = ("acting", VERSION, digest.hexdigest(), [each[1:] for each in self._subjects], self._intervals)
        found = cached(cache, self._footage.files, settings, Found, self._read)
        self.fraction = 1.0
        return found

    def _read(self) -> Found:
        times, waiting = self._footage.times[self._indices], deque[Future[None]]()
        people = [_Person(subject, times, self._intervals) for subject in self._subjects]
        with ExitStack() as stack:
            # A follower goes by its last look, so each has one thread, which takes the frames in order.
            work = [(stack.enter_context(ThreadPoolExecutor(1)), each) for person in people for each in person.steps]
            for frame in self._footage.frames(self._indices):
                if self.stopped.is_set():
                    raise CancelledError
                row = int(self._indices.searchsorted(frame.index))
                waiting.extend(thread.submit(step, frame, row) for thread, step in work)
                while len(waiting) > _IN_FLIGHT:
                    waiting.popleft().result()
                self.fraction = row / len(times)
            for future in waiting:
                future.result()
        return Found(tuple(person.readings() for person in people))


class _Person:
    """One subject's followers, and what they have found. Each of the `steps` takes a frame and its row in `times`."""

    def __init__(self, subject: Subject, times: Floats, intervals: tuple[float, float]) -> None:
        self._keypoints = subject.keypoints and subject.keypoints.at(times)
        self._hands: tuple[list[Readings], ...] = ([], [])
        self._faces: list[Look] = []
        self.steps: list[Callable[[Frame, int], None]] = []
        hands, face = subject.least_scales
        if hands:
            self._hand_follower = HandFollower(hands, intervals[0])
            self.steps.append(self._look_at_hands)
        if face:
            self._face_follower = FaceFollower(face, intervals[1], np.array(subject.near) if subject.near else None)
            self.steps.append(self._look_at_face)

    def readings(self) -> tuple[Readings | None, ...]:
        hands = (Readings.joined(each) if each else None for each in self._hands)
        return *hands, self._face_follower.read(self._faces) if self._faces else None

    def _body(self, row: int) -> Body | None:
        return Body(self._keypoints.pixels[row], self._keypoints.confidence[row]) if self._keypoints else None

    def _look_at_hands(self, frame: Frame, row: int) -> None:
        for readings, reading in zip(self._hands, self._hand_follower.look(frame, self._body(row)), strict=True):
            readings += [reading] if reading else []

    def _look_at_face(self, frame: Frame, row: int) -> None:
        if look := self._face_follower.look(frame, self._body(row)):
            self._faces.append(look)
