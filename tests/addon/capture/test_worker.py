import os
import signal
import time

import numpy as np
import pytest
from clips import DEMO

from limber.addon.capture.job import Job
from limber.addon.capture.take_file import read_take_file
from limber.addon.capture.tasks.revision import Revision
from limber.addon.capture.tasks.worker import Worker, describe_crash
from limber.tracking_core.body.anatomy import BONE_NAMES
from limber.tracking_core.corrections import Correction, Feel


def ended(worker):
    while not worker.poll().finished:
        time.sleep(0.01)
    return worker.poll()


def test_it_reports_progress_writes_the_take_and_revises_it(tmp_path):
    result = tmp_path / "дубль 1.limber"
    worker, statuses = Worker(Job((str(DEMO),), end=0.5, preset="fast"), result), []
    while not statuses or not statuses[-1].finished:
        statuses.append(worker.poll())
        time.sleep(0.01)
    fractions = [status.fraction for status in statuses]
    assert (statuses[-1].error, fractions[-1]) == (None, 1)
    assert fractions == sorted(fractions)
    assert "Finding people" in {status.stage for status in statuses}

    def wrist():
        (performance,) = read_take_file(result).take.performances
        assert len(performance.states) == 16
        return performance.skeleton.pose(performance.states).positions[8, BONE_NAMES.index("LeftHand")]

    target = wrist() + np.array([0, 0, 0.1])
    revision = Revision(str(result), 0, (Correction("place", 8, 8, "LeftHand", tuple(target)),), Feel())
    assert ended(Worker(revision, result)).error is None
    assert np.linalg.norm(wrist() - target) < 0.01


def test_its_error_comes_back(tmp_path):
    status = ended(Worker(Job((str(tmp_path / "a.mp4"),)), tmp_path / "a.limber"))
    assert status.error == f"{tmp_path / 'a.mp4'}: no such file"


@pytest.mark.parametrize("how", ["cancelled", "killed", "orphaned"])
def test_stopping_it_leaves_nothing_behind(tmp_path, how):
    (tmp_path / "cache").mkdir()
    worker = Worker(Job((str(DEMO),), cache=str(tmp_path / "cache")), tmp_path / "a.limber")
    while worker.poll().stage == "Starting":
        assert not worker.poll().finished
        time.sleep(0.01)
    for folder in (tmp_path, tmp_path / "cache"):  # as if it were in the middle of writing
        (folder / f".limber-partial-{worker.process_id}-a.limber").touch()
    if how == "cancelled":
        worker.cancel()
    elif how == "killed":
        os.kill(worker.process_id, signal.SIGTERM)
    else:
        worker._process.stdin.close()  # as when Blender crashes
    assert ("Cancelled" if how == "cancelled" else "was stopped") in ended(worker).error
    assert worker._process.poll() is not None
    journals = list(tmp_path.glob("cache/[!.]*.limbercache*"))  # kept on purpose, for the next run
    assert [path.name for path in tmp_path.rglob("*") if path not in journals] == ["cache"]


@pytest.mark.parametrize(
    ("code", "log", "advice"),
    [
        (0xC0000135, "", "Visual C++"),
        (1, "Traceback\nImportError: DLL load failed while importing _pywrap", "Visual C++"),
        (1, "Traceback\nMemoryError\n", "failed: MemoryError"),
    ],
)
def test_a_crash_is_explained(code, log, advice):
    assert advice in describe_crash(code, log)
