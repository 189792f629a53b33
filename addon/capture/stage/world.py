"""Whether a calibration's world is in metres, with Z the height above the floor. Its file says neither."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.body.skeleton import DEFAULT_HEIGHT
from ....tracking_core.cameras import self_calibration
from ....tracking_core.cameras.camera import Camera
from ....tracking_core.cameras.epipolar import JOINT_NAMES, Rays
from ....tracking_core.errors import InputError
from ....tracking_core.observations import Keypoints
from ....tracking_core.rotations import unit
from .inputs import Input

_UNITS = {"metres": 1, "millimetres": 0.001, "centimetres": 0.01, "inches": 0.0254, "feet": 0.3048}
_Z = np.array([0, 0, 1.0])
_MOST_TILT = np.cos(np.radians(35))  # between Z and the usual up of the performer, or of the cameras
_DEEPEST = -0.15  # metres: the usual lowest joint of someone who is not under the floor
_ANKLES = [JOINT_NAMES.index("LeftAnkle"), JOINT_NAMES.index("RightAnkle")]
_UNSEEN_LEGS = 0.35  # body heights: between the knees' and the hips'
_PEOPLE, _ADULTS = (0.8, 2.3), (1.4, 2.1)  # metres
# How far a measured height may be from the true one. Other detectors put the joints elsewhere than ours does.
_OUR_ERROR, _THEIR_ERROR, _ERROR_IN_LINE = 0.08, 0.12, 0.2
_IN_LINE = np.sin(np.radians(25))  # Cameras so nearly in line with a person measure their limbs' depths poorly.


@dataclass(frozen=True)
class World:
    cameras: list[Camera]
    has_floor: bool  # at Z = 0; otherwise the solver must find it
    warnings: tuple[str, ...] = ()


def world_of_several(
    given: Input, cameras: Sequence[Camera], views: Sequence[Keypoints], height: float | None
) -> World:
    """The calibrated `cameras`, scaled and levelled if the person in `views` shows that they need it."""
    joints = self_calibration.Sample(cameras, views).joints(cameras)
    measured, error = _measured_height(cameras, views, joints)
    if not measured > 0:
        raise InputError(f"{given.calibration}: no limb of the performer is in front of two of its cameras at once")
    low, high = (height * (1 - error), height * (1 + error)) if height else _PEOPLE
    world = World(list(cameras), True)
    if not low <= measured <= high:
        world, scale = _in_metres(given, world, measured, height, (low, high) if height else _ADULTS)
        joints = joints * scale
    cameras_up = unit(-np.sum([camera.rotations[0, 1] for camera in world.cameras], 0))
    is_level = max(self_calibration.usual_up(joints)[2], cameras_up[2]) > _MOST_TILT
    if is_level and self_calibration.lowest_level(joints, _Z) > _DEEPEST:
        return world
    warning = (
        f"{given.calibration}: its Z is not the height above the floor, so the world was levelled on the performer"
    )
    return World(self_calibration.levelled(world.cameras, views), False, (*world.warnings, warning))


def world_of_one(given: Input, keypoints: Keypoints | None, height: float | None) -> World:
    """Likewise for one calibrated camera, which can only guess the person's distance from their size."""
    camera, expected = given.camera, height or DEFAULT_HEIGHT
    eye, is_level = camera.positions[0], -camera.rotations[0, 1, 2] > 0.2
    level = Camera.usual(camera.size)
    warning = f"{given.calibration}: its Z is not the height above the floor, so only its lens is used"
    lens_only = World([replace(camera, rotations=level.rotations, positions=level.positions)], False, (warning,))
    if keypoints is None:
        return World([camera], True) if is_level and eye[2] > 0 else lens_only
    joints = _apparent_joints(camera, keypoints, expected)
    if eye[2] <= 0 or not (is_level or self_calibration.usual_up(joints)[2] > 0.5):
        return lens_only
    # Two guesses at the scale: the person is on the floor, and near the origin. One who climbs upsets only the first.
    has_ankles = np.isfinite(joints[:, _ANKLES, 2]).any(1).mean() > 0.5
    floor = self_calibration.lowest_level(joints, _Z) - self_calibration.ANKLE_HEIGHT
    by_floor = (eye[2] - floor + (0 if has_ankles else _UNSEEN_LEGS * expected)) / eye[2]
    by_origin = np.linalg.norm(np.nanmedian(joints, (0, 1)) - eye) / np.linalg.norm(eye)
    if not (0.45 < by_floor < 2.3 or 0.5 < by_origin < 2) and by_floor / 2 < by_origin < 2 * by_floor:
        measured, heights = expected / by_floor, (0.75 * expected, 1.25 * expected)
        is_another_unit = _unit_for(given, measured, heights)
        return _in_metres(given, World([camera], True), measured, height, heights)[0] if is_another_unit else lens_only
    depth_allowed = 0.15 + (0.2 if height else 1.3) * eye[2]  # A child who is taken for an adult seems to sink.
    return lens_only if floor < -depth_allowed else World([camera], True)


def _measured_height(cameras: Sequence[Camera], views: Sequence[Keypoints], joints: Floats) -> tuple[float, float]:
    """The height of the person whose `joints` (N, J, 3) were triangulated, and the share by which it may be wrong."""
    if np.isnan(joints).all():
        return np.nan, 0.0
    middle = np.nanmedian(joints, (0, 1))
    lines = unit(middle - np.array([camera.positions[0] for camera in cameras]))
    if np.linalg.norm(np.cross(lines[:, None], lines), axis=-1).max() > _IN_LINE:
        return self_calibration.measured_height(joints), _THEIR_ERROR if views[0].relative is None else _OUR_ERROR
    depth = (middle - cameras[0].positions[0]) @ cameras[0].rotations[0, 2]
    in_heights = self_calibration.apparent_distances(cameras[0], views[0], 1.0)[views[0].found]
    return float(depth / np.median(in_heights)), _ERROR_IN_LINE


def _unit_for(given: Input, measured: float, heights: tuple[float, float]) -> str | None:
    """The one in which a person who was `measured` by the calibration is within `heights`."""
    return next((name for name, unit in _UNITS.items() if heights[0] < measured / given.unit * unit < heights[1]), None)


def _in_metres(
    given: Input, world: World, measured: float, height: float | None, heights: tuple[float, float]
) -> tuple[World, float]:
    """The world, scaled about its origin, and by how much."""
    if name := _unit_for(given, measured, heights):
        scale, remark = _UNITS[name] / given.unit, f"by the performer's size its scale is in {name}, and was read so"
    else:
        scale = (height or DEFAULT_HEIGHT) / measured
        remark = (
            f"makes the performer {measured:.3g} m tall, so it was scaled by {scale:.3g} to "
            f"{height or DEFAULT_HEIGHT:.2f} m; check the size of the board, and the height"
        )
    cameras = [replace(camera, positions=camera.positions * scale) for camera in world.cameras]
    return World(cameras, True, (f"{given.calibration}: {remark}",)), scale


def _apparent_joints(camera: Camera, keypoints: Keypoints, height: float) -> Floats:
    """(N, J, 3) in the world, all of a frame's at one depth; NaN where they are not seen."""
    rays, found = Rays.of(camera, keypoints), keypoints.found
    local = rays.directions * self_calibration.apparent_distances(camera, keypoints, height)[:, None, None]
    seen = rays.weights >= np.minimum(0.1, rays.weights.max(1, keepdims=True))
    return np.where(seen[..., None], local @ camera.rotations[0] + camera.positions[0], np.nan)[found]
