"""Each piece of evidence must give the gradient of its own cost."""

import numpy as np
import pytest
from puppet import SKELETON, depth_pictures, filmed, performance, small_camera

from limber.addon.capture.bank_file import template_poses
from limber.tracking_core.body.metaballs import PHYSIQUE, Physique
from limber.tracking_core.body.prismatic import Figure
from limber.tracking_core.evidence.depth import DepthPoints, FreeSpace
from limber.tracking_core.evidence.interface import BODY, Derivatives, camera_key
from limber.tracking_core.evidence.priors.pose_prior import PosePrior
from limber.tracking_core.evidence.silhouette import Containment, TangentRays
from limber.tracking_core.evidence.skin import Tolerance
from limber.tracking_core.evidence.user.joints import GivenJoints
from limber.tracking_core.passes.starts.flat import figure_joints, flat_templates
from limber.tracking_core.sensing.clouds import sense
from limber.tracking_core.sensing.depth_view import DepthView
from limber.tracking_core.sensing.pictures import Pictures
from limber.tracking_core.sensing.room import Room

CAMERA, TRUTH = small_camera(), performance(3)
SHARED = {BODY: SKELETON, PHYSIQUE: Physique(), camera_key(0): CAMERA}
# With the slip (metres, to the right and towards the camera) that makes each bite, and the share it may be off by.
# Distances to the skin hold their scale fixed when differentiated, which is exact only on the skin.
CASES = {
    "points": (lambda view: DepthPoints(0, view.clouds, Tolerance(0.01, 0.03)), 0.006, 0.2),
    "rays": (lambda view: TangentRays(0, view.silhouettes, Tolerance(0.01, 0.03)), 0.006, 0.2),
    "containment": (lambda view: Containment(0, view.silhouettes, 0.01), 0.09, 0.02),
    "free space": (lambda view: FreeSpace(0, view.clouds, 0.01), 0.09, 0.02),
    "habit": (lambda view: PosePrior.of(template_poses(), 1), 0, 0.001),
    "joints": (lambda view: GivenJoints(SKELETON.pose(TRUTH).positions), 0.02, 0.001),
}


@pytest.fixture(scope="module")
def view():
    pictures, room = depth_pictures(TRUTH, CAMERA), Room(CAMERA)
    room.learn(pictures)
    sensed = {frame: sense(room, depths, room.person(depths), CAMERA) for frame, depths in enumerate(pictures)}
    return DepthView.of(sensed, len(TRUTH), room, CAMERA, SKELETON.height)


def gradient_error(evidence, body, state, step):
    found = evidence.residuals(body.pose(state[None]), np.ones(1, int), SHARED, Derivatives.POSE)
    moved = body.step(np.tile(state, (2 * body.dof, 1)), step * np.vstack([np.eye(body.dof), -np.eye(body.dof)]))
    costs = evidence.residuals(body.pose(moved), np.ones(len(moved), int), SHARED, Derivatives.NONE).cost
    numeric = np.subtract(*costs.reshape(2, -1)) / (2 * step)
    return np.linalg.norm(found.values[0] @ found.by_pose[0] - numeric) / np.linalg.norm(numeric)


@pytest.mark.parametrize("name", CASES)
def test_on_the_body(view, name):
    make, slip, bound = CASES[name]
    state = TRUTH[1].copy()
    state[:2] += slip, -slip
    assert gradient_error(make(view), SKELETON, state, 2e-5) < bound


def test_on_the_flat_figure():
    pictures = Pictures.of({k: (each, np.eye(2, 3)) for k, each in enumerate(filmed(TRUTH, CAMERA, [1] * 3)[0])}, 3)
    joints, figure = figure_joints(SKELETON.pose(TRUTH).positions[0]), Figure(140.0)
    state = figure.states_of(CAMERA.project(joints[None], np.zeros(1, int)))[0] + 0.006
    for evidence in flat_templates(pictures, CAMERA, 0, joints):
        assert gradient_error(evidence, figure, state, 1e-5) < 0.1
