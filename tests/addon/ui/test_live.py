"""Live in Blender, with a video for a camera. The tests call the timer, as no window does."""

import time
from types import SimpleNamespace

import bpy
import numpy as np
import pytest
from clips import demo_pictures, write_video
from made_rigs import degrees_between, made_rig, played, rigify_human
from made_scenes import content_of
from PIL import Image
from rendered import videos

from limber.addon.capture.live.board import Board
from limber.addon.scene.keying import curves_of
from limber.addon.scene.retarget.recognise import recognise
from limber.addon.scene.rig import Rig
from limber.addon.ui.background import Run
from limber.addon.ui.live import Live
from limber.addon.ui.state import current
from limber.tracking_core.body.anatomy import BONE_NAMES
from limber.tracking_core.body.skeleton import Skeleton


@pytest.fixture(scope="module")
def long_walk(tmp_path_factory):
    there = [each[::2, ::2] for each in demo_pictures(60)]
    return write_video(tmp_path_factory.mktemp("live") / "walk.mp4", (there + there[::-1]) * 10)


def start(source, scratch):
    run = Run(Live.steps(SimpleNamespace(source=str(source), countdown=0.1), scratch), "Live", 0.01)
    run.start()
    return run


def tick_until(run, done):
    deadline = time.monotonic() + 120
    while not done() and run.timer() is not None:
        assert time.monotonic() < deadline
        time.sleep(0.02)
    assert done(), current.error


def pose_of(armature):
    return np.array([bone.matrix_basis for bone in armature.pose.bones])


def until_posed(run, armature):
    before = pose_of(armature)
    tick_until(run, lambda: not np.allclose(pose_of(armature), before, atol=0.05))
    return before


@pytest.mark.parametrize("make", [lambda: made_rig()[0], rigify_human])
def test_the_target_takes_the_pose_that_is_shown_and_is_put_back(scene, long_walk, tmp_path, make):
    scene.limber.target = target = make()
    run, board = start(write_video(tmp_path / "a.mp4", [next(demo_pictures(1))[::2, ::2]] * 900), tmp_path), None
    before = until_posed(run, target)
    while (shown := (board := board or Board(tmp_path / "board")).news()) is None:
        time.sleep(0.001)
    bpy.context.view_layer.update()
    bones, joints = recognise(Rig(target)), Skeleton(1.72, shown["shape"]).pose(shown["state"][None]).positions[0]
    for upper, lower in (("LeftArm", "LeftForeArm"), ("RightForeArm", "RightHand"), ("LeftUpLeg", "LeftLeg")):
        heads = [np.array(target.matrix_world @ target.pose.bones[bones[role]].head) for role in (upper, lower)]
        wanted = joints[BONE_NAMES.index(lower)] - joints[BONE_NAMES.index(upper)]
        assert degrees_between(heads[1] - heads[0], wanted) < 12
    bpy.ops.limber.stop_live()
    tick_until(run, lambda: current.end_work is None)
    assert np.array_equal(pose_of(target), before)
    assert (target.animation_data and target.animation_data.action, current.error) == (None, "")


def test_a_save_during_live_holds_the_rig_as_the_user_left_it(scene, long_walk, tmp_path):
    scene.limber.target = target = made_rig()[0]
    name, before = target.name, until_posed(start(long_walk, tmp_path), target)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    assert np.array_equal(pose_of(bpy.data.objects[name]), before)
    assert (current.live, current.end_work) == (None, None)


def test_key_pose_keys_the_current_frame_and_leaves_the_other_poses(scene, long_walk, tmp_path):
    target, roles = made_rig()
    scene.limber.target, names = target, list(roles.values())
    for frame in (1, 40):
        target.pose.bones[roles["Head"]].keyframe_insert("scale", frame=frame)
    blocked = played(target, names, [1, 40])
    scene.frame_set(20)
    run = start(long_walk, tmp_path)
    until_posed(run, target)
    shown = pose_of(target)
    assert bpy.ops.limber.key_pose() == {"FINISHED"}
    bpy.ops.limber.cancel()
    assert played(target, names, [1, 40]) == pytest.approx(blocked, abs=1e-5)
    scene.frame_set(20)
    assert pose_of(target) == pytest.approx(shown, abs=1e-4)


def test_recordings_become_numbered_takes_on_the_target(scene, long_walk, tmp_path):
    scene.limber.live_folder, actions = str(tmp_path / "recordings"), []
    for number in (1, 2):
        (scratch := tmp_path / str(number)).mkdir()
        run = start(long_walk, scratch)
        until_posed(run, scene.limber.target)
        bpy.ops.limber.record()
        tick_until(run, lambda: current.status.stage.startswith("Recording 0:") and current.status.stage[-2:] > "00")
        bpy.ops.limber.stop_live()
        tick_until(run, lambda: current.end_work is None)
        assert (current.error, scene.limber.source.name) == ("", f"take_{number:03}")
        action = scene.limber.target.animation_data.action
        actions.append((action, content_of(action)))
    assert sorted(path.name for path in (tmp_path / "recordings").iterdir()) == ["take_001.mp4", "take_002.mp4"]
    assert actions[0][0] != actions[1][0]
    assert content_of(actions[0][0]) == actions[0][1]


def test_fingers_and_the_face_follow_too(scene, tmp_path):
    run = start(videos("talk")[0], tmp_path)
    target = scene.limber.target
    (shapes,) = [child.data.shape_keys.key_blocks for child in target.children if child.data.shape_keys]
    finger = target.pose.bones["LeftHandIndex2"]
    tick_until(run, lambda: finger.rotation_quaternion.angle > 0.05 and max(each.value for each in shapes[1:]) > 0.05)
    bpy.ops.limber.cancel()
    assert (finger.rotation_quaternion.angle, max(each.value for each in shapes[1:])) == (0, 0)


def test_a_photograph_is_keyed_on_the_current_frame(scene, tmp_path):
    Image.fromarray(next(demo_pictures(1))).save(tmp_path / "a.jpg")
    Image.new("RGB", (200, 200)).save(tmp_path / "empty.png")
    scene.limber.target, roles = made_rig()
    scene.frame_set(7)
    with pytest.raises(RuntimeError, match="nobody was found"):
        bpy.ops.limber.pose_from_photo(filepath=str(tmp_path / "empty.png"))
    assert bpy.ops.limber.pose_from_photo(filepath=str(tmp_path / "a.jpg")) == {"FINISHED"}
    assert {point.co.x for curve in curves_of(scene.limber.target) for point in curve.keyframe_points} == {7}
    shoulder, hand = played(scene.limber.target, [roles["LeftArm"], roles["LeftHand"]], [7])[0, :, 2, 3]
    assert hand < shoulder - 0.3


def test_a_missing_camera_is_one_line(scene):
    with pytest.raises(RuntimeError, match="no such file or camera"):
        bpy.ops.limber.live(source="No Such Camera")
    assert current.live is None
