"""Each clip shows a square that moves a known step a frame, so a picture tells its own index and orientation."""

import os

import av
import numpy as np
import pytest
from clips import write_video
from PIL import ExifTags, Image, ImageOps

from limber.addon.capture.media.footage import open_footage
from limber.tracking_core.errors import InputError

COUNT = 24
IDENTITY = np.eye(3)[:2]


def pictures(count=COUNT, width=160, height=96):
    for index in range(count):
        picture = np.full((height, width, 3), 20, np.uint8)
        picture[16:32, 8 + 4 * (index % 32) : 24 + 4 * (index % 32)] = (250, 200, 120)
        yield picture


def square_at(picture):
    weight = np.clip(picture[..., :3].mean(-1) - 60, 0, None)
    rows, columns = np.indices(weight.shape)
    return np.array([(columns * weight).sum(), (rows * weight).sum()]) / weight.sum()


def check(footage, times, indices=None, shown=None):
    indices = np.arange(len(times)) if indices is None else indices
    frames = list(footage.frames(indices))
    np.testing.assert_allclose([frame.time for frame in frames], times, atol=1e-3)
    expected = [(15.5 + 4 * (index % 32), 23.5) for index in (indices if shown is None else shown)]
    np.testing.assert_allclose([square_at(frame.sample(IDENTITY, 160, 96)) for frame in frames], expected, atol=0.6)
    np.testing.assert_allclose(square_at(np.asarray(frames[0].image())), expected[0], atol=0.6)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("a.mp4", {"options": {"bf": "3"}}),
        ("a.mov", {"codec": "prores", "pixels": "yuv422p10le"}),
        ("a.mkv", {}),
        ("a.webm", {"codec": "libvpx-vp9", "options": {"deadline": "realtime"}}),
        ("a.avi", {"codec": "mjpeg", "pixels": "yuvj420p"}),
        ("a.avi", {"options": {"bf": "3"}}),
        ("a.avi", {"codec": "mpeg4", "options": {"bf": "2"}}),
        ("a.mts", {"options": {"bf": "3"}}),
        ("a.h264", {}),
        ("grey.mkv", {"codec": "ffv1", "pixels": "gray"}),
        ("interlaced.mp4", {"options": {"x264-params": "tff=1"}}),
        ("hdr.mov", {"codec": "libx265", "pixels": "yuv420p10le", "options": {
            "x265-params": "log-level=none:colorprim=bt2020:transfer=arib-std-b67:colormatrix=bt2020nc"}}),
        ("constant.mp4", {"options": {"x264-params": "colormatrix=bt2020c"}}),
        ("танец 踊り: 100%d.mp4", {}),
    ],
)  # fmt: skip
def test_containers_and_codecs(tmp_path, name, settings):
    footage = open_footage(write_video(tmp_path / name, pictures(), **settings))
    check(footage, np.arange(COUNT) / 30)
    assert (footage.info.fps, footage.info.frame_count, footage.warnings) == (30, COUNT, [])


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize("flips", [(False, False), (True, False), (False, True)])
def test_display_matrix(tmp_path, rotation, flips):
    axes = [axis for axis, flipped in zip((1, 0), flips, strict=True) if flipped]
    stored = (np.rot90(np.flip(picture, axes), -rotation // 90) for picture in pictures())
    footage = open_footage(write_video(tmp_path / "phone.mp4", stored, rotation=rotation, flips=flips))
    info = footage.info
    assert (info.width, info.height, info.mirrored) == (160, 96, any(flips))
    assert info.rotation == (rotation + 180 * flips[1]) % 360
    check(footage, np.arange(COUNT) / 30)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation(tmp_path, suffix, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    stored = [np.rot90(picture, orientation // 5) for picture in pictures(2)]
    for index, picture in enumerate(stored):
        Image.fromarray(picture).save(tmp_path / f"{index}.{suffix}", exif=exif, quality=95)
    footage = open_footage(tmp_path)
    shown = np.asarray(ImageOps.exif_transpose(Image.open(footage.files[0])))
    as_info_says = np.rot90(stored[0], footage.info.rotation // 90)[:, :: -1 if footage.info.mirrored else 1]
    for picture in (as_info_says, next(footage.frames(np.arange(1))).sample(IDENTITY, 160, 96)):
        np.testing.assert_allclose(square_at(picture), square_at(shown), atol=0.6)


@pytest.mark.parametrize("pixels", ["yuv420p", "yuv444p10le"])
def test_ycgco(tmp_path, pixels):
    red, green, blue = 250, 200, 120
    values = (red + 2 * green + blue) / 4, (2 * green - red - blue) / 4 + 128, (red - blue) / 2 + 128
    planes = np.tile(np.rint(values).astype(np.uint8)[:, None, None], (64, 64))
    with av.open(tmp_path / "a.mp4", "w") as container:
        options = {"x264-params": "colormatrix=YCgCo:fullrange=on", "crf": "5"}
        stream = container.add_stream("libx264", 30, options, width=64, height=64, pix_fmt=pixels)
        for _ in range(2):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv444p")))
        container.mux(stream.encode())
    frame = next(open_footage(tmp_path / "a.mp4").frames(np.arange(1)))
    for picture in (np.asarray(frame.image()), frame.sample(IDENTITY, 64, 64)):
        np.testing.assert_allclose(picture[32, 32], (red, green, blue), atol=5)


def test_wide_pixels(tmp_path):
    footage = open_footage(write_video(tmp_path / "a.mp4", (picture[:, ::2] for picture in pictures()), aspect=2))
    assert (footage.info.width, footage.info.pixel_aspect) == (160, 2)
    check(footage, np.arange(COUNT) / 30)


def test_odd_size(tmp_path):
    clip = write_video(tmp_path / "a.mkv", pictures(width=161, height=97), codec="ffv1")
    check(open_footage(clip), np.arange(COUNT) / 30)


def test_variable_rate(tmp_path):
    times = np.cumsum(np.random.default_rng(0).choice([1 / 30, 1 / 30, 1 / 20, 1 / 15], COUNT))
    check(open_footage(write_video(tmp_path / "a.mp4", pictures(), times=times)), times - times[0])


def test_edit_list_hides_the_first_frames(tmp_path):
    clip = write_video(tmp_path / "a.mp4", pictures(), times=(np.arange(COUNT) - 5) / 30)
    check(open_footage(clip), np.arange(COUNT - 5) / 30, shown=np.arange(5, COUNT))


@pytest.mark.parametrize(("fps", "stride"), [(10, 1), (24000 / 1001, 1), (30000 / 1001, 1), (50, 2), (240, 8)])
def test_fast_footage_is_thinned(tmp_path, fps, stride):
    footage = open_footage(write_video(tmp_path / "a.mkv", pictures(100), fps))
    assert footage.info.fps == pytest.approx(fps, rel=1e-5)
    check(footage, np.arange(0, 100, stride) / fps, footage.select())


@pytest.mark.parametrize("name", ["a.mp4", "a.mts", "a.avi"])
def test_range(tmp_path, name):
    footage = open_footage(write_video(tmp_path / name, pictures(200), options={"g": "25"}))
    check(footage, np.arange(150, 166) / 30, footage.select(5.0, 5.5))
    with pytest.raises(InputError, match="range"):
        footage.select(9.0)


def test_length_limit(tmp_path):
    footage = open_footage(write_video(tmp_path / "a.mkv", pictures(4), times=[0, 1, 2, 2000]))
    with pytest.raises(InputError, match="limit of 30 minutes"):
        footage.select()
    assert len(footage.select(end=10)) == 3


@pytest.mark.parametrize(("name", "muxer"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", {}), ("a.avi", {})])
def test_truncated_video_gives_what_it_has(tmp_path, name, muxer):
    clip = write_video(tmp_path / name, pictures(200), muxer=muxer, options={"g": "1"})
    os.truncate(clip, clip.stat().st_size // 2)
    footage = open_footage(clip)
    assert 60 < len(list(footage.frames(footage.select()))) < 130
    assert len(footage.warnings) == 1
    assert "cut short" in footage.warnings[0]


def test_image_sequence_with_unpadded_numbers_and_a_gap(tmp_path):
    shown = [index for index in range(12) if index != 4]
    for index, picture in enumerate(pictures(12)):
        if index in shown:
            Image.fromarray(picture).save(tmp_path / f"take2_{index + 1}.PNG")
    (tmp_path / "._take2_3.PNG").write_bytes(b"resource fork")
    Image.new("RGB", (64, 64)).save(tmp_path / "other1.png")
    for path in (tmp_path, tmp_path / "take2_7.PNG"):
        check(open_footage(path, 25), np.array(shown) / 25, shown=shown)


@pytest.mark.parametrize("scale", [0.5, 1, 3])
def test_a_turned_and_scaled_sample_lands_where_its_matrix_says(tmp_path, scale):
    frame = next(open_footage(write_video(tmp_path / "a.mp4", pictures())).frames(np.array([10])))
    turn = scale * np.array([[0.8, -0.6], [0.6, 0.8]])
    patch = frame.sample(np.column_stack([turn, (55.5, 23.5) - turn @ (30, 34)]), 64, 64)
    np.testing.assert_allclose(square_at(patch), (30, 34), atol=0.2)
    np.testing.assert_allclose(patch[34, 30], (250, 200, 120), atol=8)


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "no such file"), (b"", "empty"), (b"hello" * 999, "not a video")]
)
def test_unusable_file(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(InputError, match=f"a.mp4: .*{cause}"):
        open_footage(tmp_path / "a.mp4")


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_damage_gives_frames_or_a_clear_error(tmp_path, name):
    clean = np.fromfile(write_video(tmp_path / name, pictures()), np.uint8)
    rng, opened = np.random.default_rng(0), 0
    for _ in range(40):
        damaged = clean.copy()
        damaged[rng.integers(len(clean), size=12)] = rng.integers(256, size=12)
        damaged.tofile(tmp_path / name)
        try:
            footage = open_footage(tmp_path / name)
            times = [frame.time for frame in footage.frames(footage.select()) if frame.sample(IDENTITY, 8, 8).size]
        except InputError as error:
            assert name in str(error)
        else:
            assert np.all(np.diff(times) > 0)
            opened += 1
    assert opened > 10
