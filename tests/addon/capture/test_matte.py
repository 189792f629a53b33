from dataclasses import replace

import av
import numpy as np
import pytest
from clips import demo_pictures, write_video
from PIL import Image
from puppet import SKELETON, render

from limber.addon.capture.job import Job
from limber.addon.capture.media.footage import open_footage
from limber.addon.capture.media.matte import Matte, outline_about
from limber.addon.capture.pipeline import run
from limber.tracking_core.body.flesh import PARTS
from limber.tracking_core.errors import InputError

ROWS, COLUMNS = np.mgrid[:96, :128]
MASKS = [np.hypot(COLUMNS - 40 - 5 * frame, ROWS - 50) < 20 for frame in range(6)]
NOISE = np.random.default_rng(0).integers(0, 256, (96, 128, 3), np.uint8)


def sequence(convert):
    def write(folder):
        for frame, mask in enumerate(MASKS, 1):
            convert(mask).save(folder / f"matte_{frame:03}.png")
        return folder

    return write


def with_alpha(name, codec, pixels):
    def write(folder):
        with av.open(str(folder / name), "w") as container:
            stream = container.add_stream(codec, 30, width=128, height=96, pix_fmt=pixels, bit_rate=4_000_000)
            stream.options = {"auto-alt-ref": "0"} if "vpx" in codec else {}
            for mask in MASKS:
                picture = av.VideoFrame.from_ndarray(np.dstack([NOISE, mask * np.uint8(255)]), "rgba")
                container.mux(stream.encode(picture))
            container.mux(stream.encode())
        return folder / name

    return write


KINDS = {
    "one bit": sequence(Image.fromarray),
    "labels": sequence(lambda mask: Image.fromarray(mask.astype(np.uint8))),
    "sixteen bits": sequence(lambda mask: Image.fromarray(mask * np.uint16(65535))),
    "inverted": sequence(lambda mask: Image.fromarray(~mask).convert("RGBA")),
    "twice the size": sequence(lambda mask: Image.fromarray(mask).resize((256, 192))),
    "alpha": sequence(lambda mask: Image.fromarray(np.dstack([NOISE, mask * np.uint8(255)]))),
    "video": lambda folder: write_video(folder / "m.mp4", [np.dstack([m * np.uint8(255)] * 3) for m in MASKS]),
    "mirrored video": lambda folder: write_video(
        folder / "m.mp4", [np.dstack([m[:, ::-1] * np.uint8(255)] * 3) for m in MASKS], flips=(True, False)
    ),
    "video with alpha": with_alpha("keyed.mov", "qtrle", "argb"),
    "VP8 with alpha": with_alpha("keyed.webm", "libvpx", "yuva420p"),
    "VP9 with alpha": with_alpha("keyed.webm", "libvpx-vp9", "yuva420p"),
}


@pytest.fixture
def footage(tmp_path):
    return open_footage(write_video(tmp_path / "take.mp4", [NOISE] * len(MASKS)))


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_matte_gives_the_outline(kind, footage, tmp_path):
    masks = dict(Matte(str(KINDS[kind](tmp_path)), footage).masks(np.array([1, 4])))
    outline = outline_about(masks[4], (128, 96), np.array([[40.0, 30], [80, 70]]), 50)
    assert list(masks) == [1, 4]
    np.testing.assert_allclose(np.linalg.norm(outline.pixels - (60, 50), axis=1), 20, atol=0.7)
    assert ((outline.pixels - (60, 50)) / 20 * outline.normals).sum(1).mean() > 0.9


def test_a_mask_for_each_frame_of_a_video_whose_rate_varies(tmp_path):
    footage = open_footage(write_video(tmp_path / "a.mp4", [NOISE] * 6, times=np.array([0, 1, 2, 6, 7, 8]) / 30))
    masks = dict(Matte(str(KINDS["one bit"](tmp_path)), footage).masks(np.arange(6)))
    assert [np.array_equal(np.asarray(masks[frame]) > 0, mask) for frame, mask in enumerate(MASKS)] == [True] * 6


@pytest.mark.parametrize(
    ("pictures", "cause"),
    [([NOISE] * 6, "not a matte"), ([0 * NOISE] * 12, "lasts"), ([0 * NOISE[:, :96]] * 6, "96x96")],
)
def test_what_is_no_matte_of_the_footage_is_refused(pictures, cause, footage, tmp_path):
    with pytest.raises(InputError, match=cause):
        Matte(str(write_video(tmp_path / "other.mp4", pictures)), footage)


def test_a_matte_takes_the_place_of_the_networks_masks(tmp_path):
    job = Job((str(write_video(tmp_path / "walk.mp4", demo_pictures(8))),), (SKELETON.height,), preset="fast")
    take = run(job)[0].take
    camera = take.views[0].camera
    small = replace(camera, size=(320, 180), focal=camera.focal / 4, centre=(camera.centre + 0.5) / 4 - 0.5)
    for frame, state in enumerate(take.performances[0].states):
        Image.fromarray(render(state, small, stoutness=0.25)[2] > 0).save(tmp_path / f"{frame}.png")
    fitted = run(replace(job, mattes=(str(tmp_path),)))[0].take.performances[0]
    assert not take.performances[0].physique.widths.any()
    assert fitted.physique.widths[list(PARTS).index("waist")] > 0.15
