"""Loops, sequences, body parts and polish on a character."""

import bpy
import demo_take
import numpy as np
import pytest
from made_rigs import degrees_between, made_rig, played
from made_scenes import moves, open_take, paths, pin_hand, solve_again
from made_takes import made_take

from limber.addon.scene.export.engines import ENGINES
from limber.addon.scene.keying import curves_of
from limber.addon.ui.clips import clips_of
from limber.addon.ui.state import current
from limber.addon.ui.take_properties import is_tracked

FEET = ["foot_l", "ball_l", "foot_r", "ball_r"]
JOINTS = ["pelvis", "head", "hand_l", "calf_r", *FEET]


@pytest.fixture
def hero(scene):
    scene.limber.target = made_rig("unreal", thigh=0.36)[0]
    return scene.limber.target


def speeds(points):
    return np.linalg.norm(np.diff(points, axis=0), axis=-1) * 30


@pytest.mark.parametrize("root_motion", ["ROOT", "IN_PLACE"])
def test_a_loop_closes_plays_on_and_outlasts_solve_again(hero, root_motion):
    source = open_take(demo_take.take())
    bpy.ops.limber.make_loop(root_motion=root_motion, place="ORIGIN")
    action = hero.animation_data.action
    first, last = map(int, action.frame_range)
    for solved in (False, True):
        if solved:
            pin_hand(source, first + 2, 0.05)
            solve_again(source)
        assert (action.name, action.frame_range[:], action.use_cyclic) == ("unreal walk-loop", (first, last), True)
        points = paths(hero, ["root", *JOINTS], range(first, 2 * last - first + 1))
        root, length = points[:, 0], last - first
        assert root == pytest.approx(np.linspace(0, 1, len(root))[:, None] * [0, root[-1, 1], 0], abs=1e-4)
        assert root[length, 1] == pytest.approx(-1.2 * (root_motion == "ROOT"), abs=0.25)
        assert points[length] - root[length] == pytest.approx(points[0], abs=0.001)
        jerks = np.linalg.norm(np.diff(points, 2, axis=0), axis=2).max(axis=1)
        assert jerks[length - 1] < np.quantile(jerks, 0.9)
        assert root_motion == "IN_PLACE" or (speeds(points[:, -4:]).min(axis=1) < 0.02).mean() > 0.8


def test_a_polished_loop_plays_on_and_is_exported_as_one_cycle(hero):
    open_take(demo_take.take())
    bpy.ops.limber.make_loop()
    cycle, before = hero.animation_data.action.frame_range[:], paths(hero, JOINTS, range(1, 127, 5))
    bpy.ops.limber.add_polish(armature=hero.name)
    assert paths(hero, JOINTS, range(1, 127, 5)) == pytest.approx(before, abs=1e-4)
    (clip,) = clips_of(hero, bpy.context.scene.limber, ENGINES["GODOT"])
    assert (clip.name, clip.first, clip.last) == ("unreal walk-loop", *cycle)


def test_a_trimmed_clip_starts_at_the_targets_origin_and_its_root_turns(hero):
    source = open_take(demo_take.take())
    source.location.x, source.rotation_euler.z, hero.location.y, hero.rotation_euler.z = 5, 3, 2, 0.5
    bpy.ops.limber.retarget(root_motion="ROOT", place="ORIGIN", trim=(20, 126))
    assert hero.animation_data.action.frame_range[:] == (20, 126)
    root, left, right = played(hero, ["root", "thigh_l", "thigh_r"], [20, 126]).swapaxes(0, 1)
    assert root[0] == pytest.approx(np.array(hero.matrix_world @ hero.data.bones["root"].matrix_local), abs=1e-4)
    across = (left - right)[:, :3, 3]
    carried = root[:, :3, :3] @ np.array(hero.data.bones["root"].matrix_local)[0, :3]
    assert degrees_between(*across) > 45
    assert degrees_between(carried, across).max() < 12
    with pytest.raises(RuntimeError, match="no motion in frames 300 to 400; it runs from 1 to 126"):
        bpy.ops.limber.retarget(trim=(300, 400))


def test_with_no_target_a_copy_of_the_body_takes_the_clip(scene):
    source = open_take()
    bpy.ops.limber.make_loop()
    target = scene.limber.target
    assert (target.name, is_tracked(target), is_tracked(source)) == ("Character", False, True)
    assert target.children[0].find_armature() == target
    assert target.animation_data.action.use_cyclic


@pytest.mark.parametrize(("frame", "first"), [(126, 1), (40, 8), (52, 25), (61, 33), (75, 20)])
def test_an_appended_take_goes_on_with_no_step_and_no_slide(scene, hero, frame, first):
    scene.limber.root_motion = "ROOT"
    source = open_take(demo_take.take())
    alone = paths(hero, JOINTS, range(1, 127))
    source.location.x, source.rotation_euler.z = 7, 2
    bpy.ops.limber.append(frame=frame, trim=(first, 100))
    points = paths(hero, ["root", *JOINTS], range(1, frame + 101 - first))
    assert points[:frame, 1:] == pytest.approx(alone[:frame], abs=0.001)
    around = points[frame - 3 : frame + 14]
    assert speeds(around[:, 0]).max() < 1.5 * speeds(alone[:, 0]).max()
    jerks = [np.linalg.norm(np.diff(each, 2, axis=0), axis=2).max(axis=0) for each in (around[:, 1:], alone)]
    assert (jerks[0] < np.maximum(2 * jerks[1], 0.012)).all()
    planted = speeds(alone[first - 1 : 100, -4:]) < 0.005
    was_down = np.repeat((speeds(alone[frame - 2 : frame, -4:]) < 0.005).reshape(2, 2).any(axis=1), 2)
    planted[:12] &= was_down  # A foot that is in the air must first come down.
    assert speeds(points[frame - 1 :, -4:])[planted].max() < 0.02
    left, right = paths(hero, ["thigh_l", "thigh_r"], [frame])[0]
    onward = (points[frame + 24, 1] - points[frame + 9, 1]) * [1, 1, 0]
    assert degrees_between(np.cross(left - right, [0, 0, 1]), onward) < 25


def test_a_sequence_stays_joined_when_an_earlier_take_is_solved_again(scene, hero):
    first, scene.limber.target = open_take(), None
    open_take()
    bpy.ops.limber.append(target=hero.name, frame=40)
    before = paths(hero, JOINTS, range(36, 70))
    pin_hand(first, 39)
    solve_again(first)
    after = paths(hero, JOINTS, range(36, 70))
    assert moves(before, after)[2] > 0.1
    assert speeds(after - before).max() < 1
    assert np.abs(after - before)[-1].max() < 0.02


def test_only_the_chosen_parts_are_keyed_over_what_the_character_does(scene, hero):
    open_take(demo_take.take())
    body, scene.limber.target = paths(hero, ["pelvis", "head", "hand_r", "foot_l", "hand_l"]), None
    source = open_take()
    bpy.ops.limber.retarget(target=hero.name, parts={"LEFT_ARM"})
    keyed = {curve.group.name for curve in curves_of(hero)}
    assert keyed == {"clavicle_l", "upperarm_l", "lowerarm_l", "hand_l"}
    *others, hand = moves(body, paths(hero, ["pelvis", "head", "hand_r", "foot_l", "hand_l"]))
    assert max(others) < 1e-4 < 0.2 < hand
    arms = paths(source, ["LeftArm", "LeftForeArm", "LeftHand"]), paths(hero, ["upperarm_l", "lowerarm_l", "hand_l"])
    ours, theirs = (degrees_between(*np.diff(arm, axis=1).swapaxes(0, 1)) for arm in arms)
    assert ours == pytest.approx(theirs, abs=0.1)


def test_polish_is_a_layer_that_outlasts_solve_again_and_another_retarget(scene, hero):
    source, plain = open_take(made_take()), paths(hero, ["head", "hand_l"])
    bpy.ops.limber.add_polish(armature=hero.name)
    assert moves(plain, paths(hero, ["head", "hand_l"])).max() < 1e-5
    scene.frame_set(30)
    neck = hero.pose.bones["neck_01"]
    neck.location.y += 0.1
    neck.keyframe_insert("location")
    polish = hero.animation_data.action
    pin_hand(source)
    solve_again(source)
    assert moves(plain, paths(hero, ["head", "hand_l"])) == pytest.approx([0.1, 0.15], abs=0.04)
    assert not current.warnings
    bpy.ops.limber.retarget(root_motion="ROOT")
    assert hero.animation_data.action == polish
    assert moves(plain, paths(hero, ["head", "hand_l"])) == pytest.approx([0.1, 0.15], abs=0.04)
    assert np.ptp(paths(hero, ["root"]), axis=0).max() > 1
