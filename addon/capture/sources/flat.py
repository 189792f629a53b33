"""The 2D figure: from keypoints, from a start pose, or from a start pose and templates."""

from pathlib import Path

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.body.prismatic import FigurePerformance
from ....tracking_core.passes.figure import solve_figure
from ....tracking_core.passes.starts.flat import figure_joints, flat_templates
from ....tracking_core.progress import Report, part_of
from ..job import Job
from ..media.matte import Matte
from ..stage.cast import Performer
from ..stage.inputs import Input
from .masks import check_start_is_shown, masked_view
from .templates import start_pose_seen


def track_figure(job: Job, given: Input, performer: Performer, times: Floats, report: Report) -> FigurePerformance:
    keypoints, search = performer.keypoints[0], job.search
    if not job.start_pose:
        return solve_figure(times, keypoints, search.tracker, search.modes, progress=report)
    frame, seen = start_pose_seen(Path(job.start_pose), given, times, None)
    heads = seen @ given.camera.rotations[0] + given.camera.positions[0]
    joints, evidence = figure_joints(heads), []
    if not keypoints:
        matte = Matte(job.mattes[0], given.footage) if job.mattes else None
        view = masked_view(given, matte, times, part_of(report, 0, 4))
        check_start_is_shown(view, frame, job.start_pose)
        evidence = flat_templates(view.pictures, given.camera, frame, joints)
    start = frame, given.camera.project(joints[None], np.array([frame]))[0]
    return solve_figure(times, keypoints, search.tracker, search.modes, start, evidence, report)
