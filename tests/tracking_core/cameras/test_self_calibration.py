from dataclasses import replace

import numpy as np
import pytest
from studio import HEIGHT, camera_at, film

from limber.tracking_core.cameras.camera import Camera
from limber.tracking_core.cameras.self_calibration import calibrate_from_person
from limber.tracking_core.cameras.triangulation import triangulate
from limber.tracking_core.errors import InputError
from limber.tracking_core.observations import KEYPOINT_NAMES
from limber.tracking_core.rotations import to_vector

GUESS = Camera.usual((1280, 720))


def test_triangulation_ignores_a_view_without_weight():
    cameras, points = [camera_at(bearing) for bearing in (0, 70, 200)], np.random.default_rng(0).normal(size=(1, 9, 3))
    directions = np.array([camera.to_local(points, np.zeros(1, int)) for camera in cameras])
    directions[2] += 1
    weights = np.ones((3, 1, 9)) * np.array([1, 1, 0])[:, None, None]
    np.testing.assert_allclose(triangulate(cameras, directions, weights), points, atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("bearings", [(0, 80), (0, 130, 250)])
def test_cameras_are_found_from_the_performer(bearings, seed):
    true = [camera_at(bearing, 4 + view / 2, 1.2 + view / 3, 850 + 150 * view) for view, bearing in enumerate(bearings)]
    found = calibrate_from_person([GUESS] * len(true), [film(camera, seed=seed) for camera in true], HEIGHT)
    for camera, expected in zip(found[1:], true[1:], strict=True):
        turns = [each.rotations[0] @ first.rotations[0].T for each, first in ((camera, found[0]), (expected, true[0]))]
        assert np.degrees(np.linalg.norm(to_vector(turns[0] @ turns[1].T))) < 2
        baselines = [np.linalg.norm(a.positions - b.positions) for a, b in ((camera, found[0]), (expected, true[0]))]
        assert baselines[0] == pytest.approx(baselines[1], rel=0.1)
    assert found[0].rotations[0, :, 2] @ true[0].rotations[0, :, 2] > np.cos(np.radians(10))


def test_two_copies_of_one_view_are_refused():
    seen = replace(film(camera_at(0)), relative=np.random.default_rng(0).normal(size=(120, len(KEYPOINT_NAMES), 3)))
    with pytest.raises(InputError, match="one place"):
        calibrate_from_person([GUESS] * 2, [seen, seen], HEIGHT)


def test_views_that_never_overlap_are_refused():
    first, second = film(camera_at(0)), film(camera_at(90))
    with pytest.raises(InputError, match="same time"):
        calibrate_from_person([GUESS] * 2, [first, replace(second, times=second.times + 9)], HEIGHT)
