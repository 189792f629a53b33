import shutil
from dataclasses import replace

import bpy
import demo_take
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from made_rigs import made_rig, played
from made_takes import DEMO_CLIP, made_take
from mathutils import Quaternion, Vector

from limber.addon.capture.job import Job
from limber.addon.capture.media.footage import probe
from limber.addon.capture.take_file import TakeFile, write_take_file
from limber.addon.scene.keying import curves_of
from limber.addon.ui.correction_rows import add_correction, corrections_of
from limber.addon.ui.marks import marks_of
from limber.addon.ui.pins import drag_pin
from limber.addon.ui.stored_takes import stored_take
from limber.tracking_core.corrections import Correction


def opened(take, folder):
    video = str(shutil.copy(DEMO_CLIP, folder))
    take = replace(take, views=(replace(take.views[0], source=video),))
    write_take_file(folder / "take.limber", TakeFile(take, (probe(video),), Job((video,))))
    bpy.ops.limber.open_take(filepath=str(folder / "take.limber"))
    (folder / "take.limber").unlink()
    return bpy.context.object


def path_of(armature, bone):
    return played(armature, [bone], range(1, bpy.context.scene.frame_end + 1))[:, 0, :3, 3]


def test_a_posed_bone_is_pinned_after_the_project_has_moved(scene, tmp_path):
    (tmp_path / "here").mkdir()
    scene.render.fps, scene.limber.target = 24, made_rig()[0]
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "here" / "shot.blend"))
    opened(demo_take.take(), tmp_path / "here")
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.open_mainfile(filepath=str((tmp_path / "here").rename(tmp_path / "there") / "shot.blend"))
    scene, armature = bpy.context.scene, bpy.context.object
    scene.limber.target.location.x, scene.limber.mirror, armature.name = 5, True, "Renamed"
    before, target_before = path_of(armature, "LeftHand"), path_of(scene.limber.target, "mixamorig:LeftHand")

    scene.frame_set(15)  # between two frames of the take
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.select_all(action="DESELECT")
    forearm = armature.pose.bones["LeftForeArm"]
    (forearm if hasattr(forearm, "select") else forearm.bone).select = True
    forearm.rotation_quaternion = Quaternion((1, 0, 0), 0.6) @ forearm.rotation_quaternion
    bpy.context.view_layer.update()
    wanted = np.array(forearm.tail)
    bpy.ops.limber.pin_pose()
    bpy.ops.limber.solve_again()

    after = path_of(armature, "LeftHand")
    assert np.linalg.norm(before[14] - wanted) > 0.1
    assert np.linalg.norm(after[14] - wanted) < 0.01
    assert np.linalg.norm(np.diff(after - before, axis=0), axis=1).max() < 0.05
    assert after[14 + 48 :] == pytest.approx(before[14 + 48 :], abs=1e-5)
    moves = np.linalg.norm(path_of(scene.limber.target, "mixamorig:LeftHand") - target_before, axis=1)
    assert moves[-1] < 0.001 < 0.1 < moves[14]
    assert {action.name for action in bpy.data.actions} == {"walk", "mixamo walk", "walk camera footage"}
    assert stored_take(armature).footage[0].path == str(tmp_path / "there" / "walk.mp4")


def test_a_dragged_joint_lands_on_its_pixel_and_hand_edits_are_kept(scene, tmp_path):
    armature = opened(demo_take.take(), tmp_path)
    edited = armature.animation_data.action
    curves_of(armature)[0].keyframe_points[0].co.y += 0.1
    scene.frame_set(80)
    scene.limber.show_contacts = False
    point = armature.pose.bones["RightHand"].head + Vector((0.05, 0, 0.12))
    add_correction(armature.data.limber_take, drag_pin(armature, 80, "RightHand", point, 0))
    assert len(list(marks_of(scene, armature))) == 1
    bpy.ops.limber.solve_again()
    shown = [world_to_camera_view(scene, scene.camera, at)[:2] for at in (point, armature.pose.bones["RightHand"].head)]
    assert shown[1] == pytest.approx(shown[0], abs=0.003)
    assert edited.use_fake_user
    assert edited != armature.animation_data.action


def test_marks_and_feel_reach_the_solver(scene, tmp_path):
    armature = opened(demo_take.take(), tmp_path)
    stored = armature.data.limber_take
    scene.frame_set(40)
    scene.limber.hypothesis = 1
    for _ in range(2):
        bpy.ops.limber.use_hypothesis()
    bpy.ops.limber.mark_stretch(mark="swap legs", first=1, last=5)
    bpy.ops.limber.mark_stretch(mark="free Left", first=900, last=100)
    bpy.ops.limber.remove_correction(index=1)
    stored.corrections[1].first_frame, stored.smoothness = 90, 2
    expected = [Correction("hypothesis", 39, 39, values=(0,)), Correction("free", 89, 125, "Left")]
    assert corrections_of(stored) == expected
    bpy.ops.limber.solve_again()
    performance = stored_take(armature).take.performances[0]
    assert (list(performance.corrections), performance.feel.smoothness) == (expected, 2)

    scene.limber.hypothesis = 100
    with pytest.raises(RuntimeError, match="no hypothesis 100"):
        bpy.ops.limber.use_hypothesis()


def test_keypoints_are_drawn_over_their_pixels(scene, tmp_path):
    armature = opened(demo_take.take(), tmp_path)
    scene.limber.show_keypoints = True
    scene.frame_set(50)
    crosses = next(marks_of(scene, armature))[0]
    x, y, _ = world_to_camera_view(scene, scene.camera, Vector(crosses[0].mean(axis=0)))
    assert [x * 1280 - 0.5, (1 - y) * 720 - 0.5] == pytest.approx(demo_take.keypoints().pixels[49, 0], abs=0.5)


def test_doubtful_stretches_are_listed_and_jumped_to(scene, tmp_path):
    take = made_take(people=2)
    performance = take.performances[1]
    performance.confidence[10:15, 1] = performance.confidence[17:21, 1] = performance.confidence[35, 3] = 0.2
    performance.seen[50:61] = False
    opened(take, tmp_path)
    assert not bpy.context.object.data.limber_take.doubts
    bpy.ops.limber.choose_person(name="walk 2")
    stored = scene.limber.source.data.limber_take
    assert [(row.first, row.last, row.name) for row in stored.doubts] == [(11, 21, "Left arm"), (51, 61, "Not seen")]
    stored.active_doubt = 1
    assert scene.frame_current == 56
