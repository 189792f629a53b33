"""What the command line writes over, and what it says of files from other runs."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
import pytest
from clips import write_video
from made_takes import made_take

from limber.addon.capture.cli import main
from limber.addon.capture.formats.calibration import read_calibration
from limber.addon.capture.formats.exports import export
from limber.addon.capture.job import Job
from limber.addon.capture.media.footage import probe
from limber.addon.capture.outputs import Output
from limber.addon.capture.take_file import TakeFile, write_take_file

BLANK = np.zeros((4, 72, 128, 3), np.uint8)


@pytest.fixture(autouse=True)
def take(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("cam1.mp4", "cam2.mp4"):
        write_video(name, BLANK)
    take = TakeFile(made_take(0.1), (probe("cam2.mp4"),), Job(("cam2.mp4",)))
    write_take_file("take.limber", take)
    return take


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    "command",
    [
        "track --overlay cam1.mp4 cam2.mp4 -o t.bvh",
        "export take.limber --overlay cam1.mp4",
        "export take.limber --overlay cam2.mp4",
        "export take.limber --save-calibration board.toml",
        "track --keypoints a_1.csv --people 2 -o a.csv",
    ],
)
def test_the_user_s_files_are_never_replaced(capsys, command):
    Path("board.toml").write_text("[cam_1]\nname = 'a'\n[metadata]\n")
    Path("a_1.csv").write_text("scorer")
    before = files()
    assert main(command.split()) == 2
    assert "give the output another name" in capsys.readouterr().err
    assert files() == before


@pytest.mark.parametrize("name", ["a.mp4", "a.mov", "a.mkv"])
def test_an_overlay_is_replaced_but_not_an_edit_of_one(name):
    command = ["export", "take.limber", "--overlay", name, "--save-calibration", "a.toml"]
    assert (main(command), main(command)) == (0, 0)
    with av.open(name) as overlay:
        tags = dict(overlay.metadata)
    write_video(name, BLANK, metadata=tags)
    assert main(command) == 2


def test_no_overlay_is_drawn_on_footage_that_has_changed(capsys):
    write_video("cam2.mp4", BLANK[:3])
    assert main(["export", "take.limber", "-o", "a.bvh", "--overlay", "a.mp4"]) == 2
    assert "cam2.mp4: is not as it was" in capsys.readouterr().err


def test_files_of_people_and_shots_that_this_run_lacks_are_named_and_kept(take, capsys):
    write_take_file("take.limber", replace(take, job=replace(take.job, people=2)))
    for name in ("a_1.bvh", "a_2.bvh", "a_shot2_1.bvh", "a_2.trc", "a_final.bvh"):
        Path(name).write_text("old")
    assert main(["export", "take.limber", "-o", "a.bvh"]) == 0
    warned = [line.split(": ")[2] for line in capsys.readouterr().err.splitlines() if "not from this run" in line]
    assert warned == ["a_2.bvh", "a_shot2_1.bvh"]
    assert Path("a_2.bvh").read_text() == "old" != Path("a_1.bvh").read_text()


@pytest.mark.parametrize("suffix", [".bvh", ".trc", ".csv", ".limber"])
def test_a_later_shot_replaces_only_what_limber_wrote(take, suffix):
    export(f"a_shot2{suffix}", take)
    Path(f"a_shot3{suffix}").write_text("mine")
    output = Output.of_motion(Path(f"a{suffix}"), take.job)
    assert [output.claim(shot).stem for shot in range(3)] == ["a", "a_shot2", "a_shot3 (2)"]


@pytest.mark.skipif(sys.platform == "darwin", reason="it locks no files")
def test_an_output_that_is_in_use_fails_before_tracking(capsys):
    """Windows locks a file that is open. Linux locks only a program that is running."""

    if os.name == "nt":
        holder = Path("a.bvh").open("w")  # noqa: SIM115
    else:
        holder = subprocess.Popen([shutil.copy(shutil.which("cat"), "./a.bvh")], stdin=subprocess.PIPE)
    with holder:
        assert main(["track", "cam1.mp4", "--no-cache", "-o", "a.bvh"]) == 2
    assert "a.bvh: cannot be written" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform != "linux", reason="other systems' names are always Unicode")
def test_a_name_in_latin_1(take):
    name = os.fsdecode("café.mp4".encode("latin-1"))
    shutil.copy("cam1.mp4", name)
    write_take_file("take.limber", replace(take, footage=(probe(name),)))
    assert main(["export", "take.limber", "--save-calibration", "a.toml", "--overlay", f"new {name}"]) == 0
    assert list(read_calibration(Path("a.toml"))) == ["caf_"]
