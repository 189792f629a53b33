import json
import re

import numpy as np
import pytest
from clips import write_video
from PIL import Image
from studio import camera_at, film

from limber.addon.capture.detect.imported import link_people
from limber.addon.capture.formats.keypoints import read_keypoints
from limber.addon.capture.job import Job
from limber.addon.capture.stage.inputs import open_inputs
from limber.tracking_core.errors import InputError
from limber.tracking_core.observations import KEYPOINT_NAMES, keypoint_indices

# As the detectors' own documentation lists them. A point that we lack is the mean of those named.
COCO = "Nose LEye REye LEar REar LShoulder RShoulder LElbow RElbow LWrist RWrist LHip RHip LKnee RKnee LAnkle RAnkle"
NECK, HIPS, FEET = "LShoulder+RShoulder", "LHip+RHip", "LToe LToe LHeel RToe RToe RHeel"
ARMS, LEGS = "RShoulder RElbow RWrist LShoulder LElbow LWrist", "RHip RKnee RAnkle LHip LKnee LAnkle"
LAYOUTS = {
    "COCO": COCO,
    "HALPE-26": f"{COCO} Nose {NECK} {HIPS} LToe RToe LToe RToe LHeel RHeel",
    "BODY_25B": f"{COCO} {NECK} Nose {FEET}",
    "BODY_25": f"Nose {NECK} RShoulder RElbow RWrist LShoulder LElbow LWrist {HIPS} RHip RKnee RAnkle LHip LKnee LAnkle"
    f" REye LEye REar LEar {FEET}",
    "COCO-18": f"Nose {NECK} {ARMS} {LEGS} REye LEye REar LEar",
    "MPI": f"Nose {NECK} {ARMS} {LEGS} {NECK}",
    "MPII": f"RAnkle RKnee RHip LHip LKnee LAnkle {HIPS} {NECK} {NECK} Nose "
    "RWrist RElbow RShoulder LShoulder LElbow LWrist",
    "BlazePose": "Nose " * 11 + "LShoulder RShoulder LElbow RElbow LWrist RWrist LPinky RPinky "
    "LIndex RIndex LThumb RThumb "
    "LHip RHip LKnee RKnee LAnkle RAnkle LHeel RHeel LToe RToe",
}
LIMBS = keypoint_indices(*(side + name for side in ("Left", "Right") for name in ("Elbow", "Wrist", "Knee", "Ankle")))
ONE, OTHER = film(camera_at(0), 1), film(camera_at(0), 1, seed=1, at=(1.5, 1))


def numbers(pixels, layout):
    def point(name):
        name = {"L": "Left", "R": "Right", "N": "N"}[name[0]] + name[1:]
        return pixels[KEYPOINT_NAMES.index("Nose" if name[-3:] in ("Eye", "Ear") else name)]

    return [value for name in LAYOUTS[layout].split() for value in (*np.mean([*map(point, name.split("+"))], 0), 0.7)]


def people_in(path, *videos, size=(1280, 720)):
    (given,) = open_inputs(Job(tuple(map(str, videos)), keypoints=(str(path),), size=None if videos else size))
    return link_people(*given.imported, given.footage, given.footage.select()).people


def check(path, *videos, frames=range(6)):
    """The file shows ONE's first frames, on these of the footage."""
    (person,) = people_in(path, *videos)
    assert np.flatnonzero(person.keypoints.found).tolist() == list(frames)
    np.testing.assert_allclose(person.keypoints.pixels[frames][:, LIMBS], ONE.pixels[: len(frames), LIMBS], atol=1e-2)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_openpose_people_keep_their_identity(tmp_path, layout):
    for frame in range(30):
        present = [] if frame in (10, 11) else [ONE, OTHER][:: 1 if frame % 3 else -1]
        text = json.dumps({"people": [{"pose_keypoints_2d": numbers(each.pixels[frame], layout)} for each in present]})
        (tmp_path / f"take2_{frame:012}_keypoints.json").write_text(text, "utf-8-sig")
    for person, true in zip(people_in(tmp_path), (ONE, OTHER), strict=True):
        found = person.keypoints.found
        assert np.flatnonzero(~found).tolist() == [10, 11]
        np.testing.assert_allclose(person.keypoints.pixels[found][:, LIMBS], true.pixels[found][:, LIMBS], atol=1e-3)


def alphapose(frames):
    return json.dumps([{"image_id": f"{f}.jpg", "keypoints": numbers(ONE.pixels[f], "HALPE-26")} for f in frames])


def test_alphapose_with_nobody_at_the_start(tmp_path):
    (tmp_path / "a.json").write_text(alphapose(range(4, 30)))
    (person,) = people_in(tmp_path / "a.json")
    assert person.keypoints.found.tolist() == [False] * 4 + [True] * 26
    heels = keypoint_indices("LeftHeel", "RightHeel")
    np.testing.assert_allclose(person.keypoints.pixels[4:, heels], ONE.pixels[4:, heels], atol=1e-3)


POINTS = np.array([numbers(ONE.pixels[frame], "COCO") for frame in range(6)]).reshape(6, -1, 3)
FLAT = POINTS.reshape(6, -1).tolist()
NAMES = [{"L": "left_", "R": "right_", "N": "n"}[name[0]] + name[1:].lower() for name in COCO.split()]
BLANK = np.zeros((6, 720, 1280, 3), np.uint8)


def instance(points):
    return {"keypoints": points[:, :2].tolist(), "keypoint_scores": points[:, 2].tolist(), "bbox": [[0, 0, 9, 9]]}


def a_file_each(folder, frames, names="{}_keypoints", first=0):
    folder.mkdir(parents=True, exist_ok=True)
    for number, frame in enumerate(frames, first):
        (folder / f"{names.format(number)}.json").write_text(json.dumps(frame))
    return folder


def openpose(points=POINTS, key="pose_keypoints_2d"):
    return [{"people": [{key: frame.ravel().tolist()}]} for frame in points]


def deeplabcut(names=NAMES, individuals=()):
    rows = [["scorer"] + ["net"] * 3 * len(names) * max(len(individuals), 1)]
    rows += [["individuals", *np.repeat(individuals, 3 * len(names))]] if individuals else []
    absent = [""] * 3 * len(names) if individuals else []
    rows += [["bodyparts", *np.repeat(names * max(len(individuals), 1), 3)]]
    rows += [["coords"] + ["x", "y", "likelihood"] * (len(rows[0]) // 3)]
    return "\n".join(",".join(map(str, row)) for row in rows + [[n, *absent, *row] for n, row in enumerate(FLAT)])


WHOLE_FILES = {
    "alphapose_cmu.json": {f"{n}.jpg": {"version": "v0.3", "bodies": [{"joints": p}]} for n, p in enumerate(FLAT)},
    "alphapose_open.json": {f"{n}.jpg": frame for n, frame in enumerate(openpose())},
    "alphapose_of_photos.json": [{"image_id": f"IMG_{n}.JPG", "keypoints": p} for n, p in enumerate(FLAT, 4411)],
    "mmpose.json": [{"frame_id": n, "instances": [instance(p)]} for n, p in enumerate(POINTS)],
    "mmpose_demo.json": {
        "meta_info": {"keypoint_id2name": dict(enumerate(NAMES[::-1]))},
        "instance_info": [{"frame_id": n, "instances": [instance(p[::-1])]} for n, p in enumerate(POINTS, 1)],
    },
    "deeplabcut.csv": deeplabcut(),
    "several.csv": deeplabcut(individuals=("absent", "dancer")),
    "other_names.csv": deeplabcut([f"{name[1:]}.{name[0]}" for name in COCO.split()]),
    "spreadsheet.CSV": "\ufeffTake 1;;\r\n\r\n"
    + deeplabcut().replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
}


def written(folder, name):
    content = WHOLE_FILES[name]
    (folder / name).write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
    return folder / name


@pytest.mark.parametrize("name", WHOLE_FILES)
def test_one_file_for_all_frames(tmp_path, name):
    check(written(tmp_path, name))
    check(tmp_path)


@pytest.mark.parametrize(
    "frames",
    [
        openpose(key="pose_keypoints"),
        openpose(key="body_parts"),
        openpose(POINTS / (1279, 719, 1)),
        openpose(POINTS * (2 / 1279, 2 / 719, 1) - (1, 1, 0)),
        [[instance(points)] for points in POINTS],
        [{"bodies": [{"joints": points}]} for points in FLAT],
    ],
    ids=["OpenPose 1.0", "OpenPose 0.1", "0 to 1", "-1 to 1", "MMPose", "AlphaPose"],
)
def test_a_file_for_each_frame(tmp_path, frames):
    check(a_file_each(tmp_path, frames, "img{0}_{0:06}"))


def test_points_that_do_not_suit_the_size_are_refused(tmp_path):
    with pytest.raises(InputError, match="give --size"):
        people_in(a_file_each(tmp_path, openpose(POINTS / (1279, 719, 1))), size=None)
    with pytest.raises(InputError, match="outside pictures of 640x360"):
        people_in(a_file_each(tmp_path, openpose()), size=(640, 360))


@pytest.mark.parametrize(
    ("folder", "first", "count", "frames"),
    [("a", 1, 6, range(6)), ("a", 2, 3, range(2, 5)), ("a", 7, 6, range(6)), ("pose-sync/a", 1, 3, range(3, 6))],
)
def test_keypoints_fall_on_their_video_s_frames(tmp_path, folder, first, count, frames):
    video = write_video(tmp_path / "a.mp4", BLANK)
    check(a_file_each(tmp_path / folder, openpose()[:count], first=first), video, frames=frames)


@pytest.mark.parametrize("names", ["IMG_{1}_keypoints", "IMG_{1}_{0:06}"])
def test_keypoints_fall_on_their_images(tmp_path, names):
    for index, (number, frame) in enumerate(zip((101, 102, 104, 105, 106, 107), openpose(), strict=True)):
        Image.fromarray(BLANK[0]).save(tmp_path / f"IMG_{number}.jpg")
        (tmp_path / f"{names.format(index, number)}.json").write_text(json.dumps(frame))
    check(tmp_path, tmp_path)


def test_the_numbers_of_synchronised_folders_are_one_clock(tmp_path):
    folders = tuple(str(a_file_each(tmp_path / f"cam{first}", openpose(), first=first)) for first in (3, 1, 6))
    inputs = open_inputs(Job(keypoints=folders, size=(1280, 720), in_step=True))
    assert [given.start for given in inputs] == pytest.approx([0, -2 / 30, 3 / 30])


def test_pose2sim_s_placeholders_for_absent_people_and_points(tmp_path):
    points = numbers(ONE.pixels[0], "HALPE-26")
    points[:3] = [np.nan] * 3
    people = [{}, {"pose_keypoints_2d": []}, {"Pose_Keypoints_2D": points}]
    (tmp_path / "a_0.json").write_text(json.dumps({"people": people}))
    (person,) = read_keypoints(tmp_path).people
    assert person[KEYPOINT_NAMES.index("Nose")].tolist() == [0, 0, 0]
    np.testing.assert_allclose(person[LIMBS, :2], ONE.pixels[0, LIMBS])


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", "", "not valid JSON"),
        ("a.json", "[]", "nobody"),
        ("a.json", "{}", "no list of 'people'"),
        ("a.json", '[{"image_id": "1.jpg", "keypoints": [1, 2, 3]}]', "have 1 keypoints"),
        ("a.json", '[{"image_id": "a.jpg", "keypoints": [1, 2, 3]}]', "no frame number"),
        ("a.json", '[{"keypoints": [[1, 2, 3]], "keypoint_scores": [1]}]', "in 3D"),
        ("a.csv", "frame,x,y", "not DeepLabCut's"),
        ("a.csv", deeplabcut([f"paw{n}" for n in range(17)]), r"paw0, .* is named like LeftShoulder"),
        ("a.csv", deeplabcut().replace("\n2,", "\n1,"), "a frame number of its own"),
        ("a.csv", deeplabcut().replace("\n2,", "\n2,~"), "line 6 has '~"),
        ("a.h5", "", "save it as CSV"),
    ],
    ids=range(11),
)
def test_faults_are_named(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_keypoints(tmp_path / name)


@pytest.mark.parametrize("name", WHOLE_FILES)
def test_fuzzed_files_give_finite_keypoints_or_a_clear_error(tmp_path, name):
    path, rng, outcomes = written(tmp_path, name), np.random.default_rng(0), set()
    tokens = re.split(r"([\s,;:\[\]{}]+)", path.read_text("utf-8"))
    words = [index for index, token in enumerate(tokens) if not re.fullmatch(r"[\d.,; ]{2,}|,", token)]
    junk = ["", "null", "1e999", "NaN", "[]", "{}", '"x"', "-1", "]", "9" * 30, "true", '"', "\n", "\0", "[[1]]"]
    for attempt in range(150):
        damaged = list(tokens)
        damaged[rng.choice(words) if attempt % 2 else rng.integers(len(tokens))] = junk[rng.integers(len(junk))]
        path.write_text("".join(damaged), "utf-8")
        try:
            outcomes |= {np.isfinite(person.keypoints.pixels).all() for person in people_in(path)}
        except InputError as error:
            assert name in str(error)
            outcomes.add("refused")
    assert outcomes == {True, "refused"}
