import os
import shutil
import subprocess
import sys

import av
import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from made_rigs import made_rig, played
from made_takes import DEMO_CLIP

from limber.addon.capture.job import Job
from limber.addon.capture.tasks.progress import Status
from limber.addon.capture.tasks.worker import Worker
from limber.addon.scene.keying import curves_of
from limber.addon.ui.background import Run
from limber.addon.ui.state import current


def test_track_gives_a_walking_armature_a_camera_and_the_targets_action(scene, tmp_path):
    shutil.copy(DEMO_CLIP, tmp_path / "散歩 1.mp4")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    settings = scene.limber
    settings.target = made_rig()[0]
    settings.use_range, settings.first_frame, settings.last_frame = True, 17, 53
    scene.render.fps = 24

    assert bpy.ops.limber.track(filepath="//散歩 1.mp4", height=1.6) == {"FINISHED"}

    armature = bpy.context.object
    assert (armature.name, scene.frame_start, scene.frame_end) == ("散歩 1", 17, 53)
    assert armature.data.bones["Head"].tail_local.z == pytest.approx(1.6, abs=0.1)
    hips, head, *feet = played(armature, ["Hips", "Head", "LeftFoot", "RightFoot"], range(17, 54))[..., :3, 3].swapaxes(
        0, 1
    )
    assert np.linalg.norm(hips[-1] - hips[0]) > 0.5
    assert head[:, 2].min() > 1.2
    assert np.min(feet, axis=0)[:, 2] == pytest.approx(0.08, abs=0.08)
    scene.frame_set(17)
    background = scene.camera.data.background_images[0]
    assert (background.image.filepath, background.image_user.frame_offset) == ("//散歩 1.mp4", 20)
    assert curves_of(settings.target)


def test_the_2d_figure_is_tracked_onto_a_flat_armature(scene):
    settings = scene.limber
    settings.figure, settings.tracker, settings.use_range, settings.last_frame = "FLAT", "kalman", True, 15
    bpy.ops.limber.track(filepath=str(DEMO_CLIP))
    head, foot = played(bpy.context.object, ["Head", "LeftFoot"], [8])[0, :, :3, 3]
    assert (head[1], foot[1]) == pytest.approx((0, 0), abs=1e-5)
    assert head[2] - foot[2] == pytest.approx(1.3, abs=0.25)


def test_the_2d_figure_starts_from_the_users_pose(scene):
    settings = scene.limber
    settings.video, settings.figure = str(DEMO_CLIP), "FLAT"
    settings.use_range, settings.first_frame, settings.last_frame = True, 60, 70
    bpy.ops.limber.add_start_pose()
    scene.frame_set(65)

    def elbow(armature):
        return world_to_camera_view(scene, scene.camera, armature.pose.bones["LeftForeArm"].head)[:2]

    posed = elbow(settings.start_pose)
    bpy.ops.limber.track()
    assert (bpy.context.object.name, settings.start_pose) == ("walk", None)
    assert elbow(bpy.context.object) == pytest.approx(posed, abs=0.01)


def write_empty_room(path):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mpeg4", rate=30, width=320, height=240)
        for _ in range(10):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((240, 320, 3), 128, np.uint8))))
        container.mux(stream.encode())


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.touch(), "empty"),
        (lambda path: path.write_bytes(DEMO_CLIP.read_bytes()[5000:9000]), "not a video"),
        (write_empty_room, "(?i)nobody|no person"),
    ],
)
def test_unusable_footage_gets_one_line_and_changes_nothing(scene, tmp_path, write, cause):
    write(tmp_path / "clip.mp4")
    with pytest.raises(RuntimeError, match=cause):
        bpy.ops.limber.track(filepath=str(tmp_path / "clip.mp4"))
    assert "clip.mp4" in current.error
    assert "\n" not in current.error
    assert (len(bpy.data.objects), scene.frame_end, current.end_work) == (0, 250, None)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "Choose a video"),
        ({"filepath": "//a.mp4"}, "not been saved"),
        ({"filepath": "a.mp4", "height": 172}, "metres"),
    ],
)
def test_unusable_settings_are_named(scene, arguments, cause):
    with pytest.raises(RuntimeError, match=cause):
        bpy.ops.limber.track(**arguments)


@pytest.mark.skipif(os.name == "nt", reason="asks after the process with a POSIX signal")
@pytest.mark.parametrize(
    "interrupt", [lambda: bpy.ops.limber.cancel(), lambda: bpy.ops.wm.read_homefile(use_empty=True)]
)
def test_cancelling_or_loading_a_file_ends_the_worker(scene, tmp_path, interrupt):
    worker = Worker(Job((str(DEMO_CLIP),)), tmp_path / "take.limber")
    current.end_work = worker.cancel
    assert not bpy.ops.limber.track.poll()
    interrupt()
    with pytest.raises(ProcessLookupError):
        os.kill(worker.process_id, 0)
    assert not list(tmp_path.iterdir())
    assert bpy.ops.limber.track.poll()


def test_enabling_loads_nothing_heavy():
    script = (
        "import sys, bpy, limber; before = set(sys.modules); limber.register();"
        "limber.unregister();"
        "sys.exit(' '.join((set(sys.modules) - before) & {'numpy', 'scipy', 'av', 'PIL', 'ai_edge_litert'}) or 0)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)


def test_work_goes_on_by_a_timer_and_ends_as_one_undo_step(scene):
    """Blender does not autosave while a modal operator runs."""

    def steps():
        yield Status("Finding people")
        bpy.context.scene.collection.objects.link(bpy.data.objects.new("result", None))

    bpy.ops.ed.undo_push()
    run = Run(steps(), "Track", 0.1)
    run.start()
    assert (bpy.app.timers.is_registered(run.timer), bpy.ops.limber.track.poll()) == (True, False)
    assert not hasattr(bpy.types.LIMBER_OT_track, "modal")
    bpy.ops.object.empty_add()
    bpy.ops.ed.undo_push()
    assert run.timer() is None
    assert (set(bpy.data.objects.keys()), bpy.ops.limber.track.poll()) == ({"Empty", "result"}, True)
    bpy.ops.ed.undo()
    assert bpy.data.objects.keys() == ["Empty"]
    bpy.ops.ed.redo()
    assert "result" in bpy.data.objects

    run = Run(steps(), "Track", 0.1)
    run.start()
    bpy.ops.limber.cancel()
    assert not bpy.app.timers.is_registered(run.timer)
