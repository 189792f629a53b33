"""One hand: the filters' problem, and the solve of a whole take."""

from functools import partial
from typing import Any

import numpy as np

from ...arrays import Floats
from ...body.articulation import JOINTS, POSITION, ROTATION
from ...body.hand import DIRECTION_BONES, HANDS, REST_DIRECTIONS, hand_model
from ...body.model import Posed
from ...evidence.interface import BODY, Evidence
from ...evidence.priors.plain import Steady
from ...evidence.priors.posture import Posture
from ...evidence.sighting import Sighting
from ...evidence.touches import Touches
from ...filters.gaussians import Dynamics
from ...filters.problem import Problem, Tracker
from ...progress import Report, ignore
from ...rotations import best_rotation, cross_matrix, swing, to_vector
from ...take import Part, rate_of
from .parts import Seen, solve_part

_RELAXED, _SIGMAS = HANDS[0].usual
_SPREAD = np.concatenate([[0.3] * 3, [1.0] * 3, _SIGMAS])
_DYNAMICS = Dynamics(acceleration=0.09 * _SPREAD, start_spread=_SPREAD, start_speed=0.15 * _SPREAD, keep=0.6)
_DOUBTFUL = np.radians(22)  # the fingers' sigma at which confidence is a half
_POSTURE, _RELAXING = 0.15, 2.5  # weights of the relaxed pose: always, and where nothing can be read
# Sigmas of the place, the rotation and, in their usual spreads, the angles: a second, and a second squared.
_SPEED, _ACCELERATION = (3.0, 6.0, 7.0), (20.0, 60.0, 140.0)
_ITERATIONS = 4


def hand_problem(side: int, seen: Seen) -> Problem:
    """For the left hand (0) or the right (1)."""
    hand, vectors = hand_model(side, seen.height), partial(_vectors, REST_DIRECTIONS[side])
    views = zip(seen.readings, seen.cameras, strict=True)
    sightings = [Sighting.of(readings, camera, seen.height, vectors) for readings, camera in views]
    best, frames = np.argmax([each.presence for each in sightings], 0), np.arange(len(seen.times))
    proposals = _states_of(side, np.array([each.targets for each in sightings])[best, frames])
    touching = np.average([each.values for each in seen.readings], 0, _shares(seen))
    evidence: list[Evidence[Any]] = [
        *sightings,
        Touches(np.clip((seen.between(touching) - 0.3) / 0.3, 0, 1) ** 2),
        Posture(_POSTURE),
        seen.at_rest(_RELAXED, _RELAXING / _SIGMAS, _confidence(seen)),
    ]
    return Problem(hand, evidence, _DYNAMICS, len(frames), lambda k: proposals[k, None], {BODY: hand}, longest_step=0.8)


def solve_hand(side: int, seen: Seen, tracker: Tracker[Any], smoothness: float, report: Report = ignore) -> Part:
    priors, rate = [], rate_of(seen.times)
    for span, (place, rotation, angles) in ((2, _SPEED), (3, _ACCELERATION)):
        sigmas = np.concatenate([[place] * 3, [rotation] * 3, angles * _SIGMAS]) / rate ** (span - 1)
        priors.append(Steady(max(smoothness, 0.05) / sigmas, span))
    return Part(solve_part(hand_problem(side, seen), seen, tracker, priors, _ITERATIONS, report), _confidence(seen))


def _confidence(seen: Seen) -> Floats:
    return seen.confidence([each.direction_sigmas.mean((1, 2)) for each in seen.readings], _DOUBTFUL)


def _shares(seen: Seen) -> Floats:
    """Each view's weight (views, T, 4) in whether tips touch: one that sees them apart outvotes one that cannot."""
    return np.array([(each.presence[:, None] + 1e-6) / each.value_sigmas**2 for each in seen.readings])


def _vectors(rest: Floats, posed: Posed, with_slopes: bool) -> tuple[Floats, Floats | None]:
    directions = (posed.rotations[:, DIRECTION_BONES] @ rest[..., None])[..., 0]
    vectors = np.concatenate([posed.positions[:, :1], directions], 1)
    if not with_slopes:
        return vectors, None
    slopes = np.zeros((*vectors.shape, posed.linkage.dof), np.float32)
    slopes[:, 0, :, POSITION] = np.eye(3)
    slopes[:, 1:] = cross_matrix(-directions.astype(np.float32)) @ posed.twists[:, DIRECTION_BONES, :3]
    return vectors, slopes


def _states_of(side: int, vectors: Floats) -> Floats:
    """States (N, dof) that come near to places and directions (N, 1 + D, 3)."""
    anatomy, rest, states = HANDS[side], REST_DIRECTIONS[side], np.empty((len(vectors), HANDS[side].dof))
    turns, local = np.empty((len(vectors), 16, 3, 3)), np.zeros((len(vectors), 16, 3))
    turns[:, 0] = best_rotation(rest[:2], vectors[:, 1:3])
    for bones in anatomy.generations:
        parents = turns[:, anatomy.parents[bones]]
        own = swing(rest[bones + 1], (vectors[:, bones + 2, None] @ parents)[:, :, 0])
        turns[:, bones], local[:, bones] = parents @ own, to_vector(own)
    states[:, POSITION], states[:, ROTATION] = vectors[:, 0], to_vector(turns[:, 0])
    states[:, JOINTS] = np.clip(anatomy.angles_of(local), *anatomy.limits)
    return states
