import bpy
import numpy as np
import pytest
from clips import demo_pictures, write_video
from export_readers import read_fbx, read_gltf
from fit_measures import Skin
from made_rigs import made_rig, played, rigify_human, skin_with_planks
from made_scenes import open_take, paths

from limber.addon.scene.armature import select_only
from limber.addon.ui.state import current

Y_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])
FRAMES = np.array([1, 20, 55])
SECONDS = (FRAMES - 1) / 30


@pytest.fixture
def hero(scene):
    """As Mixamo's come: in centimetres, on its back, and without a root. The user has put it somewhere."""
    armature = made_rig(y_up=True, root=False)[0]
    skin_with_planks(armature, thickness=(4, 2), trunk=(10, 5))
    armature.name, armature.location, armature.rotation_euler.z = "Hero", (3, 2, 0), 1
    scene.limber.target = armature
    open_take()
    return armature


def export(path, armature, **options):
    assert bpy.ops.limber.export(filepath=str(path), armature=armature.name, **options) == {"FINISHED"}
    return path


def imported_skin(path, frames):
    """Vertices (frames, V, 3) through Blender's importer, in a new file."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = 30
    bpy.ops.import_scene.gltf(filepath=str(path))
    skin = Skin(next(item for item in bpy.context.scene.objects if item.type == "ARMATURE"))
    return np.array([skin.at(frame - 1) for frame in frames])


def assert_same_points(got, expected, tolerance=0.001):
    """In any order, as glTF splits vertices."""
    for ours, theirs in zip(got, expected, strict=True):
        assert np.linalg.norm(np.array(ours)[:, None] - theirs, axis=2).min(axis=0).max() < tolerance


@pytest.mark.parametrize(("engine", "unit", "axes"), [("UNREAL", 0.01, np.eye(3)), ("UNITY", 1, Y_UP)])
def test_an_fbx_is_one_clean_hierarchy_whose_root_travels_from_the_origin(scene, hero, tmp_path, engine, unit, axes):
    scene.limber.engine = engine
    found = read_fbx(export(tmp_path / "a.fbx", hero), SECONDS)
    assert (found["unit"], found["up"], found["warnings"]) == (unit, axes[:, 2].argmax(), [])
    assert ([name for name, parent in found["bones"].items() if not parent], found["others"]) == (["root"], [])
    assert found["meshes"] == ["planks"]
    assert all(
        np.linalg.det(np.array(matrix)[:, :3]) == pytest.approx(1, abs=1e-3) for matrix in found["rest"].values()
    )
    assert found["rest"]["root"] == pytest.approx(np.eye(4)[:3], abs=1e-5)
    clip = found["clips"]["Hero walk"]
    assert clip["seconds"] == pytest.approx(2.4)
    roots = np.array([each["root"] for each in clip["matrices"]])
    assert roots[0] == pytest.approx(np.eye(4)[:3], abs=1e-4)
    assert (unit * roots[-1, :, 3] @ axes)[1] < -1.5

    bpy.ops.limber.retarget(place="ORIGIN")
    own = np.array([[np.cos(1), np.sin(1), 0], [-np.sin(1), np.cos(1), 0], [0, 0, 1]])
    expected = [(Skin(hero).at(frame) - hero.location) @ own.T for frame in FRAMES]
    assert unit * np.array(clip["vertices"]) @ axes == pytest.approx(np.array(expected), abs=0.001)


def test_several_clips_go_into_one_file_under_their_names_with_or_without_meshes(scene, hero, tmp_path):
    first = hero.animation_data.action
    bpy.ops.limber.make_loop(trim=(1, 31))
    first.name, hero.animation_data.action.name = 'Stroll "歩く"', "Walk"
    first.limber_export = hero.animation_data.action.limber_export = True
    length = np.ptp(hero.animation_data.action.frame_range) / 30
    scene.limber.clips, scene.limber.with_meshes = "CHOSEN", False
    found = read_fbx(export(tmp_path / "a.fbx", hero, engine="UNITY"))
    assert {name: round(clip["seconds"], 3) for name, clip in found["clips"].items()} == {
        first.name: 2.4,
        "Walk": round(length, 3),
    }
    assert not found["meshes"]
    for scene.limber.with_meshes in (False, True):
        document = read_gltf(export(tmp_path / "a.glb", hero, engine="GODOT"))
        assert [animation["name"] for animation in document["animations"]] == [first.name, "Walk-loop"]
        tops = [document["nodes"][index]["name"] for index in document["scenes"][0]["nodes"]]
        assert tops == ["root", "planks"][: 1 + scene.limber.with_meshes]
        assert len(document["skins"][0]["joints"]) == len(hero.data.bones) + 1
        assert not any(np.ptp([1, *node.get("scale", [])]) > 1e-4 for node in document["nodes"])


def test_a_loop_is_exported_closed_and_straight_ahead_wherever_it_plays(hero, tmp_path):
    bpy.ops.limber.make_loop()
    seconds = np.ptp(hero.animation_data.action.frame_range) / 30
    found = read_fbx(export(tmp_path / "a.fbx", hero, engine="UNREAL"), [0, seconds])["clips"]["Hero walk-loop"]
    (first, last), (_, stride) = (
        np.array(found["vertices"]),
        (np.array(each["root"])[:, 3] for each in found["matrices"]),
    )
    assert last - stride == pytest.approx(first, abs=0.1)
    assert abs(stride[0]) < 0.1 < 100 < -stride[1]


def test_a_range_of_a_whole_sequence_is_one_clip(scene, hero, tmp_path):
    bpy.ops.limber.append()
    whole = read_fbx(export(tmp_path / "a.fbx", hero))["clips"]
    assert {name: clip["seconds"] for name, clip in whole.items()} == {"Hero sequence": pytest.approx(4.8)}
    scene.limber.use_export_range, scene.limber.export_range = True, (61, 120)
    expected = [Skin(hero).at(60 + frame) for frame in FRAMES]
    assert_same_points(imported_skin(export(tmp_path / "a.glb", hero), FRAMES), expected)


def test_shape_keys_props_and_the_users_mode_come_through(scene, hero, tmp_path):
    (planks,) = hero.children
    planks.shape_key_add(name="Basis")
    smile = planks.shape_key_add(name="Smile")
    smile.data[0].co.x += 20
    for frame, smile.value in ((1, 0), (55, 1)):
        smile.keyframe_insert("value", frame=frame)
    bpy.ops.mesh.primitive_cube_add(size=10)
    prop = bpy.context.object
    prop.parent, prop.parent_type, prop.parent_bone = hero, "BONE", "mixamorig:LeftHand"
    select_only(hero)
    bpy.ops.object.mode_set(mode="POSE")
    before = {name: set(getattr(bpy.data, name)) for name in ("objects", "meshes", "actions", "shape_keys", "scenes")}
    expected = [Skin(hero).at(frame) for frame in FRAMES]
    (clip,) = read_fbx(export(tmp_path / "a.fbx", hero), SECONDS)["clips"].values()
    export(tmp_path / "a.glb", hero)
    assert (bpy.context.object, hero.mode) == (hero, "POSE")
    assert before == {name: set(getattr(bpy.data, name)) for name in before}
    assert [shapes["Smile"] for shapes in clip["shapes"]][::2] == pytest.approx([0, 1], abs=1e-4)
    assert_same_points(np.array(clip["vertices"]) @ Y_UP, expected)
    assert_same_points(imported_skin(tmp_path / "a.glb", FRAMES), expected)


def test_a_scene_in_centimetres_exports_the_true_size(scene, tmp_path):
    scene.unit_settings.scale_length = 0.01
    source = open_take()
    expected = paths(source, ["Head"], FRAMES)[:, 0] / 100
    found = read_fbx(export(tmp_path / "a.fbx", source), SECONDS)
    heads = np.array([each["Head"] for each in found["clips"]["walk"]["matrices"]])[..., 3]
    assert found["unit"] * heads @ Y_UP == pytest.approx(expected, abs=0.001)


def test_rigify_becomes_one_deforming_skeleton(scene, tmp_path):
    scene.limber.target = rig = skin_with_planks(rigify_human()).parent
    open_take()
    bones = ["DEF-hand.L", "DEF-toe.R", "DEF-spine.006", "DEF-f_index.03.R"]
    expected = played(rig, bones, FRAMES)[..., :3, 3]
    found = read_fbx(export(tmp_path / "a.fbx", rig), SECONDS)
    got = np.array([[each[name] for name in bones] for each in found["clips"]["rig walk"]["matrices"]])[..., 3]
    assert got @ Y_UP == pytest.approx(expected, abs=0.001)
    parents = found["bones"]
    assert [name for name, parent in parents.items() if parent == "root"] == ["DEF-spine"]
    assert [name for name in parents if not name.startswith("DEF-")] == ["root"]
    limbs = [parents[f"DEF-{name}.L"] for name in ("thigh", "shoulder", "upper_arm", "hand", "palm.01", "ear")]
    assert limbs == [
        f"DEF-{name}" for name in ("spine", "spine.003", "shoulder.L", "forearm.L.001", "hand.L", "spine.006")
    ]
    document = read_gltf(export(tmp_path / "a.glb", rig, engine="GODOT"))
    assert [document["nodes"][index]["name"] for index in document["scenes"][0]["nodes"]] == ["root", "planks"]


def test_the_queue_gives_a_named_clip_for_each_video_and_leaves_the_scene_as_it_was(scene, hero, tmp_path):
    videos, out, settings = tmp_path / "videos", tmp_path / "out", scene.limber
    videos.mkdir()
    (videos / "broken.mp4").touch()
    write_video(videos / "stroll.mp4", demo_pictures(15))
    settings.queue_folder, settings.queue_output, settings.engine, settings.preset = (
        str(videos),
        str(out),
        "UNITY",
        "fast",
    )
    before = set(bpy.data.objects), hero.animation_data.action, bpy.context.object
    bpy.ops.limber.run_queue()
    assert sorted(path.name for path in out.iterdir()) == ["stroll.fbx", "stroll.limber"]
    assert list(read_fbx(out / "stroll.fbx")["clips"]) == ["stroll"]
    assert "broken.mp4" in current.warnings[0]
    assert (set(bpy.data.objects), hero.animation_data.action, bpy.context.object) == before
    assert bpy.data.actions["stroll"].use_fake_user
    bpy.ops.limber.run_queue()
    assert current.note == "Clips written: 0. Videos already done: 1. Failed: 1"
