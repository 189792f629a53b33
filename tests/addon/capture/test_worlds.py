"""Calibrations in other units, axes and lenses, and the check of a finished take."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from made_takes import made_take
from studio import COCO, HEIGHT, camera_at, film, states_at

from limber.addon.capture.formats.calibration import write_calibration
from limber.addon.capture.job import Job
from limber.addon.capture.media.footage_info import FootageInfo
from limber.addon.capture.pipeline import run
from limber.addon.capture.stage.inputs import Input
from limber.addon.capture.stage.sense import doubts_about
from limber.addon.capture.stage.world import world_of_one, world_of_several
from limber.addon.capture.take_file import TakeFile, read_take_file, write_take_file
from limber.tracking_core.body.anatomy import MARKER_NAMES, both_sides, marker_indices
from limber.tracking_core.body.skeleton import Skeleton
from limber.tracking_core.errors import InputError
from limber.tracking_core.observations import KEYPOINT_NAMES, Keypoints, keypoint_indices
from limber.tracking_core.rotations import compose, to_matrix

BARREL = Path(__file__).parents[2] / "cases" / "barrel"
CAMERAS = [camera_at(0), camera_at(80, 5, 1.9)]
JOINTS = marker_indices(*both_sides("Shoulder", "Elbow", "Wrist", "Hip", "Knee", "Ankle"))
MARKERS = [MARKER_NAMES.index(name) if name in MARKER_NAMES else 0 for name in KEYPOINT_NAMES]
Y_UP = to_matrix(np.array([-np.pi / 2, 0, 0]))


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def scaled(cameras, scale):
    return [replace(camera, positions=camera.positions * scale) for camera in cameras]


def tracked(calibration, cameras=CAMERAS, **settings):
    """A second and a half of the studio's performer, and the warnings."""
    names = [f"cam{number}" for number in range(len(cameras))]
    for name, seen in zip(names, (film(camera, 1.5) for camera in cameras), strict=True):
        points = np.dstack([seen.pixels, seen.confidence])[:, COCO]
        Path(f"{name}.json").write_text(
            json.dumps([{"image_id": n, "keypoints": p.tolist()} for n, p in enumerate(points)])
        )
    write_calibration(Path("c.toml"), dict(zip(names, calibration, strict=True)))
    files, statuses = tuple(f"{name}.json" for name in names), []
    job = Job(keypoints=files, calibration="c.toml", in_step=True, preset="fast", **settings)
    return run(job, statuses.append)[0], statuses[-1].warnings


def error_of(take, true=None, joints=JOINTS):
    (found,) = take.performances
    true = Skeleton(HEIGHT).pose(states_at(take.times)).markers[:, joints] if true is None else true
    return np.linalg.norm(found.skeleton.pose(found.states).markers[:, joints] - true, axis=-1).mean()


@pytest.mark.parametrize(("scale", "height"), [(1.3, HEIGHT), (0.8, HEIGHT), (100, None), (1 / 0.0254, HEIGHT)])
def test_a_calibration_at_another_scale(scale, height):
    take_file, (warning, *_) = tracked(scaled(CAMERAS, scale), heights=(height,) * bool(height))
    assert "scale" in warning
    assert take_file.take.performances[0].skeleton.rest_tails[:, 2].max() == pytest.approx(HEIGHT, abs=0.05)
    assert error_of(take_file.take) < 0.06


def test_fisheye_cameras_with_the_performer_far_off_their_axes():
    turn, terms = np.array([0, 0, 0.9, 0, 0, 0, 0]), np.array([0.04, -0.01, 0, 0, 0])
    wide = [camera_at(bearing, 2.6, focal=480).stepped(turn) for bearing in (0, 80)]
    wide = [replace(camera, fisheye=True, distortion=terms) for camera in wide]
    write_take_file("a.limber", tracked(wide, wide)[0])
    take = read_take_file("a.limber").take
    assert take.views[0].camera.fisheye and error_of(take) < 0.05


@pytest.mark.parametrize("name", ["true.toml", "cameras.toml"])
def test_a_one_term_lens_does_as_well_as_the_true_one(name):
    files, statuses = (str(BARREL / "cam0.json"), str(BARREL / "cam1.json")), []
    (take_file,) = run(Job(keypoints=files, calibration=str(BARREL / name), in_step=True), statuses.append)
    assert not statuses[-1].warnings
    limbs = (("Shoulder", "Elbow", "Wrist"), ("Hip", "Knee", "Ankle"))
    joints = marker_indices(*(side + name for limb in limbs for side in ("Right", "Left") for name in limb))
    assert error_of(take_file.take, np.load(BARREL / "truth.npy")[:, 2:], joints) < 0.025


@pytest.mark.parametrize("end", [0.57, 0.9])
def test_a_short_range_of_several_views(end):
    take_file, warnings = tracked(CAMERAS, start=0.5, end=end)
    assert not warnings and error_of(take_file.take) < 0.06


def test_two_cameras_in_one_place_are_refused():
    with pytest.raises(InputError, match="in one place"):
        tracked([CAMERAS[0]] * 2)


def seen_by(camera, states, hidden=()):
    pixels = camera.project(Skeleton(HEIGHT).pose(states).markers[:, MARKERS], np.arange(len(states)))
    confidence = np.ones(pixels.shape[:2])
    confidence[:, keypoint_indices(*hidden)] = 0
    return Keypoints(np.arange(len(states)) / 30, pixels, confidence)


def performing(kind):
    """States, and the keypoints that are hidden."""
    states = states_at(np.arange(30) / 30)
    if kind == "lying":
        states[:, 2], states[:, 3:6] = 0.25, compose(np.array([0, np.pi / 2, 0]), 0.1 * states[:, 3:6])
    states[:, 2] += {"climbing": 1.0, "jumping": 0.6 * np.abs(np.sin(np.arange(30) / 4))}.get(kind, 0)
    hidden = {"waist up": both_sides("Knee", "Ankle", "Heel", "Toe"), "side on": KEYPOINT_NAMES[14:]}
    return states, hidden.get(kind, ())


def worlds(cameras, kind="standing"):
    """From the first camera alone, and from both."""
    states, hidden = performing(kind)
    views, given = [seen_by(camera, states, hidden) for camera in CAMERAS], Input(None, cameras[0], calibration="c")
    return world_of_one(given, views[0], HEIGHT), world_of_several(given, cameras, views, HEIGHT)


@pytest.mark.parametrize("kind", ["standing", "lying", "jumping", "climbing", "waist up", "side on"])
def test_a_true_calibration_stands_whatever_the_performer_does(kind):
    for world in worlds(CAMERAS, kind):
        assert (world.has_floor, world.warnings) == (True, ())
        assert world.cameras[0] is CAMERAS[0]


def test_a_true_calibration_stands_for_a_close_up():
    camera, (states, hidden) = camera_at(0, 1.2, 1.5), performing("waist up")
    given = Input(None, camera, calibration="c")
    assert world_of_one(given, seen_by(camera, states, hidden), HEIGHT).cameras[0] is camera


@pytest.mark.parametrize("scale", [100, 1 / 0.3048])
def test_another_unit_is_found_exactly(scale):
    for world in worlds(scaled(CAMERAS, scale)):
        np.testing.assert_allclose(world.cameras[0].positions, CAMERAS[0].positions)


@pytest.mark.parametrize(
    ("turn", "shift"),
    [(Y_UP, 0), (Y_UP.T, 0), (np.eye(3), (0, 0, -0.8)), (CAMERAS[0].rotations[0], (0, 0.95, 4.52))],
    ids=["Y up", "Y down", "on a table", "the first camera's"],
)
def test_a_world_whose_z_is_not_the_height_is_not_trusted(turn, shift):
    for world in worlds([camera.moved(turn, np.zeros(3) + shift) for camera in CAMERAS]):
        assert not world.has_floor and "not the height above the floor" in world.warnings[0]


def finished(states, hidden=(), noise=0.0, **changes):
    take = made_take(29 / 30, cameras=[replace(CAMERAS[0], size=(1280, 400)) if hidden else CAMERAS[0]])
    seen = seen_by(CAMERAS[0], states, hidden)
    seen = replace(seen, pixels=seen.pixels + np.random.default_rng(0).normal(0, noise, seen.pixels.shape))
    confidence = np.ones((30, 5)) * (1, 1, 1, not hidden, not hidden)
    usual = {"skeleton": Skeleton(HEIGHT), "states": states, "keypoints": (seen,), "confidence": confidence}
    take = replace(take, performances=(replace(take.performances[0], **usual | changes),))
    return TakeFile(take, (FootageInfo("a.mp4", 1280, 720, 30, 1, 30),), Job(heights=(HEIGHT,)))


@pytest.mark.parametrize("kind", ["standing", "lying", "jumping", "waist up"])
def test_a_sound_take_raises_no_doubt(kind):
    assert doubts_about(finished(*performing(kind), noise=5)) == []


def test_a_doubtful_take_is_handed_over_with_a_word():
    states, (up, along) = performing("standing")[0], np.eye(Skeleton().dof)[[2, 1]]
    doubtful = {
        "above the floor; unless on something raised": finished(*performing("climbing")),
        "under the floor": finished(states - 0.5 * up),
        "m, not 1.75 m": finished(states, skeleton=Skeleton(HEIGHT, np.full(9, 0.1))),
        "misses the keypoints": finished(states, noise=18),
        "check the frame rate": finished(states + np.arange(30)[:, None] * along),
    }
    for words, take_file in doubtful.items():
        (doubt,) = doubts_about(take_file)
        assert words in doubt


def test_a_senseless_take_is_refused():
    states, along = performing("standing")[0], np.eye(Skeleton().dof)[1]
    senseless = {
        "m from the camera": finished(states + 1000 * along),
        "m tall": finished(states, skeleton=Skeleton(HEIGHT, np.ones(9))),
        "misses the keypoints": finished(states, noise=60),
    }
    for words, take_file in senseless.items():
        with pytest.raises(InputError, match=words):
            doubts_about(take_file)
        assert words in doubts_about(take_file, is_only_shot=False)[0]
