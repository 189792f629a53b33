"""A .blend file of the first release, with a retargeted rig and two corrections that wait; and its manual's script."""

import shutil
from pathlib import Path

import bpy
import numpy as np
import pytest
from clips import DEMO
from made_rigs import made_rig, paint_with_checks, played, skin_with_planks

STORED = Path(__file__).parents[1] / "stored" / "version_1"
MOTION = dict(np.load(STORED / "motion.npz"))
FRAMES, HERO_BONES = range(31, 51), ["pelvis", "hand_l", "foot_r"]


def paths(name, bones):
    return played(bpy.data.objects[name], bones, FRAMES)[..., :3, 3]


@pytest.fixture
def shot(scene):
    bpy.ops.wm.open_mainfile(filepath=str(STORED / "shot.blend"))
    return bpy.context.scene


def test_it_opens_with_its_motion_settings_and_corrections(shot):
    np.testing.assert_allclose(paths("walk", MOTION["bones"].tolist()), MOTION["blend.source"], atol=1e-4)
    np.testing.assert_allclose(paths("Hero", HERO_BONES), MOTION["blend.hero"], atol=1e-4)
    settings = shot.limber
    assert (settings.video, settings.preset, settings.root_motion) == ("//../footage/walk.mp4", "best", "ROOT")
    assert (settings.target.name, settings.first_frame, settings.last_frame) == ("Hero", 31, 50)
    assert settings.target.data.limber_bones["LeftHand"].bone == "hand_l"
    rows = bpy.data.objects["walk"].data.limber_take.corrections
    assert [(row.kind, row.target, row.first_frame) for row in rows] == [
        ("place", "LeftHand", 40),
        ("plant", "Left", 33),
    ]


def test_solving_again_meets_the_pin_and_the_rig_follows(shot):
    assert bpy.ops.limber.solve_again() == {"FINISHED"}
    assert np.linalg.norm(paths("walk", ["LeftHand"])[9, 0] - MOTION["blend.pin"]) < 0.01
    moved = np.linalg.norm(paths("Hero", HERO_BONES) - MOTION["blend.hero"], axis=-1)
    assert moved[:, 0].max() < 0.1 < moved[9, 1]


def test_its_bone_map_loads(scene):
    scene.limber.target, roles = made_rig("unreal")
    bpy.ops.limber.load_bone_map(filepath=str(STORED / "bone_map.json"))
    assert roles.items() <= {row.name: row.bone for row in scene.limber.target.data.limber_bones}.items()


def test_the_script_of_its_manual_runs(scene, tmp_path):
    hero = made_rig()[0]
    hero.name = "Hero"
    paint_with_checks(skin_with_planks(hero))
    shutil.copy(DEMO, tmp_path / "dance.mp4")
    scene.limber.use_range, scene.limber.last_frame = True, 15
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    exec((STORED / "manual_blender.txt").read_text("utf-8"), {"bpy": bpy})
    assert hero.animation_data.action.frame_range[:] == (1, 15)
    assert min((tmp_path / name).stat().st_size for name in ("dance.fbx", "hero.limberbank")) > 10_000
