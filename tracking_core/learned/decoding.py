"""From a reader's outputs to a reading of a hand or a face."""

import numpy as np

from ..arrays import Floats
from ..body.face import CHANNELS, FACE_SIZE
from ..body.hand import DIRECTION_BONES, HANDS, PALM_LENGTH
from ..readings import Readings
from ..rotations import unit

_D = len(DIRECTION_BONES)
HAND_OUTPUTS = (3 * _D, 2 * _D, 4, 1)  # directions, their log sigmas, the odds of touching, and of a right hand
FACE_OUTPUTS = (6, 1, len(CHANNELS), len(CHANNELS))  # directions, their log sigma, the channels, and their log sigmas
_MEAN_TO_SIGMA = 1.25
_HEADS = np.array([bone.head for bone in HANDS[0].bones])
_PALM = (_HEADS[1::3] - _HEADS[0]) * (1, -1, 1)  # each finger's first joint: along the palm, and towards the thumb
_LENGTHS = np.linalg.norm([np.subtract(bone.tail, bone.head) for bone in HANDS[0].bones[1:]], axis=1)


def _chance(logits: Floats) -> Floats:
    chances: Floats = 0.5 + 0.5 * np.tanh(0.5 * logits)
    return chances


def _in_picture(directions: Floats, axes: Floats) -> Floats:
    return unit(np.concatenate([directions[..., :2] @ axes.swapaxes(-1, -2), directions[..., 2:]], -1))


def hand_reading(outputs: Floats, time: float, pixels: Floats, axes: Floats) -> Readings:
    """For a crop with these `axes` (2, 2) and landmarks (21, 2), mirrored if a right hand is expected.

    Its presence is the chance that the hand is of the side that was expected.
    """
    raw, log_sigmas, touches, is_other = np.split(outputs, np.cumsum(HAND_OUTPUTS)[:-1])
    directions = _in_picture(raw.reshape(-1, 3) + np.eye(_D, 3), axes)
    sigmas = _MEAN_TO_SIGMA * np.exp(log_sigmas.reshape(-1, 2) - 2)
    bones = (_LENGTHS[:, None] * directions[2:]).reshape(5, 3, 3)
    joints = (_PALM[:, :2] @ directions[:2])[:, None] + np.insert(bones.cumsum(1), 0, 0, 1)
    model = np.insert(joints.reshape(-1, 3), 0, 0, 0)[:, :2]
    scale = pixels.std(0).sum() / max(model.std(0).sum(), PALM_LENGTH / 10)
    wrist, touching = pixels.mean(0) - scale * model.mean(0), _chance(touches - 3)
    doubt = np.sqrt(touching * (1 - touching) + 1e-3)
    row = wrist, scale, _chance(-is_other[0]), directions, sigmas, touching, doubt
    return Readings(np.array([time]), *(np.array([each], np.float32) for each in row))


def face_readings(outputs: Floats, times: Floats, eyes: Floats, axes: Floats) -> Readings:
    """For N crops with these `axes` (N, 2, 2), and the eyes' outer corners (N, 2, 3) in pixels."""
    raw, log_sigma, channels, log_sigmas = np.split(outputs, np.cumsum(FACE_OUTPUTS)[:-1], 1)
    directions = _in_picture(raw.reshape(-1, 2, 3) - np.eye(3)[[2, 1]], axes)
    sigma, sigmas = (_MEAN_TO_SIGMA * np.exp(each - 3) for each in (log_sigma, log_sigmas))
    scales = np.linalg.norm(eyes[:, 1] - eyes[:, 0], axis=1) / FACE_SIZE
    columns = eyes[..., :2].mean(1), scales, np.ones(len(times)), directions, np.tile(sigma[..., None], (2, 2))
    return Readings(times, *(each.astype(np.float32) for each in (*columns, channels, sigmas)))
