"""Bending limbs so that they end where they should."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse
from scipy.linalg import solveh_banded

from ..arrays import Floats
from ..body.anatomy import SIDES
from ..rotations import swing, unit
from .pose import LEG, LIMB_AXES, BoneMotion, Build, Pose, moved, pelvis_of, turns_of

# How far the pelvis's place (3), in leg lengths, and the knees' bends (2), in radians, may stray; and how hard that
# change may accelerate, per second².
_SIGMAS = np.array([0.012, 0.012, 0.04, 0.15, 0.15])
_ACCELERATIONS = np.array([0.7, 0.7, 1.0, 8.0, 8.0])
_STRAIGHTEST = 0.04  # radians: no knee is straightened past this
EXACT = 2e-5  # leg lengths: the slack of a foot that must not slip


def hinge_of(pose: Pose, limb: Sequence[str]) -> Floats:
    """The axis (T, 3) that a limb bends about; the joint's own axis as it straightens."""
    first, middle, last = (pose[part] for part in limb)
    upper, lower = middle.head - first.head, last.head - middle.head
    across = unit(upper + lower)
    axis = np.cross(unit(upper), unit(lower)) + 0.2 * first.turn @ np.cross(*LIMB_AXES[limb[0]])
    return unit(axis - np.sum(axis * across, axis=1, keepdims=True) * across)


def pointing_of(pose: Pose, limb: Sequence[str]) -> Floats:
    """The way (T, 3) that an elbow or knee points."""
    return np.cross(unit(pose[limb[2]].head - pose[limb[0]].head), hinge_of(pose, limb))


def reach(pose: Pose, limb: Sequence[str], goal: Floats) -> dict[str, Floats]:
    """New turns for a limb's two bones that put its end at `goal` (T, 3), with the joint pointing as it did."""
    first, middle, last = (pose[part] for part in limb)
    upper, lower, wanted = middle.head - first.head, last.head - middle.head, goal - first.head
    a, b, c = (np.linalg.norm(side, axis=1, keepdims=True) for side in (upper, lower, wanted))
    aim = swing(upper + lower, wanted)
    upper, lower, pointing = (np.einsum("tij,tj->ti", aim, each) for each in (upper, lower, pointing_of(pose, limb)))
    cosine = np.clip((a**2 + c**2 - b**2) / (2 * a * c + 1e-12), -1, 1)
    new_upper = a * (cosine * unit(wanted) + np.sqrt(1 - cosine**2) * pointing)
    return {
        limb[0]: swing(upper, new_upper) @ aim @ first.turn,
        limb[1]: swing(lower, wanted - new_upper) @ aim @ middle.turn,
    }


def stand_on(pose: Pose, build: Build, feet: Mapping[str, BoneMotion], slack: Floats, rate: float, pin: bool) -> Pose:
    """The pose with its legs bent to reach `feet`, which has both feet and both toes.

    Near full stretch a millimetre snaps a knee, so the pelvis gives way, and a foot in the air may fall short.

    Args:
        slack: (2, T), how far each foot may miss along its leg, in leg lengths.
        pin: Whether the first frame must stay as it is.
    """
    limbs = [[side + part for part in LEG] for side in SIDES]
    joints = np.array([[pose[part].head for part in limb] for limb in limbs]) / build.leg
    thighs, shins = np.diff(joints, axis=1).swapaxes(0, 1)
    legs = _Legs(joints[:, 0] - np.array([feet[limb[2]].head for limb in limbs]) / build.leg, thighs, shins)
    changes = legs.settle(slack, rate, pin)
    pose, lengths = moved(pose, build.leg * changes[:, :3]), build.leg * legs.lengths(changes)
    turns = turns_of(pose) | turns_of(dict(feet))
    for limb, length, free in zip(limbs, lengths, slack > EXACT, strict=True):
        hip, goal = pose[limb[0]].head, feet[limb[2]].head
        turns |= reach(pose, limb, np.where(free[:, None], hip + unit(goal - hip) * length[:, None], goal))
    return build.place(turns, pelvis_of(pose))


class _Legs:
    """Both legs through time, from the `spans` (2, T, 3) between each wanted ankle and its hip.

    The unknowns (T, 5) are a shift of the pelvis and a change in each knee's bend. A leg's length is smooth in its
    bend, as the bend is not in its length, so Gauss-Newton has no trouble at a straight knee.
    """

    def __init__(self, spans: Floats, thighs: Floats, shins: Floats) -> None:
        self._spans, (self._thighs, self._shins) = spans, np.linalg.norm([thighs, shins], axis=-1)
        self._bends = np.arccos(np.clip(np.sum(unit(thighs) * unit(shins), axis=-1), -1, 1))

    def lengths(self, changes: Floats) -> Floats:
        """(2, T), from hip to ankle."""
        a, b = self._thighs, self._shins
        lengths: Floats = np.sqrt(a * a + b * b + 2 * a * b * np.cos(self._bends + changes[:, 3:].T))
        return lengths

    def settle(self, slack: Floats, rate: float, pin: bool) -> Floats:
        count = slack.shape[1]
        sigmas = np.tile(_SIGMAS, (count, 1))
        sigmas[: int(pin)] = 1e-6
        second = sparse.diags([1.0, -2.0, 1.0], [0, 1, 2], (count, count + 2)).tocsr()[: max(count - 2, 0), :count]
        prior = sparse.kron(second.T @ second, sparse.diags((rate**2 / _ACCELERATIONS) ** 2))
        prior = (prior + sparse.diags(sigmas.ravel() ** -2)).tocsr()
        bands = np.array([np.pad(prior.diagonal(k), (0, min(k, 5 * count))) for k in range(11)])
        changes, least = np.zeros((count, 5)), np.minimum(_STRAIGHTEST - self._bends, 0).T
        for tightest in [*np.geomspace(3e-3, EXACT, 12), *[EXACT] * 6]:
            residuals, rows = self._misses(changes, np.maximum(slack, tightest))
            blocks, gradient = np.einsum("lta,ltb->tab", rows, rows), np.einsum("lta,lt->ta", rows, residuals)
            excess = np.minimum(changes[:, 3:] - least, 0)
            blocks[:, [3, 4], [3, 4]] += 1e6 * (excess < 0)
            gradient[:, 3:] += 1e6 * excess
            system = bands.copy()
            for k in range(5):
                system[k].reshape(count, 5)[:, : 5 - k] += np.diagonal(blocks, k, 1, 2)
            step = solveh_banded(system[: 5 * count], gradient.ravel() + prior @ changes.ravel(), lower=True)
            changes -= np.clip(step.reshape(count, 5), -0.25, 0.25)
        return changes

    def _misses(self, changes: Floats, slack: Floats) -> tuple[Floats, Floats]:
        """By how many times its slack each leg is too short (2, T), and the derivatives (2, T, 5)."""
        spans, lengths = self._spans + changes[:, :3], self.lengths(changes)
        rows = np.zeros((*slack.shape, 5))
        rows[..., :3] = unit(spans)
        rows[[0, 1], :, [3, 4]] = self._thighs * self._shins * np.sin(self._bends + changes[:, 3:].T) / lengths
        return (np.linalg.norm(spans, axis=-1) - lengths) / slack, rows / slack[..., None]
