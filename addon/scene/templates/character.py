"""A skinned character copied out of the scene, so that posing it changes nothing of the user's."""

from dataclasses import dataclass

import bpy
import numpy as np

from ....tracking_core.body.anatomy import BONE_NAMES
from ....tracking_core.errors import InputError
from ..body_mesh import BODY_KEY
from ..retarget.humanoid import Humanoid
from ..retarget.skin import read_array, resting, roles_of_bones, shown_meshes, weights_of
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
    if not (meshes := shown_meshes(rig)):
        raise InputError(f"{rig.object.name!r} deforms no visible mesh")
    parts = {name: BONE_NAMES.index(role) for name, role in roles_of_bones(rig, humanoid).items()}
    with resting(rig) as graph:
        to_rest = rig.bind_to_rest(humanoid.bones["Hips"])
        return _joined([_copy_mesh(mesh.evaluated_get(graph), to_rest, parts) for mesh in meshes])


def _copy_mesh(item: bpy.types.Object, to_rest: np.ndarray, parts: dict[str, int]) -> Character:
    mesh, placement = item.data, to_rest @ np.array(item.matrix_world)
    vertices = read_array(mesh.vertices, "co", 3) @ placement[:3, :3].T + placement[:3, 3]
    corners = read_array(mesh.loop_triangles, "loops", 3, "i4")
    triangles = read_array(mesh.loops, "vertex_index", 1, "i4")[corners, 0]
    uv_layer = next((layer for layer in mesh.uv_layers if layer.active_render), None)
    uvs = read_array(uv_layer.uv, "vector", 2)[corners] if uv_layer else np.zeros((*corners.shape, 2))

    materials = [slot.material and slot.material.original for slot in item.material_slots]
    paints = [paint_of(material) for material in materials or [None]]
    painted_with = np.minimum(read_array(mesh.loop_triangles, "material_index", 1, "i4")[:, 0], len(paints) - 1)
    tints, layers = np.ones((*corners.shape, 3)), mesh.color_attributes
    for index, paint in enumerate(paints):
        if paint.attribute is not None and (layer := layers.get(paint.attribute or layers.default_color_name)):
            rows = (corners if layer.domain == "CORNER" else triangles)[painted_with == index]
            tints[painted_with == index] = read_array(layer.data, "color_srgb", 4)[rows, :3]
    coloured = BODY_KEY not in item.original.data
    weights = weights_of(item, parts, len(BONE_NAMES), range(len(vertices)))
    return Character(vertices, weights, triangles, uvs, tints, painted_with, paints, coloured)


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
