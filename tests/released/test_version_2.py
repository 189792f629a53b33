"""Files of release 0.2.0, which every later one must open with the same meaning. Never make them again."""

import importlib.util
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

from limber.addon.capture.bank_file import read_bank
from limber.addon.capture.cli import main
from limber.addon.capture.take_file import read_take_file
from limber.tracking_core.body.anatomy import CONTACTS
from limber.tracking_core.body.face import arkit_weights

STORED = Path(__file__).parents[1] / "stored" / "version_2"
MOTION = dict(np.load(STORED / "motion.npz"))  # as that release gave it


def test_the_take_has_the_same_body_fingers_face_and_contacts():
    take = read_take_file(STORED / "acted.limber").take
    (performance,) = take.performances
    skeleton, states = take.rigged_at(performance, take.times)
    bones = [skeleton.anatomy.bone_names.index(name) for name in MOTION["bones"]]
    np.testing.assert_allclose(skeleton.pose(states).positions[:, bones], MOTION["joints"], atol=1e-5)
    np.testing.assert_allclose(arkit_weights(performance.face.states[:, 6:]), MOTION["face"], atol=1e-5)
    feet = [CONTACTS.index(name) for name in ("LeftHeel", "LeftBall", "RightHeel", "RightBall")]
    assert np.array_equal(performance.planted[:, feet], MOTION["planted"])


def test_it_is_solved_again_without_its_footage(tmp_path):
    outputs = ["-o", str(tmp_path / "a.bvh"), "-o", str(tmp_path / "a.face.csv")]
    assert main(["export", str(STORED / "acted.limber"), "--smoothness", "2", *outputs]) == 0
    assert "LeftHandThumb1" in (tmp_path / "a.bvh").read_text()


def test_the_bank_is_that_of_version_1():
    old, new = (read_bank(folder / "body.limberbank") for folder in (STORED.with_name("version_1"), STORED))
    for name in (field.name for field in fields(old) if field.name != "camera"):
        assert np.array_equal(getattr(old, name), getattr(new, name)), name
    assert np.array_equal(old.camera.rotations, new.camera.rotations)


@pytest.mark.skipif(not importlib.util.find_spec("bpy"), reason="needs Blender")
def test_the_blend_file_has_its_motion_and_settings_and_its_waiting_pin_is_met(scene):
    import bpy
    from made_rigs import played

    def paths(name, bones):
        return played(bpy.data.objects[name], bones, range(29, 40))[..., :3, 3]

    bpy.ops.wm.open_mainfile(filepath=str(STORED / "shot.blend"))
    settings, hero = bpy.context.scene.limber, ["pelvis", "hand_l", "foot_r"]
    np.testing.assert_allclose(paths("talk", MOTION["bones"].tolist()), MOTION["blend.source"], atol=1e-4)
    np.testing.assert_allclose(paths("Hero", hero), MOTION["blend.hero"], atol=1e-4)
    assert (settings.root_motion, settings.engine, settings.hands, settings.live_mirror) == (
        "ROOT",
        "UNITY",
        "ON",
        True,
    )
    assert settings.parts == {"HEAD", "SPINE", "LEFT_ARM", "RIGHT_ARM", "LEGS", "FACE"}
    assert bpy.ops.limber.solve_again() == {"FINISHED"}
    assert (paths("Hero", hero) - MOTION["blend.hero"])[4, 1, 2] == pytest.approx(0.06, abs=0.025)
