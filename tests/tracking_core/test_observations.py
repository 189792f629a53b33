import numpy as np
import pytest

from limber.tracking_core.observations import KEYPOINT_NAMES, Keypoints
from limber.tracking_core.take import take_rate


def drifting(times, missing=()):
    """Keypoints that move 100 pixels a second."""
    confidence = np.ones((len(times), len(KEYPOINT_NAMES)))
    confidence[list(missing)] = 0
    return Keypoints(times, 100 * times[:, None, None] * confidence[..., None] * np.ones(2), confidence)


@pytest.mark.parametrize("seed", range(5))
def test_uneven_timestamps_are_interpolated(seed):
    times = np.cumsum(np.random.default_rng(seed).uniform(0.02, 0.1, 40))
    wanted = np.arange(times[0], times[-1], 1 / 30)
    result = drifting(times).at(wanted)
    assert result.found.all()
    np.testing.assert_allclose(result.pixels[:, 0, 0], 100 * wanted, atol=0.11)


def test_nothing_is_read_in_a_gap_or_beyond_the_ends():
    result = drifting(np.arange(10) / 30, missing=[0, 4, 5]).at(np.arange(12) / 30)
    assert np.flatnonzero(~result.found).tolist() == [0, 4, 5, 10, 11]


@pytest.mark.parametrize("frame_rate", [5, 10, 12, 15, 20, 23.976, 25, 29.97, 39, 41, 48, 50, 60, 90, 120, 240])
def test_takes_run_near_the_lifters_rate_and_on_the_footages_frames(frame_rate):
    rate = take_rate(frame_rate)
    ratio = max(rate, frame_rate) / min(rate, frame_rate)
    assert 20 <= rate <= 40
    assert ratio == pytest.approx(round(ratio))
