import json
from pathlib import Path

import numpy as np
import pytest
from clips import write_video
from PIL import Image
from puppet import LIMB_JOINTS, SKELETON, filmed, performance, render, small_camera

from limber.addon.capture.bank_file import read_bank, template_poses, write_bank, write_contact_sheet
from limber.addon.capture.cli import main
from limber.addon.capture.formats.calibration import write_calibration
from limber.addon.capture.take_file import read_take_file
from limber.tracking_core.body.anatomy import BONE_NAMES
from limber.tracking_core.errors import InputError
from limber.tracking_core.passes.starts.flat import figure_joints
from limber.tracking_core.sensing.backdrop import Backdrop
from limber.tracking_core.templates.bank import TemplateBank, sampled_views

CAMERA, TRUTH = small_camera(), performance(14, seed=2)
FRAMES, HEADS = np.arange(len(TRUTH)), SKELETON.pose(TRUTH).positions
PIXEL_HEIGHT = SKELETON.height * CAMERA.focal[0] / 3.2


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shot")
    pictures, masks = filmed(TRUTH, CAMERA, exposures=np.linspace(1, 0.7, len(TRUTH)))
    write_video(folder / "shot.mp4", pictures)
    write_calibration(folder / "calibration.toml", {"shot": CAMERA})
    for frame, mask in enumerate(masks):
        Image.fromarray(mask).save(folder / f"{frame}.png")
    joints = dict(zip(BONE_NAMES, CAMERA.to_local(HEADS, FRAMES)[4].tolist(), strict=True))
    (folder / "pose.json").write_text(json.dumps({"time": 4 / 30, "joints": joints}))
    states, camera = sampled_views(template_poses()[:12], SKELETON)
    colours, depths, parts = map(np.array, zip(*(render(s, camera, k) for k, s in enumerate(states)), strict=True))
    bank = TemplateBank(states, camera, SKELETON.pose(states).positions, colours, parts, depths.astype(np.float16))
    write_bank(folder / "puppet.limberbank", bank)
    return folder


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


def run(*options):
    given = ["shot.mp4", "--no-detector", "--calibration=calibration.toml", "--preset=fast", "-o", "out.limber"]
    return main(["track", *given, *options])


def image_error(*options):
    assert run("--matte=.", *options) == 0
    found = read_take_file("out.limber").take.performances[0]
    ours, true = (posed.markers[:, LIMB_JOINTS] for posed in (found.skeleton.pose(found.states), SKELETON.pose(TRUTH)))
    return np.linalg.norm(CAMERA.project(ours, FRAMES) - CAMERA.project(true, FRAMES), axis=-1).mean() / PIXEL_HEIGHT


@pytest.mark.parametrize(("tracker", "bound"), [("mht", 0.015), ("kalman", 0.015), ("particle", 0.035)])
def test_every_filter_follows_from_a_start_pose_while_the_light_fades(tracker, bound):
    assert image_error("--start-pose=pose.json", f"--tracker={tracker}") < bound


def test_a_character_is_found_from_its_bank():
    assert image_error("--bank=puppet.limberbank") < 0.02


def test_the_flat_figure_follows_its_templates():
    assert run("--matte=.", "--start-pose=pose.json", "--flat") == 0
    (found,) = read_take_file("out.limber").figures
    truth = CAMERA.project(np.array([figure_joints(heads) for heads in HEADS]), FRAMES)
    error, standing_still = (
        np.linalg.norm(x - truth, axis=-1).mean() for x in (found.figure.pose(found.states).joints, truth[4])
    )
    assert error < 0.025 * PIXEL_HEIGHT and error < standing_still / 2


def test_the_backdrop_leaves_the_figure_and_not_its_shadow():
    states = performance(9)
    states[:, 0] = np.linspace(-1, 1, 9)
    pictures, masks = filmed(states, CAMERA, exposures=np.ones(9))
    for picture, mask in zip(pictures, masks, strict=True):
        row, column = np.argwhere(mask)[-1]
        picture[row - 7 : row, column : column + 40][~mask[row - 7 : row, column : column + 40]] = 35
    found = Backdrop.of(np.array(pictures)).chances((0.8 * pictures[4]).astype(np.uint8)) > 0.5
    assert (found & masks[4]).sum() > 0.92 * (found | masks[4]).sum()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[1, 2", "not a start pose"),
        ('{"joints": {"LeftArm": [1, 2]}}', "not a start pose"),
        ('{"joints": {"LeftArm": [0, 0, 3]}}', "lacks LeftForeArm"),
        (json.dumps({"joints": {name: [0, 0, -3] for name in BONE_NAMES}}), "in front of the camera"),
        (json.dumps({"time": 9, "joints": dict(zip(BONE_NAMES, (HEADS[0] + 3).tolist(), strict=True))}), "outside"),
    ],
)
def test_a_faulty_start_pose_is_named(content, cause, capsys, tmp_path):
    (tmp_path / "bad.json").write_text(content)
    assert run("--start-pose", str(tmp_path / "bad.json")) == 2
    assert cause in capsys.readouterr().err


def test_a_still_scene_asks_for_a_matte(capsys, tmp_path):
    video = write_video(tmp_path / "still.mp4", filmed(TRUTH[:1], CAMERA, [1])[0] * 6)
    assert main(["track", str(video), "--no-detector", "-o", str(tmp_path / "out.bvh")]) == 2
    assert "give a matte" in capsys.readouterr().err


def test_a_bank_has_a_contact_sheet_and_a_damaged_one_is_refused(tmp_path):
    write_contact_sheet(tmp_path / "sheet.png", read_bank("puppet.limberbank"))
    with Image.open(tmp_path / "sheet.png") as sheet:
        assert sheet.size == (16 * 96, 8 * 96) and np.asarray(sheet).std() > 15
    (tmp_path / "cut.limberbank").write_bytes(Path("puppet.limberbank").read_bytes()[:5000])
    with pytest.raises(InputError, match="damaged"):
        read_bank(tmp_path / "cut.limberbank")


def test_when_the_network_sees_nobody_the_error_says_how_to_use_a_bank(capsys, tmp_path):
    video = write_video(tmp_path / "empty.mp4", np.zeros((6, 240, 320, 3), np.uint8))
    assert main(["track", str(video), "--no-cache", "-o", str(tmp_path / "out.bvh")]) == 2
    assert "--no-detector --bank" in capsys.readouterr().err
