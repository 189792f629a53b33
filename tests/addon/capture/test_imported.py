import json

import numpy as np
import pytest
from studio import camera_at, film

from limber.addon.capture.detect.imported import KeypointFootage, link_people
from limber.addon.capture.formats.keypoints import read_keypoints
from limber.tracking_core.errors import InputError
from limber.tracking_core.observations import KEYPOINT_NAMES, keypoint_indices

# As the detectors' own documentation lists them. A point that we lack is the mean of those named.
COCO = "Nose LEye REye LEar REar LShoulder RShoulder LElbow RElbow LWrist RWrist LHip RHip LKnee RKnee LAnkle RAnkle"
NECK, HIPS, FEET = "LShoulder+RShoulder", "LHip+RHip", "LToe LToe LHeel RToe RToe RHeel"
LAYOUTS = {
    "COCO": COCO,
    "HALPE-26": f"{COCO} Nose {NECK} {HIPS} LToe RToe LToe RToe LHeel RHeel",
    "BODY_25B": f"{COCO} {NECK} Nose {FEET}",
    "BODY_25": f"Nose {NECK} RShoulder RElbow RWrist LShoulder LElbow LWrist {HIPS} RHip RKnee RAnkle LHip LKnee LAnkle"
    f" REye LEye REar LEar {FEET}",
}
LIMBS = keypoint_indices(*(side + name for side in ("Left", "Right") for name in ("Elbow", "Wrist", "Knee", "Ankle")))
ONE, OTHER = film(camera_at(0), 1), film(camera_at(0), 1, seed=1, at=(1.5, 1))


def numbers(pixels, layout):
    def point(name):
        name = {"L": "Left", "R": "Right", "N": "N"}[name[0]] + name[1:]
        return pixels[KEYPOINT_NAMES.index("Nose" if name[-3:] in ("Eye", "Ear") else name)]

    return [value for name in LAYOUTS[layout].split() for value in (*np.mean([*map(point, name.split("+"))], 0), 0.7)]


def people_in(path):
    frames = read_keypoints(path)
    footage = KeypointFootage(path, frames, 30, None)
    return link_people(path, frames, footage, footage.select()).people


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


def test_pose2sim_s_placeholders_for_absent_people_and_points(tmp_path):
    points = numbers(ONE.pixels[0], "HALPE-26")
    points[:3] = [np.nan] * 3
    people = [{}, {"pose_keypoints_2d": []}, {"Pose_Keypoints_2D": points}]
    (tmp_path / "a_0.json").write_text(json.dumps({"people": people}))
    (person,) = read_keypoints(tmp_path)[0]
    assert person[KEYPOINT_NAMES.index("Nose")].tolist() == [0, 0, 0]
    np.testing.assert_allclose(person[LIMBS, :2], ONE.pixels[0, LIMBS])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not valid JSON"),
        ("[]", "nobody"),
        ("{}", "no list of 'people'"),
        ('[{"image_id": "1.jpg", "keypoints": [1, 2, 3]}]', "have 1 keypoints"),
        ('[{"image_id": "a.jpg", "keypoints": [1, 2, 3]}]', "no frame number"),
    ],
)
def test_faults_are_named(tmp_path, text, cause):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(InputError, match=f"a.json: .*{cause}"):
        read_keypoints(tmp_path / "a.json")


def test_fuzzed_files_give_finite_keypoints_or_a_clear_error(tmp_path):
    rng, words, outcomes = np.random.default_rng(0), alphapose(range(3)).split(" "), set()
    for _ in range(300):
        damaged = list(words)
        damaged[rng.integers(len(words))] = rng.choice(
            ["", "null,", "1e999,", "NaN,", "[],", "{},", '"x",', "-1,", "]"]
        )
        (tmp_path / "a.json").write_text(" ".join(damaged))
        try:
            outcomes |= {np.isfinite(person.keypoints.pixels).all() for person in people_in(tmp_path / "a.json")}
        except InputError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}
