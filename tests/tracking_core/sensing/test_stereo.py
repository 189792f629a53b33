import numpy as np
from scipy import ndimage
from studio import HEIGHT, camera_at, states_at

from limber.tracking_core.body.anatomy import DOF
from limber.tracking_core.body.skeleton import Skeleton
from limber.tracking_core.evidence.interface import Derivatives, camera_key
from limber.tracking_core.evidence.stereo import StereoDepths
from limber.tracking_core.sensing.stereo import match_depths, stereo_groups

RNG = np.random.default_rng(0)
TEXTURE = 128 + 300 * ndimage.gaussian_filter(RNG.normal(size=(400, 400)), 1.5)
CAMERAS = [camera_at(0, 3.5), camera_at(3.3, 3.5).stepped(np.array([0, 0.1, 0, 0, 0, 0, 0.05])), camera_at(0, 3.5, 1.6)]
WALL = np.array([0.3, 1, 0])  # the normal of a plane through the origin


def on_wall(camera, pixels):
    rays = camera.rays(pixels) @ camera.rotations[0]
    return camera.positions[0] - rays * (camera.positions[0] @ WALL / (rays @ WALL))[..., None]


def crop(camera, gain, contrast=1.0):
    corner = np.array([490.0, 210])
    points = on_wall(camera, corner + np.stack(np.meshgrid(np.arange(300), np.arange(300)), -1))
    grey = 128 + contrast * (
        ndimage.map_coordinates(TEXTURE, 200 + 250 * (points[..., ::2] - (0, 1)).transpose(2, 0, 1)) - 128
    )
    return np.clip(gain * grey + RNG.normal(0, 2, grey.shape), 0, 255).astype(np.uint8), np.column_stack(
        [np.eye(2), corner]
    )


def test_depths_are_found_from_a_skin_that_is_a_hand_s_length_off():
    eye, true = CAMERAS[0].positions[0], on_wall(CAMERAS[0], RNG.uniform((560, 280), (720, 440), (80, 2)))
    guesses = eye + (true - eye) * RNG.uniform(0.95, 1.05, (80, 1))
    found = match_depths(
        CAMERAS, [crop(camera, gain) for camera, gain in zip(CAMERAS, (1, 0.7, 1.1), strict=True)], guesses
    )
    sure = np.isfinite(found.sigmas)
    assert sure.mean() > 0.9
    assert np.abs(found.distances - np.linalg.norm(true - eye, axis=1))[sure].mean() < 0.006
    assert np.isinf(match_depths(CAMERAS, [crop(camera, 1, contrast=0) for camera in CAMERAS], guesses).sigmas).all()


def test_only_close_cameras_are_grouped():
    cameras = [camera_at(bearing) for bearing in (0, 90, 3, 180, 94, 0.1)]
    assert stereo_groups(cameras, np.array([0, 0, 1.0])) == [[0, 2], [1, 4]]


def test_the_gradient_of_the_evidence():
    skeleton, states, frames = Skeleton(HEIGHT), states_at(np.arange(3.0)), np.arange(3)
    readings = RNG.normal(0, 0.05, (3, 30, 3)), RNG.normal(3.5, 0.2, (3, 30)), RNG.uniform(0, 20, (3, 30))
    evidence, shared = StereoDepths(0, RNG.integers(22, size=(3, 30)), *readings, 0.6), {camera_key(0): CAMERAS[0]}
    found = evidence.residuals(skeleton.pose(states), frames, shared, Derivatives.POSE)
    costs = [
        evidence.residuals(
            skeleton.pose(skeleton.step(states, np.tile(step, (3, 1)))), frames, shared, Derivatives.NONE
        ).cost
        for step in 1e-6 * np.eye(DOF)
    ]
    np.testing.assert_allclose(
        (found.values[:, None] @ found.by_pose)[:, 0], (np.array(costs) - found.cost).T / 1e-6, atol=0.01
    )
