"""Views that a lifter reads: what it says of the pose, and of gravity, the floor and the bones' lengths."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...arrays import Floats
from ...body.skeleton import DEFAULT_HEIGHT, Skeleton
from ...cameras.camera import Camera
from ...cameras.lines import Background
from ...evidence.interface import BODY, Evidence, camera_key
from ...evidence.lifted import LiftedPixels, LiftedPose, LiftedTravel
from ...evidence.priors.straight_knees import StraightKnees
from ...learned.features import RATE, Attitude
from ...learned.lifter import Lifted
from ...progress import Report
from ...rotations import unit
from ...solvers.smoother import BlockPrior, Estimate
from ...take import Hypotheses, rate_of
from .. import weights
from ..block_priors import camera_prior, shape_prior
from ..confidence import limb_confidence
from ..filtering import shared_blocks
from ..ground.floor import apparent_height, on_the_floor
from ..ground.footing import Footing, standing_still
from ..ground.gravity import find_gravity
from ..refinement import WINDOW
from ..starts.lifted import likely_shape, states_of, world_markers
from .interface import Round, Source, Start, TakeEvidence

_SAME_SIDE = np.radians(15)
_ALL_ROUND = 1.5  # viewpoints from which they measure depth by themselves


@dataclass(frozen=True)
class Known:
    """What is certain before a solve."""

    height: float | None = None  # metres; calibrated cameras measure it, and otherwise it is DEFAULT_HEIGHT
    calibrated: bool = False  # the cameras are exact, and stay as they are
    lens_sigma: float | None = None  # of their log focal lengths, unless those are a mere guess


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
        return limb_confidence(estimate, self._views, hypotheses)


class LiftingSource(LiftedSource, ABC):
    """It levels the cameras, finds the floor, and proposes a state in every frame.

    Args:
        times: (T,), evenly spaced.
        seen_in: Which of all `view_count` views show the person.
        backgrounds: Of any of those.
    """

    def __init__(
        self,
        times: Floats,
        seen_in: Iterable[int],
        view_count: int,
        known: Known,
        backgrounds: Mapping[int, Background],
        weight: float = 1,
    ) -> None:
        super().__init__({}, [], rate_of(times), weight)
        self._times, self._view_count, self._known = times, view_count, known
        self._backgrounds = {view: backgrounds.get(view, Background.blank(times[0])) for view in seen_in}

    @abstractmethod
    def lift(self, view: int, camera: Camera, attitude: Attitude) -> Lifted: ...

    def start(self, start: Start) -> Start:
        known, height = self._known, self._known.height or DEFAULT_HEIGHT
        self._cameras = [start.problem.shared[camera_key(view)] for view in range(self._view_count)]
        if not known.calibrated:
            self._gravity = find_gravity(self._cameras, self._times, self._backgrounds, self.lift, known.lens_sigma)
            self._cameras = self._gravity.cameras
        self._lift_all()
        if not known.calibrated:
            self._cameras = on_the_floor(self._cameras, self._views, height)
        elif not known.height:
            height = apparent_height(self._cameras, self._views)
        self._likely = Skeleton(height, likely_shape(self._views.values()))
        problem = start.problem.sharing(shared_blocks(self._likely, self._cameras))
        return replace(start, problem=problem.proposing(self._proposals(height)))

    def _priors(self, round: Round) -> dict[str, BlockPrior]:
        """On the bones' lengths, and on the cameras until something is measured about an estimate."""
        root, distinct = np.sqrt(1 + min(int(np.count_nonzero(self.presence)), WINDOW) / RATE), self.viewpoints
        measured = self._known.calibrated and len(self._views) > 1
        priors = {BODY: shape_prior(self._likely, 0.03 if measured else 0.0005, weights.USUAL_SHAPE * distinct * root)}
        if round == Round.ROUGH and not self._known.calibrated:
            gravity = self._gravity
            sigmas = distinct / root * np.array([weights.TILT * gravity.sigma, weights.LENS * gravity.lens_sigma])
            for view in self._views:
                priors[camera_key(view)] = camera_prior(self._cameras[view], view == min(self._views), *sigmas)
        return priors

    def _lift_all(self) -> None:
        self._views = {view: self.lift(view, self._cameras[view], Attitude.LEVEL) for view in self._backgrounds}

    def _proposals(self, height: float) -> dict[int, Floats]:
        """For each frame with a detection, the state (1, dof) that its surest view gives."""
        views, frames = self._views, np.flatnonzero(self.seen)
        guesses = np.array([states_of(world_markers(each, self._cameras[v], height)) for v, each in views.items()])
        sigmas = np.array([each.point_sigmas.mean((1, 2)) / (each.presence + 1e-3) for each in views.values()])
        surest = guesses[sigmas.argmin(0)[frames], frames, None]
        return {0: surest[0]} | dict(zip(frames.tolist(), surest, strict=True))
