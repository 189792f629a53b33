"""When feet are planted, and holding them there, with their soles on the floor."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import binary_closing, distance_transform_edt, find_objects, label

from ..arrays import Bools, Floats
from ..body.anatomy import SIDES
from ..products import product
from ..rotations import swing, to_matrix, to_vector
from .pose import BACK, LEVEL, UP, BoneMotion, Build, Pose, length_of, smoothstep
from .reach import EXACT, stand_on

# In leg lengths, so that they hold at any scale.
PLANTED_SPEED = 0.16  # a second
_PLANTED_DRIFT = 0.08  # A point that creeps further than this is moving slowly, not planted.
_HOVER = 0.075  # A planted foot that is higher than this above the floor stands on something else.
_GIVE = 0.006  # of a sole, into or off the floor, before the ankle must move; twice that if its shape is a guess
_SHORTEST_CONTACT, _FADE = 0.06, 0.15  # seconds

SOLE_PARTS = ("Leg", "Foot", "ToeBase")
# By side, (SOLE_PARTS, P, 3): each of P points is at the ankle, plus a vector that turns with each of those parts.
Soles = Mapping[str, Floats]


@dataclass(frozen=True)
class Footfall:
    """What the feet of a motion of T frames are to do.

    Attributes:
        planted: (2 sides, 2, T − 1), whether the ankle and the toes stay put from each frame to the next.
        heights: (2, T), of each sole above the floor, in leg lengths.
        floor: Its level, in leg lengths.
    """

    planted: Bools
    heights: Floats
    floor: float

    @property
    def down(self) -> Bools:
        """(2, T − 1): whether any of each foot is planted."""
        return self.planted[:, 0] | self.planted[:, 1]

    @classmethod
    def of(cls, pose: Pose, build: Build, rate: float, planted: Bools | None = None) -> "Footfall":
        """As they do in `pose`, but that a planted foot is right on the floor, and no foot is under it."""
        planted = planted_in(pose, build, rate) if planted is None else planted
        heights = np.array([lowest_of(pose, usual_soles(build), side) for side in SIDES]) / build.leg
        stances = [(side, run) for side in (0, 1) for run in _stances_in(planted[side].any(axis=0), rate)]
        levels = [float(np.median(heights[stance])) for stance in stances]
        floor = min(levels, default=min(0.0, float(np.quantile(heights, 0.1))))
        floor *= abs(floor) > 2 * _HOVER
        errors, known = np.zeros_like(heights), np.zeros(heights.shape, bool)
        for stance, level in zip(stances, levels, strict=True):
            errors[stance], known[stance] = heights[stance] - (level if level > floor + _HOVER else floor), True
        errors = np.array([_bridged(errors[side, :, None], known[side], rate)[:, 0] for side in (0, 1)])
        return cls(planted, np.maximum(heights - errors - floor, 0), floor)


def skinned_sole(build: Build, side: str, points: Floats, weights: Floats) -> Floats:
    """One of `Soles`, from `points` (P, 3) about the ankle in the standard pose, with `weights` (P, SOLE_PARTS)."""
    vectors, to_toes = weights.T[..., None] * points, np.outer(weights[:, 2], build.offsets[side + "ToeBase"])
    return vectors + np.array([0 * to_toes, to_toes, -to_toes])


def usual_soles(build: Build) -> Soles:
    """A heel, a ball and a toe tip on each side."""
    soles = {}
    for side in SIDES:
        ball = build.offsets[side + "ToeBase"] * LEVEL
        points = np.array([0.045 * build.leg * BACK, ball, ball - 0.07 * build.leg * BACK]) - build.ankle_height * UP
        soles[side] = skinned_sole(build, side, points, np.eye(3)[[1, 1, 2]])
    return soles


def lowest_of(pose: Pose, soles: Soles, side: str) -> Floats:
    """The height (T,) of the lowest point of a foot."""
    ups = np.hstack([pose[side + part].turn[:, 2] for part in SOLE_PARTS])
    lowest: Floats = pose[side + "Foot"].head[:, 2] + product(ups, np.hstack(list(soles[side])).T).min(axis=1)
    return lowest


def runs_in(flags: Bools) -> list[slice]:
    return [run for (run,) in find_objects(label(flags)[0])] if flags.any() else []


def _stances_in(steps: Bools, rate: float) -> list[slice]:
    """The frames of each run of planted `steps` (T − 1,), with a moment's slip counted in."""
    frames = _frames_of(steps)
    return runs_in(frames | binary_closing(frames, np.ones(round(_FADE * rate) + 1)))


def foot_points(pose: Pose, build: Build) -> Floats:
    """(2 sides, 2, T, 3): the paths of ankles and toes, in leg lengths."""
    return np.array([[pose[side + part].head for part in ("Foot", "ToeBase")] for side in SIDES]) / build.leg


def planted_in(pose: Pose, build: Build, rate: float) -> Bools:
    """As `Footfall.planted`."""
    points = foot_points(pose, build)
    planted: Bools = np.linalg.norm(np.diff(points, axis=2), axis=-1) * rate < PLANTED_SPEED
    for point in np.ndindex(2, 2):
        for run in runs_in(planted[point]):
            cut_off = run.start == 0 or run.stop == planted.shape[-1]
            brief = run.stop - run.start < _SHORTEST_CONTACT * rate and not cut_off
            planted[point][run] = not brief and np.linalg.norm(np.ptp(points[point][run], axis=0)) < _PLANTED_DRIFT
    return planted


def lock_feet(pose: Pose, build: Build, footfall: Footfall, rate: float, soles: Soles | None = None) -> Pose:
    """The pose with its legs bent so that its feet keep to `footfall`, whatever build that was found on."""
    if length_of(pose) < 2:
        return pose
    feet = Pose()
    for index in range(2):
        feet |= _held(pose, build, footfall, index, soles, rate)
    return stand_on(pose, build, feet, slack_of(footfall), rate, pin=False)


def slack_of(footfall: Footfall) -> Floats:
    """(2, T): how far each foot may miss its place, in leg lengths."""
    down = [_frames_of(steps) for steps in footfall.down]
    return np.where(down, EXACT, np.minimum(0.001 + 0.15 * footfall.heights, 0.01))


def _held(pose: Pose, build: Build, footfall: Footfall, index: int, skin: Soles | None, rate: float) -> Pose:
    """One foot and its toes, pivoting about whichever of the two is planted; frozen if both are."""
    side, (ankle_down, toes_down) = SIDES[index], footfall.planted[index]
    foot, toes, flat = pose[side + "Foot"], build.offsets[side + "ToeBase"], ankle_down & toes_down
    soles = skin or usual_soles(build)
    change: Floats = np.zeros_like(foot.head)
    for _ in range(3):  # Rotations add only roughly.
        turn = to_matrix(change) @ foot.turn
        slips = to_vector(turn[1:] @ turn[:-1].swapaxes(1, 2))
        change = _offsets(np.diff(change, axis=0) - slips, flat, rate)
    turn = to_matrix(change) @ foot.turn
    toe_turn = _levelled(to_matrix(change) @ pose[side + "ToeBase"].turn, _frames_of(toes_down), rate)

    def parts(head: Floats) -> Pose:
        return {side + "Foot": BoneMotion(turn, head), side + "ToeBase": BoneMotion(toe_turn, head + turn @ toes)}

    def lowest(head: Floats) -> Floats:
        return lowest_of(pose | parts(head), soles, side)

    floor, give, down = footfall.floor * build.leg, _GIVE * build.leg * (1 if skin else 2), ankle_down | toes_down
    wanted = floor + footfall.heights[index] * build.leg
    head: Floats = foot.head + np.outer(wanted - lowest(foot.head), UP)
    slips = np.diff(head, axis=0) + np.diff(turn @ toes, axis=0) * ~ankle_down[:, None]
    head = head + _offsets(-slips, down, rate)
    misses = wanted - lowest(head)
    head = head + _bridged((misses - np.clip(misses, -give, give))[:, None], _frames_of(down), rate) * UP
    return parts(head + np.outer(np.maximum(floor - give - lowest(head), 0), UP))


def _frames_of(steps: Bools) -> Bools:
    """(T,): the frames at either end of these `steps` (T − 1,)."""
    return np.append(steps, False) | np.insert(steps, 0, False)


def _levelled(turn: Floats, down: Bools, rate: float) -> Floats:
    """Toes (T, 3, 3) that lie flat where they are `down` (T,), rather than dig into the floor."""
    along = turn @ -BACK
    raised = to_vector(swing(along, np.maximum(along, [-1, -1, 0])))
    upright = turn[:, 2, 2:] > 0  # Not so for someone who lies, or kneels on their insteps.
    return to_matrix(_bridged(raised * upright, down, rate / 4)) @ turn


def _offsets(steps: Floats, held: Bools, rate: float) -> Floats:
    """The smallest offsets (T, 3) that change by `steps` (T − 1, 3) where they are `held`, and elsewhere gently.

    They hardly change next to a held step, so a foot that is free for a moment does not jump.
    """
    if not held.any():
        return np.zeros((len(held) + 1, 3))
    fade = _FADE * rate
    weights = np.where(held, 1e10, fade**2 * (1 + (fade / np.maximum(distance_transform_edt(~held), 1)) ** 2))
    bands = np.array([1 + np.append(weights, 0) + np.insert(weights, 0, 0), np.append(-weights, 0)])
    pulls = np.pad((weights * held)[:, None] * steps, ((1, 1), (0, 0)))
    offsets: Floats = solveh_banded(bands, -np.diff(pulls, axis=0), lower=True)
    return offsets


def _bridged(values: Floats, known: Bools, rate: float) -> Floats:
    """`values` (T, K) where they are `known` (T,). Between, they pass from one to the next, and die away if far."""
    frames, anchors = np.arange(len(values)), np.flatnonzero(known)
    if not len(anchors):
        return np.zeros_like(values)
    place = np.interp(frames, anchors, np.arange(len(anchors)))
    before, after = anchors[np.floor(place).astype(int)], anchors[np.ceil(place).astype(int)]
    share = smoothstep(place - np.floor(place))[:, None]
    distance = np.minimum(np.abs(frames - before), np.abs(after - frames))[:, None]
    bridged: Floats = values[before] + share * (values[after] - values[before])
    return bridged * np.exp(-0.5 * (distance / (2 * _FADE * rate)) ** 2)
