"""The whole-take pass: poses, bone lengths, lens, gravity and floor, solved together."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats
from ..body.anatomy import LENGTHS
from ..body.skeleton import Skeleton
from ..cameras.camera import Camera
from ..evidence.interface import Evidence
from ..solvers.smoother import BlockPrior, Estimate, Smoother

WINDOW = 1500  # frames solved at once, which bounds the memory
_LOOK_AHEAD = 45  # frames at a window's end that the next one solves again
_JOINT = 2  # frames that carry a pose and its velocity across a window's edge

_LENGTH_SPREADS = {"neck": 0.05, "shoulders": 0.07, "upper_arm": 0.05, "forearm": 0.05, "pelvis": 0.04, "foot": 0.025}
_STATURE = {"trunk": 0.31, "neck": 0.05, "thigh": 0.24, "shin": 0.24}  # each length's share of the height
_FIXED = 1e-4


def shape_prior(skeleton: Skeleton, stature_spread: float, insistence: float) -> BlockPrior:
    """Usual proportions, whose sum is the height to within the fraction `stature_spread`.

    A detector errs alike in every frame of one person, so a longer take needs more `insistence`, not less.
    """
    lengths = np.diag([insistence / _LENGTH_SPREADS.get(name, 0.03) for name in LENGTHS])
    stature = np.array([_STATURE.get(name, 0) for name in LENGTHS]) / stature_spread
    return BlockPrior(Skeleton(skeleton.height), np.vstack([lengths, stature]))


def camera_prior(camera: Camera, anchored: bool, lens_spread: float) -> BlockPrior:
    """A loose hold on the camera. One must be `anchored`, as nothing tells where on the floor the scene is."""
    across = _FIXED if anchored else 1.0
    return BlockPrior(camera, np.diag(1 / np.array([0.5, 0.5, across, across, across, 2.0, lens_spread])))


@dataclass(frozen=True)
class Refinement:
    evidence: Sequence[Evidence[Any]]
    priors: Mapping[str, BlockPrior]  # of the shared blocks that may change
    iterations: int
    worth: Floats  # (T,): a long take settles its shared blocks on the window with the most

    def run(self, estimate: Estimate, progress: Callable[[float], None]) -> Estimate:
        """Refine all T frames, telling `progress` the share that is done."""
        count, states, shared = len(estimate.states), estimate.states.copy(), estimate.shared
        if count <= WINDOW:
            return Smoother(self.evidence, self.priors).solve(estimate, self.iterations, progress)
        if self.priors:
            first = int(np.convolve(self.worth, np.ones(WINDOW), "valid").argmax())
            part = Estimate(states[first : first + WINDOW], shared)
            shared = (
                Smoother(self.evidence, self.priors, first).solve(part, self.iterations, lambda _: progress(0)).shared
            )
        for frames, held in windows(slice(0, count), count):
            smoother = Smoother(self.evidence, first=frames.start, held=held)
            for better in smoother.improve(Estimate(states[frames], shared), self.iterations):
                states[frames] = better.states
                progress(frames.start / count)
        return Estimate(states, shared)


def windows(run: slice, count: int) -> Iterator[tuple[slice, list[int]]]:
    """Overlapping windows that cover a `run` of a take's `count` frames, to be solved in turn.

    Each comes with the places in it that must be held, as they join it to frames that are done or are to stay.
    """
    start, stop = max(run.start - _JOINT, 0), min(run.stop + _JOINT, count)
    for first in range(start, max(stop - _LOOK_AHEAD, start + 1), WINDOW - _LOOK_AHEAD):
        frames = range(first, min(first + WINDOW, stop))
        free = range(run.start if first == start else first + _JOINT, run.stop)
        yield slice(frames.start, frames.stop), [frame - first for frame in frames if frame not in free]
