from dataclasses import replace

import demo_take
import numpy as np
import pytest
from demo_take import errors, markers, tracked

from limber.addon.capture.detect.learned import load_lifter
from limber.tracking_core.body.anatomy import CONTACTS, LIMITS, marker_indices
from limber.tracking_core.cameras.camera import Camera
from limber.tracking_core.errors import InputError
from limber.tracking_core.observations import KEYPOINT_NAMES, Keypoints
from limber.tracking_core.passes import refinement
from limber.tracking_core.passes.ground.footing import standing_still

SOLES = marker_indices(*CONTACTS[:4])


def without(frames, points=slice(None)):
    confidence = demo_take.keypoints().confidence.copy()
    confidence[frames, points] = 0
    return replace(demo_take.keypoints(), confidence=confidence)


def test_the_walk_is_upright_on_the_floor_and_near_the_truth():
    (performance,) = demo_take.take().performances
    distances, tilt = errors(performance)
    assert distances.mean() < 0.06
    assert tilt < 3
    assert abs(np.median(markers(performance)[:, SOLES, 2].min(1))) < 0.015
    assert np.abs(performance.states[:, 6:] - np.clip(performance.states[:, 6:], *LIMITS)).max() < np.radians(3)


def test_with_its_true_lens_the_walk_is_within_three_centimetres():
    assert errors(tracked(demo_take.keypoints(), known_lens=True).performances[0])[0].mean() < 0.03


def test_planted_feet_stay_put():
    (performance,) = demo_take.take().performances
    planted = performance.planted[1:, :4] & performance.planted[:-1, :4]
    speeds = 30 * np.linalg.norm(np.diff(markers(performance)[:, SOLES], axis=0), axis=-1)
    assert planted.any(1).mean() > 0.8
    assert speeds[planted].mean() < 0.03


def test_a_camera_on_its_side_gives_the_same_walk():
    seen, turn = demo_take.keypoints(), np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1]])
    sideways = replace(seen, pixels=seen.pixels @ turn[:2, :2] + [719, 0], relative=seen.relative @ turn)
    distances, tilt = errors(tracked(sideways, (720, 1280), known_lens=True).performances[0])
    assert distances.mean() < 0.04
    assert tilt < 4


def test_a_lost_person_is_bridged_doubted_and_picked_up_again():
    (performance,) = tracked(without(slice(40, 60)), known_lens=True).performances
    distances = errors(performance)[0].mean(1)
    assert np.flatnonzero(~performance.seen).tolist() == list(range(40, 60))
    assert distances[65:].mean() < 0.04
    assert distances.max() < 0.3
    assert performance.confidence[50].mean() < performance.confidence[20].mean() - 0.2


def test_a_person_who_enters_late_waits_where_they_are_first_seen():
    hips = tracked(without(slice(0, 70))).performances[0].states[:, :3]
    assert np.linalg.norm(hips[0] - hips[70]) < 0.6


def test_legs_that_are_never_seen_stay_calm_and_under_the_body():
    legs = [k for k, name in enumerate(KEYPOINT_NAMES) if name.endswith(("Knee", "Ankle", "Heel", "Toe"))]
    (performance,) = tracked(without(slice(None), legs)).performances
    ankles = markers(performance)[:, marker_indices("LeftAnkle", "RightAnkle")]
    assert (performance.states[:, None, 2] - ankles[..., 2]).min() > 0.5
    assert 900 * np.linalg.norm(np.diff(ankles, 2, axis=0), axis=-1).mean() < 8


def test_standing_still_is_told_from_walking_and_squatting():
    seen = demo_take.keypoints()
    ankles = demo_take.TRUTH[:, [5, 11]]
    frames = np.full(60, np.linalg.norm(ankles[:, 0] - ankles[:, 1], axis=1).argmin())
    frozen = Keypoints(seen.times[:60], seen.pixels[frames], seen.confidence[frames], seen.relative[frames])
    lifted = load_lifter()(frozen, Camera.usual(demo_take.SIZE))
    standing = replace(lifted, still=np.ones_like(lifted.still), velocity=0 * lifted.velocity)
    assert standing_still(standing).min() > 0.9
    assert not standing_still(load_lifter()(seen, Camera.usual(demo_take.SIZE))).any()
    assert not standing_still(replace(standing, points=0.7 * standing.points)).any()  # a squat


def test_a_step_up_does_not_tilt_the_scene():
    seen = demo_take.keypoints()
    rise = 90 * np.clip((seen.times - 1.8) / 0.8, 0, 1)  # pixels: about half a metre
    (performance,) = tracked(replace(seen, pixels=seen.pixels - rise[:, None, None] * [0, 1])).performances
    lowest = markers(performance)[:, SOLES, 2].min(1)
    assert abs(np.median(lowest[:45])) < 0.05
    assert np.median(lowest[90:]) > 0.25


def test_a_take_solved_in_windows_has_no_seams(monkeypatch):
    whole = markers(demo_take.take().performances[0])
    monkeypatch.setattr(refinement, "WINDOW", 80)
    (performance,) = tracked(demo_take.keypoints(), background=demo_take.background()).performances
    assert errors(performance)[0].mean() < 0.06
    assert np.abs(np.diff(markers(performance), 2, axis=0)).max() < 1.5 * np.abs(np.diff(whole, 2, axis=0)).max()


@pytest.mark.parametrize("seed", range(3))
def test_nonsense_gives_finite_states(seed):
    rng, shape = np.random.default_rng(seed), (3 + 9 * seed, len(KEYPOINT_NAMES))
    pixels = rng.normal(400, [0, 3, 3000][seed], (*shape, 2))
    states = tracked(Keypoints(np.arange(shape[0]) / 30, pixels, rng.random(shape))).performances[0].states
    assert np.isfinite(states).all()


def test_nobody_is_an_error():
    with pytest.raises(InputError, match="nobody"):
        tracked(without(slice(2, None)))
