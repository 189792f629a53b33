from dataclasses import replace

import demo_take
import numpy as np
import pytest
from made_takes import made_take

from limber.addon.capture.formats.exports import export
from limber.addon.capture.job import Job
from limber.addon.capture.media.footage_info import FootageInfo
from limber.addon.capture.take_file import TakeFile, read_take_file
from limber.tracking_core.body.anatomy import BONE_NAMES, both_sides
from limber.tracking_core.clips.takes import clip
from limber.tracking_core.errors import InputError
from limber.tracking_core.rotations import compose, to_matrix

FEET = [BONE_NAMES.index(name) for name in both_sides("Foot", "ToeBase")]


def joints(take):
    performance = take.performances[0]
    return performance.skeleton.pose(performance.states).positions


def with_states(take, states):
    return replace(take, performances=(replace(take.performances[0], states=states),))


def elsewhere(take, seed):
    random, states = np.random.default_rng(seed), take.performances[0].states.copy()
    turn = np.array([0, 0, random.uniform(-np.pi, np.pi)])
    states[:, :3] = states[:, :3] @ to_matrix(turn).T + [*random.uniform(-9, 9, 2), 0]
    states[:, 3:6] = compose(np.tile(turn, (len(states), 1)), states[:, 3:6])
    return with_states(take, states)


def on_a_treadmill(take):
    states = take.performances[0].states.copy()
    frames = np.arange(len(states))
    states[:, :2] -= np.outer(frames, np.polyfit(frames, states[:, :2], 1)[0])
    return with_states(take, states)


def foot_speeds(take):
    return np.linalg.norm(np.diff(joints(take)[:, FEET], axis=0), axis=2) * 30


def assert_closed(loop):
    """Returns its stride."""
    points = joints(loop)
    stride = points[-1, 0] - points[0, 0]
    assert np.abs(points[-1] - stride - points[0]).max() < 1e-4
    jerks = np.linalg.norm(np.diff(np.vstack([points[:-1], points + stride]), 2, axis=0), axis=2).max(axis=1)
    assert jerks[len(points) - 2] < np.quantile(jerks, 0.9)  # The seam is like any other frame.
    return stride


@pytest.mark.parametrize("seed", range(3))
def test_a_clip_from_the_origin_is_the_same_wherever_it_was_filmed(seed):
    take = made_take()
    clipped, other = (clip(each, start=0.5, end=2, at_origin=True) for each in (take, elsewhere(take, seed)))
    assert joints(other) == pytest.approx(joints(clipped), abs=1e-6)
    assert (*clipped.times[[0, -1]], *joints(clipped)[0, 0, :2]) == pytest.approx((0.5, 2, 0, 0))
    across, along = np.diff(joints(clipped)[[0, -1], 0, :2], axis=0)[0]
    assert along < -1 < abs(across) < 0.25
    pixels = [each.views[0].camera.project(joints(each)[[k]], np.array([0])) for each, k in ((take, 15), (clipped, 0))]
    assert pixels[1] == pytest.approx(pixels[0], abs=1e-3)


def test_in_place_keeps_the_sway_and_faces_forwards():
    take = elsewhere(demo_take.take(), 0)
    spot, whole = joints(clip(take, in_place=True)), joints(clip(take, at_origin=True))
    assert 0.01 < np.abs(spot[:, 0, :2]).max() < 0.12
    assert spot - spot[:, :1] * [1, 1, 0] == pytest.approx(whole - whole[:, :1] * [1, 1, 0], abs=1e-5)
    assert spot[0, BONE_NAMES.index("LeftUpLeg"), 0] > 0.07


def test_a_tracked_walk_loops_over_one_stride_with_its_feet_planted():
    take = demo_take.take()
    loop = clip(take, loop=True, at_origin=True)
    assert assert_closed(loop) == pytest.approx((0, -1.15, 0), abs=0.2)
    assert abs(joints(loop)[-1, 0, 0]) < 1e-6
    assert 1 < np.ptp(loop.times) < 1.3
    first = np.searchsorted(take.times, loop.times[0] - 1e-6)
    planted = foot_speeds(take)[first : first + len(loop.times) - 1] < 0.05
    assert planted.mean() > 0.25
    assert foot_speeds(loop)[planted].max() < 0.02
    assert np.abs(assert_closed(clip(take, loop=True, in_place=True))).max() < 1e-6


def test_a_treadmill_gives_back_its_travel_and_loops():
    take = clip(demo_take.take(), end=2.6)
    belt = on_a_treadmill(take)
    assert (foot_speeds(belt).min(axis=1) < 0.02).mean() < 0.1
    travelling = clip(belt, treadmill=True)
    ours, theirs = (np.diff(joints(each)[[0, -1], 0], axis=0) for each in (travelling, take))
    assert np.linalg.norm(ours - theirs) < 0.07 * np.linalg.norm(theirs)
    loop = clip(belt, treadmill=True, loop=True)
    assert np.linalg.norm(assert_closed(loop)) > 0.9
    assert (foot_speeds(loop).min(axis=1) < 0.02).mean() > 0.8
    assert np.linalg.norm(assert_closed(clip(belt, loop=True))) < 1e-6


def test_standing_still_is_not_taken_for_the_best_cycle():
    walk = made_take(3)
    states = walk.performances[0].states
    waiting = made_take(6)
    waiting = with_states(waiting, np.vstack([np.repeat(states[:1], 90, axis=0), states]))
    assert np.linalg.norm(assert_closed(clip(waiting, loop=True))) > 1


@pytest.mark.parametrize("footage_rate", [10, 30, 60])
def test_an_exported_loop_ends_as_it_starts_and_saves_as_a_take(tmp_path, footage_rate):
    take = demo_take.take()
    loop = clip(replace(take, views=(replace(take.views[0], frame_rate=footage_rate),)), loop=True, in_place=True)
    take_file = TakeFile(loop, (FootageInfo("a.mp4", 1280, 720, footage_rate, 4.2, 126),), Job(("a.mp4",)))
    export(tmp_path / "loop.bvh", take_file)
    rows = np.loadtxt((tmp_path / "loop.bvh").read_text().partition("Frame Time")[2].splitlines()[1:])
    assert rows[-1] == pytest.approx(rows[0], abs=0.01)
    export(tmp_path / "loop.limber", take_file)
    assert joints(read_take_file(tmp_path / "loop.limber").take) == pytest.approx(joints(loop), abs=1e-5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"start": 3}, "no motion from 3"),
        ({"start": 1, "end": 0.5}, "no motion from 1 to 0.5"),
        ({"start": float("nan")}, "no motion"),
        ({"end": 0.2, "loop": True}, "at least 0.4 s"),
    ],
)
def test_an_impossible_clip_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        clip(made_take(), **options)


@pytest.mark.parametrize("seed", range(8))
def test_any_motion_of_any_length_gives_a_clip_or_a_refusal(seed):
    random = np.random.default_rng(seed)
    take = made_take([1, 2, 3, 12, 13, 20, 40, 70][seed] / 30)
    take = with_states(take, np.cumsum(random.normal(0, 0.1 * (seed % 3), take.performances[0].states.shape), axis=0))
    loops = len(take.times) > 12
    result = clip(take, treadmill=True, loop=loops, in_place=True)
    assert np.isfinite(result.performances[0].states).all()
    assert not loops or np.abs(np.diff(joints(result)[[0, -1]], axis=0)).max() < 1e-4
