"""The result of tracking: who did what, and the cameras that saw it."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .arrays import Bools, Floats
from .body.articulation import JOINTS, POSITION, ROTATION
from .body.hand import HAND_POSES, WITH_FINGERS
from .body.metaballs import Physique
from .body.model import BodyModel
from .body.skeleton import Skeleton
from .cameras.camera import Camera
from .corrections import Correction, Feel
from .observations import Keypoints
from .rotations import compose, to_vector


@dataclass(frozen=True)
class View:
    """One camera's footage."""

    source: str  # the footage's path
    camera: Camera
    frame_rate: float  # of the footage
    start: float = 0.0  # the take's clock at the footage's first frame, seconds


@dataclass(frozen=True)
class Hypotheses:
    """The modes that survived each of T frames: first the one on the best path, then the strongest."""

    states: Floats  # (T, M, dof)
    log_heights: Floats  # (T, M): against the first; -inf where a frame has fewer modes

    def about(self, body: BodyModel[Any], states: Floats) -> "Hypotheses":
        """With the first mode moved onto `states` (T, dof), and the others moved alike."""
        moves = body.difference(states, self.states[:, 0])
        moved = body.step(self.states, np.broadcast_to(moves[:, None], self.states.shape))
        return Hypotheses(moved.astype(np.float32), self.log_heights)


@dataclass(frozen=True)
class Original:
    """A performance as first tracked. Every revision departs from it, so a correction can be taken back."""

    states: Floats  # (T, dof)
    planted: Bools  # (T, anatomy.CONTACTS)
    feel: Feel


@dataclass(frozen=True)
class Part:
    """A hand or the face through the T frames of a take."""

    states: Floats  # (T, dof) of its own model, in the world
    confidence: Floats  # (T,), 0 to 1; 0 where it could not be read

    def moved(self, rotation: Floats, shift: Floats) -> "Part":
        """The same in a world whose points are `rotation @ p + shift`."""
        states = self.states.astype(float)
        states[:, POSITION] = states[:, POSITION] @ rotation.T + shift
        states[:, ROTATION] = compose(to_vector(rotation), states[:, ROTATION])
        return replace(self, states=states)


@dataclass(frozen=True)
class Performance:
    """One person through the T frames of a take."""

    skeleton: Skeleton
    states: Floats  # (T, dof)
    seen: Bools  # (T,): whether any camera saw the person
    planted: Bools  # (T, anatomy.CONTACTS)
    confidence: Floats  # (T, anatomy.LIMBS), 0 to 1
    hypotheses: Hypotheses
    keypoints: tuple[Keypoints | None, ...]  # for each view, on the take's frames, with left and right as tracked
    physique: Physique = field(default_factory=Physique)  # the usual one, unless outlines or depth were fitted
    corrections: tuple[Correction, ...] = ()  # those that the states already obey
    feel: Feel = field(default_factory=Feel)
    original: Original | None = None  # once it has been solved again
    hands: tuple[Part | None, Part | None] = (None, None)  # left and right, if they were tracked
    face: Part | None = None
    has_body: bool = True  # False for a close-up, in whose states only the wrists or the head move

    @property
    def parts(self) -> tuple[Part | None, ...]:
        return (*self.hands, self.face)


@dataclass(frozen=True)
class Take:
    times: Floats  # (T,) seconds, evenly spaced; 0 is the first frame of the first footage
    views: tuple[View, ...]
    performances: tuple[Performance, ...]

    def states_at(self, track: Performance | Part, times: Floats) -> Floats:
        """States (N, dof) at any times (N,), on smooth curves through the take's own; held beyond its ends."""
        if times.shape == self.times.shape and np.allclose(times, self.times, 0, 1e-6):
            return track.states.astype(float)
        # Imported here, as they take a third of a second to load.
        from scipy.interpolate import CubicSpline
        from scipy.spatial.transform import Rotation, RotationSpline

        if len(self.times) == 1:
            return np.repeat(track.states, len(times), 0)
        times = np.clip(times, self.times[0], self.times[-1])
        states: Floats = CubicSpline(self.times, track.states)(times)
        first_bone = Rotation.from_rotvec(track.states[:, ROTATION].astype(float))
        states[:, ROTATION] = RotationSpline(self.times, first_bone)(times).as_rotvec()
        return states

    def rigged_at(self, performance: Performance, times: Floats) -> tuple[Skeleton, Floats]:
        """The skeleton for a rig or a file, with fingers if a hand was tracked, and its states (N, dof) at `times`."""
        anatomy, states = performance.skeleton.anatomy, self.states_at(performance, times)
        if any(performance.hands):
            relaxed = np.tile(HAND_POSES["relaxed"], (len(times), 1))
            fingers = [self.states_at(hand, times)[:, JOINTS] if hand else relaxed for hand in performance.hands]
            anatomy, states = WITH_FINGERS, np.hstack([states, *fingers])
        if not performance.has_body:
            anatomy = replace(anatomy, twisted=())
        return replace(performance.skeleton, anatomy=anatomy), states


def frames_per_step(frame_rate: float) -> int:
    """Fast footage is tracked on every n-th frame, which keeps the take's rate under 40 Hz."""
    return max(1, round(frame_rate / 30 + 0.17))


def take_rate(frame_rate: float) -> float:
    """The rate, 20 to 40 Hz, at which footage is solved. Slow footage gets frames in between."""
    return frame_rate / frames_per_step(frame_rate) * max(1, round(30 / frame_rate - 0.01))


def rate_of(times: Floats) -> float:
    """Frames a second, of evenly spaced times."""
    return float(1 / (times[1] - times[0]))
