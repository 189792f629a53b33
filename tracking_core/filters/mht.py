"""Mode-based multiple-hypothesis tracking, after Cham and Rehg (CVPR 1999)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..solvers.gauss_newton import Peaks
from .gaussians import Gaussians, correct, predict
from .piecewise_gaussian import PiecewiseGaussian
from .problem import Modes, Problem, Tracker


class ModeBelief(NamedTuple):
    gaussians: Gaussians
    log_heights: Floats
    age: int  # observations taken in
    rng: np.random.Generator


@dataclass(frozen=True)
class MultipleHypotheses(Tracker[ModeBelief]):
    """Costs are in units of log density."""

    modes: int = 10
    samples: int = 1  # seeds drawn from the prior, beside its peaks and the frame's proposals
    iterations: int = 3
    explore_every: int = 1  # frames; on those between, the modes are only carried on
    restart_cost: float = 40.0  # of giving up the past for a proposal
    weakest: float = 50.0  # modes further than this below the highest are dropped
    same_within: float = 12.0  # and so are those that a higher mode's Gaussian reaches at less than this cost
    seed: int = 0

    def advance(self, belief: ModeBelief | None, problem: Problem, frame: int) -> tuple[ModeBelief, Modes]:
        body, dynamics = problem.body, problem.dynamics
        if belief is None:
            nothing = dynamics.start(np.zeros((0, body.dof)))
            belief = ModeBelief(nothing, np.zeros(0), 0, np.random.default_rng(self.seed))
        gaussians = predict(body, belief.gaussians, dynamics) if belief.age else belief.gaussians
        log_heights, old = belief.log_heights, len(gaussians)
        exploring = belief.age % self.explore_every == 0
        if exploring:  # A proposal begins afresh, from the highest mode and at a price.
            gaussians = gaussians.joined(dynamics.start(problem.propose(frame)))
            log_heights = np.append(log_heights, np.full(len(gaussians) - old, -self.restart_cost))
        prior = PiecewiseGaussian(body, gaussians.states, gaussians.state_covariances, log_heights)
        seeds, owners = self._seeds(problem, prior, belief.rng) if exploring else (prior.means, np.arange(old))
        iterations = self.iterations if exploring else min(self.iterations, 2)
        peaks = problem.climb(frame, seeds, gaussians.states[owners], prior.information[owners], iterations)
        log_heights = log_heights[owners] - peaks.costs
        kept = self._survivors(problem, peaks, log_heights)
        owners, log_heights = owners[kept], log_heights[kept] - log_heights[kept[0]]
        posterior = correct(
            body, gaussians[owners], prior.information[owners], peaks.states[kept], peaks.hessians[kept]
        )
        modes = Modes(posterior.states, log_heights, np.where(owners < old, owners, 0))
        return ModeBelief(posterior, log_heights, belief.age + 1, belief.rng), modes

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
