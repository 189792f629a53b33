import json
import os
from pathlib import Path

import av
import numpy as np
import pytest
from clips import DEMO, demo_pictures, write_video
from studio import COCO, HEIGHT, camera_at, film, states_at

from limber.addon.capture.cli import main
from limber.addon.capture.formats.calibration import read_calibration, write_calibration
from limber.addon.capture.take_file import read_take_file
from limber.tracking_core.body.anatomy import both_sides, marker_indices
from limber.tracking_core.body.skeleton import Skeleton

JOINTS = ("Shoulder", "Elbow", "Wrist", "Hip", "Knee", "Ankle")
CAMERAS = {"cam1": camera_at(0), "cam2": camera_at(80, 5, 1.9), "cam3": camera_at(-60, 4.5, 1.1)}
CAST = [{"seed": 1, "at": (-0.9, 0)}, {"seed": 2, "at": (0.9, 0.3)}]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("XDG_CACHE_HOME", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(tmp_path / "cache"))


def limber(*arguments):
    return main([str(argument) for argument in arguments])


def test_demo_follows_the_walker_and_spares_earlier_files(tmp_path):
    (tmp_path / "limber_demo.bvh").write_text("mine")
    assert limber("demo") == 0
    assert (tmp_path / "limber_demo.bvh").read_text() == "mine"
    hips = np.loadtxt((tmp_path / "limber_demo_2.bvh").read_text().split("Frame Time")[1].splitlines()[1:])[:, :3]
    assert len(hips) == 126
    assert 78 < hips[:, 1].min() < hips[:, 1].max() < 95
    assert 230 < np.linalg.norm(hips[-1] - hips[0]) < 380
    with av.open(tmp_path / "limber_demo_2.mp4") as overlay:
        pictures = [picture.to_ndarray(format="rgb24") for picture in overlay.decode(video=0)]
    assert len(pictures) == 126
    assert 500 < (np.abs(pictures[0] - next(demo_pictures()).astype(int)).max(-1) > 60).sum() < 20000


def bvh_frames(path):
    return np.loadtxt(Path(path).read_text().split("Frame Time")[1].splitlines()[1:])


def test_a_batch_goes_on_past_a_bad_file_and_its_take_gives_a_loop(tmp_path, capsys):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "bad.mp4").write_text("no video")
    assert limber("batch", "in", DEMO, "--height", 1.63, "--end", 2.8, "--at-origin", "--preset=fast", "-o", "out") == 2
    assert "bad.mp4" in capsys.readouterr().err
    hips = bvh_frames("out/walk.bvh")[:, :3]
    assert len(hips) == 85
    assert np.abs(hips[0, ::2]).max() < 0.1
    assert hips[-1, 2] > 150 > 3 * abs(hips[-1, 0])  # forwards

    assert limber("export", "out/walk.limber", "--start", 0.2, "--end", 2.8, "--loop", "--in-place", "-o", "a.bvh") == 0
    loop = bvh_frames("a.bvh")
    assert 25 < len(loop) < 75
    np.testing.assert_allclose(loop[-1], loop[0], atol=0.05)
    assert np.ptp(loop[:, 2]) < 15
    assert limber("export", "out/walk.limber", "--loop", "-o", "out/walk.limber") == 2
    assert limber("export", "out/walk.limber", "--start", 9, "-o", "a.bvh") == 2
    assert "walk.limber: there is no motion from 9" in capsys.readouterr().err


def test_a_range_of_the_flat_figure_is_saved_and_exported(tmp_path):
    assert limber("track", DEMO, "--flat", "--start", 1, "--end", 1.5, "--tracker", "kalman", "-o", "a.limber") == 0
    assert limber("export", "a.limber", "-o", "a.csv", "--overlay", "a.mp4", "--draw-modes") == 0
    np.testing.assert_allclose(read_take_file("a.limber").take.times, np.arange(30, 46) / 30)
    table = np.genfromtxt("a.csv", delimiter=",", names=True)
    assert len(table) == 16
    assert (table["LeftAnkleY_px"] - table["HeadY_px"] > 200).all()


def test_a_truncated_video_is_tracked_with_a_warning(tmp_path, capfd):
    clip = write_video(tmp_path / "cut.mp4", demo_pictures(30), muxer={"movflags": "faststart"}, options={"g": "1"})
    os.truncate(clip, clip.stat().st_size // 3)
    assert limber("track", clip, "--preset", "fast", "-o", "a.bvh") == 0
    assert "cut.mp4: cut short" in capfd.readouterr().err


def keypoint_files(starts, cast, cameras=CAMERAS):
    """AlphaPose's files for a studio's cameras, each started at its own time."""
    for (name, camera), start in zip(cameras.items(), starts, strict=False):
        people = [film(camera, 3, start, **person) for person in cast]
        entries = [
            {
                "image_id": f"{frame}.jpg",
                "keypoints": np.dstack([each.pixels, each.confidence])[frame, COCO].ravel().tolist(),
            }
            for frame in range(90)
            for each in people
        ]
        Path(f"{name}.json").write_text(json.dumps(entries))
        yield f"{name}.json"


def test_two_people_from_calibrated_cameras_that_start_apart(tmp_path):
    write_calibration(tmp_path / "c.toml", CAMERAS)
    files = keypoint_files((0, -0.41, 0.2), CAST[::-1])
    options = ["--calibration", "c.toml", "--people", "all", "--preset", "fast"]
    assert limber("track", "--keypoints", *files, *options, "-o", "a.bvh", "-o", "a.limber") == 0
    assert sorted(path.name for path in tmp_path.glob("*.bvh")) == ["a_1.bvh", "a_2.bvh"]
    take, markers = read_take_file("a.limber").take, marker_indices(*both_sides(*JOINTS))
    assert [view.start for view in take.views] == pytest.approx([0, -0.41, 0.2], abs=0.01)
    for performance, person in zip(take.performances, CAST, strict=True):
        true = Skeleton(HEIGHT).pose(states_at(take.times, **person)).markers[:, markers]
        assert (
            np.linalg.norm(performance.skeleton.pose(performance.states).markers[:, markers] - true, axis=-1).mean()
            < 0.06
        )


def test_cameras_found_from_the_performer_are_saved(tmp_path):
    options = ["--size", "1280x720", "--height", HEIGHT, "--preset", "fast", "--save-calibration", "c.toml"]
    assert limber("track", "--keypoints", *keypoint_files((0, 0.3), CAST[:1]), *options) == 0
    found = read_calibration(tmp_path / "c.toml")
    cosines = [each["cam1"].rotations[0, 2] @ each["cam2"].rotations[0, 2] for each in (found, CAMERAS)]
    assert np.degrees(np.ptp(np.arccos(cosines))) < 5


def test_a_saved_take_is_smoothed_further_on_export():
    assert limber("track", "--keypoints", *keypoint_files([0], CAST[:1]), "--smoothness", 0.2, "-o", "a.limber") == 0
    assert limber("export", "a.limber", "--smoothness", 8, "-o", "b.limber") == 0
    rough, smooth = (read_take_file(name).take.performances[0] for name in ("a.limber", "b.limber"))
    shakes = [np.abs(np.diff(each.skeleton.pose(each.states).markers, 2, axis=0)).mean() for each in (rough, smooth)]
    assert shakes[1] < 0.8 * shakes[0]


def test_a_calibration_that_does_not_fit_is_named(tmp_path, capfd):
    write_calibration(
        tmp_path / "c.toml", CAMERAS | {"cam2": CAMERAS["cam2"].stepped(np.array([0, 0.2, 0, 0, 0, 0, 0]))}
    )
    assert (
        limber("track", "--keypoints", *keypoint_files((0, 0), CAST[:1]), "--calibration", "c.toml", "-o", "a.bvh") == 2
    )
    assert "c.toml: does not fit" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.mp4 -o a.bvh", "missing.mp4: no such file"),
        ("blank.mp4 -o a.bvh", "blank.mp4: nobody was found"),
        ("blank.mp4 -o a.fbx", "a.fbx: unknown format"),
        ("blank.mp4 -o nowhere/a.bvh", "a.bvh: cannot be written"),
        ("blank.mp4 -o a.bvh --overlay ./blank.mp4", "is one of the inputs"),
        ("blank.mp4 -o a.bvh --matte other.mp4 --save-calibration blank.mp4", "must end with .toml"),
        ("blank.mp4 -o a.bvh --bank a.limberbank", "only without the detector"),
        ("blank.mp4 -o a.bvh --start-pose a.json", "only without the detector"),
        (f"{300 * 'x'}.mp4 -o a.bvh", "x.mp4: "),
        ("blank.mp4 -o a.bvh --height 172", "height in metres must be from"),
        ("blank.mp4 -o a.bvh --height nan", "height in metres must be from"),
        ("blank.mp4 -o a.bvh --people 9", "from 1 to 8"),
        ("blank.mp4 -o a.bvh --modes 0", "from 1 to 100"),
        ("blank.mp4 -o a.bvh --tracker best", "choose from"),
        ("blank.mp4", "nothing to write"),
        ("-o a.bvh", "nothing to track"),
    ],
)
def test_unusable_input_gets_one_line_and_writes_nothing(tmp_path, capfd, arguments, message):
    write_video(tmp_path / "blank.mp4", np.zeros((3, 96, 128, 3), np.uint8))
    assert limber("track", "--no-cache", *arguments.split()) == 2
    (line,) = capfd.readouterr().err.splitlines()
    assert message in line
    assert [path.name for path in tmp_path.iterdir()] == ["blank.mp4"]
