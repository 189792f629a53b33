"""Whether a finished take makes sense. It goes by the whole take, so a jump or a fall counts for nothing."""

from collections.abc import Iterator

import numpy as np

from ....tracking_core.acting_doubts import doubtful_parts
from ....tracking_core.arrays import Floats
from ....tracking_core.body.anatomy import LIMBS, MARKER_NAMES, both_sides, marker_indices
from ....tracking_core.doubts import doubtful_stretches
from ....tracking_core.errors import InputError
from ....tracking_core.observations import Keypoints, keypoint_indices
from ....tracking_core.take import Performance, View, rate_of
from ..limits import HEIGHT_RANGE
from ..take_file import TakeFile

_JOINTS = both_sides("Shoulder", "Elbow", "Wrist", "Hip", "Knee", "Ankle")
_CROWN = MARKER_NAMES.index("Crown")
_SAMPLES = 200  # frames
_LISTED = 5  # doubtful stretches
_GLIMPSED = 0.3  # of a take. The network fits a body to feet or to furniture, but seldom for long.
_HEIGHT_ERROR = 0.06  # as a share of the height that was given
_USUAL_HEIGHTS = (1.0, 2.05)  # metres
_DISTANCES = (0.1, 120.0)  # of the head from the camera, in body heights
_FASTEST = 8.0  # body heights a second, kept up: more than any sprinter's
_UNDER, _OVER = -0.15, 0.12  # body heights, of the lowest point from the floor
_POOR_FIT, _NO_FIT = 0.04, 0.09  # the joints' usual distance from their keypoints, in body heights


def doubts_about(take_file: TakeFile, is_only_shot: bool = True) -> list[str]:
    """Warnings on each performer's size, distance, floor and fit, and on the stretches that are in doubt.

    Raises:
        InputError: If the only track cannot be of the person in the footage. One of several only gets a warning.
    """
    take, doubts = take_file.take, list[str]()
    for number, performance in enumerate(take.performances, 1):
        who = "the performer" if len(take.performances) == 1 else f"person {number}"
        for view, is_fatal, remark in _faults(take_file, performance, number <= len(take_file.job.heights)):
            doubts.append(f"{take.views[view].source}: {who} {remark}")
            if is_fatal and is_only_shot and len(take.performances) == 1:
                raise InputError(doubts[-1])
        # A hand or a face that is out of sight is at rest, and there is nothing to look at.
        parts = [each for each in doubtful_parts(take, performance) if not each[2].endswith("not seen")]
        if stretches := doubtful_stretches(take, performance) + parts:
            whose = "" if len(take.performances) == 1 else f" for {who}"
            doubts.append(f"{take.views[0].source}: worth a second look{whose}: {_listed(take.times, stretches)}")
    return doubts


def _listed(times: Floats, stretches: list[tuple[int, int, str]]) -> str:
    """The longest few, in order."""
    longest = sorted(sorted(stretches, key=lambda stretch: stretch[0] - stretch[1])[:_LISTED])
    named = [f"{times[first]:.1f} to {times[last]:.1f} s ({what.lower()})" for first, last, what in longest]
    return ", ".join(named) + f", and {len(stretches) - _LISTED} shorter stretches" * (len(stretches) > _LISTED)


def _faults(take_file: TakeFile, performance: Performance, has_height: bool) -> Iterator[tuple[int, bool, str]]:
    """For each: the view, whether it makes the take useless, and the end of a sentence about the person."""
    take, skeleton, seen = take_file.take, performance.skeleton, np.flatnonzero(performance.seen)
    if not len(seen):
        return
    if performance.seen.mean() < _GLIMPSED and np.median(performance.confidence[seen, 1:], 0).max() < 0.5:
        yield 0, True, "is only glimpsed, with no limb clear; if someone is there, track just the range that shows them"
    frames = seen[:: 1 + len(seen) // _SAMPLES]
    markers, height = skeleton.pose(performance.states[frames]).markers, float(skeleton.rest_tails[:, 2].max())
    check = "check the calibration" if take_file.job.calibration else "check the lens and the size of the pictures"

    if not 0.8 * HEIGHT_RANGE[0] < height < 1.1 * HEIGHT_RANGE[1]:
        yield 0, True, f"came out {height:.2f} m tall; {check}"
    elif has_height and abs(height / skeleton.height - 1) > _HEIGHT_ERROR:
        yield 0, False, f"measures {height:.2f} m, not {skeleton.height:.2f} m; check the height and the cameras' scale"
    elif not has_height and not _USUAL_HEIGHTS[0] < height < _USUAL_HEIGHTS[1]:
        yield 0, False, f"measures {height:.2f} m; if that is wrong, give the height"

    for index, (view, keypoints) in enumerate(zip(take.views, performance.keypoints, strict=True)):
        distance = float(np.median(np.linalg.norm(view.camera.to_local(markers, frames)[:, _CROWN], axis=1)))
        if not _DISTANCES[0] < distance / height < _DISTANCES[1]:
            yield index, True, f"came out {distance:.3g} m from the camera; {check}"
        elif keypoints and (misfit := _misfit(view, keypoints, markers, frames) / height) > _POOR_FIT:
            advice = check if len(take.views) > 1 else "is it a person, and are the keypoints of a known layout?"
            yield index, misfit > _NO_FIT, f"misses the keypoints by {100 * misfit * height:.0f} cm a joint; {advice}"

    speed = float(np.median(np.linalg.norm(np.gradient(performance.states[:, :3], axis=0)[seen], axis=1)))
    if speed * rate_of(take.times) > _FASTEST * height:
        yield 0, False, f"travels at {speed * rate_of(take.times):.0f} m/s; check the frame rate"

    if _feet_are_seen(performance, frames):
        lowest = markers[..., 2].min(1)
        if np.median(lowest) < _UNDER * height:
            yield 0, False, f"is mostly {-np.median(lowest):.2f} m under the floor; unless on lower ground, {check}"
        elif np.quantile(lowest, 0.05) > _OVER * height:
            above = np.quantile(lowest, 0.05)
            yield 0, False, f"stays {above:.2f} m or more above the floor; unless on something raised, {check}"


def _misfit(view: View, keypoints: Keypoints, markers: Floats, frames: np.ndarray) -> float:
    """Metres across the line of sight: the median over the frames of the mean over the joints that are plainly seen."""
    pixels, joints = keypoints.pixels[frames][:, keypoint_indices(*_JOINTS)], markers[:, marker_indices(*_JOINTS)]
    inside = ((pixels >= 0) & (pixels < view.camera.size)).all(-1)
    plain = inside & (keypoints.confidence[frames][:, keypoint_indices(*_JOINTS)] > 0.5)
    local = view.camera.to_local(joints, frames)
    misses = np.linalg.norm(view.camera.rays(pixels) * np.abs(local[..., 2:]) - local, axis=-1)
    judged = plain.sum(1) >= 4
    return float(np.median((misses * plain).sum(1)[judged] / plain.sum(1)[judged])) if judged.any() else 0.0


def _feet_are_seen(performance: Performance, frames: np.ndarray) -> bool:
    legs = [index for index, limb in enumerate(LIMBS) if limb.endswith("Leg")]
    return bool(np.median(performance.confidence[frames][:, legs].max(1)) > 0.5)
