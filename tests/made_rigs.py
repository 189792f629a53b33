"""Humanoid armatures of many builds, and readings of where Blender puts their bones."""

import addon_utils
import bpy
import numpy as np
from mathutils import Matrix, Vector

from limber.addon.scene.armature import editing_bones, new_armature

PARTS = ["Hips", "Spine", "Neck", "Head", "Shoulder", "Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot", "ToeBase"]
NAMES = {
    "mixamo": "mixamorig:Hips mixamorig:Spine{n} mixamorig:Neck mixamorig:Head "
    + " ".join(f"mixamorig:{{side}}{part}" for part in PARTS[4:]),
    "unreal": "pelvis spine_0{n} neck_01 head clavicle_{s} upperarm_{s} lowerarm_{s} hand_{s} thigh_{s} calf_{s} "
    "foot_{s} ball_{s}",
    "biped": "Bip01_Pelvis Bip01_Spine{n} Bip01_Neck Bip01_Head Bip01_{S}_Clavicle Bip01_{S}_UpperArm "
    "Bip01_{S}_Forearm Bip01_{S}_Hand Bip01_{S}_Thigh Bip01_{S}_Calf Bip01_{S}_Foot Bip01_{S}_Toe0",
    "vrm": "J_Bip_C_Hips J_Bip_C_Spine{n} J_Bip_C_Neck J_Bip_C_Head J_Bip_{S}_Shoulder J_Bip_{S}_UpperArm "
    "J_Bip_{S}_LowerArm J_Bip_{S}_Hand J_Bip_{S}_UpperLeg J_Bip_{S}_LowerLeg J_Bip_{S}_Foot J_Bip_{S}_ToeBase",
    "unnamed": 'a"] b\\{n} c d e{s} f{s} g{s} 手{s} i{s} j{s} k{s} l{s}',
}


def made_rig(
    scheme="mixamo", arm_drop=0.0, spine=3, thigh=0.42, shin=0.42, twist_bones=False, y_up=False, seed=0, root=True
):
    """An armature with random bone rolls, and the bone that it has for each part."""
    names = dict(zip(PARTS, NAMES[scheme].split(), strict=True))
    armature, roles = new_armature(scheme, bpy.context.scene.collection), {}
    random = np.random.default_rng(seed)
    hips = Vector((0, 0, 0.08 + thigh + shin))
    with editing_bones(armature) as bones:

        def add(name, parent, head, tail):
            bone = bones.new(name)
            bone.parent, bone.head, bone.tail, bone.roll = parent, head, tail, random.uniform(-3, 3)
            return bone

        def chain(parent, parts, points, side=""):
            for number, (part, head, tail) in enumerate(zip(parts, points, points[1:], strict=False)):
                name = names[part].format(side=side, S=side[:1], s=side[:1].lower(), n=number)
                parent = add(name, parent, head, tail)
                roles[side + part] = parent.name
            return parent

        top = add("root", None, (0, 0, 0), (0, 0.3, 0)) if root else None
        heights = [0.02, *np.linspace(0.1, 0.55, spine + 1), 0.65, 0.85]
        chain(top, ["Hips", *["Spine"] * spine, "Neck", "Head"], [hips + Vector((0, 0, z)) for z in heights])
        roles["Spine2"] = roles.pop("Spine")
        roles |= {"Root": "root"} if root else {}
        for side, sign in (("Left", 1), ("Right", -1)):
            along, shoulder = (
                Vector((sign * np.cos(arm_drop), 0, -np.sin(arm_drop))),
                hips + Vector((sign * 0.2, 0, 0.5)),
            )
            arm = [hips + Vector((sign * 0.04, 0, 0.5)), *(shoulder + along * reach for reach in (0, 0.3, 0.55, 0.65))]
            chain(bones[roles["Neck" if scheme == "biped" else "Spine2"]], PARTS[4:8], arm, side)
            leg = [(0, hips.z), (0, hips.z - thigh), (0, 0.08), (-0.19, 0.02), (-0.26, 0.02)]
            top = bones[roles["Hips"]].children[0] if scheme == "biped" else bones[roles["Hips"]]
            chain(top, PARTS[8:], [Vector((sign * 0.13, y, z)) for y, z in leg], side)
            if twist_bones:
                forearm = bones[roles[side + "ForeArm"]]
                add(f"lowerarm_twist_{side}", forearm, forearm.center, forearm.tail)
                upper = bones[roles[side + "Arm"]]
                forearm.parent = add(f"upperarm_roll_{side}", upper, upper.center, upper.tail)
    if y_up:  # as FBX files arrive: centimetres, lying on their backs, with the object standing them up
        armature.data.transform(Matrix.Rotation(-np.pi / 2, 4, "X") @ Matrix.Scale(100, 4))
        armature.data.update_tag()
        armature.rotation_euler.x, armature.scale = np.pi / 2, (0.01,) * 3
    bpy.context.view_layer.update()
    return armature, roles


def rigify_human():
    addon_utils.enable("rigify", default_set=True)
    bpy.ops.object.armature_human_metarig_add()
    bpy.ops.pose.rigify_generate()
    bpy.ops.object.mode_set(mode="OBJECT")
    return bpy.data.objects["rig"]


def skin_with_planks(armature, thickness=(0.04, 0.02), trunk=(0.1, 0.05)):
    """A mesh with a flat box on each deforming bone, which shows twist. Sizes are half widths and depths."""
    bones = [bone for bone in armature.data.bones if bone.use_deform and bone.name != "root" and bone.length > 0.055]
    corners = [Vector((x, y, z)) for x in (-1, 1) for y in (0, 1) for z in (-1, 1)]
    sides = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
    mesh = bpy.data.meshes.new("planks")
    points = []
    for bone in bones:
        width, depth = trunk if abs(bone.head_local.x) < 0.01 and bone.length > 0.07 else thickness
        frame = (
            Matrix.Translation(bone.head_local) @ bone.MatrixFromAxisRoll(bone.tail_local - bone.head_local, 0).to_4x4()
        )
        points += [frame @ (corner * Vector((width, bone.length, depth))) for corner in corners]
    mesh.from_pydata(points, [], np.vstack([sides + 8 * index for index in range(len(bones))]).tolist())
    skin = bpy.data.objects.new("planks", mesh)
    bpy.context.scene.collection.objects.link(skin)
    skin.parent, skin.modifiers.new("Armature", "ARMATURE").object = armature, armature
    for index, bone in enumerate(bones):
        skin.vertex_groups.new(name=bone.name).add(range(8 * index, 8 * index + 8), 1, "REPLACE")
    return skin


def played(armature, names, frames):
    """World matrices (frames, names, 4, 4), as Blender evaluates them."""
    matrices = []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame))
        matrices.append([armature.matrix_world @ armature.pose.bones[name].matrix for name in names])
    return np.array(matrices)


def degrees_between(first, second):
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(first, second), axis=-1), np.sum(first * second, axis=-1)))


def paint_with_checks(skin, seed=0):
    """Give each face of a mesh its own patch of a texture of random, strong colours."""
    side = 32
    colours = np.random.default_rng(seed).choice([0.1, 0.5, 0.95], (side, side, 3))
    image = bpy.data.images.new("checks", 8 * side, 8 * side)
    image.pixels = np.pad(colours.repeat(8, 0).repeat(8, 1), ((0, 0), (0, 0), (0, 1)), constant_values=1).ravel()
    material = bpy.data.materials.new("checks")
    if material.node_tree is None:
        material.use_nodes = True
    nodes = material.node_tree.nodes
    texture = nodes.new("ShaderNodeTexImage")
    texture.image = image
    material.node_tree.links.new(texture.outputs["Color"], nodes["Principled BSDF"].inputs["Base Color"])
    skin.data.materials.append(material)
    patches = 2 * np.column_stack(np.divmod(np.arange(len(skin.data.polygons)), side // 2))
    uvs = (patches[:, None] + [(0, 0), (2, 0), (2, 2), (0, 2)]) / side
    skin.data.uv_layers.new().uv.foreach_set("vector", uvs.ravel())
