import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from limber.tracking_core.rotations import best_rotation, compose, left_jacobian, swing, to_matrix, to_vector, unit


@pytest.fixture(params=[0, 1e-9, 1e-3, 1, 4])
def vectors(request):
    return np.random.default_rng(7).normal(0, request.param, (2, 50, 3))


def test_matrices_and_products_agree_with_scipy(vectors):
    first, second = map(Rotation.from_rotvec, vectors)
    np.testing.assert_allclose(to_matrix(vectors[0]), first.as_matrix(), atol=1e-12)
    np.testing.assert_allclose(compose(vectors[1], vectors[0]), (second * first).as_rotvec(), atol=1e-12)


def test_left_jacobian_matches_finite_differences(vectors):
    step = np.array([1e-7, -2e-7, 3e-7])
    turn = to_vector(to_matrix(vectors + step) @ to_matrix(-vectors))
    np.testing.assert_allclose(left_jacobian(vectors) @ step, turn, atol=1e-12)


def test_swing_reaches_any_direction_even_the_opposite():
    starts = np.vstack([np.eye(3), unit(np.random.default_rng(1).normal(size=(20, 3)))])
    for ends in (starts, -starts, starts[::-1]):
        np.testing.assert_allclose((swing(starts, ends) @ starts[..., None])[..., 0], ends, atol=1e-6)


def test_best_rotation_recovers_a_turn_of_a_flat_figure(vectors):
    points, turns = np.random.default_rng(2).normal(size=(4, 3)) * [1, 1, 0], to_matrix(vectors[0])
    np.testing.assert_allclose(best_rotation(points, points @ turns.swapaxes(1, 2)), turns, atol=1e-9)
