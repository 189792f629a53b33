"""The fitted metaball body as a mesh on a tracked armature."""

import bpy
import numpy as np

from ...tracking_core.body.anatomy import BONE_NAMES
from ...tracking_core.body.surface import Surface

BODY_KEY = "limber_body"  # a custom property that marks the mesh
_MATERIAL = "Limber body"
_WEIGHT_STEPS = 100  # Blender takes one weight at a time, for any number of vertices.


def add_body(armature: bpy.types.Object, surface: Surface) -> bpy.types.Object:
    name = f"{armature.name} body"
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(surface.vertices.tolist(), [], surface.faces.tolist(), shade_flat=False)
    mesh[BODY_KEY] = True
    material = bpy.data.materials.get(_MATERIAL)
    if material is None:
        material = bpy.data.materials.new(_MATERIAL)
        material.diffuse_color = (0.35, 0.6, 1.0, 0.7)  # in the viewport, the performer shows through
    mesh.materials.append(material)
    body = bpy.data.objects.new(name, mesh)
    armature.users_collection[0].objects.link(body)
    body.parent = body.modifiers.new("Armature", "ARMATURE").object = armature
    for bone, steps in zip(BONE_NAMES, np.rint(surface.weights.T * _WEIGHT_STEPS), strict=True):
        group = body.vertex_groups.new(name=bone)
        for step in np.unique(steps[steps > 0]):
            group.add(np.flatnonzero(steps == step).tolist(), step / _WEIGHT_STEPS, "REPLACE")
    return body
