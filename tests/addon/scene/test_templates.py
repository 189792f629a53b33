import bpy
import numpy as np
import pytest
from made_rigs import made_rig, paint_with_checks, skin_with_planks
from made_takes import made_take

from limber.addon.capture.bank_file import read_bank, template_poses
from limber.addon.scene.takes import add_take
from limber.addon.scene.templates.rendering import render_bank
from limber.tracking_core.body.anatomy import BONE_NAMES


def rendered(armature, poses=3):
    steps = render_bank(armature, template_poses()[:poses])
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return end.value


def test_parts_and_depths_are_where_the_bones_are(scene):
    armature, _ = made_rig("unreal", arm_drop=0.8, y_up=True)
    skin_with_planks(armature, thickness=(4, 4), trunk=(10, 6))  # in its centimetres
    armature.location, armature.rotation_euler.z = (3, 1, 0), 1
    bpy.context.view_layer.update()
    bank = rendered(armature)
    assert np.array_equal(bank.parts > 0, bank.depths > 0)
    for bone, child in (("LeftLeg", "LeftFoot"), ("RightUpLeg", "RightLeg"), ("LeftForeArm", "LeftHand")):
        index, rows, columns = np.nonzero(bank.parts == 1 + BONE_NAMES.index(bone))
        points = bank.camera.rays(np.column_stack([columns, rows])) * bank.depths[index, rows, columns, None]
        ends = bank.joints[:, [BONE_NAMES.index(bone), BONE_NAMES.index(child)]]
        head, tail = bank.camera.to_local(ends, np.arange(len(ends)))[index].swapaxes(0, 1)
        off_axis = np.linalg.norm(np.cross(points - head, tail - head), axis=1) / np.linalg.norm(tail - head, axis=1)
        assert len(points) > 100
        assert off_axis.max() < 0.04 * np.sqrt(2) + 0.005


def test_colours_come_from_textures_attributes_and_plain_materials(scene):
    armature, _ = made_rig()
    skin = skin_with_planks(armature)
    paint_with_checks(skin)
    bank = rendered(armature, poses=1)
    assert set(np.unique(bank.colours[bank.parts > 0] // 8)) == {3, 16, 30}
    assert bank.coloured

    tree = skin.data.materials[0].node_tree
    socket = tree.nodes["Principled BSDF"].inputs["Base Color"]
    tree.links.remove(socket.links[0])
    socket.default_value = (1, 0.2159, 0, 1)
    assert (rendered(armature, poses=1).colours[bank.parts > 0] == (255, 128, 0)).all()

    layer = skin.data.color_attributes.new("paint", "FLOAT_COLOR", "POINT")
    layer.data.foreach_set("color", [0, 0, 1, 1] * len(layer.data))
    node = tree.nodes.new("ShaderNodeVertexColor")
    node.layer_name = "paint"
    tree.links.new(node.outputs["Color"], socket)
    assert (rendered(armature, poses=1).colours[bank.parts > 0] == (0, 0, 255)).all()


def test_the_operator_writes_a_bank_and_leaves_the_file_as_it_was(scene, tmp_path):
    armature = add_take(made_take(), scene, set_up_scene=True).armatures[0]
    scene.frame_set(30)

    def snapshot():
        counts = [len(blocks) for blocks in (bpy.data.objects, bpy.data.scenes, bpy.data.cameras, bpy.data.actions)]
        return counts, scene.render.engine, scene.frame_current, armature.pose.bones["LeftHand"].matrix.copy()

    before = snapshot()
    bpy.ops.limber.render_templates(filepath=str(tmp_path / "body.limberbank"), character=armature.name)
    assert snapshot() == before
    bank = read_bank(scene.limber.bank)
    assert not bank.coloured
    assert bank.parts.any(axis=(1, 2)).all()
    assert (tmp_path / "body.limberbank.png").exists()


def test_a_rig_with_no_mesh_is_refused(scene, tmp_path):
    with pytest.raises(RuntimeError, match="no visible mesh"):
        bpy.ops.limber.render_templates(filepath=str(tmp_path / "a.limberbank"), character=made_rig()[0].name)
    assert not list(tmp_path.iterdir())
