import json
import subprocess
import sys
import time
from pathlib import Path

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from made_takes import DEMO_CLIP

from limber.addon.capture.formats.camera_paths import read_camera_paths
from limber.addon.ui.jobs import prepare_job


@pytest.fixture
def job_from(tmp_path):
    def prepared(video="", height=0):
        steps = prepare_job(str(video), height, tmp_path)
        try:
            while next(steps):
                time.sleep(0.01)
        except StopIteration as end:
            return end.value

    return prepared


def test_a_start_pose_reaches_the_job_where_the_user_sees_it(scene, job_from):
    scene.limber.video, scene.limber.detector = str(DEMO_CLIP), False
    bpy.ops.limber.add_start_pose()
    armature = scene.limber.start_pose
    armature.pose.bones["LeftArm"].rotation_quaternion = (0.9, 0.2, 0, -0.4)
    scene.frame_set(31)

    job = job_from()

    pose = json.loads(Path(job.start_pose).read_text())
    hand = np.array(pose["joints"]["LeftHand"])
    x, y, _ = world_to_camera_view(scene, scene.camera, armature.pose.bones["LeftHand"].head)
    assert pose["time"] == pytest.approx(1)
    assert hand[:2] / hand[2] * job.intrinsics[:2] + job.intrinsics[2:] == pytest.approx(
        [x * 1280 - 0.5, (1 - y) * 720 - 0.5], abs=0.05
    )
    assert scene.camera.data.background_images[0].image.filepath == str(DEMO_CLIP.resolve())


def test_a_deleted_start_pose_is_not_used(scene, job_from):
    scene.limber.video, scene.limber.detector = str(DEMO_CLIP), False
    bpy.ops.limber.add_start_pose()
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.object.delete()
    assert job_from().start_pose is None


def test_an_animated_scene_camera_reaches_the_job(scene, job_from):
    bpy.ops.object.camera_add()
    scene.limber.camera = camera = bpy.context.object
    for frame, x in ((1, 0), (61, 2)):
        camera.location.x = x
        camera.keyframe_insert("location", frame=frame)
    paths = read_camera_paths(job_from(DEMO_CLIP).calibration)
    (read,) = paths.cameras.values()
    assert np.interp([0, 1, 2], paths.times, read.positions[:, 0]) == pytest.approx([0, 1, 2], abs=1e-4)
    assert read.focal == pytest.approx(1280 * camera.data.lens / 36)


def test_a_camera_that_follows_the_scene_s_active_clip_is_read(scene, job_from):
    """Blender's camera solver moves its camera in the same way, by a constraint that names no clip."""
    scene.active_clip = clip = bpy.data.movieclips.load(str(DEMO_CLIP))
    track = clip.tracking.tracks.new(name="dot", frame=1)
    track.markers.insert_frame(61, co=(0.9, 0.5))
    bpy.ops.object.camera_add(location=(0, 0, 5))
    scene.camera = bpy.context.object
    bpy.ops.object.camera_add()
    scene.limber.camera = camera = bpy.context.object
    camera.constraints.new("FOLLOW_TRACK").track = track.name
    (read,) = read_camera_paths(job_from(DEMO_CLIP).calibration).cameras.values()
    scene.frame_set(61)
    assert read.moves
    assert read.positions[60] == pytest.approx(np.array(camera.matrix_world.translation), abs=1e-5)


def test_each_person_has_a_height_and_each_video_a_matte(scene, job_from, tmp_path):
    settings, (one, two, first, second) = scene.limber, (str(tmp_path / name) for name in "abcd")
    settings.people, settings.use_height, settings.height, settings.other_heights[0] = 2, True, 1.6, 1.9
    settings.video, settings.matte, other = one, first, settings.other_videos.add()
    other.path, other.matte = two, second
    assert (job_from().heights, job_from().mattes) == ((1.6, 1.9), (first, second))
    settings.everyone = True
    assert job_from().heights == (1.6,)


def test_reading_the_scene_loads_nothing_slow():
    script = (
        "import sys, bpy, limber.addon.ui.scene_inputs; sys.exit(' '.join({'scipy', 'av'} & set(sys.modules)) or 0)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)


def test_a_picked_performer_holds_for_its_own_video_until_it_is_cleared(scene, job_from, tmp_path):
    settings = scene.limber
    settings.video = str(DEMO_CLIP)
    settings.subject, settings.use_subject = (640, 300, 1.5), True
    assert (job_from().subject, job_from(tmp_path / "other.mp4").subject) == ((640, 300, 1.5), ())
    bpy.ops.limber.clear_performer()
    assert job_from().subject == ()
    settings.use_subject, settings.video = True, str(tmp_path / "other.mp4")
    assert job_from().subject == ()


def test_the_tooltip_of_modes_gives_the_number_that_is_used(scene, job_from):
    for scene.limber.preset in ("fast", "best"):
        assert str(job_from(DEMO_CLIP).search.modes) in scene.limber.bl_rna.properties["use_modes"].description
