"""What is behind the camera is what was tracked."""

from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
import pytest
from clips import write_video
from made_scenes import open_take
from made_takes import made_take
from mathutils import Vector
from PIL import ExifTags, Image

from limber.addon.capture.media.footage import open_footage
from limber.addon.scene.preview import Viewer
from limber.addon.ui.footage import pictures_of, unplaced_view
from limber.addon.ui.stored_takes import stored_take

STORED = np.zeros((64, 96, 3), np.uint8)
STORED[8:16, 16:24] = 255


def opened(path):
    info = open_footage(path).info
    take = made_take(0.5, cameras=[unplaced_view(info).camera])
    return open_take(replace(take, views=(replace(take.views[0], frame_rate=info.fps),)), info)


def square_in(picture):
    """From the middle, to the right and up, in widths of the picture."""
    rows, columns = np.nonzero(picture > 0.5 * picture.max())
    height, width = picture.shape
    return np.array([columns.mean() + 0.5 - width / 2, height / 2 - rows.mean() - 0.5]) / width


def square_behind(scene):
    """Likewise in widths of the camera's frame, by the steps that Blender's overlay takes."""
    (background,) = scene.camera.data.background_images
    image, frame = background.image, scene.render.resolution_x / scene.render.resolution_y
    width, height = image.size
    place = square_in(np.array(image.pixels).reshape(height, width, 4)[::-1, :, 0])
    assert image.display_aspect[:] == pytest.approx((1, 1))
    place *= background.scale * {"FIT": min, "CROP": max}[background.frame_method](1, width / height / frame)
    turned = complex(-place[0] if background.use_flip_x else place[0], place[1]) * np.exp(-1j * background.rotation)
    return turned.real, turned.imag


def square_tracked(path):
    return square_in(np.asarray(next(open_footage(path).frames(np.arange(1))).image().convert("L")))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_pictures_with_an_exif_orientation(scene, tmp_path, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    for number in range(3):
        Image.fromarray(STORED).save(tmp_path / f"{number}.jpg", exif=exif)
    opened(tmp_path)
    assert square_behind(scene) == pytest.approx(square_tracked(tmp_path), abs=0.01)


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_videos_with_a_display_matrix(scene, tmp_path, rotation, mirrored):
    video = write_video(tmp_path / "a.mp4", [STORED] * 3, rotation=rotation, flips=(mirrored, False))
    opened(video)
    assert square_behind(scene) == pytest.approx(square_tracked(video), abs=0.01)


@pytest.mark.parametrize("name", ["{count}.png", "{stamp}.png", "img_{seconds:.3f}.png", "{count}.{either}"])
def test_pictures_named_by_time(scene, tmp_path, name):
    for number in range(16):
        stamp, either = 1_700_000_000_000 + number * 100 // 3, ("jpg", "jpeg")[number % 2]
        path = tmp_path / name.format(count=7 + number, stamp=stamp, seconds=11.8 + number / 30, either=either)
        Image.new("L", (96, 64), 10 * number).save(path)
    armature, footage = opened(tmp_path), open_footage(tmp_path)
    assert footage.info.duration == pytest.approx(16 / 30, abs=0.01)
    (background,) = scene.camera.data.background_images
    for frame in (1, 5, 16):
        scene.frame_set(frame)
        background.image_user.frame_current = frame + background.image_user.frame_offset
        shown = Path(background.image.filepath_from_user(image_user=background.image_user))
        assert shown.read_bytes() == footage.files[frame - 1].read_bytes()
    assert stored_take(armature).footage[0].path == footage.info.path


@pytest.mark.parametrize("rotation", [0, 90])
def test_a_click_on_the_footage_gives_its_pixel_and_leaves_nothing_behind(scene, tmp_path, rotation):
    video = write_video(tmp_path / "a.mp4", [STORED] * 3, rotation=rotation)
    info = open_footage(video).info
    viewer = Viewer(unplaced_view(info), pictures_of(info), 0.1, scene)
    scene.camera, corner = viewer.camera, viewer.camera.data.view_frame(scene=scene)[0]
    across, up = 2 * abs(corner.x) * np.array(square_behind(scene))
    x, y = viewer.pixel_at(viewer.camera.matrix_basis @ (3 * Vector((across, up, corner.z))), scene)
    wanted = square_tracked(video) * info.width
    assert (x + 0.5 - info.width / 2, info.height / 2 - y - 0.5) == pytest.approx(wanted, abs=0.5)
    viewer.remove()
    assert not any([*bpy.data.objects, *bpy.data.cameras, *bpy.data.images, *bpy.data.actions])
