"""Where a hand rests on the body or meets the other, as far as the footage shows it.

One camera cannot see a gap along its line of sight. But a hand that lies over a part in the picture, near it in depth,
and keeps its place on it for a while, is touching it or holding something against it.
"""

from typing import Any

import numpy as np
from scipy.ndimage import binary_opening, find_objects, gaussian_filter1d, label, minimum_filter1d

from ..arrays import Bools, Floats, Ints
from ..body.metaballs import BALL_BONES, SKIN_RADIUS
from ..evidence.interface import BODY, Evidence, camera_key
from ..evidence.priors.solid import HANDS, Gaps, Holding, Touching
from ..evidence.skin import soft_body
from ..rotations import unit
from ..solvers.smoother import Estimate
from . import weights

# Body heights, and seconds.
_TOUCHING, _NEAR = 0.05, 0.13  # gaps that may be errors of depth, and that something held may span
_AT_REST, _FOR = 0.06, 0.4
_CLAPPING = 0.5  # a second: how fast hands close that clap


def touches(estimate: Estimate, rate: float) -> list[Evidence[Any]]:
    """Evidence that the touches of a nearly solved take of `rate` frames a second hold."""
    parts = [_neighbours(estimate, frames) for frames in _chunks(len(estimate.states))]
    obstacles, gaps, slips = map(np.concatenate, zip(*parts, strict=True))
    speeds = np.linalg.norm(gaussian_filter1d(slips, 2, axis=0), axis=-1) * rate
    resting = binary_opening((gaps < _NEAR) & (speeds < _AT_REST), np.ones((round(_FOR * rate), 1), bool))
    touching = np.zeros_like(resting)
    for hand in range(len(HANDS)):
        for (frames,) in find_objects(label(resting[:, hand])[0]):
            obstacles[frames, hand] = np.bincount(obstacles[frames, hand]).argmax()
            touching[frames, hand] = np.median(gaps[frames, hand]) < _TOUCHING
    claps = _claps(obstacles[:, 0] == HANDS[1], gaps[:, 0], np.linalg.norm(slips[:, 0], axis=1) * rate)
    if not (resting.any() or claps.any()):
        return []
    eased = gaussian_filter1d(1.0 * touching, 2, axis=0) * touching
    eased[claps, 0] = 2
    return [
        Touching(obstacles, weights.TOUCH * eased),
        Holding(obstacles, weights.HOLD * (resting & np.roll(resting, -1, 0))),
    ]


def _chunks(count: int) -> list[Ints]:
    return np.array_split(np.arange(count), count // 256 + 1)


def _neighbours(estimate: Estimate, frames: Ints) -> tuple[Ints, Floats, Floats]:
    """For N frames and both hands: the nearest metaball that it overlaps in the first view, the gap to it, and the
    hand's step (N, hands, 3) against that part, across the line of sight. Lengths are in body heights."""
    skeleton, states = estimate.shared[BODY], estimate.states
    now, then = (skeleton.pose(states[np.minimum(frames + delay, len(states) - 1)]) for delay in (0, 1))
    body, poses = soft_body(now, estimate.shared), np.arange(len(frames))[:, None]
    hands = body.centres[:, HANDS]
    gazes = unit(hands - estimate.shared[camera_key(0)].pose_at(frames)[1][:, None])
    beside = np.linalg.norm(np.cross(hands[:, :, None] - body.centres[:, None], gazes[:, :, None]), axis=-1)
    overlaps = beside < SKIN_RADIUS * (np.median(body.radii, 1) + body.radii[HANDS[0]].max())
    found = Gaps.nearest(body, HANDS, allowed=overlaps)
    gaps = np.where(np.take_along_axis(overlaps, found.obstacles[..., None], 2)[..., 0], found.gaps, np.inf)

    bones = BALL_BONES[found.obstacles]
    local = np.einsum("nhab,nha->nhb", now.rotations[poses, bones], hands - now.positions[poses, bones])
    carried = then.positions[poses, bones] + np.einsum("nhab,nhb->nha", then.rotations[poses, bones], local)
    slips = np.cross(soft_body(then, estimate.shared).centres[:, HANDS] - carried, gazes)
    return found.obstacles, gaps / skeleton.height, slips / skeleton.height


def _claps(facing: Bools, gaps: Floats, speeds: Floats) -> Bools:
    """(T,): where the hands are nearest one another, having closed fast."""
    apart = np.where(facing, gaps, np.inf)
    fast = -minimum_filter1d(-speeds * facing, 5) > _CLAPPING
    return np.asarray((apart < _TOUCHING) & (apart == minimum_filter1d(apart, 7)) & fast)
