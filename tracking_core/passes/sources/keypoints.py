"""A detector's keypoints in any number of views, read through the lifter."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...arrays import Bools, Floats
from ...cameras.camera import Camera
from ...cameras.lines import Background
from ...errors import InputError
from ...evidence.interface import BODY, Evidence
from ...evidence.keypoints import KeypointEvidence
from ...evidence.lifted import LiftedPose
from ...learned.features import Attitude
from ...learned.lifter import Lifted, Lifter
from ...observations import Keypoints
from ...progress import Report
from ...solvers.smoother import Estimate
from .. import weights
from .interface import Round, Start, TakeEvidence
from .lifted import Known, LiftingSource

_FEWEST_FRAMES = 3


class KeypointSource(LiftingSource):
    """It also mends left and right, by the filter's path."""

    def __init__(
        self,
        times: Floats,
        keypoints: Sequence[Keypoints | None],
        lifter: Lifter,
        known: Known,
        filter_every: int,
        iterations: int,
        weight: float = 1,
        backgrounds: Mapping[int, Background] | None = None,
    ) -> None:
        """For the evenly spaced `times` (T,), from keypoints or None for each view, and any views' backgrounds.

        Raises:
            InputError: If the person is hardly seen.
        """
        given = {view: each.at(times) for view, each in enumerate(keypoints) if each and each.found.any()}
        self.keypoints = {view: each for view, each in given.items() if each.found.sum() >= _FEWEST_FRAMES}
        if not self.keypoints:
            raise InputError(f"nobody is seen for {_FEWEST_FRAMES} frames or more")
        super().__init__(times, self.keypoints, len(keypoints), known, backgrounds or {}, weight)
        self._lifter, self._filter_every, self._iterations = lifter, filter_every, iterations

    @property
    def seen(self) -> Bools:
        return np.any([each.found for each in self.keypoints.values()], 0)

    def lift(self, view: int, camera: Camera, attitude: Attitude) -> Lifted:
        return self._lifter(self.keypoints[view], camera, attitude)

    def start(self, start: Start) -> Start:
        return replace(super().start(start), stride=self._filter_every)

    def frame_evidence(self) -> list[Evidence[Any]]:
        weight = weights.LIFTED_POSE_IN_FILTER / np.sqrt(len(self._views))
        return [*self._readings(), *(LiftedPose(view, lifted, weight) for view, lifted in self._views.items())]

    def filtered(self, estimate: Estimate) -> Estimate:
        posed = estimate.shared[BODY].pose(estimate.states)
        self.keypoints = {each.view: each.relabelled(posed, estimate.shared) for each in self._readings()}
        self._lift_all()
        return estimate

    def take_evidence(self, estimate: Estimate, round: Round, progress: Report) -> TakeEvidence:
        evidence = super().take_evidence(estimate, round, progress).evidence
        return TakeEvidence(evidence, self._iterations * (round == Round.ROUGH), self._priors(round))

    def _readings(self) -> list[KeypointEvidence]:
        return [KeypointEvidence(view, each, self._views[view].scales) for view, each in self.keypoints.items()]
