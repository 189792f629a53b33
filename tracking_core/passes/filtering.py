"""The frame-by-frame pass: hypotheses for each frame, and the best path back through them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..body.anatomy import ANGLE_NAMES, ANGLES, SIDES
from ..body.skeleton import JOINTS
from ..evidence.interface import BODY, Evidence, Shared
from ..filters.gaussians import Dynamics
from ..filters.kalman import Kalman
from ..filters.mht import MultipleHypotheses
from ..filters.particle import ParticleFilter
from ..filters.problem import Problem, Tracker, best_path
from ..take import Hypotheses

_SPREADS = np.concatenate([[0.25] * 3, [0.5] * 3, np.radians([angle.spread for angle in ANGLES])])
DYNAMICS = Dynamics(acceleration=0.07 * _SPREADS, start_spread=_SPREADS, start_speed=0.2 * _SPREADS, keep=0.9)


# Each makes a tracker that keeps at most a given number of modes.
TRACKERS: dict[str, Callable[[int], Tracker]] = {
    "mht": lambda modes: MultipleHypotheses(modes, explore_every=3),
    "particle": lambda modes: ParticleFilter(64, layers=3, modes=modes),
    "kalman": lambda _: Kalman(),
}


def _angles(*names: str) -> Ints:
    """The state's coordinates of the joint angles that start with any of `names`."""
    return JOINTS.start + np.flatnonzero([name.startswith(names) for name in ANGLE_NAMES])


_ARMS, _LEGS = (
    [_angles(*(side + joint for joint in joints)) for side in SIDES]
    for joints in (("Shoulder", "Arm", "Elbow", "ForeArm", "Wrist"), ("Hip", "Knee", "Ankle", "Toe"))
)
_PARTS = [np.arange(JOINTS.start), np.setdiff1d(_angles(""), [*np.ravel(_ARMS), *np.ravel(_LEGS)]), *_LEGS, *_ARMS]


def _with_legs_exchanged(states: Floats) -> Floats:
    exchanged = states.copy()
    exchanged[:, np.ravel(_LEGS)] = states[:, np.ravel(_LEGS[::-1])]
    return exchanged[None]


def follow(
    tracker: Tracker,
    evidence: Sequence[Evidence[Any]],
    shared: Shared,
    proposals: Sequence[Floats],
    progress: Callable[[float], None],
) -> tuple[Floats, Hypotheses]:
    """The best path (T, dof) and all hypotheses, given the states (N, dof) that each frame proposes."""
    problem = Problem(
        shared[BODY],
        evidence,
        DYNAMICS,
        len(proposals),
        proposals.__getitem__,
        shared,
        _with_legs_exchanged,
        _PARTS,
        0.7,
    )
    return run_filter(tracker, problem, progress)


def run_filter(tracker: Tracker, problem: Problem, progress: Callable[[float], None]) -> tuple[Floats, Hypotheses]:
    """As `follow`, for any body."""
    history = []
    for modes in tracker.track(problem):
        history.append(modes)
        progress(len(history) / problem.frames)
    most = max(len(modes.states) for modes in history)
    shape = (len(history), most)
    hypotheses = Hypotheses(np.zeros((*shape, problem.body.dof), np.float32), np.full(shape, -np.inf))
    for frame, modes in enumerate(history):
        hypotheses.states[frame, : len(modes.states)] = modes.states
        hypotheses.log_heights[frame, : len(modes.states)] = modes.log_heights
    return best_path(history), hypotheses
