"""Fingers and the face on characters."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from export_readers import read_fbx
from made_acting import acted_take, face_channels, finger_degrees, hand_points
from made_rigs import degrees_between, made_rig, played, rigify_human, skin_with_planks
from made_scenes import open_take, pin_hand, solve_again
from made_takes import made_take
from mathutils import Matrix, Vector

from limber.addon.scene.armature import editing_bones
from limber.addon.scene.keying import curves_of
from limber.addon.scene.retarget.fingers import hands_of
from limber.addon.scene.retarget.recognise import humanoid_of
from limber.addon.scene.rig import Rig
from limber.tracking_core.body.face import CHANNELS
from limber.tracking_core.body.hand import FINGERS, HAND_POSES, TIPS
from limber.tracking_core.passes.acting.close_up import close_up_performance

TAKE, FRAMES = acted_take(), np.arange(1, 74, 6)
JAW = face_channels(TAKE.times)[:, CHANNELS.index("jawOpen")]


def character(
    fingers=FINGERS, joints=3, curl=0.0, named=True, palm_bones=False, keys=("jawOpen", "eyeBlink_L"), **body
):
    """A rig with fingers, eyes, a jaw and shape keys; and for each side and finger, its bones."""
    (armature, roles), chains = made_rig(**body), {}
    with editing_bones(armature) as bones:
        for side, sign in (("Left", 1), ("Right", -1)):
            hand = bones[roles[side + "Hand"]]
            axes = Vector((sign, 0, 0)).rotation_difference(hand.vector).to_matrix() @ Matrix.Diagonal((sign, 1, 1))
            for finger in fingers:
                is_thumb, parent, chain = finger == "Thumb", hand, chains.setdefault((side, finger), [])
                point = Vector((0.03, -0.03, -0.01) if is_thumb else (0.1, 0.022 * (FINGERS.index(finger) - 2), 0))
                step = Vector((0.7, -0.7, -0.1) if is_thumb else (1, 0, 0)) * 0.1 / joints
                for joint in range(-int(palm_bones and not is_thumb), joints):
                    bone = bones.new(f"{finger}{joint + 1}.{side[0]}" if named else f"b{len(bones)}")
                    step = Matrix.Rotation(curl * (joint >= 0 and not is_thumb), 3, "Y") @ step
                    head, tail = (point, point + step) if joint >= 0 else (0.3 * point, point)
                    bone.head, bone.tail, bone.roll = hand.head + axes @ head, hand.head + axes @ tail, len(bones)
                    bone.parent, parent, point = parent, bone, tail
                    chain += [bone.name] * (joint >= 0)
        for name, x, z in (("eye.L", 0.03, 0.1), ("eye.R", -0.03, 0.1), ("Jaw", 0, 0.03)):
            bone, head = bones.new(name), bones[roles["Head"]]
            bone.head, bone.tail, bone.parent = (
                head.head + Vector((x, -0.05, z)),
                head.head + Vector((x, -0.1, z)),
                head,
            )
    skin = skin_with_planks(armature)
    for name in ("Basis", *keys) if keys else ():
        block = skin.shape_key_add(name=name)
        block.value, block.data[0].co.z = 0, block.data[0].co.z + 0.01 * (name != "Basis")
    bpy.context.scene.limber.target, armature["skin"] = armature, skin
    return armature, roles, chains


def hand_of(armature, wrist, chains, frames=FRAMES):
    """(T, 21, 3), from the wrist's bone and five chains of three."""
    names = [name for chain in chains for name in chain]
    matrices = played(armature, [wrist, *names], frames)
    lengths = np.array([armature.data.bones[name].length for name in names[2::3]])
    tips = matrices[:, 3::3, :3, 3] + matrices[:, 3::3, :3, 1] * lengths[:, None]
    return np.insert(matrices[..., :3, 3], [4, 7, 10, 13, 16], tips, 1)


def true_hand(side):
    return hand_points(side, TAKE.performances[0].hands[side].states[FRAMES - 1])


def values(armature, name, frames=FRAMES):
    block, found = armature["skin"].data.shape_keys.key_blocks[name], []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame))
        found.append(block.value)
    return np.array(found)


def turned(armature, bone, parent, frame):
    """The bone's direction in its parent's frame at rest."""
    own, above = played(armature, [bone, parent], [frame])[0, :, :3, :3]
    return np.array(armature.data.bones[parent].matrix_local)[:3, :3] @ above.T @ own[:, 1]


@pytest.mark.parametrize("build", [{}, {"curl": 0.6, "arm_drop": 0.8}, {"named": False, "palm_bones": True}])
def test_fingers_point_as_the_performers_do(scene, build):
    armature, roles, chains = character(**build)
    scene.limber.fit_hands = False
    open_take(TAKE)
    for side, name in enumerate(("Left", "Right")):
        found, true = hand_of(armature, roles[name + "Hand"], [chains[name, f] for f in FINGERS]), true_hand(side)
        assert finger_degrees(found, true).max() < 0.5
        assert degrees_between(*(each[:, 9] - each[:, 0] for each in (found, true))).max() < 0.5


@pytest.mark.parametrize(
    ("fingers", "joints"), [(("Thumb", "Index", "Middle", "Pinky"), 2), (("Thumb", "Index"), 3), (FINGERS, 1)]
)
def test_fewer_fingers_or_joints_still_close(scene, fingers, joints):
    armature, roles, chains = character(fingers, joints, named=joints != 2)
    open_take(TAKE)
    tip = chains["Left", fingers[-1]][-1]
    assert degrees_between(turned(armature, tip, roles["LeftHand"], 1), [1, 0, 0]) < 2
    assert degrees_between(turned(armature, tip, roles["LeftHand"], 37), [1, 0, 0]) > 80


def test_a_pinch_stays_closed_on_other_proportions(scene):
    armature, roles, chains = character()
    with editing_bones(armature) as bones:  # a long index finger
        knuckle = bones[chains["Left", "Index"][0]].head.copy()
        for bone in (bones[name] for name in chains["Left", "Index"]):
            bone.head, bone.tail = (knuckle + 1.4 * (end - knuckle) for end in (bone.head, bone.tail))
    left, rng = TAKE.performances[0].hands[0], np.random.default_rng(0)
    tries = np.hstack([np.zeros((4000, 6)), HAND_POSES["grip"] + rng.normal(0, 0.12, (4000, 22))])
    tips = hand_points(0, tries)[:, TIPS]
    pinch = tries[np.abs(np.linalg.norm(tips[:, 0] - tips[:, 1], axis=1) - 0.01).argmin(), 6:]
    held = replace(left, states=np.hstack([left.states[:, :6], np.tile(pinch, (73, 1))]))
    gaps = []
    for scene.limber.fit_hands in (False, True):
        open_take(acted_take(hands=(held, None)))
        points = hand_of(armature, roles["LeftHand"], [chains["Left", finger] for finger in FINGERS], [10])[0]
        gaps.append(np.linalg.norm(points[4] - points[8]))
    assert gaps[1] < 0.013 < 0.018 < gaps[0]


def test_the_face_goes_on_shape_keys_and_what_is_left_on_bones(scene):
    armature, roles, _ = character(keys=("Jaw_Open", "eyeBlink_L", "eyeBlink_R", "Grin", "Belly"))
    row = scene.limber.shape_map.add()
    row.name, row.shape, row.weight = "Grin", "mouthSmileRight", 2
    open_take(TAKE)
    for name, share in (("Jaw_Open", 1), ("eyeBlink_L", 1 / 0.9), ("eyeBlink_R", 0), ("Grin", 1 / 0.9), ("Belly", 0)):
        assert values(armature, name) == pytest.approx(share * JAW[FRAMES - 1], abs=1e-4)
    assert turned(armature, "eye.R", roles["Head"], 19) == pytest.approx([np.sin(0.314), -np.cos(0.314), 0], abs=0.01)
    assert turned(armature, "Jaw", roles["Head"], 19) == pytest.approx([0, -1, 0], abs=1e-4)
    bpy.ops.limber.retarget(mirror=True)
    assert values(armature, "eyeBlink_R", [19]) > 0.99
    open_take(made_take())
    assert values(armature, "Jaw_Open", [19]) == 0

    bare, roles, _ = character(keys=())
    open_take(TAKE)
    assert turned(bare, "Jaw", roles["Head"], 19)[2] == pytest.approx(-np.sin(np.radians(18)), abs=0.01)


def test_a_close_up_lies_over_a_body_take(scene):
    armature, roles, chains = character()
    open_take(acted_take(face=None))
    names = [roles["LeftFoot"], roles["RightHand"], chains["Right", "Index"][2], roles["Head"]]
    before = played(armature, names, FRAMES)
    face, _ = close_up_performance([None, None, TAKE.performances[0].face], 1.8, 1, True)
    source = open_take(replace(TAKE, performances=(face,)))
    assert {curve.group.name for curve in curves_of(source)} == {"Neck", "Head"}
    after = played(armature, names, FRAMES)
    assert after[:, :3] == pytest.approx(before[:, :3], abs=1e-4)
    assert np.abs(after[:, 3] - before[:, 3]).max() > 0.1
    assert values(armature, "jawOpen") == pytest.approx(JAW[FRAMES - 1], abs=1e-4)
    assert not bpy.ops.limber.solve_again.poll()


def test_a_pose_holds_over_its_range_and_all_outlasts_solve_again(scene):
    armature, roles, chains = character()
    source = open_take(TAKE)
    bpy.ops.limber.set_hand_pose(armature=armature.name, pose="fist", side="Left", first=5, last=20)
    pin_hand(source)
    solve_again(source)
    found = hand_of(armature, roles["LeftHand"], [chains["Left", finger] for finger in FINGERS])
    fist = hand_points(0, np.tile(np.append(np.zeros(6), HAND_POSES["fist"]), (3, 1)))
    assert finger_degrees(found[1:4], fist).max() < 0.5
    assert finger_degrees(found[10:], true_hand(0)[10:]).max() < 0.5
    assert values(armature, "jawOpen") == pytest.approx(JAW[FRAMES - 1], abs=1e-4)
    assert len(bpy.data.actions) == 3
    with pytest.raises(RuntimeError, match="No fingers"):
        bpy.ops.limber.set_hand_pose(armature=made_rig()[0].name)


def test_appending_and_looping_leave_no_step(scene):
    armature, roles, chains = character()
    open_take(TAKE)
    bpy.ops.limber.append(frame=19)
    jaw = values(armature, "jawOpen", range(15, 40))
    assert np.abs(np.diff(jaw)).max() < 0.2
    assert jaw[-3] == pytest.approx(JAW[18], abs=1e-4)
    bpy.ops.limber.make_loop()
    first, last = armature.animation_data.action.frame_range
    assert values(armature, "jawOpen", [first + 3]) == pytest.approx(values(armature, "jawOpen", [last + 3]), abs=1e-4)
    ends = hand_of(armature, roles["RightHand"], [chains["Right", finger] for finger in FINGERS], [first, last])
    assert finger_degrees(ends[:1], ends[1:]) < 0.1


@pytest.mark.parametrize("on_character", [False, True])
def test_exports_carry_fingers_and_face(scene, tmp_path, on_character):
    target = character()[0] if on_character else None
    source = open_take(TAKE)
    armature, finger = (target, "Index2.R") if target else (source, "RightHandIndex2")
    if target:  # A chosen action brings its own face, whatever plays.
        scene.limber.clips, target.animation_data.action.limber_export = "CHOSEN", True
        open_take(made_take())
    for suffix in ("fbx", "glb"):
        bpy.ops.limber.export(filepath=str(tmp_path / f"a.{suffix}"), armature=armature.name)
    assert finger in read_fbx(tmp_path / "a.fbx")["bones"]
    for load, suffix in ((bpy.ops.import_scene.fbx, "fbx"), (bpy.ops.import_scene.gltf, "glb")):
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.context.scene.render.fps = 30
        load(filepath=str(tmp_path / f"a.{suffix}"))
        rig = next(item for item in bpy.data.objects if item.type == "ARMATURE")
        rig["skin"] = next(item for item in bpy.data.objects if item.type == "MESH" and item.data.shape_keys)
        assert values(rig, "jawOpen", range(74)).max() == pytest.approx(0.9, abs=0.01)
        parent = rig.data.bones[finger].parent.name
        assert degrees_between(*(turned(rig, finger, parent, frame) for frame in (1, 36))) > 60


def test_rigify_gets_fingers_jaw_lids_and_eyes(scene):
    scene.limber.target = rig = rigify_human()
    scene.limber.fit_hands, rig.pose.bones["f_index.01_master.R"].rotation_quaternion = False, (0.9, 0.4, 0, 0)
    open_take(TAKE)
    chains = list(hands_of(Rig(rig), humanoid_of(Rig(rig), {}))["Right"].chains.values())
    assert chains[1] == [f"ORG-f_index.0{k}.R" for k in (1, 2, 3)]
    assert finger_degrees(hand_of(rig, "ORG-hand.R", chains), true_hand(1)).max() < 1
    pairs = ["DEF-lid.T.L.002", "DEF-lid.B.L.002", "DEF-lid.T.R.002", "DEF-lid.B.R.002", "DEF-lip.T.L", "DEF-lip.B.L"]
    resting, acting = np.linalg.norm(np.diff(played(rig, pairs, [1, 19])[..., :3, 3], axis=1)[:, ::2], axis=-1)
    assert acting[0] < 0.15 * resting[0]
    assert acting[1] == pytest.approx(resting[1], rel=0.25)
    assert acting[2] > resting[2] + 0.02
    sights = [turned(rig, "ORG-eye.L", "ORG-spine.006", frame) for frame in (1, 19)]
    assert sights[1][0] - sights[0][0] == pytest.approx(np.sin(0.314), abs=0.02)
