"""The command line on a full disk, when it is stopped, and past its limits."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import pytest
from clips import DEMO, write_video
from made_takes import made_take

from limber.addon.capture.cli import main
from limber.addon.capture.job import Job
from limber.addon.capture.media.footage import probe
from limber.addon.capture.take_file import TakeFile, write_take_file

posix_only = pytest.mark.skipif(os.name != "posix", reason="uses a resource limit or a signal")


@pytest.fixture(scope="module")
def take(tmp_path_factory):
    path = tmp_path_factory.mktemp("take") / "a.limber"
    write_take_file(path, TakeFile(made_take(1.5), (probe(DEMO),), Job((str(DEMO),))))
    return path


def export(take, *arguments, setup="pass"):
    script = f"import sys, resource, signal; {setup}; from limber.addon.capture.cli import main; sys.exit(main())"
    command = [sys.executable, "-B", "-c", script, "export", take, *arguments]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True)


@posix_only
@pytest.mark.parametrize(("option", "name"), [("-o", "a.bvh"), ("-o", "a.limber"), ("--overlay", "a.mp4")])
def test_a_full_disk_gets_one_line_and_keeps_the_old_file(take, tmp_path, option, name):
    assert main(["export", str(take), option, str(tmp_path / name)]) == 0
    old = (tmp_path / name).read_bytes()
    process = export(take, option, tmp_path / name, setup="resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))")
    (line,) = process.communicate(timeout=120)[1].splitlines()
    assert process.returncode == 2
    assert f"{name}: cannot be written" in line
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [(name, old)]


@posix_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_being_stopped_leaves_no_half_written_overlay(take, tmp_path, name):
    process = export(take, "--overlay", tmp_path / "a.mp4", setup="signal.signal(signal.SIGHUP, signal.SIG_DFL)")
    written = 0
    while process.poll() is None and not written:
        time.sleep(0.01)
        with suppress(FileNotFoundError):  # the empty file that tries the folder comes and goes
            written = sum(path.stat().st_size for path in tmp_path.iterdir())
    process.send_signal(getattr(signal, name))
    assert process.communicate(timeout=120)[1] == ""
    assert (process.returncode, list(tmp_path.iterdir())) == (130, [])


@pytest.mark.parametrize(
    ("shape", "copies", "cause"),
    [((64, 8200), 1, "from 64 to 8192"), ((48, 96), 1, "from 64 to 8192"), ((64, 96), 9, "from 1 to 8")],
)
def test_footage_past_a_limit_is_refused(tmp_path, capsys, shape, copies, cause):
    video = write_video(tmp_path / "a.mkv", np.zeros((3, *shape, 3), np.uint8), codec="ffv1")
    assert main(["track", *[str(video)] * copies, "--no-cache", "-o", str(tmp_path / "a.bvh")]) == 2
    assert cause in capsys.readouterr().err
