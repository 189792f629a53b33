"""Where a motion goes over the floor and which way it faces, and changes to those."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter, percentile_filter

from ..arrays import Floats
from ..errors import InputError
from .feet import PLANTED_SPEED, Footfall, foot_points, lock_feet, planted_in
from .pose import LEVEL, BoneMotion, Build, Pose, about_up, length_of, moved, pelvis_of

_TRAVEL_SECONDS = 0.35  # Slower movement of the hips is travel; faster movement is sway.
_SQUARE = np.radians(20)  # A loop that travels this nearly ahead, back or sideways is meant to do so exactly.
_BELT_SECONDS = 2.0  # over which a treadmill's speed holds
_ON_BELT = 0.035  # leg lengths above the lowest that a point gets


def is_loop(pose: Pose) -> bool:
    """Whether the last frame repeats the first, wherever it has got to."""
    return length_of(pose) > 2 and all(np.allclose(part.turn[0], part.turn[-1], atol=1e-4) for part in pose.values())


def _facing(pose: Pose) -> Floats:
    """(T,) complex: the twist of hips and chest about the vertical. It fades only as they turn upside down."""
    turns = pose["Hips"].turn + pose.get("Spine2", pose["Hips"]).turn
    facing: Floats = turns[:, 0, 0] + turns[:, 1, 1] + 1j * (turns[:, 1, 0] - turns[:, 0, 1])
    return facing


def heading_of(pose: Pose) -> Floats:
    """(T,): the angle about the vertical from facing −Y, without jumps. While upside down, it is bridged."""
    facing = _facing(pose)
    sure = np.flatnonzero(np.abs(facing) >= min(1, np.abs(facing).max()))
    heading: Floats = np.interp(np.arange(len(facing)), sure, np.unwrap(np.angle(facing[sure])))
    return heading


def root_of(pose: Pose, rate: float) -> BoneMotion:
    """A point on the floor that travels and turns with the body, without its sway. A loop's goes straight."""
    path, count = pelvis_of(pose) * LEVEL, length_of(pose)
    if not is_loop(pose):
        return BoneMotion(about_up(_without_sway(heading_of(pose), rate)), _without_sway(path, rate))
    heading, stride = np.angle(_facing(pose)[:-1].sum()), path[-1] - path[0]
    aside = (np.arctan2(stride[1], stride[0]) - heading + np.pi / 4) % (np.pi / 2) - np.pi / 4
    travels = np.linalg.norm(stride) > np.ptp(path, axis=0).max() / 2 > 0
    heading += aside if travels and abs(aside) < _SQUARE else 0
    return BoneMotion(about_up(np.full(count, heading)), np.linspace(path[0], path[-1], count))


def _without_sway(values: Floats, rate: float) -> Floats:
    """Smoothed along the first axis, with both ends where they were."""
    sigma = _TRAVEL_SECONDS * rate
    margin = int(4 * sigma) + 1
    padded = np.pad(values, [(margin, margin)] + [(0, 0)] * (values.ndim - 1), "reflect", reflect_type="odd")
    smooth: Floats = gaussian_filter1d(padded, sigma, axis=0)[margin:-margin]
    return smooth


def to_origin(pose: Pose, rate: float) -> tuple[Floats, float]:
    """The shift (3,) and angle by which to have a motion `moved`, to start over the origin and face −Y."""
    root = root_of(pose, rate)
    return -root.turn[0].T @ root.head[0], -float(np.arctan2(root.turn[0, 1, 0], root.turn[0, 0, 0]))


def without_travel(pose: Pose, rate: float) -> Pose:
    """Over the origin throughout. Sway, jumps and turns stay."""
    return moved(pose, -root_of(pose, rate).head)


def off_treadmill(pose: Pose, build: Build, rate: float) -> Pose:
    """With the travel that the belt took away, and its feet planted."""
    points = foot_points(pose, build)
    window = 2 * round(_BELT_SECONDS * rate / 2) + 1
    velocities = np.diff(points, axis=2) * LEVEL * rate
    heights = (points[:, :, 1:, 2] + points[:, :, :-1, 2]) / 2
    heights -= percentile_filter(heights, 10, size=(1, 1, window))
    # A foot that swings through is as low as one that stands, but the belt takes the lowest point for most of the time.
    lowest = velocities.reshape(4, -1, 3)[heights.reshape(4, -1).argmin(axis=0), np.arange(heights.shape[-1])]
    touching = heights.min(axis=(0, 1)) < _ON_BELT / 2
    if not touching.any():
        raise InputError("the clip is too short to find a treadmill's speed in")
    belt = median_filter(lowest[touching], size=(window, 1), mode="reflect")
    belt = np.column_stack([np.interp(np.arange(len(lowest)), np.flatnonzero(touching), axis) for axis in belt.T])
    belt = gaussian_filter1d(belt, window / 3, axis=0)
    travelling = moved(pose, -build.leg / rate * np.cumsum(np.vstack([np.zeros(3), belt]), axis=0))
    slip = np.maximum(0.3 * np.linalg.norm(belt, axis=1), PLANTED_SPEED)
    planted = (np.linalg.norm(velocities - belt, axis=-1) < slip) & (heights < _ON_BELT)
    planted |= planted_in(travelling, build, rate)
    return lock_feet(travelling, build, Footfall.of(travelling, build, rate, planted), rate)
