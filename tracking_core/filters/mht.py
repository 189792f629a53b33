"""Mode-based multiple-hypothesis tracking, after Cham and Rehg (CVPR 1999)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..solvers.gauss_newton import Peaks
from .gaussians import correct, predict
from .piecewise_gaussian import PiecewiseGaussian
from .problem import Modes, Problem


@dataclass(frozen=True)
class MultipleHypotheses:
    """Costs are in units of log density."""

    modes: int = 10
    samples: int = 1  # seeds drawn from the prior, beside its peaks and the frame's proposals
    iterations: int = 3
    explore_every: int = 1  # frames; on those between, the modes are only carried on
    restart_cost: float = 40.0  # of giving up the past for a proposal
    weakest: float = 50.0  # modes further than this below the highest are dropped
    same_within: float = 12.0  # and so are those that a higher mode's Gaussian reaches at less than this cost
    seed: int = 0

    def track(self, problem: Problem) -> Iterator[Modes]:
        body, dynamics, rng = problem.body, problem.dynamics, np.random.default_rng(self.seed)
        beliefs, log_heights = dynamics.start(np.zeros((0, body.dof))), np.zeros(0)
        for frame in range(problem.frames):
            beliefs = predict(body, beliefs, dynamics) if frame else beliefs
            old, exploring = len(beliefs), frame % self.explore_every == 0
            if exploring:  # A proposal begins afresh, from the highest mode and at a price.
                beliefs = beliefs.joined(dynamics.start(problem.propose(frame)))
                log_heights = np.append(log_heights, np.full(len(beliefs) - old, -self.restart_cost))
            prior = PiecewiseGaussian(body, beliefs.states, beliefs.state_covariances, log_heights)
            seeds, owners = self._seeds(problem, prior, rng) if exploring else (prior.means, np.arange(old))
            information, iterations = prior.information, self.iterations if exploring else min(self.iterations, 2)
            peaks = problem.climb(frame, seeds, beliefs.states[owners], information[owners], iterations)
            log_heights = log_heights[owners] - peaks.costs
            kept = self._survivors(problem, peaks, log_heights)
            owners, log_heights = owners[kept], log_heights[kept] - log_heights[kept[0]]
            beliefs = correct(body, beliefs[owners], information[owners], peaks.states[kept], peaks.hessians[kept])
            yield Modes(beliefs.states, log_heights, np.where(owners < old, owners, 0))

    def _seeds(self, problem: Problem, prior: PiecewiseGaussian, rng: np.random.Generator) -> tuple[Floats, Ints]:
        """The prior's peaks, samples, and what the highest could be confused with (N, D); and each one's mode (N,)."""
        samples, owners = prior.sample(self.samples, rng)
        confused = problem.confuse(prior.means[:1])[:, 0] if problem.confuse else samples[:0]
        owners = np.concatenate([np.arange(len(prior.means)), owners, np.zeros(len(confused), int)])
        return np.concatenate([prior.means, samples, confused]), owners

    def _survivors(self, problem: Problem, peaks: Peaks, log_heights: Floats) -> Ints:
        """The highest distinct peaks, in order."""
        if len(log_heights) == 1:
            return np.zeros(1, int)
        steps = problem.body.difference(peaks.states[None], peaks.states[:, None])
        covers = 0.5 * ((steps @ peaks.hessians) * steps).sum(-1) < self.same_within
        kept: list[int] = []
        for peak in np.argsort(-log_heights):
            if log_heights[peak] >= log_heights.max() - self.weakest and not covers[kept, peak].any():
                kept.append(peak)
        return np.array(kept[: self.modes])
