import numpy as np
import pytest
from puppet import SKELETON, filmed, performance, small_camera

from limber.tracking_core.body.anatomy import DOF
from limber.tracking_core.body.metaballs import PHYSIQUE, Physique
from limber.tracking_core.evidence.interface import BODY, Derivatives, camera_key
from limber.tracking_core.evidence.skin import soft_body
from limber.tracking_core.evidence.template import Registration
from limber.tracking_core.passes.sources.registration import register
from limber.tracking_core.sensing.pictures import Pictures
from limber.tracking_core.solvers.smoother import Estimate
from limber.tracking_core.templates.samples import Template

CAMERA, TRUTH = small_camera(), performance(8)
FRAMES = np.arange(len(TRUTH))
SHARED = {BODY: SKELETON, PHYSIQUE: Physique(), camera_key(0): CAMERA}
PIXEL = 3.2 / CAMERA.focal[0]  # metres


@pytest.fixture(scope="module")
def crops():
    return [(picture, np.eye(2, 3)) for picture in filmed(TRUTH, CAMERA, np.linspace(1, 0.6, len(TRUTH)))[0]]


@pytest.fixture(scope="module")
def registration(crops):
    pictures = Pictures.of(dict(enumerate(crops)), len(crops)).blurred(1.2)
    body = soft_body(SKELETON.pose(TRUTH[:1]), SHARED)
    return Registration(
        0, Template.of_body(SKELETON, Physique()).painted(body, CAMERA, pictures, FRAMES[:1]), pictures, 1
    )


def slid(states, metres):
    return states + np.outer(metres, np.pad(CAMERA.rotations[0, 0], (0, DOF - 3)))


def test_the_likelihood_peaks_at_the_truth_under_another_exposure(registration):
    shifts = np.linspace(-2, 2, 17)
    posed = SKELETON.pose(slid(TRUTH[7], PIXEL * shifts))
    costs = registration.residuals(posed, np.full(len(shifts), 7), SHARED, Derivatives.NONE).cost
    assert abs(shifts[costs.argmin()]) < 0.6 and costs[0] > costs.min() + 5


def test_registration_gives_the_gradient_of_its_cost(registration):
    state, frames = slid(TRUTH[3:4], [1.5 * PIXEL]), np.full(2, 3)
    found = registration.residuals(SKELETON.pose(state), frames[:1], SHARED, Derivatives.POSE)
    gradient = found.values[0] @ found.by_pose[0]
    for axis in (0, 2):
        moved = SKELETON.pose(SKELETON.step(state.repeat(2, 0), np.outer([-1e-4, 1e-4], np.eye(DOF)[axis])))
        slope = np.diff(registration.residuals(moved, frames, SHARED, Derivatives.NONE).cost)[0] / 2e-4
        assert slope == pytest.approx(gradient[axis], abs=0.1 * np.abs(gradient[:3]).max())


def test_samples_behind_a_nearer_part_are_hidden():
    side = small_camera(90)
    template, standing = Template.of_body(SKELETON, Physique()), np.pad([[0, 0, 0.93]], ((0, 0), (0, DOF - 3)))
    placed = template.placed(soft_body(SKELETON.pose(standing), SHARED), side, FRAMES[:1])
    shins = (placed.points[0, :, 2] > 0.2) & (placed.points[0, :, 2] < 0.4)
    near = placed.points[0, :, 0] > 0
    assert placed.clarity[0, shins & near].mean() > 0.6 and placed.clarity[0, shins & ~near].mean() < 0.1


def test_patches_measure_a_jitter_to_a_fraction_of_a_pixel(crops):
    jitter = PIXEL * np.random.default_rng(0).uniform(-1, 1, len(TRUTH))
    rough = slid(TRUTH, jitter)
    places, motions = register(Estimate(rough, SHARED), np.ones(len(TRUTH)), 0, enumerate(crops), 1)
    assert (places.span, motions.span) == (1, 2)
    for evidence in (places, motions):
        found = evidence.residuals(SKELETON.pose(rough), FRAMES, SHARED, Derivatives.POSE)
        slopes = found.by_pose[..., -DOF:][..., :3] @ CAMERA.rotations[0, 0]
        measured = (slopes * found.values).sum(1) / (slopes * slopes).sum(1)
        expected = np.diff(jitter) if evidence.span == 2 else jitter - jitter.mean()
        assert np.abs(measured - expected).mean() < 0.3 * PIXEL < np.abs(expected).mean()

        step = 1e-5 * np.random.default_rng(1).normal(size=rough.shape)
        moved = evidence.residuals(SKELETON.pose(SKELETON.step(rough, step)), FRAMES, SHARED, Derivatives.NONE)
        steps = np.hstack([step[k : k + len(measured)] for k in range(evidence.span)])
        predicted = np.einsum("nr,nrd,nd->n", found.values, found.by_pose, steps)
        np.testing.assert_allclose(moved.cost - found.cost, predicted, atol=0.02 * np.abs(predicted).max())
