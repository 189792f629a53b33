"""The fitted metaball body as a mesh on a tracked armature."""

from collections.abc import Mapping

import bpy
import numpy as np

from ...tracking_core.body.anatomy import BONE_NAMES
from ...tracking_core.body.surface import Surface

BODY_KEY = "limber_body"  # a custom property that marks the mesh
_COLOURS = {"Limber body": (0.35, 0.6, 1.0, 0.7)}  # In the viewport, the performer shows through.
_WEIGHT_STEPS = 100  # Blender takes one weight at a time, for any number of vertices.


def skinned_object(
    name: str,
    armature: bpy.types.Object,
    points: np.ndarray,
    faces: np.ndarray,
    colours: Mapping[str, tuple[float, ...]],
) -> bpy.types.Object:
    """A new mesh beside the armature, and deformed by it. `colours` are its materials' names, and how to make them."""
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(points.tolist(), [], faces.tolist(), shade_flat=False)
    for material, colour in colours.items():
        if material not in bpy.data.materials:
            bpy.data.materials.new(material).diffuse_color = colour
        mesh.materials.append(bpy.data.materials[material])
    item = bpy.data.objects.new(name, mesh)
    armature.users_collection[0].objects.link(item)
    item.parent = item.modifiers.new("Armature", "ARMATURE").object = armature
    return item


def add_body(armature: bpy.types.Object, surface: Surface) -> bpy.types.Object:
    body = skinned_object(f"{armature.name} body", armature, surface.vertices, surface.faces, _COLOURS)
    body.data[BODY_KEY] = True
    for bone, steps in zip(BONE_NAMES, np.rint(surface.weights.T * _WEIGHT_STEPS), strict=True):
        group = body.vertex_groups.new(name=bone)
        for step in np.unique(steps[steps > 0]):
            group.add(np.flatnonzero(steps == step).tolist(), step / _WEIGHT_STEPS, "REPLACE")
    return body
