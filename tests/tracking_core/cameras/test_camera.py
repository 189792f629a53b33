from dataclasses import replace

import numpy as np
import pytest

from limber.tracking_core.cameras.camera import Camera

FRAMES = np.arange(3)


@pytest.fixture(params=range(8))
def scene(request):
    rng = np.random.default_rng(request.param)
    camera = replace(Camera.usual((1280, 720)), distortion=rng.normal(0, [0.1, 0.03, 0.005, 0.005, 0.005]))
    spread = [0.5, 0.5, 0.5] if request.param < 5 else [3, 0.5, 2]
    if request.param >= 5:  # two fisheyes, and a model that folds inside the picture
        terms = [(0.05, 0.01, -0.002, 0.001, 0), (-0.3, 0, 0, 0, 0), (-0.4, 0, 0.002, 0.001, 0)][request.param - 5]
        camera = replace(camera, focal=camera.focal / 2, distortion=np.array(terms), fisheye=request.param < 7)
    return camera.stepped(rng.normal(0, 0.1, 7)), rng.normal([0, 4, 0], spread, (3, 8, 3)), rng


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


def test_a_model_that_folds_is_continued_like_the_real_lens():
    real = Camera((720, 1280), np.full(2, 880.0), np.array([359.5, 639.5]), np.array([-0.36, 0.11, 0, 0, 0]))
    fitted = replace(real, distortion=np.array([-0.335, 0, 0, 0, 0]))
    local = np.linspace([0, 0, 1], [0.53, 0.95, 1], 50)
    np.testing.assert_allclose(fitted.to_pixels(local), real.to_pixels(local), atol=8)


@pytest.mark.parametrize("seed", range(40))
def test_any_lens_gives_every_pixel_a_ray_and_keeps_them_in_order(seed):
    rng = np.random.default_rng(seed)
    terms = rng.normal(0, [0.4, 0.4, 0.002, 0.002, 0.3]) * (1, 1, 1, 1, 1 - seed % 2)
    camera = replace(Camera.usual((1280, 720)), distortion=terms, fisheye=bool(seed % 2))
    pixels = np.linspace(camera.centre, [1279, 719], 200)
    rays = camera.rays(pixels)
    assert (np.diff(rays[:, 0]) > 0).all()
    np.testing.assert_allclose(camera.to_pixels(rays), pixels, atol=1e-3)
    assert np.isfinite(camera.rays(np.array([[1e5, -1e5], [-5000, 0]]))).all()
