"""Which evidence each pass uses, and how much it trusts each piece."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.ndimage import find_objects, label

from ..arrays import Bools, Floats
from ..cameras.camera import Camera
from ..evidence.contacts import Floor, Planted
from ..evidence.flight import GRAVITY, Flight
from ..evidence.interface import Evidence
from ..evidence.lifted import LiftedPixels, LiftedPose, LiftedTravel, LiftedUp
from ..evidence.posture import Posture
from ..evidence.smoothness import Smoothness, Stillness
from ..evidence.solid_trunk import SolidTrunk
from ..learned.lifter import Lifted
from .placing import on_floor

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
    lens=0.15,
    shape=1.0,
    pp=2,
    flight=0.7,
    trunk=0.05,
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


def _airborne(views: Mapping[int, Lifted], cameras: Sequence[Camera], rate: float, height: float) -> Bools:
    """(T,): the inner frames of each stretch in which nothing holds the body and it falls about as gravity has it.

    That second test tells a jump from hanging, from sitting with the feet up, and from slow motion.
    """
    view, lifted = max(views.items(), key=lambda item: item[1].trust.sum())
    frames = np.arange(len(lifted.trust))
    climb = (lifted.velocity * lifted.gaze_rotations(cameras[view], frames)[..., 2]).sum(1) * height * rate
    free = (np.maximum(_mean(views, "still"), _mean(views, "grounded")).max(1) < 0.25) & (lifted.trust > 0.9)
    airborne = np.zeros(len(frames), bool)
    for (stretch,) in find_objects(label(free)[0]):
        if stretch.stop - stretch.start >= 5:
            fall = np.polyfit(frames[stretch] / rate, climb[stretch], 1)[0]
            airborne[stretch.start + 1 : stretch.stop - 1] = 0.5 < fall / GRAVITY[2] < 1.5
    return airborne


def frame_evidence(views: Mapping[int, Lifted]) -> list[Evidence[Any]]:
    """What the filters weigh beside the keypoints."""
    weight = W["fp"] / np.sqrt(len(views))
    return [Posture(0.3), *(LiftedPose(view, lifted, weight) for view, lifted in views.items())]


def take_evidence(
    views: Mapping[int, Lifted], cameras: Sequence[Camera], rate: float, height: float
) -> list[Evidence[Any]]:
    """What the smoother weighs, for a take of `rate` frames a second."""
    unseen = 1 - np.max([lifted.trust for lifted in views.values()], 0)
    still, grounded = _mean(views, "still"), _mean(views, "grounded")
    still[:, 4:] *= grounded[:, 4:]
    steps = np.minimum(still, np.roll(still, -1, 0))
    level = on_floor(cameras, views, height)[:, None]
    evidence: list[Evidence[Any]] = [
        Posture(W["posture"]),
        Smoothness(W["smooth"] * (30 / rate) ** 2),
        Stillness(W["still"] + 20 * unseen, 0.5 + 30 * unseen),
        Planted(W["plant"] * steps ** W["pp"], W["pw"]),
        Floor(W["floor"] * grounded**2 * level, W["solid"] * level),
        Flight(W["flight"] * _airborne(views, cameras, rate, height), rate),
        SolidTrunk(W["trunk"]),
    ]
    share = 1 / len(views)  # Several views measure depth; their guesses of it count for less.
    for view, lifted in views.items():
        evidence += [LiftedPixels(view, lifted, W["pix"]), LiftedPose(view, lifted, W["pose"] * share)]
        evidence += [LiftedTravel(view, lifted, W["travel"] * share)]
    return evidence


def gravity_evidence(views: Mapping[int, Lifted]) -> list[Evidence[Any]]:
    """What levels cameras that may turn. The `views` must have been lifted with no word of the camera's pitch."""
    return [LiftedUp(view, lifted, W["up"]) for view, lifted in views.items()]
