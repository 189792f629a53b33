"""Mending left and right: of a detector's points, frame by frame or over a take, and of whole poses."""

from collections.abc import Sequence

import numpy as np

from .arrays import Bools, Floats
from .body.anatomy import ANGLE_NAMES, angle_indices, other_side
from .evidence.interface import cauchy
from .observations import KEYPOINT_NAMES, MIRRORED_KEYPOINTS, Keypoints

_SWAP_COST = 0.4  # a frame. Low, or a long swap would cost more than legs that bounce off one another.
_WIDTH = 2.5
_OVERRULING = 0.5  # the cost of overruling the detector for a second, against a jump of the whole body's size
_SIDEWAYS = ("SpineLean", "SpineTwist", "HeadLean", "HeadTurn")
_STATE_ORDER = [*range(6), *angle_indices(*map(other_side, ANGLE_NAMES))]
_STATE_SIGNS = np.array([-1, 1, 1, 1, -1, -1] + [-1 if name in _SIDEWAYS else 1 for name in ANGLE_NAMES])


def mirrored_states(states: Floats) -> Floats:
    """The skeleton's states (N, dof) as a mirror at X = 0 shows them."""
    return states[:, _STATE_ORDER] * _STATE_SIGNS


def exchanged(values: np.ndarray, names: Sequence[str], where: Bools) -> np.ndarray:
    """Values (T, P, ...) of the points `names`, with those of the other side `where` (T, P) says so."""
    others = [names.index(other_side(name)) for name in names]
    return values[np.arange(len(values))[:, None], np.where(where, others, np.arange(len(names)))]


def exchanged_keypoints(keypoints: Keypoints, where: Bools) -> Keypoints:
    pixels, confidence = (exchanged(each, KEYPOINT_NAMES, where) for each in (keypoints.pixels, keypoints.confidence))
    relative = None if keypoints.relative is None else exchanged(keypoints.relative, KEYPOINT_NAMES, where)
    return Keypoints(keypoints.times, pixels, confidence, relative)


def groups_of(names: Sequence[str]) -> Bools:
    """(2, P): the upper body and the legs, each of which is mixed up as a whole."""
    is_leg = np.array([name.endswith(("Knee", "Ankle", "Heel", "Toe")) for name in names])
    return np.stack([~is_leg, is_leg])


class Sides:
    """Labels the detections of the points called `names` as suits each of N poses best.

    Its methods take the poses' pixels (N, P, 2), the detections (N, P, 2) and their weights (N, P, 1).
    """

    def __init__(self, names: Sequence[str]) -> None:
        self._groups, self._other = groups_of(names), [names.index(other_side(name)) for name in names]

    def swaps(self, pixels: Floats, targets: Floats, weights: Floats) -> Bools:
        """(N, groups): where the other labelling fits better by more than it costs."""
        errors = (np.array([pixels, pixels[:, self._other]]) - targets) * (weights / _WIDTH)
        straight, crossed = np.log1p(np.einsum("...k,...k->...", errors, errors))
        return np.asarray(0.5 * _WIDTH**2 * (straight - crossed) @ self._groups.T > _SWAP_COST)

    def weigh(self, pixels: Floats, targets: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """The costs (N,) under a Cauchy loss, and the relabelled detections with their robust weights."""
        swapped = self.swaps(pixels, targets, weights)
        crossed = (swapped @ self._groups)[..., None]
        targets, weights = (np.where(crossed, values[:, self._other], values) for values in (targets, weights))
        cost, robust = cauchy((pixels - targets) * weights, _WIDTH)
        return cost + _SWAP_COST * swapped.sum(1), targets, weights * robust


def with_steady_sides(keypoints: Keypoints) -> Keypoints:
    """The same keypoints, mirrored on the stretches where that makes the motion continuous (Viterbi's algorithm)."""
    rows = np.flatnonzero(keypoints.found)
    pixels, weights = keypoints.pixels[rows], keypoints.confidence[rows]
    centred = pixels - np.einsum("tk,tkc->tc", weights / weights.sum(1, keepdims=True), pixels)[:, None]
    sizes = np.average(np.linalg.norm(centred, axis=-1), 1, weights) + 1e-6
    steps = np.diff(keypoints.times[rows])

    def jumps(order: np.ndarray) -> np.ndarray:
        both = weights[:-1] * weights[1:, order] + 1e-9
        return np.average(np.linalg.norm(centred[:-1] - centred[1:, order], axis=-1), 1, both) / sizes[1:]

    # What it costs to change between keeping and mirroring, over carrying on. After a gap, nothing is known.
    changes = (jumps(MIRRORED_KEYPOINTS) - jumps(np.arange(len(MIRRORED_KEYPOINTS)))) * (steps < 0.21)
    keep, mirror, changed = 0.0, 0.0, []
    for change, step in zip(changes.tolist(), steps.tolist(), strict=True):
        changed.append((mirror + change < keep, keep + change < mirror))
        keep, mirror = min(keep, mirror + change), min(mirror, keep + change) + _OVERRULING * step
    states = [mirror < keep]
    for choices in reversed(changed):
        states.append(states[-1] != choices[states[-1]])
    mirrored = np.zeros(len(keypoints.times), bool)
    mirrored[rows] = states[::-1]

    mended = exchanged_keypoints(keypoints, mirrored[:, None])
    if mended.relative is not None:  # A body seen back to front is its mirror image in depth.
        mended.relative[mirrored, :, 2] *= -1
    return mended
