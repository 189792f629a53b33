"""A performance with no body: what stands in for one, and placing several cameras without it."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from ...arrays import Floats
from ...body.anatomy import BONE_NAMES, CONTACTS, LIMBS
from ...body.articulation import POSITION, ROTATION
from ...body.face import EYES
from ...body.skeleton import Skeleton
from ...cameras.camera import Camera
from ...evidence.sighting import placed
from ...readings import Readings
from ...rotations import best_rotation
from ...take import Hypotheses, Part, Performance, rate_of
from .steering import STEERED, turning

_LONGEST_LAG, _MATCHED = 5.0, 900  # seconds; frames
_LEAST_SHARED, _WORST_MISFIT = 5, np.radians(35)

Pair = tuple[Sequence[Readings | None], Sequence[Readings | None]]


def close_up_performance(
    parts: Sequence[Part | None], height: float, views: int, moves_world: bool
) -> tuple[Performance, tuple[Floats, Floats]]:
    """A body at rest, whose wrists and head turn as the parts do about their means.

    Also gives the rotation and the shift of the world, if it `moves_world`, that put the face or else a hand on it.
    """
    skeleton, read = Skeleton(height), {index: part for index, part in enumerate(parts) if part}
    seen = np.any([part.confidence > 0 for part in read.values()], 0)
    states = np.zeros((len(seen), skeleton.dof))
    states[:, POSITION] = skeleton.rest_heads[0]
    turn, shift = np.eye(3), np.zeros(3)
    for index, part in read.items():
        rotations, weights = Rotation.from_rotvec(part.states[:, ROTATION]), part.confidence + 1e-9
        back, bone = rotations.mean(weights).inv(), list(STEERED)[index]
        states += turning(skeleton, states, index, (back * rotations).as_rotvec())
        if moves_world:
            place = skeleton.rest_heads[BONE_NAMES.index(bone)] + height * EYES * (bone == "Head")
            turn, shift = back.as_matrix(), place - back.apply(np.average(part.states[:, POSITION], 0, weights))
    left, right, face = (part and part.moved(turn, shift) for part in parts)
    performance = Performance(
        skeleton,
        states,
        seen,
        planted=np.zeros((len(seen), len(CONTACTS)), bool),
        confidence=np.ones((len(seen), len(LIMBS))),
        hypotheses=Hypotheses(states[:, None], np.zeros((len(seen), 1))),
        keypoints=(None,) * views,
        hands=(left, right),
        face=face,
        has_body=False,
    )
    return performance, (turn, shift)


def matched_view(
    times: Floats, views: Pair, cameras: tuple[Camera, Camera], height: float, in_step: bool, is_placed: bool
) -> tuple[float, Camera] | None:
    """By how many seconds the second view starts later, and its camera in the first one's world. None if none fit."""
    times, rate = times[:_MATCHED], rate_of(times)
    reach = 0 if in_step else round(_LONGEST_LAG * rate)
    both = [
        [(own, camera) for own, camera in zip(pair, cameras, strict=True) if own] for pair in zip(*views, strict=True)
    ]
    tracks = [[_track(own, camera, times, height) for own, camera in pair] for pair in both if len(pair) == 2]
    best: tuple[float, int, Floats, Floats] | None = None
    for lag in range(-reach, reach + 1) if tracks else ():
        frames = np.arange(max(lag, 0), len(times) + min(lag, 0))
        pairs = [(ours[frames], theirs[frames - lag]) for ours, theirs in tracks]
        pairs = [(ours[shared], theirs[shared]) for ours, theirs in pairs for shared in [_is_read(ours + theirs)]]
        if (count := sum(len(ours) for ours, _ in pairs)) < _LEAST_SHARED:
            continue
        ours, theirs = (np.concatenate([pair[k][:, 1:].reshape(-1, 3) for pair in pairs]) for k in (0, 1))
        turn = np.eye(3) if is_placed else best_rotation(theirs, ours)
        # A short overlap fits by chance.
        misfit = np.linalg.norm(ours - theirs @ turn.T, axis=1).mean() * (
            1 + _LEAST_SHARED / count + abs(lag) / len(times)
        )
        if misfit < (best[0] if best else _WORST_MISFIT):
            shifts = np.concatenate([first[:, 0] - second[:, 0] @ turn.T for first, second in pairs])
            best = misfit, lag, turn, np.median(shifts, 0) * (not is_placed)
    return best and (best[1] / rate, cameras[1].moved(*best[2:]))


def _track(readings: Readings, camera: Camera, times: Floats, height: float) -> Floats:
    """The nearest reading's place and directions (T, 1 + D, 3) in the world; NaN where there is none near."""
    nearest = readings.on_frames(times)
    return np.where((np.abs(nearest.times - times) < 0.06)[:, None, None], placed(nearest, camera, height)[0], np.nan)


def _is_read(vectors: Floats) -> np.ndarray:
    return np.isfinite(vectors[:, 0, 0])
