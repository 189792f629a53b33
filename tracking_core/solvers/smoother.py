"""Levenberg-Marquardt over a run of frames at once, and over the blocks that they share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from ..arrays import Floats
from ..evidence.interface import BODY, Block, Derivatives, Evidence, Residuals, Shared
from .banded import BorderedBand

ResultT = TypeVar("ResultT")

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
        def chunk_cost(start: int) -> float:
            return sum(part.cost[:_CHUNK].sum() for part in self._residuals(estimate, start, Derivatives.NONE))

        evidence = sum(_over_chunks(chunk_cost, len(estimate.states)))
        return float(evidence + sum(0.5 * error @ error for error in self._prior_errors(estimate).values()))

    def linearise(self, estimate: Estimate) -> tuple[float, BorderedBand]:
        (count, dof), columns = estimate.states.shape, self._columns()
        sizes = dof, self._span, sum(len(block) for block in columns.values())

        def chunk_system(start: int) -> tuple[int, float, BorderedBand]:
            chunk = BorderedBand(min(_CHUNK + self._span - 1, count - start), *sizes)
            rows = np.zeros((len(chunk.band), dof, (self._span + 1) * dof), np.float32)
            parts = self._residuals(estimate, start, Derivatives.ALL if columns else Derivatives.POSE)
            for part in parts:
                _accumulate(chunk, rows, part, columns)
            chunk.add_rows(rows)
            return start, sum(part.cost[:_CHUNK].sum() for part in parts), chunk

        cost, system = 0.0, BorderedBand(count, *sizes)
        for start, chunk_cost, chunk in _over_chunks(chunk_system, count):
            cost += chunk_cost
            system.add(start, chunk)
        for key, error in self._prior_errors(estimate).items():
            root, block = self.priors[key].root, columns[key]
            cost += float(0.5 * error @ error)
            system.corner[np.ix_(block, block)] += root.T @ root
            system.shared_gradient[block] += root.T @ error
        system.band[list(self.held), :, 0] += 1e14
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


def _over_chunks(work: Callable[[int], ResultT], count: int) -> Iterator[ResultT]:
    """`work` of each chunk's first state, in order. numpy releases the interpreter, so a second core helps."""
    with ThreadPoolExecutor(2) as pool:
        yield from pool.map(work, range(0, count, _CHUNK))


def _accumulate(system: BorderedBand, rows: Floats, part: Residuals, columns: dict[str, list[int]]) -> None:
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
        border, frames = own @ others, slice(k, k + count)
        system.border[frames, :, used] += border[..., :-1]
        system.gradient[frames] += border[..., -1]
