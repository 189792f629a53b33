"""Mode-based multiple-hypothesis tracking, after Cham and Rehg (CVPR 1999)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..arrays import Floats, Ints
from ..solvers.gauss_newton import Peaks, climb
from .kalman import correct, predict
from .piecewise_gaussian import PiecewiseGaussian
from .problem import Modes, Problem


@dataclass(frozen=True)
class MultipleHypotheses:
    """Costs are in units of log density."""

    modes: int = 10
    samples: int = 1  # seeds drawn from the prior each frame, beside its peaks and the frame's proposals
    iterations: int = 3
    restart_cost: float = 40.0  # of giving up the past for a proposal
    weakest: float = 50.0  # modes further than this below the highest are dropped
    same_within: float = 12.0  # and so are those that a higher mode's Gaussian reaches at less than this cost
    seed: int = 0

    def track(self, problem: Problem) -> Iterator[Modes]:
        body, rng = problem.body, np.random.default_rng(self.seed)
        beliefs, log_heights = problem.dynamics.start(np.zeros((0, body.dof))), np.zeros(0)
        for frame in range(problem.frames):
            beliefs = predict(body, beliefs, problem.dynamics) if frame else beliefs
            prior = PiecewiseGaussian(body, beliefs.states, beliefs.state_covariances, log_heights)
            samples = prior.sample(self.samples, rng) if frame and self.samples else prior.means[:0]

            # A proposal may continue a mode, or begin afresh from the highest one at a price.
            proposals, old = problem.propose(frame), len(beliefs)
            beliefs = beliefs.joined(problem.dynamics.start(proposals))
            log_heights = np.append(log_heights, np.full(len(proposals), -self.restart_cost))
            prior = PiecewiseGaussian(body, beliefs.states, beliefs.state_covariances, log_heights)
            seeds = np.concatenate([beliefs.states, samples])
            owners = np.append(np.arange(len(beliefs)), prior.log_pieces(samples)[:old].argmax(0) if frame else [])
            owners = owners.astype(int)

            linearise = partial(problem.linearise, frame=frame)
            peaks = climb(body, linearise, seeds, prior.means[owners], prior.information[owners], self.iterations)
            log_heights = log_heights[owners] - peaks.costs
            kept = self._survivors(problem, peaks, log_heights)
            owners, log_heights = owners[kept], log_heights[kept] - log_heights[kept[0]]
            beliefs = correct(
                body, beliefs[owners], prior.information[owners], peaks.states[kept], peaks.hessians[kept]
            )
            yield Modes(beliefs.states, log_heights, np.where(owners < old, owners, 0))

    def _survivors(self, problem: Problem, peaks: Peaks, log_heights: Floats) -> Ints:
        """The highest distinct peaks, in order."""
        steps = problem.body.difference(peaks.states[None], peaks.states[:, None])
        covers = 0.5 * ((steps @ peaks.hessians) * steps).sum(-1) < self.same_within
        kept: list[int] = []
        for peak in np.argsort(-log_heights):
            if log_heights[peak] >= log_heights.max() - self.weakest and not covers[kept, peak].any():
                kept.append(peak)
        return np.array(kept[: self.modes])
