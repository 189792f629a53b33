"""The pose that the user sets on one frame: {"time": seconds, "joints": {"LeftArm": [x, y, z], ...}} in JSON."""

import json
from pathlib import Path

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.body.anatomy import BONE_NAMES, both_sides
from ....tracking_core.errors import InputError
from ....tracking_core.templates.character import height_of
from ..files import read_text

_NEEDED = both_sides("Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot")


def read_start_pose(path: Path) -> tuple[float, Floats]:
    """Seconds into the video, and the bones' heads (J, 3) in the camera's axes, NaN for those that are not given."""
    joints = np.full((len(BONE_NAMES), 3), np.nan)
    try:
        content = json.loads(read_text(path))
        time, given = float(content.get("time", 0)), content["joints"]
        for name in given.keys() & set(BONE_NAMES):
            joints[BONE_NAMES.index(name)] = np.array(given[name], float).reshape(3)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}: not a start pose, as it is not valid JSON ({error})") from error
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(f'{path}: not a start pose, which is JSON with "time" and "joints" of x, y and z') from error
    joints[~(np.abs(joints) < 1e6).all(1)] = np.nan
    if missing := [name for name in _NEEDED if np.isnan(joints[BONE_NAMES.index(name), 0])]:
        raise InputError(f"{path}: the pose lacks {', '.join(missing)}")
    if np.nanmin(joints[:, 2]) <= 0 or height_of(joints) < 0.01:
        raise InputError(f"{path}: the pose must be a body in front of the camera, whose Z points ahead")
    return time, joints
