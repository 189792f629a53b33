"""A depth sequence: one fixed camera and one person, with colour or without."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, cast

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.body.skeleton import DEFAULT_HEIGHT
from ....tracking_core.cameras.camera import Camera
from ....tracking_core.corrections import Feel
from ....tracking_core.errors import InputError
from ....tracking_core.observations import Keypoints
from ....tracking_core.parallel import in_parallel
from ....tracking_core.passes.presets import PRESETS
from ....tracking_core.passes.sources.depth import DepthSource
from ....tracking_core.passes.sources.interface import Source
from ....tracking_core.progress import Report
from ....tracking_core.sensing.clouds import Cloud, sense
from ....tracking_core.sensing.depth_view import DepthView
from ....tracking_core.sensing.outlines import Outline
from ....tracking_core.sensing.room import Room
from ....tracking_core.take import rate_of
from ..bank_file import template_poses
from ..detect.learned import load_outline_lifter
from ..job import Job
from ..media.depth_sequence import DepthSequence
from ..stage.cast import Performer
from ..stage.inputs import Input
from ..stage.staging import Stage
from .interface import Feed

MAX_SECONDS = 5 * 60  # Every frame's points are held in memory.
_ROOM_SAMPLES = 12


@dataclass
class DepthFeed(Feed):
    sequence: DepthSequence
    name: str  # as the user gave it
    times: Floats
    feel: Feel
    with_outlines: bool
    iterations: tuple[int, int]
    alone: bool  # with no keypoints
    share = 0.7

    @classmethod
    def open(cls, job: Job, inputs: Sequence[Input], times: Floats) -> Self | None:
        if not job.depth:
            return None
        if times[-1] - times[0] > MAX_SECONDS:
            raise InputError(
                f"{job.depth}: longer than the limit of {MAX_SECONDS // 60} minutes for depth; track a shorter range"
            )
        footage, camera, colour = inputs[0].footage, inputs[0].camera, inputs[0].footage.info
        if camera.moves:
            raise InputError(f"{job.calibration}: depth needs a fixed camera")
        alone = isinstance(footage, DepthSequence)
        sequence = cast(DepthSequence, footage) if alone else DepthSequence(Path(job.depth), colour.fps, job.depth_unit)
        if not alone:
            sequence.keep_time_with(footage)
            footage.warnings += sequence.warnings
            sequence.warnings = footage.warnings
        if abs(sequence.info.duration - colour.duration) > 0.02 * colour.duration + 2.5 / colour.fps:
            frames = round(sequence.info.duration * colour.fps)
            raise InputError(f"{job.depth}: spans {frames} frames, but {colour.path} has {colour.frame_count}")
        sequence.lens(camera)  # Refuses a mismatch before the long work.
        feel, iterations = Feel(job.smoothness, job.foot_lock), PRESETS[job.preset].depth_iterations
        return cls(sequence, job.depth, times, feel, job.silhouettes is not False, iterations, not job.detects)

    def sense(self, stage: Stage, lead: Performer, report: Report) -> Stage:
        room = Room(self.sequence.lens(stage.cameras[0]))
        sensed = _sense(self.sequence, room, stage.cameras[0], self.times, lead.keypoints[0], report)
        unit = f"is the depth unit of {self.sequence.unit:g} m right?"
        if len(sensed) < 3:
            raise InputError(f"{self.name}: nobody was found in it; {unit}")
        self._view = DepthView.of(sensed, len(self.times), room, stage.cameras[0], lead.height)
        measured = self._view.rough_height()
        if not 0.55 < measured / (lead.height or DEFAULT_HEIGHT - 0.1) < 1.5:
            raise InputError(f"{self.name}: makes the performer about {measured:.2g} m tall; {unit}")
        return replace(stage, cameras=[self._view.camera], calibrated=True)

    def source(self, stage: Stage, performer: Performer) -> Source:
        rate, poses = rate_of(self.times), template_poses()
        settings = performer.height, self.with_outlines, self.iterations, load_outline_lifter() if self.alone else None
        return DepthSource(self._view, poses, rate, self.feel, *settings)


def _sense(
    sequence: DepthSequence, room: Room, camera: Camera, times: Floats, keypoints: Keypoints | None, report: Report
) -> dict[int, tuple[Cloud, Outline]]:
    """The person's points and outlines on the take's frames that show them. The `room` is learned first."""
    indices = sequence.nearest(times)
    samples = np.unique(indices[np.linspace(0, len(times) - 1, _ROOM_SAMPLES).astype(int)])
    room.learn([depths for index in samples if (depths := sequence.depths(index, room.camera)) is not None])
    seen, sensed = keypoints and keypoints.at(times), {}

    def sense_frame(frame: int) -> tuple[Cloud, Outline] | None:
        if (depths := sequence.depths(indices[frame], room.camera)) is None:
            return None
        sure = seen.pixels[frame, seen.confidence[frame] > 0.5] if seen else np.zeros((0, 2))
        return sense(room, depths, room.person(depths, room.camera.to_pixels(camera.rays(sure))), camera)

    frames = np.flatnonzero(np.abs(sequence.times[indices] - times) < 0.4 * (times[1] - times[0])).tolist()
    for frame, found in zip(frames, in_parallel(sense_frame, frames), strict=True):
        report(frame / len(times))
        if found:
            sensed[frame] = found
    return sensed
