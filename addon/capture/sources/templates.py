"""No detector: one fixed camera and one figure, found by templates and silhouettes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.cameras.lines import Background
from ....tracking_core.errors import InputError
from ....tracking_core.observations import Keypoints
from ....tracking_core.passes.ground.lens import EXACT, STATED
from ....tracking_core.passes.presets import PRESETS
from ....tracking_core.passes.sources.interface import Source
from ....tracking_core.passes.sources.lifted import Known
from ....tracking_core.passes.sources.templates import TemplateSource
from ....tracking_core.progress import Report
from ....tracking_core.templates.character import Character, height_of
from ..bank_file import read_bank, template_poses
from ..detect.learned import load_outline_lifter
from ..formats.start_pose import read_start_pose
from ..job import Job
from ..media.matte import Matte
from ..stage.camera_motion import background_near
from ..stage.cast import Performer
from ..stage.inputs import Input
from ..stage.staging import Stage
from .interface import Feed
from .masks import check_start_is_shown, masked_view


@dataclass
class TemplateFeed(Feed):
    given: Input
    times: Floats
    character: Character | None
    matte: Matte | None
    start_pose: str | None
    pose: tuple[int, Floats] | None  # its frame, and its joints in the camera's axes
    iterations: int
    share = 1.0

    @classmethod
    def open(cls, job: Job, inputs: Sequence[Input], times: Floats) -> Self | None:
        if job.detector or job.depth:
            return None
        given, height = inputs[0], job.heights[0] if job.heights else None
        character = Character.of(read_bank(job.bank), height) if job.bank else None
        height = character.skeleton.height if character else height
        pose = start_pose_seen(Path(job.start_pose), given, times, height) if job.start_pose else None
        matte = Matte(job.mattes[0], given.footage) if job.mattes else None
        return cls(given, times, character, matte, job.start_pose, pose, PRESETS[job.preset].template_iterations)

    def sense(self, stage: Stage, lead: Performer, report: Report) -> Stage:
        self._view = masked_view(self.given, self.matte, self.times, report)
        if self.pose and self.start_pose:
            check_start_is_shown(self._view, self.pose[0], self.start_pose)
        return stage

    def source(self, stage: Stage, performer: Performer) -> Source:
        stated = STATED if self.given.footage.info.focal_length else None
        known = Known(performer.height, stage.calibrated, EXACT if stage.known_lens or self.pose else stated)
        outline = self._view.silhouettes.outlines.pixels[0]
        time = self.times[(self._view.silhouettes.rows >= 0).argmax()]
        figure = Keypoints(np.array([time]), outline[None], np.ones((1, len(outline))))
        background = (
            Background.blank(time) if stage.calibrated else background_near(self.given.footage, time, 0, figure)
        )
        figures = self.character, template_poses(), self.pose
        return TemplateSource(
            self.times, self._view, load_outline_lifter(), *figures, known, background, self.iterations
        )


def start_pose_seen(path: Path, given: Input, times: Floats, height: float | None) -> tuple[int, Floats]:
    """The start pose's frame, and its joints in the camera's axes. A known height slides it along the line of sight."""
    time, joints = read_start_pose(path)
    if not times[0] - 0.05 <= time <= times[-1] + 0.05:
        raise InputError(f"{path}: its time, {time:g} s, is outside {times[0]:g} to {times[-1]:.2f} s")
    if height and not (given.calibration and abs(height / height_of(joints) - 1) < 0.1):
        joints = joints * height / height_of(joints)
    taken = given.footage.times[given.footage.nearest(np.array([time]))]
    return int(np.abs(times - taken).argmin()), joints
