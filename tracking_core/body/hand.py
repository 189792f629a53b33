"""A hand as tables. Its first bone is the body's hand, and the two share their axes and their unit, the body's height.

The tables are the left hand's: it lies flat along +X with its back up and its thumb towards -Y. The right hand is its
mirror image, and the same angles give it the same shape.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Floats
from ..rotations import unit
from .anatomy import HUMAN, SIDES
from .articulation import Anatomy, Angle, Bone, Marker, Point
from .skeleton import Skeleton

FINGERS = ("Thumb", "Index", "Middle", "Ring", "Pinky")
HAND_LENGTH = 0.108  # from the wrist to the middle finger's tip
PALM_LENGTH = 0.052  # to its knuckle

_THUMB = unit(np.array([0.70, -0.60, -0.38]))
_THUMB_CURL = unit(np.cross(_THUMB, [0.25, 0.85, -0.45]))  # the axis that takes it across the palm
# Each finger's first joint, from the wrist, and the lengths of its three bones.
Layout = Mapping[str, tuple[Any, Any]]
LAYOUT: Layout = {
    "Thumb": ((0.013, -0.012, -0.006), (0.0225, 0.0185, 0.016)),
    "Index": ((0.050, -0.013, 0), (0.024, 0.0145, 0.0135)),
    "Middle": ((PALM_LENGTH, 0, 0), (0.026, 0.016, 0.014)),
    "Ring": ((0.049, 0.0115, 0), (0.0245, 0.015, 0.0135)),
    "Pinky": ((0.045, 0.022, 0), (0.0195, 0.0115, 0.012)),
}
_CURL, _SPREAD = np.array([0.0, 1, 0]), np.array([0.0, 0, -1])  # axes; a spread is towards the thumb
_COUPLING = 0.62  # One tendon bends a finger's last two joints, so the last follows by this share.
# A relaxed hand, in degrees: each finger's bend at the knuckle, its curl and its spread.
_RELAXED = {"Index": (18, 22, 3), "Middle": (22, 28, 0), "Ring": (25, 32, -3), "Pinky": (27, 34, -8)}


def _angles() -> Iterator[tuple[str, dict[str, Floats], float, float, float, float]]:
    """The fields of each `Angle`, without the side's name."""
    yield "ThumbBend", {"Thumb1": _THUMB_CURL}, -50, 60, 8, 22
    yield "ThumbSpread", {"Thumb1": np.cross(_THUMB_CURL, _THUMB)}, -50, 45, -8, 18
    yield "ThumbTwist", {"Thumb1": _THUMB}, -45, 45, 0, 12
    yield "ThumbCurl", {"Thumb2": _THUMB_CURL}, -25, 70, 10, 22
    yield "ThumbSide", {"Thumb2": np.cross(_THUMB_CURL, _THUMB)}, -25, 25, 0, 8
    yield "ThumbTip", {"Thumb3": _THUMB_CURL}, -30, 85, 12, 25
    for finger, (bend, curl, spread) in _RELAXED.items():
        yield f"{finger}Bend", {f"{finger}1": _CURL}, -25, 100, bend, 35
        yield f"{finger}Spread", {f"{finger}1": _SPREAD}, spread - 28, spread + 28, spread, 9
        yield f"{finger}Curl", {f"{finger}2": _CURL, f"{finger}3": _COUPLING * _CURL}, -6, 115, curl, 40
        yield f"{finger}Tip", {f"{finger}3": _CURL}, -45, 25, 0, 7


def hand_anatomy(side: str, layout: Layout = LAYOUT) -> Anatomy:
    """The left or the right hand, with the proportions of a left one's `layout`."""
    name, mirror = f"{side}Hand", np.array([1 if side == "Left" else -1, 1, 1])
    palm = HUMAN.bones[HUMAN.bone_names.index(name)]

    def point(vector: Floats) -> Point:
        x, y, z = vector.tolist()
        return x, y, z

    bones, markers = [palm._replace(parent=None, length=None)], [Marker(name, name)]
    for finger, (first, lengths) in layout.items():
        along = mirror * (_THUMB if finger == "Thumb" else (1, 0, 0))
        joints = palm.head + mirror * first + np.cumsum([0, *lengths])[:, None] * along
        for k in range(3):
            parent = bones[-1].name if k else name
            bones.append(Bone(f"{name}{finger}{k + 1}", parent, point(joints[k]), point(joints[k + 1]), None))
            markers.append(Marker(bones[-1].name, bones[-1].name))
        markers.append(Marker(f"{name}{finger}Tip", bones[-1].name, point(joints[3] - joints[2])))
    angles = (
        Angle(side + angle, {name + bone: point(mirror[0] * mirror * axis) for bone, axis in turns.items()}, *degrees)
        for angle, turns, *degrees in _angles()
    )
    return Anatomy(f"{side.lower()} hand", tuple(bones), tuple(angles), tuple(markers), (), stands_on=name)


HANDS = tuple(hand_anatomy(side) for side in SIDES)
FINGER_ANGLES = tuple(name for name, *_ in _angles())
TIPS = np.arange(4, 21, 4)  # among the 21 markers, which are the wrist and then four for each finger
# A hand is told by D directions: along the palm, across it towards the thumb, and along each finger's bones.
DIRECTION_BONES = np.array([0, 0, *range(1, 16)])
REST_DIRECTIONS = np.array(
    [
        np.insert(unit(np.array([np.subtract(bone.tail, bone.head) for bone in hand.bones])), 1, (0, -1, 0), 0)
        for hand in HANDS
    ]
)  # (2, D, 3)


def hand_model(side: int, height: float) -> Skeleton:
    """The left hand (0) or the right (1) of someone this many metres tall."""
    return Skeleton(height, np.zeros(0), HANDS[side])


def _pose(thumb: tuple[float, ...], *fingers: tuple[float, ...]) -> Floats:
    return np.radians(np.concatenate([thumb, *((bend, spread, curl, 0) for bend, spread, curl in fingers)]))


# Joint angles in radians.
HAND_POSES = {
    "relaxed": HANDS[0].usual[0],
    "fist": _pose((22, 8, 5, 38, 0, 40), (85, -2, 100), (88, 0, 100), (88, 3, 100), (88, 6, 98)),
    "grip": _pose((28, 26, 10, 15, 0, 25), (42, 0, 58), (50, 0, 60), (52, 0, 60), (52, 0, 56)),
}


def _with_fingers() -> Anatomy:
    bones = tuple(bone for hand in HANDS for bone in hand.bones[1:])
    angles = tuple(angle for hand in HANDS for angle in hand.angles)
    markers = tuple(marker for hand in HANDS for marker in hand.markers[1:])
    whole = {"bones": HUMAN.bones + bones, "angles": HUMAN.angles + angles, "markers": HUMAN.markers + markers}
    return replace(HUMAN, name="human with fingers", **whole)  # type: ignore[arg-type]


WITH_FINGERS = _with_fingers()  # for rigs and files: the body's tables, then the left fingers' and the right's
