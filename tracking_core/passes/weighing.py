"""Which evidence each pass uses, and how much it trusts each piece."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..arrays import Bools, Floats
from ..evidence.contacts import Floor, Planted
from ..evidence.interface import Evidence
from ..evidence.lifted import LiftedPixels, LiftedPose, LiftedTravel, LiftedUp
from ..evidence.posture import Posture
from ..evidence.smoothness import Smoothness, Stillness
from ..learned.lifter import Lifted

W = dict(
    pix=0.5,
    pose=0.35,
    travel=0.6,
    up=0.3,
    posture=0.15,
    smooth=0.005,
    still=2.0,
    plant=400,
    pw=3,
    floor=60,
    solid=60,
    fp=0.5,
    thr=0.5,
    lens=0.08,
    pp=2,
)


def _mean(views: Mapping[int, Lifted], name: str) -> Floats:
    """The views' chances (T, CONTACTS), averaged; 0 where none sees the person."""
    trust = np.array([lifted.trust[:, None] for lifted in views.values()])
    chances: Floats = (trust * [getattr(lifted, name) for lifted in views.values()]).sum(0) / np.maximum(
        trust.sum(0), 1
    )
    return chances


def planted(views: Mapping[int, Lifted]) -> Bools:
    """(T, CONTACTS): where a point is more likely at rest than not. A hand counts only on the floor."""
    still = _mean(views, "still")
    still[:, 4:] *= _mean(views, "grounded")[:, 4:]
    return still > W["thr"]


def frame_evidence(views: Mapping[int, Lifted]) -> list[Evidence[Any]]:
    """What the filters weigh beside the keypoints."""
    weight = W["fp"] / np.sqrt(len(views))
    return [Posture(0.3), *(LiftedPose(view, lifted, weight) for view, lifted in views.items())]


def take_evidence(views: Mapping[int, Lifted], rate: float, levelling: bool) -> list[Evidence[Any]]:
    """What the smoother weighs, for a take of `rate` frames a second. `levelling` is for cameras that may turn."""
    unseen = 1 - np.max([lifted.trust for lifted in views.values()], 0)
    still, grounded = _mean(views, "still"), _mean(views, "grounded")
    still[:, 4:] *= grounded[:, 4:]
    steps = np.minimum(still, np.roll(still, -1, 0))
    evidence: list[Evidence[Any]] = [
        Posture(W["posture"]),
        Smoothness(W["smooth"] * (30 / rate) ** 2),
        Stillness(W["still"] + 20 * unseen, 0.5 + 30 * unseen),
        Planted(W["plant"] * steps ** W["pp"], W["pw"]),
        Floor(W["floor"] * grounded**2, W["solid"]),
    ]
    share = 1 / len(views)  # Several views measure depth; their guesses of it count for less.
    for view, lifted in views.items():
        evidence += [LiftedPixels(view, lifted, W["pix"]), LiftedPose(view, lifted, W["pose"] * share)]
        evidence += [LiftedTravel(view, lifted, W["travel"] * share)] + [LiftedUp(view, lifted, W["up"])] * levelling
    return evidence
