"""Tracking that no keypoint detector guides: outwards from one frame, with known poses as seeds for lost limbs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Floats
from ...body.articulation import ROTATION
from ...filters.mht import MultipleHypotheses
from ...filters.problem import Modes, Problem, Tracker, best_path
from ...rotations import to_matrix
from ...solvers.smoother import Estimate, Smoother
from ..filtering import LIMB_ANGLES

_TRIES = 16  # poses whose limbs are tried at a time
_TRIAL = 24  # frames
_LOST, _BETTER = 2.0, 0.6  # times the usual cost of a frame; and times the cost of the track that seems lost


def with_other_limbs(problem: Problem, frame: int, state: Floats, poses: Floats) -> Floats:
    """`state` with each limb in turn as in the one of `poses` (K, dof) that suits the frame best: (limbs, dof)."""
    trials = np.tile(state, (len(LIMB_ANGLES), len(poses), 1))
    for limb, angles in enumerate(LIMB_ANGLES):
        trials[limb][:, angles] = poses[:, angles]
    costs = problem.cost(trials.reshape(-1, len(state)), frame).reshape(trials.shape[:2])
    return trials[np.arange(len(trials)), costs.argmin(1)]


def settle(problem: Problem, frame: int, seeds: Floats, poses: Floats, kept: int = 6) -> Floats:
    """The best few peaks (kept, dof) of one frame from rough seeds (N, dof), best first; `poses` lend their limbs."""
    information = np.diag(problem.dynamics.start_spread**-2.0) * 4

    def climbed(starts: Floats, most: int) -> Floats:
        for _ in range(2):  # The second climb forgets the seed.
            starts = problem.climb(frame, starts, starts, np.tile(information, (len(starts), 1, 1)), 4).states
        return starts[np.argsort(problem.cost(starts, frame))[:most]]

    states = climbed(seeds[np.argsort(problem.cost(seeds, frame))[: 4 * kept]], kept)
    for _ in range(2 if len(poses) else 0):
        others = [with_other_limbs(problem, frame, state, poses) for state in states[:2]]
        states = climbed(np.concatenate([states, *others]), kept)
    return states


class ReseedingBelief(NamedTuple):
    inner: Any
    recent: Floats  # (1 or 2, dof): the best states of the last frames
    costs: list[float]  # of the best states so far
    rng: np.random.Generator


@dataclass(frozen=True)
class Reseeding(Tracker[ReseedingBelief]):
    """A tracker that also proposes its best state with other limbs, and whole new states where that fits badly."""

    tracker: Tracker[Any]
    poses: Floats  # (K, dof), whose limbs are tried
    restart: Callable[[int], Floats] | None = None  # rough states (N, dof) for a frame in which the track is lost

    def advance(self, belief: ReseedingBelief | None, problem: Problem, frame: int) -> tuple[ReseedingBelief, Modes]:
        if belief is None:
            inner, modes = self.tracker.advance(None, problem, frame)
            return ReseedingBelief(inner, modes.states[:1], [], np.random.default_rng(0)), modes
        reseeded = replace(problem, propose=partial(self._proposals, belief, problem))
        inner, modes = self.tracker.advance(belief.inner, reseeded, frame)
        return belief._replace(inner=inner, recent=np.array([belief.recent[-1], modes.states[0]])), modes

    def _proposals(self, belief: ReseedingBelief, problem: Problem, frame: int) -> Floats:
        last, costs = belief.recent[-1:], belief.costs
        ahead = problem.body.step(last, 0.7 * problem.body.difference(last, belief.recent[:1]))[0]
        seeds = [problem.propose(frame), with_other_limbs(problem, frame, ahead, belief.rng.choice(self.poses, _TRIES))]
        costs.append(float(problem.cost(last, frame - 1)[0]))
        if self.restart and costs[-1] > _LOST * np.median(costs[-300:]):
            fresh = self.restart(frame if problem.order is None else int(problem.order[frame]))
            if len(fresh):
                # Front and back look much alike, so a new start must be plainly better than what it replaces.
                fresh = settle(problem, frame, fresh, self.poses[:0], 2)
                seeds.append(fresh[problem.cost(fresh, frame) < _BETTER * costs[-1]])
        return np.concatenate(seeds)


def by_heading(states: Floats) -> list[Floats]:
    """States (N, dof) in up to four groups, by the quarter that they face."""
    quarters = np.rint(np.arctan2(*to_matrix(states[:, ROTATION])[:, :2, 0].T) * 2 / np.pi) % 4
    return [states[quarters == quarter] for quarter in np.unique(quarters)]


def best_start(problem: Problem, starts: Floats, poses: Floats, frame: int) -> tuple[int, Floats]:
    """Follow each of `starts` (N, dof) for a moment from `frame`, and give the best's first frame and its path.

    One frame hardly tells front from back; knees and elbows soon do.
    """
    step = 1 if problem.frames - frame >= min(_TRIAL, frame + 1) else -1
    order = np.arange(problem.frames)[frame::step][:_TRIAL]
    tracker, first = Reseeding(MultipleHypotheses(2, 0, explore_every=4), poses), int(order.min())
    paths = []
    for start in starts[:, None]:
        trial = problem.along(order).proposing({0: start})
        paths.append(best_path(list(tracker.track(trial)))[::step])
    judge = Smoother(problem.evidence, first=first)
    return first, min(paths, key=lambda path: judge.cost(Estimate(path, problem.shared)))
