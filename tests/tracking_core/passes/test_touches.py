"""The solid body: a hand is kept out of it, and a touch that one camera cannot measure is closed."""

import numpy as np
from studio import camera_at

from limber.tracking_core.body.anatomy import DOF, angle_indices, marker_indices
from limber.tracking_core.body.skeleton import Skeleton
from limber.tracking_core.evidence.expected import Expected
from limber.tracking_core.evidence.priors.plain import Near
from limber.tracking_core.evidence.priors.solid import _FIRM, HANDS, Gaps, Solid
from limber.tracking_core.evidence.skin import soft_body
from limber.tracking_core.passes import weights
from limber.tracking_core.passes.filtering import shared_blocks
from limber.tracking_core.passes.touches import touches
from limber.tracking_core.solvers.smoother import Estimate, Smoother

SKELETON, FRAMES = Skeleton(), 30
SHARED = shared_blocks(SKELETON, [camera_at(0)])


def refined(states, *evidence, hold=1.0):
    stiffness = np.full(states.shape, 1e3)
    stiffness[:, angle_indices("LeftArmRaise", "LeftArmForward", "LeftArmTwist", "LeftElbowBend")] = hold
    return Smoother([Near(states, stiffness), *evidence]).solve(Estimate(states, SHARED), 20).states


def hand_before_the_belly(metres):
    states = np.zeros((FRAMES, DOF))
    states[:, 2], states[:, 6:] = SKELETON.rest_heads[0, 2], SKELETON.anatomy.usual[0]
    place = np.array([[0.04, -metres, 1.12]])
    return refined(states, Expected(marker_indices("LeftIndex"), place, np.full((1, 1), 300), 1e3), hold=0.3)


def gap_of(states, firmness=1.0):
    return Gaps.nearest(soft_body(SKELETON.pose(states), SHARED), HANDS, firmness).gaps[FRAMES // 2, 0]


def test_a_hand_inside_the_trunk_is_put_on_its_skin():
    states = hand_before_the_belly(0.02)
    assert gap_of(states, _FIRM) < -0.015
    assert gap_of(refined(states, Solid(weights.SOLID), hold=0.3), _FIRM) > -weights.SOLID


def test_a_hand_at_rest_just_before_the_body_touches_it():
    states = hand_before_the_belly(0.19)
    assert 0.03 < gap_of(states) < 0.08
    assert gap_of(refined(states, *touches(Estimate(states, SHARED), 30))) < 0.01


def test_a_hand_that_is_well_clear_is_left_alone():
    assert touches(Estimate(hand_before_the_belly(0.5), SHARED), 30) == []
