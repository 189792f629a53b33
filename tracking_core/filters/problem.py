"""What every filter is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np

from ..arrays import Floats, Ints
from ..body.model import BodyModel
from ..evidence.interface import BODY, Derivatives, Evidence, Shared
from ..products import product
from ..solvers.gauss_newton import Peaks, climb
from .gaussians import Dynamics


@dataclass(frozen=True)
class Problem:
    body: BodyModel[Any]
    evidence: Sequence[Evidence[Any]]  # each of span 1
    dynamics: Dynamics
    frames: int
    # States (N, D) that a frame suggests by itself. They start the track, so the first frame needs at least one.
    propose: Callable[[int], Floats]
    shared: Shared = field(default_factory=dict)
    # For states (N, D), others (V, N, D) that the evidence is apt to confuse with them. They are further seeds.
    confuse: Callable[[Floats], Floats] | None = None
    # Sets of coordinates that can be searched one after another, such as the trunk and then each limb.
    parts: Sequence[Ints] = ()
    longest_step: float = np.inf  # in any one coordinate: as far as a linearisation holds
    order: Ints | None = None  # the evidence's frame at each step, if not 0, 1, 2 and so on

    def along(self, order: Ints) -> "Problem":
        """The same problem over some of its frames in any order, such as backwards from the middle."""
        frames = order if self.order is None else self.order[order]
        return replace(self, frames=len(order), propose=lambda step: self.propose(order[step]), order=frames)

    def every(self, stride: float) -> "Problem":
        """The same problem for a filter whose steps are this many frames."""
        usual = self.dynamics
        longer = replace(usual, acceleration=stride**1.5 * usual.acceleration, start_speed=stride * usual.start_speed)
        return replace(self, dynamics=longer)

    def proposing(self, proposals: Mapping[int, Floats]) -> "Problem":
        """The same problem, in which only these frames propose states."""
        nothing = np.zeros((0, self.body.dof))
        return replace(self, propose=lambda frame: proposals.get(frame, nothing))

    def sharing(self, shared: Shared) -> "Problem":
        """The same problem with other shared blocks, the body among them."""
        return replace(self, body=shared[BODY], shared=shared)

    def weighing(self, evidence: Sequence[Evidence[Any]]) -> "Problem":
        """The same problem with further evidence."""
        return replace(self, evidence=[*self.evidence, *evidence])

    def cost(self, states: Floats, frame: int) -> Floats:
        """The negative log likelihoods (N,) of states (N, D)."""
        posed, frames = self.body.pose(states), self._frames(states, frame)
        costs: Floats = np.sum(
            [e.residuals(posed, frames, self.shared, Derivatives.NONE).cost for e in self.evidence], 0
        )
        return costs

    def linearise(self, states: Floats, frame: int) -> tuple[Floats, Floats, Floats]:
        """The costs (N,), their gradients (N, D), and their Gauss-Newton Hessians (N, D, D)."""
        posed, frames = self.body.pose(states), self._frames(states, frame)
        parts = [e.residuals(posed, frames, self.shared, Derivatives.POSE) for e in self.evidence]
        values = np.concatenate([part.values for part in parts if part.by_pose is not None], 1)
        jacobians = np.concatenate([part.by_pose for part in parts if part.by_pose is not None], 1, dtype=float)
        gradients = (values[:, None] @ jacobians)[:, 0]
        return np.sum([part.cost for part in parts], 0), gradients, product(jacobians.swapaxes(1, 2), jacobians)

    def climb(self, frame: int, seeds: Floats, means: Floats, information: Floats, iterations: int) -> Peaks:
        """The posterior's peaks from seeds (N, D), each under its prior: `means` (N, D), `information` (N, D, D)."""
        linearise = partial(self.linearise, frame=frame)
        return climb(self.body, linearise, seeds, means, information, iterations, self.longest_step)

    def _frames(self, states: Floats, step: int) -> Ints:
        return np.full(len(states), step if self.order is None else self.order[step])


@dataclass(frozen=True)
class Modes:
    """A filter's belief after one frame: M peaks, the highest first."""

    states: Floats  # (M, D)
    log_heights: Floats  # (M,): 0 for the first
    parents: Ints  # (M,): the mode of the frame before that each came from


BeliefT = TypeVar("BeliefT")


class Tracker(ABC, Generic[BeliefT]):
    """A filter. It holds only its settings: what it has learned so far is a belief, which the caller keeps."""

    @abstractmethod
    def advance(self, belief: BeliefT | None, problem: Problem, frame: int) -> tuple[BeliefT, Modes]:
        """Take in one observation, the `frame` of the `problem`. A belief of None starts a track."""

    def track(self, problem: Problem) -> Iterator[Modes]:
        """The modes after each frame in turn. Stop iterating to cancel."""
        belief = None
        for frame in range(problem.frames):
            belief, modes = self.advance(belief, problem, frame)
            yield modes


def best_modes(history: Sequence[Modes]) -> list[int]:
    """In each frame, which mode is the last frame's highest or its ancestor."""
    chosen = [0]
    for modes in history[:0:-1]:
        chosen.append(int(modes.parents[chosen[-1]]))
    return chosen[::-1]


def best_path(history: Sequence[Modes]) -> Floats:
    """States (T, D) of the last frame's highest mode and its ancestors."""
    return np.array([modes.states[mode] for modes, mode in zip(history, best_modes(history), strict=True)])
