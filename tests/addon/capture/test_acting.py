"""Hands and the face through the real networks, on a rendered take and on close-ups that are cut from it."""

import csv
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from clips import DEMO, write_video
from made_acting import finger_degrees, hand_points
from rendered import TAKES, videos

from limber.addon.capture.cli import main
from limber.addon.capture.detect.detector import Detector
from limber.addon.capture.files import shot_path
from limber.addon.capture.job import Job
from limber.addon.capture.live.following import Following
from limber.addon.capture.media.footage import open_footage
from limber.addon.capture.take_file import read_take_file
from limber.addon.capture.tasks.revision import Revision
from limber.tracking_core.body.face import CHANNELS
from limber.tracking_core.corrections import Correction, Feel
from limber.tracking_core.passes.acting.steering import guides
from limber.tracking_core.rotations import best_rotation, compose, to_matrix, to_vector

TRUTH, (TALK,) = dict(np.load(TAKES / "talk" / "truth.npz")), videos("talk")


def limber(*arguments):
    return main([str(argument) for argument in arguments])


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("talk")
    outputs = [part for suffix in ("limber", "bvh", "face.csv") for part in ("-o", folder / f"a.{suffix}")]
    assert limber("track", TALK, "--height", 1.8, "--cache", folder, *outputs) == 0
    return folder


def close_up(path, left, top, right, bottom, count=48):
    with av.open(TALK) as video:
        pictures = (
            frame.to_ndarray(format="rgb24") for _, frame in zip(range(count), video.decode(video=0), strict=False)
        )
        return write_video(path, (picture[top:bottom, left:right] for picture in pictures))


def moving_joints(bvh):
    lines = bvh.read_text().splitlines()
    names = [line.split()[1] for line in lines if line.split()[0] in ("ROOT", "JOINT")]
    ranges = np.ptp(np.loadtxt(lines[lines.index("MOTION") + 3 :]), axis=0).reshape(-1, 3).max(1)
    return {name for name, moved in zip([names[0], *names], ranges, strict=True) if moved > 0.01}


def test_fingers_palms_and_head_are_near_the_truth(talk):
    take = read_take_file(talk / "a.limber").take
    skeleton, states = take.rigged_at(take.performances[0], take.times)
    posed, names = skeleton.pose(states), [marker.name for marker in skeleton.anatomy.markers]
    to_truth = TRUTH["camera_rotations"][0, 0].T @ take.views[0].camera.rotations[0]
    for side, name in enumerate(("Left", "Right")):
        first = names.index(f"{name}HandThumb1")
        found, true = (
            posed.markers[:, [names.index(f"{name}Wrist"), *range(first, first + 20)]],
            TRUTH["hands"][:, side],
        )
        assert finger_degrees(found, true).mean() < 21  # MediaPipe has 26 on the benchmark, for palms too
        palms = (each[:, [5, 9, 17]] - each[:, :1] for each in (found @ to_truth.T, true))
        assert np.degrees(np.linalg.norm(to_vector(best_rotation(*palms)), axis=1)).mean() < 16
    misses = TRUTH["head"].swapaxes(1, 2) @ to_truth @ posed.rotations[:, skeleton.anatomy.bone_names.index("Head")]
    assert np.degrees(np.linalg.norm(to_vector(misses @ misses[48].T), axis=1)).mean() < 3.5


def test_the_face_table_follows_the_truth(talk):
    with (talk / "a.face.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert (len(rows), len(rows[0]), rows[31]["Timecode"], rows[0]["BlendShapeCount"]) == (
        96,
        63,
        "00:00:01:02.000",
        "61",
    )
    for name, true in zip(TRUTH["face_names"], TRUTH["face"].T, strict=True):
        found = np.array([float(row[name[0].upper() + name[1:]]) for row in rows])
        assert found[true < 0.02].mean() < 0.05, name
        assert true.max() < 0.5 or np.corrcoef(found, true)[0, 1] > 0.85, name
        assert found.max() > 0.95 or "Blink" not in name
    true_yaw = np.arctan2(TRUTH["head"][:, 0, 2], -TRUTH["head"][:, 1, 2])
    assert np.corrcoef([float(row["HeadYaw"]) for row in rows], true_yaw)[0, 1] > 0.9


def test_exports_and_the_overlay_have_the_fingers(talk):
    assert {"LeftHandThumb1", "RightHandPinky3", "Hips"} <= moving_joints(talk / "a.bvh")
    assert limber("export", talk / "a.limber", "--end", 0.1, "-o", talk / "b.csv", "--overlay", talk / "b.mp4") == 0
    assert "RightIndexCurl_deg" in (talk / "b.csv").read_text()
    with av.open(talk / "b.mp4") as video:
        red, green, blue = next(video.decode(video=0)).to_ndarray(format="rgb24")[100:250, 540:700].T.astype(int)
    assert ((green > red + 25) & (green > blue + 25)).sum() > 50  # the face's outlines
    assert shot_path(Path("a.face.csv"), 1).name == "a_shot2.face.csv"


def test_either_can_be_left_out_and_the_limbs_stay_as_they_are(talk, capsys):
    assert (
        limber("track", TALK, "--height", 1.8, "--cache", talk, "--no-hands", "--no-face", "-o", talk / "c.limber") == 0
    )
    whole, plain = (read_take_file(talk / name).take.performances[0] for name in ("a.limber", "c.limber"))
    assert plain.parts == (None, None, None)
    assert guides(plain.skeleton, plain.states)[:2, :, :3] == pytest.approx(
        guides(whole.skeleton, whole.states)[:2, :, :3]
    )
    assert limber("export", talk / "c.limber", "-o", talk / "c.face.csv") == 2
    assert limber("track", TALK, "--no-face", "-o", talk / "c.face.csv") == 2
    assert limber("track", TALK, "--flat", "--hands", "-o", talk / "c.csv") == 2
    assert [line.count("face") > 0 for line in capsys.readouterr().err.splitlines()] == [True, True, False]


def test_solve_again_keeps_them_and_the_palm_where_it_was_seen(talk):
    saved = read_take_file(talk / "a.limber")
    (before,) = saved.take.performances
    elbow = before.skeleton.pose(before.states).positions[20, before.skeleton.anatomy.bone_names.index("LeftForeArm")]
    pin = Correction("place", 20, 20, "LeftForeArm", tuple((elbow + np.array([0.06, 0, 0.04])).tolist()))
    (after,) = Revision("a", 0, (pin,), Feel()).applied_to(saved, lambda _: None).take.performances
    assert all(np.array_equal(a.states, b.states) for a, b in zip(before.parts, after.parts, strict=True))
    assert np.abs(after.states[20] - before.states[20]).max() > 0.1
    hands = [guides(each.skeleton, each.states)[0, 20] for each in (before, after)]
    assert np.linalg.norm(compose(hands[0][3:], -hands[1][3:])) < 0.05
    assert np.linalg.norm(hands[0][:3] - hands[1][:3]) < 0.05  # less than the elbow was moved


def test_a_stream_is_followed_with_no_look_ahead():
    footage = open_footage(TALK)
    with Detector() as detector:
        following = Following(Job(heights=(1.8,)), footage.info, detector)
        states = [following.advance(frame).moment.parts for frame in footage.frames(np.arange(48))]
    left, _, face = map(np.array, zip(*states, strict=True))
    assert finger_degrees(hand_points(0, left), TRUTH["hands"][:48, 0]).mean() < 20
    smile = TRUTH["face"][:48, list(TRUTH["face_names"]).index("mouthSmileLeft")]
    assert np.corrcoef(face[:, 6 + CHANNELS.index("mouthSmileLeft")], smile)[0, 1] > 0.85


def test_a_close_up_of_a_hand_moves_only_that_hand(tmp_path, capsys):
    clip = close_up(tmp_path / "hand.mp4", 800, 130, 1200, 560)
    assert limber("track", clip, "--no-cache", "-o", tmp_path / "a.bvh", "-o", tmp_path / "a.limber") == 0
    assert "shows no body, so the take has only the hands" in capsys.readouterr().err
    assert {name[:8] for name in moving_joints(tmp_path / "a.bvh")} == {"LeftHand"}
    left = read_take_file(tmp_path / "a.limber").take.performances[0].hands[0]
    assert finger_degrees(hand_points(0, left.states), TRUTH["hands"][:48, 0]).mean() < 18
    assert limber("track", clip, "--no-cache", "--no-hands", "-o", tmp_path / "b.bvh") == 2
    assert limber("export", tmp_path / "a.limber", "--smoothness", 2, "-o", tmp_path / "b.bvh") == 2


def test_a_close_up_of_a_face_moves_only_the_head(tmp_path):
    clip = close_up(tmp_path / "face.mp4", 490, 50, 750, 300)
    assert limber("track", clip, "--no-cache", "-o", tmp_path / "a.bvh", "-o", tmp_path / "a.limber") == 0
    assert moving_joints(tmp_path / "a.bvh") == {"Neck", "Head"}
    face = read_take_file(tmp_path / "a.limber").take.performances[0].face
    assert face.states[:, 6 + CHANNELS.index("eyeBlinkRight")].argmax() in range(31, 36)
    assert np.abs(to_matrix(face.states[:, 3:6]) - np.eye(3)).max() < 0.6
    assert limber("track", clip, "--no-cache", "--subject", 2, 245, "-o", tmp_path / "b.bvh") == 2


def test_parts_too_small_to_read_are_not_even_imported(tmp_path):
    script = "import sys; from limber.addon.capture.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    arguments = ["track", DEMO, "--end", "0.5", "--no-cache", "-o", tmp_path / "a.bvh"]
    modules = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True
    ).stdout
    assert "acting.sizes" in modules
    assert not any(name in modules for name in ("acting.reading", "passes.acting", "hand_network", "face_network"))
    assert "Thumb" not in (tmp_path / "a.bvh").read_text()
