"""The whole-take pass: poses, bone lengths, lens, gravity and floor, solved together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.ndimage import find_objects, label

from ..arrays import Bools, Floats
from ..evidence.interface import Evidence
from ..progress import Report
from ..solvers.smoother import BlockPrior, Estimate, Smoother

WINDOW = 1500  # frames solved at once, which bounds the memory
_LOOK_AHEAD = 45  # frames at a window's end that the next one solves again
_JOINT = 2  # frames that carry a pose and its velocity across a window's edge


@dataclass(frozen=True)
class Refinement:
    evidence: Sequence[Evidence[Any]]
    priors: Mapping[str, BlockPrior]  # of the shared blocks that may change
    iterations: int
    presence: Floats  # (T,): a long take settles its shared blocks on the window with the most

    def run(self, estimate: Estimate, progress: Report, free: Bools | None = None) -> Estimate:
        """Refine the frames that are `free` (T,), or else all of them."""
        count, states, shared = len(estimate.states), estimate.states.copy(), estimate.shared
        if free is None and count <= WINDOW:
            return Smoother(self.evidence, self.priors).solve(estimate, self.iterations, progress)
        if self.priors:
            first = int(np.convolve(self.presence, np.ones(WINDOW), "valid").argmax())
            part = Estimate(states[first : first + WINDOW], shared)
            shared = Smoother(self.evidence, self.priors, first).solve(part, self.iterations).shared
        free = np.ones(count, bool) if free is None else free
        for frames, held in windows(free):
            smoother = Smoother(self.evidence, first=frames.start, held=held)
            states[frames] = smoother.solve(Estimate(states[frames], shared), self.iterations).states
            progress(frames.stop / count)
        return Estimate(np.where(free[:, None], states, estimate.states), shared)


def windows(free: Bools) -> Iterator[tuple[slice, list[int]]]:
    """Overlapping windows that cover the frames that are `free` (T,), to be solved in turn.

    Each comes with the places in it that must be held, as they join it to frames that are done or are to stay.
    """
    for (run,) in find_objects(label(free)[0]):
        start, stop = max(run.start - _JOINT, 0), min(run.stop + _JOINT, len(free))
        for first in range(start, max(stop - _LOOK_AHEAD, start + 1), WINDOW - _LOOK_AHEAD):
            frames = range(first, min(first + WINDOW, stop))
            moving = range(run.start if first == start else first + _JOINT, run.stop)
            yield slice(frames.start, frames.stop), [frame - first for frame in frames if frame not in moving]
