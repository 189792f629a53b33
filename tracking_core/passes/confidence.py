"""How sure the track is of each limb in each frame."""

from collections.abc import Iterable

import numpy as np

from ..arrays import Floats
from ..body.anatomy import LIMBS, marker_indices
from ..body.skeleton import Skeleton
from ..learned.lifter import Lifted
from ..take import Hypotheses

_ENDS: dict[str, tuple[str, ...]] = {"Trunk": ("Chest", "Head")}
_ENDS |= {limb: tuple(limb[:-3] + end for end in ("Elbow", "Wrist")) for limb in LIMBS if limb.endswith("Arm")}
_ENDS |= {limb: tuple(limb[:-3] + end for end in ("Knee", "Ankle")) for limb in LIMBS if limb.endswith("Leg")}
_MARKERS = np.array([marker_indices(*_ENDS[limb]) for limb in LIMBS])
_DOUBTFUL = 0.07  # body heights: the expected error at which confidence is one half
_TEMPERATURE = 6.0  # A mode's height overstates its odds, as the evidence's errors last from frame to frame.


def limb_confidence(skeleton: Skeleton, views: Iterable[Lifted], hypotheses: Hypotheses) -> Floats:
    """(T, LIMBS), from 0 to 1: it falls with the lifter's expected error, and with disagreement between the modes."""
    precision = np.sum([v.presence[:, None] / (v.point_sigmas[:, _MARKERS] ** 2).sum(-1).mean(-1) for v in views], 0)
    odds = np.exp(hypotheses.log_heights / _TEMPERATURE)
    variance = 1 / (precision + 1e-6)
    for mode in range(1, odds.shape[1]):
        frames = np.flatnonzero(odds[:, mode])
        best, rival = (
            skeleton.pose(hypotheses.states[frames, k].astype(float)).markers[:, _MARKERS] for k in (0, mode)
        )
        apart = ((best - rival) ** 2).sum(-1).mean(-1) / skeleton.height**2
        variance[frames] += (odds[frames, mode] / odds[frames].sum(1))[:, None] * apart
    confidence: Floats = 0.5 ** (variance / _DOUBTFUL**2)
    return confidence
