import os
import signal
import time

import pytest
from clips import DEMO

from limber.addon.capture.job import Job
from limber.addon.capture.take_file import read_take_file
from limber.addon.capture.worker import Worker


def test_it_reports_progress_and_writes_the_take(tmp_path):
    worker, statuses = Worker(Job((str(DEMO),), end=0.5, preset="fast"), tmp_path / "дубль 1.limber"), []
    while not statuses or not statuses[-1].finished:
        statuses.append(worker.poll())
        time.sleep(0.01)
    fractions = [status.fraction for status in statuses]
    assert (statuses[-1].error, fractions[-1]) == (None, 1)
    assert fractions == sorted(fractions)
    assert "Finding people" in {status.stage for status in statuses}
    assert len(read_take_file(tmp_path / "дубль 1.limber").take.times) == 16


def test_its_error_comes_back(tmp_path):
    status = Worker(Job((str(tmp_path / "a.mp4"),)), tmp_path / "a.limber").wait()
    assert status.error == f"{tmp_path / 'a.mp4'}: no such file"


@pytest.mark.parametrize("how", ["cancelled", "killed", "orphaned"])
def test_stopping_it_leaves_nothing_behind(tmp_path, how):
    worker = Worker(Job((str(DEMO),)), tmp_path / "a.limber")
    while worker.poll().stage == "Starting":
        assert not worker.poll().finished
        time.sleep(0.01)
    if how == "cancelled":
        worker.cancel()
    elif how == "killed":
        os.kill(worker.process_id, signal.SIGTERM)
    else:
        worker._process.stdin.close()  # as when Blender crashes
    assert ("Cancelled" if how == "cancelled" else "was stopped") in worker.wait().error
    assert worker._process.poll() is not None
    assert not list(tmp_path.iterdir())
