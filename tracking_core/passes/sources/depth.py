"""One depth camera's points and outlines, with keypoints or without."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...arrays import Floats
from ...body.metaballs import PHYSIQUE
from ...body.skeleton import Skeleton
from ...corrections import Feel
from ...evidence.depth import DepthPoints, FreeSpace
from ...evidence.interface import BODY, Evidence
from ...evidence.priors.posture import Posture
from ...evidence.silhouette import Containment, TangentRays
from ...learned.outlines import OutlineLifter
from ...progress import Report
from ...sensing.depth_view import DepthView
from ...solvers.smoother import Estimate
from .. import weights
from ..block_priors import physique_prior, shape_prior
from ..refinement import WINDOW
from ..starts.depth import (
    of_default_height,
    placed_on_points,
    start_in_depth,
    states_by_outline,
    turned_every_way,
    with_measured_height,
)
from ..starts.search import Reseeding
from .interface import Round, Start, TakeEvidence
from .unguided import UnguidedSource

# Points and rays a frame.
_IN_FILTER, _IN_ROUND = (250, 64), {Round.ROUGH: (500, 100), Round.FINE: (4000, 400)}
_AGILITY = 2.0  # Depth tells crossing limbs apart by itself, so the prediction can be loose and keep up with hands.


class DepthSource(UnguidedSource):
    """`iterations` are those on a few points, and then on all. Without a `height`, it measures one.

    With a `lifter`, the silhouettes propose states, as keypoints otherwise do.
    """

    def __init__(
        self,
        view: DepthView,
        poses: Floats,
        rate: float,
        feel: Feel,
        height: float | None,
        with_outlines: bool,
        iterations: tuple[int, int],
        lifter: OutlineLifter | None = None,
    ) -> None:
        super().__init__(view.clouds.rows >= 0, poses, view.has_floor, rate, feel)
        self._view, self._height, self._with_outlines = view, height, with_outlines
        self._lifter = lifter
        self._iterations = dict(zip(_IN_ROUND, iterations, strict=True))

    def start(self, start: Start) -> Start:
        """From the most upright frame. What earlier sources proposed is moved onto the points."""
        view, given = self._view, start.problem
        dynamics = replace(given.dynamics, acceleration=_AGILITY * given.dynamics.acceleration)
        body = Skeleton(self._height or view.rough_height())
        problem = replace(given, dynamics=dynamics).sharing({**given.shared, BODY: body})
        searched = problem.weighing(self.frame_evidence())
        hints = {frame: of_default_height(given.propose(frame), given.shared[BODY]) for frame in range(given.frames)}
        if self._lifter:
            hints = dict(enumerate(states_by_outline(view, searched, self._lifter)[:, None]))
        hints = {frame: states for frame, states in hints.items() if len(states) and self.seen[frame]}
        shared, first = start_in_depth(view, searched, self._poses, hints.get(view.most_upright), not self._height)
        proposals = {frame: placed_on_points(view, states, shared, frame) for frame, states in hints.items()}

        def restart(frame: int) -> Floats:
            seeds = turned_every_way(self._poses[:30])
            return placed_on_points(view, seeds, shared, frame) if self.seen[frame] else seeds[:0]

        problem = problem.sharing(shared).proposing(proposals | {view.most_upright: first})
        return Start(problem, view.most_upright, reseed=partial(Reseeding, poses=self._poses, restart=restart))

    def frame_evidence(self) -> list[Evidence[Any]]:
        return [*self._evidence(*_IN_FILTER), *super().frame_evidence()]

    def filtered(self, estimate: Estimate) -> Estimate:
        if self._height:
            return estimate
        first = max(0, self._view.most_upright - 30)
        upright = Estimate(estimate.states[first : first + 60], estimate.shared)
        evidence = [*self.frame_evidence(), Posture(weights.POSTURE_IN_FILTER)]
        return Estimate(estimate.states, with_measured_height(evidence, upright, first).shared)

    def take_evidence(self, estimate: Estimate, round: Round, progress: Report) -> TakeEvidence | None:
        if round not in _IN_ROUND:
            return None
        root = np.sqrt(min(self.seen.sum(), WINDOW))
        priors = {
            BODY: shape_prior(
                Skeleton(estimate.shared[BODY].height), 0.001 if self._height else 0.01, weights.USUAL_LENGTHS * root
            ),
            PHYSIQUE: physique_prior(weights.USUAL_WIDTHS * root),
        }
        return TakeEvidence([*self.take_priors(), *self._evidence(*_IN_ROUND[round])], self._iterations[round], priors)

    def _evidence(self, points: int, rays: int) -> list[Evidence[Any]]:
        clouds, silhouettes = self._view.clouds, self._view.silhouettes
        evidence: list[Evidence[Any]] = [
            DepthPoints(0, clouds, weights.DEPTH_POINTS, points),
            FreeSpace(0, clouds, 0.015),
        ]
        if self._with_outlines:
            evidence += [TangentRays(0, silhouettes, weights.DEPTH_OUTLINES, rays), Containment(0, silhouettes, 0.01)]
        return evidence
