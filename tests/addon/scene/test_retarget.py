import bpy
import numpy as np
import pytest
from made_rigs import NAMES, degrees_between, made_rig, played, rigify_human
from made_scenes import animated_skeleton
from made_takes import made_take, walk

from limber.addon.scene.armature import editing_bones, new_armature
from limber.addon.scene.keying import curves_of
from limber.addon.scene.retarget.recognise import recognise
from limber.addon.scene.retarget.roles import ROLES
from limber.addon.scene.rig import Rig
from limber.tracking_core.body.anatomy import other_side
from limber.tracking_core.clips.pose import LIMBS

FRAMES = np.arange(1, 74)
JOINTS = [role for limb in LIMBS for role in limb]
SAME_NAMES = {role: role for role in ROLES}


@pytest.fixture
def source(scene):
    return animated_skeleton()


def retarget(source, target, **options):
    assert bpy.ops.limber.retarget(source=source.name, target=target.name, **options) == {"FINISHED"}


def paths(armature, bones, roles):
    return played(armature, [bones[role] for role in roles], FRAMES)[..., :3, 3]


def limb_directions(armature, bones):
    return np.diff(paths(armature, bones, JOINTS).reshape(len(FRAMES), 4, 3, 3), axis=2)


def worst_limb_error(source, target, bones):
    return degrees_between(limb_directions(source, SAME_NAMES), limb_directions(target, bones)).max()


def fastest_planted_foot(target, bones):
    """In cm/s, over ankles and toes."""
    take = made_take()
    on_left = walk(take.times, take.performances[0].skeleton)[1][:-1]
    feet = paths(target, bones, ["LeftFoot", "LeftToeBase", "RightFoot", "RightToeBase"])
    speeds = np.linalg.norm(np.diff(feet, axis=0), axis=2) * 30 * 100
    return max(speeds[on_left, :2].max(), speeds[~on_left, 2:].max())


def carried_direction(armature, bone, direction):
    """Where a world direction that is fixed to the resting bone points, on each frame."""
    rest = np.array(armature.matrix_world @ armature.data.bones[bone].matrix_local)[:3, :3]
    return played(armature, [bone], FRAMES)[:, 0, :3, :3] @ np.linalg.solve(rest, direction)


@pytest.mark.parametrize("scheme", NAMES)
@pytest.mark.parametrize("build", [{}, {"arm_drop": 0.9, "spine": 5, "twist_bones": True, "y_up": True}, {"spine": 1}])
def test_rigs_are_recognised_and_follow_the_source(source, scheme, build):
    target, bones = made_rig(scheme, **build)
    assert recognise(Rig(target)).items() >= bones.items()
    retarget(source, target, foot_lock=False)
    assert worst_limb_error(source, target, bones) < 0.1
    for role in (
        "Hips",
        "Spine2",
        "Head",
        "LeftArm",
        "RightHand",
        "LeftLeg",
        "RightFoot",
    ):  # twist, by what faces front
        facing = carried_direction(source, role, [0, -1, 0]), carried_direction(target, bones[role], [0, -1, 0])
        assert degrees_between(*facing).max() < 0.1, role


def test_a_biped_is_recognised_by_its_shape_alone(scene):
    target, bones = made_rig("biped")
    numbers = {bone.name: str(number) for number, bone in enumerate(target.data.bones)}
    for name, number in numbers.items():
        target.data.bones[name].name = number
    assert recognise(Rig(target)).items() >= {role: numbers[name] for role, name in bones.items()}.items()


@pytest.mark.parametrize("scheme", ["mixamo", "unnamed"])
@pytest.mark.parametrize("scale", [(3, 3, 3), (1, 1.1, 1.3), (-1, 1, 1)])
def test_any_object_transform(source, scheme, scale):
    target, bones = made_rig(scheme)
    target.location, target.rotation_euler.z, target.scale = (4, -2, 0), 2.3, scale
    retarget(source, target, foot_lock=False)
    if scale[0] < 0:
        bones = {other_side(role): name for role, name in bones.items()}
    assert worst_limb_error(source, target, bones) < 0.1


@pytest.mark.parametrize("mode", ["XYZ", "ZXY", "AXIS_ANGLE"])
def test_bones_keep_their_rotation_mode_and_inheritance(source, mode):
    target, bones = made_rig()
    for bone in target.pose.bones:
        bone.rotation_mode = mode
    target.data.bones[bones["LeftArm"]].use_inherit_rotation = False
    target.data.bones[bones["Hips"]].use_local_location = False
    retarget(source, target)
    assert {bone.rotation_mode for bone in target.pose.bones} == {mode}
    assert fastest_planted_foot(target, bones) < 0.1
    arms = limb_directions(source, SAME_NAMES)[:, :2], limb_directions(target, bones)[:, :2]
    assert degrees_between(*arms).max() < 0.1


@pytest.mark.parametrize("scheme", ["unreal", "biped"])
def test_planted_feet_stay_planted_on_other_proportions(source, scheme):
    target, bones = made_rig(scheme, thigh=0.2, shin=0.5)
    retarget(source, target, foot_lock=False)
    assert fastest_planted_foot(target, bones) > 5
    retarget(source, target, foot_lock=True)
    assert fastest_planted_foot(target, bones) < 0.1
    ankles = paths(target, bones, ["LeftFoot", "RightFoot"])
    assert ankles[..., 2].min(axis=1) == pytest.approx(0.08, abs=0.01)


def test_twist_bones_share_the_forearms_twist(source):
    target, bones = made_rig("unreal", twist_bones=True)
    retarget(source, target)
    names = (bones["LeftForeArm"], "lowerarm_twist_Left", bones["LeftHand"])
    elbow, middle, wrist = (carried_direction(target, name, [0, 0, 1]) for name in names)
    assert degrees_between(elbow, wrist).max() > 60
    assert degrees_between(elbow, middle) == pytest.approx(degrees_between(elbow, wrist) / 2, abs=0.1)


def test_root_motion(source):
    target, bones = made_rig()
    tracks = {}
    for choice in ("HIPS", "ROOT", "IN_PLACE"):
        retarget(source, target, root_motion=choice)
        tracks[choice] = paths(target, bones, ["Root", "Hips"]).swapaxes(0, 1)
    root, hips = tracks["HIPS"]
    assert not root.any()
    assert np.linalg.norm(hips[-1] - hips[0]) > 2
    assert tracks["ROOT"][1] == pytest.approx(hips, abs=1e-4)
    assert tracks["ROOT"][0] == pytest.approx(hips * [1, 1, 0], abs=0.08)  # less the sway
    assert tracks["IN_PLACE"][1] == pytest.approx(hips * [0, 0, 1], abs=0.08)  # only the sway


def test_mirror(source):
    target, bones = made_rig()
    retarget(source, target, mirror=True, foot_lock=False)
    expected = limb_directions(source, {role: other_side(role) for role in ROLES}) * [-1, 1, 1]
    assert degrees_between(expected, limb_directions(target, bones)).max() < 0.1


def test_any_humanoid_can_be_the_source(source):
    middle, _ = made_rig("biped", arm_drop=0.8, y_up=True)
    target, bones = made_rig("unreal")
    retarget(source, middle, foot_lock=False)
    retarget(middle, target, foot_lock=False)
    assert worst_limb_error(source, target, bones) < 0.1


def test_the_targets_old_action_is_kept_and_leaves_no_pose_behind(source):
    target, bones = made_rig(spine=5)
    for bone in target.pose.bones:
        bone.rotation_quaternion, bone.location = (0.8, 0.6, 0, 0), (0.1, 0, 0)
        bone.keyframe_insert("rotation_quaternion", frame=1)
    old = target.animation_data.action
    retarget(source, target, foot_lock=False)
    assert target.animation_data.action != old
    assert old.use_fake_user
    assert worst_limb_error(source, target, bones) < 0.1


def test_rigify_follows_in_both_ik_and_fk(source):
    target = rigify_human()
    bones = recognise(Rig(target))
    deforming = {role: name.replace("ORG-", "DEF-") for role, name in bones.items()}
    switches = [bone for bone in target.pose.bones if "IK_FK" in bone]
    for foot_lock in (False, True):
        retarget(source, target, foot_lock=foot_lock, root_motion="ROOT")
        poses = []
        for fk in (0.0, 1.0):
            for bone in switches:
                bone["IK_FK"] = fk
            target.update_tag()
            poses.append(paths(target, deforming, ["LeftHand", "RightHand", "LeftFoot", "RightFoot", "LeftToeBase"]))
            if foot_lock:
                assert fastest_planted_foot(target, deforming) < 0.5
            else:
                errors = degrees_between(limb_directions(source, SAME_NAMES), limb_directions(target, deforming))
                assert errors.mean() < (0.1 if fk else 2.5)  # Rigify's IK squashes a bent limb a little.
        assert poses[0] == pytest.approx(poses[1], abs=0.003)
    facing = carried_direction(source, "Head", [0, -1, 0]), carried_direction(target, deforming["Head"], [0, -1, 0])
    assert degrees_between(*facing).max() < 0.1
    joints = ["Hips", "Head", "RightFoot"]
    before = paths(target, deforming, joints)
    bpy.ops.limber.append(source=source.name, target=target.name, frame=40, root_motion="ROOT")
    assert paths(target, deforming, joints)[:40] == pytest.approx(before[:40], abs=0.002)
    bpy.ops.limber.retarget(source=source.name, target=target.name)
    assert not any(prefix in curve.data_path for curve in curves_of(target) for prefix in ("ORG-", "MCH-", "DEF-"))


def test_random_armatures_are_retargeted_or_refused_by_name(source):
    random = np.random.default_rng(0)
    for count in random.integers(13, 60, 40):
        target = new_armature("tangle", bpy.context.scene.collection)
        with editing_bones(target) as bones:
            for number in range(count):
                bone = bones.new(str(number))
                bone.head, bone.tail = random.normal(size=(2, 3))
                bone.parent = bones[int(random.integers(max(0, number - 4), number))] if number % 30 else None
        try:
            retarget(source, target)
        except RuntimeError as error:
            assert str(error).count("\n") == 1
            assert target.name in str(error)


def test_a_rig_that_is_no_humanoid_is_refused_untouched(source):
    bpy.ops.object.armature_add()
    with pytest.raises(RuntimeError, match="not recognised as a humanoid"):
        retarget(source, bpy.context.object)
    assert bpy.context.object.animation_data is None
