"""Live capture through the real networks. Videos stand in for a camera, and no test depends on how fast they run."""

import os
import signal
import subprocess
import sys
import threading
import time
from itertools import chain

import av
import numpy as np
import pytest
from clips import DEMO, demo_pictures, write_video
from PIL import Image
from rendered import TAKES, videos, world_error

from limber.addon.capture.cli import main
from limber.addon.capture.detect.detector import Detector
from limber.addon.capture.job import Job
from limber.addon.capture.live.board import SHOWN, Board
from limber.addon.capture.live.following import Following
from limber.addon.capture.live.kept import Kept
from limber.addon.capture.live.origins import Playback
from limber.addon.capture.live.recorder import Recorder, next_recording
from limber.addon.capture.live.stream import Stream
from limber.addon.capture.media.footage import open_footage
from limber.addon.capture.media.sound import read_sound
from limber.addon.capture.pipeline import run
from limber.addon.capture.take_file import read_take_file
from limber.tracking_core.body.anatomy import angle_indices, marker_indices
from limber.tracking_core.errors import InputError
from limber.tracking_core.passes.live.performer import as_shown
from limber.tracking_core.take import Take

(DANCE,), HEIGHT = videos("dance"), float(np.load(TAKES / "dance" / "truth.npz")["heights"][0])


def limber(*arguments):
    return main([str(argument) for argument in arguments])


def frames_of(path, count=None):
    footage = open_footage(path)
    return list(footage.frames(np.arange(len(footage.times))[:count]))


def followed(frames, **settings):
    with Detector() as detector:
        following = Following(Job(**settings), frames[0].info, detector)
        return [following.advance(frame) for frame in frames]


def markers_of(steps):
    return np.array([step.moment.skeleton.pose(step.moment.state[None]).markers[0] for step in steps])


@pytest.fixture(scope="module")
def dance():
    return followed(frames_of(DANCE), heights=(HEIGHT,))


def test_what_is_shown_is_near_the_truth_and_on_the_floor(dance):
    times = np.array([step.frame.time for step in dance])
    take = Take(times, (), (as_shown([step.moment for step in dance], times),))
    assert world_error("dance", take, aligned=True) < 0.08
    assert abs(np.median(markers_of(dance)[..., 2].min(1))) < 0.03


def test_no_later_frame_changes_a_pose(dance):
    frames = frames_of(DANCE, 40)
    other_future = [frame.mirrored() for frame in frames[25:]]
    states = [step.moment.state for step in followed([*frames[:25], *other_future], heights=(HEIGHT,))]
    assert np.array_equal(states[:25], [step.moment.state for step in dance[:25]])
    assert not np.allclose(states[26], dance[26].moment.state, atol=0.01)


def test_a_dropped_frame_shows_the_pose_before_it(dance):
    times = np.arange(6) / 30
    shown = as_shown([dance[row].moment for row in (0, 1, 4)], times)
    assert np.array_equal(shown.states, [dance[row].moment.state for row in (0, 1, 1, 1, 4, 4)])


def test_a_mirrored_view_gives_the_mirrored_pose(dance):
    mirrored = followed([frame.mirrored() for frame in frames_of(DANCE, 30)], heights=(HEIGHT,))
    left, right, *hips = marker_indices("LeftWrist", "RightWrist", "LeftHip", "RightHip")
    plain, flipped = (each - each[:, hips].mean(1, keepdims=True) for each in map(markers_of, (dance[:30], mirrored)))
    assert np.linalg.norm(plain[:, left] - flipped[:, right] * [-1, 1, 1], axis=1).mean() < 0.08


def test_a_lost_performer_is_held_and_found_again(tmp_path):
    pictures = list(demo_pictures(60))
    gap = write_video(tmp_path / "gap.mp4", chain(pictures[:10], [0 * pictures[0]] * 40, pictures[50:]))
    steps = followed(frames_of(gap))
    assert [steps[row].moment.seen[0] for row in (9, 30, 59)] == [True, False, True]
    assert np.array_equal(steps[30].moment.state, steps[49].moment.state)
    assert np.linalg.norm(markers_of(steps[-1:]) - markers_of(followed(frames_of(DEMO, 60))[-1:]), axis=-1).mean() < 0.2


def test_at_a_desk_the_trunk_is_upright_and_the_unseen_legs_keep_quiet():
    steps = followed(frames_of(videos("talk")[0], 48), hands=False, face=False)
    markers, (neck, hip) = markers_of(steps), marker_indices("Neck", "Back")
    trunk = markers[:, neck] - markers[:, hip]
    assert (trunk[:, 2] / np.linalg.norm(trunk, axis=1)).min() > 0.9
    knees = np.array([step.moment.state[angle_indices("LeftKneeBend", "RightKneeBend")] for step in steps])
    assert np.abs(np.diff(knees[15:], axis=0)).mean() < np.radians(1)


def test_a_recording_s_detections_give_a_take_as_good_as_tracking_it(dance):
    footage = open_footage(DANCE)
    whole, patchy = Kept(footage.info, 0), Kept(footage.info, 0)
    for step in dance:
        whole.add(step)
    for step in dance[::5]:
        patchy.add(step)
    assert patchy.observed(footage, None) is None
    job, stages = Job((str(DANCE),), (HEIGHT,)), set()
    (reused,), (fresh,) = run(job, lambda status: stages.add(status.stage), whole.observed(footage, None)), run(job)
    assert "Finding people" not in stages
    assert world_error("dance", reused.take, True) < world_error("dance", fresh.take, True) + 0.008


class Burst:
    """An origin whose frames come all at once."""

    name, is_timed = "clock", True

    def __init__(self, frames, error=None):
        self._frames, self._error, self.done = frames, error, threading.Event()

    def frames(self):
        yield from self._frames
        self.done.set()
        if self._error:
            raise self._error


def test_late_frames_are_dropped_but_recorded_and_an_unplugged_camera_leaves_the_recording(tmp_path):
    origin = Burst(frames_of(DANCE, 20), InputError("unplugged"))
    with Stream(origin, mirror=False) as stream:
        recorder, frames = Recorder(tmp_path / "a.mp4", stream, iter(())), stream.frames()
        taken = [next(frames)[0].index, next(frames)[0].index]
        assert origin.done.wait(10)
        with pytest.raises(InputError, match="unplugged"):
            for frame, _ in frames:
                taken.append(frame.index)
        recorder.close()
    assert (taken[0], taken[-1]) == (0, 19)
    assert len(taken) <= 3
    assert np.allclose(open_footage(tmp_path / "a.mp4").times, np.arange(20) / 30, atol=1e-3)


@pytest.mark.parametrize(("rotation", "mirror"), [(0, True), (90, False), (90, True), (270, True)])
def test_a_recording_shows_what_was_tracked(tmp_path, rotation, mirror):
    source = write_video(tmp_path / "in.mp4", [each[::4, ::4] for each in demo_pictures(4)], rotation=rotation)
    with Stream(Playback(source), mirror) as stream:
        recorder = Recorder(tmp_path / "a.mp4", stream, iter(()))
        first, *_ = [frame for frame, _ in stream.frames()]
        recorder.close()
    recorded = frames_of(tmp_path / "a.mp4")[0]
    assert np.abs(np.asarray(recorded.image(), int) - np.asarray(first.image())).mean() < 3


def test_a_recording_has_the_sound_in_step(tmp_path):
    noise = np.repeat(np.random.default_rng(0).normal(0, 0.1, 6000), 16).astype("f4")
    with av.open(str(tmp_path / "in.mp4"), "w") as container:
        video, audio = container.add_stream("mpeg4", 30, width=64, height=64), container.add_stream("aac", 48000)
        block = av.AudioFrame.from_ndarray(noise[None], "flt", "mono")
        block.sample_rate, block.pts = 48000, 0
        for _ in range(60):
            container.mux(video.encode(av.VideoFrame.from_ndarray(np.zeros((64, 64, 3), "u1"))))
        container.mux([*video.encode(), *audio.encode(block), *audio.encode()])
    origin = Playback(tmp_path / "in.mp4")
    with Stream(origin, mirror=False) as stream:
        recorder = Recorder(tmp_path / "a.mp4", stream, origin.sound())
        list(stream.frames())
        recorder.close()
    given, kept = (read_sound(open_footage(tmp_path / name)) for name in ("in.mp4", "a.mp4"))
    assert given.offset_of(kept) == pytest.approx(0, abs=0.1)


def test_recordings_are_numbered_after_all_that_are_there(tmp_path):
    first = next_recording(tmp_path / "new")
    (tmp_path / "new" / "take_007 best.limber").touch()
    assert (first.name, next_recording(tmp_path / "new").name) == ("take_001.mp4", "take_008.mp4")


def test_the_board_gives_each_record_once_and_only_the_last(tmp_path):
    reader, writer, shown = Board(tmp_path / "board"), Board(tmp_path / "board"), np.zeros((), SHOWN)
    assert reader.news() is None
    for shown["height"] in (1, 2):
        writer.write(shown)
    assert (reader.news()["height"], reader.news()) == (2, None)


def test_the_command_writes_what_was_shown_the_recording_and_its_take(tmp_path):
    shown, recording, solved = (tmp_path / name for name in ("shown.limber", "a.mp4", "solved.limber"))
    options = ["--height", HEIGHT, "-o", shown, "-o", tmp_path / "a.bvh", "--record", recording, "--solved", solved]
    assert limber("live", DANCE, *options) == 0
    assert world_error("dance", read_take_file(solved).take, aligned=True) < 0.06
    assert read_take_file(shown).take.views[0].source == str(recording)
    assert (tmp_path / "a.bvh").read_text().startswith("HIERARCHY")


def test_a_photograph_gives_a_pose(tmp_path):
    with av.open(DANCE) as video:
        next(video.decode(video=0)).to_image().save(tmp_path / "a.jpg")
    assert limber("live", tmp_path / "a.jpg", "--height", HEIGHT, "-o", tmp_path / "a.limber") == 0
    (posed,) = read_take_file(tmp_path / "a.limber").take.performances
    truth = np.load(TAKES / "dance" / "truth.npz")
    true = truth["joints"][0, 0, [list(truth["names"]).index(name) for name in ("LeftHand", "RightHand", "Head")]]
    found = posed.skeleton.pose(posed.states[-1:]).markers[0, marker_indices("LeftWrist", "RightWrist", "Head")]
    assert found[:, 2] == pytest.approx(true[:, 2], abs=0.1)


@pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_recording_outlasts_any_end(tmp_path, stop):
    source = write_video(tmp_path / "long.mp4", [each[::2, ::2] for each in demo_pictures(60)] * 10)
    recording = tmp_path / "a.mp4"
    command = [sys.executable, "-m", "limber.addon.capture", "live", source, "--record", recording]
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        while process.poll() is None and not (recording.exists() and recording.read_bytes().count(b"mdat") > 3):
            time.sleep(0.1)
        process.send_signal(getattr(signal, stop))
    assert (process.returncode == 0) == (stop == "SIGINT")
    assert 10 < len(frames_of(recording)) < 600


def test_faulty_input_is_refused_in_one_line(tmp_path, capsys):
    (tmp_path / "old.mp4").write_text("mine")
    Image.new("RGB", (200, 200)).save(tmp_path / "empty.png")
    for arguments, cause in (
        ([tmp_path / "missing.mp4"], "no such file or camera"),
        ([DANCE, "--record", tmp_path / "old.mp4"], "never replaces"),
        ([DANCE, "--record", tmp_path / "a.avi"], "must end with .mp4"),
        ([DANCE, "--solved", tmp_path / "a.bvh"], "give --record"),
        ([tmp_path / "empty.png", "--record", tmp_path / "a.mp4"], "cannot be recorded"),
        ([tmp_path / "empty.png", "-o", tmp_path / "a.bvh"], "nobody was found"),
        *[([os.devnull], "the camera cannot be opened")] * (sys.platform == "linux"),
    ):
        assert limber("live", *arguments) == 2
        (line,) = capsys.readouterr().err.splitlines()
        assert cause in line
    assert (tmp_path / "old.mp4").read_text() == "mine"
