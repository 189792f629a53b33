"""An option is used, or it is refused."""

from pathlib import Path

import numpy as np
import pytest
from clips import write_video

from limber.addon.capture.cli import main
from limber.addon.capture.job import Job
from limber.addon.capture.stage.inputs import open_inputs
from limber.tracking_core.errors import InputError

STORED = Path(__file__).parents[2] / "stored" / "version_1"
BLANK = np.zeros((4, 72, 128, 3), np.uint8)
DEPTH = "--depth d --intrinsics 99 99 64 36"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video("a.mp4", BLANK)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (f"a.mp4 {DEPTH} --matte m", "a matte has no effect with depth"),
        (f"a.mp4 {DEPTH} --no-detector --bank b", "a bank has no effect with depth"),
        (f"{DEPTH} --no-detector --start-pose p", "a start pose has no effect with depth"),
        (f"a.mp4 {DEPTH} --registration", "--registration has no effect with depth"),
        (f"{DEPTH} --subject 1 2", "a subject has no effect without the detector"),
        ("a.mp4 --no-detector --subject 1 2", "a subject has no effect without the detector"),
        ("a.mp4 --subject 1", "X and Y"),
        ("a.mp4 --subject 1 2 3 4", "X and Y"),
        ("a.mp4 --subject nan 2", "subject's X in pixels"),
        ("a.mp4 --subject 1 90", "outside its 128x72 pictures"),
        ("a.mp4 --subject 1 2 0 --start 0.05", "outside the range"),
        ("a.mp4 --subject 1 2 5", "before the subject's 5 s"),
        ("a.mp4 --matte m --no-silhouettes", "a matte has no effect without silhouettes"),
        ("a.mp4 --matte m --flat", "a matte has no effect on the 2D figure"),
        ("a.mp4 --flat --no-detector --start-pose p --bank b", "a bank has no effect on the 2D figure"),
        ("a.mp4 --flat --smoothness 2", "--smoothness has no effect on the 2D figure"),
        ("a.mp4 --flat --moving-camera", "--moving-camera has no effect on the 2D figure"),
        ("a.mp4 --no-detector --no-silhouettes", "--no-silhouettes has no effect"),
        ("a.mp4 --keypoints k --silhouettes", "--silhouettes needs a matte"),
        ("--keypoints k --registration", "--registration needs a video"),
        ("a.mp4 --tracker kalman --modes 5", "--modes has no effect"),
        ("a.mp4 --depth-unit 1", "--depth-unit has no effect"),
        ("a.mp4 --size 640x480", "--size is used only for keypoints"),
        ("a.mp4 --fps 60", "--fps has no effect"),
        ("a.mp4 --draw-modes", "without --overlay"),
        ("a.mp4 --calibration a --calibration b", "--calibration can be given only once"),
        ("a.mp4 --calibration=", "name is empty"),
        ("a.mp4 ./a.mp4", "is given twice"),
        ("a.mp4 --intrinsics 1.2 1.2 0.5 0.5", "give them in pixels"),
    ],
)
def test_an_option_that_would_be_ignored_gets_one_line(capsys, arguments, message):
    assert main(["track", "--no-cache", "-o", "a.limber", *arguments.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


@pytest.mark.parametrize("option", ["--smoothness", "--foot-lock"])
def test_the_flat_figure_is_not_exported_with_another_feel(capsys, option):
    assert main(["export", str(STORED / "flat.limber"), option, "2", "-o", "a.csv"]) == 2
    assert f"{option} has no effect on the 2D figure" in capsys.readouterr().err


def test_a_range_of_a_second_video_that_is_too_long():
    write_video("long.mkv", BLANK, times=[0, 0.1, 0.2, 2000])
    with pytest.raises(InputError, match="no sound shows where the range falls in it; trim it"):
        open_inputs(Job(("a.mp4", "long.mkv"), end=2))[1].frames_between(0, 2, False)
    assert len(open_inputs(Job(("a.mp4", "long.mkv"), in_step=True))[1].frames_between(0, None, False)) == 3
