"""What solving a hand and solving the face have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Floats
from ...body.articulation import JOINTS, POSITION, ROTATION
from ...cameras.camera import Camera
from ...evidence.interface import Evidence
from ...evidence.priors.plain import Near
from ...filters.problem import Problem, Tracker
from ...progress import Report, ignore
from ...readings import Readings
from ...solvers.smoother import Estimate
from ..filtering import run_filter
from ..refinement import Refinement

BRIDGE = 0.3  # seconds: readings further apart than this have a gap between them
_FILTER_EVERY = 4  # frames; the refinement fills in those between
_GUIDE_SIGMAS = (1.0, 0.9)  # metres and radians, by which a part may differ from the body's own idea of it


@dataclass(frozen=True)
class Seen:
    """One part from each camera that saw it, over T frames.

    Attributes:
        readings: For each of the `cameras`, on those frames.
        height: The performer's, in metres.
        guide: (T, 6): the part's place and rotation vector as the body has them, if there is one.
        is_bridged: Whether these frames, though they have no reading, come soon after one.
    """

    times: Floats
    readings: Sequence[Readings]
    cameras: Sequence[Camera]
    height: float
    guide: Floats | None = None
    is_bridged: bool = False

    @property
    def presence(self) -> Floats:
        """(T,), in whichever view has the most."""
        return np.max([each.presence for each in self.readings], 0)

    def between(self, values: Floats) -> Floats:
        """`values` (T, ...) of the frames that have a reading, carried over short gaps; 0 in long ones."""
        read = np.flatnonzero(self.presence)
        if not len(read):
            return 0 * values
        place = np.interp(self.times, self.times[read], np.arange(len(read)))
        before, after = read[np.floor(place).astype(int)], read[np.ceil(place).astype(int)]
        gaps = np.maximum(self.times[after], self.times) - np.minimum(self.times[before], self.times)
        blend = values[before].T + (place % 1) * (values[after] - values[before]).T
        return np.asarray(blend * (gaps <= BRIDGE)).T

    def confidence(self, sigmas: Sequence[Floats], doubtful: float) -> Floats:
        """(T,), from each view's `sigmas` (T,). It is a half where together they are `doubtful`."""
        precision = sum(each.presence / sigma**2 for each, sigma in zip(self.readings, sigmas, strict=True))
        return self.between(0.5 ** (1 / (precision * doubtful**2 + 1e-9)))

    def at_rest(self, rest: Floats, weights: Floats, confidence: Floats) -> Near:
        """A pull to the values `rest` (V,) with `weights` (V,) as `confidence` (T,) fails, and one to the `guide`."""
        targets, all_weights = np.zeros((2, len(self.times), JOINTS.start + len(rest)))
        unread = np.clip(1 - 3 * confidence, 0, 1) * (not self.is_bridged)
        targets[:, JOINTS], all_weights[:, JOINTS] = rest, np.outer(unread, weights)
        if self.guide is not None:
            targets[:, : JOINTS.start] = self.guide
            all_weights[:, POSITION], all_weights[:, ROTATION] = 1 / np.array(_GUIDE_SIGMAS)
        return Near(targets, all_weights)


def solve_part(
    problem: Problem,
    seen: Seen,
    tracker: Tracker[Any],
    priors: Sequence[Evidence[Any]],
    iterations: int,
    report: Report,
) -> Floats:
    """States (T, dof): the filter's best path through the frames that have readings, refined under the `priors`."""
    body, frames, read = problem.body, np.arange(problem.frames), np.flatnonzero(seen.presence)
    filtered = read[np.unique(read // _FILTER_EVERY, return_index=True)[1]]
    surest = int(np.argmax(seen.presence[filtered] > 0.9 * seen.presence.max()))
    path, _ = run_filter(tracker, problem.every(_FILTER_EVERY).along(filtered), ignore, surest)
    places = np.interp(frames, filtered, np.arange(len(filtered)))
    before, after = path[np.floor(places).astype(int)], path[np.ceil(places).astype(int)]
    start = Estimate(body.step(before, (places % 1)[:, None] * body.difference(after, before)), problem.shared)
    return Refinement([*problem.evidence, *priors], {}, iterations, seen.presence).run(start, report).states
