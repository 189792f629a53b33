from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage
from studio import HEIGHT, camera_at, film

from limber.tracking_core.cameras.background import background_moves, follow_corners, without_overlays
from limber.tracking_core.cameras.camera_path import _Scene, estimate_path
from limber.tracking_core.rotations import to_matrix, to_vector

TEXTURE = np.clip(
    128 + 400 * ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(512, 512)), 2.5, mode="wrap"), 0, 255
)
NOBODY = np.empty((0, 4))


def picture(camera, frame):
    """Half size: a textured floor inside a textured dome that is infinitely far."""
    pixels = 2 * np.stack(np.meshgrid(np.arange(640), np.arange(360)), -1) + 0.5
    rays = camera.rays(pixels) @ camera.rotations[frame]
    floor = camera.positions[frame, :2] - rays[..., :2] * camera.positions[frame, 2] / np.minimum(rays[..., 2:], -1e-3)
    dome = np.stack([np.arctan2(rays[..., 0], rays[..., 1]), rays[..., 2] / np.linalg.norm(rays, axis=-1)], -1)
    places = np.where(rays[..., 2:] < -0.15, 50 * floor, 400 * dome)
    return ndimage.map_coordinates(TEXTURE, places.transpose(2, 0, 1), order=1, mode="grid-wrap").astype(np.uint8)


@pytest.mark.parametrize("orbit", [0, 20])
def test_path_and_lens_of_a_camera_that_pans_and_orbits(orbit):
    shares = np.linspace(0, 1, 38)
    poses = [camera_at(orbit * share) for share in shares]
    pans = to_matrix(np.outer(np.sin(3 * shares), [0.03, 0.2, 0.02]))
    true = replace(
        poses[0],
        rotations=pans @ np.concatenate([pose.rotations for pose in poses]),
        positions=np.concatenate([pose.positions for pose in poses]),
    )
    corners = follow_corners((picture(true, frame), NOBODY) for frame in range(len(shares)))
    corners = replace(corners, pixels=2 * corners.pixels + 0.5)
    guess = replace(poses[0], focal=poses[0].focal * 1.15)
    found = estimate_path(guess, corners, film(true, len(shares) / 30), HEIGHT, find_lens=True)
    assert found.focal == pytest.approx(true.focal, rel=0.04)
    assert np.degrees(np.linalg.norm(to_vector(found.rotations @ true.rotations.swapaxes(1, 2)), axis=1)).max() < 0.8
    assert np.linalg.norm(found.positions - true.positions, axis=1).max() < 0.03 + 0.15 * np.ptp(true.positions[:, 0])


def test_only_the_background_counts_as_motion():
    still, moved = TEXTURE[:180, :320], TEXTURE[3:183, 4:324]
    assert background_moves(still, moved, NOBODY, 4.95)
    assert not background_moves(still, moved, NOBODY, 5.05)
    assert not background_moves(still, still * 0.9 + 20, NOBODY, 0.2)
    crossed = np.where(np.arange(320) < 250, moved, still)
    assert not background_moves(still, crossed, np.array([[0, 0, 250, 180]]), 0.1)


def test_a_caption_is_no_background():
    def captioned(frame):
        shown = TEXTURE[:180, 2 * frame : 2 * frame + 320].astype(np.uint8)
        shown[110:] = TEXTURE[110:180, :320]
        return shown

    assert background_moves(captioned(0), captioned(3), NOBODY, 0.6)
    corners = follow_corners((captioned(frame), NOBODY) for frame in range(15))
    kept = without_overlays(corners)
    assert (corners.pixels[:, 1] > 120).mean() > 0.2 > 10 * (kept.pixels[:, 1] > 120).mean()
    assert (kept.pixels[:, 1] < 100).sum() == (corners.pixels[:, 1] < 100).sum()


def test_jacobian():
    rng = np.random.default_rng(0)
    poses = to_matrix(rng.normal(0, 0.1, (2, 3))), rng.normal(0, 0.3, (2, 3))
    scene = _Scene(*poses, 900.0, np.zeros(4, int), rng.normal(0, 200, (4, 2)), rng.uniform(0.1, 0.5, 4))
    seen = np.ones(4, int), np.arange(4)
    pixels, jacobian = scene.project(*seen)
    for column, step in enumerate(1e-7 * np.eye(14)):
        moved = scene.moved(np.array([1, 0]), step[:12].reshape(2, 6))
        moved = replace(moved, nearness=scene.nearness + step[12], focal=scene.focal * np.exp(step[13]))
        np.testing.assert_allclose((moved.project(*seen)[0] - pixels) / 1e-7, jacobian[..., column], atol=1e-2)
