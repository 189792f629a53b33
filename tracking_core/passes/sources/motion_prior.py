"""What holds for any person, whatever is seen: joint limits, smooth motion, contacts, flight and touches."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...arrays import Floats
from ...body.anatomy import CONTACTS
from ...corrections import Feel
from ...evidence.interface import Evidence
from ...evidence.priors.contacts import Floor, Planted
from ...evidence.priors.flight import Flight
from ...evidence.priors.posture import Posture
from ...evidence.priors.smoothness import Smoothness, Stillness
from ...evidence.priors.solid import Solid
from ...progress import Report
from ...solvers.smoother import Estimate
from .. import weights
from ..ground.footing import Footing
from ..solve import presence_of
from ..touches import touches
from .interface import Round, Source, TakeEvidence

_FIRMNESS = np.array([weights.FIRMNESS.get(name.removeprefix("Left").removeprefix("Right"), 1) for name in CONTACTS])


class MotionPrior(Source):
    """Of a take of `rate` frames a second. The other `sources` say when the body is seen, and what holds it up."""

    def __init__(self, sources: Sequence[Source], rate: float, feel: Feel) -> None:
        self._sources, self._rate, self._feel = sources, rate, feel

    def frame_evidence(self) -> list[Evidence[Any]]:
        return [Posture(weights.POSTURE_IN_FILTER)]

    def footing(self, estimate: Estimate) -> Footing:
        """As the last source that knows of it says."""
        return next(filter(None, (source.footing(estimate) for source in reversed(self._sources))))

    def take_evidence(self, estimate: Estimate, round: Round, progress: Report) -> TakeEvidence:
        footing, feel, count = self.footing(estimate), self._feel, len(estimate.states)
        unseen: Floats = 1.0 - presence_of(self._sources, count)
        viewpoints = max(source.viewpoints for source in self._sources)
        steps = np.minimum(footing.still, np.roll(footing.still, -1, 0))
        lock = np.where(steps == Footing.CERTAIN, 1, feel.foot_lock)
        grounded = footing.grounded**2 * footing.on_floor[:, None] * min(feel.foot_lock, 1)
        evidence: list[Evidence[Any]] = [
            Posture(weights.POSTURE),
            smoothness(weights.ACCELERATION, self._rate, feel),
            Stillness(2 + 20 * unseen, 0.5 + 30 * unseen),
            Planted(weights.PLANTED * viewpoints * steps**2 * lock * _FIRMNESS, weights.BREAKS_FREE),
            Floor(weights.ON_FLOOR * grounded, np.full((count, 1), weights.UNDER_FLOOR * footing.solid)),
            Flight(weights.FLIGHT * footing.airborne, self._rate),
            Solid(weights.SOLID),
        ]
        # Several viewpoints see a gap for themselves.
        held = touches(estimate, self._rate) if round == Round.FINE and viewpoints < 1.5 else []
        return TakeEvidence([*evidence, *held], weights.TOUCH_ITERATIONS * bool(held))


def smoothness(acceleration: float, rate: float, feel: Feel) -> Smoothness:
    """For a usual `acceleration` in m/s², and `rate` frames a second."""
    return Smoothness(acceleration / rate**2 / (feel.smoothness + 1e-6))
