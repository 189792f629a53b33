"""Other detectors' keypoints: OpenPose's folder of JSON files, one a frame, and AlphaPose's single JSON file."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.body.anatomy import SIDES
from ....tracking_core.errors import InputError
from ....tracking_core.observations import KEYPOINT_NAMES
from ..files import read_text
from ..media.sequences import frame_number, numbered_files

_PAIRED = ("Eye", "Ear", "Shoulder", "Elbow", "Wrist", "Hip", "Knee", "Ankle")
_COCO = ("Nose", *(side + name for name in _PAIRED for side in SIDES))
_FEET = ("LeftToe", "", "LeftHeel", "RightToe", "", "RightHeel")
_ARMS, _LEGS = ([side + name for side in SIDES[::-1] for name in limb] for limb in (_PAIRED[2:5], _PAIRED[5:]))
_FACE = ("RightEye", "LeftEye", "RightEar", "LeftEar")
_HALPE = (*_COCO, "", "", "", "LeftToe", "RightToe", "", "", "LeftHeel", "RightHeel")
_BODY_25 = ("Nose", "", *_ARMS, "", *_LEGS, *_FACE, *_FEET)
# By number of points: our name for each, or "" for one that we do not use. Faces and fingers follow the body.
_LAYOUTS = {
    17: _COCO,
    18: ("Nose", "", *_ARMS, *_LEGS, *_FACE),
    25: (*_COCO, "", "", *_FEET),  # BODY_25B, unless the points show that it is BODY_25
    26: _HALPE,
    133: (*_COCO, *_FEET),
    136: _HALPE,
}
_LAST_FRAME = 10_000_000


def read_keypoints(path: Path) -> dict[int, Floats]:
    """For each frame's number, its people (N, K, 3): x, y and confidence, in the order of KEYPOINT_NAMES."""
    content = None if path.is_dir() else _read_json(path)
    frames = _alphapose(path, content) if isinstance(content, list) else _openpose(path)
    if max(frames, default=0) > _LAST_FRAME:
        raise InputError(f"{path}: frame {max(frames)} is past the limit of {_LAST_FRAME}")
    counts = {len(person) for people in frames.values() for person in people}
    if len(counts) > 1 or counts - _LAYOUTS.keys():
        raise InputError(
            f"{path}: people have {' and '.join(map(str, sorted(counts)))} keypoints; "
            "Limber reads COCO (17 or 18), BODY_25, BODY_25B and HALPE-26"
        )
    everyone = np.array([person for people in frames.values() for person in people])
    if not everyone.size or not everyone[..., 2].any():
        raise InputError(f"{path}: nobody was found in it")
    layout = _BODY_25 if counts == {25} and _is_body_25(everyone) else _LAYOUTS[counts.pop()]
    ours = np.zeros((len(everyone), len(KEYPOINT_NAMES), 3))
    for index, name in enumerate(layout):
        if name:
            ours[:, KEYPOINT_NAMES.index(name)] = everyone[:, index]
    # Each detector has its own idea of a good score; ours gives a plainly visible point 1.
    ours[..., 2] = np.minimum(ours[..., 2] / np.quantile(everyone[..., 2][everyone[..., 2] > 0], 0.7), 1)
    split = np.split(ours, np.cumsum([len(people) for people in frames.values()])[:-1])
    return dict(sorted(zip(frames, split, strict=True), key=lambda item: item[0]))


def _read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path), object_hook=lambda table: {key.lower(): table[key] for key in table})
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON ({error})") from error


def _openpose(path: Path) -> dict[int, list[Floats]]:
    frames = {}
    for number, file in numbered_files(path, (".json",)).items():
        content = _read_json(file)
        if not isinstance(content, dict) or not isinstance(content.get("people"), list):
            raise InputError(f"{file}: not OpenPose's or AlphaPose's JSON; it has no list of 'people'")
        # Pose2Sim keeps an absent person's place with an empty entry.
        people = (_points(file, person, "pose_keypoints_2d") for person in content["people"] if person != {})
        frames[number] = [person for person in people if len(person)]
    return frames


def _alphapose(path: Path, entries: list[Any]) -> dict[int, list[Floats]]:
    frames = defaultdict(list)
    for entry in entries:
        points = _points(path, entry, "keypoints")
        number = frame_number(Path(str(entry.get("image_id"))))
        if number is None:
            raise InputError(f"{path}: the 'image_id' {entry.get('image_id')!r} holds no frame number")
        frames[number].append(points)
    frames.setdefault(0, [])  # AlphaPose counts from 0, and leaves out frames with nobody in them
    return frames


def _points(path: Path, person: Any, key: str) -> Floats:
    """(P, 3); all zero for a point that was not found."""
    try:
        points = np.array(person[key], float).reshape(-1, 3)
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{path}: a person has no {key!r} made of x, y and confidence") from error
    read = (np.abs(points) < 1e6).all(1) & (points[:, 2] > 0)
    return np.where(read[:, None], points, 0)


def _is_body_25(people: Floats) -> bool:
    """The files do not name their model, but in BODY_25 points 1 and 8 lie midway between the shoulders and hips."""

    def off_centre(middle: int, left: int, right: int) -> float:
        points = people[(people[:, [middle, left, right], 2] > 0).all(1), :, :2]
        miss = np.linalg.norm(2 * points[:, middle] - points[:, left] - points[:, right], axis=1).sum()
        return float((miss + 1) / (np.linalg.norm(points[:, left] - points[:, right], axis=1).sum() + 1))

    return off_centre(1, 5, 2) < 0.5 and off_centre(8, 12, 9) <= 1
