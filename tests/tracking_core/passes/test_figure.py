from dataclasses import replace

import numpy as np
import pytest
from studio import HEIGHT, camera_at, film

from limber.tracking_core.body.anatomy import both_sides, other_side
from limber.tracking_core.body.prismatic import DOF, JOINT_NAMES, LENGTHS, LINKS, Figure
from limber.tracking_core.evidence.figure import SeenJoints
from limber.tracking_core.observations import MIRRORED_KEYPOINTS, keypoint_indices
from limber.tracking_core.passes.figure import solve_figure

NAMES = both_sides("Shoulder", "Elbow", "Wrist", "Hip", "Knee", "Ankle")
JOINTS, KEYPOINTS = [JOINT_NAMES.index(name) for name in NAMES], keypoint_indices(*NAMES)
TALL = HEIGHT * 1000 / 4.5  # pixels
TRUE, SEEN = (film(camera_at(20), 1.5, noise=noise) for noise in (0, 4))


def error(result):
    """In body heights."""
    joints = result.figure.pose(result.states).joints[:, JOINTS]
    return np.linalg.norm(joints - TRUE.pixels[:, KEYPOINTS], axis=-1).mean() / TALL


def test_jacobians():
    rng, figure = np.random.default_rng(0), Figure(300.0)
    states, points = rng.normal(size=(3, DOF)), (rng.integers(len(LINKS), size=20), *rng.normal(size=(2, 20)))
    posed = figure.pose(states)
    pixels, jacobians = posed.points(*points)
    for column, step in enumerate(1e-7 * np.eye(DOF)):
        moved = figure.pose(figure.step(states, step))
        np.testing.assert_allclose((moved.joints - posed.joints) / 1e-7, posed.joint_jacobians[..., column], atol=1e-3)
        np.testing.assert_allclose((moved.points(*points)[0] - pixels) / 1e-7, jacobians[..., column], atol=1e-3)
    np.testing.assert_allclose(figure.pose(figure.states_of(posed.joints)).joints, posed.joints, atol=1e-9)


@pytest.mark.parametrize("tracker", ["mht", "particle", "kalman"])
def test_every_filter_follows_it_through_a_swap_and_a_gap(tracker):
    pixels, confidence = SEEN.pixels.copy(), SEEN.confidence.copy()
    pixels[10:16], confidence[30:33] = pixels[10:16, MIRRORED_KEYPOINTS], 0
    result = solve_figure(SEEN.times, replace(SEEN, pixels=pixels, confidence=confidence), tracker)
    assert error(result) < 0.01  # the noise alone is 0.013
    assert (result.states[:, LENGTHS] >= 0).all()
    assert np.flatnonzero(~result.seen).tolist() == [30, 31, 32]


def test_a_path_that_took_a_wrong_turn_is_set_right():
    joints = np.random.default_rng(0).uniform(0, 400, (120, len(JOINT_NAMES), 2))
    wrong = joints.copy()
    wrong[50:] = wrong[50:, [JOINT_NAMES.index(other_side(name)) for name in JOINT_NAMES]]
    np.testing.assert_array_equal(SeenJoints(joints, np.full((120, len(JOINT_NAMES), 1), 0.2)).agreeing(wrong), joints)


def test_it_runs_both_ways_from_a_set_pose_on_other_evidence():
    reference = solve_figure(TRUE.times, TRUE)
    joints = reference.figure.pose(reference.states).joints
    other = SeenJoints(joints, np.full((*joints.shape[:2], 1), 0.3))
    assert error(solve_figure(TRUE.times, None, start=(20, joints[20]), evidence=[other])) < 0.005
