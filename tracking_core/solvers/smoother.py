"""Levenberg-Marquardt over a run of frames at once, and over the blocks that they share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays import Floats
from ..evidence.interface import BODY, Block, Derivatives, Evidence, Residuals, Shared
from .banded import BorderedBand

_CHUNK = 64  # frames linearised together: few enough to stay in the processor's cache
_LEAST_DAMPING = 0.3


@dataclass(frozen=True)
class BlockPrior:
    """What is known of a shared block beforehand: `root @ block.offset_from(mean)` is standard normal."""

    mean: Block
    root: Floats  # (R, the block's size)


@dataclass(frozen=True)
class Estimate:
    states: Floats  # (T, D)
    shared: Shared  # holds the body model under BODY


@dataclass(frozen=True)
class Smoother:
    evidence: Sequence[Evidence[Any]]
    priors: Mapping[str, BlockPrior] = field(default_factory=dict)  # Blocks that have none stay fixed.
    first: int = 0  # the take's frame of the first state
    held: Sequence[int] = ()  # states that must not move, such as those that join on to the rest of the take

    def improve(self, estimate: Estimate, iterations: int, settled: float = 0.02) -> Iterator[Estimate]:
        """Ever better estimates, until a step gains less than `settled` a frame in log density."""
        cost, system = self.linearise(estimate)
        damping = _LEAST_DAMPING
        for remaining in reversed(range(iterations)):
            try:
                trial = self._stepped(estimate, *system.solve(damping))
            except np.linalg.LinAlgError:
                damping *= 30
                continue
            trial_cost, trial_system = self.linearise(trial) if remaining else (self.cost(trial), system)
            if not trial_cost < cost:
                damping = max(10 * damping, 100)
                continue
            gain, estimate, cost, system = cost - trial_cost, trial, trial_cost, trial_system
            damping = max(damping / 5, _LEAST_DAMPING)
            yield estimate
            if gain < settled * len(estimate.states):
                return

    def solve(
        self, estimate: Estimate, iterations: int, progress: Callable[[float], None] = lambda _: None
    ) -> Estimate:
        """The last estimate of `improve`."""
        for done, better in enumerate(self.improve(estimate, iterations), 1):
            estimate = better
            progress(done / iterations)
        return estimate

    def cost(self, estimate: Estimate) -> float:
        chunks = self._residuals(estimate, Derivatives.NONE)
        evidence = sum(part.cost[:_CHUNK].sum() for _, parts in chunks for part in parts)
        return float(evidence + sum(0.5 * error @ error for error in self._prior_errors(estimate).values()))

    def linearise(self, estimate: Estimate) -> tuple[float, BorderedBand]:
        (count, dof), columns = estimate.states.shape, self._columns()
        span = max(evidence.span for evidence in self.evidence)
        system = BorderedBand(count, dof, span, sum(len(block) for block in columns.values()))
        cost = 0.0
        for start, parts in self._residuals(estimate, Derivatives.ALL if columns else Derivatives.POSE):
            rows = np.zeros((min(_CHUNK + span - 1, count - start), dof, (span + 1) * dof), np.float32)
            for part in parts:
                cost += part.cost[:_CHUNK].sum()
                _accumulate(system, rows, start, part, columns)
            system.add_rows(start, rows)
        for key, error in self._prior_errors(estimate).items():
            root, block = self.priors[key].root, columns[key]
            cost += float(0.5 * error @ error)
            system.corner[np.ix_(block, block)] += root.T @ root
            system.shared_gradient[block] += root.T @ error
        system.band[list(self.held), :, 0] += 1e14
        return cost, system

    def _residuals(self, estimate: Estimate, derivatives: Derivatives) -> Iterator[tuple[int, list[Residuals]]]:
        """Each chunk's first state, and its residuals. Those past _CHUNK belong to the next chunk."""
        reach = max(evidence.span for evidence in self.evidence) - 1
        for start in range(0, len(estimate.states), _CHUNK):
            states = estimate.states[start : start + _CHUNK + reach]
            posed, frames = estimate.shared[BODY].pose(states), self.first + start + np.arange(len(states))
            fitting = [evidence for evidence in self.evidence if evidence.span <= len(states)]
            yield start, [evidence.residuals(posed, frames, estimate.shared, derivatives) for evidence in fitting]

    def _columns(self) -> dict[str, list[int]]:
        columns, used = {}, 0
        for key, prior in self.priors.items():
            columns[key] = list(range(used, used := used + prior.root.shape[1]))
        return columns

    def _prior_errors(self, estimate: Estimate) -> dict[str, Floats]:
        return {key: prior.root @ estimate.shared[key].offset_from(prior.mean) for key, prior in self.priors.items()}

    def _stepped(self, estimate: Estimate, steps: Floats, shared_step: Floats) -> Estimate:
        moved = {key: estimate.shared[key].stepped(shared_step[block]) for key, block in self._columns().items()}
        return Estimate(estimate.shared[BODY].step(estimate.states, steps), {**estimate.shared, **moved})


def _accumulate(system: BorderedBand, rows: Floats, start: int, part: Residuals, columns: dict[str, list[int]]) -> None:
    """Add one piece of evidence's JᵀJ and Jᵀr: the frames' own blocks to `rows`, the rest to `system`."""
    free = [key for key in part.by_shared if key in columns]
    used = [column for key in free for column in columns[key]]
    values = part.values[:_CHUNK, :, None]
    others = np.concatenate([*(part.by_shared[key][:_CHUNK] for key in free), values], -1, dtype=np.float32)
    flat = others.reshape(-1, len(used) + 1)
    corner = flat.T @ flat
    system.corner[np.ix_(used, used)] += corner[:-1, :-1]
    system.shared_gradient[used] += corner[:-1, -1]
    if part.by_pose is None:
        return
    by_pose, (count, dof) = part.by_pose[:_CHUNK].astype(np.float32, copy=False), (len(values), rows.shape[1])
    span = by_pose.shape[2] // dof
    for k in range(span):
        own = by_pose[:, :, k * dof : (k + 1) * dof].swapaxes(1, 2)
        rows[k : k + count, :, : (span - k) * dof] += own @ by_pose[:, :, k * dof :].copy()
        border, frames = own @ others, slice(start + k, start + k + count)
        system.border[frames, :, used] += border[..., :-1]
        system.gradient[frames] += border[..., -1]
