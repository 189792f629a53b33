"""Calibrated cameras that stand close together: their pictures, cut out for matching."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from ....tracking_core.arrays import Floats, Ints
from ....tracking_core.evidence.interface import BODY, camera_key
from ....tracking_core.passes.presets import PRESETS
from ....tracking_core.passes.sources.interface import Source
from ....tracking_core.passes.sources.stereo import StereoSource
from ....tracking_core.sensing.stereo import Grey
from ....tracking_core.solvers.smoother import Estimate
from ..job import Job
from ..media.footage import Footage
from ..media.frame import Frame
from ..stage.cast import Performer
from ..stage.inputs import Input
from ..stage.staging import Stage
from .interface import Feed

_IN_STEP = 0.003  # seconds: between pictures further apart, motion would pass for depth
_LARGEST_CROP = 720  # pixels


@dataclass
class StereoFeed(Feed):
    footage: Sequence[Footage]
    times: Floats
    every: int  # frames

    @classmethod
    def open(cls, job: Job, inputs: Sequence[Input], times: Floats) -> Self | None:
        if job.stereo and inputs[0].calibration and len(job.videos) > 1:
            return cls([given.footage for given in inputs], times, PRESETS[job.preset].stereo_every)
        return None

    def source(self, stage: Stage, performer: Performer) -> Source | None:
        if not all(performer.views):
            return None
        frames = np.flatnonzero(performer.seen_at(self.times))[:: self.every]
        return StereoSource(partial(self._crops, stage.starts, frames), len(self.footage))

    def _crops(
        self, starts: Sequence[float], frames: Ints, estimate: Estimate, views: Sequence[int]
    ) -> Iterator[tuple[int, list[Grey]]]:
        """The views' pictures at those of the take's `frames` (N,) in which they are in step."""
        indices, in_step = [], np.ones(len(frames), bool)
        for view in views:
            times = self.times[frames] - starts[view]
            indices.append(self.footage[view].nearest(times))
            in_step &= np.abs(self.footage[view].times[indices[-1]] - times) < _IN_STEP
        wanted = np.array(indices)[:, in_step]
        streams = [self.footage[view].frames(row) for view, row in zip(views, wanted, strict=True)]
        for frame, expected, *pictures in zip(frames[in_step, None], wanted.T.tolist(), *streams, strict=False):
            if [picture.index for picture in pictures] != expected:
                return  # a damaged frame was left out, so the streams are out of step from here on
            markers = estimate.shared[BODY].pose(estimate.states[frame]).markers
            pixels = [estimate.shared[camera_key(view)].project(markers, frame)[0] for view in views]
            yield int(frame[0]), list(map(_cut, pictures, pixels))


def _cut(picture: Frame, pixels: Floats) -> Grey:
    """About the markers' pixels (P, 2), on whole pixels, as resampling would blur the fractions that matter."""
    margin, size = 0.1 * np.ptp(pixels, axis=0).max() + 16, (picture.info.width, picture.info.height)
    low, high = (np.clip(corner, 0, size) for corner in (pixels.min(0) - margin, pixels.max(0) + margin))
    step = int((high - low).max() // _LARGEST_CROP) + 1
    matrix = np.column_stack([step * np.eye(2), np.floor(low) + (step - 1) / 2])
    width, height = ((high - low) // step + 2).astype(int).tolist()
    return picture.grey(matrix, width, height), matrix
