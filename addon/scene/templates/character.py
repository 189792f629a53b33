"""A skinned character copied out of the scene, so that posing it changes nothing of the user's."""

from dataclasses import dataclass

import bpy
import numpy as np

from ....tracking_core.body.anatomy import BONE_NAMES
from ....tracking_core.errors import InputError
from ..body_mesh import BODY_KEY
from ..retarget.humanoid import Humanoid
from ..retarget.rigify import original_of
from ..rig import Rig
from .paint import Paint, paint_of


@dataclass(frozen=True)
class Character:
    """V vertices and F triangles, weighted to the J bones of `anatomy.BONES`.

    Attributes:
        vertices: (V, 3), in the world, with the rig at rest.
        weights: (V, J); rows sum to 1.
        triangles: (F, 3).
        uvs, tints: (F, 3, 2) and (F, 3, 3): each corner's texture coordinates, and a factor on its paint.
        painted_with: (F,), indices into `paints`.
        coloured: False for a fitted body, whose colour is not the performer's.
    """

    vertices: np.ndarray
    weights: np.ndarray
    triangles: np.ndarray
    uvs: np.ndarray
    tints: np.ndarray
    painted_with: np.ndarray
    paints: list[Paint]
    coloured: bool


def copy_character(rig: Rig, humanoid: Humanoid) -> Character:
    """The meshes of the rig that a render would show, or its fitted body, with their modifiers applied."""
    meshes = [
        mesh
        for mesh in rig.meshes()
        if not mesh.hide_viewport and mesh.data.polygons and (not mesh.hide_render or BODY_KEY in mesh.data)
    ]
    if not meshes:
        raise InputError(f"{rig.object.name!r} deforms no visible mesh")
    parts = _parts_of_bones(rig, humanoid)
    to_rest = rig.bind_to_rest(humanoid.bones["Hips"])
    position, rig.object.data.pose_position = rig.object.data.pose_position, "REST"
    try:
        graph = bpy.context.evaluated_depsgraph_get()
        return _joined([_copy_mesh(mesh.evaluated_get(graph), to_rest, parts) for mesh in meshes])
    finally:
        rig.object.data.pose_position = position
        bpy.context.view_layer.update()


def _copy_mesh(item: bpy.types.Object, to_rest: np.ndarray, parts: dict[str, int]) -> Character:
    mesh, placement = item.data, to_rest @ np.array(item.matrix_world)
    vertices = _read(mesh.vertices, "co", 3) @ placement[:3, :3].T + placement[:3, 3]
    corners = _read(mesh.loop_triangles, "loops", 3, "i4")
    triangles = _read(mesh.loops, "vertex_index", 1, "i4")[corners, 0]
    uv_layer = next((layer for layer in mesh.uv_layers if layer.active_render), None)
    uvs = _read(uv_layer.uv, "vector", 2)[corners] if uv_layer else np.zeros((*corners.shape, 2))

    materials = [slot.material and slot.material.original for slot in item.material_slots]
    paints = [paint_of(material) for material in materials or [None]]
    painted_with = np.minimum(_read(mesh.loop_triangles, "material_index", 1, "i4")[:, 0], len(paints) - 1)
    tints, layers = np.ones((*corners.shape, 3)), mesh.color_attributes
    for index, paint in enumerate(paints):
        if paint.attribute is not None and (layer := layers.get(paint.attribute or layers.default_color_name)):
            rows = (corners if layer.domain == "CORNER" else triangles)[painted_with == index]
            tints[painted_with == index] = _read(layer.data, "color_srgb", 4)[rows, :3]
    coloured = BODY_KEY not in item.original.data
    return Character(vertices, _weights(item, parts), triangles, uvs, tints, painted_with, paints, coloured)


def _joined(pieces: list[Character]) -> Character:
    first_vertices = np.cumsum([0, *(len(piece.vertices) for piece in pieces)])
    first_paints = np.cumsum([0, *(len(piece.paints) for piece in pieces)])
    return Character(
        vertices=np.concatenate([piece.vertices for piece in pieces]),
        weights=np.concatenate([piece.weights for piece in pieces]),
        triangles=np.concatenate([piece.triangles + first_vertices[k] for k, piece in enumerate(pieces)]),
        uvs=np.concatenate([piece.uvs for piece in pieces]),
        tints=np.concatenate([piece.tints for piece in pieces]),
        painted_with=np.concatenate([piece.painted_with + first_paints[k] for k, piece in enumerate(pieces)]),
        paints=[paint for piece in pieces for paint in piece.paints],
        coloured=any(piece.coloured for piece in pieces),
    )


def _read(items: bpy.types.bpy_prop_collection, name: str, width: int, dtype: str = "f4") -> np.ndarray:
    values = np.empty((len(items), width), dtype)
    items.foreach_get(name, values.ravel())
    return values


def _parts_of_bones(rig: Rig, humanoid: Humanoid) -> dict[str, int]:
    """For each of the rig's bones, the index of the part that it moves with: a finger's is the hand's."""
    mapped = {name: BONE_NAMES.index(role) for role, name in humanoid.bones.items() if role != "Root"}
    parts = {}
    for name in rig.rest:
        start = original_of(rig, name)
        parts[name] = next((mapped[bone] for bone in [start, *rig.ancestors(start)] if bone in mapped), 0)
    return parts


def _weights(item: bpy.types.Object, parts: dict[str, int]) -> np.ndarray:
    weights = np.zeros((len(item.data.vertices), len(BONE_NAMES)), "f4")
    groups = {group.index: parts[group.name] for group in item.vertex_groups if group.name in parts}
    for vertex in item.data.vertices:
        for member in vertex.groups:
            if member.group in groups:
                weights[vertex.index, groups[member.group]] += member.weight
    weights[~weights.any(axis=1), parts.get(item.parent_bone, 0)] = 1  # as for a rigid piece on one bone
    return weights / weights.sum(axis=1, keepdims=True)
