from dataclasses import replace

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from clips import write_video
from made_rigs import played
from made_takes import made_take
from mathutils import Vector
from scipy.spatial.transform import Rotation

from limber.addon.scene.keying import Keys, curves_in, curves_of
from limber.addon.scene.reading import read_camera
from limber.addon.scene.takes import add_take
from limber.tracking_core.body.anatomy import BONE_NAMES
from limber.tracking_core.body.prismatic import JOINT_NAMES, LINKS, Figure, FigurePerformance
from limber.tracking_core.errors import InputError
from limber.tracking_core.take import Hypotheses


@pytest.mark.parametrize(("fps", "base"), [(30, 1), (24, 1.001), (60, 1)])
def test_the_armature_plays_the_take_at_its_true_speed(scene, fps, base):
    scene.render.fps, scene.render.fps_base = fps, base
    take = made_take()
    armature = add_take(take, scene, set_up_scene=True).armatures[0]
    frames = np.arange(1, scene.frame_end + 1)
    times = (frames - 1) * base / fps
    performance = take.performances[0]
    expected = performance.skeleton.pose(take.states_at(performance, times)).positions
    assert 2.4 - times[-1] < base / fps
    assert played(armature, BONE_NAMES, frames)[..., :3, 3] == pytest.approx(expected, abs=1e-4)
    assert (scene.render.fps, bpy.context.object) == (fps, armature)


def test_the_footage_keeps_step_at_another_scene_rate(scene):
    scene.render.fps = 24
    camera = add_take(made_take(), scene, set_up_scene=True).cameras[0]
    background = camera.data.background_images[0]
    assert background.image.source == "MOVIE"
    for frame, picture in ((1, 1), (25, 31), (49, 61)):
        scene.frame_set(frame)
        assert frame + background.image_user.frame_offset == picture


def test_footage_of_a_variable_rate_keeps_step(scene, tmp_path):
    times = np.cumsum([0, *np.resize([1 / 30, 1 / 30, 1 / 20, 1 / 30, 1 / 15], 56)])
    video = write_video(tmp_path / "phone.mp4", np.zeros((len(times), 64, 64, 3), np.uint8), times=times)
    take = made_take()
    camera = add_take(replace(take, views=(replace(take.views[0], source=str(video)),)), scene, True).cameras[0]
    background = camera.data.background_images[0]
    scene.frame_set(37)  # halfway
    assert background.image.frame_duration > 2 * len(times)
    assert (37 + background.image_user.frame_offset) / background.image.frame_duration == pytest.approx(0.5, abs=0.02)
    assert not bpy.data.movieclips


def test_each_person_and_view_is_added_and_cameras_project_as_ours(scene):
    fixed = replace(made_take().views[0].camera, centre=np.array([600.0, 400.0]))
    turns = Rotation.from_rotvec(np.outer(np.linspace(0, 0.3, 73), [0.2, 1, 0.5])).as_matrix()
    moving = replace(fixed, rotations=turns @ fixed.rotations, positions=np.linspace([0, -6, 1], [1, -7, 2], 73))
    added = add_take(made_take(people=2, cameras=[fixed, moving]), scene, set_up_scene=True)
    assert len(added.armatures) == 2
    scene.frame_set(41)
    point = np.array([0.7, -1.0, 1.5])
    for camera, made in zip((fixed, moving), added.cameras, strict=True):
        x, y, _ = world_to_camera_view(scene, made, Vector(point))
        expected = camera.project(point[None, None], np.array([40]))[0, 0]
        read = read_camera(made, camera.size, np.arange(1, 74))
        assert read.moves == camera.moves
        assert read.project(point[None, None], np.array([40]))[0, 0] == pytest.approx(expected, abs=0.05)
        assert [x * 1280 - 0.5, (1 - y) * 720 - 0.5] == pytest.approx(expected, abs=0.05)


def test_the_body_is_skinned_to_the_armature(scene):
    armature = add_take(made_take(), scene, set_up_scene=True).armatures[0]
    scene.frame_set(60)
    body = armature.children[0].evaluated_get(bpy.context.evaluated_depsgraph_get())
    for name in ("Head", "LeftForeArm", "RightLeg"):
        bone = armature.pose.bones[name]
        _, nearest, normal, _ = body.closest_point_on_mesh(bone.center)
        assert 0.01 < (nearest - bone.center).dot(normal) < 0.12, name  # inside, and near the skin


def test_the_flat_armature_covers_the_figure(scene):
    take, figure = replace(made_take(), performances=()), Figure(400.0)
    drift = np.cumsum(np.random.default_rng(0).normal(0, 6, (73, len(JOINT_NAMES), 2)), axis=0)
    pixels = np.random.default_rng(1).uniform(200, 600, (len(JOINT_NAMES), 2)) + drift
    states = figure.states_of(pixels)
    performance = FigurePerformance(figure, states, np.ones(73, bool), Hypotheses(states[:, None], np.zeros((73, 1))))
    armature = add_take(take, scene, set_up_scene=True, figures=[performance]).armatures[0]
    for frame in (1, 40, 73):
        scene.frame_set(frame)
        tails = np.array(
            [world_to_camera_view(scene, scene.camera, armature.pose.bones[link.name].tail) for link in LINKS]
        )
        assert tails[:, :2] * [1280, -720] + [-0.5, 719.5] == pytest.approx(pixels[frame - 1, 1:], abs=0.05)


def test_the_scene_can_be_left_as_it_is(scene):
    add_take(made_take(), scene, set_up_scene=False)
    assert (scene.camera, scene.frame_end, scene.render.resolution_x) == (None, 250, 1920)


def test_missing_footage_is_a_warning(scene):
    take = made_take()
    added = add_take(replace(take, views=(replace(take.views[0], source="gone.mp4"),)), scene, set_up_scene=True)
    assert "gone.mp4" in added.warnings[0]
    assert curves_of(added.armatures[0])


def test_a_failure_leaves_no_half_made_rig(scene):
    take = made_take()
    lost = replace(take.views[0].camera, positions=np.full((73, 3), 1e300), rotations=np.tile(np.eye(3), (73, 1, 1)))
    with pytest.raises(InputError, match="not numbers"):
        add_take(made_take(cameras=[lost]), scene, set_up_scene=True)
    assert not any([*bpy.data.objects, *bpy.data.actions, *bpy.data.armatures, *bpy.data.collections])


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ"])
def test_spins_are_keyed_without_flips(scene, mode):
    spinner = bpy.data.objects.new("spinner", None)
    spinner.rotation_mode = mode
    keys = Keys(spinner, np.arange(100))
    keys.add_rotation(spinner, Rotation.from_rotvec(np.outer(np.arange(100), [0, 0.02, 0.2])).as_matrix())
    action = keys.action("spin")
    assert spinner.animation_data is None
    values = [[curve.evaluate(frame) for frame in range(100)] for curve in curves_in(action, action.slots[0])]
    assert 0.05 < np.abs(np.diff(values)).max() < 0.25
