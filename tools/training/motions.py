"""Endless variations on the corpus, so that the lifter learns bodies and not clips. Lengths are in body heights."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit

from ...tracking_core.arrays import Floats
from ...tracking_core.body.anatomy import (
    BONE_NAMES,
    CONTACT_HEIGHTS,
    LENGTHS,
    LIMITS,
    SIDES,
    STATURE,
    angle_indices,
    both_sides,
    marker_indices,
)
from ...tracking_core.body.articulation import JOINTS, POSITION, ROTATION
from ...tracking_core.body.skeleton import DEFAULT_HEIGHT, Skeleton
from ...tracking_core.evidence.priors.contacts import CONTACT_MARKERS
from ...tracking_core.evidence.priors.flight import MASS_SHARES
from ...tracking_core.learned.features import RATE
from ...tracking_core.rotations import compose, to_matrix
from ...tracking_core.sides import mirrored_states
from .corpus import FLOOR_WORK, HELD_OUT, reach

FRAMES = 72


_ARM = ("ShoulderShrug", "ShoulderForward", "ArmRaise", "ArmForward", "ArmTwist", "ElbowBend", "ForeArmTwist")
_SPINE = angle_indices("LumbarBend", "ChestBend", "SpineLean", "SpineTwist")
_HEAD = angle_indices("NeckBend", "HeadNod", "HeadLean", "HeadTurn")
_SOLES = marker_indices(*both_sides("Heel", "Ball"))
_FEET = marker_indices(*both_sides("Ankle", "Ball"))
_SHAPE_SIGMA = np.array([0.025, 0.06, 0.05, 0.04, 0.04, 0.06, 0.025, 0.025, 0.05])
_FLOOR_SHARE, _HELD_OUT_FLOOR = 0.17, 20
# Where a wrist goes to touch something: a marker, and the way from it in the axes of that marker's bone.
_TOUCHES = [("Nose", (0.02, -0.06, -0.07)), ("Head", (0.075, -0.02, -0.01)), ("Crown", (0.06, -0.02, 0))]
_TOUCHES += [("Chest", (0.05, -0.02, 0)), ("Chest", (0.015, -0.1, 0)), ("Back", (0.12, -0.02, 0))]
_TOUCHES += [("Back", (0.03, 0.08, -0.03)), ("Back", (0.03, -0.13, -0.03)), ("Chest", (-0.05, -0.03, -0.04))]


@dataclass(frozen=True)
class Motion:
    skeleton: Skeleton  # one unit tall
    states: Floats  # (FRAMES, dof)
    obeys_gravity: bool


class Motions:
    def __init__(self, corpus: Path, held_out: bool = False) -> None:
        with np.load(corpus) as saved:
            clips = dict(saved)
        on_floor = [clip for name, clip in clips.items() if name.startswith(FLOOR_WORK)]
        games = [clip for name, clip in clips.items() if name.startswith("game")]
        lying = [clip for clip in games if clip[:, 2].min() < 0.3]
        self._floor = _Clips(on_floor[:_HELD_OUT_FLOOR] if held_out else on_floor[_HELD_OUT_FLOOR:] + 12 * lying)
        names = [name for name in clips if (name in HELD_OUT) == held_out and not name.startswith(FLOOR_WORK)]
        self._standing = _Clips([clips[name] for name in names if clips[name][:, 2].min() > 0.3 or name[0].isdigit()])

    def draw(self, rng: np.random.Generator, shape: Floats | float = 0.0) -> Motion:
        """On a skeleton that is about of this `shape`."""
        shape = shape + rng.normal(0, _SHAPE_SIGMA)
        legs = [LENGTHS.index("thigh"), LENGTHS.index("shin")]
        shape[legs] -= np.expm1(shape) @ STATURE / STATURE[legs].sum()  # It stays one unit tall.
        skeleton = Skeleton(1.0, shape)
        if rng.random() < _FLOOR_SHARE:
            return Motion(skeleton, _on_the_floor(skeleton, self._floor.excerpt(rng, backwards=0.35)), True)
        states = self._standing.excerpt(rng)
        states[:, POSITION] *= skeleton.rest_heads[0, 2] / Skeleton().rest_heads[0, 2]
        if rng.random() < 0.08:
            _vary_upper_body(states, rng)
            _seat(skeleton, states, rng)
            _touch(skeleton, states, rng)
            return Motion(skeleton, states, True)
        if rng.random() < 0.05:
            _vary_upper_body(states, rng)
            _lay_down(skeleton, states, rng)
            return Motion(skeleton, states, True)
        if rng.random() < 0.3:
            _vary_legs(skeleton, states, rng, kicks=0)
            return Motion(skeleton, states, obeys_gravity=True)
        if rng.random() < 0.3:
            _vary_stance(skeleton, states, rng)
        if rng.random() < 0.35:
            upper = angle_indices(*both_sides(*_ARM)) + _HEAD
            states[:, upper] = self._standing.excerpt(rng)[:, upper]
        _vary_upper_body(states, rng)
        _vary_legs(skeleton, states, rng, kicks=rng.exponential() * (rng.random() < 0.4))
        if rng.random() < 0.25:
            _touch(skeleton, states, rng)
        if tumbling := rng.random() < 0.03:
            states[:, ROTATION] = compose(_wander(rng, 3, 25) * 1.3, states[:, ROTATION])
        elif rng.random() < 0.04:  # a treadmill
            states[:, :2] -= gaussian_filter1d(states[:, :2], 12, axis=0, mode="nearest")
        states[:, JOINTS] = np.clip(states[:, JOINTS], *LIMITS)
        return Motion(skeleton, states, not tumbling)


class _Clips:
    def __init__(self, clips: list[Floats]) -> None:
        self._clips = clips
        usual = np.concatenate(clips)[:, JOINTS].mean(0)
        # Half of the corpus is walking and standing; rare and lively poses are drawn more often.
        interest = [
            gaussian_filter1d(np.linalg.norm(clip[:, JOINTS] - usual, axis=1) ** 1.4, 8)
            * (1 + 4 * gaussian_filter1d(np.linalg.norm(np.gradient(clip[:, JOINTS], axis=0), axis=1), 8))
            / len(clip) ** 0.35
            for clip in clips
        ]
        self._places = np.array([(k, frame) for k, clip in enumerate(clips) for frame in range(len(clip))])
        self._odds = np.cumsum(np.concatenate(interest))

    def excerpt(self, rng: np.random.Generator, backwards: float = 0.12) -> Floats:
        """A stretch of a clip at another speed, perhaps mirrored or backwards."""
        index, middle = self._places[np.searchsorted(self._odds, rng.random() * self._odds[-1])]
        clip = self._clips[index]
        pace = np.exp(rng.normal(0.04, 0.22) + 0.1 * _wander(rng, 1, 12)[:, 0]) * rng.choice(
            [1, 0.3, 0.03], p=[0.91, 0.05, 0.04]
        )
        places = np.cumsum(pace) - pace[0]
        places *= min(1, (len(clip) - 1) / places[-1])
        places += np.clip(middle - places[-1] / 2, 0, len(clip) - 1 - places[-1])
        before = np.clip(places.astype(int), 0, len(clip) - 2)
        body = Skeleton()
        states = body.step(clip[before], (places - before)[:, None] * body.difference(clip[before + 1], clip[before]))
        if rng.random() < 0.5:
            states = mirrored_states(states)
        return states[::-1].copy() if rng.random() < backwards else states


def _wander(rng: np.random.Generator, count: int, frames: float) -> Floats:
    """Curves (FRAMES, count) of unit spread that change over about `frames` frames."""
    noise = rng.normal(size=(3 * FRAMES, count))
    return gaussian_filter1d(noise, frames, axis=0, truncate=3, mode="wrap")[:FRAMES] * np.sqrt(3.54 * frames)


def _vary_upper_body(states: Floats, rng: np.random.Generator) -> None:
    def add(columns: list[int], degrees: list[float], gain: float = 1) -> None:
        change = 0.7 * (rng.normal(size=len(columns)) + _wander(rng, len(columns), rng.uniform(5, 20)))
        states[:, columns] += gain * np.radians(degrees) * change

    add(_SPINE, [8, 6, 5, 7], rng.exponential(0.8))
    add(_HEAD, [8, 10, 5, 12], rng.exponential(0.9))
    # CMU's performers seldom reach up. Hand the arms to smooth curves through their whole range.
    free = _wander(rng, 2 * len(_ARM), np.exp(rng.uniform(0.8, 2.7))).reshape(FRAMES, 2, -1)
    if rng.random() < 0.4:
        free[:, 1] = free[:, 0]
    share, gain = expit(2 * _wander(rng, 1, 14)) * (rng.random() < 0.35), rng.exponential(0.7)
    elbow = rng.choice([0, 45, 115], p=[0.25, 0.4, 0.35])  # degrees: straight, reaching out, or at the chest and face
    for k, side in enumerate(SIDES):
        arm = angle_indices(*(side + name for name in _ARM))
        target = np.radians([0, 0, -5 if elbow else 20, 40, 25, elbow, 0] + free[:, k] * [5, 6, 42, 32, 30, 42, 35])
        target[:, 0] += 0.25 * np.maximum(target[:, 2], 0)
        target[:, 4] += 0.5 * target[:, 2]
        states[:, arm] += share * (target - states[:, arm])
        add(arm, [5, 6, 7, 9, 12, 14, 25], min(gain, 2))
        add(angle_indices(side + "WristBend", side + "WristSide"), [22, 10], rng.uniform(0, 1.2))


def _vary_stance(skeleton: Skeleton, states: Floats, rng: np.random.Generator) -> None:
    """Crouch, lean, and set the feet apart or one before the other, by inverse kinematics."""
    posed = skeleton.pose(states)
    left = posed.rotations[:, 0, :, 0].mean(0) * [1, 1, 0]  # short if the performer turns, so the legs never cross
    apart = left * rng.uniform(-0.01, 0.07) + np.cross(left, [0, 0, 1]) * rng.normal(0, 0.06)
    targets = posed.markers[:, _FEET] + np.repeat([apart, -apart], len(_FEET) // 2, 0)
    states[:, 2] -= rng.exponential(0.02) + 1.2 * apart @ apart
    states[:, ROTATION] = compose(left * rng.normal(0.05, 0.12) + [0, 0, rng.normal(0, 0.15)], states[:, ROTATION])
    for _ in range(3):
        reach(skeleton, states, _FEET, targets)


def _vary_legs(skeleton: Skeleton, states: Floats, rng: np.random.Generator, kicks: float) -> None:
    """Change the legs where the feet are lifted, and the stance, while planted feet stay on the floor."""
    before = skeleton.pose(states).markers[:, _SOLES]
    heights = before[..., 2].reshape(FRAMES, 2, 2).min(2)
    # CMU's skeletons stand with bent knees; people often do not.
    straighten = np.radians(rng.uniform(0, 32)) * (rng.random() < 0.62)
    spread = np.radians(rng.exponential(3))
    for k, side in enumerate(SIDES):
        hip, knee, ankle, apart, twist, roll = angle_indices(
            *(side + name for name in ("HipBend", "KneeBend", "AnklePoint", "HipSpread", "HipTwist", "AnkleRoll"))
        )
        change = np.minimum(straighten, states[:, knee]) * np.exp(-((states[:, knee] / 1.3) ** 2))
        states[:, [hip, knee, ankle]] += change[:, None] * [-0.5, -1, 0.5]
        states[:, [apart, roll]] += spread
        states[:, ankle] += np.radians(rng.normal(0, 3))
        lifted = gaussian_filter1d(np.clip((heights[:, k] - heights.min(1) - 0.03) / 0.1, 0, 1), 1.5)[:, None] ** 2
        kick = np.radians([12, 0, 15, 10, 0] + _wander(rng, 5, 7) * [22, 25, 15, 15, 15])
        states[:, [hip, knee, ankle, apart, twist]] += min(kicks, 2) * lifted * kick
    states[:, JOINTS] = np.clip(states[:, JOINTS], *LIMITS)
    posed = skeleton.pose(states)
    states[:, 2] += gaussian_filter1d(before[..., 2].min(1) - posed.markers[:, _SOLES, 2].min(1), 1.5)
    for k, side in enumerate(SIDES):  # Toes give way under a raised heel.
        pitch = np.arcsin(np.clip(posed.rotations[:, BONE_NAMES.index(side + "Foot"), 2, 1], 0, 1))
        states[:, angle_indices(side + "ToeBend")[0]] = 0.8 * pitch * expit((0.045 - before[:, 2 * k + 1, 2]) / 0.008)
    if rng.random() < 0.08:  # a spin on the spot, or a curved path
        turn = np.cumsum(np.maximum(_wander(rng, 1, 12), 0), 0) * rng.normal(0, 6) / RATE * [0, 0, 1]
        moves = to_matrix(turn) @ np.diff(states[:, POSITION], axis=0, prepend=states[:1, POSITION])[..., None]
        states[:, POSITION] = states[0, POSITION] + np.cumsum(moves[..., 0], 0)
        states[:, ROTATION] = compose(turn, states[:, ROTATION])


def _on_the_floor(skeleton: Skeleton, states: Floats) -> Floats:
    """States of the default skeleton on this one, as far above the floor as they were but never under it."""

    def clearance(body: Skeleton) -> Floats:
        return (body.pose(states).markers[:, CONTACT_MARKERS, 2] - CONTACT_HEIGHTS).min(1)

    states[:, POSITION] /= DEFAULT_HEIGHT
    states[:, 2] += gaussian_filter1d(np.maximum(clearance(Skeleton(1.0)), -0.012) - clearance(skeleton), 2)
    return states


def _lay_down(skeleton: Skeleton, states: Floats, rng: np.random.Generator) -> None:
    """Exercise on the floor: the same limbs on the back, the front or the side, with the legs or the trunk raised."""
    roll = rng.choice([0, np.pi, np.pi / 2, -np.pi / 2], p=[0.5, 0.3, 0.1, 0.1]) + 0.1 * _wander(rng, 1, 20)
    sitting_up = np.clip(rng.normal(-0.4, 0.7) + 0.4 * _wander(rng, 1, 12), 0, 1.2) * (np.cos(roll.mean()) > 0.5)
    states[:, ROTATION] = compose((sitting_up - np.pi / 2) * [1, 0, 0], roll * [0, 0, 1])
    if np.cos(roll.mean()) > 0.5:
        raised = np.clip(rng.normal(0, 0.8) + _wander(rng, 2, 12) @ rng.uniform(0, 0.4, (2, 2)), 0, 1.6)
        states[:, angle_indices(*both_sides("HipBend"))] += raised + sitting_up
        states[:, angle_indices(*both_sides("KneeBend"))] += raised * rng.uniform(0, 2)
    states[:, JOINTS] = np.clip(states[:, JOINTS], *LIMITS)
    states[:, POSITION] = 0
    # It tips to where its centre of mass is lowest.
    markers = skeleton.pose(states).markers
    tips = np.stack(np.meshgrid(np.linspace(-0.4, 0.4, 9), np.linspace(-0.4, 0.4, 5), 0), -1).reshape(-1, 3)
    heights = markers @ to_matrix(tips)[:, 2].T
    energies = MASS_SHARES @ heights - (heights[:, CONTACT_MARKERS] - CONTACT_HEIGHTS[:, None]).min(1)
    tip = gaussian_filter1d(tips[gaussian_filter1d(energies, 5, axis=0).argmin(1)], 6, axis=0)
    states[:, ROTATION] = compose(tip, states[:, ROTATION])
    heights = skeleton.pose(states).markers[:, CONTACT_MARKERS, 2] - CONTACT_HEIGHTS
    states[:, 2] = -gaussian_filter1d(heights.min(1), 4)


def _seat(skeleton: Skeleton, states: Floats, rng: np.random.Generator) -> None:
    """Sit the body on a chair, a stool or a sofa, with a foot on the floor."""
    lean = rng.normal(-0.12, 0.17) + 0.1 * _wander(rng, 1, 20) * rng.exponential()
    states[:, ROTATION] = compose(np.array([0, 0, rng.uniform(0, 7)]), lean * [1, 0, 0])
    states[:, _SPINE[0]] += rng.exponential(0.2) * (1 + _wander(rng, 1, 18)[:, 0])
    thighs, knees, apart = rng.normal([82, 88, 10], [9, 20, 8])
    for side in SIDES:
        leg = angle_indices(*(side + name for name in ("HipBend", "KneeBend", "HipSpread", "HipTwist", "AnklePoint")))
        angles = np.radians(rng.normal([thighs, knees, apart, 5, 0], rng.exponential([3, 10, 5, 10, 8])))
        states[:, leg] = angles + [1, 0, 0, 0, 0] * lean
        states[:, leg[-1]] += angles[0] - angles[1]
        states[:, angle_indices(side + "AnkleRoll", side + "AnkleTurn", side + "ToeBend")] = 0
    states[:, JOINTS] = np.clip(states[:, JOINTS], *LIMITS)
    states[:, POSITION] = 0
    states[:, 2] = -np.median(skeleton.pose(states).markers[:, _SOLES[::2], 2].min(1))


def _touch(skeleton: Skeleton, states: Floats, rng: np.random.Generator) -> None:
    """For a while, bring one hand or both to the mouth, the head, the chest, the hips or one another."""
    name, offset = _TOUCHES[rng.integers(len(_TOUCHES))]
    (marker,), share = marker_indices(name), expit(4 * _wander(rng, 1, 14) + 2)
    touching = states[::8].copy()
    posed = skeleton.pose(touching)
    for side in SIDES if rng.random() < 0.4 else [rng.choice(SIDES)]:
        way = (offset + rng.normal(0, 0.01, 3)) * (1 if side == "Left" else [-1, 1, 1])
        target = posed.markers[:, marker] + posed.rotations[:, posed.linkage.marker_bones[marker]] @ way
        arm = angle_indices(*(side + angle for angle in _ARM[2:6]))
        touching[:, arm] = np.radians(rng.normal([-55, 25, 10, 100], 12))
        for _ in range(4):
            reach(skeleton, touching, marker_indices(side + "Wrist"), target[:, None], arm)
        angles = np.column_stack(
            [np.interp(np.arange(FRAMES), np.arange(0, FRAMES, 8), each) for each in touching[:, arm].T]
        )
        states[:, arm] += share * (gaussian_filter1d(angles, 3, axis=0) - states[:, arm])
