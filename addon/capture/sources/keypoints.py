"""The detector's keypoints, or those imported from another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from ....tracking_core.arrays import Floats
from ....tracking_core.errors import InputError
from ....tracking_core.passes.ground.lens import EXACT, STATED
from ....tracking_core.passes.presets import PRESETS
from ....tracking_core.passes.sources.interface import Source
from ....tracking_core.passes.sources.keypoints import KeypointSource
from ....tracking_core.passes.sources.lifted import Known
from ....tracking_core.passes.weights import LIFTER_BESIDE_DEPTH
from ..detect.learned import load_lifter
from ..job import Job
from ..media.footage import Footage
from ..stage.camera_motion import background_near
from ..stage.cast import Performer
from ..stage.inputs import Input
from ..stage.staging import Stage
from .interface import Feed

_PAST_FADE = 6  # frames into a take


@dataclass
class KeypointFeed(Feed):
    footage: Sequence[Footage]
    times: Floats
    filter_every: int
    iterations: int
    weight: float

    @classmethod
    def open(cls, job: Job, inputs: Sequence[Input], times: Floats) -> Self | None:
        if not job.detects:
            return None
        preset, footage = PRESETS[job.preset], [given.footage for given in inputs]
        if job.depth:  # Depth then sets the pace.
            return cls(footage, times, preset.filter_every, 0, LIFTER_BESIDE_DEPTH)
        return cls(footage, times, preset.filter_every, preset.keypoint_iterations, 1)

    def source(self, stage: Stage, performer: Performer) -> Source:
        stated = STATED if self.footage[0].info.focal_length else None
        known = Known(performer.height, stage.calibrated, EXACT if stage.known_lens else stated)
        backgrounds = {
            view: background_near(self.footage[view], self.times[:_PAST_FADE][-1], stage.starts[view], seen)
            for view, seen in enumerate(performer.keypoints)
            if seen and not stage.calibrated
        }
        settings = self.filter_every, self.iterations, self.weight
        try:
            return KeypointSource(self.times, performer.keypoints, load_lifter(), known, *settings, backgrounds)
        except InputError as error:
            raise InputError(f"{self.footage[0].info.path}: {error}") from error
