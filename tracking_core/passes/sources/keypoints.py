"""A detector's keypoints in any number of views, read through the lifter."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...arrays import Bools, Floats
from ...body.skeleton import DEFAULT_HEIGHT, Skeleton
from ...cameras.camera import Camera
from ...errors import InputError
from ...evidence.interface import BODY, Evidence, camera_key
from ...evidence.keypoints import KeypointEvidence
from ...evidence.lifted import LiftedPixels, LiftedPose, LiftedTravel, LiftedUp
from ...evidence.priors.straight_knees import StraightKnees
from ...learned.features import RATE
from ...learned.lifter import Lifted, Lifter
from ...observations import Keypoints
from ...progress import Report
from ...rotations import unit
from ...solvers.smoother import Estimate
from ...take import Hypotheses, rate_of
from .. import weights
from ..block_priors import camera_prior, shape_prior
from ..confidence import limb_confidence
from ..filtering import shared_blocks
from ..ground.floor import apparent_height, levelled
from ..ground.footing import Footing, standing_still
from ..refinement import WINDOW
from ..starts.lifted import states_of, world_markers
from .interface import Round, Source, Start, TakeEvidence

_FEWEST_FRAMES = 3
_SAME_SIDE = np.radians(15)
_ALL_ROUND = 1.5  # viewpoints from which they measure depth by themselves


@dataclass(frozen=True)
class Known:
    """What is certain before a solve."""

    height: float | None = None  # metres; calibrated cameras measure it, and otherwise it is DEFAULT_HEIGHT
    calibrated: bool = False  # the cameras are exact, and stay as they are
    lens: bool = False  # their lenses are exact, but not their poses


class LiftedSource(Source):
    """Views that are lifted already, with their cameras. `weight` scales all that the lifter says."""

    def __init__(self, views: Mapping[int, Lifted], cameras: Sequence[Camera], rate: float, weight: float = 1) -> None:
        self._views, self._cameras, self._rate, self._weight = views, cameras, rate, weight
        self._footing: Footing | None = None

    @property
    def presence(self) -> Floats:  # type: ignore[override]
        return np.max([lifted.presence for lifted in self._views.values()], 0)

    @property
    def viewpoints(self) -> float:  # type: ignore[override]
        """Cameras that see a person from one side err alike, and count as one."""
        frames = np.arange(len(self.presence))
        gazes = [each.presence @ each.gaze_rotations(self._cameras[v], frames)[:, 2] for v, each in self._views.items()]
        cosines = unit(np.array(gazes)) @ unit(np.array(gazes)).T
        return float((1 / np.exp((cosines - 1) / _SAME_SIDE**2).sum(1)).sum())

    def take_evidence(self, estimate: Estimate, round: Round, progress: Report) -> TakeEvidence:
        evidence: list[Evidence[Any]] = []
        distinct = self.viewpoints
        across = self._weight * np.sqrt(distinct / len(self._views))
        along = across / distinct  # Several viewpoints measure depth; their guesses of it count for less.
        for view, lifted in self._views.items():
            evidence.append(LiftedPixels(view, lifted, weights.LIFTED_PIXELS * across))
            evidence.append(LiftedPose(view, lifted, weights.LIFTED_POSE * along))
            evidence.append(LiftedTravel(view, lifted, weights.LIFTED_TRAVEL * along))
        if distinct < _ALL_ROUND:
            evidence.append(StraightKnees(standing_still(self._views[min(self._views)])))
        return TakeEvidence(evidence)

    def footing(self, estimate: Estimate) -> Footing:
        self._footing = self._footing or Footing.of(
            self._views, self._cameras, self._rate, estimate.shared[BODY].height
        )
        return self._footing

    def confidence(self, estimate: Estimate, hypotheses: Hypotheses) -> Floats:
        return limb_confidence(estimate.shared[BODY], self._views.values(), hypotheses)


class KeypointSource(LiftedSource):
    """It levels the cameras, proposes a state in every frame, and mends left and right by the filter's path."""

    def __init__(
        self,
        times: Floats,
        keypoints: Sequence[Keypoints | None],
        lifter: Lifter,
        known: Known,
        filter_every: int,
        iterations: int,
        weight: float = 1,
    ) -> None:
        """For the evenly spaced `times` (T,), from keypoints or None for each view.

        Raises:
            InputError: If the person is hardly seen.
        """
        super().__init__({}, [], rate_of(times), weight)
        given = {view: each.at(times) for view, each in enumerate(keypoints) if each and each.found.any()}
        self.keypoints = {view: each for view, each in given.items() if each.found.sum() >= _FEWEST_FRAMES}
        if not self.keypoints:
            raise InputError(f"nobody is seen for {_FEWEST_FRAMES} frames or more")
        self._lifter, self._known, self._filter_every, self._iterations = lifter, known, filter_every, iterations
        self._view_count = len(keypoints)

    @property
    def seen(self) -> Bools:
        return np.any([each.found for each in self.keypoints.values()], 0)

    def start(self, start: Start) -> Start:
        self._cameras = [start.problem.shared[camera_key(view)] for view in range(self._view_count)]
        height = self._known.height or DEFAULT_HEIGHT
        if not self._known.calibrated:
            for _ in range(2):  # The lifter does better once the camera's roll is known.
                self._unlevelled = self._lifted(level=False)
                self._cameras = levelled(self._cameras, self._unlevelled, height)
        elif not self._known.height:
            height = apparent_height(self._cameras, self._lifted(level=False))
        self._views = self._lifted(level=True)
        problem = start.problem.sharing(shared_blocks(Skeleton(height), self._cameras))
        return replace(start, problem=problem.proposing(self._proposals(height)), stride=self._filter_every)

    def frame_evidence(self) -> list[Evidence[Any]]:
        weight = weights.LIFTED_POSE_IN_FILTER / np.sqrt(len(self._views))
        return [*self._readings(), *(LiftedPose(view, lifted, weight) for view, lifted in self._views.items())]

    def filtered(self, estimate: Estimate) -> Estimate:
        posed = estimate.shared[BODY].pose(estimate.states)
        self.keypoints = {each.view: each.relabelled(posed, estimate.shared) for each in self._readings()}
        self._views = self._lifted(level=True)
        return estimate

    def take_evidence(self, estimate: Estimate, round: Round, progress: Report) -> TakeEvidence:
        evidence = list(super().take_evidence(estimate, round, progress).evidence)
        seconds = min(int(np.count_nonzero(self.presence)), WINDOW) / RATE
        distinct, measured = self.viewpoints, self._known.calibrated and len(self._views) > 1
        weight = weights.USUAL_SHAPE * distinct * np.sqrt(1 + seconds)
        priors = {BODY: shape_prior(estimate.shared[BODY], 0.03 if measured else 0.0005, weight)}
        if round != Round.ROUGH:  # What is measured about an estimate holds the cameras.
            return TakeEvidence(evidence, 0, priors)
        if not self._known.calibrated:
            lens_sigma = 1e-4 if self._known.lens else weights.USUAL_LENS * distinct / np.sqrt(1 + seconds)
            for view, lifted in self._unlevelled.items():
                evidence.append(LiftedUp(view, lifted, weights.LIFTED_UP))
                priors[camera_key(view)] = camera_prior(self._cameras[view], view == min(self._views), lens_sigma)
        return TakeEvidence(evidence, self._iterations, priors)

    def _lifted(self, level: bool) -> dict[int, Lifted]:
        return {view: self._lifter(each, self._cameras[view], level) for view, each in self.keypoints.items()}

    def _readings(self) -> list[KeypointEvidence]:
        return [KeypointEvidence(view, each, self._views[view].scales) for view, each in self.keypoints.items()]

    def _proposals(self, height: float) -> dict[int, Floats]:
        """For each frame with a detection, the state (1, dof) that its surest view gives."""
        views, frames = self._views, np.flatnonzero(self.seen)
        guesses = np.array([states_of(world_markers(each, self._cameras[v], height)) for v, each in views.items()])
        sigmas = np.array([each.point_sigmas.mean((1, 2)) / (each.presence + 1e-3) for each in views.values()])
        surest = guesses[sigmas.argmin(0)[frames], frames, None]
        return {0: surest[0]} | dict(zip(frames.tolist(), surest, strict=True))
