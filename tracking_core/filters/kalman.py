"""The Kalman filter: one Gaussian hypothesis."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .gaussians import correct, predict
from .problem import Modes, Problem


@dataclass(frozen=True)
class Kalman:
    """With one iteration, the extended filter, which on linear evidence is the linear one; with more, the iterated.

    It cannot recover from a wrong turn, and begins afresh only when proposals resume after `patience` frames of none.
    """

    iterations: int = 3
    patience: int = 15

    def track(self, problem: Problem) -> Iterator[Modes]:
        body, beliefs, waited = problem.body, problem.dynamics.start(problem.propose(0)[:1]), 0
        for frame in range(problem.frames):
            proposals = problem.propose(frame)
            if len(proposals) and waited >= self.patience:
                beliefs = problem.dynamics.start(proposals[:1])
            elif frame:
                beliefs = predict(body, beliefs, problem.dynamics)
            waited = 0 if len(proposals) else waited + 1
            information = np.linalg.inv(beliefs.state_covariances)
            peak = problem.climb(frame, beliefs.states, beliefs.states, information, self.iterations)
            beliefs = correct(body, beliefs, information, peak.states, peak.hessians)
            yield Modes(beliefs.states, np.zeros(1), np.zeros(1, int))
