"""The Kalman filter: one Gaussian hypothesis."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .gaussians import Gaussians, correct, predict
from .problem import Modes, Problem, Tracker


class KalmanBelief(NamedTuple):
    gaussian: Gaussians
    waited: int  # frames since the last proposal


@dataclass(frozen=True)
class Kalman(Tracker[KalmanBelief]):
    """With one iteration, the extended filter, which on linear evidence is the linear one; with more, the iterated.

    It cannot recover from a wrong turn, and begins afresh only when proposals resume after `patience` frames of none.
    """

    iterations: int = 3
    patience: int = 15

    def advance(self, belief: KalmanBelief | None, problem: Problem, frame: int) -> tuple[KalmanBelief, Modes]:
        proposals = problem.propose(frame)
        if belief is None or (len(proposals) and belief.waited >= self.patience):
            prior = problem.dynamics.start(proposals[:1])
        else:
            prior = predict(problem.body, belief.gaussian, problem.dynamics)
        information = np.linalg.inv(prior.state_covariances)
        peak = problem.climb(frame, prior.states, prior.states, information, self.iterations)
        posterior = correct(problem.body, prior, information, peak.states, peak.hessians)
        waited = 0 if belief is None or len(proposals) else belief.waited + 1
        return KalmanBelief(posterior, waited), Modes(posterior.states, np.zeros(1), np.zeros(1, int))
