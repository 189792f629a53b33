"""The face as Live Link Face records it: a timecode, ARKit's 52 weights, and the head's and the eyes' angles."""

from typing import TextIO

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.body.arkit import ARKIT_NAMES
from ....tracking_core.body.face import GAZE, GAZE_REACH, arkit_weights
from .bvh import continuous_euler

_ANGLES = [part + angle for part in ("Head", "LeftEye", "RightEye") for angle in ("Yaw", "Pitch", "Roll")]
_COLUMNS = [name[0].upper() + name[1:] for name in ARKIT_NAMES] + _ANGLES
_TIMECODE_RATE = 60  # The app counts sixtieths whatever it films at, and importers expect that.


def write_face_csv(file: TextIO, channels: Floats, head: Floats, rate: float) -> None:
    """Write the face's `channels` (T, C) and the head's rotations (T, 3, 3) on the chest, `rate` to the second."""
    left, down, lean = continuous_euler(head).T
    gaze = np.column_stack([GAZE_REACH * channels[:, GAZE] * (1, -1), np.zeros(len(channels))])
    table = np.column_stack([arkit_weights(channels), left, down, -lean, gaze, gaze]).round(4) + 0.0
    print("Timecode", "BlendShapeCount", *_COLUMNS, sep=",", file=file)
    for frame, row in enumerate(table.tolist()):
        seconds, thousandths = divmod(round(1000 * _TIMECODE_RATE * frame / rate), 1000 * _TIMECODE_RATE)
        timecode = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}:{thousandths / 1000:06.3f}"
        print(timecode, len(_COLUMNS), *(f"{value:.4f}" for value in row), sep=",", file=file)
