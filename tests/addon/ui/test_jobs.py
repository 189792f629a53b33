import json
from pathlib import Path

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from made_takes import DEMO_CLIP

from limber.addon.capture.formats.camera_paths import read_camera_paths
from limber.addon.ui.jobs import job_from


def test_a_start_pose_reaches_the_job_where_the_user_sees_it(scene):
    scene.limber.video, scene.limber.detector = str(DEMO_CLIP), False
    bpy.ops.limber.add_start_pose()
    armature = scene.limber.start_pose
    armature.pose.bones["LeftArm"].rotation_quaternion = (0.9, 0.2, 0, -0.4)
    scene.frame_set(31)

    job = job_from(scene, "", 0)

    pose = json.loads(Path(job.start_pose).read_text())
    hand = np.array(pose["joints"]["LeftHand"])
    x, y, _ = world_to_camera_view(scene, scene.camera, armature.pose.bones["LeftHand"].head)
    assert pose["time"] == pytest.approx(1)
    assert hand[:2] / hand[2] * job.intrinsics[:2] + job.intrinsics[2:] == pytest.approx(
        [x * 1280 - 0.5, (1 - y) * 720 - 0.5], abs=0.05
    )
    assert scene.camera.data.background_images[0].image.filepath == str(DEMO_CLIP.resolve())


def test_a_deleted_start_pose_is_not_used(scene):
    scene.limber.video, scene.limber.detector = str(DEMO_CLIP), False
    bpy.ops.limber.add_start_pose()
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.object.delete()
    assert job_from(scene, "", 0).start_pose is None


def test_an_animated_scene_camera_reaches_the_job(scene):
    bpy.ops.object.camera_add()
    scene.limber.camera = camera = bpy.context.object
    for frame, x in ((1, 0), (61, 2)):
        camera.location.x = x
        camera.keyframe_insert("location", frame=frame)
    paths = read_camera_paths(job_from(scene, str(DEMO_CLIP), 0).calibration)
    (read,) = paths.cameras.values()
    assert np.interp([0, 1, 2], paths.times, read.positions[:, 0]) == pytest.approx([0, 1, 2], abs=1e-4)
    assert read.focal == pytest.approx(1280 * camera.data.lens / 36)
