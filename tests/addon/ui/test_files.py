import json
import os
import shutil
from pathlib import Path

import bpy
import numpy as np
import pytest
from made_rigs import made_rig, played, skin_with_planks
from made_takes import DEMO_CLIP, made_take

from limber.addon.capture import take_file
from limber.addon.capture.job import Job
from limber.addon.capture.media.footage import probe
from limber.addon.capture.take_file import TakeFile, read_take_file, write_take_file
from limber.addon.scene.armature import select_only
from limber.addon.scene.keying import curves_of
from limber.addon.ui import versions

FRAMES = range(1, 74, 6)


@pytest.fixture
def tracked(scene, tmp_path):
    write_take_file(tmp_path / "walk.limber", TakeFile(made_take(), (probe(DEMO_CLIP),), Job((str(DEMO_CLIP),))))
    bpy.ops.limber.open_take(filepath=str(tmp_path / "walk.limber"))
    (tmp_path / "walk.limber").unlink()
    return bpy.context.object


def read_back(path, names):
    """Bone paths from a file, through Blender's importers, which share no code with our writers."""
    select_only(bpy.context.scene.camera)
    match path.suffix:
        case ".fbx":
            bpy.ops.import_scene.fbx(filepath=str(path), anim_offset=0)
        case ".glb":
            bpy.ops.import_scene.gltf(filepath=str(path))
        case ".bvh":
            bpy.ops.import_anim.bvh(filepath=str(path), global_scale=0.01)
    armature = next(item for item in bpy.context.selected_objects if item.type == "ARMATURE")
    start = round(armature.animation_data.action.frame_range[0])
    return played(armature, names, [frame - 1 + start for frame in FRAMES])[..., :3, 3]


@pytest.mark.parametrize("suffix", [".fbx", ".glb", ".bvh"])
def test_the_tracked_armature_reads_back(tracked, tmp_path, suffix):
    names = ["Hips", "Head", "LeftHand", "RightToeBase"]
    expected = played(tracked, names, FRAMES)[..., :3, 3]
    bpy.ops.limber.export(filepath=str(tmp_path / f"out{suffix}"))
    assert read_back(tmp_path / f"out{suffix}", names) == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize("suffix", [".fbx", ".glb"])
def test_a_character_is_exported_alone_with_its_mesh(scene, tracked, tmp_path, suffix):
    target, bones = made_rig("unreal")
    skin_with_planks(target)
    bpy.ops.limber.retarget(target=target.name)
    names = [bones["LeftHand"], bones["RightFoot"]]
    expected, scene.frame_end = played(target, names, FRAMES)[..., :3, 3], 10
    bpy.ops.limber.export(filepath=str(tmp_path / f"out{suffix}"))
    assert (scene.frame_end, bpy.context.selected_objects) == (10, [target])
    assert read_back(tmp_path / f"out{suffix}", names) == pytest.approx(expected, abs=0.001)
    assert sorted(item.type for item in bpy.context.selected_objects) == ["ARMATURE", "MESH"]


def test_the_take_travels_inside_the_blend_file(tracked, tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    (tmp_path / "elsewhere").mkdir()
    bpy.ops.wm.open_mainfile(filepath=str(shutil.move(tmp_path / "shot.blend", tmp_path / "elsewhere")))
    bpy.ops.limber.export(filepath=str(tmp_path / "again.limber"))
    states = read_take_file(tmp_path / "again.limber").take.performances[0].states
    assert np.allclose(states, made_take().performances[0].states, atol=1e-6)


def test_a_take_of_the_first_release_opens(scene):
    bpy.ops.limber.open_take(filepath=str(Path(__file__).parents[2] / "stored" / "version_1" / "corrected.limber"))
    stored = bpy.context.object.data.limber_take
    assert (scene.frame_start, scene.frame_end, len(stored.corrections), stored.smoothness) == (46, 61, 2, 2)


def test_a_blend_file_carries_its_version_and_a_later_one_is_refused(scene, tracked, tmp_path):
    def reopened():
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
        return bpy.context.scene.limber, bpy.context.object.data.limber_take

    for data in reopened():
        assert data.version == versions.VERSION >= take_file.VERSION
        data.version += 1
    assert [data.version for data in reopened()] == 2 * [versions.VERSION + 1]
    assert not bpy.ops.limber.solve_again.poll()
    with pytest.raises(RuntimeError, match="'Scene' was saved by a later release"):
        bpy.ops.limber.track(filepath=str(DEMO_CLIP))
    with pytest.raises(RuntimeError, match="'walk' was saved by a later release"):
        bpy.ops.limber.export(filepath=str(tmp_path / "a.bvh"))


@pytest.mark.skipif(os.name != "posix", reason="uses a resource limit")
@pytest.mark.parametrize("suffix", [".fbx", ".glb"])
def test_a_full_disk_gets_one_line_and_leaves_no_file(tracked, tmp_path, monkeypatch, suffix):
    import resource

    monkeypatch.setattr("sys.dont_write_bytecode", True)  # Python would keep a file that the limit cuts short.
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, usual[1]))
    try:
        with pytest.raises(RuntimeError, match=r"could not be exported: .*too large"):
            bpy.ops.limber.export(filepath=str(tmp_path / f"out{suffix}"))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("name", "cause"), [("out.obj", "unknown format"), ("missing/out.fbx", "cannot be written")])
def test_a_bad_export_path_is_named(tracked, tmp_path, name, cause):
    with pytest.raises(RuntimeError, match=cause):
        bpy.ops.limber.export(filepath=str(tmp_path / name))
    assert not list(tmp_path.iterdir())


def test_a_file_that_is_no_take_is_refused(scene):
    with pytest.raises(RuntimeError, match=r"walk\.mp4: not a Limber take"):
        bpy.ops.limber.open_take(filepath=str(DEMO_CLIP))
    assert not bpy.data.objects


def test_an_edited_bone_map_is_used_saved_and_loaded(scene, tracked, tmp_path):
    target, bones = made_rig("unnamed")
    scene.limber.target = target
    bpy.ops.limber.recognise_bones()
    target.data.limber_bones["Head"].bone = ""
    path = tmp_path / "map.json"
    bpy.ops.limber.save_bone_map(filepath=str(path))
    path.write_text(path.read_text("utf-8"), "utf-8-sig", newline="\r\n")  # as Notepad saves it

    scene.limber.target = twin = made_rig("unnamed")[0]
    bpy.ops.limber.load_bone_map(filepath=str(path))
    bpy.ops.limber.retarget()
    keyed = {curve.group.name for curve in curves_of(twin)}
    assert bones["LeftHand"] in keyed
    assert bones["Head"] not in keyed

    twin.data.limber_bones["LeftHand"].bone = "paw"
    with pytest.raises(RuntimeError, match="no bone 'paw'"):
        bpy.ops.limber.retarget()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a bone map"),
        ("[1]", "not a bone map"),
        (json.dumps({"version": 1, "bones": {"Hips": 3}}), "not a bone map"),
        (json.dumps({"version": 2, "bones": {}}), "version 2"),
        (json.dumps({"version": 1, "bones": {"Tail": "a"}}), "unknown part 'Tail'"),
    ],
)
def test_a_bad_bone_map_file_is_named(scene, tmp_path, text, cause):
    scene.limber.target = made_rig()[0]
    (tmp_path / "map.json").write_text(text)
    with pytest.raises(RuntimeError, match=cause):
        bpy.ops.limber.load_bone_map(filepath=str(tmp_path / "map.json"))


@pytest.mark.parametrize("suffix", [".fbx", ".glb"])
def test_an_armature_that_is_disabled_in_viewports_is_exported_with_its_motion(tracked, tmp_path, suffix):
    expected, tracked.hide_viewport = played(tracked, ["LeftHand"], FRAMES)[..., :3, 3], True
    bpy.ops.limber.export(filepath=str(tmp_path / f"out{suffix}"))
    assert tracked.hide_viewport
    assert read_back(tmp_path / f"out{suffix}", ["LeftHand"]) == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize(("suffix", "add_on"), [(".glb", "io_scene_gltf2"), (".fbx", "io_scene_fbx")])
def test_an_exporter_that_is_turned_off_is_named(tracked, tmp_path, suffix, add_on):
    bpy.ops.preferences.addon_disable(module=add_on)
    with pytest.raises(RuntimeError, match=r"^Error: Turn on the add-on '\w+.* format'"):
        bpy.ops.limber.export(filepath=str(tmp_path / f"out{suffix}"))
    assert not list(tmp_path.iterdir())
