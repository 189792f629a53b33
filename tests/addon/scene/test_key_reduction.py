import bpy
import numpy as np
import pytest
from made_takes import made_take
from scipy.spatial.transform import Rotation

from limber.addon.scene.keying import curves_of
from limber.addon.scene.takes import add_take


def local_poses(scene, armature):
    matrices = []
    for frame in range(scene.frame_start, scene.frame_end + 1):
        scene.frame_set(frame)
        matrices += [np.array(bone.matrix_basis) for bone in armature.pose.bones]
    return Rotation.from_matrix(np.array(matrices)[:, :3, :3]), np.array(matrices)[:, :3, 3]


@pytest.mark.parametrize("degrees", [0.3, 2])
def test_reduced_curves_stay_within_the_tolerance(scene, degrees):
    armature = add_take(made_take(), scene, set_up_scene=True).armatures[0]
    original, count = armature.animation_data.action, sum(len(c.keyframe_points) for c in curves_of(armature))
    turns, places = local_poses(scene, armature)
    bpy.ops.limber.reduce_keys(angle=np.radians(degrees), distance=0.003)
    new_turns, new_places = local_poses(scene, armature)
    assert np.degrees((turns.inv() * new_turns).magnitude()).max() < degrees * 1.01
    assert np.linalg.norm(places - new_places, axis=1).max() < 0.00301
    assert sum(len(curve.keyframe_points) for curve in curves_of(armature)) < count / 3
    assert original.use_fake_user
    assert original != armature.animation_data.action
