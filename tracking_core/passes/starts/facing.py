"""Front from back, for a figure that is known by its silhouettes: the likeliest way to face through a whole take."""

from collections.abc import Callable

import numpy as np

from ...arrays import Floats, Ints
from ...cameras.camera import Camera
from ...filters.problem import Problem
from ...learned.features import RATE
from ...learned.lifter import Lifted
from .lifted import states_of, world_markers

_HINT = 0.12  # what the lifter's log odds in one frame are worth, as they err alike for long
JUDGED_EVERY, _SUREST = 6, 8.0  # frames, and the most log odds that one gives
_FORWARDS, _SHOWN = 1.0, 0.08  # log odds a frame: people walk forwards, and performers show their fronts
_TURNING, _FLIPPING = 5.0, 30.0  # the costs of a change in profile, and of one face on


def likeliest_facing(untold: Lifted, evidence: Floats) -> Floats:
    """(T,): 1 towards the camera and -1 away, by Viterbi's algorithm.

    `untold` was lifted with no facing given, and `evidence` (T,) is any further log odds of facing the camera.
    """
    closing = -untold.velocity[:, 2] * RATE  # body heights a second
    walking = _FORWARDS * np.sign(closing) * np.clip(np.abs(closing) - 0.1, 0, 0.4)
    hinted = _HINT * np.clip(untold.turn[:, 0] - untold.turn[:, 2], -3, 3)
    odds = (hinted + walking + _SHOWN + evidence) * untold.presence
    face_on = np.exp(untold.turn[:, ::2]).sum(1) * untold.presence
    changes = _TURNING + _FLIPPING * face_on**2
    # With two states, all that matters of the best paths so far is by how much the one facing the camera leads.
    leads, lead = np.empty(len(odds)), 0.0
    for frame, (own, change) in enumerate(zip(odds.tolist(), changes.tolist(), strict=True)):
        leads[frame] = lead = min(max(lead, -change), change) + own
    facing = np.full(len(odds), 1.0 if lead >= 0 else -1.0)
    for frame in range(len(odds) - 2, -1, -1):
        facing[frame] = np.sign(leads[frame]) if abs(leads[frame]) > changes[frame + 1] else facing[frame + 1]
    return facing


def judged(problem: Problem, seeds: Floats, frames: Ints, misfit: Callable[[Floats, int], Floats]) -> Floats:
    """Log odds (T,) of facing the camera, from how some `frames` can be fitted from each facing's seeds (T, 2, dof).

    `misfit` gives the negative log odds (2,) of the fitted states (2, dof) in a frame.
    """
    odds, information = np.zeros(problem.frames), np.tile(np.diag(9 / problem.dynamics.start_spread**2), (2, 1, 1))
    for frame in frames[::JUDGED_EVERY].tolist():
        towards, away = misfit(problem.climb(frame, seeds[frame], seeds[frame], information, 4).states, frame)
        odds[frame] = np.clip(away - towards, -_SUREST, _SUREST)
    return odds


def either_way(lift: Callable[[Floats], Lifted], camera: Camera, height: float, count: int) -> Floats:
    """States (T, 2, dof) of a figure that faces the camera, and of one that faces away, given how to `lift` each."""
    return np.stack([states_of(world_markers(lift(np.full(count, way)), camera, height)) for way in (1.0, -1.0)], 1)
