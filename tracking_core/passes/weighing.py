"""Which evidence each pass uses, and how much it trusts each piece."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..corrections import Feel
from ..evidence.contacts import Floor, Planted
from ..evidence.flight import Flight
from ..evidence.interface import Evidence
from ..evidence.lifted import LiftedBends, LiftedPixels, LiftedPose, LiftedTravel, LiftedUp
from ..evidence.posture import Posture
from ..evidence.smoothness import Smoothness, Stillness
from ..evidence.solid_trunk import SolidTrunk
from ..learned.lifter import Lifted
from .footing import Footing

W = {
    "pix": 0.9,
    "pose": 0.6,
    "travel": 1.2,
    "up": 0.8,
    "posture": 0.15,
    "smooth": 0.02,
    "still": 2.0,
    "plant": 1800.0,
    "pw": 0.015,
    "floor": 40.0,
    "solid": 60,
    "fp": 0.5,
    "lens": 0.04,
    "shape": 0.7,
    "pp": 2,
    "flight": 0.7,
    "trunk": 0.05,
    "bend": 1.5,
    "share": 1,
}


def frame_evidence(views: Mapping[int, Lifted]) -> list[Evidence[Any]]:
    """What the filters weigh beside the keypoints."""
    weight = W["fp"] / np.sqrt(len(views))
    return [Posture(0.3), *(LiftedPose(view, lifted, weight) for view, lifted in views.items())]


def take_evidence(views: Mapping[int, Lifted], footing: Footing, rate: float, feel: Feel) -> list[Evidence[Any]]:
    """What the smoother weighs, for a take of `rate` frames a second."""
    unseen = 1 - np.max([lifted.trust for lifted in views.values()], 0) if views else np.zeros(len(footing.still))
    steps = np.minimum(footing.still, np.roll(footing.still, -1, 0))
    level = footing.on_floor[:, None]
    evidence: list[Evidence[Any]] = [
        Posture(W["posture"]),
        Smoothness(W["smooth"] * (30 / rate) ** 2 / (feel.smoothness + 1e-6)),
        Stillness(W["still"] + 20 * unseen, 0.5 + 30 * unseen),
        Planted(W["plant"] * steps ** W["pp"] * np.where(steps > 1, 1, feel.foot_lock), W["pw"]),
        Floor(
            W["floor"] * footing.grounded**2 * level * min(feel.foot_lock, 1),
            np.full_like(level, W["solid"] * footing.solid),
        ),
        Flight(W["flight"] * footing.airborne, rate),
        SolidTrunk(W["trunk"]),
    ]
    for view, lifted in views.items():
        share = 1 / len(views) ** W["share"]  # Several views measure depth; their guesses of it count for less.
        evidence += [LiftedPixels(view, lifted, W["pix"]), LiftedPose(view, lifted, W["pose"] * share)]
        evidence += [LiftedTravel(view, lifted, W["travel"] * share), LiftedBends(lifted, W["bend"] * share)]
    return evidence


def gravity_evidence(views: Mapping[int, Lifted]) -> list[Evidence[Any]]:
    """What levels cameras that may turn. The `views` must have been lifted with no word of the camera's pitch."""
    return [LiftedUp(view, lifted, W["up"]) for view, lifted in views.items()]
