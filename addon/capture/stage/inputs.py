"""Each camera's input: its footage, its calibration and the people in it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.cameras.camera import Camera
from ....tracking_core.errors import InputError
from ....tracking_core.take import take_rate
from ..detect.imported import KeypointFootage, on_footage
from ..formats.keypoints import KeypointFile, read_keypoints
from ..job import Job
from ..limits import MAX_SECONDS, is_possible_lens
from ..media.depth_sequence import DepthSequence
from ..media.footage import Footage, open_footage, probe
from ..media.footage_info import FootageInfo
from .calibration import Chosen, choose_cameras

_RANGE_MARGIN = 0.3  # seconds detected beyond the range in other views, as their offsets are not yet exact
_ENOUGH_TO_MATCH = 3.0  # seconds of motion, from which views are matched and cameras found or checked

Imported = tuple[Path, dict[int, Floats]]


@dataclass(frozen=True)
class Input:
    """One camera's input.

    Attributes:
        camera: From the calibration; without one, a guess: the lens that the file states, or a usual one.
        imported: Another detector's file, and its people by the index of their frame.
        start: The first view's time at this one's first frame, as far as it is known.
        in_step: Whether that is certain.
        calibration: The file that the camera's pose is from.
        unit: The metres that its unit was taken for.
        numbered_start: The start that the numbers in the files' names give, if they may be of one clock.
        first_duration: Seconds of the first view, if there are several.
    """

    footage: Footage
    camera: Camera
    imported: Imported | None = None
    start: float | None = None
    in_step: bool = False
    calibration: str | None = None
    known_lens: bool = False
    unit: float = 1.0
    numbered_start: float | None = None
    first_duration: float | None = None

    def frames_between(self, start: float, end: float | None, is_first: bool) -> np.ndarray:
        """The indices of the frames to look at for this range of the take's clock; all, if the start is unknown."""
        info = self.footage.info
        if self.start is None and self.footage.times[-1] > MAX_SECONDS:
            raise InputError(
                f"{info.path}: is over {MAX_SECONDS // 60} minutes long, and no sound shows where the range falls in "
                "it; trim it, or say that the videos are in step"
            )
        if self.start is None:
            return self.footage.select()
        end = min(math.inf if end is None else end, self.first_duration or math.inf)
        start, end = start - self.start, min(end - self.start, info.duration)
        if end <= max(start, 0):
            raise InputError(f"{info.path}: shows nothing of the range, as it lasts only {info.duration:.2f} s")
        lacking = _ENOUGH_TO_MATCH - (end - start) if self.first_duration else 0
        margin = max(lacking / 2, 0) + (0 if is_first else _RANGE_MARGIN)
        margin = min(margin, max(MAX_SECONDS - (end - start) - 1, 0) / 2)
        return self.footage.select(start - margin, end + margin)


def open_inputs(job: Job) -> list[Input]:
    """Open every input, so that a faulty one is refused before the long work begins."""
    keypoints = [read_keypoints(Path(path), job.fps) for path in job.keypoints]
    footage = [open_footage(video, job.fps) for video in job.videos]
    footage = footage or [KeypointFootage(each, job.fps, job.size) for each in keypoints]
    footage = footage or [DepthSequence(Path(job.depth or ""), job.fps, job.depth_unit)]
    _check_distinct(job.keypoints or [each.info.path for each in footage])
    inputs = _with_cameras(job, footage)
    _check_pictures(job, inputs)
    origins = [_named_time(each) for each in footage]
    for view, each in enumerate(keypoints):
        frames, origins[view] = on_footage(_in_pixels(job, each, inputs[view]), footage[view])
        inputs[view] = replace(inputs[view], imported=(each.path, frames))
    return [_timed(job, given, origin, origins[0], inputs[0]) for given, origin in zip(inputs, origins, strict=True)]


def _check_distinct(paths: Sequence[str]) -> None:
    for first, second in combinations(paths, 2):
        if Path(first).samefile(second):
            raise InputError(f"{second}: is given twice; each view needs its own")


def _with_cameras(job: Job, footage: Sequence[Footage]) -> list[Input]:
    """Point clouds, and keypoints unless theirs is given, have no size of their own, and take their camera's."""
    infos = [each.info for each in footage]
    is_sized = bool(job.videos or job.size or (infos[0].width and not job.keypoints))
    if job.calibration:
        chosen = choose_cameras(job.calibration, infos, keep_size=not is_sized)
    else:
        chosen = Chosen([_typed_or_guessed(job, info) for info in infos], False, 1.0, [])
    if len(footage) > 1 and any(camera.moves for camera in chosen.cameras):
        raise InputError(f"{job.calibration}: a moving camera can be used with one video only")
    footage[0].warnings += chosen.warnings
    for each, camera in zip(footage, chosen.cameras, strict=True):
        each.info = replace(each.info, width=camera.size[0], height=camera.size[1])
    calibration, known_lens = job.calibration if chosen.placed else None, bool(job.calibration or job.intrinsics)
    first = Input(footage[0], chosen.cameras[0], None, None, job.in_step, calibration, known_lens, chosen.unit)
    first = replace(first, first_duration=infos[0].duration if len(footage) > 1 else None)
    return [first, *(replace(first, footage=footage[k], camera=chosen.cameras[k]) for k in range(1, len(footage)))]


def _typed_or_guessed(job: Job, info: FootageInfo) -> Camera:
    if not job.intrinsics:
        return Camera.usual((info.width, info.height), info.focal_length)
    focal, centre = np.reshape(job.intrinsics, (2, 2)).astype(float)
    width, height = (info.width, info.height) if info.width else np.rint(2 * centre + 1).astype(int).tolist()
    if min(width, height) < 1 or not is_possible_lens(focal, centre, (width, height)):
        raise InputError(f"{info.path}: the intrinsics do not suit pictures of {width}x{height}; give them in pixels")
    return replace(Camera.usual((width, height)), focal=focal, centre=centre)


def _check_pictures(job: Job, inputs: Sequence[Input]) -> None:
    """Refuse the settings that contradict the pictures' size."""
    first = inputs[0].footage.info
    for info in (given.footage.info for given in inputs):
        if job.size and (info.width, info.height) != tuple(job.size):
            raise InputError(f"{info.path}: is {info.width}x{info.height}, not the size that was given")
        if job.intrinsics and job.videos and (info.width, info.height) != (first.width, first.height):
            raise InputError(
                f"{info.path}: is not of the size of {first.path}, so one set of intrinsics cannot fit both"
            )
    if job.subject and not (0 <= job.subject[0] <= first.width and 0 <= job.subject[1] <= first.height):
        raise InputError(f"{first.path}: the subject's pixel is outside its {first.width}x{first.height} pictures")
    if job.subject[2:] and job.subject[2] > first.duration:
        raise InputError(f"{first.path}: ends at {first.duration:.2f} s, before the subject's {job.subject[2]:g} s")


def _in_pixels(job: Job, keypoints: KeypointFile, given: Input) -> KeypointFile:
    if not (job.videos or job.size or job.calibration):
        if keypoints.is_normalised:
            raise InputError(f"{keypoints.path}: its points are shares of the picture, not pixels; give --size")
        width, height = given.camera.size
        given.footage.warnings.append(f"{keypoints.path}: taking the pictures to be {width}x{height}; see --size")
    return keypoints.in_pixels(given.camera.size)


def _named_time(footage: Footage) -> float | None:
    """Seconds, by the number in the first file's name."""
    numbering = footage.numbering
    return numbering.numbers[0] * (numbering.tick or 1 / footage.info.fps) if numbering else None


def _timed(job: Job, given: Input, origin: float | None, first_origin: float | None, first: Input) -> Input:
    """With its start. Numbers that overlap may be of one clock, and for keypoints that are in step they are."""
    if given is first:
        return replace(given, start=0.0)
    later = None if origin is None or first_origin is None else origin - first_origin
    if later is not None and not -given.footage.info.duration < later < first.footage.info.duration:
        later = None
    if job.in_step:
        return replace(given, start=later if later and job.keypoints else 0.0)
    return replace(given, numbered_start=later or None)


def check_rate_is_used(job: Job) -> None:
    """Refuse a frame rate that no input goes by, as each has times of its own."""
    infos = [probe(video, job.fps) for video in job.videos]
    if infos and not any(abs(info.fps / job.fps - 1) < 0.05 for info in infos):
        raise InputError(f"{infos[0].path}: has its own times, at {infos[0].fps:.4g} a second, so --fps has no effect")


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
