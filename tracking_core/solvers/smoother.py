"""Levenberg-Marquardt over a run of frames at once, and over the blocks that they share."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from ..arrays import Floats
from ..evidence.interface import BODY, Block, Derivatives, Evidence, Residuals, Shared
from ..parallel import in_parallel
from ..progress import Report, ignore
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

    def improve(self, estimate: Estimate, iterations: int, settled: float | None = None) -> Iterator[Estimate]:
        """Ever better estimates, until a step gains or promises less than `settled` a frame in log density.

        By default, the more `iterations` are allowed, the less that is.
        """
        enough = len(estimate.states) * (1 / iterations if settled is None else settled)
        cost, system = self.linearise(estimate)
        damping = _LEAST_DAMPING
        for remaining in reversed(range(iterations)):
            try:
                steps, shared_step, promised = system.solve(damping)
            except np.linalg.LinAlgError:
                damping *= 30
                continue
            trial, last = self._stepped(estimate, steps, shared_step), not remaining or promised < enough
            trial_cost, trial_system = (self.cost(trial), system) if last else self.linearise(trial)
            if trial_cost < cost:
                yield trial
                last |= cost - trial_cost < enough
                estimate, cost, system, damping = trial, trial_cost, trial_system, max(damping / 5, _LEAST_DAMPING)
            else:
                damping = max(10 * damping, 100)
            if last:
                return

    def solve(self, estimate: Estimate, iterations: int, progress: Report = ignore) -> Estimate:
        """The last estimate of `improve`."""
        for done, better in enumerate(self.improve(estimate, iterations), 1):
            estimate = better
            progress(done / iterations)
        return estimate

    def cost(self, estimate: Estimate) -> float:
        def chunk_cost(start: int) -> float:
            return sum(part.cost[:_CHUNK].sum() for part in self._residuals(estimate, start, Derivatives.NONE))

        evidence = sum(in_parallel(chunk_cost, range(0, len(estimate.states), _CHUNK)))
        return float(evidence + sum(0.5 * error @ error for error in self._prior_errors(estimate).values()))

    def linearise(self, estimate: Estimate) -> tuple[float, BorderedBand]:
        (count, dof), columns = estimate.states.shape, self._columns()
        sizes = dof, self._span, _size(columns)

        def chunk_system(start: int) -> tuple[int, float, BorderedBand]:
            chunk = BorderedBand(min(_CHUNK + self._span - 1, count - start), *sizes)
            parts = self._residuals(estimate, start, Derivatives.ALL if columns else Derivatives.POSE)
            for _, alike in groupby(sorted(parts, key=_extent), _extent):
                chunk.add_residuals(_stacked(list(alike), columns))
            return start, sum(part.cost[:_CHUNK].sum() for part in parts), chunk

        cost, system = 0.0, BorderedBand(count, *sizes)
        for start, chunk_cost, chunk in in_parallel(chunk_system, range(0, count, _CHUNK)):
            cost += chunk_cost
            system.add(start, chunk)
        for key, error in self._prior_errors(estimate).items():
            rows, block = np.column_stack([self.priors[key].root, error]), np.r_[columns[key], -1]
            cost += float(0.5 * error @ error)
            system.corner[np.ix_(block, block)] += rows.T @ rows
        system.hold(self.held)
        return cost, system

    @property
    def _span(self) -> int:
        return max(evidence.span for evidence in self.evidence)

    def _residuals(self, estimate: Estimate, start: int, derivatives: Derivatives) -> list[Residuals]:
        """Those of the chunk that begins at the state `start`. Rows past _CHUNK belong to the next chunk."""
        states = estimate.states[start : start + _CHUNK + self._span - 1]
        posed, frames = estimate.shared[BODY].pose(states), self.first + start + np.arange(len(states))
        fitting = [evidence for evidence in self.evidence if evidence.span <= len(states)]
        return [evidence.residuals(posed, frames, estimate.shared, derivatives) for evidence in fitting]

    def _columns(self) -> dict[str, slice]:
        columns, used = {}, 0
        for key, prior in self.priors.items():
            columns[key] = slice(used, used := used + prior.root.shape[1])
        return columns

    def _prior_errors(self, estimate: Estimate) -> dict[str, Floats]:
        return {key: prior.root @ estimate.shared[key].offset_from(prior.mean) for key, prior in self.priors.items()}

    def _stepped(self, estimate: Estimate, steps: Floats, shared_step: Floats) -> Estimate:
        moved = {key: estimate.shared[key].stepped(shared_step[block]) for key, block in self._columns().items()}
        return Estimate(estimate.shared[BODY].step(estimate.states, steps), {**estimate.shared, **moved})


def _size(columns: Mapping[str, slice]) -> int:
    return max((block.stop for block in columns.values()), default=0)


def _extent(part: Residuals) -> tuple[int, int]:
    """How many of a chunk's frames have these residuals, and how many derivatives by poses each has."""
    return min(len(part.values), _CHUNK), 0 if part.by_pose is None else part.by_pose.shape[2]


def _stacked(parts: Sequence[Residuals], columns: Mapping[str, slice]) -> Floats:
    """The rows of `parts` of one extent, as `BorderedBand.add_residuals` takes them. One product is the quickest."""
    (count, width), ends = _extent(parts[0]), np.cumsum([0, *(part.values.shape[1] for part in parts)])
    stack = np.empty((count, ends[-1], width + _size(columns) + 1), np.float32)
    for part, (low, high) in zip(parts, pairwise(ends), strict=True):
        rows = stack[:, low:high]
        if part.by_pose is not None:
            rows[..., :width] = part.by_pose[:_CHUNK]
        for key, block in columns.items():
            rows[..., width:][..., block] = part.by_shared[key][:_CHUNK] if key in part.by_shared else 0
        rows[..., -1] = part.values[:_CHUNK]
    return stack
