"""The face: the filters' problem, and the solve of a whole take."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...arrays import Floats, Ints
from ...body.articulation import JOINTS, POSITION, ROTATION
from ...body.face import CHANNELS, HEAD_DIRECTIONS, Face
from ...evidence.interface import BODY, Derivatives, Evidence, Residuals, Shared, squared
from ...evidence.priors.plain import Steady
from ...evidence.sighting import Sighting
from ...filters.gaussians import Dynamics
from ...filters.problem import Problem, Tracker
from ...progress import Report, ignore
from ...rotations import best_rotation, cross_matrix, to_matrix, to_vector
from ...take import Part, rate_of
from .neutral import Neutral
from .parts import Seen, solve_part

# How fast each channel usually moves, a second.
_SPEEDS = np.array([{"eyeB": 6.0, "jawO": 3.0, "gaze": 1.5}.get(name[:4], 0.6) for name in CHANNELS])
_HEAD_SPEEDS = np.repeat([0.5, 0.9], 3)  # metres and radians
_SPREAD = np.concatenate([[0.3] * 3, [0.6] * 3, np.full(len(CHANNELS), 0.5)])
_DYNAMICS = Dynamics(np.append(_HEAD_SPEEDS, 2 * _SPEEDS) / 30, _SPREAD, 0.1 * _SPREAD, keep=0.3)
_DOUBTFUL = np.radians(9)  # the head's sigma at which confidence is a half
_RESTING = 8.0  # 1 / σ of the channels, where nothing can be read
_ITERATIONS = 4


@dataclass(frozen=True)
class _Expression:
    """`(channel − reading) / σ`, with the readings of all views in one."""

    values: Floats  # (T, C)
    weights: Floats  # (T, C): 1 / σ

    span = 1

    def residuals(self, posed: Floats, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        weights = self.weights[frames]
        slopes = weights[..., None] * np.eye(Face.dof, dtype=np.float32)[JOINTS] if derivatives else None
        return squared((posed[:, JOINTS] - self.values[frames]) * weights, slopes)


def face_problem(seen: Seen) -> Problem:
    """The readings' values must have their neutral taken off."""
    face, frames = Face(), np.arange(len(seen.times))
    views = zip(seen.readings, seen.cameras, strict=True)
    sightings = [Sighting.of(readings, camera, seen.height, _vectors) for readings, camera in views]
    precisions = np.array([each.presence[:, None] / each.value_sigmas**2 for each in seen.readings])
    values = np.average([each.values for each in seen.readings], 0, precisions + 1e-9)
    vectors = np.array([each.targets for each in sightings])[
        np.argmax([each.presence for each in sightings], 0), frames
    ]
    proposals = np.hstack([vectors[:, 0], to_vector(best_rotation(HEAD_DIRECTIONS, vectors[:, 1:])), values])
    resting = seen.at_rest(np.zeros(len(CHANNELS)), np.full(len(CHANNELS), _RESTING), _confidence(seen))
    evidence: list[Evidence[Any]] = [*sightings, _Expression(values, np.sqrt(precisions.sum(0))), resting]
    return Problem(face, evidence, _DYNAMICS, len(frames), lambda k: proposals[k, None], {BODY: face}, longest_step=2.0)


def solve_face(seen: Seen, tracker: Tracker[Any], smoothness: float, report: Report = ignore) -> Part:
    """With the channels as weights: 0 on the performer's own neutral face, and within their range."""
    levelled, everything = [], Neutral()
    for readings in seen.readings:  # Each camera sees another neutral.
        own = Neutral()
        own.add(readings)
        levelled.append(replace(readings, values=readings.values - own.offsets))
        everything.add(levelled[-1])
    seen = replace(seen, readings=levelled)
    steady = Steady(max(smoothness, 0.05) * rate_of(seen.times) / np.append(_HEAD_SPEEDS, _SPEEDS), 2)
    states = solve_part(face_problem(seen), seen, tracker, [steady], _ITERATIONS, report)
    states[:, JOINTS] = everything.weights(states[:, JOINTS])
    return Part(states, _confidence(seen))


def _confidence(seen: Seen) -> Floats:
    return seen.confidence([each.direction_sigmas.mean((1, 2)) for each in seen.readings], _DOUBTFUL)


def _vectors(states: Floats, with_slopes: bool) -> tuple[Floats, Floats | None]:
    directions = HEAD_DIRECTIONS @ to_matrix(states[:, ROTATION]).swapaxes(1, 2)
    vectors = np.concatenate([states[:, None, POSITION], directions], 1)
    if not with_slopes:
        return vectors, None
    slopes = np.zeros((*vectors.shape, Face.dof), np.float32)
    slopes[:, 0, :, POSITION], slopes[:, 1:, :, ROTATION] = np.eye(3), cross_matrix(-directions)
    return vectors, slopes
