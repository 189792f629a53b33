"""The frame-by-frame pass: hypotheses for each frame, and the best path back through them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..body.anatomy import ANGLE_NAMES, DOF, HUMAN, SIDES
from ..body.articulation import JOINTS
from ..body.metaballs import PHYSIQUE, Physique
from ..body.skeleton import Skeleton
from ..cameras.camera import Camera
from ..evidence.interface import BODY, Shared, camera_key
from ..filters.gaussians import Dynamics
from ..filters.kalman import Kalman
from ..filters.mht import MultipleHypotheses
from ..filters.particle import ParticleFilter
from ..filters.problem import Modes, Problem, Tracker, best_modes
from ..progress import Report
from ..take import Hypotheses

_SIGMAS = np.concatenate([[0.25] * 3, [0.5] * 3, HUMAN.usual[1]])
DYNAMICS = Dynamics(acceleration=0.07 * _SIGMAS, start_spread=_SIGMAS, start_speed=0.2 * _SIGMAS, keep=0.9)


# Each makes a tracker that keeps at most a given number of modes.
TRACKERS: dict[str, Callable[[int], Tracker[Any]]] = {
    "mht": lambda modes: MultipleHypotheses(modes, explore_every=3),
    "particle": lambda modes: ParticleFilter(100, layers=2, modes=modes),
    "kalman": lambda _: Kalman(),
}


def _angles(*names: str) -> Ints:
    """The state's coordinates of the joint angles that start with any of `names`."""
    return JOINTS.start + np.flatnonzero([name.startswith(names) for name in ANGLE_NAMES])


_ARMS, _LEGS = (
    [_angles(*(side + joint for joint in joints)) for side in SIDES]
    for joints in (("Shoulder", "Arm", "Elbow", "ForeArm", "Wrist"), ("Hip", "Knee", "Ankle", "Toe"))
)
LIMB_ANGLES = [*_ARMS, *_LEGS]  # each limb's coordinates in a state
_PARTS = [np.arange(JOINTS.start), np.setdiff1d(_angles(""), np.concatenate(LIMB_ANGLES)), *_LEGS, *_ARMS]


def _with_legs_exchanged(states: Floats) -> Floats:
    exchanged = states.copy()
    exchanged[:, np.ravel(_LEGS)] = states[:, np.ravel(_LEGS[::-1])]
    return exchanged[None]


def shared_blocks(skeleton: Skeleton, cameras: Sequence[Camera]) -> Shared:
    return {BODY: skeleton, PHYSIQUE: Physique()} | {camera_key(view): camera for view, camera in enumerate(cameras)}


def skeleton_problem(shared: Shared, frames: int) -> Problem:
    """The skeleton's dynamics over this many frames, as yet with no evidence and no proposals."""
    nothing = np.zeros((0, DOF))
    return Problem(shared[BODY], [], DYNAMICS, frames, lambda _: nothing, shared, _with_legs_exchanged, _PARTS, 0.7)


def run_filter(
    tracker: Tracker[Any], problem: Problem, progress: Report, start: int = 0, stride: int = 1
) -> tuple[Floats, Hypotheses]:
    """The best path (T, dof) and all hypotheses, forwards and backwards from the frame `start`, which needs a proposal.

    Only every `stride`-th frame is filtered. Between those the path is interpolated, and the hypotheses move with it.
    """
    body, dynamics, frames = problem.body, problem.dynamics, np.arange(problem.frames)
    filtered = np.union1d(frames[start % stride :: stride], frames[[0, -1]])
    dynamics = replace(
        dynamics, acceleration=stride**1.5 * dynamics.acceleration, start_speed=stride * dynamics.start_speed
    )
    sparse = replace(problem, dynamics=dynamics).along(filtered)
    known = _both_ways(tracker, sparse, progress, int(filtered.searchsorted(start)))
    places = np.interp(frames, filtered, np.arange(len(filtered)))
    before, nearest, after = (rounded(places).astype(int) for rounded in (np.floor, np.rint, np.ceil))
    best = known.states[:, 0]
    path = body.step(best[before], (places % 1)[:, None] * body.difference(best[after], best[before]))
    return path, Hypotheses(known.states[nearest].astype(np.float32), known.log_heights[nearest]).about(body, path)


def _both_ways(tracker: Tracker[Any], problem: Problem, progress: Report, start: int) -> Hypotheses:
    by_frame: dict[int, tuple[Modes, int]] = {}
    orders = [np.arange(start, -1, -1)] if start else []
    for order in [*orders, np.arange(start, problem.frames)]:
        history = []
        for modes in tracker.track(problem.along(order)):
            history.append(modes)
            progress(min(1, (len(by_frame) + len(history)) / problem.frames))
        by_frame |= zip(order.tolist(), zip(history, best_modes(history), strict=True), strict=True)
    shape = (problem.frames, max(len(modes.states) for modes, _ in by_frame.values()))
    hypotheses = Hypotheses(np.zeros((*shape, problem.body.dof)), np.full(shape, -np.inf))
    for frame, (modes, best) in by_frame.items():
        order = np.argsort(np.arange(len(modes.states)) != best, kind="stable")
        hypotheses.states[frame, : len(order)] = modes.states[order]
        # Later frames have shown that the best path's mode is no weaker than any other.
        hypotheses.log_heights[frame, : len(order)] = -np.abs(modes.log_heights[order] - modes.log_heights[best])
    return hypotheses
