"""The order and the times of numbered files."""

from datetime import datetime, timedelta

import numpy as np
import pytest
from PIL import Image

from limber.addon.capture.media.footage import open_footage
from limber.addon.capture.media.sequences import numbered_files
from limber.tracking_core.errors import InputError

FRAMES = [frame for frame in range(60) if frame != 20]
SUFFIXES = (".jpg", ".jpeg", ".png")


def clock(seconds, form):
    return (datetime(2024, 1, 5, 12, 59, 59) + timedelta(seconds=seconds)).strftime(form)


def touch(folder, names):
    for name in names:
        (folder / name).touch()
    return list(names)


@pytest.mark.parametrize(
    "name",
    [
        lambda n, t: f"{1700000000000 + int(1e3 * t)}.jpg",
        lambda n, t: f"cam2_{1700000000 * 10**9 + int(1e9 * t)}.jpg",
        lambda n, t: f"{133500000000000000 + int(1e7 * t)}.jpg",
        lambda n, t: f"{int(1e3 * t)}ms.jpg",
        lambda n, t: f"{n:04}_{int(1e6 * t)}.jpg",
        lambda n, t: f"img_{12 + t:.3f}.jpg",
        lambda n, t: f"img_{12 + t}.jpg",
        lambda n, t: f"{1305031102.175 + t:.6f}.png",
        lambda n, t: f"{1700000000 + n // 25}_{n % 25 * 40_000_000:09}.png",
        lambda n, t: clock(t, "%Y-%m-%d_%H-%M-%S.%f")[:-3] + ".jpg",
        lambda n, t: clock(t, "IMG_%Y%m%d%H%M%S%f")[:-3] + ".jpg",
        lambda n, t: clock(t, "%H_%M_%S_%f.jpg"),
    ],
)
def test_names_that_tell_the_time(tmp_path, name):
    names = touch(tmp_path, [name(frame, frame / 25) for frame in FRAMES])
    for path in (tmp_path, tmp_path / names[7]):
        found = numbered_files(path, SUFFIXES, 30)
        assert ([file.name for file in found.files], found.warnings) == (names, [])
        np.testing.assert_allclose(found.numbering.times(30), np.array(FRAMES) / 25, atol=1.1e-3)


@pytest.mark.parametrize(
    "name",
    [
        lambda n: f"{n}.{'jpg' if n % 3 else 'JPEG'}",
        lambda n: f"cam01.{n:04}.png",
        lambda n: f"cam1.{n}.png",
        lambda n: f"frame{n}_cam2_1080p.png",
        lambda n: f"IMG_{4411 + 2 * n}_{n:06}.png",
        lambda n: f"20240105_123045_{n:03}.jpg",
        lambda n: f"2024-01-05 12.30.45_{n + 990:04}.jpg",
        lambda n: f"01_00_{n // 24:02}_{n % 24:02}.jpg",
        lambda n: f"Photo ({n + 1}).jpg",
    ],
)
def test_names_that_count_frames(tmp_path, name):
    names = touch(tmp_path, [name(frame) for frame in FRAMES])
    found = numbered_files(tmp_path, SUFFIXES, 24)
    assert ([file.name for file in found.files], found.warnings, found.numbering.tick) == (names, [], None)
    np.testing.assert_allclose(found.numbering.times(24), np.array(FRAMES) / 24)


@pytest.mark.parametrize(("step", "fps"), [(2, 30), (10, 30), (20, 600)])
def test_every_nth_frame_still_counts(tmp_path, step, fps):
    touch(tmp_path, [f"{frame * step:05}.png" for frame in FRAMES])
    assert numbered_files(tmp_path, SUFFIXES, fps).numbering.times(fps)[1] == step / fps


@pytest.mark.parametrize("form", ["cam{0}_{1:03}.png", "{1}_{0}.png", "shot{0}.{1:04}.png", "{2}{1}.png", "{1}.{2}"])
def test_a_folder_of_two_sequences_is_refused_and_a_file_picks_one(tmp_path, form):
    first, second = (touch(tmp_path, [form.format(k, n, ("jpg", "png")[k]) for n in FRAMES]) for k in (0, 1))
    with pytest.raises(InputError, match="not of one sequence"):
        numbered_files(tmp_path, SUFFIXES, 30)
    for names in (first, second):
        assert [file.name for file in numbered_files(tmp_path / names[3], SUFFIXES, 30).files] == names


def test_what_is_left_out_is_named(tmp_path):
    touch(tmp_path, [*(f"a{frame}.jpg" for frame in FRAMES), "a7 copy.jpg"])
    (warning,) = numbered_files(tmp_path, SUFFIXES, 30).warnings
    assert "left out a7 copy.jpg" in warning


def test_footage_takes_its_rate_from_the_stamps(tmp_path):
    for frame in FRAMES:
        Image.new("RGB", (64, 64)).save(tmp_path / f"{1700000000000 + frame * 1000 // 60}.jpg")
    info = open_footage(tmp_path).info
    assert (info.fps, info.duration) == pytest.approx((60, 1), rel=0.01)
    assert open_footage(info.path, info.fps).info == info


def test_any_names_give_rising_times_or_a_clear_error(tmp_path):
    rng, outcomes = np.random.default_rng(0), set()
    for attempt in range(200):
        (folder := tmp_path / str(attempt)).mkdir()
        marks, sizes = rng.choice(["", ".", "_", "-", "a"], 4), rng.choice([1, 2, 60, 1000, 10**13, 10**18], 4)
        form = "".join(f"{mark}{{:0{rng.integers(1, 4)}}}" for mark in marks[: rng.integers(1, 5)])
        touch(folder, [f"x{form.format(*rng.integers(sizes))}{rng.choice(SUFFIXES)}" for _ in range(8)])
        try:
            outcomes.add(bool((np.diff(numbered_files(folder, SUFFIXES, 30).numbering.times(30)) >= 0).all()))
        except InputError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}
