"""`limber track` with its default settings, on rendered takes."""

from dataclasses import replace

import numpy as np
import pytest
from rendered import TAKES, track, videos, world_error

from limber.addon.capture.formats.calibration import read_calibration
from limber.addon.capture.formats.camera_paths import write_camera_paths


def calibration(name):
    return "--calibration", TAKES / name / "calibration.toml"


def test_one_camera(tmp_path):
    assert world_error("dance", track("dance", tmp_path, *videos("dance")), aligned=True) < 0.06  # a pirouette


def test_three_calibrated_cameras(tmp_path):
    assert world_error("dance", track("dance", tmp_path, *videos("dance", 3), *calibration("dance"))) < 0.02


def test_lenses_without_poses_are_kept_and_the_poses_found(tmp_path):
    lines = calibration("dance")[1].read_text().splitlines()
    (tmp_path / "c.toml").write_text("\n".join(line for line in lines if not line.startswith(("rota", "transl"))))
    take = track("dance", tmp_path, *videos("dance", 2), "--calibration", tmp_path / "c.toml", "--preset=fast")
    assert [view.camera.focal[0] for view in take.views] == pytest.approx([1004.6, 914.0], rel=1e-3)
    assert world_error("dance", take, aligned=True) < 0.025


def test_a_short_range_of_two_videos(tmp_path):
    given = [*videos("dance", 2), *calibration("dance"), "--in-step", "--start", 1, "--end", 1.4]
    assert len(track("dance", tmp_path, *given).times) == 13


def test_a_moving_camera_is_noticed_and_followed(tmp_path):
    take = track("handheld", tmp_path, *videos("handheld"))
    assert world_error("handheld", take, aligned=True) < 0.056
    found, true = take.views[0].camera.rotations, np.load(TAKES / "handheld" / "truth.npz")["camera_rotations"][0]
    np.testing.assert_allclose(found[-1] @ found[0].T, true[-1] @ true[0].T, atol=0.03)


def test_an_animated_camera_is_used_as_given(tmp_path):
    truth, (lens,) = np.load(TAKES / "handheld" / "truth.npz"), read_calibration(calibration("handheld")[1]).values()
    rotations = truth["camera_rotations"][0].astype(float)
    positions = -np.einsum("tij,ti->tj", rotations, truth["camera_translations"][0])
    keys = np.r_[0:90:2, 89]
    path = replace(lens, rotations=rotations[keys], positions=positions[keys])
    write_camera_paths(tmp_path / "c.limbercameras", keys / 30, {"cam1": path})
    take = track("handheld", tmp_path, *videos("handheld"), "--calibration", tmp_path / "c.limbercameras")
    np.testing.assert_allclose(take.views[0].camera.rotations, rotations, atol=1e-3)
    assert world_error("handheld", take) < 0.1  # mostly one offset along the line of sight
    assert world_error("handheld", take, aligned=True) < 0.05


def test_depth_with_colour(tmp_path):
    take = track("depth", tmp_path, *videos("depth"), "--depth", TAKES / "depth" / "cam1_depth", *calibration("depth"))
    assert world_error("depth", take) < 0.021


def test_stereo_lowers_the_error(tmp_path):
    given = [*videos("stereo", 3), *calibration("stereo"), "--in-step"]
    with_stereo, without = (world_error("stereo", track("stereo", tmp_path, *given, *o)) for o in ([], ["--no-stereo"]))
    assert with_stereo < min(0.048, 0.85 * without)
