from dataclasses import replace
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image
from puppet import LIMB_JOINTS, SKELETON, depth_pictures, joint_error, performance, render, room_depths, small_camera
from studio import camera_at

from limber.addon.capture.bank_file import template_poses
from limber.addon.capture.cli import main
from limber.addon.capture.formats.calibration import write_calibration
from limber.addon.capture.formats.depth_exr import read_exr
from limber.addon.capture.formats.ply import read_ply
from limber.addon.capture.media.depth_sequence import DepthSequence
from limber.addon.capture.take_file import read_take_file
from limber.tracking_core.body.flesh import PARTS
from limber.tracking_core.cameras.camera import Camera
from limber.tracking_core.errors import InputError
from limber.tracking_core.sensing.clouds import sense
from limber.tracking_core.sensing.depth_view import DepthView
from limber.tracking_core.sensing.room import Room

CAMERA, TRUTH = small_camera(), performance(9)
CASES = Path(__file__).parents[2] / "cases"


@pytest.fixture(scope="module")
def pictures():
    return depth_pictures(TRUTH, CAMERA, stoutness=0.15)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("depth").mkdir()
    write_calibration(Path("calibration.toml"), {"cam": CAMERA})


def write_pngs(pictures, per_metre=1000):
    for frame, depths in enumerate(pictures):
        Image.fromarray(np.rint(depths * per_metre).astype(np.uint16)).save(f"depth/{frame}.png")


def exr(depths, pixels, half=False):
    encoder = av.CodecContext.create("exr", "w")
    encoder.height, encoder.width, encoder.pix_fmt = *depths.shape, pixels
    encoder.options = {"format": "half" if half else "float", "compression": "zip16"}
    values = depths if pixels == "grayf32le" else np.dstack([depths] * 3)
    return bytes(encoder.encode(av.VideoFrame.from_ndarray(values, pixels))[0])


def ply(points, form="binary_little_endian", ending="\n"):
    lines = ["ply", f"format {form} 1.0", "comment é", f"element vertex {len(points)}", "property uchar red"]
    lines += [f"property float {axis}" for axis in "xyz"] + ["element face 0", "property list uchar int vertex_indices"]
    header = ending.join([*lines, "end_header", ""]).encode()
    if form == "ascii":
        return header + "".join(f"7 {x} {y} {z}{ending}" for x, y, z in points).encode()
    rows = np.zeros(len(points), [("red", "u1"), ("xyz", "<f4" if "little" in form else ">f4", 3)])
    rows["xyz"] = points
    return header + rows.tobytes()


def track(*options):
    assert main(["track", "--depth", "depth", "-o", "out.limber", "--no-cache", "--preset=fast", *options]) == 0
    return read_take_file("out.limber").take


def test_depth_alone_finds_pose_height_and_build(pictures):
    write_pngs(pictures)
    found = track("--calibration", "calibration.toml").performances[0]
    assert joint_error(found.states, TRUTH, found.skeleton) < 0.025
    assert found.skeleton.height == pytest.approx(SKELETON.height, abs=0.05)
    assert found.physique.widths[list(PARTS).index("waist")] == pytest.approx(0.15, abs=0.07)


def test_waist_up_with_a_typed_lens_and_no_floor():
    camera = replace(small_camera(0, 1.6, 200), centre=np.array([127.5, 190.0]))
    write_pngs(depth_pictures(TRUTH, camera))
    take = track("--intrinsics", "200", "200", "127.5", "190", "--height", str(SKELETON.height))
    found, frames = take.performances[0], np.arange(len(TRUTH))
    arms = np.reshape(LIMB_JOINTS, (2, 6))[:, :2].ravel()
    seen = take.views[0].camera.to_local(found.skeleton.pose(found.states).markers[:, arms], frames)
    assert np.linalg.norm(seen - camera.to_local(SKELETON.pose(TRUTH).markers[:, arms], frames), axis=-1).mean() < 0.04
    assert found.confidence[:, 3:].max() < 0.3 < found.confidence[:, 0].min()


@pytest.mark.parametrize("eye", [0.9, 2.2])
def test_a_person_who_was_cut_out_stands_on_the_floor(eye):
    aimed, standing = camera_at(0, 3.4, eye), np.repeat(template_poses()[:1], 4, 0)
    camera = replace(CAMERA, rotations=aimed.rotations, positions=aimed.positions)
    write_pngs([render(state, camera)[1] for state in standing])
    take = track("--intrinsics", "260", "260", "127.5", "95.5")
    found = take.performances[0]
    assert found.skeleton.pose(found.states).markers[..., 2].min() == pytest.approx(0, abs=0.03)
    assert take.views[0].camera.rotations[0, 2] @ camera.rotations[0, 2] > np.cos(np.radians(6))


def test_blender_s_exr_files_give_the_depth():
    """Of its default cube, from a File Output node and in multilayer renders."""
    first, *others = (read_exr(path) for path in sorted(CASES.glob("*.exr")))
    assert (first.shape, first[32, 47], first[0, 0]) == ((64, 96), pytest.approx(9.74, abs=0.01), 1e10)
    np.testing.assert_allclose(others, [first, first], rtol=1e-5)


def test_a_damaged_exr_gives_a_picture_or_a_clear_error():
    clean, rng, outcomes = np.fromfile(CASES / "blender_5_multilayer.exr", np.uint8), np.random.default_rng(0), set()
    for _ in range(300):
        damaged = clean.copy()
        damaged[rng.integers(2000, size=2)] = rng.choice([0, 1, 16, 128, 255], 2)
        damaged.tofile("a.exr")
        try:
            outcomes.add(read_exr(Path("a.exr")).ndim)
        except InputError:
            outcomes.add("refused")
    assert outcomes == {2, "refused"}


def test_legs_behind_a_table_are_not_taken_for_soles():
    room, depths = Room(CAMERA), render(TRUTH[0], CAMERA)[1]
    depths[145:] = 1.5
    room.learn([depths] * 3)
    sensed = sense(room, depths, depths > 2, CAMERA)
    level = replace(Camera.usual(CAMERA.size), focal=CAMERA.focal)
    assert not DepthView.of({0: sensed}, 1, replace(room, floor=None), level, None).has_floor


def test_floor_wall_and_furniture_are_removed(pictures):
    furnished = [depths.copy() for depths in pictures]
    for depths in furnished:
        depths[60:170, 10:60] = 2.6
    room = Room(CAMERA)
    room.learn(furnished)
    person = pictures[4] < room_depths(CAMERA) - 0.001
    mask = room.person(furnished[4])
    assert not (mask & ~person).any() and mask.sum() > 0.95 * person.sum()
    assert room.standing(CAMERA) is CAMERA
    stood = room.standing(replace(CAMERA, rotations=np.eye(3)[None], positions=np.zeros((1, 3))))
    np.testing.assert_allclose(stood.rotations[0, :, 2], CAMERA.rotations[0, :, 2], atol=0.01)
    assert stood.positions[0, 2] == pytest.approx(1.2, abs=0.01)


@pytest.mark.parametrize(
    ("suffix", "encode"),
    [
        ("exr", lambda depths: exr(depths, "grayf32le")),
        ("EXR", lambda depths: exr(depths, "gbrpf32le", half=True)),
        ("exr", lambda depths: exr(depths, "grayf32le").replace(b"\x13\0\0\0Y", b"\x13\0\0\0Z")),
        ("ply", lambda depths: ply((Room(CAMERA).rays * depths[..., None]).reshape(-1, 3))),
        ("ply", lambda depths: ply((Room(CAMERA).rays * depths[..., None]).reshape(-1, 3) * [1, -1, -1])),
    ],
)
def test_every_format_gives_the_same_depths(pictures, suffix, encode):
    for frame in range(3):
        Path(f"depth/frame_{frame}.{suffix}").write_bytes(encode(pictures[frame]))
    sequence = DepthSequence(Path("depth"), 30, None)
    np.testing.assert_allclose(sequence.depths(2, sequence.lens(CAMERA)), pictures[2], atol=0.004)


@pytest.mark.parametrize("form", ["ascii", "binary_little_endian", "binary_big_endian"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_ply_is_read_whole_or_refused(form, ending):
    points = np.random.default_rng(0).normal(size=(20, 3))
    whole, path = ply(np.vstack([[np.nan] * 3, points]), form, ending), Path("cloud.ply")
    path.write_bytes(whole)
    np.testing.assert_allclose(read_ply(path), points, atol=1e-6)
    for length in range(0, len(whole) - 70, 37):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match=r"cloud\.ply"):
            read_ply(path)


@pytest.mark.parametrize(
    ("per_metre", "options", "cause"),
    [
        (5000, [], "give a depth unit of 0.0002"),
        (100, [], "if it is in centimetres"),
        (1000, ["--depth-unit", "1"], "if it is in millimetres"),
        (2000, ["--height", "1.75"], "m tall; is the depth unit"),
        (0, [], "no depth readings"),
    ],
)
def test_a_wrong_unit_is_named(pictures, capsys, per_metre, options, cause):
    write_pngs(pictures[:4], per_metre)
    assert main(["track", "--depth", "depth", "--calibration", "calibration.toml", "-o", "out.bvh", *options]) == 2
    assert cause in capsys.readouterr().err and not Path("out.bvh").exists()


def test_other_faults_are_named(pictures, capsys):
    for frame in range(3):
        Image.new("L", CAMERA.size).save(f"depth/{frame}.png")
    for options, cause in (([], "needs the camera's lens"), (["--calibration", "calibration.toml"], "16-bit")):
        assert main(["track", "--depth", "depth", "-o", "out.bvh", *options]) == 2
        assert cause in capsys.readouterr().err
    write_pngs(pictures)
    Path("depth/1.png").write_bytes(b"\x89PNG")
    sequence = DepthSequence(Path("depth"), 30, None)
    assert sequence.depths(1, CAMERA) is None and "1.png" in sequence.warnings[0]
