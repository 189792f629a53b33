"""The one solve: from a list of sources to the states of any body."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Floats
from ..evidence.interface import BODY
from ..filters.problem import Problem
from ..progress import Report, ignore, part_of
from ..solvers.smoother import Estimate
from ..take import Hypotheses
from .filtering import TRACKERS, run_filter
from .presets import Search
from .refinement import Refinement
from .sources.interface import Round, Source, Start, TakeEvidence


@dataclass(frozen=True)
class Solution:
    estimate: Estimate
    hypotheses: Hypotheses  # about the estimate's states


def solve(
    problem: Problem,
    sources: Sequence[Source],
    search: Search,
    progress: Report = ignore,
    rounds: Sequence[Round] = tuple(Round),
) -> Solution:
    """Start, filter and refine. The `problem` gives the body, its dynamics and the cameras, as far as they are known.

    With no `rounds`, the result is the filter's best path.
    """
    start = Start(problem)
    for source in sources:
        start = source.start(start)
        start = replace(start, problem=start.problem.weighing(source.frame_evidence()))

    path, hypotheses = _filtered(start, search, part_of(progress, 0, 2))
    estimate = Estimate(path, start.problem.shared)
    for source in sources:
        estimate = source.filtered(estimate)

    estimate = _refined(estimate, sources, rounds, start.free, part_of(progress, 1, 2))
    return Solution(estimate, hypotheses.about(estimate.shared[BODY], estimate.states))


def presence_of(sources: Sequence[Source], count: int) -> Floats:
    """(T,): 1 where any of the sources has a reading."""
    return np.max([np.broadcast_to(source.presence, count) for source in sources], 0)


def _filtered(start: Start, search: Search, progress: Report) -> tuple[Floats, Hypotheses]:
    if start.path is not None:
        return start.path, Hypotheses(start.path[:, None], np.zeros((len(start.path), 1)))
    tracker = TRACKERS[search.tracker](search.modes)
    if start.reseed and search.modes > 1:  # One mode has no room for a guess beside its belief.
        tracker = start.reseed(tracker)
    # Kalman's filter cannot recover from the wrong turn that a long step may give it.
    stride = 1 if search.tracker == "kalman" else start.stride
    return run_filter(tracker, start.problem, progress, start.frame, stride)


def _refined(
    estimate: Estimate, sources: Sequence[Source], rounds: Sequence[Round], free: Bools | None, progress: Report
) -> Estimate:
    known, presence = [TakeEvidence([])] * len(sources), presence_of(sources, len(estimate.states))
    for index, round in enumerate(rounds):
        report = part_of(progress, index, len(rounds))
        news = [source.take_evidence(estimate, round, part_of(report, 0, 2)) for source in sources]
        known = [new or old for new, old in zip(news, known, strict=True)]
        if iterations := max((new.iterations for new in news if new), default=0):
            evidence = [piece for each in known for piece in each.evidence]
            priors = {key: prior for each in known for key, prior in each.priors.items()}
            estimate = Refinement(evidence, priors, iterations, presence).run(estimate, part_of(report, 1, 2), free)
    return estimate
