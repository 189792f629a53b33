"""A camera's tilt and lens from vanishing points: most straight edges are upright, or level and at right angles.

The unknowns are the pitch, the roll, the log of the focal length over its guess, and the bearing of the walls.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..rotations import unit

PITCH, ROLL, ZOOM, BEARING = range(4)
_SYSTEMATIC = np.array([0.007, 0.004, 0.02])  # Lenses bend lines, and rooms are not quite square.
_ROLL_SIGMA, _ROLLED = np.radians(2.0), 0.04  # of a camera that is held level; the chance that it is not
_MOST_LINES = 20  # that count as independent.


@dataclass(frozen=True)
class Tilt:
    """A Gaussian over a camera's pitch (upwards), its roll and its zoom."""

    mean: Floats  # (3,)
    covariance: Floats  # (3, 3)


class _Peak(NamedTuple):
    unknowns: Floats  # (4,)
    information: Floats  # (4, 4)
    log_mass: float  # of the posterior about it


def tilted(pitch: Floats | float, roll: Floats | float) -> Floats:
    """Rotations (..., 3, 3) from the world to a camera that looks along +Y."""
    pitch, roll = np.broadcast_arrays(pitch, roll)
    ahead = np.stack([0 * pitch, np.cos(pitch), np.sin(pitch)], -1)
    down = np.stack([0 * pitch, np.sin(pitch), -np.cos(pitch)], -1)
    cos, sin, right = np.cos(roll)[..., None], np.sin(roll)[..., None], np.array([1.0, 0, 0])
    return np.stack([cos * right - sin * down, sin * right + cos * down, ahead], -2)


def tilt_of(up: Floats) -> Floats:
    """The pitch and the roll (2,) of a camera in whose axes `up` (3,) is."""
    return np.array([np.arcsin(np.clip(up[2], -1, 1)), np.arctan2(up[0], -up[1])])


def fit_tilt(ends: Floats, sigmas: Floats, trust: Floats, guess: Floats, guess_sigmas: Floats) -> Tilt:
    """From lines, a `guess` (3,) with its standard deviations, and the habit of holding cameras level.

    Args:
        ends: (N, 2, 2), where the lines' rays cross Z = 1 under the guessed lens. N may be 0.
        sigmas: (N,), of their directions.
        trust: (N,), the odds that they are not texture.
    """
    along = unit(ends[:, 1] - ends[:, 0])
    # Foreshortening lays a floor's texture flat, so lines that are nearly level are the least to be trusted.
    trust = np.minimum(trust * (0.03 + np.minimum(2 * np.abs(along[:, 1]), 1) ** 2), 3)
    fit = _Fit(ends.mean(1), along, sigmas, trust, guess, guess_sigmas)
    rolls = np.union1d(np.radians(np.arange(-6, 6.1, 1)), guess[ROLL] + np.radians(np.arange(-9, 9.1, 1.5)))
    pitches = guess[PITCH] + np.radians(np.arange(-30, 30.1, 2))
    grid = np.stack(np.meshgrid(pitches, rolls, guess[ZOOM], 0), -1).reshape(-1, 4)
    upright = fit.refined(grid[fit.costs(grid, 0.012, upright_only=True).argmin()], upright_only=True)
    best = upright.unknowns

    # Along with the lens goes the pitch that keeps the upright lines' vanishing point where it is.
    zooms = guess[ZOOM] + np.arange(-0.5, 1.6, 0.12) * min(1, guess_sigmas[ZOOM] / 0.1)
    grid = np.stack(np.meshgrid([-0.04, 0, 0.04], best[ROLL], zooms, np.radians(np.arange(0, 90, 2))), -1).reshape(
        -1, 4
    )
    grid[:, PITCH] += np.arctan(np.tan(best[PITCH]) * np.exp(grid[:, ZOOM] - best[ZOOM]))
    costs = fit.costs(grid, 0.015)
    # The best start at each lens, so that really different lenses compete.
    starts = [np.flatnonzero(grid[:, ZOOM] == zoom)[costs[grid[:, ZOOM] == zoom].argmin()] for zoom in zooms]
    peaks = [upright, *(fit.refined(grid[start], False) for start in sorted(starts, key=costs.__getitem__)[:4])]
    return _mixed(peaks, guess_sigmas)


def _mixed(peaks: Sequence[_Peak], guess_sigmas: Floats) -> Tilt:
    """One Gaussian for several explanations of the lines. Those that are the same count once."""
    means = np.array([peak.unknowns[:BEARING] for peak in peaks])
    masses = np.array([peak.log_mass for peak in peaks])
    alike = (np.abs(means[1:, None] - means[1:]).max(-1) < 0.02).sum(1)
    weights = np.exp(masses - masses.max()) / np.append(1, alike)
    mean = np.average(means, 0, weights)
    spreads = [np.linalg.inv(peak.information)[:BEARING, :BEARING] for peak in peaks]
    covariance = np.average(spreads + (means - mean)[:, :, None] * (means - mean)[:, None], 0, weights)
    return Tilt(mean, covariance + np.diag(np.minimum(_SYSTEMATIC, guess_sigmas) ** 2))


@dataclass(frozen=True)
class _Fit:
    middles: Floats  # (N, 2)
    along: Floats  # (N, 2)
    sigmas: Floats  # (N,)
    trust: Floats  # (N,)
    guess: Floats
    guess_sigmas: Floats

    @property
    def _share(self) -> float:
        """Of an independent reading, that each line counts for."""
        return _MOST_LINES / (_MOST_LINES + (self.trust / (1 + self.trust)).sum())

    def misses(self, unknowns: Floats, upright_only: bool) -> Floats:
        """(G, 1 or 3, N): the sine by which each line misses each vanishing point, the upright one first."""
        cos, sin = np.cos(unknowns[:, BEARING]), np.sin(unknowns[:, BEARING])
        axes = np.array([[0 * cos, 0 * cos, 1 + 0 * cos], [cos, sin, 0 * cos], [-sin, cos, 0 * cos]]).transpose(2, 0, 1)
        points = axes[:, : 1 if upright_only else 3] @ tilted(unknowns[:, PITCH], unknowns[:, ROLL]).swapaxes(1, 2)
        points[..., 2] *= np.exp(-unknowns[:, ZOOM, None])
        points = points.astype(np.float32 if len(unknowns) > 9 else float)
        x, y = (
            points[..., axis, None] - points[..., 2:] * self.middles[:, axis].astype(points.dtype) for axis in (0, 1)
        )
        along = self.along.astype(points.dtype)
        misses: Floats = (x * along[:, 1] - y * along[:, 0]) / np.sqrt(x * x + y * y + 1e-12)
        return misses

    def odds(self, misses: Floats, blur: float) -> Floats:
        """That each line points at each vanishing point, against its being stray."""
        sigmas = np.hypot(self.sigmas, blur).astype(misses.dtype)
        return self.trust.astype(misses.dtype) / 3 * np.sqrt(np.pi / 2) / sigmas / (1 + (misses / sigmas) ** 2 / 4) ** 3

    def costs(self, unknowns: Floats, blur: float, upright_only: bool = False) -> Floats:
        """(G,): the negative log posterior, with the lines' directions blurred by this many radians."""
        odds = self.odds(self.misses(unknowns, upright_only), blur)
        lines = np.log1p(odds.sum(1)).sum(1) - np.log1p(self.trust * odds.shape[1] / 3).sum()
        guessed = 2.5 * np.log1p(((unknowns[:, :BEARING] - self.guess) / self.guess_sigmas) ** 2 / 4).sum(1)
        costs: Floats = guessed - np.log(_ROLLED + _level(unknowns[:, ROLL])) - self._share * lines
        return costs

    def refined(self, unknowns: Floats, upright_only: bool) -> _Peak:
        """The nearest peak, by reweighted least squares."""
        for blur in (0.012, 0.008, 0.004, 0.002, 0, 0):
            misses = self.misses(unknowns + np.vstack([np.zeros(4), 1e-6 * np.eye(4)]), upright_only)
            odds, variances = self.odds(misses[0], blur), self.sigmas**2 + blur**2
            weights = self._share * odds / (1 + odds.sum(0)) * 1.5 / (variances + misses[0] ** 2 / 4)
            slopes = ((misses[1:] - misses[0]) / 1e-6).reshape(4, -1)
            offsets = np.append(unknowns[:BEARING] - self.guess, 0)
            holds = np.append(1.25 / (self.guess_sigmas**2 + offsets[:BEARING] ** 2 / 4), 10)
            levelling = np.eye(4)[ROLL] * _level(unknowns[ROLL]) / (_ROLLED + _level(unknowns[ROLL])) / _ROLL_SIGMA**2
            information = (slopes * weights.ravel()) @ slopes.T + np.diag(holds + levelling)
            gradient = slopes @ (weights * misses[0]).ravel() + holds * offsets + levelling * unknowns
            unknowns = unknowns - np.linalg.solve(information, gradient)
        cost = self.costs(unknowns[None], 0, upright_only)[0]
        return _Peak(unknowns, information, float(-cost - 0.5 * np.linalg.slogdet(information)[1]))


def _level(roll: Floats) -> Floats:
    density: Floats = np.exp(-0.5 * (roll / _ROLL_SIGMA) ** 2)
    return density
