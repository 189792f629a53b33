from dataclasses import dataclass

import numpy as np
import pytest

from limber.tracking_core.body.vector import Vector
from limber.tracking_core.evidence.interface import squared
from limber.tracking_core.evidence.linear import LinearReadings
from limber.tracking_core.filters.gaussians import Dynamics
from limber.tracking_core.filters.kalman import Kalman
from limber.tracking_core.filters.mht import MultipleHypotheses
from limber.tracking_core.filters.particle import ParticleFilter, systematic_resample
from limber.tracking_core.filters.piecewise_gaussian import PiecewiseGaussian
from limber.tracking_core.filters.problem import Problem, best_path

FRAMES = 12
MATRIX, SIGMAS = np.array([[1.0, 0.5], [0, 1]]), np.array([0.5, 0.8])
DYNAMICS = Dynamics(np.array([0.2, 0.1]), np.array([2.0, 1]), np.array([0.5, 0.3]), keep=0.9)


def starting_at(*states):
    return lambda frame: np.array(states, float)[: len(states) * (frame == 0)]


def linear_problem(seed, **settings):
    readings = np.random.default_rng(seed).normal(0, 0.6, (FRAMES, 2)) + np.outer(np.arange(FRAMES), (0.3, -0.1)) + 1
    readings[5], readings[8, 0] = np.nan, np.nan
    evidence = [LinearReadings(MATRIX, readings, SIGMAS)]
    return Problem(Vector(2), evidence, DYNAMICS, FRAMES, starting_at([0, 0]), **settings), readings


def closed_form(readings):
    """Each frame's posterior mean, by conditioning the joint Gaussian of all states and readings: no recursion."""
    # The independent causes: the first state, the first velocity, and each frame's acceleration.
    causes = np.diag([*DYNAMICS.start_spread, *DYNAMICS.start_speed, *np.tile(DYNAMICS.acceleration, FRAMES - 1)])
    states, velocity = [causes[:2]], causes[2:4]
    for frame in range(1, FRAMES):
        velocity = DYNAMICS.keep * velocity + causes[2 + 2 * frame : 4 + 2 * frame]
        states.append(states[-1] + velocity)
    means = []
    for frame in range(FRAMES):
        read = np.isfinite(readings[: frame + 1])
        seen, noise = (MATRIX @ np.array(states[: frame + 1]))[read], np.diag((SIGMAS * read)[read] ** 2)
        means.append(states[frame] @ seen.T @ np.linalg.solve(seen @ seen.T + noise, readings[: frame + 1][read]))
    return np.array(means)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("tracker", "parts", "tolerance"),
    [
        (Kalman(iterations=1), (), 1e-10),
        (Kalman(iterations=5), (), 1e-10),
        (MultipleHypotheses(modes=1), (), 1e-10),
        (ParticleFilter(20000, modes=1), (), 0.04),
        (ParticleFilter(20000, modes=1), (np.array([0]), np.array([1])), 0.08),
    ],
    ids=["linear", "iterated", "mht", "particle", "partitioned"],
)
def test_linear_gaussian_system(tracker, parts, tolerance, seed):
    problem, readings = linear_problem(seed, parts=parts)
    np.testing.assert_allclose(best_path(list(tracker.track(problem))), closed_form(readings), atol=tolerance)


def test_a_problem_can_be_run_along_some_of_some_of_its_frames():
    problem, states = linear_problem(0)[0], np.ones((1, 2))
    assert problem.along(np.arange(0, FRAMES, 2)).along(np.array([3, 2])).cost(states, 1) == problem.cost(states, 4)


@pytest.mark.parametrize("layers", [1, 3])
def test_a_seed_makes_particles_repeatable(layers):
    first, again, other = (
        best_path(list(ParticleFilter(200, layers, seed=seed).track(linear_problem(0)[0]))) for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_systematic_resampling_is_within_one_of_each_share():
    rng = np.random.default_rng(0)
    for weights in rng.dirichlet(np.full(50, 0.3), 100):
        assert np.abs(np.bincount(systematic_resample(weights, rng), minlength=50) - 50 * weights).max() < 1


def test_piecewise_gaussian_samples_match_their_density():
    means, variances, heights = np.array([-1.0, 0, 2.5]), np.array([0.09, 2.25, 0.25]), np.array([1, 0.4, 0.7])
    density = PiecewiseGaussian(Vector(1), means[:, None], variances[:, None, None], np.log(heights))
    samples = density.sample(100_000, np.random.default_rng(0))[0]
    grid = np.linspace(-8, 8, 4000, endpoint=False) + 0.002
    pieces = heights * np.exp(-0.5 * (grid[:, None] - means) ** 2 / variances)
    found = np.histogram(samples, 40, (-8, 8))[0] / len(samples)
    maximum, mixture = (each.reshape(40, -1).sum(1) / each.sum() for each in (pieces.max(1), pieces.sum(1)))
    assert np.abs(found - maximum).max() < 0.003 < 0.01 < np.abs(found - mixture).max()


@dataclass(frozen=True)
class Square:
    """Reads x² as 4, which fits both 2 and −2, until the last frames read x itself as −2."""

    span = 1

    def residuals(self, posed, frames, shared, derivatives):
        telling = (frames >= FRAMES - 3)[:, None]
        values, slopes = np.where(telling, posed + 2, posed**2 - 4), np.where(telling, 1, 2 * posed)
        return squared(values / 0.3, slopes[..., None] / 0.3)


@pytest.mark.parametrize(
    ("tracker", "keeps_both"),
    [
        (MultipleHypotheses(samples=8, iterations=8), True),
        (ParticleFilter(4000), True),
        (Kalman(8), False),
        (MultipleHypotheses(modes=1, samples=8, iterations=8), False),
    ],
    ids=["mht", "particle", "kalman", "one mode"],
)
def test_two_peaks(tracker, keeps_both):
    dynamics = Dynamics(np.array([0.01]), np.array([2.0]), np.array([0.01]))
    history = list(tracker.track(Problem(Vector(1), [Square()], dynamics, FRAMES, starting_at([0.5]), longest_step=1)))
    for modes in history[1 : FRAMES - 3]:
        np.testing.assert_allclose(np.sort(modes.states[:, 0]), [-2, 2] if keeps_both else [2], atol=0.1)
    assert np.allclose(best_path(history)[1:], -2, atol=0.15) == keeps_both
