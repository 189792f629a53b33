"""Placing the cameras in the world, as well as can be done before the body is solved."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.body.skeleton import DEFAULT_HEIGHT
from ....tracking_core.cameras import self_calibration
from ....tracking_core.cameras.camera import Camera
from ....tracking_core.cameras.reaiming import reaimed
from ....tracking_core.errors import InputError
from ....tracking_core.observations import Keypoints
from ....tracking_core.progress import Report
from ....tracking_core.sides import with_steady_sides
from ..detect.people import Detections
from ..formats.camera_paths import SUFFIX as PATHS_SUFFIX
from ..formats.camera_paths import read_camera_paths
from .camera_motion import background_corners
from .cast import Performer
from .inputs import Input
from .world import World, world_of_one, world_of_several


@dataclass(frozen=True)
class Stage:
    cameras: Sequence[Camera]
    calibrated: bool  # whether they are final, and their world has its floor at Z = 0
    known_lens: bool
    starts: Sequence[float]  # each view's first frame, on the take's clock
    warnings: tuple[str, ...] = ()


def set_stage(
    inputs: Sequence[Input],
    starts: Sequence[float],
    found: Sequence[Detections],
    lead: Performer,
    times: Floats,
    moves: bool | None,
    report: Report,
) -> Stage:
    """The cameras for a take's `times`, given what each view `found` and the person to go by.

    `moves` is whether the camera does, or None to go by the footage.
    """
    first = inputs[0]
    stage = Stage([given.camera for given in inputs], bool(first.calibration), first.known_lens, starts)
    moving = [given for given, seen in zip(inputs, found, strict=False) if seen.camera_moves and moves is None]
    if len(inputs) > 1:
        warnings = tuple(
            f"{given.footage.info.path}: its camera moves; several must all stand still" for given in moving
        )
        return _place_cameras(replace(stage, warnings=warnings), inputs, lead)
    if first.camera.moves and first.calibration:
        return replace(stage, cameras=[first.camera.resampled(read_camera_paths(first.calibration).times, times)])
    if first.calibration and not first.calibration.endswith(PATHS_SUFFIX):  # A scene's camera is where the user put it.
        stage = _in(world_of_one(first, None if moves or moving else lead.keypoints[0], lead.height), stage)
    return _follow_camera(stage, first, found[0], lead, times, report) if moves or moving else stage


def _follow_camera(
    stage: Stage, given: Input, found: Detections, lead: Performer, times: Floats, report: Report
) -> Stage:
    """One moving camera, with a pose for each of `times`. A calibration gives its lens and first pose."""
    from ....tracking_core.cameras.camera_path import estimate_path

    assert lead.keypoints[0]
    indices = np.unique(given.footage.nearest(times))
    keypoints = lead.keypoints[0].at(given.footage.times[indices])
    everyone = [person.keypoints for person in found.people]
    corners = background_corners(given.footage, indices, everyone, report)
    if len(corners.frames) < 10 * len(keypoints.times):
        warning = f"{given.footage.info.path}: the background is too plain to follow, so the camera is taken as fixed"
        return replace(stage, warnings=(*stage.warnings, warning))
    camera = estimate_path(stage.cameras[0], corners, keypoints, lead.height or DEFAULT_HEIGHT, not given.known_lens)
    return replace(stage, cameras=[camera.resampled(keypoints.times, times)], known_lens=True)


def _place_cameras(stage: Stage, inputs: Sequence[Input], lead: Performer) -> Stage:
    """Several fixed cameras: found from the performer, or checked against them if there is a calibration."""
    cameras, calibration = list(stage.cameras), inputs[0].calibration
    views: list[Keypoints] = []
    for given, keypoints in zip(inputs, lead.keypoints, strict=True):
        if keypoints is None:
            raise InputError(f"{given.footage.info.path}: shows nobody who is also in all the other views")
        views.append(with_steady_sides(keypoints))
    if not calibration:
        height = lead.height or DEFAULT_HEIGHT
        try:
            return replace(
                stage, cameras=self_calibration.calibrate_from_person(cameras, views, height, stage.known_lens)
            )
        except InputError as error:
            raise InputError(f"{', '.join(given.footage.info.path for given in inputs)}: {error}") from error
    cameras, turns = reaimed(cameras, self_calibration.Sample(cameras, views))
    warnings = stage.warnings + tuple(
        f"{calibration}: the camera of {inputs[view].footage.info.path} seems to have been moved, "
        f"so it was turned {np.degrees(turn):.1f} degrees to agree with the others"
        for view, turn in turns.items()
    )
    return _in(world_of_several(inputs[0], cameras, views, lead.height), replace(stage, warnings=warnings))


def _in(world: World, stage: Stage) -> Stage:
    return replace(stage, cameras=world.cameras, calibrated=world.has_floor, warnings=stage.warnings + world.warnings)
