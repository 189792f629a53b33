"""Files of the first release, which every later one must open with the same meaning. Never make them again."""

import json
import shutil
import time
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from clips import DEMO

from limber.addon.capture import bank_file
from limber.addon.capture.cli import main
from limber.addon.capture.take_file import read_take_file, write_take_file
from limber.addon.capture.tasks.revision import Revision
from limber.addon.capture.tasks.worker import Worker
from limber.tracking_core.body.anatomy import BONE_NAMES, CONTACTS, MARKER_NAMES
from limber.tracking_core.body.prismatic import JOINT_NAMES
from limber.tracking_core.corrections import Correction, Feel
from limber.tracking_core.errors import InputError
from limber.tracking_core.observations import KEYPOINT_NAMES

STORED = Path(__file__).parents[1] / "stored" / "version_1"
MOTION = dict(np.load(STORED / "motion.npz"))  # joints and their pixels, as that release gave them
SKELETONS = ("one_view", "two_views", "two_people", "moving_camera", "depth", "no_detector")
# Half a second of the demo clip, corrected once. Its paths are those of a project on Windows.
TAKE = STORED / "corrected.limber"
CONTACTS_1 = [CONTACTS.index(n) for n in ("LeftHeel", "LeftBall", "RightHeel", "RightBall", "LeftWrist", "RightWrist")]
JOINTS_ON_FRAME_8 = {
    "Head": [-0.8157, 5.1291, 1.4152],
    "LeftHand": [-0.658, 5.13, 0.8074],
    "RightToeBase": [-0.7783, 5.4314, 0.0317],
}


def joints_of(performance):
    return performance.skeleton.pose(performance.states).positions[:, [BONE_NAMES.index(n) for n in MOTION["bones"]]]


def test_the_take_means_what_it_did():
    opened = read_take_file(TAKE)
    (performance,), (view,) = opened.take.performances, opened.take.views
    posed = performance.skeleton.pose(performance.states)
    np.testing.assert_allclose(opened.take.times, np.arange(45, 61) / 30)
    for name, place in JOINTS_ON_FRAME_8.items():
        np.testing.assert_allclose(posed.positions[8, BONE_NAMES.index(name)], place, atol=1e-4)
    shown = view.camera.project(posed.markers, np.arange(16))
    for name in ("LeftWrist", "RightAnkle"):
        seen = performance.keypoints[0].pixels[:, KEYPOINT_NAMES.index(name)]
        assert np.linalg.norm(shown[:, MARKER_NAMES.index(name)] - seen, axis=1).mean() < 15
    assert performance.corrections == (Correction("plant", 2, 5, "Left"), Correction("hypothesis", 8, 8, values=(0,)))
    assert (performance.feel, performance.original.feel, opened.job.heights) == (Feel(2, 1), Feel(), (1.63,))


@pytest.mark.parametrize("kind", SKELETONS)
def test_every_kind_of_take_has_the_same_motion_and_cameras(kind, tmp_path):
    write_take_file(tmp_path / "again.limber", read_take_file(STORED / f"{kind}.limber"))
    for path in (STORED / f"{kind}.limber", tmp_path / "again.limber"):
        take = read_take_file(path).take
        joints = np.array([joints_of(performance) for performance in take.performances])
        np.testing.assert_allclose(joints, MOTION[kind], atol=1e-5)
        pixels = [view.camera.project(joints[0], np.arange(len(take.times))) for view in take.views]
        np.testing.assert_allclose(pixels, MOTION[f"{kind}.pixels"], atol=1e-2)


def test_the_flat_figure_has_the_same_motion():
    (found,) = read_take_file(STORED / "flat.limber").figures
    joints = found.figure.pose(found.states).joints[:, [JOINT_NAMES.index(name) for name in MOTION["figure_joints"]]]
    np.testing.assert_allclose(joints, MOTION["flat"][0], atol=1e-3)


@pytest.mark.parametrize("kind", SKELETONS)
def test_every_kind_of_take_is_solved_again(kind, tmp_path):
    person, wrist = len(MOTION[kind]) - 1, list(MOTION["bones"]).index("LeftHand")
    target = (MOTION[kind][person, 6, wrist] + MOTION[kind][person, 6, wrist - 1]) / 2 + [0, 0, 0.05]
    pin = Correction("place", 6, 6, "LeftHand", tuple(target.tolist()))
    worker = Worker(Revision(str(STORED / f"{kind}.limber"), person, (pin,), Feel()), tmp_path / "a.limber")
    while not worker.poll().finished:
        time.sleep(0.01)
    assert worker.poll().error is None
    joints = joints_of(read_take_file(tmp_path / "a.limber").take.performances[person])
    assert np.linalg.norm(joints[6, wrist] - target) < 0.01
    moves, ankle = joints - MOTION[kind][person], list(MOTION["bones"]).index("RightFoot")
    assert np.linalg.norm(moves[:, ankle] - moves[:, 0], axis=1).max() < 0.05


@pytest.mark.parametrize("kind", [*SKELETONS, "flat", "corrected"])
def test_no_array_is_lost_on_saving_again(kind, tmp_path):
    write_take_file(tmp_path / "again.limber", read_take_file(STORED / f"{kind}.limber"))
    with np.load(STORED / f"{kind}.limber") as old, np.load(tmp_path / "again.limber") as new:
        kept = [new[name] for name in new]
        # There are more contacts now, and those of version 1 are among them.
        kept += [new[name][:, CONTACTS_1] for name in new if name.endswith("planted.values")]
        for name in set(old) - {"header"}:
            assert any(np.array_equal(old[name], array) for array in kept), name
        was = json.loads(old["header"].tobytes())["record"]["content"]
    again = read_take_file(tmp_path / "again.limber")
    settings = json.loads(json.dumps([asdict(again.job), *map(asdict, again.footage)]))
    for before, after in zip([was["job"], *was["footage"]], settings, strict=True):
        assert before.items() <= after.items()


def test_the_bank_still_tracks(tmp_path):
    options = ["--no-detector", "--bank", STORED / "body.limberbank", "--height", 1.63, "--start", 1, "--end", 1.4]
    assert main(["track", *map(str, [DEMO, *options, "-o", tmp_path / "a.limber"])]) == 0
    take = read_take_file(tmp_path / "a.limber").take
    pixels = take.views[0].camera.project(joints_of(take.performances[0]), np.arange(len(take.times)))
    assert np.linalg.norm(pixels - MOTION["one_view.pixels"][0], axis=-1).mean() < 20


def test_it_finds_its_footage_and_is_solved_again(tmp_path):
    for folder, file in (("takes", TAKE), ("footage", DEMO)):
        (tmp_path / folder).mkdir()
        shutil.copy(file, tmp_path / folder)
    outputs = ["-o", str(tmp_path / "a.bvh"), "--overlay", str(tmp_path / "a.mp4")]
    assert main(["export", str(tmp_path / "takes" / TAKE.name), "--smoothness", "1", *outputs]) == 0
    assert "Frames: 16" in (tmp_path / "a.bvh").read_text()


def test_a_bank_from_a_later_release_is_named(tmp_path, monkeypatch):
    bank = bank_file.read_bank(TAKE.with_name("body.limberbank"))
    with monkeypatch.context() as later:
        later.setattr(bank_file, "VERSION", bank_file.VERSION + 1)
        bank_file.write_bank(tmp_path / "a.limberbank", bank)
    with pytest.raises(InputError, match=r"a.limberbank: written by a later release"):
        bank_file.read_bank(tmp_path / "a.limberbank")
