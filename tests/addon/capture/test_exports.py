import csv
import shutil
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from studio import HEIGHT, camera_at, film, states_at

from limber.addon.capture import take_file as take_files
from limber.addon.capture.files import replacing
from limber.addon.capture.formats.bvh import continuous_euler
from limber.addon.capture.formats.exports import export
from limber.addon.capture.job import Job
from limber.addon.capture.media.footage_info import FootageInfo
from limber.addon.capture.take_file import TakeFile, read_take_file
from limber.tracking_core.body.anatomy import BONE_NAMES, CONTACTS, LIMBS, MARKER_NAMES
from limber.tracking_core.body.skeleton import Skeleton
from limber.tracking_core.errors import InputError
from limber.tracking_core.take import Hypotheses, Performance, Take, View

TIMES, FILMED = np.arange(31) / 30, np.arange(60) / 60
SKELETON = Skeleton(HEIGHT, np.linspace(-0.1, 0.1, len(Skeleton().shape)))
POSED = SKELETON.pose(states_at(FILMED))


def take_file(video="clip.mp4"):
    states, count = states_at(TIMES), len(TIMES)
    hypotheses = Hypotheses(states[:, None], np.zeros((count, 1)))
    flags = np.ones(count, bool), np.zeros((count, len(CONTACTS)), bool), np.ones((count, len(LIMBS)))
    performance = Performance(SKELETON, states, *flags, hypotheses, (film(camera_at(0), 1),))
    take = Take(TIMES, (View(video, camera_at(0), 60.0),), (performance,))
    return TakeFile(take, (FootageInfo(video, 1280, 720, 60.0, 1.0, 60),), Job((video,), (HEIGHT,)))


def test_bvh_read_by_the_format_s_rules_gives_the_joints(tmp_path):
    export(tmp_path / "a.BVH", take_file())
    hierarchy, motion = (tmp_path / "a.BVH").read_text().split("MOTION\n")
    assert motion.startswith("Frames: 60\nFrame Time: 0.01666")
    channels = iter(np.loadtxt(motion.splitlines()[2:]).T)
    stack, places = [(Rotation.identity(60), np.zeros((60, 3)))], {}
    for word, *rest in map(str.split, hierarchy.splitlines()):
        if word in ("ROOT", "JOINT", "End"):
            name = rest[0]
        elif word == "OFFSET":
            turn, place = stack[-1]
            stack.append((turn, place + turn.apply(np.array(rest, float))))
        elif word == "CHANNELS":
            turn, place = stack.pop()
            for channel in rest[1:]:
                amounts = np.outer(next(channels), np.eye(3)["XYZ".index(channel[0])])
                place, turn = (
                    (place + amounts, turn)
                    if "position" in channel
                    else (place, turn * Rotation.from_rotvec(amounts, True))
                )
            stack.append((turn, place))
            places[name] = place
        elif word == "}":
            stack.pop()
    found = np.stack([places[name] for name in BONE_NAMES], 1)[..., [0, 2, 1]] * (0.01, -0.01, 0.01)
    np.testing.assert_allclose(found, POSED.positions, atol=1e-3)


def test_euler_angles_do_not_jump_through_a_somersault():
    rotations = Rotation.from_euler("ZXY", np.linspace((0.1, 0, 0), (0.4, 7, 9), 100)).as_matrix()
    angles = continuous_euler(rotations)
    assert np.abs(np.diff(angles, axis=0)).max() < 0.1
    np.testing.assert_allclose(Rotation.from_euler("ZXY", angles).as_matrix(), rotations, atol=1e-9)


def test_trc(tmp_path):
    export(tmp_path / "a.trc", take_file())
    rows = list(csv.reader((tmp_path / "a.trc").read_text().splitlines(), delimiter="\t"))
    assert (
        dict(zip(rows[1], rows[2], strict=True)).items() >= {"DataRate": "60", "NumFrames": "60", "Units": "m"}.items()
    )
    column = rows[3].index("LeftWrist")
    x, up, back = np.array(rows[6:], float)[:, column : column + 3].T
    np.testing.assert_allclose(
        np.stack([x, -back, up], 1), POSED.markers[:, MARKER_NAMES.index("LeftWrist")], atol=1e-3
    )


def test_csv_gives_the_angle_between_the_bones(tmp_path):
    export(tmp_path / "a.csv", take_file())
    table = np.genfromtxt(tmp_path / "a.csv", delimiter=",", names=True)
    thigh, shin = np.diff(
        POSED.markers[:, [MARKER_NAMES.index(f"Right{n}") for n in ("Hip", "Knee", "Ankle")]], axis=1
    ).swapaxes(0, 1)
    bend = np.degrees(np.arctan2(np.linalg.norm(np.cross(thigh, shin), axis=1), (thigh * shin).sum(1)))
    np.testing.assert_allclose(np.abs(table["RightKneeBend_deg"]), bend, atol=0.1)
    np.testing.assert_allclose(table["time_s"], FILMED, atol=1e-4)


def test_a_take_file_opens_whole_after_its_project_has_moved(tmp_path):
    for folder in ("old/takes", "old/клипы"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "old/клипы/a.mp4").touch()
    saved = take_file(str(tmp_path / "old/клипы/a.mp4"))
    export(tmp_path / "old/takes/a.limber", saved)
    shutil.move(tmp_path / "old", tmp_path / "new")
    opened = read_take_file(tmp_path / "new/takes/a.limber")
    assert opened.job == replace(saved.job, videos=(str(tmp_path / "new/клипы/a.mp4"),))
    assert opened.footage[0].path == opened.take.views[0].source == opened.job.videos[0]
    assert repr(opened.take.performances) == repr(saved.take.performances)


def test_a_take_file_from_a_later_release_is_named(tmp_path, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(take_files, "VERSION", take_files.VERSION + 1)
        export(tmp_path / "a.limber", take_file())
    with pytest.raises(InputError, match="later release"):
        read_take_file(tmp_path / "a.limber")


def test_other_files_are_refused_and_nothing_is_unpickled(tmp_path):
    np.savez(tmp_path / "pickled.npz", header=np.array([{}]))
    np.save(tmp_path / "plain.npy", np.zeros(3))
    (tmp_path / "empty").touch()
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="not a Limber take"):
            read_take_file(path)


def test_damaged_take_files_are_refused_or_unharmed(tmp_path):
    export(tmp_path / "a.limber", take_file())
    clean, rng, refused = np.fromfile(tmp_path / "a.limber", np.uint8), np.random.default_rng(0), 0
    for _ in range(150):
        damaged = clean.copy()
        damaged[rng.integers(-1500, 2500)] ^= 1 << rng.integers(8)
        damaged.tofile(tmp_path / "a.limber")
        try:
            np.testing.assert_array_equal(read_take_file(tmp_path / "a.limber").take.times, TIMES)
        except InputError:
            refused += 1
    assert refused > 50


def test_a_take_with_a_nan_cannot_be_made():
    sound = take_file()
    sound.take.performances[0].states[3, 7] = np.nan
    with pytest.raises(InputError, match=r"clip.mp4: no usable motion"):
        replace(sound)


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "a.bvh").write_text("old")
    with pytest.raises(InputError, match=r"a.bvh: .*No space"), replacing(tmp_path / "a.bvh") as partial:
        partial.write_text("half")
        raise OSError(28, "No space left on device")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.bvh", "old")]
