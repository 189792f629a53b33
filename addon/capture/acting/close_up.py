"""Footage of only a face or only hands."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.body.skeleton import DEFAULT_HEIGHT
from ....tracking_core.observations import Keypoints
from ....tracking_core.passes.acting.close_up import close_up_performance, matched_view
from ....tracking_core.passes.acting.solve import solve_parts
from ....tracking_core.progress import Report, part_of
from ....tracking_core.readings import Readings
from ....tracking_core.take import Take, View
from ..job import Job
from ..stage.inputs import Input
from ..take_file import TakeFile
from .performing import Acting
from .reading import Pass
from .sizes import AT_ALL, LEAST_SCALES, Subject, body_scales, shoulders_are_out

_PROBES, _PROBED_SECONDS = 9, 12.0
_REACHES = (0.13, 0.13, 0.08)  # body heights: of each hand from its wrist, and of the face from between the eyes
_OUTGROWN = 1.6  # times the body's own size


def is_invented(given: Input, keypoints: Keypoints, cache: str | None) -> bool:
    """Whether a doubtful body was fitted to a close-up: a hand or a face is far too large for it, or is all of it."""
    times = keypoints.times[keypoints.found]
    middle = times[np.abs(times - np.median(times)) < _PROBED_SECONDS / 2]
    indices = np.unique(given.footage.nearest(middle[:: 1 + len(middle) // _PROBES]))
    (parts,) = Pass(given.footage, indices, [Subject(None, (AT_ALL, AT_ALL))], "best").run(cache).people
    scale = np.median(body_scales(keypoints.pixels, keypoints.confidence)[keypoints.found])
    least = 0 if shoulders_are_out(keypoints, given.camera.size) else _OUTGROWN * scale
    outgrown = [each.times[each.scales > least] for each in parts if each]
    return bool(outgrown) and len(np.unique(np.concatenate(outgrown))) > len(indices) / 3


def track_close_up(job: Job, inputs: Sequence[Input], times: Floats, report: Report) -> TakeFile | None:
    """None if there is no hand or face to read, or none at the job's subject."""
    hands, face = LEAST_SCALES[job.hands], LEAST_SCALES[job.face]
    cast = [[Subject(None, (hands, face), () if view else job.subject[:2])] for view in range(len(inputs))]
    starts, cameras = [given.start or 0.0 for given in inputs], [given.camera for given in inputs]
    with Acting(job, inputs, starts, times, cast) as acting:
        views = acting.readings(0, part_of(report, 0, 2))
    if not any(views[0]) or (job.subject and not _is_at_subject(views[0], job)):
        return None
    if cameras[0].moves:  # The head and the wrists are told against the camera, so its path is of no use.
        cameras[0] = replace(cameras[0], rotations=cameras[0].rotations[:1], positions=cameras[0].positions[:1])
    height, is_placed = (*job.heights, DEFAULT_HEIGHT)[0], bool(inputs[0].calibration)
    for view, given in enumerate(inputs[1:], 1):
        pair = (views[0], views[view]), (cameras[0], cameras[view])
        if match := matched_view(times, *pair, height, given.start is not None, is_placed):
            later, cameras[view] = match
            starts[view] += later
            views[view] = tuple(each and replace(each, times=each.times + later) for each in views[view])
        else:
            views[view] = (None,) * len(views[view])
            given.footage.warnings.append(f"{given.footage.info.path}: shares no hand or face with the first view")
    parts = solve_parts(times, views, cameras, height, None, job.search, job.smoothness, part_of(report, 1, 2))
    if not any(parts):
        return None
    performance, (turn, shift) = close_up_performance(parts, height, len(inputs), moves_world=not is_placed)
    infos = tuple(given.footage.info for given in inputs)
    seen = tuple(View(each.path, cameras[k].moved(turn, shift), each.fps, starts[k]) for k, each in enumerate(infos))
    return TakeFile(Take(times, seen, (performance,)), infos, job)


def _is_at_subject(parts: Sequence[Readings | None], job: Job) -> bool:
    *pixel, time = (*job.subject, job.start)[:3]
    pairs = zip(parts, _REACHES, strict=True)
    nearest = [(each[np.abs(each.times - time) < 0.5], reach) for each, reach in pairs if each]
    return any((np.linalg.norm(each.pixels - pixel, axis=1) < reach * each.scales).any() for each, reach in nearest)
