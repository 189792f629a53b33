"""The pass for calibrated cameras that stand close together: their pictures, cut out and matched."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...tracking_core.arrays import Floats
from ...tracking_core.passes.solve import Solution
from ...tracking_core.passes.stereo import match_views, with_stereo
from ...tracking_core.sensing.stereo import Grey, stereo_groups
from .frame import Frame
from .progress import Report, part_of
from .sources import Source

_EVERY = {"fast": 3, "balanced": 2, "best": 1}  # frames
_IN_STEP = 0.003  # seconds: between pictures further apart, motion would pass for depth
_LARGEST_CROP = 720  # pixels


def refine_by_stereo(
    sources: Sequence[Source], starts: Sequence[float], times: Floats, solution: Solution, preset: str, report: Report
) -> Solution:
    """The solution improved by each group of close cameras that are in step; unchanged if there is none."""
    performance, evidence = solution.performance, []
    frames = np.flatnonzero(performance.seen)[:: _EVERY[preset]]
    groups = stereo_groups(solution.cameras, np.median(performance.states[frames, :3], 0))
    for number, views in enumerate(groups):
        indices = np.array([sources[view].footage.nearest(times[frames] - starts[view]) for view in views])
        taken = np.array(
            [sources[view].footage.times[row] + starts[view] for view, row in zip(views, indices, strict=True)]
        )
        in_step = (np.abs(taken - times[frames]) < _IN_STEP).all(0)
        if in_step.any():
            crops = _crops(
                sources, solution, views, frames[in_step], indices[:, in_step], part_of(report, number, len(groups) + 1)
            )
            evidence.append(match_views(solution, views, crops))
    return with_stereo(solution, evidence, part_of(report, len(groups), len(groups) + 1)) if evidence else solution


def _crops(
    sources: Sequence[Source],
    solution: Solution,
    views: Sequence[int],
    frames: np.ndarray,
    indices: np.ndarray,
    report: Report,
) -> Iterator[tuple[int, list[Grey]]]:
    """The views' pictures at `indices` (V, N), which show the take's `frames` (N,)."""
    streams, performance = (
        [sources[view].footage.frames(row) for view, row in zip(views, indices, strict=True)],
        solution.performance,
    )
    for column, pictures in enumerate(zip(*streams, strict=False)):
        if [picture.index for picture in pictures] != indices[:, column].tolist():
            return  # a damaged frame was left out, so the streams are out of step from here on
        report(column / len(frames))
        frame = frames[[column]]
        markers = performance.skeleton.pose(performance.states[frame]).markers
        yield (
            int(frame[0]),
            [
                _cut(picture, solution.cameras[view].project(markers, frame)[0])
                for view, picture in zip(views, pictures, strict=True)
            ],
        )


def _cut(picture: Frame, pixels: Floats) -> Grey:
    """About the markers' pixels (P, 2), on whole pixels, as resampling would blur the fractions that matter."""
    margin, size = 0.1 * np.ptp(pixels, axis=0).max() + 16, (picture.info.width, picture.info.height)
    low, high = (np.clip(corner, 0, size) for corner in (pixels.min(0) - margin, pixels.max(0) + margin))
    step = int((high - low).max() // _LARGEST_CROP) + 1
    matrix = np.column_stack([step * np.eye(2), np.floor(low) + (step - 1) / 2])
    width, height = ((high - low) // step + 2).astype(int).tolist()
    return picture.grey(matrix, width, height), matrix
