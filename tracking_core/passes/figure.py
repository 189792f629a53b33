"""Tracking the 2D figure, from keypoints or from a pose set on one frame."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Floats
from ..body.anatomy import SIDES, both_sides
from ..body.prismatic import ANGLES, JOINT_NAMES, LENGTHS, LINKS, STARTS, Figure, FigurePerformance
from ..errors import InputError
from ..evidence.figure import SeenJoints, SmoothJoints
from ..evidence.interface import BODY, Evidence
from ..filters.gaussians import Dynamics
from ..filters.problem import Problem
from ..observations import KEYPOINT_NAMES, Keypoints
from ..progress import Report, ignore
from ..sides import exchanged, groups_of
from ..solvers.smoother import Estimate
from ..take import rate_of
from .presets import Search
from .solve import solve
from .sources.interface import Round, Source, Start, TakeEvidence

_MIDDLES = {"Hips": both_sides("Hip"), "Neck": both_sides("Shoulder"), "Head": both_sides("Ear")}
_MIXTURES = np.array(
    [[name in _MIDDLES.get(joint, [joint]) for name in KEYPOINT_NAMES] for joint in JOINT_NAMES], float
)
_STATURE = {"Spine": 0.29, "UpLeg": 0.24, "Leg": 0.24, "Arm": 0.155}  # links' full lengths, in body heights
_SIGMA, _SET_SIGMA, _ACCELERATION = 0.015, 0.001, 0.006  # of a detected joint, one set by hand, and per frame²

_SIGMAS = np.concatenate([[0.15, 0.15], np.full(len(LINKS), 0.9), np.full(len(LINKS), 0.08)])
DYNAMICS = Dynamics(acceleration=0.08 * _SIGMAS, start_spread=_SIGMAS, start_speed=0.15 * _SIGMAS, keep=0.85)


def _coordinates(*names: str) -> np.ndarray:
    links = np.flatnonzero([link.name in names for link in LINKS])
    return np.concatenate([ANGLES.start + links, LENGTHS.start + links])


_LIMBS = (("Hip", "UpLeg"), ("Leg", "Foot"), ("Shoulder", "Arm", "ForeArm"))
_PARTS = [
    np.concatenate([[0, 1], _coordinates("Spine", "Head")]),
    *(_coordinates(*(side + name for name in limb)) for limb in _LIMBS for side in SIDES),
]
_BELOW_HIPS = groups_of(JOINT_NAMES)[1]


def solve_figure(
    times: Floats,
    keypoints: Keypoints | None,
    tracker: str = "mht",
    modes: int = 10,
    start: tuple[int, Floats] | None = None,
    evidence: Sequence[Evidence[Any]] = (),
    progress: Report = ignore,
) -> FigurePerformance:
    """Track one person at the evenly spaced `times` (T,).

    Args:
        start: A frame, and the joints (J, 2) in pixels that the user set there. Tracking runs both ways from it.
        evidence: More to weigh in each frame, such as templates. Without keypoints, it is all there is.
    """
    pixels, confidence = _joints_seen(keypoints, times)
    first = start[0] if start else int((confidence > 0).sum(1).argmax())
    if start:
        pixels[first], confidence[first] = start[1], (_SIGMA / _SET_SIGMA) ** 2
    seen = np.asarray(confidence.any(1))
    if not seen.any():
        raise InputError("nobody is seen, and no pose is given to start from")
    figure = Figure(figure_scale(pixels[seen]))
    source = _FigureSource(figure, pixels, confidence, first, evidence, rate_of(times))

    def confuse(states: Floats) -> Floats:
        return figure.states_of(exchanged(figure.pose(states).joints, JOINT_NAMES, _BELOW_HIPS))[None]

    problem = Problem(figure, [], DYNAMICS, len(times), source.propose, {BODY: figure}, confuse, _PARTS, 0.7)
    solution = solve(problem, [source], Search(tracker, modes), progress, [Round.ROUGH])
    states = figure.states_of(figure.pose(solution.estimate.states).joints)
    return FigurePerformance(figure, states, seen if keypoints else np.ones_like(seen), solution.hypotheses)


class _FigureSource(Source):
    """Joints at `pixels` (T, J, 2) with their `confidence` (T, J), and `further` evidence, from the frame `first`."""

    def __init__(
        self,
        figure: Figure,
        pixels: Floats,
        confidence: Floats,
        first: int,
        further: Sequence[Evidence[Any]],
        rate: float,
    ) -> None:
        self.presence = 1.0 * confidence.any(1)
        self._figure, self._guesses, self._first, self._further = figure, figure.states_of(pixels), first, further
        self._readings = SeenJoints(pixels, np.sqrt(confidence)[..., None] / (_SIGMA * figure.scale))
        self._smoothness = SmoothJoints(_ACCELERATION * figure.scale * (30 / rate) ** 2)

    def propose(self, frame: int) -> Floats:
        return self._guesses[[frame]] if self._readings.weights[frame].any() else self._guesses[:0]

    def start(self, start: Start) -> Start:
        return replace(start, frame=self._first)

    def frame_evidence(self) -> list[Evidence[Any]]:
        return [self._readings, *self._further]

    def filtered(self, estimate: Estimate) -> Estimate:
        joints = self._readings.agreeing(self._figure.pose(estimate.states).joints)
        return replace(estimate, states=self._figure.states_of(joints))

    def take_evidence(self, estimate: Estimate, round: Round, progress: Report) -> TakeEvidence:
        return TakeEvidence([*self.frame_evidence(), self._smoothness], 10)


def _joints_seen(keypoints: Keypoints | None, times: Floats) -> tuple[Floats, Floats]:
    """The figure's joints (T, J, 2) and their confidence (T, J). A joint with no reading lies on its parent."""
    if keypoints is None:
        return np.zeros((len(times), len(JOINT_NAMES), 2)), np.zeros((len(times), len(JOINT_NAMES)))
    keypoints = keypoints.at(times)
    shares = _MIXTURES * (keypoints.confidence[:, None] > 0)
    shares /= np.maximum(shares.sum(2, keepdims=True), 1)
    pixels, confidence = shares @ keypoints.pixels, (shares @ keypoints.confidence[..., None])[..., 0]
    for joint, parent in enumerate(STARTS, 1):
        missing = confidence[:, joint] == 0
        pixels[missing, joint] = pixels[missing, parent]
    return pixels, confidence


def figure_scale(joints: Floats) -> float:
    """Pixels to a body height, from the least foreshortened link of each of N poses (N, J, 2)."""
    lengths = np.linalg.norm(joints[:, 1:] - joints[:, STARTS], axis=-1)
    full = [_STATURE.get(link.name.removeprefix("Left").removeprefix("Right"), np.inf) for link in LINKS]
    return max(float(np.median((lengths / full).max(1))), 1.0)
