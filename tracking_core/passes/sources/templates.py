"""Tracking with no detector: a template on the body, and the figure's silhouettes."""

from functools import partial
from typing import Any

import numpy as np

from ...arrays import Floats
from ...body.articulation import POSITION
from ...body.metaballs import PHYSIQUE
from ...corrections import Feel
from ...evidence.interface import BODY, Evidence, camera_key
from ...evidence.priors.contacts import CONTACT_MARKERS
from ...evidence.silhouette import Containment, TangentRays
from ...evidence.skin import Tolerance, soft_body
from ...evidence.template import Registration
from ...progress import Report
from ...sensing.pictures import Pictures
from ...solvers.smoother import Estimate
from ...templates.character import Character
from ...templates.samples import Template
from .. import weights
from ..starts.search import Reseeding
from ..starts.templates import MaskedView, best_match, posed_as, with_widths
from .interface import Round, Start, TakeEvidence
from .unguided import UnguidedSource

_RAYS = 80  # of each outline
_COARSE = 1.2  # the blur of the pictures that the filter sees, in their pixels


class TemplateSource(UnguidedSource):
    """The `character`'s template is used if it has one. Otherwise the figure's colours are taken from the first pose.

    Args:
        pose: A frame, and the bones' heads (J, 3) in the world there, NaN for those not given.
    """

    def __init__(
        self,
        view: MaskedView,
        character: Character,
        poses: Floats,
        pose: tuple[int, Floats] | None,
        has_floor: bool,
        rate: float,
        feel: Feel,
        iterations: int,
    ) -> None:
        super().__init__(view.silhouettes.rows >= 0, poses, has_floor, rate, feel)
        self._view, self._character, self._pose, self._iterations = view, character, pose, iterations
        self._template, self._coarse = character.template, view.pictures.blurred(_COARSE)
        sigma = weights.CHARACTER_OUTLINE if character.template else weights.PERSON_OUTLINE
        self._outlines: list[Evidence[Any]] = [
            TangentRays(0, view.silhouettes, Tolerance(sigma, 0.025), _RAYS),
            Containment(0, view.silhouettes, 1.25 * sigma),
        ]

    def start(self, start: Start) -> Start:
        view, character = self._view, self._character
        shared = {**start.problem.shared, BODY: character.skeleton, PHYSIQUE: character.physique}
        searched = start.problem.sharing(shared).weighing(self.frame_evidence())
        if self._pose:
            frame, first = self._pose[0], posed_as(self._pose[1], shared, self._poses, not self._template)
        else:
            frame, first = best_match(view, character, searched, self._poses)
        if not self._template:
            first = with_widths(first, frame, searched)
            skeleton = first.shared[BODY]
            body = soft_body(skeleton.pose(first.states), first.shared)
            blank = Template.of_body(skeleton, first.shared[PHYSIQUE])
            self._template = blank.painted(body, view.camera, view.pictures, np.array([frame]))
        zoom = first.shared[BODY].height / character.skeleton.height

        def restart(lost: int) -> Floats:
            return character.matches(view.shapes[lost], view.camera, 16, zoom) if self.seen[lost] else self._poses[:0]

        problem = start.problem.sharing(first.shared).proposing({frame: first.states})
        return Start(problem, frame, reseed=partial(Reseeding, poses=self._poses, restart=restart))

    def frame_evidence(self) -> list[Evidence[Any]]:
        return [*self._outlines, *super().frame_evidence(), *self._registration(self._coarse)]

    def filtered(self, estimate: Estimate) -> Estimate:
        """With no floor given, the scene is raised so that the lowest contact is usually at Z = 0."""
        if self._has_floor:
            return estimate
        lowest = estimate.shared[BODY].pose(estimate.states[self.seen]).markers[:, CONTACT_MARKERS, 2].min(1)
        lift, states = np.array([0, 0, -np.median(lowest)]), estimate.states.copy()
        states[:, POSITION] += lift
        return Estimate(states, {**estimate.shared, camera_key(0): self._view.camera.moved(np.eye(3), lift)})

    def take_evidence(self, estimate: Estimate, round: Round, progress: Report) -> TakeEvidence | None:
        if pictures := {Round.ROUGH: self._coarse, Round.FINE: self._view.pictures}.get(round):
            return TakeEvidence([*self._outlines, *self.take_priors(), *self._registration(pictures)], self._iterations)
        return None

    def _registration(self, pictures: Pictures) -> list[Evidence[Any]]:
        return [Registration(0, self._template, pictures, weights.TEMPLATE_SAMPLE)] if self._template else []
