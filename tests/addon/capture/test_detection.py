"""The real networks, on clips cut and pasted from the demo."""

import os

import numpy as np
import pytest
from clips import demo_pictures, write_video
from PIL import Image, ImageDraw

from limber.addon.capture.detect.detection import Wanted, detect_shots
from limber.addon.capture.detect.pace import Pace
from limber.addon.capture.media.crops import Crops, square_about
from limber.addon.capture.media.footage import open_footage
from limber.tracking_core.errors import InputError
from limber.tracking_core.observations import keypoint_indices

COUNT = 36
HIPS = keypoint_indices("LeftHip", "RightHip")


def shots_of(path, people=1, subject=(), **settings):
    footage = open_footage(path)
    return detect_shots(footage, footage.select(), Wanted(people, subject), **settings)


def detect(path, **settings):
    (shot,) = shots_of(path, **settings)
    return shot


def hips_x(person):
    return np.where(person.keypoints.found, person.keypoints.pixels[:, HIPS, 0].mean(1), np.nan)


@pytest.fixture(scope="module")
def cutouts(tmp_path_factory):
    """The walker alone, about 330 pixels tall, with her hips in the middle of each picture."""
    pictures = list(demo_pictures(COUNT))
    (walker,) = detect(write_video(tmp_path_factory.mktemp("walk") / "a.mp4", pictures), pace=Pace(mask_every=1)).people
    cutouts = []
    for picture, mask, matrix in zip(pictures, walker.masks.values, walker.masks.to_picture, strict=True):
        mapping = (matrix * (128 / 480, 128 / 480, 1)).ravel().tolist()
        cutouts.append(
            Image.fromarray(picture).transform((480, 480), Image.Transform.AFFINE, mapping, Image.Resampling.BILINEAR)
        )
        cutouts[-1].putalpha(Image.fromarray(mask).resize((480, 480)))
    return cutouts


def scene(figures, size=(960, 540), ground=(150, 160, 140)):
    """Figures are (cutout, x, scale, recoloured), the furthest first."""
    picture = Image.new("RGB", size, ground)
    for cutout, x, scale, recoloured in figures:
        side = round(480 * scale)
        if recoloured:
            cutout = Image.fromarray(np.asarray(cutout).clip((150, 0, 0, 0), (255, 120, 120, 255)).astype(np.uint8))
        resized = cutout.resize((side, side))
        picture.paste(resized, (round(x) - side // 2, (size[1] - side) // 2), resized)
    return np.asarray(picture)


def test_the_subject_is_the_prominent_one_even_if_she_enters_later(tmp_path, cutouts):
    frames = (scene([(c, 200, 0.6, True)] + [(c, 600, 1.2, False)] * (f >= 7)) for f, c in enumerate(cutouts))
    found = detect(write_video(tmp_path / "a.mp4", frames))
    np.testing.assert_allclose(hips_x(found.people[0]), [np.nan] * 7 + [600] * (COUNT - 7), atol=25)
    assert not found.camera_moves


def test_identities_hold_through_a_crossing(tmp_path, cutouts):
    xs = np.linspace(300, 660, COUNT)
    frames = (scene([(c, 960 - x, 0.9, True), (c, x, 1.1, False)]) for x, c in zip(xs, cutouts, strict=True))
    near, far = detect(write_video(tmp_path / "a.mp4", frames), people=2).people
    for person, expected in ((near, xs), (far, 960 - xs)):
        assert person.keypoints.found[[0, -1]].all()
        assert np.nanmax(np.abs(hips_x(person) - expected)) < 60


def test_she_is_picked_up_again_after_she_was_hidden(tmp_path, cutouts):
    xs = [250] * 12 + [np.nan] * 6 + [700] * 18
    frames = (scene([] if np.isnan(x) else [(c, x, 1, False)]) for x, c in zip(xs, cutouts, strict=True))
    footage = open_footage(write_video(tmp_path / "a.mp4", frames))
    (person,) = detect_shots(footage, footage.select(), Wanted(cuts=False))[0].people
    np.testing.assert_allclose(hips_x(person), xs, atol=25)


@pytest.mark.parametrize("ground", [(150, 160, 140), (40, 60, 90)], ids=["jump cut", "other scene"])
def test_a_cut_starts_a_new_shot(tmp_path, cutouts, ground):
    frames = [scene([(c, 300, 1, False)]) for c in cutouts[:18]]
    frames += [scene([(c, 520, 1.1, False)], ground=ground) for c in cutouts[18:]]
    first, second = shots_of(write_video(tmp_path / "a.mp4", frames), pace=Pace(2, 1.5))
    np.testing.assert_allclose([*first.span, *second.span], np.array([0, 17, 18, 35]) / 30, atol=1e-3)
    for shot, x in ((first, 300), (second, 520)):
        assert np.nanmax(np.abs(hips_x(shot.people[0]) - x)) < 25
        assert shot.people[0].keypoints.found.mean() > 0.85


@pytest.mark.parametrize("lit", [range(15, 16), range(15, COUNT)], ids=["flash", "lamp"])
def test_a_change_of_light_is_no_cut_and_no_other_person(tmp_path, lit):
    gains = np.linspace(0.25, 0.7, 1280)[:, None] * [1, 0.8, 0.5]
    frames = (p if f in lit else (p * gains).astype(np.uint8) for f, p in enumerate(demo_pictures(COUNT)))
    (person,) = detect(write_video(tmp_path / "a.mp4", frames), people=None).people
    assert np.delete(person.keypoints.found, 15).all()


@pytest.fixture(scope="module")
def beside_a_poster(tmp_path_factory, cutouts):
    frames = (scene([(cutouts[0], 280, 1.3, True), (c, 700, 0.75, False)]) for c in cutouts)
    return write_video(tmp_path_factory.mktemp("poster") / "a.mp4", frames)


def test_the_subject_is_whoever_performs_and_not_a_larger_poster(beside_a_poster):
    np.testing.assert_allclose(hips_x(detect(beside_a_poster, pace=Pace(2, 1.5)).people[0]), 700, atol=25)


def test_a_pixel_overrules_that(beside_a_poster):
    np.testing.assert_allclose(hips_x(detect(beside_a_poster, subject=(285, 200, 0.9)).people[0]), 280, atol=25)
    with pytest.raises(InputError, match=r"a.mp4: nobody was found at pixel 930, 20 at 0.5 s"):
        detect(beside_a_poster, subject=(930, 20, 0.5))


def test_someone_who_tips_over_stays_one_person(tmp_path, cutouts):
    angles = np.interp(np.arange(COUNT), [8, 20], [0, 100])
    frames = (scene([(c.rotate(angle), 480, 1, False)]) for c, angle in zip(cutouts, angles, strict=True))
    (person,) = detect(write_video(tmp_path / "a.mp4", frames), people=None, pace=Pace(2, 1.5)).people
    assert person.keypoints.found.all()
    assert person.keypoints.pixels[-1, 0, 0] < 480 - 100  # her nose


def test_calm_frames_are_passed_over_but_never_the_last(tmp_path, cutouts):
    xs = [300] * 12 + [300 + 19 * step for step in range(14)] + [547] * 10
    clip = write_video(tmp_path / "a.mp4", (scene([(cutouts[0], x, 1, False)]) for x in xs))
    (person,) = detect(clip, pace=Pace(2, 0.9)).people
    frames = np.rint(30 * person.keypoints.times).astype(int)
    assert np.diff(frames)[3:6].tolist() == [2, 2, 2]
    assert {*range(14, 24), COUNT - 1} <= set(frames)
    np.testing.assert_allclose(hips_x(person), np.array(xs)[frames], atol=25)


@pytest.mark.parametrize("room", [0, 2, 99])
def test_crops_that_were_kept_equal_those_cut_later(tmp_path, cutouts, room):
    clip = write_video(tmp_path / "a.mp4", (scene([(cutout, 300, 1, False)]) for cutout in cutouts[:9]))
    footage = open_footage(clip)
    watching, later = Crops(footage, 2, room), Crops(footage, 2, 0)
    seen = detect(clip, pace=Pace(2, np.inf), watcher=watching.keep).people[0].keypoints
    rows = zip(footage.nearest(seen.times).tolist(), seen.pixels, seen.confidence, strict=True)
    squares = {index: square_about(*row) for index, *row in rows if later.is_due(index)}
    expected = list(later.take(squares))
    assert [index for index, _ in expected] == [0, 2, 4, 6, 8]
    if room > len(squares):
        clip.unlink()  # Nothing is left to decode.
    np.testing.assert_equal(list(watching.take(squares)), expected)


def test_a_small_person(tmp_path, cutouts):
    frames = (scene([(cutout, 1500, 0.35, False)], (1920, 1080)) for cutout in cutouts[:8])
    np.testing.assert_allclose(hips_x(detect(write_video(tmp_path / "a.mp4", frames)).people[0]), 1500, atol=10)


def test_a_pan_is_noticed(tmp_path):
    frames = (picture[:, 2 * frame : 2 * frame + 1100] for frame, picture in enumerate(demo_pictures(COUNT)))
    assert detect(write_video(tmp_path / "a.mp4", frames)).camera_moves


def test_a_pan_is_noticed_behind_captions(tmp_path):
    def captioned(frame, picture):
        image = Image.fromarray(picture[:, 2 * frame : 2 * frame + 1100])
        draw = ImageDraw.Draw(image)
        for top in (0, 500):
            draw.rectangle((0, top, 1100, top + 220), "black")
            draw.multiline_text((5, top), "Walking, take two: the words on the bars stay put\n" * 4, font_size=50)
        return np.asarray(image)

    frames = (captioned(frame, picture) for frame, picture in enumerate(demo_pictures(COUNT)))
    assert detect(write_video(tmp_path / "a.mp4", frames)).camera_moves


def test_nobody(tmp_path):
    with pytest.raises(InputError, match=r"a.mp4: nobody"):
        detect(write_video(tmp_path / "a.mp4", [scene([])] * 5))


def test_the_cache_serves_the_same_file_and_never_a_changed_one(tmp_path, cutouts):
    def run():
        reports = []
        return hips_x(detect(tmp_path / "a.mp4", cache=tmp_path / "cache", report=reports.append).people[0]), reports

    clip = write_video(tmp_path / "a.mp4", (scene([(cutout, 300, 1, False)]) for cutout in cutouts[:4]))
    (first, worked), (second, worked_again) = run(), run()
    assert worked
    assert not worked_again
    np.testing.assert_array_equal(first, second)

    (entry,) = (tmp_path / "cache").iterdir()
    entry.write_bytes(entry.read_bytes()[:500])
    np.testing.assert_array_equal(run()[0], first)

    stamp = clip.stat().st_mtime_ns
    write_video(clip, (scene([(cutout, 600, 1, False)]) for cutout in cutouts[:4]))
    os.utime(clip, ns=(stamp, stamp))
    np.testing.assert_allclose(run()[0], 600, atol=25)


def test_a_wider_stride_looks_at_every_third_frame(tmp_path, cutouts):
    clip = write_video(tmp_path / "a.mp4", (scene([(cutout, 300, 1, False)]) for cutout in cutouts[:14]))
    (person,) = detect(clip, pace=Pace(3, np.inf)).people
    assert np.rint(30 * person.keypoints.times).tolist() == [0, 3, 6, 9, 12, 13]
