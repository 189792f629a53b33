"""How sure the track is of each limb in each frame."""

from collections.abc import Mapping

import numpy as np

from ..arrays import Floats
from ..body.anatomy import LIMB_ENDS
from ..evidence.interface import BODY, camera_key
from ..learned.lifter import Lifted
from ..solvers.smoother import Estimate
from ..take import Hypotheses

_DOUBTFUL = 0.07  # body heights: the expected error at which confidence is one half
_TEMPERATURE = 6.0  # A mode's height overstates its odds, as the evidence's errors last from frame to frame.


def limb_confidence(estimate: Estimate, views: Mapping[int, Lifted], hypotheses: Hypotheses) -> Floats:
    """(T, LIMBS), from 0 to 1: it falls with the lifter's expected error, the misfit, and the modes' disagreement."""
    skeleton, precision = estimate.shared[BODY], np.full((len(estimate.states), len(LIMB_ENDS)), 1e-6)
    markers = skeleton.pose(estimate.states).markers
    for view, lifted in views.items():
        pixels = estimate.shared[camera_key(view)].project(markers, np.arange(len(markers)))
        misses = ((pixels - lifted.pixels) ** 2).sum(-1) / lifted.scales[:, None] ** 2
        precision += lifted.presence[:, None] / ((lifted.point_sigmas**2).sum(-1) + 2 * misses)[:, LIMB_ENDS].mean(-1)
    odds, variance = np.exp(hypotheses.log_heights / _TEMPERATURE), 1 / precision
    for mode in range(1, odds.shape[1]):
        frames = np.flatnonzero(odds[:, mode])
        best, rival = (
            skeleton.pose(hypotheses.states[frames, k].astype(float)).markers[:, LIMB_ENDS] for k in (0, mode)
        )
        apart = ((best - rival) ** 2).sum(-1).mean(-1) / skeleton.height**2
        variance[frames] += (odds[frames, mode] / odds[frames].sum(1))[:, None] * apart
    confidence: Floats = 0.5 ** (variance / _DOUBTFUL**2)
    return confidence
