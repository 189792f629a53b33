"""Tracking the 2D figure, from keypoints or from a pose set on one frame."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..arrays import Floats
from ..body.anatomy import SIDES, both_sides, other_side
from ..body.prismatic import ANGLES, JOINT_NAMES, LENGTHS, LINKS, STARTS, Figure, FigurePerformance
from ..errors import InputError
from ..evidence.figure import SeenJoints, SmoothJoints
from ..evidence.interface import BODY, Evidence
from ..filters.gaussians import Dynamics
from ..filters.problem import Problem
from ..observations import KEYPOINT_NAMES, Keypoints
from ..solvers.smoother import Estimate
from .filtering import TRACKERS, run_filter
from .refinement import Refinement

_MIDDLES = {"Hips": both_sides("Hip"), "Neck": both_sides("Shoulder"), "Head": both_sides("Ear")}
_MIXTURES = np.array(
    [[name in _MIDDLES.get(joint, [joint]) for name in KEYPOINT_NAMES] for joint in JOINT_NAMES], float
)
_STATURE = {"Spine": 0.29, "UpLeg": 0.24, "Leg": 0.24, "Arm": 0.155}  # links' full lengths, in body heights
_SPREAD, _SET_SPREAD, _ACCELERATION = 0.015, 0.001, 0.006  # of a detected joint, one set by hand, and per frame²

_SPREADS = np.concatenate([[0.15, 0.15], np.full(len(LINKS), 0.9), np.full(len(LINKS), 0.08)])
DYNAMICS = Dynamics(acceleration=0.08 * _SPREADS, start_spread=_SPREADS, start_speed=0.15 * _SPREADS, keep=0.85)


def _coordinates(*names: str) -> np.ndarray:
    links = np.flatnonzero([link.name in names for link in LINKS])
    return np.concatenate([ANGLES.start + links, LENGTHS.start + links])


_LIMBS = (("Hip", "UpLeg"), ("Leg", "Foot"), ("Shoulder", "Arm", "ForeArm"))
_PARTS = [
    np.concatenate([[0, 1], _coordinates("Spine", "Head")]),
    *(_coordinates(*(side + name for name in limb)) for limb in _LIMBS for side in SIDES),
]
_LEGS_EXCHANGED = [JOINT_NAMES.index(other_side(n) if n.endswith(("Knee", "Ankle", "Toe")) else n) for n in JOINT_NAMES]


def solve_figure(
    times: Floats,
    keypoints: Keypoints | None,
    tracker: str = "mht",
    modes: int = 10,
    start: tuple[int, Floats] | None = None,
    evidence: Sequence[Evidence[Any]] = (),
    progress: Callable[[float], None] = lambda share: None,
) -> FigurePerformance:
    """Track one person at the evenly spaced `times` (T,).

    Args:
        start: A frame, and the joints (J, 2) in pixels that the user set there. Tracking runs both ways from it.
        evidence: More to weigh in each frame, such as templates. Without keypoints, it is all there is.
    """
    pixels, confidence = _joints_seen(keypoints, times)
    first = start[0] if start else int((confidence > 0).sum(1).argmax())
    if start:
        pixels[first], confidence[first] = start[1], (_SPREAD / _SET_SPREAD) ** 2
    seen = np.asarray(confidence.any(1))
    if not seen.any():
        raise InputError("nobody is seen, and no pose is given to start from")
    figure = Figure(_scale(pixels[seen]))
    guesses, weights = figure.states_of(pixels), np.sqrt(confidence)[..., None] / (_SPREAD * figure.scale)
    readings = SeenJoints(pixels, weights)
    evidence = [readings, *evidence]

    def propose(frame: int) -> Floats:
        return guesses[frame : frame + int(seen[frame])]

    def confuse(states: Floats) -> Floats:
        return figure.states_of(figure.pose(states).joints[:, _LEGS_EXCHANGED])[None]

    problem = Problem(figure, evidence, DYNAMICS, len(times), propose, {BODY: figure}, confuse, _PARTS, 0.7)
    path, hypotheses = run_filter(TRACKERS[tracker](modes), problem, lambda share: progress(0.7 * share), first)
    path = figure.states_of(readings.agreeing(figure.pose(path).joints))
    rate = (len(times) - 1) / max(float(np.ptp(times)), 1e-9)
    smoothness = SmoothJoints(_ACCELERATION * figure.scale * (30 / max(rate, 1)) ** 2)
    refinement = Refinement([*evidence, smoothness], {}, 10, seen.astype(float))
    refined = refinement.run(Estimate(path, problem.shared), lambda share: progress(0.7 + 0.3 * share)).states
    seen = seen if keypoints else np.ones_like(seen)
    return FigurePerformance(figure, figure.states_of(figure.pose(refined).joints), seen, hypotheses)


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


def _scale(joints: Floats) -> float:
    """Pixels to a body height, from the least foreshortened link of each of N poses (N, J, 2)."""
    lengths = np.linalg.norm(joints[:, 1:] - joints[:, STARTS], axis=-1)
    full = [_STATURE.get(link.name.removeprefix("Left").removeprefix("Right"), np.inf) for link in LINKS]
    return max(float(np.median((lengths / full).max(1))), 1.0)
