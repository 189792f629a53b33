"""What to track, and how. Imports nothing heavy, so Blender can load it when the add-on is enabled."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...tracking_core.errors import InputError
from ...tracking_core.passes.presets import PRESETS, Search
from .files import shot_path
from .idle_settings import idle_settings
from .limits import FPS_RANGE, HEIGHT_RANGE, MAX_MODES, MAX_PEOPLE, MAX_SIDE, MAX_VIEWS, MIN_SIDE
from .tasks.progress import Status

TRACKERS = ("mht", "particle", "kalman")
_PATHS, _PATH_LISTS = ("calibration", "depth", "bank", "start_pose"), ("videos", "keypoints", "mattes")
# The panel holds a value for most settings, whether or not it shows them. These are there only if they were chosen.
_NEVER_IDLE = {"mattes": "a matte", "bank": "a bank", "start_pose": "a start pose", "subject": "a subject"}


@dataclass(frozen=True)
class Job:
    """One run's settings.

    Attributes:
        videos: One path a view: a video, a folder of numbered images, or one image of such a sequence.
        keypoints: Another detector's output for each view, used in place of ours. The videos may then be left out.
        heights: Metres, in the order of the people. Those left out get the default.
        start, end: Seconds from the first video's first frame.
        fps: The rate of image sequences, and of keypoints without a video.
        size: The pictures' width and height, for keypoints without a video or a calibration.
        in_step: Whether the views are known to start together.
        moving_camera: Whether the camera moves; None to find out.
        depth: A sequence of depth pictures or point clouds, registered to the one video or without any.
        depth_unit: Metres to a stored unit of depth; None for the format's usual one.
        intrinsics: The lens as fx, fy, cx and cy in pixels, where there is no calibration.
        mattes: For each video, the user's own masks of the performer.
        silhouettes, registration: Whether to fit the outline, and the body's templates; None leaves it to the preset.
        stereo: Whether calibrated cameras that stand close together also measure depth on the body.
        detector: False to track with templates alone.
        flat: Track the 2D figure in the picture, in place of the 3D skeleton.
        smoothness, foot_lock: Multiples of the usual strength; 0 turns each off.
        bank: A file of rendered templates, in place of the default body's.
        start_pose: A file with a pose that the user set on one frame.
        subject: A pixel x, y on the performer in the first video, and the seconds at which, if not the start.
        hands, face: Whether to track the fingers, and the face; None for where they are large enough to read.
        modes: How many hypotheses the MHT keeps; None for the usual number.
        people: How many to track, the most prominent first; None for everyone.
        cache: A folder that keeps detections between runs; None keeps nothing.
    """

    videos: tuple[str, ...] = ()
    heights: tuple[float, ...] = ()
    start: float = 0.0
    end: float | None = None
    fps: float = 30.0
    preset: str = "balanced"
    tracker: str = "mht"
    modes: int | None = None
    calibration: str | None = None
    people: int | None = 1
    cache: str | None = None
    keypoints: tuple[str, ...] = ()
    size: tuple[int, int] | None = None
    in_step: bool = False
    moving_camera: bool | None = None
    depth: str | None = None
    depth_unit: float | None = None
    intrinsics: tuple[float, float, float, float] | None = None
    mattes: tuple[str, ...] = ()
    silhouettes: bool | None = None
    registration: bool | None = None
    stereo: bool = True
    detector: bool = True
    flat: bool = False
    smoothness: float = 1.0
    foot_lock: float = 1.0
    bank: str | None = None
    start_pose: str | None = None
    subject: tuple[float, ...] = ()
    hands: bool | None = None
    face: bool | None = None

    def checked(self) -> "Job":
        """This job, if it can be run. It is not checked when it is made, as a take file keeps the job of its day."""
        views = len(self.videos or self.keypoints) or int(bool(self.depth))
        if "" in self.videos + self.keypoints + self.mattes or "" in (getattr(self, name) for name in _PATHS):
            raise InputError("a file's name is empty")
        if not views:
            raise InputError("nothing to track: give a video")
        _check_range("the number of views", views, 1, MAX_VIEWS)
        if self.keypoints and len(self.keypoints) != views:
            raise InputError(f"there are {views} videos but keypoints for {len(self.keypoints)}; give one for each")
        if self.moving_camera and len(self.videos) != 1:
            raise InputError("a moving camera can be followed in one video only")
        if self.mattes and len(self.mattes) != len(self.videos):
            raise InputError(f"there are {len(self.videos)} videos but {len(self.mattes)} mattes; give one for each")
        if self.depth and views > 1:
            raise InputError("depth can be used with one video at most")
        if not self.detector and (views > 1 or self.keypoints):
            raise InputError("without the detector, one video is tracked, with no keypoints")
        if (self.depth or not self.detector) and (self.people != 1 or self.moving_camera):
            raise InputError("with depth, or without the detector, one person is tracked before a fixed camera")
        if self.depth and not (self.calibration or self.intrinsics):
            raise InputError(f"{self.depth}: depth needs the camera's lens; give a calibration or the intrinsics")
        if self.flat and not (self.detector or self.start_pose):
            raise InputError("with no detector, the 2D figure needs a start pose")
        if self.flat and (views > 1 or self.depth):
            raise InputError("the 2D figure is tracked in one video, without depth")
        if self.depth and self.keypoints and not (self.videos or self.size or self.calibration):
            raise InputError("keypoints beside depth need the size of the pictures that they were found in")
        for name, why in idle_settings(self):
            if name in _NEVER_IDLE and getattr(self, name):
                raise InputError(f"{_NEVER_IDLE[name]} {why}")
        if self.depth_unit is not None:
            _check_range("the depth unit in metres", self.depth_unit, 1e-6, 1e3)
        if self.intrinsics and self.calibration:
            raise InputError("give a calibration or intrinsics, not both")
        for name, value in zip(("fx", "fy", "cx", "cy"), self.intrinsics or (), strict=False):
            _check_range(f"{name} in pixels", value, 1 if name[0] == "f" else -MAX_SIDE, 1e6)
        for side in self.size or ():
            _check_range("a side of the picture", side, MIN_SIDE, MAX_SIDE)
        for height in self.heights:
            _check_range("the height in metres", height, *HEIGHT_RANGE)
        if not 0 <= self.start < math.inf:
            raise InputError(f"the start must be 0 s or later, not {self.start:g}")
        if self.end is not None and not self.end > self.start:
            raise InputError(f"the end ({self.end:g} s) must come after the start ({self.start:g} s)")
        if self.subject:
            self._check_subject()
        _check_range("the frame rate", self.fps, *FPS_RANGE)
        _check_choice("preset", self.preset, tuple(PRESETS))
        _check_choice("tracker", self.tracker, TRACKERS)
        _check_range("the smoothness", self.smoothness, 0, 10)
        _check_range("the foot lock", self.foot_lock, 0, 10)
        if self.modes is not None:
            _check_range("the number of modes", self.modes, 1, MAX_MODES)
        if self.people is not None:
            _check_range("the number of people", self.people, 1, MAX_PEOPLE)
        if len(self.heights) > (self.people or MAX_PEOPLE):
            raise InputError(f"there are more heights ({len(self.heights)}) than people ({self.people or MAX_PEOPLE})")
        return self

    def _check_subject(self) -> None:
        if len(self.subject) not in (2, 3):
            raise InputError("the subject is a pixel's X and Y, and may be followed by the seconds at which")
        for axis, value in zip("XY", self.subject, strict=False):
            _check_range(f"the subject's {axis} in pixels", value, 0, MAX_SIDE)
        for seconds in self.subject[2:]:
            if not (self.start <= seconds <= (self.end or math.inf) and seconds < math.inf):
                raise InputError(f"the subject's time, {seconds:g} s, is outside the range that is tracked")

    def perform(self, result: Path, tell: Callable[[Status], None]) -> None:
        """As a task: write a take file for each shot."""
        from .pipeline import run
        from .take_file import write_take_file

        for shot, take_file in enumerate(run(self, tell)):
            write_take_file(shot_path(result, shot), take_file)

    @property
    def detects(self) -> bool:
        """Whether there are keypoints to track with."""
        return self.detector and bool(self.videos or self.keypoints)

    @property
    def reads_parts(self) -> bool:
        """Whether hands and faces can be looked for."""
        return self.detector and bool(self.videos) and not self.flat

    @property
    def camera_moves(self) -> bool | None:
        """None where the footage is to tell."""
        return self.moving_camera if self.detects and not (self.depth or self.flat) else False

    @property
    def search(self) -> Search:
        return Search(self.tracker, self.modes or Search().modes)

    @property
    def inputs(self) -> list[str]:
        """The path of everything that the job reads."""
        listed = [path for name in _PATH_LISTS for path in getattr(self, name)]
        return listed + [path for name in _PATHS if (path := getattr(self, name))]

    def with_paths(self, change: Callable[[str], str]) -> "Job":
        """The same job with `change` applied to the path of each input."""
        changed: dict[str, Any] = {name: tuple(map(change, getattr(self, name))) for name in _PATH_LISTS}
        changed |= {name: change(path) for name in _PATHS if (path := getattr(self, name))}
        return replace(self, **changed)


def _check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"{name} must be from {low:g} to {high:g}, not {value:g}")


def _check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"unknown {name} {value!r}; choose from {', '.join(choices)}")
