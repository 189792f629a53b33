"""The example programs and commands of the first release's manual, word for word."""

import json
import shutil
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image
from rendered import TAKES, videos
from studio import COCO, camera_at, film

from limber.addon.capture.cli import main
from limber.addon.capture.formats.calibration import read_calibration

STORED = Path(__file__).parents[1] / "stored" / "version_1"
COMMANDS = (STORED / "manual_commands.txt").read_text().splitlines()


def run_program(name):
    names = {}
    exec((STORED / f"manual_{name}.txt").read_text("utf-8"), names)
    return names


def test_the_boat_is_followed():
    errors = run_program("library")["errors"]
    assert errors["Kalman"] == pytest.approx(8, abs=1)
    assert errors["MultipleHypotheses"] < 0.15


def test_a_take_file_gives_its_joints(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(STORED / "one_view.limber", "dance.limber")
    np.testing.assert_allclose(run_program("take")["joints"], np.load(STORED / "motion.npz")["one_view"][0], atol=1e-5)


def write_one_view(folder):
    """Half a second of a soldier, in colour, depth, mattes and alpha."""
    source = TAKES / "depth"
    for name in ("dance", "shot", "colour", "robot", "suit"):
        shutil.copy(source / "cam1.mp4", folder / f"{name}.mp4")
    shutil.copy(source / "calibration.toml", folder / "camera.toml")
    shutil.copytree(source / "cam1_depth", folder / "depth")
    (folder / "mattes").mkdir()
    with av.open(source / "cam1.mp4") as video, av.open(folder / "keyed.mov", "w") as keyed:
        stream = keyed.add_stream("qtrle", 30, width=640, height=400, pix_fmt="argb")
        for picture, path in zip(video.decode(video=0), sorted((folder / "depth").iterdir()), strict=True):
            depths, pixels = np.asarray(Image.open(path)), picture.to_ndarray(format="rgba")
            mask = (depths > 0) & (depths < 3500) & (depths < 0.97 * np.median(depths, axis=1, keepdims=True))
            mask |= (depths > 0) & (depths < 3500) & (np.arange(400) < 250)[:, None]
            Image.fromarray(mask).save(folder / "mattes" / path.name)
            pixels[..., 3] = 255 * mask
            keyed.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgba")))
        keyed.mux(stream.encode())
    truth, (camera,) = np.load(source / "truth.npz"), read_calibration(source / "calibration.toml").values()
    joints = camera.to_local(truth["joints"][0, :1], np.zeros(1, int))[0].tolist()
    (folder / "pose.json").write_text(json.dumps({"joints": dict(zip(truth["names"], joints, strict=True))}))
    shutil.copy(STORED / "one_view.limber", folder / "dance.limber")
    shutil.copy(STORED / "body.limberbank", folder / "robot.limberbank")


def write_several_views(folder):
    for video, name in zip(videos("dance", 3), ("left", "front", "right"), strict=True):
        shutil.copy(video, folder / f"{name}.mp4")
        shutil.copy(video, folder)
    shutil.copy(TAKES / "dance" / "calibration.toml", folder / "room.toml")
    for name, camera in read_calibration(folder / "room.toml").items():
        (folder / f"{name}_json").mkdir()
        seen = film(camera, 2.5)
        for frame, points in enumerate(np.dstack([seen.pixels, seen.confidence])[:, COCO]):
            people = [{"pose_keypoints_2d": points.ravel().tolist()}]
            (folder / f"{name}_json" / f"{frame}.json").write_text(json.dumps({"people": people}))
    seen = film(camera_at(0), 1)
    points = np.dstack([seen.pixels, seen.confidence])[:, COCO]
    entries = [{"image_id": f"{frame}.jpg", "keypoints": each.ravel().tolist()} for frame, each in enumerate(points)]
    (folder / "alphapose-results.json").write_text(json.dumps(entries))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    write_one_view(folder)
    write_several_views(folder)
    return folder


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_writes_what_it_names(command, project, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(project, tmp_path / "project"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(project.parent / "cache"))
    words = command.split()[1:]
    options = ("-o", "--overlay", "--save-calibration")
    outputs = [words[place + 1] for place, word in enumerate(words) if word in options] or ["limber_demo.bvh"]
    for name in outputs:
        Path(name).unlink(missing_ok=True)
    assert main(words) == 0
    assert min(Path(name).stat().st_size for name in outputs) > 500
