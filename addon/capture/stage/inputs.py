"""Each camera's input: its footage, its calibration and the people in it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.cameras.camera import Camera
from ....tracking_core.errors import InputError
from ....tracking_core.take import take_rate
from ..detect.imported import KeypointFootage
from ..formats.keypoints import read_keypoints
from ..job import Job
from ..media.depth_sequence import DepthSequence
from ..media.footage import Footage, open_footage
from .calibration import cameras_for

_RANGE_MARGIN = 0.3  # seconds detected beyond the range in other views, as their offsets are not yet exact


@dataclass(frozen=True)
class Input:
    """One camera's input.

    Attributes:
        camera: From the calibration; without one, a guess: the lens that the file states, or a usual one.
        imported: Another detector's file, and what it holds.
        start: The first view's time at this one's first frame, as far as it is known.
        in_step: Whether that is certain.
        calibration: The file that the camera is from.
    """

    footage: Footage
    camera: Camera
    imported: tuple[Path, dict[int, Floats]] | None = None
    start: float | None = None
    in_step: bool = False
    calibration: str | None = None
    known_lens: bool = False

    def frames_between(self, start: float, end: float | None, is_first: bool) -> np.ndarray:
        """The indices of the frames in this range of the take's clock, or all where the view's start is unknown."""
        if self.start is None:
            return self.footage.select()
        margin = 0 if is_first else _RANGE_MARGIN
        return self.footage.select(start - self.start - margin, None if end is None else end - self.start + margin)


def open_inputs(job: Job) -> list[Input]:
    """Open every input, so that a faulty one is refused before the long work begins."""
    if job.depth and not (job.videos or job.keypoints):
        return [_depth_alone(job, Path(job.depth))]
    footage = [open_footage(video, job.fps) for video in job.videos]
    imported: Sequence[tuple[Path, dict[int, Floats]] | None] = [None] * len(footage)
    if job.keypoints:
        imported = files = [(Path(path), read_keypoints(Path(path))) for path in job.keypoints]
        footage = footage or [KeypointFootage(path, frames, job.fps, job.size) for path, frames in files]
    infos = [each.info for each in footage]
    if job.calibration:
        cameras = cameras_for(job.calibration, infos, keep_size=not job.videos and not job.size)
    else:
        cameras = [Camera.usual((info.width, info.height), info.focal_length) for info in infos]
    if job.intrinsics:
        focal, centre = np.reshape(job.intrinsics, (2, 2))
        cameras = [replace(camera, focal=focal, centre=centre) for camera in cameras]
    if len(cameras) > 1 and any(camera.moves for camera in cameras):
        raise InputError(f"{job.calibration}: a moving camera can be used with one video only")
    for each, camera in zip(footage, cameras, strict=True):
        each.info = replace(each.info, width=camera.size[0], height=camera.size[1])
        if not job.videos and not job.size and not job.calibration:
            each.warnings.append(
                f"{each.info.path}: taking the pictures to be {camera.size[0]}x{camera.size[1]}; see --size"
            )
    starts = [0.0] + [0.0 if job.in_step else None] * (len(footage) - 1)
    known = job.in_step, job.calibration, bool(job.calibration or job.intrinsics)
    return [Input(*parts, *known) for parts in zip(footage, cameras, imported, starts, strict=True)]


def listen(inputs: list[Input]) -> list[Input]:
    """Fill in the starts that the sound gives away."""
    if all(given.start is not None for given in inputs):
        return inputs
    from ..media.sound import read_sound

    first = read_sound(inputs[0].footage)
    sounds = [first and read_sound(given.footage) for given in inputs[1:]]
    starts = [first.offset_of(sound) if first and sound else None for sound in sounds]
    return [inputs[0], *(replace(given, start=start) for given, start in zip(inputs[1:], starts, strict=True))]


def take_times(first: Footage, start: float, end: float | None) -> Floats:
    """The even grid on which the take is solved; it covers the first view's frames from `start` to `end` seconds."""
    start, end = first.times[first.select(start, end, every_frame=True)[[0, -1]]]
    rate = take_rate(first.info.fps)
    return start + np.arange(math.ceil((end - start) * rate - 0.1) + 1) / rate


def _depth_alone(job: Job, path: Path) -> Input:
    """Depth in the place of footage. Point clouds have no size of their own, and take their camera's."""
    sequence = DepthSequence(path, job.fps, job.depth_unit)
    if job.calibration:
        camera = cameras_for(job.calibration, [sequence.info], keep_size=sequence.is_cloud)[0]
    else:
        focal, centre = np.reshape(job.intrinsics or (), (2, 2))
        width, height = np.rint(2 * centre + 1) if sequence.is_cloud else (sequence.info.width, sequence.info.height)
        camera = replace(Camera.usual((int(width), int(height))), focal=focal, centre=centre)
    sequence.info = replace(sequence.info, width=camera.size[0], height=camera.size[1])
    return Input(sequence, camera, None, 0.0, True, job.calibration, True)
