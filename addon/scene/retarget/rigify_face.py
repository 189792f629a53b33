"""Rigify's face rig, old or upgraded: the jaw turns, the eyes follow their targets, and the other controls slide."""

from typing import Any

import numpy as np

from ....tracking_core.clips.acting import Curves
from ....tracking_core.clips.pose import BoneMotion
from ..keying import Keys
from ..rig import Rig

_CORNER = "lips.*|lip_end.*.001"
# How far each shape slides each control: outwards, backwards and up, in hundredths of the distance between the eyes.
# `*` is the shape's own side, or for a shape with none, both.
_SLIDES: dict[str, Any] = {
    "eyeSquint": {"lid.B.*.002": (0, 0, 5)},
    "eyeWide": {"lid.T.*.002": (0, 1, 5)},
    "browDown": {"brow.T.*.003": (-4, -1, -10), "brow.T.*.002": (-3, -1, -8), "brow.T.*.001": (-1, 0, -4)},
    "browInnerUp": {"brow.T.*.003": (0, 1, 12), "brow.T.*.002": (0, 0, 4)},
    "browOuterUp": {"brow.T.*.001": (0, 1, 11), "brow.T.*.002": (0, 1, 9), "brow.T.*.003": (0, 0, 3)},
    "cheekPuff": {"cheek.B.*.001": (10, -8, 0)},
    "cheekSquint": {"cheek.T.*.001": (0, -2, 6)},
    "noseSneer": {"nose.*.001": (1, 0, 6), "nose.*": (0, 0, 3)},
    "mouthSmile": {
        _CORNER: (10, 9, 11),
        "cheek.B.*.001": (3, 0, 6),
        "lip.T.*.001": (3, 2, 2),
        "lip.B.*.001": (3, 2, 2),
    },
    "mouthFrown": {_CORNER: (2, 2, -9)},
    "mouthDimple": {_CORNER: (5, 7, 1)},
    "mouthStretch": {_CORNER: (9, 6, -5), "lip.B.*.001": (3, 1, -3)},
    "mouthPress": {"lip.T.*.001": (0, 2, -2), "lip.B.*.001": (0, 2, 2)},
    "mouthUpperUp": {"lip.T.*.001": (0, 0, 8), "lip.T": (0, 0, 3)},
    "mouthLowerDown": {"lip.B.*.001": (0, 0, -8), "lip.B": (0, 0, -3.5)},
    "mouthPucker": {_CORNER: (-14, -12, 0), "lip.T.*.001": (-7, -9, 0), "lip.B.*.001": (-7, -9, 0)}
    | {"lip.T": (0, -9, 0), "lip.B": (0, -9, 0)},
    "mouthFunnel": {_CORNER: (-8, -6, 0), "lip.T.*.001": (-3, -7, 5), "lip.B.*.001": (-3, -7, -5)}
    | {"lip.T": (0, -7, 6), "lip.B": (0, -7, -6)},
    "mouthRollUpper": {"lip.T": (0, 6, -3), "lip.T.*.001": (0, 5, -2)},
    "mouthRollLower": {"lip.B": (0, 6, 3), "lip.B.*.001": (0, 5, 2)},
    "mouthShrugUpper": {"lip.T": (0, -2, 4)},
    "mouthShrugLower": {"lip.B": (0, -3, 5), "chin.001": (0, -2, 4)},
    "mouthClose": {"lip.B": (0, -6, 22), "lip.B.*.001": (0, -5, 17), "lip.T": (0, 0, -6)},
    "jawForward": {"jaw_master": (0, -8, 0)},
}
_LIPS = (_CORNER, "lip.T", "lip.B", "lip.T.*.001", "lip.B.*.001")
_ASIDE = 12  # the lips, for `mouthLeft` and `mouthRight`


def key_rigify_face(rig: Rig, keys: Keys, curves: Curves, axes: np.ndarray, gaze: np.ndarray, jaw: np.ndarray) -> None:
    """`axes` (3, 3) are the head's at rest. `gaze` and `jaw` (T, 3, 3) are turns from rest, on a head that rests."""
    if not rig.rest.keys() >= {"ORG-eye.L", "ORG-eye.R"}:
        return
    between = rig.head("ORG-eye.L") - rig.head("ORG-eye.R")
    lefts = {side: np.sign(sign * between @ axes[:, 0]) for side, sign in (("L", 1), ("R", -1))}
    slides: dict[str, np.ndarray] = {"jaw_master": np.zeros((len(jaw), 3))}
    unit = np.linalg.norm(between) / 100

    def slide(names: str, side: str, weights: np.ndarray, way: np.ndarray) -> None:
        for name in names.replace("*", side).split("|"):
            if name in rig.rest:
                slides[name] = slides.get(name, 0) + np.outer(weights, way)

    for side, left in lefts.items():
        own = "Left" if left > 0 else "Right"
        for shape, controls in _SLIDES.items():
            for names, way in controls.items():
                share = 1 if shape + own in curves or "*" in names else 0.5  # It is reached from both sides.
                weights = curves[shape + own if shape + own in curves else shape]
                slide(names, side, share * weights, unit * axes @ (way * np.array([left, 1, 1])))
        for names in _LIPS:
            share = 1 if "*" in names else 0.5
            slide(names, side, share * (curves["mouthLeft"] - curves["mouthRight"]), _ASIDE * unit * axes[:, 0])
        if rig.rest.keys() >= {upper := f"lid.T.{side}.002", lower := f"lid.B.{side}.002"}:
            slide(upper, side, curves["eyeBlink" + own], 0.85 * (rig.head(lower) - rig.head(upper)))
            slide(lower, side, curves["eyeBlink" + own], 0.15 * (rig.head(upper) - rig.head(lower)))
        if (target := f"eye.{side}") in rig.rest:
            sight = rig.head(target) - rig.head(f"ORG-{target}")
            slides[target] = gaze @ sight - sight
    for name, moves in slides.items():
        still = rig.at_rest(name, len(jaw))
        rig.key_bone(keys, name, BoneMotion(jaw if name == "jaw_master" else still.turn, still.head + moves), still)
