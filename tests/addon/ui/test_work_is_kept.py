"""Limber replaces only what it made and the user has not touched, and moves nothing that the user has placed."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from made_rigs import made_rig
from made_scenes import (
    TOUCHES,
    apply_transform,
    content_of,
    moves,
    open_take,
    paths,
    pin_hand,
    push_down,
    solve_again,
    write_take,
)
from made_takes import made_take
from mathutils import Quaternion

from limber.addon.capture.batch import shots_at
from limber.addon.capture.files import shot_path
from limber.addon.capture.take_file import read_take_file
from limber.addon.scene.armature import editing_bones, select_only
from limber.addon.scene.reading import read_camera
from limber.addon.ui.inputs import bone_map_of, bone_rows
from limber.addon.ui.opening import open_takes
from limber.addon.ui.state import current
from limber.addon.ui.stored_takes import stored_take

TRACKED, HERO = ["Hips", "RightFoot", "LeftHand"], ["pelvis", "foot_r", "hand_l"]


@pytest.fixture
def hero(scene):
    scene.limber.target = made_rig("unreal")[0]
    return scene.limber.target


def assert_only_the_hand_moved(before, after, size=1):
    hips, foot, hand = moves(before, after) / size
    assert max(hips, foot) < 0.01 < 0.1 < hand < 0.2


@pytest.mark.parametrize("fate", ["deleted", "renamed", "duplicated"])
def test_a_rig_follows_its_own_take_and_no_other_of_that_name(scene, hero, fate):
    first = open_take()
    scene.limber.target, action, before = None, hero.animation_data.action, paths(hero, HERO)
    if fate == "duplicated":
        bpy.ops.object.duplicate()
    if fate == "deleted":
        bpy.data.objects.remove(first)
    else:
        first.name = "first"
    second = bpy.context.object if fate == "duplicated" else open_take()
    second.name = "walk"
    pin_hand(second)
    solve_again(second)
    assert hero.animation_data.action == action
    assert not moves(before, paths(hero, HERO)).any()
    if fate != "deleted":
        pin_hand(first)
        solve_again(first)
        assert_only_the_hand_moved(before, paths(hero, HERO))


@pytest.mark.parametrize("touch", TOUCHES)
def test_an_action_that_was_touched_is_kept(hero, touch):
    source, before = open_take(), paths(hero, HERO)
    for item in (source, hero):
        TOUCHES[touch](item)
    kept = {item.animation_data.action: content_of(item.animation_data.action) for item in (source, hero)}
    pin_hand(source)
    solve_again(source)
    assert all(action.use_fake_user and content_of(action) == content for action, content in kept.items())
    assert content_of(hero.animation_data.action)[1:3] == list(kept.values())[1][1:3]  # Markers and range carry over.
    assert_only_the_hand_moved(before, paths(hero, HERO))
    solve_again(source)
    assert len(bpy.data.actions) == 4


@pytest.mark.parametrize("scale", [1, 1.5])
@pytest.mark.parametrize("applied", ["source", "hero"])
def test_an_applied_transform_stays(hero, scale, applied):
    source = open_take()
    item = source if applied == "source" else hero
    item.location, item.rotation_euler, item.scale = (5, -3, 0.5), (0.1, 0, 2.8), (scale,) * 3
    before = paths(source, TRACKED), paths(hero, HERO)
    pin_hand(source)
    apply_transform(item)
    solve_again(source)
    assert_only_the_hand_moved(before[0], paths(source, TRACKED), scale if item == source else 1)
    assert_only_the_hand_moved(before[1], paths(hero, HERO), scale if item == hero else 1)


def test_a_pose_is_pinned_in_one_row_where_it_is_seen(scene, tmp_path):
    source = open_take()
    source.location.x, source.rotation_euler.z = 3, 2
    apply_transform(source)
    with editing_bones(source) as bones:
        bones["Head"].tail.z += 0.2
    scene.frame_set(20)
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.select_all(action="DESELECT")
    for bone in (source.pose.bones[name] for name in ("LeftArm", "LeftHand")):
        (bone if hasattr(bone, "select") else bone.bone).select = True
        bone.rotation_quaternion = Quaternion((1, 0, 0), 0.4) @ bone.rotation_quaternion
    bpy.context.view_layer.update()
    wanted, rows = np.array(source.pose.bones["LeftHand"].matrix), source.data.limber_take.corrections
    for _ in range(2):
        bpy.ops.limber.pin_pose()
    assert len(rows) == 1
    solve_again(source)
    assert np.array(source.pose.bones["LeftHand"].matrix) == pytest.approx(wanted, abs=0.03)
    bpy.ops.limber.export(filepath=str(tmp_path / "pinned.limber"))
    bpy.ops.limber.remove_correction(index=0)
    solve_again(source)
    assert stored_take(source).take.performances[0].states == pytest.approx(
        made_take().performances[0].states, abs=2e-3
    )
    bpy.ops.limber.open_take(filepath=str(tmp_path / "pinned.limber"))
    assert len(bpy.context.object.data.limber_take.corrections) == 1


def test_a_new_rest_pose_is_refused_with_nothing_changed(scene):
    source = open_take()
    pin_hand(source)
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.armature_apply()
    before = content_of(source.animation_data.action)
    with pytest.raises(RuntimeError, match="rest pose of 'walk'"):
        bpy.ops.limber.solve_again()
    assert content_of(source.animation_data.action) == before


def test_the_character_stays_when_the_source_is_moved_aside_or_in_time(hero):
    source, before = open_take(), paths(hero, HERO)
    pin_hand(source)
    source.location.x, source.rotation_euler.z = 4, 1
    push_down(source, start=200)
    solve_again(source)
    assert_only_the_hand_moved(before, paths(hero, HERO))
    assert source.animation_data.action is None


@pytest.mark.parametrize("touched", [False, True])
def test_a_strip_follows_where_it_is(hero, touched):
    source = open_take()
    if touched:
        TOUCHES["marker"](hero)
    strip, frames = push_down(hero, start=101), range(102, 160, 6)
    strip.action_frame_end, strip.blend_out = 61, 0
    before = paths(hero, HERO, frames)
    pin_hand(source)
    select_only(hero)  # The buttons find the take that the character follows.
    solve_again(source) if touched else bpy.ops.limber.solve_again()
    assert (strip.frame_start, strip.frame_end, hero.animation_data.action) == (101, 161, None)
    assert_only_the_hand_moved(before, paths(hero, HERO, frames))


def test_an_exported_take_holds_the_corrections_that_wait_for_everyone(scene, tmp_path):
    first = open_take(made_take(people=2))
    pin_hand(first, 20)
    pin_hand(bpy.data.objects["walk 2"], 40)
    before = paths(first, TRACKED)
    bpy.ops.limber.export(filepath=str(tmp_path / "both.limber"))
    assert not moves(before, paths(first, TRACKED)).any()
    saved = read_take_file(tmp_path / "both.limber").take.performances
    assert [[pin.first for pin in each.corrections] for each in saved] == [[19], [39]]
    bpy.ops.limber.open_take(filepath=str(tmp_path / "both.limber"))
    assert_only_the_hand_moved(before, paths(bpy.context.object, TRACKED))


@pytest.mark.parametrize("setting", ["Solo", "Influence", "Blending"])
def test_nla_settings_do_not_hide_a_new_action(hero, setting):
    open_take()
    expected, animation = paths(hero, HERO), hero.animation_data
    bpy.ops.limber.retarget(mirror=True, root_motion="ROOT")
    push_down(hero)
    animation.nla_tracks[0].is_solo = setting == "Solo"
    animation.action_influence = 0.5 if setting == "Influence" else 1
    animation.action_blend_type = "COMBINE" if setting == "Blending" else "REPLACE"
    bpy.ops.limber.retarget()
    assert paths(hero, HERO) == pytest.approx(expected, abs=1e-4)
    assert setting in current.warnings[0]


def test_a_bone_map_on_a_library_override_is_saved(scene, tmp_path):
    bpy.data.libraries.write(str(tmp_path / "rig.blend"), {made_rig("unreal")[0]})
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "rig.blend"), link=True) as (_, wanted):
        wanted.objects = ["unreal"]
    scene = bpy.context.scene
    scene.limber.target = wanted.objects[0].override_hierarchy_create(scene, bpy.context.view_layer)
    bpy.ops.limber.recognise_bones()
    bone_rows(scene.limber.target)["Head"].bone = ""
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    bones = bone_map_of(bpy.context.scene.limber.target)
    assert (bones["LeftHand"], "Head" in bones) == ("hand_l", False)
    open_take()
    assert np.ptp(paths(bpy.context.scene.limber.target, HERO), axis=0).max() > 1


def test_a_scene_in_centimetres_gets_the_true_size(scene):
    scene.unit_settings.scale_length = 0.01
    take, source = made_take(), open_take()
    performance, lens = take.performances[0], take.views[0].camera
    hips = paths(source, ["Hips"], [20])[0, 0]
    assert hips == pytest.approx(100 * performance.states[19, :3], abs=0.01)
    assert max(vertex.co.z for vertex in source.children[0].data.vertices) == pytest.approx(180, abs=4)
    x = world_to_camera_view(scene, scene.camera, source.pose.bones["Hips"].head).x
    assert x * 1280 - 0.5 == pytest.approx(lens.project(hips[None, None] / 100, np.array([0]))[0, 0, 0], abs=0.1)
    assert read_camera(scene.camera, lens.size, np.array([1])).positions == pytest.approx(lens.positions, abs=1e-4)
    before = paths(source, TRACKED)
    pin_hand(source)
    solve_again(source)
    assert_only_the_hand_moved(before, paths(source, TRACKED), 100)


def test_each_shot_is_a_take_at_its_own_frames_and_the_target_cuts_between_them(scene, hero, tmp_path):
    first = made_take(1)
    for shot, take in enumerate([first, replace(first, times=first.times + 31 / 30)]):
        write_take(shot_path(tmp_path / "take.limber", shot), take)
    open_takes(scene, shots_at(tmp_path / "take.limber"))
    second = bpy.data.objects["walk shot 2"]
    assert (scene.frame_end, second.animation_data.action.frame_range[:]) == (62, (32, 62))
    before = paths(hero, HERO, range(1, 63))
    assert before[31:] == pytest.approx(before[:31], abs=1e-4)
    assert np.linalg.norm(before[30, 0] - before[0, 0]) > 0.5
    assert scene.camera.name == "walk shot 2 camera"
    pin_hand(second, 50)
    solve_again(second)
    after = paths(hero, HERO, range(1, 63))
    assert not moves(before[:31], after[:31]).any()
    assert_only_the_hand_moved(before, after)
