"""Whether a person is large enough for the hands and face to be read. Every job asks, so this imports nothing more."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.observations import Keypoints, keypoint_indices
from ..job import Job

# Pixels that the body's height would span. At the first, a hand is 75 long; the second is for when the user asks.
READABLE, AT_ALL = 700.0, 220.0
LEAST_SCALES = {None: READABLE, True: AT_ALL, False: None}  # by a job's setting
_LEAST_SECONDS = 1.0
_SHOULDERS = keypoint_indices("LeftShoulder", "RightShoulder")
_SPANS = {("LeftShoulder", "RightShoulder"): 0.196, ("LeftEar", "RightEar"): 0.088}
for _side in ("Left", "Right"):
    _LIMBS = {("Shoulder", "Elbow"): 0.153, ("Elbow", "Wrist"): 0.14, ("Shoulder", "Hip"): 0.29, ("Hip", "Knee"): 0.238}
    _SPANS |= {(_side + start, _side + end): length for (start, end), length in _LIMBS.items()}
_ENDS, _LENGTHS = np.array([keypoint_indices(*pair) for pair in _SPANS]), np.array(list(_SPANS.values()))


class Subject(NamedTuple):
    """Someone to read.

    Attributes:
        keypoints: On the footage's own clock; None in a close-up.
        least_scales: For the hands and the face, from what size on to look at them; None to leave them out.
        near: In a close-up, a pixel on them.
    """

    keypoints: Keypoints | None
    least_scales: tuple[float | None, float | None]
    near: tuple[float, ...] = ()


def subject_of(job: Job, keypoints: Keypoints | None, start: float) -> Subject:
    """From one view's keypoints of a person on the take's clock, on which that view begins at `start`."""
    if keypoints is None or not job.reads_parts:
        return Subject(None, (None, None))
    least_scales = _least_scale(keypoints, job.hands), _least_scale(keypoints, job.face)
    return Subject(replace(keypoints, times=keypoints.times - start), least_scales)


def body_scales(pixels: Floats, confidence: Floats) -> Floats:
    """(...,): the pixels that the height would span, from keypoints (..., K, 2) and (..., K). 0 if there are too few.

    It goes by the second longest limb for its length, as the others are foreshortened and the longest may be wrong.
    """
    spans = np.linalg.norm(pixels[..., _ENDS[:, 0], :] - pixels[..., _ENDS[:, 1], :], axis=-1) / _LENGTHS
    return np.sort(spans * (confidence[..., _ENDS].min(-1) > 0.1), axis=-1)[..., -2]


def _least_scale(keypoints: Keypoints, wanted: bool | None) -> float | None:
    """From what size on to look at a part, or None to leave it out. `wanted` is the job's setting for it."""
    least, found = LEAST_SCALES[wanted], keypoints.found
    if least is None:
        return None
    large = body_scales(keypoints.pixels[found], keypoints.confidence[found]) > least
    seconds = large.mean() * np.ptp(keypoints.times[found]) if len(large) else 0
    return 0.7 * least if len(large) and (large.mean() > 0.5 or seconds > _LEAST_SECONDS) else None


def shoulders_are_out(keypoints: Keypoints, size: tuple[int, int]) -> bool:
    """Whether, most of the time, neither is in a picture of this size."""
    shoulders = keypoints.pixels[keypoints.found][:, _SHOULDERS]
    return bool(((shoulders >= 0) & (shoulders < size)).all(-1).any(-1).mean() < 0.5)


def may_be_close_up(keypoints: Keypoints, size: tuple[int, int]) -> bool:
    """The detector also fits a body to a hand or a face, but is then unsure of its shoulders."""
    unsure = np.median(keypoints.confidence[keypoints.found][:, _SHOULDERS].max(1)) < 0.6
    return bool(unsure) or shoulders_are_out(keypoints, size)
