"""A performer's own neutral face and range, learned from the readings as they come."""

import numpy as np

from ...arrays import Floats
from ...body.face import CHANNELS, GAZE
from ...readings import Readings

_LEVELS = np.linspace(-1.2, 1.6, 281)
_IS_BLINK = np.char.startswith(CHANNELS, "eyeBlink")
_IS_GAZE = np.arange(len(CHANNELS)) >= GAZE.start
_NEUTRAL_SIGMA = np.where(_IS_BLINK | np.char.startswith(CHANNELS, "brow"), 0.2, 0.12)  # among faces
_AT_REST = 0.12  # the least share of the time for which any one shape is taken to rest
_PEAK = 0.985  # the quantile that is taken for a shape's fullest
# A peak below the first was a slight expression, and stays so; from the second on, it is stretched towards 1.
_SLIGHT, _FULL = 0.3, 0.55
_MOST_GAIN = np.where(_IS_BLINK, 2.0, 1.25)


class Neutral:
    """A histogram of each channel, so that it needs no more memory for a longer take."""

    def __init__(self) -> None:
        self._counts = np.zeros((len(CHANNELS), len(_LEVELS)))
        self._sigmas = np.zeros(len(CHANNELS))  # summed, under the same weights

    def add(self, readings: Readings) -> None:
        bins = np.searchsorted((_LEVELS[1:] + _LEVELS[:-1]) / 2, readings.values)
        np.add.at(self._counts, (np.arange(len(CHANNELS)), bins), readings.presence[:, None])
        self._sigmas += readings.presence @ readings.value_sigmas

    @property
    def offsets(self) -> Floats:
        """(C,): what each channel reads at rest: the middle of its lowest cluster, if a neutral face could read so.

        Someone who smiles throughout keeps the smile.
        """
        lowest = self._quantile(self._counts, _AT_REST)
        cluster = self._counts * (lowest[:, None] + 2 * self._noise[:, None] >= _LEVELS)
        found = self._quantile(cluster, 0.5)
        return np.where(_IS_GAZE, 0, found / (1 + (found / (2 * _NEUTRAL_SIGMA)) ** 4))

    def weights(self, values: Floats, offsets: Floats | float = 0.0) -> Floats:
        """Weights (..., C), of values that have had `offsets` (C,) taken off since they were added."""
        peaks, slack = self._quantile(self._counts, _PEAK) - offsets, 0.8 * self._noise
        wanted = np.clip(np.where(_IS_BLINK, 1.1, 0.95) / np.maximum(peaks, 0.1), 1, _MOST_GAIN)
        gains = 1 + (wanted - 1) * np.clip((peaks - _SLIGHT) / (_FULL - _SLIGHT), 0, 1)
        # Noise about the neutral is cut off, and the way back to the readings is smooth.
        shapes = gains * (values - slack * np.exp(-np.maximum(values - slack, 0) / 0.3))
        return np.where(_IS_GAZE, values.clip(-1, 1), shapes.clip(0, 1))

    @property
    def _noise(self) -> Floats:
        return np.clip(self._sigmas / (self._counts.sum(1) + 1e-9), 0.02, 0.1)

    @staticmethod
    def _quantile(counts: Floats, share: float) -> Floats:
        totals = counts.cumsum(1)
        return _LEVELS[(totals < share * totals[:, -1:]).sum(1)] * (totals[:, -1] > 0)
