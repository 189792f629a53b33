"""Which of our keypoints each of another detector's is: by its name, or by how many there are."""

import re
from collections.abc import Sequence

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.body.anatomy import SIDES
from ....tracking_core.observations import KEYPOINT_NAMES

Layout = Sequence[str]  # our name for each point, or "" for one that we do not use

_PAIRED = ("Eye", "Ear", "Shoulder", "Elbow", "Wrist", "Hip", "Knee", "Ankle")
_COCO = ("Nose", *(side + name for name in _PAIRED for side in SIDES))
_FEET = ("LeftToe", "", "LeftHeel", "RightToe", "", "RightHeel")
_ARMS, _LEGS = ([side + name for side in SIDES[::-1] for name in limb] for limb in (_PAIRED[2:5], _PAIRED[5:]))
_FACE = ("RightEye", "LeftEye", "RightEar", "LeftEar")
_HALPE = (*_COCO, "", "", "", "LeftToe", "RightToe", "", "", "LeftHeel", "RightHeel")
_BODY_25 = ("Nose", "", *_ARMS, "", *_LEGS, *_FACE, *_FEET)
_BODY_25B = (*_COCO, "", "", *_FEET)
_BLAZE_BODY = (*_PAIRED[2:5], "Pinky", "Index", "Thumb", *_PAIRED[5:], "Heel", "Toe")
_BLAZE_FACE = ("Nose", "", "LeftEye", "", "", "RightEye", "", "LeftEar", "RightEar", "", "")
# Faces and fingers follow the body.
_BY_COUNT: dict[int, Layout] = {
    15: ("", "", *_ARMS, *_LEGS),  # OpenPose's MPI
    16: (*_LEGS[2::-1], *_LEGS[3:], "", "", "", "", *_ARMS[2::-1], *_ARMS[3:]),  # MPII
    17: _COCO,
    18: ("Nose", "", *_ARMS, *_LEGS, *_FACE),
    25: _BODY_25B,
    26: _HALPE,
    33: (*_BLAZE_FACE, *(side + name for name in _BLAZE_BODY for side in SIDES)),
    68: _HALPE,
    133: (*_COCO, *_FEET),
    135: _BODY_25B,
    136: _HALPE,
}
COUNTS = tuple(_BY_COUNT)

_PARTS = {name.removeprefix("Left").lower(): name[4:] for name in KEYPOINT_NAMES if name.startswith("Left")}
_PARTS |= {"bigtoe": "Toe", "footindex": "Toe"}
# DeepLabCut's full_human model numbers the right side 1 and the left 2.
_SPELLINGS = {"Left": ("left{}", "l{}", "{}left", "{}l", "{}2"), "Right": ("right{}", "r{}", "{}right", "{}r", "{}1")}
_BY_NAME = {"nose": "Nose"} | {
    spelling.format(theirs): side + ours
    for side, spellings in _SPELLINGS.items()
    for spelling in spellings
    for theirs, ours in _PARTS.items()
}


def layout_by_names(names: Sequence[str]) -> Layout:
    return [_BY_NAME.get(re.sub(r"[^a-z0-9]", "", name.lower()), "") for name in names]


def layout_by_count(people: Floats) -> Layout | None:
    """For people (N, P, 3) whose points have no names."""
    return _BODY_25 if people.shape[1] == 25 and _is_body_25(people) else _BY_COUNT.get(people.shape[1])


def _is_body_25(people: Floats) -> bool:
    """The files do not name their model, but in BODY_25 points 1 and 8 lie midway between the shoulders and hips."""

    def is_midway(middle: int, left: int, right: int, slack: float) -> bool:
        points = people[(people[:, [middle, left, right], 2] > 0).all(1), :, :2]
        miss = np.linalg.norm(2 * points[:, middle] - points[:, left] - points[:, right], axis=1).sum()
        return bool(miss <= slack * np.linalg.norm(points[:, left] - points[:, right], axis=1).sum())

    has_neck = (people[:, [1, 5, 2], 2] > 0).all(1).any()
    return bool(has_neck) and is_midway(1, 5, 2, 0.5) and is_midway(8, 12, 9, 1)
