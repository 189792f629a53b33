"""The frame-by-frame pass: hypotheses for each frame, and the best path back through them."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

import numpy as np

from ..arrays import Floats
from ..body.anatomy import ANGLES
from ..body.skeleton import DOF
from ..evidence.interface import BODY, Evidence, Shared
from ..filters.kalman import Dynamics
from ..filters.mht import MultipleHypotheses
from ..filters.problem import Modes, Problem, best_path
from ..take import Hypotheses

_SPREADS = np.concatenate([[0.25] * 3, [0.5] * 3, np.radians([angle.spread for angle in ANGLES])])
DYNAMICS = Dynamics(acceleration=0.07 * _SPREADS, start_spread=_SPREADS, start_speed=0.2 * _SPREADS, keep=0.9)


class Tracker(Protocol):
    def track(self, problem: Problem) -> Iterator[Modes]: ...


# Each makes a tracker that keeps a given number of modes.
TRACKERS: dict[str, Callable[[int], Tracker]] = {"mht": MultipleHypotheses}


def follow(
    tracker: Tracker,
    evidence: Sequence[Evidence[Any]],
    shared: Shared,
    proposals: Sequence[Floats],
    progress: Callable[[float], None],
) -> tuple[Floats, Hypotheses]:
    """The best path (T, dof) and all hypotheses, given the states (N, dof) that each frame proposes."""
    problem = Problem(shared[BODY], evidence, DYNAMICS, len(proposals), proposals.__getitem__, shared)
    history = []
    for modes in tracker.track(problem):
        history.append(modes)
        progress(len(history) / len(proposals))
    most = max(len(modes.states) for modes in history)
    hypotheses = Hypotheses(np.zeros((len(history), most, DOF), np.float32), np.full((len(history), most), -np.inf))
    for frame, modes in enumerate(history):
        hypotheses.states[frame, : len(modes.states)] = modes.states
        hypotheses.log_heights[frame, : len(modes.states)] = modes.log_heights
    return best_path(history), hypotheses
