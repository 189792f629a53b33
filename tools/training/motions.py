"""Endless variations on the corpus, so that the lifter learns bodies and not clips. Lengths are in body heights."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit

from ...tracking_core.arrays import Floats
from ...tracking_core.body.anatomy import (
    BONE_NAMES,
    LENGTHS,
    LIMITS,
    SIDES,
    angle_indices,
    both_sides,
    marker_indices,
)
from ...tracking_core.body.articulation import JOINTS, POSITION, ROTATION
from ...tracking_core.body.skeleton import Skeleton
from ...tracking_core.learned.features import RATE
from ...tracking_core.rotations import compose, to_matrix
from ...tracking_core.sides import mirrored_states
from .corpus import HELD_OUT, reach

FRAMES = 72


_ARM = ("ShoulderShrug", "ShoulderForward", "ArmRaise", "ArmForward", "ArmTwist", "ElbowBend", "ForeArmTwist")
_SPINE = angle_indices("LumbarBend", "ChestBend", "SpineLean", "SpineTwist")
_HEAD = angle_indices("NeckBend", "HeadNod", "HeadLean", "HeadTurn")
_SOLES = marker_indices(*both_sides("Heel", "Ball"))
_FEET = marker_indices(*both_sides("Ankle", "Ball"))
_SHAPE_SPREAD = np.array([0.045, 0.1, 0.07, 0.055, 0.05, 0.08, 0.03, 0.03, 0.06])


@dataclass(frozen=True)
class Motion:
    skeleton: Skeleton  # one unit tall
    states: Floats  # (FRAMES, dof)
    obeys_gravity: bool


class Motions:
    def __init__(self, corpus: Path, held_out: bool = False) -> None:
        with np.load(corpus) as clips:
            self._clips = [clips[name] for name in clips if (name in HELD_OUT) == held_out]
        usual = np.concatenate(self._clips)[:, JOINTS].mean(0)
        # Half of the corpus is walking and standing; rare and lively poses are drawn more often.
        interest = [
            gaussian_filter1d(np.linalg.norm(clip[:, JOINTS] - usual, axis=1) ** 1.4, 8)
            * (1 + 4 * gaussian_filter1d(np.linalg.norm(np.gradient(clip[:, JOINTS], axis=0), axis=1), 8))
            / len(clip) ** 0.35
            for clip in self._clips
        ]
        self._places = np.array([(k, frame) for k, clip in enumerate(self._clips) for frame in range(len(clip))])
        self._odds = np.cumsum(np.concatenate(interest))

    def draw(self, rng: np.random.Generator) -> Motion:
        shape = rng.normal(0, _SHAPE_SPREAD)
        legs = [LENGTHS.index("thigh"), LENGTHS.index("shin")]
        shape[legs] += rng.normal(0, 0.02) - 0.7 * shape[LENGTHS.index("trunk")]
        skeleton = Skeleton(1.0, shape)
        states = self._excerpt(rng)
        states[:, POSITION] *= skeleton.rest_heads[0, 2] / Skeleton().rest_heads[0, 2]
        if rng.random() < 0.3:
            _vary_legs(skeleton, states, rng, kicks=0)
            return Motion(skeleton, states, obeys_gravity=True)
        if rng.random() < 0.3:
            _vary_stance(skeleton, states, rng)
        if rng.random() < 0.35:
            upper = angle_indices(*both_sides(*_ARM)) + _HEAD
            states[:, upper] = self._excerpt(rng)[:, upper]
        _vary_upper_body(states, rng)
        _vary_legs(skeleton, states, rng, kicks=rng.exponential() * (rng.random() < 0.4))
        if tumbling := rng.random() < 0.06:
            states[:, ROTATION] = compose(_wander(rng, 3, 25) * 1.3, states[:, ROTATION])
        elif rng.random() < 0.04:  # a treadmill
            states[:, :2] -= gaussian_filter1d(states[:, :2], 12, axis=0, mode="nearest")
        states[:, JOINTS] = np.clip(states[:, JOINTS], *LIMITS)
        return Motion(skeleton, states, not tumbling)

    def _excerpt(self, rng: np.random.Generator) -> Floats:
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
        return states[::-1].copy() if rng.random() < 0.12 else states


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
    elbow = rng.choice([45, 115], p=[0.6, 0.4])  # degrees: reaching out, or with the hands at the chest and face
    for k, side in enumerate(SIDES):
        arm = angle_indices(*(side + name for name in _ARM))
        target = np.radians([0, 0, -5, 40, 25, elbow, 0] + free[:, k] * [5, 6, 42, 32, 30, 42, 35])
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
