"""The fingers and the face of a clip, as named curves that suit any character.

A finger's are the joint angles of `body.hand`, and the face's are ARKit's weights. `LeftIndexTouch` and its kind are 1
while that fingertip touches the thumb's.
"""

from collections.abc import Mapping

import numpy as np

from ..arrays import Floats
from ..body.anatomy import SIDES, other_side
from ..body.articulation import JOINTS, Anatomy
from ..body.hand import FINGERS, TIPS
from ..body.skeleton import Skeleton
from ..evidence.interface import BODY, Derivatives
from ..evidence.touches import TOUCH_GAP, Touches
from .pose import smoothstep

Curves = dict[str, Floats]  # each (T,)

_TOUCHING, _APART = 1.3 * TOUCH_GAP, 2.2 * TOUCH_GAP


def mirrored_curves(curves: Curves) -> Curves:
    return {other_side(name): values for name, values in curves.items()}


def closed_values(values: Floats) -> Floats:
    """Values (T, ...) whose last repeats their first. The step is spread over the last third."""
    return values + np.multiply.outer(smoothstep(np.linspace(-2, 1, len(values))), values[0] - values[-1])


def eased_curves(before: Mapping[str, float], curves: Curves, frames: int) -> Curves:
    """Starting from the values `before`, and taking over within this many frames."""
    return {
        name: values + (before.get(name, values[0]) - values[0]) * (1 - smoothstep(np.arange(len(values)) / frames))
        for name, values in curves.items()
    }


def _touch_names(hand: Anatomy) -> list[str]:
    side = next(side for side in SIDES if hand.bone_names[0].startswith(side))
    return [f"{side}{finger}Touch" for finger in FINGERS[1:]]


def _states(angles: Floats) -> Floats:
    return np.hstack([np.zeros((len(angles), JOINTS.start)), angles])


def hand_curves(hand: Anatomy, angles: Floats) -> Curves:
    """For a hand with these tables and joint angles (T, A)."""
    tips = Skeleton(1.0, np.zeros(0), hand).pose(_states(angles)).markers[:, TIPS]
    touches = smoothstep((_APART - np.linalg.norm(tips[:, 1:] - tips[:, :1], axis=-1)) / (_APART - _TOUCHING))
    return dict(zip([*hand.angle_names, *_touch_names(hand)], np.hstack([angles, touches]).T, strict=True))


def finger_vectors(hand: Anatomy, curves: Curves, keeps_touches: bool) -> Floats:
    """Each finger bone's rotation vector (T, 5, 3, 3) on its parent. Touches are kept on other proportions."""
    states = _states(np.column_stack([curves[name] for name in hand.angle_names]))
    touches = np.column_stack([curves.get(name, 0 * states[:, 0]) for name in _touch_names(hand)]).clip(0, 1)
    if keeps_touches and len(rows := np.flatnonzero(touches.any(1))):
        model, moved = Skeleton(1.0, np.zeros(0), hand), states[rows]
        shares = touches[rows].max(1, keepdims=True)
        evidence, stiffness = Touches((touches[rows] / shares) ** 4), np.diag(hand.usual[1] ** -2.0) * 4
        for _ in range(5):
            found = evidence.residuals(model.pose(moved), np.arange(len(rows)), {BODY: model}, Derivatives.POSE)
            assert found.by_pose is not None
            slopes = found.by_pose[..., JOINTS].swapaxes(1, 2)
            steps = np.linalg.solve(slopes @ slopes.swapaxes(1, 2) + stiffness, slopes @ found.values[..., None])
            moved[:, JOINTS] -= steps[..., 0]
        states[rows] += shares * (moved - states[rows])
    return hand.local_vectors(states)[:, 1:].reshape(-1, len(FINGERS), 3, 3)
