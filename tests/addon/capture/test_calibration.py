import os
import pickle
from dataclasses import replace

import numpy as np
import pytest
from studio import camera_at

from limber.addon.capture.formats.calibration import read_calibration, write_calibration
from limber.addon.capture.media.footage_info import FootageInfo
from limber.addon.capture.stage.calibration import cameras_for, choose_cameras
from limber.tracking_core.errors import InputError

CAMERA = replace(camera_at(40), centre=np.array([630.0, 370]), distortion=np.array([-0.1, 0.05, 0.01, -0.02, 0.01]))
POINTS = np.random.default_rng(0).uniform(-1, 1, (1, 20, 3)) + np.array([0, 0, 1])
ROTATION, TRANSLATION = CAMERA.rotations[0], -CAMERA.rotations[0] @ CAMERA.positions[0]
LENS = f"""size = [1280, 720]
matrix = [[1000, 0, 630], [0, 1000, 370], [0, 0, 1]]
distortions = [-0.1, 0.05, 0.01, -0.02, 0.01]
rotation = {ROTATION.tolist()}"""
CALISCOPE = f"[cameras.3]\n{LENS}\ntranslation = {TRANSLATION.tolist()}\n"
ANIPOSE = f"[cam_0]\nname = 'A'\n{LENS}\ntranslation = {(1000 * TRANSLATION).tolist()}\n[metadata]\nerror = 0.3"
POSE = " ".join(f'r{i + 1}{j + 1}="{value * (1, -1, -1)[i]}"' for (i, j), value in np.ndenumerate(ROTATION))
PLACE = " ".join(f'{axis}="{1000 * value}"' for axis, value in zip("xyz", CAMERA.positions[0], strict=True))
QUALISYS = f"""<?xml version='1.0' encoding='ASCII'?>
<calibration><cameras>
<camera serial="11" model="Miqus M3"/>
<camera serial="13" model="Miqus Video" calibrated="false"/>
<camera serial="12" model="Miqus Video">
  <fov_video bottom="719" left="10" right="1289" top="0"/> <transform {POSE} {PLACE}/>
  <intrinsic centerPointU="40960" centerPointV="23680" focalLengthU="64000" focalLengthV="64000"
   radialDistortion1="-0.1" radialDistortion2="0.05" radialDistortion3="0.01"
   tangentalDistortion1="0.01" tangentalDistortion2="-0.02"/>
</camera></cameras></calibration>"""


def pixels(camera):
    return camera.project(POINTS, np.zeros(1, int))[0]


def footage(width=1280, height=720, path="clips/cam1.mp4", **rest):
    return [FootageInfo(path, width, height, 30, 1, 30, **rest)]


@pytest.fixture
def saved(tmp_path):
    write_calibration(tmp_path / "c.toml", {'the "other"\\ камера': camera_at(0), "Cam_01": CAMERA})
    return tmp_path / "c.toml"


@pytest.mark.parametrize("text", [CALISCOPE, ANIPOSE, QUALISYS], ids=["caliscope", "anipose", "qualisys"])
@pytest.mark.parametrize("save", [str, str.upper, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_every_format_gives_the_same_camera(tmp_path, text, save):
    (tmp_path / "c.txt").write_bytes(save(text).replace("<?XML VERSION='1.0' ENCODING='ASCII'?>", "").encode())
    (camera,) = read_calibration(tmp_path / "c.txt").values()
    assert camera.size == (1280, 720)
    np.testing.assert_allclose(pixels(camera), pixels(CAMERA), atol=1e-6)


def test_caliscope_s_pairs_and_unplaced_cameras_are_passed_over(tmp_path):
    placed = CALISCOPE.replace("cameras.3", "cam_3")
    unplaced = f"[cam_4]\n{LENS.split('rotation')[0]}rotation = 'null'\ntranslation = 'null'\n"
    pair = "[stereo_3_4]\nrotation = [0, 0, 1]\ntranslation = [1, 0, 0]\n"
    (tmp_path / "config.toml").write_text(unplaced + placed + pair)
    assert list(read_calibration(tmp_path / "config.toml")) == ["cam_3"]


def test_a_fisheye_projects_as_opencv_defines_it_and_is_saved_as_one(tmp_path):
    text = CALISCOPE.replace("0.05, 0.01, -0.02, 0.01", "0.05, 0, 0").replace("1000", "500") + "fisheye = true"
    (tmp_path / "c.toml").write_text(text)
    write_calibration(tmp_path / "c.toml", read_calibration(tmp_path / "c.toml"))
    (camera,) = read_calibration(tmp_path / "c.toml").values()
    angles, bearing = np.linspace(0, 1.4, 30)[:, None], np.array([0.87, 0.49]) / np.hypot(0.87, 0.49)
    local = np.hstack([np.tan(angles) * bearing, np.ones((30, 1))])
    expected = 500 * angles * (1 - 0.1 * angles**2 + 0.05 * angles**4) * bearing + (630, 370)
    np.testing.assert_allclose(camera.to_pixels(local), expected, atol=1e-6)
    np.testing.assert_allclose(camera.rays(expected), local, atol=1e-6)


def test_qualisys_s_hybrid_and_video_cameras_are_all_read(tmp_path):
    video = QUALISYS[QUALISYS.index('<camera serial="12"') : QUALISYS.index("</cameras>")]
    hybrid = video.replace('"12" model="Miqus Video"', '"14" model="Miqus Hybrid"')
    (tmp_path / "c.qca.txt").write_text(QUALISYS.replace(video, video + hybrid))
    assert list(read_calibration(tmp_path / "c.qca.txt")) == ["12", "14"]


@pytest.mark.parametrize("spare", ["size = [1, 1]", LENS, "matrix = 'null'\nsize = [640, 480]"], ids=range(3))
def test_only_a_camera_that_is_used_can_be_at_fault(tmp_path, spare):
    (tmp_path / "c.toml").write_text(f"[cameras.2]\n{spare}\n" + CALISCOPE.replace("cameras.3", "cameras.1"))
    np.testing.assert_allclose(pixels(*cameras_for(tmp_path / "c.toml", footage())), pixels(CAMERA), atol=1e-6)
    with pytest.raises(InputError, match="camera 2 has"):
        cameras_for(tmp_path / "c.toml", footage(path="cam2.mp4"))


@pytest.mark.parametrize("pose", ["", "rotation = [0, 0, 0]\ntranslation = [0.0, 0.0, 0.0]", "rotation = 'null'"])
def test_lenses_without_poses(tmp_path, pose):
    (tmp_path / "c.toml").write_text(f"[a]\n{LENS.split('rotation')[0]}{pose}")
    chosen = choose_cameras(tmp_path / "c.toml", footage())
    assert (chosen.placed, chosen.warnings, chosen.cameras[0].centre.tolist()) == (False, [], [630, 370])


@pytest.mark.parametrize("path", ["dance.mp4", "take_1.mp4", "IMG_0001.MOV", "1/dance.mp4"])
def test_one_video_that_is_named_like_no_camera_of_several_is_refused(saved, path):
    with pytest.raises(InputError, match=r"none of its cameras \(.*Cam_01\) is named like"):
        cameras_for(saved, footage(path=path))


@pytest.mark.parametrize("path", ["cam01/dance.mp4", "camera1_take2.mp4", "take2-CAM_1.mp4"])
def test_one_video_finds_its_camera(saved, path):
    np.testing.assert_allclose(pixels(*cameras_for(saved, footage(path=path))), pixels(CAMERA))


def test_a_pickle_is_named_and_never_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    for name, cause in (("cameraIntrinsicsExtrinsics.pickle", "is a Python pickle"), ("c.toml", "is a binary file")):
        (tmp_path / name).write_bytes(pickle.dumps(Trap()))
        with pytest.raises(InputError, match=cause):
            read_calibration(tmp_path / name)
    assert not (tmp_path / "ran").exists()


def test_a_name_that_is_not_unicode_is_saved_and_still_matches(tmp_path):
    write_calibration(tmp_path / "c.toml", {"other": camera_at(0), "caf\udce9\x7f": CAMERA})
    found = cameras_for(tmp_path / "c.toml", footage(path="caf\udce9\x7f.mp4"))
    np.testing.assert_allclose(pixels(*found), pixels(CAMERA))


def test_scaled_and_trimmed_footage(saved):
    np.testing.assert_allclose(pixels(*cameras_for(saved, footage(640, 360))), (pixels(CAMERA) + 0.5) / 2 - 0.5)
    np.testing.assert_allclose(pixels(*cameras_for(saved, footage(1272, 720))), pixels(CAMERA) - (4, 0))


def test_footage_turned_by_its_flag(saved):
    x, y = pixels(CAMERA).T
    np.testing.assert_allclose(pixels(*cameras_for(saved, footage(720, 1280, rotation=90))).T, [y, 1279 - x])
    np.testing.assert_allclose(pixels(*cameras_for(saved, footage(720, 1280, rotation=270))).T, [719 - y, x])


def test_a_calibration_for_other_footage_is_named(saved):
    with pytest.raises(InputError, match=r"c.toml: camera Cam_01 is for 1280x720 .* 640x480"):
        cameras_for(saved, footage(640, 480))
    with pytest.raises(InputError, match="2 cameras, but there are 3"):
        cameras_for(saved, 3 * footage())


@pytest.mark.parametrize(
    ("views", "cameras", "expected"),
    [
        (["cam02", "CAM01"], ["cam_1", "cam_2", "cam_10"], [1, 0]),
        (["cam2", "cam1"], ["int_cam01_img", "int_cam02_img"], [1, 0]),
        (["take7_right", "take7_left"], ["left", "right"], [1, 0]),
        (["port_3", "port_0"], ["0", "1", "3"], [2, 0]),
        (["cam1", "cam2"], ["cam_0", "cam_1"], [0, 1]),
        (["IMG_4411", "clip"], ["a", "b"], [0, 1]),
    ],
)
def test_names(tmp_path, views, cameras, expected):
    write_calibration(tmp_path / "c.toml", {name: camera_at(0, focal=900 + n) for n, name in enumerate(cameras)})
    found = cameras_for(tmp_path / "c.toml", [footage(path=f"clips/{view}.mp4")[0] for view in views])
    assert [camera.focal[0] - 900 for camera in found] == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no cameras"),
        ("[a", "not a calibration"),
        ("<opencv_storage/>", "its XML starts with <opencv_storage>"),
        (CALISCOPE.replace("-0.02, 0.01]", "-0.02, 0.01, 1, 0, 0]"), "more than the 5 terms"),
        (CALISCOPE.replace("distortions", "dist_coeffs"), "'dist_coeffs' where 'distortions'"),
        (CALISCOPE.replace("630], [0, 1000, 370], [0, 0, 1", "0], [0, 1000, 0], [630, 370, 1"), "'matrix' that is not"),
        (CALISCOPE.replace("translation", "t"), "camera 3 has no 'translation'"),
        (CALISCOPE.replace("630", "nan"), "9 numbers for 'matrix'"),
    ],
    ids=range(8),
)
def test_faults_are_named(tmp_path, text, cause):
    (tmp_path / "c.toml").write_text(text)
    with pytest.raises(InputError, match=f"c.toml: .*{cause}"):
        read_calibration(tmp_path / "c.toml")


@pytest.mark.parametrize("text", [ANIPOSE, QUALISYS], ids=["toml", "qualisys"])
def test_fuzzed_files_give_finite_cameras_or_a_clear_error(tmp_path, text):
    rng, outcomes = np.random.default_rng(0), set()
    for _ in range(400):
        cut = rng.integers(len(text))
        junk = rng.choice(["", "[", "]", '"', "nan", "e999", "-", ",", "\n", "true", "{}", "0"])
        (tmp_path / "c").write_text(text[:cut] + junk + text[cut + rng.integers(9) :])
        try:
            outcomes |= {np.isfinite(pixels(camera)).all() for camera in read_calibration(tmp_path / "c").values()}
        except InputError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}
