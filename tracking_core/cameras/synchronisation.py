"""Finding how much later one recording starts than another, from sound or from the performer's motion."""

from dataclasses import dataclass

import numpy as np
from numpy import fft

from ..arrays import Floats
from .epipolar import Matches, Rays, solve_moments

_RATE = 30.0  # of the coarse search, Hz
_LEAST_OVERLAP = 0.35  # of the shorter recording
_NEAR_EXPECTED = 0.1  # seconds: how far a phone's sound may be from its picture
_CLEARLY_BETTER = 0.8  # the share of the expected offset's misfit under which another offset is believed


@dataclass(frozen=True)
class Alignment:
    offset: float  # seconds by which the second recording starts later
    clarity: (
        float  # how much better the motions agree there than elsewhere, times how long for; 0 if they never overlap
    )


def sound_offset(first: Floats, second: Floats, rate: float) -> float | None:
    """Seconds by which the `second` sound starts later, or None if the two have nothing clear in common.

    The spectra are whitened, so that neither a hum nor the microphones' colour decides.
    """
    size = _fft_size(len(first) + len(second))
    # Faded ends, or the two starts would match as clicks.
    spectra = [fft.rfft(sound * _faded(len(sound), int(0.05 * rate)), size) for sound in (first, second)]
    cross = spectra[0] * spectra[1].conj()
    agreement = np.abs(fft.irfft(cross / (np.abs(cross) + 1e-3 * np.abs(cross).mean() + 1e-20), size))
    peak = int(agreement.argmax())
    if agreement[peak] <= 14 * np.sqrt((agreement**2).mean()):
        return None
    return (peak if peak < len(first) else peak - size) / rate


def _fft_size(least: int) -> int:
    return 1 << least.bit_length()


def _faded(count: int, ramp: int) -> Floats:
    return np.clip(np.minimum(np.arange(count), np.arange(count)[::-1]) / ramp, 0, 1).astype(np.float32)


def align_motion(first: Rays, second: Rays, known: Floats | None = None, near: float | None = None) -> Alignment:
    """The offset, to a thirtieth of a second, at which two views of a person best fit one pair of cameras.

    Args:
        known: The cameras' F (3, 3), if they are calibrated.
        near: Search only around this offset.
    """
    grids = [np.arange(rays.times[0], rays.times[-1] + 1e-6, 1 / _RATE) for rays in (first, second)]
    size = _fft_size(len(grids[0]) + len(grids[1]))
    spectra = []
    for rays, grid in zip((first, second), grids, strict=True):
        directions, weights = rays.at(grid, 0.8 / _RATE)
        spectra.append(fft.rfft(np.einsum("tj,tja,tjb->tjab", weights, directions, directions), size, 0))
    # The moments at every offset are cross-correlations.
    lags = np.arange(1 - len(grids[1]), len(grids[0]))
    moments = fft.irfft(np.einsum("fjik,fjab->fiakb", spectra[1].conj(), spectra[0]), size, 0)[lags].reshape(-1, 9, 9)
    offsets, overlaps = lags / _RATE + grids[0][0] - grids[1][0], moments[:, 8, 8]
    usable = overlaps > max(_LEAST_OVERLAP * overlaps.max(), 1e-3)
    allowed = usable & (near is None or np.abs(offsets - near) <= _NEAR_EXPECTED)
    if not allowed.any():
        return Alignment(near or 0.0, 0.0)
    errors = np.log(solve_moments(moments[usable], known)[1] + 1e-9)
    # Few frames fit anything, so a short overlap has to be the better by more.
    clarities = (np.quantile(errors, 0.75) - errors) * overlaps[usable]
    best = np.where(allowed[usable], clarities, -np.inf).argmax()
    return Alignment(float(offsets[usable][best]), max(float(clarities[best]), 1e-9))


def refine_offset(pairs: list[tuple[Rays, Rays]], offset: float, expected: float | None = None) -> float:
    """The offset to a fraction of a frame, from all the people that two views share.

    It fits its own cameras, as a slightly wrong calibration would be made up for by a wrong offset.
    The detector's errors can move the best fit a little, so an `expected` offset stands unless it is clearly worse.
    """

    def misfit(offset: float) -> float:
        matches = [Matches.of(first, second, offset) for first, second in pairs]
        return sum(matches[1:], matches[0]).misfit()

    for step in (1 / _RATE, 1 / 4 / _RATE, 1 / 16 / _RATE):
        offset = min(offset + step * np.array([0, -1, 1, -2, 2]), key=misfit)
    if expected is not None and not misfit(offset) < _CLEARLY_BETTER * misfit(expected):
        return expected
    return float(offset)
