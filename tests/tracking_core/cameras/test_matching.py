from dataclasses import replace

import numpy as np
import pytest
from studio import camera_at, film

from limber.tracking_core.cameras.camera import Camera
from limber.tracking_core.cameras.epipolar import Rays, essential
from limber.tracking_core.cameras.matching import WORST_MISFIT, pair_views
from limber.tracking_core.cameras.synchronisation import sound_offset
from limber.tracking_core.observations import MIRRORED_KEYPOINTS
from limber.tracking_core.sides import with_steady_sides

FIRST, SECOND, GUESS = camera_at(0), camera_at(110, 5, 2, 800), Camera.usual((1280, 720))


@pytest.mark.parametrize("calibrated", [False, True])
@pytest.mark.parametrize(("offset", "fps"), [(0.0, 30), (1.317, 24), (-0.912, 30), (0.05, 10)])
def test_offset_from_motion(offset, fps, calibrated):
    first = Rays.of(FIRST if calibrated else GUESS, film(FIRST, 5))
    second = Rays.of(SECOND if calibrated else GUESS, film(SECOND, 4, offset, fps))
    pairing = pair_views([first], [second], essential(FIRST, SECOND) if calibrated else None)
    assert pairing.offset == pytest.approx(offset, abs=0.25 / 30)
    assert pairing.misfit < 1


def test_an_expected_offset_stands_only_if_the_motion_allows():
    def offset(start):
        views = [Rays.of(GUESS, film(FIRST))], [Rays.of(GUESS, film(SECOND, start=start))]
        return pair_views(*views, expected=0.0).offset

    assert offset(0.002) == 0
    assert offset(0.5) == pytest.approx(0.5, abs=0.01)


def test_people_are_matched_and_a_bystander_is_not():
    places = {1: (-1, 0), 2: (1, 0), 3: (0, 1.5), 4: (0.3, -1.2)}
    first = [Rays.of(GUESS, film(FIRST, seed=seed, at=places[seed])) for seed in (1, 2, 3)]
    second = [Rays.of(GUESS, film(SECOND, start=0.4, seed=seed, at=places[seed])) for seed in (4, 2, 1)]
    pairing = pair_views(first, second)
    assert pairing.partners == {0: 2, 1: 1}
    assert pairing.offset == pytest.approx(0.4, abs=0.01)


def test_a_scrap_of_a_track_does_not_decide_the_offset():
    scrap = film(FIRST, seed=5, noise=0.1)
    scrap.confidence[8:] = 0
    first = [Rays.of(GUESS, scrap), Rays.of(GUESS, film(FIRST, noise=5))]
    pairing = pair_views(first, [Rays.of(GUESS, film(SECOND, start=0.7, noise=5))])
    assert pairing.partners == {1: 0}
    assert pairing.offset == pytest.approx(0.7, abs=0.01)


def test_a_wrong_calibration_does_not_fit():
    wrong = SECOND.stepped(np.array([0.1, 0.1, 0, 0, 0, 0, 0]))
    views = [Rays.of(FIRST, film(FIRST))], [Rays.of(wrong, film(SECOND))]
    assert pair_views(*views, essential(FIRST, wrong)).misfit > WORST_MISFIT


def test_sudden_swaps_of_sides_are_undone():
    true = film(FIRST)
    pixels = true.pixels.copy()
    pixels[40:60], pixels[70] = pixels[40:60, MIRRORED_KEYPOINTS], pixels[70, MIRRORED_KEYPOINTS]
    np.testing.assert_array_equal(with_steady_sides(replace(true, pixels=pixels)).pixels, true.pixels)


@pytest.mark.parametrize("lag", [-3000, 0, 5123])
def test_offset_from_sound_under_noise_and_hum(lag):
    rng = np.random.default_rng(0)
    room = rng.normal(size=60000) * (rng.random(60) < 0.3).repeat(1000)
    hum = 5 * np.sin(np.arange(30000) * 2 * np.pi * 50 / 4000)
    first, second = (room[start : start + 30000] + rng.normal(size=30000) + hum for start in (10000, 10000 + lag))
    assert sound_offset(first, np.convolve(second, [0.25, 0.5, 0.25], "same"), 4000) == lag / 4000
    assert sound_offset(first, rng.normal(size=30000) + hum, 4000) is None
    assert sound_offset(first, np.zeros(30000), 4000) is None
