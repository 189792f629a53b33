from dataclasses import replace

import numpy as np
import pytest

from limber.tracking_core.cameras.camera import Camera

FRAMES = np.arange(3)


@pytest.fixture(params=range(5))
def scene(request):
    rng = np.random.default_rng(request.param)
    camera = replace(Camera.usual((1280, 720)), distortion=rng.normal(0, [0.1, 0.03, 0.005, 0.005, 0.005]))
    return camera.stepped(rng.normal(0, 0.1, 7)), rng.normal([0, 4, 0], 0.5, (3, 8, 3)), rng


def test_distortion_follows_opencv():
    camera = Camera((100, 100), np.array([200.0, 100]), np.array([50.0, 40]), np.array([0.1, 0.2, 0.01, 0.02, 0.3]))
    # x = 0.3, y = 0.4, r² = 0.25: the radial gain is 1.0421875, the tangential shifts 0.011 and 0.0105.
    np.testing.assert_allclose(camera.to_pixels(np.array([0.6, 0.8, 2])), [50 + 64.73125, 40 + 42.7375])


def test_rays_lead_back_to_the_points(scene):
    camera, points, _ = scene
    local = camera.to_local(points, FRAMES)
    np.testing.assert_allclose(camera.rays(camera.project(points, FRAMES)) * local[..., 2:], local, atol=1e-8)


def test_jacobians_match_finite_differences(scene):
    camera, points, rng = scene
    shift, step = rng.normal(0, 1e-7, 3), rng.normal(0, 1e-7, 7)
    pixels, by_point = camera.project_with_jacobian(points, FRAMES)
    expected = by_point @ shift + camera.block_jacobian(points, pixels, by_point) @ step
    np.testing.assert_allclose(camera.stepped(step).project(points + shift, FRAMES) - pixels, expected, atol=1e-9)


def test_offset_undoes_step(scene):
    camera, _, rng = scene
    step = rng.normal(0, 0.3, 7)
    np.testing.assert_allclose(camera.stepped(step).offset_from(camera), step, atol=1e-9)
