"""Which evidence each pass uses, and how much it trusts each piece.

The weights were found by a search over rendered and real takes. The error is not sensitive to them.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..corrections import Feel
from ..evidence.at_ease import AtEase
from ..evidence.contacts import Floor, Planted
from ..evidence.flight import Flight
from ..evidence.interface import Evidence
from ..evidence.lifted import LiftedPixels, LiftedPose, LiftedTravel, LiftedUp
from ..evidence.posture import Posture
from ..evidence.smoothness import Smoothness, Stillness
from ..evidence.solid_trunk import SolidTrunk
from ..learned.lifter import Lifted
from .footing import Footing, standing_still

_PIXELS, _POSE, _TRAVEL, _UP = 0.9, 0.6, 1.2, 0.8  # what one of the lifter's values is worth, of a whole reading
_ACCELERATION = 18.0  # m/s²
_PLANTED = 1800.0  # frames per metre: a foot that is surely at rest strays half a millimetre a frame
_BREAKS_FREE = 0.015  # metres a frame
_ON_FLOOR, _UNDER_FLOOR = 40.0, 60.0  # per metre


def frame_evidence(views: Mapping[int, Lifted]) -> list[Evidence[Any]]:
    """What the filters weigh beside the keypoints."""
    weight = 0.5 / np.sqrt(len(views))
    return [Posture(0.3), *(LiftedPose(view, lifted, weight) for view, lifted in views.items())]


def take_evidence(views: Mapping[int, Lifted], footing: Footing, rate: float, feel: Feel) -> list[Evidence[Any]]:
    """What the smoother weighs, for a take of `rate` frames a second."""
    unseen = 1 - np.max([lifted.trust for lifted in views.values()], 0) if views else np.zeros(len(footing.still))
    steps = np.minimum(footing.still, np.roll(footing.still, -1, 0))
    lock = np.where(steps == Footing.CERTAIN, 1, feel.foot_lock)
    grounded = footing.grounded**2 * footing.on_floor[:, None] * min(feel.foot_lock, 1)
    evidence: list[Evidence[Any]] = [
        Posture(0.15),
        Smoothness(_ACCELERATION / rate**2 / (feel.smoothness + 1e-6)),
        Stillness(2 + 20 * unseen, 0.5 + 30 * unseen),
        Planted(_PLANTED * max(len(views), 1) * steps**2 * lock, _BREAKS_FREE),
        Floor(_ON_FLOOR * grounded, np.full((len(steps), 1), _UNDER_FLOOR * footing.solid)),
        Flight(0.7 * footing.airborne, rate),
        SolidTrunk(0.05),
    ]
    for view, lifted in views.items():
        share = 1 / len(views)  # Several views measure depth; their guesses of it count for less.
        evidence += [LiftedPixels(view, lifted, _PIXELS), LiftedPose(view, lifted, _POSE * share)]
        evidence += [LiftedTravel(view, lifted, _TRAVEL * share)]
        if len(views) == 1:
            evidence.append(AtEase(standing_still(lifted)))
    return evidence


def gravity_evidence(views: Mapping[int, Lifted]) -> list[Evidence[Any]]:
    """What levels cameras that may turn. The `views` must have been lifted with no word of the camera's pitch."""
    return [LiftedUp(view, lifted, _UP) for view, lifted in views.items()]
