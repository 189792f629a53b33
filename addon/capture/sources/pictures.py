"""The pictures of a detected person: silhouettes, and crops for registration."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ....tracking_core.arrays import Bools, Floats
from ....tracking_core.evidence.interface import BODY, camera_key
from ....tracking_core.observations import Keypoints
from ....tracking_core.passes.presets import PRESETS
from ....tracking_core.passes.sources.interface import Source
from ....tracking_core.passes.sources.pictures import RAYS, PictureSource, on_frames
from ....tracking_core.passes.sources.registration import Crop
from ....tracking_core.sensing.outlines import Outline
from ....tracking_core.solvers.smoother import Estimate
from ....tracking_core.take import rate_of
from ..detect.people import Masks
from ..job import Job
from ..media.crops import Crops, square_about
from ..media.footage import Footage
from ..media.frame import Frame
from ..media.matte import Matte, outline_about
from ..stage.cast import Performer
from ..stage.inputs import Input
from ..stage.staging import Stage
from .interface import Feed

_KEPT_CROPS = 2000  # in all views together, of 62 kB each
_IN_STEP = 0.2  # of a take's frame: a picture taken further from it than this shows another pose


@dataclass
class PictureFeed(Feed):
    footage: Sequence[Footage]
    times: Floats
    mattes: Sequence[Matte]  # for each view, or none
    crops: Sequence[Crops]  # likewise
    stride: int  # between the frames that the detector never passes over
    iterations: int
    mask_every: int = 0

    @classmethod
    def open(cls, job: Job, inputs: Sequence[Input], times: Floats) -> Self | None:
        if not (job.detector and job.videos) or job.depth:
            return None
        preset, footage = PRESETS[job.preset], [given.footage for given in inputs]
        silhouettes = preset.pictures or bool(job.mattes) if job.silhouettes is None else job.silhouettes
        registration = preset.pictures if job.registration is None else job.registration
        mattes = list(map(Matte, job.mattes, footage)) if silhouettes else []
        crops = [Crops(each, preset.stride, _KEPT_CROPS // len(footage)) for each in footage] if registration else []
        mask_every = preset.mask_every if silhouettes and not mattes else 0
        if len(footage) > 1:  # Outlines gain most from several views.
            mask_every = min(mask_every, 2)
        return cls(footage, times, mattes, crops, preset.stride, preset.picture_iterations, mask_every)

    def watch(self, view: int, frame: Frame, pixels: Floats, confidence: Floats) -> None:
        if self.crops:
            self.crops[view].keep(frame, pixels, confidence)

    def source(self, stage: Stage, performer: Performer) -> Source:
        people, seen = {view: each for view, each in enumerate(performer.views) if each}, performer.seen_at(self.times)

        def outlines(estimate: Estimate) -> dict[int, dict[int, Outline]]:
            if self.mattes:
                return {view: self._matte_outlines(estimate, view, stage.starts[view], seen) for view in people}
            return {
                view: self._mask_outlines(estimate, view, each.masks) for view, each in people.items() if each.masks
            }

        crops = {
            view: (
                self._crops(view, each.keypoints, stage.starts[view]),
                each.keypoints.at(self.times).confidence.mean(1),
            )
            for view, each in people.items()
            if self.crops
        }
        return PictureSource(outlines, crops, self.stride, int(seen.sum()), rate_of(self.times), self.iterations)

    def _crops(self, view: int, keypoints: Keypoints, start: float) -> Iterator[tuple[int, Crop]]:
        """Crops about the person, by frame of the take, from the pictures that have keypoints and are in step."""
        crops, places = self.crops[view], self._places(keypoints.times)
        indices, frames = self.footage[view].nearest(keypoints.times - start), np.rint(places).astype(int)
        usable = keypoints.found & (np.abs(places - frames) < _IN_STEP) & (frames >= 0) & (frames < len(self.times))
        rows = {int(indices[row]): row for row in np.flatnonzero(usable) if crops.is_due(indices[row])}
        squares = {index: square_about(keypoints.pixels[row], keypoints.confidence[row]) for index, row in rows.items()}
        for index, crop in crops.take(squares):
            yield int(frames[rows[index]]), crop

    def _matte_outlines(self, estimate: Estimate, view: int, start: float, seen: Bools) -> dict[int, Outline]:
        camera, footage = estimate.shared[camera_key(view)], self.footage[view]
        places, outlines = self._places(footage.times + start), {}
        for index, mask in self.mattes[view].masks(np.unique(footage.nearest(self.times[seen] - start))):
            frame = np.clip([round(places[index])], 0, len(self.times) - 1)
            pixels = camera.project(estimate.shared[BODY].pose(estimate.states[frame]).markers, frame)[0]
            outlines[index] = outline_about(mask, camera.size, pixels, RAYS)
        return on_frames(estimate, view, places[list(outlines)], list(outlines.values()))

    def _mask_outlines(self, estimate: Estimate, view: int, masks: Masks) -> dict[int, Outline]:
        size, pairs = estimate.shared[camera_key(view)].size, zip(masks.values, masks.to_picture, strict=True)
        outlines = [Outline.of(values / np.float32(255), to_picture, size, RAYS) for values, to_picture in pairs]
        return on_frames(estimate, view, self._places(masks.times), outlines)

    def _places(self, taken: Floats) -> Floats:
        """When pictures were `taken`, in frames of the take."""
        return (taken - self.times[0]) * rate_of(self.times)
