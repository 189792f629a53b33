"""Keeping a character's hands out of its body, and as near to it and to each other as the performer's were.

Each part of a body is the convex hull of its skin, held as how far it reaches in a fixed set of directions. Two parts
are then apart by the widest gap along any of those, which is linear in a shift of either.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from ..arrays import Floats, Ints
from ..body.anatomy import SIDES, both_sides
from ..products import product
from ..rotations import unit
from .feet import Soles
from .pose import ARM, BACK, BoneMotion, Build, Pose, pelvis_of, smoothstep, turns_of
from .reach import reach

_OBSTACLES = ("Hips", "Spine", "Spine1", "Spine2", "Neck", "Head", *both_sides("Shoulder", "UpLeg", "Leg"))
# Leg lengths.
_MARGIN = 0.006  # Skin that is shared between bones strays about this far from their hulls.
_NEAR = 0.1  # A wider gap than this means nothing.
_LONGEST_PULL = 0.2
_SOFTNESS = 0.03  # Parts that are about this much further from the hand than the nearest still steer it.
_EASE = 0.08  # seconds


def directions(count: int) -> Floats:
    """(count, 3), evenly spread."""
    heights, angles = np.linspace(-1, 1, count), np.arange(count) * np.pi * (3 - np.sqrt(5))
    return np.column_stack([np.sqrt(1 - heights**2) * wave(angles) for wave in (np.cos, np.sin)] + [heights])


_DIRECTIONS = directions(160).astype(np.float32)


def outermost(points: Floats, count: int) -> Ints:
    """The indices of those `points` (V, 3) that reach furthest in any of `count` directions."""
    return np.unique(product(points, directions(count).T).argmax(axis=0))


@dataclass(frozen=True)
class Figure:
    """A build with its `skin`: for each part that has any, points (V, 3) from its head, in the standard pose."""

    build: Build
    skin: Mapping[str, Floats]
    soles: Soles | None = None

    @property
    def has_hands(self) -> bool:
        return bool(self.hulls) and all(side + "Hand" in self.skin for side in SIDES)

    @cached_property
    def hulls(self) -> dict[str, Floats]:
        """How far each obstacle reaches in each direction."""
        parts = [part for part in _OBSTACLES if part in self.skin]
        return {part: product(self.skin[part], _DIRECTIONS.T).max(axis=0) for part in parts}

    def palm(self, pose: Pose, side: str) -> Floats:
        """The path (T, 3) of the middle of a hand."""
        points = self.skin[side + "Hand"]
        return pose[side + "Hand"].carry((points.min(axis=0) + points.max(axis=0)) / 2)


class _Approach:
    """A hand against the O obstacles of its body, on T frames, in leg lengths.

    Attributes:
        gaps: (O, T); negative where they overlap.
        outward: (O, T, 3), from each obstacle's core to the hand.
    """

    def __init__(self, figure: Figure, pose: Pose, side: str) -> None:
        hand, leg = pose[side + "Hand"], figure.build.leg
        skin, palm = figure.skin[side + "Hand"], figure.palm(pose, side)
        self._parts = [pose[part] for part in figure.hulls]
        self._slack = np.empty((len(self._parts), len(palm), len(_DIRECTIONS)), np.float32)
        world, outward = hand.carry_all(skin[outermost(skin, 40)]), []
        for index, (name, hull) in enumerate(figure.hulls.items()):
            part = pose[name]
            local = ((world - part.head[:, None]) @ part.turn).astype(np.float32).swapaxes(0, 1)
            nearest = np.full(self._slack.shape[1:], np.inf, np.float32)
            for point in local:
                np.minimum(nearest, product(point, _DIRECTIONS.T), out=nearest)
            self._slack[index] = (nearest - hull) / leg
            outward.append(_from_core(part, figure.skin[name], palm))
        self.gaps, self.outward = self._slack.max(axis=2).astype(float), np.array(outward)

    def way_out(self, direction: Floats, gap: Floats) -> Floats:
        """How far (T,) the hand must go along `direction` (T, 3) to be at least `gap` (T,) from every obstacle."""
        local = np.array([np.einsum("tji,tj->ti", part.turn, direction) for part in self._parts], np.float32)
        slopes, lacking = product(local, _DIRECTIONS.T), gap[:, None].astype(np.float32) - self._slack
        crossings = lacking / np.where(slopes == 0, 1e-9, slopes)
        exits = np.where(slopes >= 0, crossings, np.inf).min(axis=2)
        entries = np.where(slopes < 0, crossings, -np.inf).max(axis=2)
        distance = np.zeros(len(gap))
        for _ in range(3):  # Leaving one part may lead into the next.
            distance = np.where((entries < distance) & (distance < exits), exits, distance).max(axis=0)
        return distance


def _from_core(part: BoneMotion, skin: Floats, points: Floats) -> Floats:
    """Directions (T, 3) to `points` (T, 3) from a part's upright middle line."""
    low, high = skin.min(axis=0), skin.max(axis=0)
    local = np.einsum("tji,tj->ti", part.turn, points - part.head) - (low + high) / 2
    half = max(high[2] - low[2] - (high - low)[:2].min() / 2, 0) / 2
    local[:, 2] -= np.clip(local[:, 2], -half, half)
    return np.einsum("tij,tj->ti", part.turn, unit(local))


def _shares(gaps: Floats) -> Floats:
    weights = np.exp((gaps.min(axis=0) - gaps) / _SOFTNESS)
    shares: Floats = weights / weights.sum(axis=0)
    return shares


def fit_hands(pose: Pose, character: Figure, performed: Pose, performer: Figure, rate: float) -> Pose:
    """The character's pose with its arms bent. A performer with no skin says nothing of touches."""
    if not character.has_hands:
        return pose
    sigma, gaps = _EASE * rate, dict.fromkeys(SIDES, np.zeros(len(pelvis_of(pose))))
    if performer.has_hands:
        pulls, together = {}, _together(pose, character, performed, performer)
        for side, sign in zip(SIDES, (1, -1), strict=True):
            theirs = _Approach(performer, performed, side)
            gaps[side] = np.clip(theirs.gaps.min(axis=0), 0, _NEAR / 2)
            pull = _touch(_Approach(character, pose, side), character, theirs, performer)
            pulls[side] = gaussian_filter1d(pull + sign * together / 2, sigma / 2, axis=0)
        pose = _shifted(pose, character.build, pulls, sigma)
    for _ in range(3):  # An arm that is nearly straight goes only part of the way.
        pushes = {side: _push(pose, character, side, gaps[side], sigma) for side in SIDES}
        pose = _shifted(pose, character.build, pushes, sigma)
    return pose


def _together(pose: Pose, character: Figure, performed: Pose, performer: Figure) -> Floats:
    """The change (T, 3) in the way from the right hand to the left that keeps a clap, in leg lengths."""
    ours, theirs = (
        each.palm(at, "Left") - each.palm(at, "Right") for each, at in ((character, pose), (performer, performed))
    )
    size, their_size = (np.ptp(each.skin["LeftHand"], axis=0).max() for each in (character, performer))
    close = 1 - smoothstep(np.linalg.norm(theirs, axis=1, keepdims=True) / their_size - 1)
    change: Floats = close * (theirs * size / their_size - ours) / character.build.leg
    return change


def _touch(ours: _Approach, character: Figure, theirs: _Approach, performer: Figure) -> Floats:
    """The shift (T, 3) that brings a hand as near to the parts of its body as the performer's was."""
    their_gaps = dict(zip(performer.hulls, theirs.gaps, strict=True))
    wanted = np.array([their_gaps.get(part, np.ones(ours.gaps.shape[1])) for part in character.hulls])
    shares, gap = _shares(wanted), np.maximum(wanted.min(axis=0), 0)
    beside = np.where(wanted < gap + _SOFTNESS, ours.gaps, np.inf).min(axis=0)
    distance = np.clip(beside - gap - _MARGIN, 0, _LONGEST_PULL) * (1 - smoothstep(gap / _NEAR))
    shift: Floats = -distance[:, None] * np.einsum("ot,ota->ta", shares, ours.outward)
    return shift


def _push(pose: Pose, figure: Figure, side: str, gap: Floats, sigma: float) -> Floats:
    """The smooth shift (T, 3) that takes a hand at least `gap` (T,) out of its body."""
    approach = _Approach(figure, pose, side)
    outward = np.einsum("ot,ota->ta", _shares(approach.gaps), approach.outward)
    outward -= 0.05 * pose["Hips"].turn @ BACK  # Between the thighs, the two sides cancel.
    direction = unit(gaussian_filter1d(outward, sigma, axis=0))
    distance, radius = np.minimum(approach.way_out(direction, gap + _MARGIN), 0.5), max(1, round(1.5 * sigma))
    shift: Floats = (
        gaussian_filter1d(maximum_filter1d(distance, 2 * radius + 1), sigma, radius=radius)[:, None] * direction
    )
    return shift


def _shifted(pose: Pose, build: Build, shifts: Mapping[str, Floats], sigma: float) -> Pose:
    """With each hand moved by its shift (T, 3), in leg lengths, as far as it can go without snapping its elbow."""
    turns = turns_of(pose)
    for side, shift in shifts.items():
        limb = [side + part for part in ARM]
        shoulder, span = pose[limb[0]].head, pose[limb[2]].head - pose[limb[0]].head
        upper, lower = (np.linalg.norm(build.offsets[part]) for part in limb[1:])
        squares = np.sum(np.array([span, span + shift * build.leg]) ** 2, axis=2)
        bend, wanted = np.arccos(np.clip((squares - upper**2 - lower**2) / (2 * upper * lower), -1, 1))
        bend = bend + gaussian_filter1d(np.maximum(wanted, bend / 2) - bend, sigma / 2)
        length = np.sqrt(upper**2 + lower**2 + 2 * upper * lower * np.cos(bend))
        turns |= reach(pose, limb, shoulder + unit(span + shift * build.leg) * length[:, None])
    return build.place(turns, pelvis_of(pose))
