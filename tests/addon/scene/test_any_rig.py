"""Skeletons of other programs' kinds, and rigs that are driven by constraints."""

import json
from pathlib import Path

import bpy
import numpy as np
import pytest
from made_rigs import PARTS, degrees_between, made_rig
from made_scenes import animated_skeleton, paths
from mathutils import Vector

from limber.addon.scene.armature import editing_bones, new_armature
from limber.addon.scene.keying import curves_of
from limber.addon.scene.retarget.by_shape import recognise_shape
from limber.addon.scene.retarget.recognise import recognise
from limber.addon.scene.rig import Rig
from limber.addon.ui.inputs import set_bone_map
from limber.addon.ui.state import current
from limber.tracking_core.clips.pose import LIMBS

HERE = Path(__file__).parent
CASES = json.loads((HERE / "rigs.json").read_text())
JOINTS = [role for limb in LIMBS for role in limb]
# In the order of PARTS.
NAMES = {
    "MakeHuman": "root spine01 neck01 head clavicle.{S} upperarm01.{S} lowerarm01.{S} wrist.{S} upperleg01.{S} "
    "lowerleg01.{S} foot.{S} toe1-1.{S}",
    "Character Creator": "CC_Base_Hip CC_Base_Spine02 CC_Base_NeckTwist01 CC_Base_Head "
    + " CC_Base_{S}_".join(["", "Clavicle", "Upperarm", "Forearm", "Hand", "Thigh", "Calf", "Foot", "ToeBase"]),
    "Genesis 8": "hip chestUpper neckLower head {s}Collar {s}ShldrBend {s}ForearmBend {s}Hand {s}ThighBend {s}Shin "
    "{s}Foot {s}Toe",
    "Genesis 9": "hip spine4 neck1 head {s}_shoulder {s}_upperarm {s}_forearm {s}_hand {s}_thigh {s}_shin {s}_foot "
    "{s}_toes",
    "MMD": "下半身 上半身 首 頭 {j}肩 {j}腕 {j}ひじ {j}手首 {j}足 {j}ひざ {j}足首 {j}足先ＥＸ",
    "mmd_tools": "下半身 上半身 首 頭 肩.{S} 腕.{S} ひじ.{S} 手首.{S} 足.{S} ひざ.{S} 足首.{S} 足先EX.{S}",
    "Auto-Rig Pro": "root.x spine_03.x neck.x head.x shoulder.{s} arm_stretch.{s} forearm_stretch.{s} hand.{s} "
    "thigh_stretch.{s} leg_stretch.{s} foot.{s} toes_01.{s}",
}


@pytest.fixture
def source(scene):
    return animated_skeleton()


def limb_errors(source, target, bones):
    both = paths(source, JOINTS), paths(target, [bones[role] for role in JOINTS])
    return degrees_between(*(np.diff(each.reshape(-1, 4, 3, 3), axis=2) for each in both))


def built(rows):
    armature = new_armature("rig", bpy.context.scene.collection)
    with editing_bones(armature) as bones:
        for name, parent, *head in rows:
            bone = bones.new(name)
            bone.head, bone.tail, bone.parent = head, np.add(head, (0, 0, 0.05)), parent and bones[parent]
    return armature


@pytest.mark.parametrize("case", CASES)
def test_every_case_is_mapped_and_follows(source, case):
    target = built(CASES[case]["bones"])
    bones = recognise(Rig(target))
    assert bones.items() >= CASES[case]["expected"].items()
    assert recognise_shape(Rig(target)).items() >= {role: bones[role] for role in JOINTS}.items()
    bpy.ops.limber.retarget(source=source.name, target=target.name, foot_lock=False)
    assert limb_errors(source, target, bones).max() < 0.1
    bpy.ops.limber.retarget(source=source.name, target=target.name)
    assert limb_errors(source, target, bones).mean(axis=0).max() < 3
    assert not current.warnings
    body = [bone.name for bone in target.data.bones if bone.name != bones.get("Root")]
    assert np.linalg.norm(np.ptp(paths(target, body), axis=0), axis=1).min() > 1  # None stays behind.
    assert paths(target, body)[..., 2].min() > -0.01


@pytest.mark.parametrize("scheme", NAMES)
def test_names_are_enough_for_a_rig_that_lies_on_its_back(scene, scheme):
    target, bones = made_rig(twist_bones=True, y_up=True)
    target.rotation_euler.x, expected = 0, {}
    for part, name in zip(PARTS, NAMES[scheme].split(), strict=True):
        for side, japanese in (("Left", "左"), ("Right", "右")) if "{" in name else (("", ""),):
            role = side + part.replace("Spine", "Spine2")
            expected[role] = name.format(S=side[:1], s=side[:1].lower(), j=japanese)
            target.data.bones[bones[role]].name = expected[role]
    bpy.context.view_layer.update()
    assert recognise(Rig(target)).items() >= expected.items()


def test_names_that_the_geometry_belies_give_way_and_a_users_map_gets_a_warning(scene, source):
    target, bones = made_rig("unreal")
    for name in [bone.name for bone in target.data.bones if bone.name.endswith("_l")]:
        left, right = target.data.bones[name], target.data.bones[name[:-1] + "r"]
        left.name, right.name, left.name = "swapping", name, name[:-1] + "r"
    assert recognise(Rig(target))["LeftHand"] == "hand_r"
    set_bone_map(scene, target, bones)
    bpy.ops.limber.retarget(source=source.name, target=target.name)
    assert "left and right may be swapped" in current.warnings[0]


def test_a_source_whose_rest_pose_is_folded_up_is_read_from_a_frame_that_stands(scene):
    bpy.ops.import_anim.bvh(filepath=str(HERE / "folded_rest.bvh"), global_scale=0.01)
    source, (target, bones) = bpy.context.object, made_rig()
    bpy.ops.limber.retarget(source=source.name, target=target.name)
    assert limb_errors(source, target, bones).max() < 0.5
    head, ankle, toes = paths(target, [bones[role] for role in ("Head", "LeftFoot", "LeftToeBase")])[0]
    assert (head[2], *(toes - ankle)) == pytest.approx((1.57, 0, -0.19, -0.06), abs=0.01)
    with pytest.raises(RuntimeError, match="does not stand in its rest pose"):
        bpy.ops.limber.retarget(source=target.name, target=source.name)
    source.animation_data.action.frame_range = (1, 3)
    for curve in curves_of(source):
        curve.mute = True
    for bone in source.pose.bones:
        bone.matrix_basis.identity()
    with pytest.raises(RuntimeError, match="stands straight neither at rest nor on any frame"):
        bpy.ops.limber.retarget(source=source.name, target=target.name)


def add_ik(target, bones, separate, child_of):
    """Goals and poles for each limb: on its own bones, or on `separate` chains that they copy, as FK ones do too."""
    with editing_bones(target) as edit:

        def copy(name, of, parent):
            bone = edit.new(name)
            bone.head, bone.tail, bone.roll, bone.parent, bone.use_deform = of.head, of.tail, of.roll, parent, False
            return bone

        for limb in LIMBS:
            chain = [edit[bones[role]] for role in limb]
            chain[0].tail.y = chain[1].head.y = 0.02 if "Arm" in limb[0] else -0.02
            for kind in ("ik", "fk") if separate else ():
                parent = chain[0].parent
                for bone in chain:
                    parent = copy(f"{kind} {bone.name}", bone, parent)
            handle = copy(f"handle {limb[2]}", chain[2], None if child_of else edit["root"])
            handle.translate(Vector((0, 0.05, -0.05)))
            copy(f"goal {limb[2]}", chain[2], handle)
            copy(f"pole {limb[2]}", chain[1], edit["root"]).translate(Vector((0, 20 * chain[1].head.y, 0)))

    def constrain(name, kind, subtarget):
        constraint = target.pose.bones[name].constraints.new(kind)
        constraint.target, constraint.subtarget = target, subtarget
        return constraint

    switches = []
    for number, limb in enumerate(LIMBS):
        prefix = "ik " * separate
        ik = constrain(prefix + bones[limb[1]], "IK", f"goal {limb[2]}")
        ik.chain_count, ik.pole_target, ik.pole_subtarget, ik.pole_angle = 2, target, f"pole {limb[2]}", number
        constrain(prefix + bones[limb[2]], "COPY_ROTATION", f"goal {limb[2]}")
        if child_of:
            constrain(f"handle {limb[2]}", "CHILD_OF", bones["Hips"])
        for name in (bones[role] for role in limb if separate):
            constrain(name, "COPY_TRANSFORMS", f"fk {name}")
            switches.append(constrain(name, "COPY_TRANSFORMS", f"ik {name}"))
    bpy.context.view_layer.update()
    return switches


@pytest.mark.parametrize(("separate", "child_of"), [(False, False), (True, True)])
def test_ik_goals_poles_and_fk_controls_get_keys(source, separate, child_of):
    target, bones = made_rig("unreal")
    switches = add_ik(target, bones, separate, child_of)
    bpy.ops.limber.retarget(source=source.name, target=target.name, root_motion="ROOT", foot_lock=False)
    assert not current.warnings
    assert {"handle LeftFoot", "pole RightHand"} <= {curve.group.name for curve in curves_of(target)}
    for influence in (1, 0):
        for switch in switches:
            switch.influence = influence
        assert limb_errors(source, target, bones).max() < 1


def test_a_constraint_that_no_key_can_serve_is_named(source):
    target = made_rig("unreal")[0]
    bpy.ops.object.empty_add(location=(1, 0, 1))
    ik = target.pose.bones["lowerarm_l"].constraints.new("IK")
    ik.target, ik.chain_count = bpy.context.object, 2
    bpy.ops.limber.retarget(source=source.name, target=target.name)
    assert current.warnings == ["Constraints override the new keys on upperarm_l, lowerarm_l"]
