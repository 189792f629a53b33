"""The detector's keypoints, or those imported from another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from ....tracking_core.arrays import Floats
from ....tracking_core.passes.presets import PRESETS
from ....tracking_core.passes.sources.interface import Source
from ....tracking_core.passes.sources.keypoints import KeypointSource, Known
from ....tracking_core.passes.weights import LIFTER_BESIDE_DEPTH
from ..detect.learned import load_lifter
from ..job import Job
from ..stage.cast import Performer
from ..stage.inputs import Input
from ..stage.staging import Stage
from .interface import Feed


@dataclass
class KeypointFeed(Feed):
    times: Floats
    filter_every: int
    iterations: int
    weight: float

    @classmethod
    def open(cls, job: Job, inputs: Sequence[Input], times: Floats) -> Self | None:
        if not job.detects:
            return None
        preset = PRESETS[job.preset]
        if job.depth:  # Depth then sets the pace.
            return cls(times, preset.filter_every, 0, LIFTER_BESIDE_DEPTH)
        return cls(times, preset.filter_every, preset.keypoint_iterations, 1)

    def source(self, stage: Stage, performer: Performer) -> Source:
        known = Known(performer.height, stage.calibrated, stage.known_lens)
        keypoints = performer.keypoints
        return KeypointSource(
            self.times, keypoints, load_lifter(), known, self.filter_every, self.iterations, self.weight
        )
