"""The focal length that a file states is where the search for the lens starts."""

import struct

import numpy as np
import pytest
from clips import write_video
from PIL import ExifTags, Image

from limber.addon.capture.job import Job
from limber.addon.capture.media.metadata import video_focal_length
from limber.addon.capture.stage.inputs import open_inputs
from limber.tracking_core.cameras.camera import Camera

KEY = "com.apple.quicktime.camera.focal_length.35mm_equivalent"
BLANK = np.zeros((3, 144, 256, 3), np.uint8)


def atom(kind, *content):
    return struct.pack(">I4s", 8 + sum(map(len, content)), kind) + b"".join(content)


def iphone(path, form, value):
    """A video with keys of its track's own, as an iPhone writes them."""
    content = write_video(path, BLANK).read_bytes()
    names = [atom(b"mdta", name.encode()) for name in ("com.apple.quicktime.camera.lens_model", KEY)]
    values = [atom(b"data", struct.pack(">II", *head), text) for *head, text in ((1, 0, b"6.86mm"), (form, 0, value))]
    listed = (atom(struct.pack(">I", number), each) for number, each in enumerate(values, 1))
    keys = atom(b"keys", struct.pack(">II", 0, 2), *names)
    meta = atom(b"meta", atom(b"hdlr", bytes(8), b"mdta", bytes(14)), keys, atom(b"ilst", *listed))
    movie, track = (content.rindex(kind) - 4 for kind in (b"moov", b"trak"))
    end = track + int.from_bytes(content[track : track + 4])
    grown = atom(b"trak", content[track + 8 : end], meta)
    path.write_bytes(content[:movie] + atom(b"moov", content[movie + 8 : track], grown, content[end:]))
    return path


def focal(path):
    (given,) = open_inputs(Job((str(path),)))
    assert not given.known_lens
    return given.camera.focal[0]


@pytest.mark.parametrize(("form", "value"), [(1, b"72"), (1, b"72.00mm"), (21, (72).to_bytes(4))])
def test_an_iphone_s_video(tmp_path, form, value):
    assert focal(iphone(tmp_path / "a.mov", form, value)) == pytest.approx(512)


@pytest.mark.parametrize("name", ["a.mov", "a.mp4"])
def test_a_video_whose_keys_ffmpeg_has_copied(tmp_path, name):
    clip = write_video(tmp_path / name, BLANK, muxer={"movflags": "use_metadata_tags"}, metadata={KEY: "18"})
    assert focal(clip) == pytest.approx(128)


@pytest.mark.parametrize(("stated", "expected"), [(52, 52 / 43.267 * 200), (0, Camera.usual((120, 160)).focal[0])])
def test_upright_photographs(tmp_path, stated, expected):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = stated
    for index in range(3):
        Image.new("RGB", (120, 160)).save(tmp_path / f"{index}.jpg", exif=exif)
    assert focal(tmp_path) == pytest.approx(expected, rel=1e-4)


def test_damaged_keys_give_a_possible_lens_or_none(tmp_path):
    clean = np.fromfile(iphone(tmp_path / "a.mov", 1, b"26"), np.uint8)
    rng, found = np.random.default_rng(0), set()
    for _ in range(500):
        damaged = clean.copy()
        damaged[-rng.integers(1, 300, size=3)] = rng.choice([0, 1, 8, 57, 255], 3)
        damaged.tofile(tmp_path / "a.mov")
        found.add(video_focal_length(tmp_path / "a.mov"))
    assert {None, 26} <= found <= {None, 26, 29, 96, 99}
