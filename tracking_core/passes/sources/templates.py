"""Tracking with no detector: the figure's silhouettes, read through their lifter, and a template on the body."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...arrays import Bools, Floats
from ...body.articulation import ROTATION
from ...body.metaballs import PHYSIQUE
from ...cameras.camera import Camera
from ...cameras.lines import Background
from ...evidence.interface import BODY, Evidence, camera_key
from ...evidence.lifted import LiftedPixels, LiftedPose
from ...evidence.priors.solid import Solid
from ...evidence.silhouette import Containment, TangentRays
from ...evidence.skin import Tolerance, soft_body
from ...evidence.template import Registration
from ...filters.problem import Problem
from ...learned.features import Attitude
from ...learned.lifter import Lifted
from ...learned.outlines import UNWARPED, Blobs, OutlineLifter
from ...progress import Report
from ...rotations import to_matrix
from ...sensing.pictures import Pictures
from ...sides import mirrored_states
from ...solvers.smoother import Estimate
from ...templates.character import Character, height_of
from ...templates.samples import Template
from .. import weights
from ..block_priors import physique_prior
from ..refinement import WINDOW
from ..starts.facing import either_way, judged, likeliest_facing
from ..starts.search import Reseeding
from ..starts.stylised import on_skeleton, warp_for
from ..starts.templates import MaskedView, posed_as, with_widths
from .interface import Round, Start, TakeEvidence
from .lifted import Known, LiftingSource

_RAYS = 80  # of each outline
_COARSE = 1.2  # the blur of the pictures that the filter sees, in their pixels
_JUDGED, _CERTAIN = 120.0, 1e3  # log odds of a facing: for each unit of a template's mean misfit, and from the user


class TemplateSource(LiftingSource):
    """A `character`'s template is used if it has one. Otherwise a `pose` gives the figure's colours.

    Args:
        poses: (K, dof), everyday poses of the default skeleton.
        pose: A frame, and the bones' heads (J, 3) in the camera's axes there, NaN for those not given.
    """

    def __init__(
        self,
        times: Floats,
        view: MaskedView,
        lifter: OutlineLifter,
        character: Character | None,
        poses: Floats,
        pose: tuple[int, Floats] | None,
        known: Known,
        background: Background,
        iterations: int,
    ) -> None:
        self._character, self._template = character, character and character.template
        height = character.skeleton.height if character else height_of(pose[1]) if pose else known.height
        weight = weights.CHARACTER_LIFTER if character else weights.PERSON_LIFTER
        super().__init__(times, [0], 1, replace(known, height=height), {0: background}, weight)
        self._view, self._lifter, self._pose, self._iterations = view, lifter, pose, iterations
        self._poses = np.concatenate([poses, mirrored_states(poses)])
        self._blobs = Blobs.of(view.silhouettes, view.camera.size)
        self._facing: Floats = np.zeros(len(times))
        self._warp = warp_for(character.skeleton, character.physique) if character else UNWARPED
        self._coarse = view.pictures.blurred(_COARSE)
        sigma = weights.CHARACTER_OUTLINE if character else weights.PERSON_OUTLINE
        self._outlines: list[Evidence[Any]] = [
            TangentRays(0, view.silhouettes, Tolerance(sigma, 0.025), _RAYS),
            Containment(0, view.silhouettes, 1.25 * sigma),
        ]

    @property
    def seen(self) -> Bools:
        return self._blobs.found

    def lift(self, view: int, camera: Camera, attitude: Attitude) -> Lifted:
        lifted = self._facing_so(camera, max(attitude, Attitude.UPRIGHT), self._facing)
        # A silhouette cannot tell that the camera is on its side.
        return replace(lifted, turn=0 * lifted.turn) if attitude == Attitude.ANY else lifted

    def _facing_so(self, camera: Camera, attitude: Attitude, facing: Floats) -> Lifted:
        lifted = self._lifter(self._view.silhouettes, self._blobs, facing, camera, attitude, self._warp)
        if self._character:
            lifted = on_skeleton(lifted, camera, self._character.skeleton)
        # Across the line of sight, the pictures know better.
        across = 4 if self._character else 2
        sigmas = lifted.point_sigmas * [across, across, 1]
        return replace(lifted, pixel_sigmas=lifted.pixel_sigmas * across, point_sigmas=sigmas)

    def start(self, start: Start) -> Start:
        problem, frame, first = super().start(start).problem, 0, None
        if self._character:
            self._likely = self._character.skeleton
            problem = problem.sharing({**problem.shared, BODY: self._likely, PHYSIQUE: self._character.physique})
        if self._pose:
            frame, first = self._pose[0], self._posed(problem, *self._pose)
            problem, self._likely = problem.sharing(first.shared), first.shared[BODY]
        self._face(problem, frame, first)
        proposals = self._proposals(self._likely.height) | ({frame: first.states} if first else {})
        reseed = partial(Reseeding, poses=self._poses) if self._template else None
        return Start(problem.proposing(proposals), frame, 1 if self._character else 2, reseed)

    def frame_evidence(self) -> list[Evidence[Any]]:
        view, weight = self._views[0], self._weight
        lifted: list[Evidence[Any]] = [LiftedPixels(0, view, weight), LiftedPose(0, view, weight)]
        return [*lifted, Solid(weights.SOLID), *self._outlines, *self._registration(self._coarse)]

    def take_evidence(self, estimate: Estimate, round: Round, progress: Report) -> TakeEvidence:
        evidence = [*super().take_evidence(estimate, round, progress).evidence, *self._outlines]
        priors = self._priors(Round.FINE)  # The outlines hold the camera.
        if self._character or self._pose:
            priors = {}
        if not self._character:
            priors[PHYSIQUE] = physique_prior(weights.USUAL_WIDTHS * np.sqrt(min(self.seen.sum(), WINDOW)))
        pictures = self._view.pictures if round == Round.FINE else self._coarse
        return TakeEvidence(evidence + self._registration(pictures), self._iterations * (round != Round.STEREO), priors)

    def _posed(self, problem: Problem, frame: int, joints: Floats) -> Estimate:
        """The user's pose, from which a figure that has no template gets its build and its colours."""
        camera = self._cameras[0]
        joints = joints @ camera.rotations[0] + camera.positions[0]
        first = posed_as(joints, problem.shared, self._poses, own_lengths=not self._character)
        if not self._template:
            first = with_widths(first, frame, problem.weighing(self._outlines))
            self._paint(first, np.array([frame]))
        return first

    def _face(self, problem: Problem, frame: int, first: Estimate | None) -> None:
        """Settle which way the figure faces, by its template and by the user's pose, and lift it so."""
        untold, camera = self._views[0], self._cameras[0]

        odds: Floats = np.zeros(problem.frames)
        for judge in self._registration(self._coarse):

            def misfit(states: Floats, frame: int, judge: Registration = judge) -> Floats:
                return _JUDGED * judge.mean_misfit(problem.body.pose(states), np.full(2, frame), problem.shared)

            seeds = either_way(partial(self._facing_so, camera, Attitude.LEVEL), camera, self._likely.height, len(odds))
            odds = judged(problem.weighing([judge]), seeds, np.flatnonzero(self.seen), misfit)
        if first:
            gaze = untold.gaze_rotations(camera, np.array([frame]))[0, 2]
            odds[frame] = _CERTAIN * np.sign(gaze @ to_matrix(first.states[0, ROTATION])[:, 1])
        self._facing = likeliest_facing(untold, odds)
        self._lift_all()

    def _paint(self, estimate: Estimate, frames: np.ndarray) -> None:
        skeleton, camera = estimate.shared[BODY], estimate.shared[camera_key(0)]
        body = soft_body(skeleton.pose(estimate.states), estimate.shared)
        blank = Template.of_body(skeleton, estimate.shared[PHYSIQUE])
        self._template = blank.painted(body, camera, self._view.pictures, frames)

    def _registration(self, pictures: Pictures) -> list[Registration]:
        return [Registration(0, self._template, pictures, weights.TEMPLATE_SAMPLE)] if self._template else []
