"""The JSON of OpenPose, AlphaPose and MMPose: a file for each frame, or one for all."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.errors import InputError
from ..files import read_text
from ..media.numbering import Numbering, numbering_of
from ..media.sequences import numbered_files

_PEOPLE_KEYS = ("people", "bodies", "instances", "instance_info")
_POINTS_KEYS = ("pose_keypoints_2d", "pose_keypoints", "body_parts", "joints", "keypoints")


@dataclass(frozen=True)
class Listing:
    """A detector's output as it stands.

    Attributes:
        frames: For each of the numbers, its people (P, 3): x, y and a score.
        names: Of the P points, if the file has them.
    """

    numbering: Numbering
    frames: list[list[Floats]]
    names: list[str] | None = None
    warnings: list[str] = field(default_factory=list)


def read_keypoint_json(path: Path, fps: float) -> Listing:
    content = None if path.is_dir() else _read_json(path)
    if isinstance(content, list) and _all_have(content, "image_id"):  # AlphaPose lists people, not frames.
        by_image = defaultdict(list)
        for person in content:
            by_image[str(person["image_id"])].append(person)
        return _by_image(path, by_image, fps)
    if isinstance(content, list) and _all_have(content, "frame_id"):  # MMPose's inferencer
        return _by_frame_id(path, content, 0, None)
    if isinstance(content, dict) and _all_have(content.get("instance_info"), "frame_id"):  # its demos
        return _by_frame_id(path, content["instance_info"], 1, _point_names(content))
    if isinstance(content, dict) and any(_all_have(list(content.values()), key) for key in _PEOPLE_KEYS):
        return _by_image(path, content, fps)  # AlphaPose's formats 'cmu' and 'open'
    numbered = numbered_files(path, (".json",), fps)
    frames = [_people(file, _read_json(file)) for file in numbered.files]
    return Listing(numbered.numbering, frames, _point_names(_read_json(numbered.files[0])), numbered.warnings)


def _read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path), object_hook=lambda table: {key.lower(): table[key] for key in table})
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON ({error})") from error


def _all_have(entries: Any, key: str) -> bool:
    return isinstance(entries, list) and all(isinstance(entry, dict) and key in entry for entry in entries or [None])


def _by_image(path: Path, frames: dict[str, Any], fps: float) -> Listing:
    names = [name.rpartition(".")[0] if name[-1:].isalpha() and "." in name else name for name in frames]
    numbering = numbering_of(names, fps)
    if numbering is None:
        raise InputError(
            f"{path}: its images' names, such as {next(iter(frames))!r}, hold no frame number of their own"
        )
    people = [_people(path, frame) for frame in frames.values()]
    if not numbering.tick and min(numbering.numbers) > 0 and names == list(map(str, numbering.numbers)):
        # AlphaPose counts a video's frames from 0, and leaves out those with nobody in them.
        return Listing(Numbering([0, *numbering.numbers]), [[], *people])
    return Listing(numbering, people)


def _by_frame_id(path: Path, frames: list[Any], first: int, names: list[str] | None) -> Listing:
    written = (re.fullmatch(r"([0-9]{1,18})(\.0)?", str(frame["frame_id"])) for frame in frames)
    numbers = [int(match[1]) for match in written if match]
    if len(set(numbers)) < len(frames):
        raise InputError(f"{path}: each 'frame_id' must be a whole number of its own")
    first = min(first, *numbers)
    return Listing(Numbering([number - first for number in numbers]), [_people(path, each) for each in frames], names)


def _point_names(content: Any) -> list[str] | None:
    try:
        names = content["meta_info"]["keypoint_id2name"]
        return [str(names[str(index)]) for index in range(len(names))]
    except (LookupError, TypeError):
        return None


def _people(path: Path, frame: Any) -> list[Floats]:
    listed = next((frame[key] for key in _PEOPLE_KEYS if key in frame), None) if isinstance(frame, dict) else frame
    if not isinstance(listed, list):
        raise InputError(f"{path}: not the JSON of OpenPose, AlphaPose or MMPose; it has no list of 'people'")
    # Pose2Sim keeps an absent person's place with an empty entry.
    people = (_points(path, person) for person in listed if person != {})
    return [person for person in people if len(person)]


def _points(path: Path, person: Any) -> Floats:
    key = next((key for key in _POINTS_KEYS if key in person), None) if isinstance(person, dict) else None
    if key is None:
        raise InputError(f"{path}: not the JSON of OpenPose, AlphaPose or MMPose; a person has no keypoints")
    try:
        points = np.array(person[key], float)
        if "keypoint_scores" in person and points.size:
            points = np.column_stack([points, np.array(person["keypoint_scores"], float)])
        if points.shape[1:] == (4,):
            raise InputError(f"{path}: holds points in 3D; Limber needs the 2D ones, in the picture")
        if points.shape[1:] not in ((), (3,)):
            raise ValueError(points.shape)
        return points.reshape(-1, 3)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{path}: a person's {key!r} is not made of x, y and confidence") from error
