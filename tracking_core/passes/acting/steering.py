"""The palms and the face turn the body's wrists, forearms, head and neck."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...arrays import Floats
from ...body.anatomy import BONE_NAMES, LIMITS, SIDES, angle_indices
from ...body.articulation import JOINTS, ROTATION
from ...body.skeleton import Skeleton
from ...corrections import Correction
from ...rotations import to_matrix, to_vector
from ...take import Performance

# The bones that the left hand, the right hand and the face turn, each with the three angles that do it.
STEERED = {f"{side}Hand": (f"{side}ForeArmTwist", f"{side}WristBend", f"{side}WristSide") for side in SIDES}
STEERED |= {"Head": ("HeadNod", "HeadLean", "HeadTurn")}
_SLACK = np.radians([35, 10, 10, 35, 10, 10, 15, 0, 5]).reshape(3, 3)  # beyond the limits: the bone before is not exact
_EASE, _PIN_REACH = 0.07, 0.75  # seconds
_CHUNK = 1000  # frames posed at once


def guides(skeleton: Skeleton, states: Floats) -> Floats:
    """The places and rotation vectors (3, T, 6) of the STEERED bones."""
    bones, parts = [BONE_NAMES.index(name) for name in STEERED], []
    for first in range(0, len(states), _CHUNK):
        posed = skeleton.pose(states[first : first + _CHUNK].astype(float))
        parts.append(np.concatenate([posed.positions[:, bones], to_vector(posed.rotations[:, bones])], -1))
    return np.concatenate(parts).swapaxes(0, 1)


def turning(skeleton: Skeleton, states: Floats, part: int, rotations: Floats) -> Floats:
    """What to add (N, dof) to states, for that one of the STEERED bones to have these rotation vectors (N, 3)."""
    name, anatomy = list(STEERED)[part], skeleton.anatomy
    angles, bone = np.array(angle_indices(*STEERED[name])), BONE_NAMES.index(name)
    low, high = LIMITS[:, angles - JOINTS.start] + _SLACK[part] * [[-1], [1]]
    axes, turned = anatomy.axes[angles - JOINTS.start], states.astype(float)
    # Above a hand nothing turns, and the first pass is exact. The neck takes a share of the head's turn.
    for _ in range(1 if np.count_nonzero(axes) == 3 else 3):
        local = anatomy.local_vectors(turned)
        above = np.eye(3)
        for ancestor in np.flatnonzero(anatomy.ancestry[bone])[:-1]:
            above = above @ to_matrix(local[:, ancestor])
        lacking = to_vector(above.swapaxes(1, 2) @ to_matrix(rotations)) - local[:, bone]
        turned[:, angles] = np.clip(turned[:, angles] + lacking @ np.linalg.inv(axes.sum(1)), low, high)
    return turned - states


def steering(performance: Performance, states: Floats, rate: float, pins: Sequence[Correction] = ()) -> Floats:
    """What to add (T, dof) to states of the performance. It fades where a part is unread, or the user has turned it."""
    change, frames = np.zeros(states.shape), np.arange(len(states))
    for index, (name, part) in enumerate(zip(STEERED, performance.parts, strict=True)):
        if part is None:
            continue
        shares = gaussian_filter1d(np.clip(4 * part.confidence, 0, 1), _EASE * rate, mode="nearest")
        for pin in (each for each in pins if each.kind == "turn" and each.target in (name, "Neck" * (name == "Head"))):
            shares *= 1 - np.exp(-0.5 * ((frames - pin.first) / (_PIN_REACH * rate)) ** 2)
        wanted = turning(performance.skeleton, states, index, part.states[:, ROTATION])
        change += shares[:, None] * _without_flips(states + wanted, states, rate)
    return change


def steered_again(before: Performance, after: Performance, rate: float) -> Performance:
    """A revision with its palms and head as they were seen, however its arms and trunk have moved."""
    assert after.original
    original, changed = after.original.states, (after.states != before.states).any(1, keepdims=True)
    # What steering would still add to the original is left out, so the solved frames join the others.
    change = steering(after, after.states, rate, after.corrections) - steering(after, original, rate, after.corrections)
    return replace(after, states=after.states + changed * change)


def _without_flips(turned: Floats, states: Floats, rate: float) -> Floats:
    """`turned − states`. A twist beyond the limits may jump from one to the other; it is then eased over."""
    jumps = np.abs(np.diff(turned, axis=0, prepend=turned[:1])) > 1.5
    jumps[:, : JOINTS.start] = False
    near = np.clip(8 * gaussian_filter1d(jumps.astype(float), _EASE * rate, axis=0), 0, 1)
    return turned + near * (gaussian_filter1d(turned, _EASE * rate, axis=0, mode="nearest") - turned) - states
