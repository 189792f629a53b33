import shutil

import numpy as np
import pytest
from clips import demo_pictures, write_video

from limber.addon.capture.detect.detection import detect_shots
from limber.addon.capture.detect.detector import Detector
from limber.addon.capture.detect.pace import Pace
from limber.addon.capture.media.footage import open_footage
from limber.addon.capture.store.journal import Journal
from limber.tracking_core.observations import Keypoints


def test_a_stopped_detection_is_taken_up_with_the_same_result(tmp_path, monkeypatch):
    footage, real, asked = open_footage(write_video(tmp_path / "a.mp4", demo_pictures(20))), Detector.detect, []
    monkeypatch.setattr(Detector, "detect", lambda *arguments: asked.append(arguments[1].index) or real(*arguments))

    def detect(cache, report=lambda fraction: None):
        asked.clear()
        return detect_shots(footage, footage.select(), pace=Pace(mask_every=2), cache=cache, report=report)[0].people[0]

    def stop(fraction):
        if fraction > 0.6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        detect(tmp_path / "cache", stop)
    resumed = detect(tmp_path / "cache")
    assert not {0, 2, 4, 6, 8} & set(asked)  # key frames
    assert max(asked) == 19
    assert len(list((tmp_path / "cache").iterdir())) == 1  # the result, and no journal
    whole = detect(None)
    np.testing.assert_array_equal(resumed.keypoints.pixels, whole.keypoints.pixels)
    np.testing.assert_array_equal(resumed.masks.values, whole.masks.values)


KEYPOINTS = Keypoints(np.arange(2.0), np.ones((2, 1, 2), "f4"), np.eye(2)[:, :1])


def test_a_journal_outlives_a_killed_run(tmp_path):
    running = Journal(tmp_path / "a" / "journal", Keypoints | None)
    running.add("nobody", None)
    running.add("someone", KEYPOINTS)
    left = Journal(shutil.copytree(tmp_path / "a", tmp_path / "b") / "journal", Keypoints | None)
    assert (left["nobody"], repr(left["someone"])) == (None, repr(KEYPOINTS))
    for journal in (running, left):
        journal.close(keep=False)
    assert not list(tmp_path.glob("*/*"))


def test_a_damaged_journal_only_costs_time(tmp_path):
    (tmp_path / "journal").write_bytes(b"not a database" * 100)
    journal = Journal(tmp_path / "journal", Keypoints | None)
    journal.add("someone", KEYPOINTS)
    assert "someone" not in journal
    journal.close(keep=False)
    assert not list(tmp_path.iterdir())
