"""The meshes of a humanoid at rest, and which of its parts moves each vertex."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import bpy
import numpy as np

from ....tracking_core.body.anatomy import SIDES
from ....tracking_core.clips.feet import SOLE_PARTS, skinned_sole, usual_soles
from ....tracking_core.clips.hands import Figure, outermost
from ..actions import changed
from ..body_mesh import BODY_KEY
from ..face_mesh import FACE_KEY
from ..placement import transformed
from ..rig import Rig
from .humanoid import Humanoid
from .rigify import is_rigify, original_of

_MOST_VERTICES = 20_000  # of a mesh: beyond that, a sample has the same outline
_SHARE = 0.35  # the weight from which a vertex counts towards a part
_DANGLING = 0.25  # leg lengths: a bone further than this from its part is hair, a tail or a cape


def shown_meshes(rig: Rig) -> list[bpy.types.Object]:
    """Those of the rig that a render would show, or its fitted body."""
    meshes = [mesh for mesh in rig.meshes() if not mesh.hide_viewport and mesh.data.polygons]
    return [mesh for mesh in meshes if FACE_KEY not in mesh.data and (not mesh.hide_render or BODY_KEY in mesh.data)]


@contextmanager
def resting(rig: Rig) -> Iterator[bpy.types.Depsgraph]:
    """The scene, evaluated with the rig in its rest position."""
    try:
        with changed(rig.object.data, pose_position="REST"):
            yield bpy.context.evaluated_depsgraph_get()
    finally:
        bpy.context.view_layer.update()


def read_array(items: bpy.types.bpy_prop_collection, name: str, width: int, dtype: str = "f4") -> np.ndarray:
    values = np.empty((len(items), width), dtype)
    items.foreach_get(name, values.ravel())
    return values


def roles_of_bones(rig: Rig, humanoid: Humanoid) -> dict[str, str]:
    """For each of the rig's bones, the part that it moves with: a finger's is the hand's."""
    mapped = {name: role for role, name in humanoid.bones.items()}
    roles, rigify = {}, is_rigify(rig)
    for name in rig.rest:
        start = original_of(rig, name)
        line = [start, *rig.ancestors(start)]
        steps = next((index for index, bone in enumerate(line) if bone in mapped), 0)
        role = mapped.get(line[steps], "Root")
        driven = any(rig.object.pose.bones[bone].constraints for bone in line[:steps])
        if name not in mapped and (role == "Root" or (driven and not (rigify and start.startswith("ORG-")))):
            distances = _distances(rig, humanoid, (rig.head(name) + rig.tail(name)) / 2)
            role = min(distances, key=distances.__getitem__)
        roles[name] = "Hips" if role == "Root" else role
    return roles


def _distances(rig: Rig, humanoid: Humanoid, point: np.ndarray) -> dict[str, float]:
    """From a point to each mapped part, as the line from its head to its first child's."""
    distances = {}
    for role, name in humanoid.bones.items():
        children = (humanoid.bones.get(child) for child, parent in humanoid.parents.items() if parent == role)
        start, child = rig.head(name), next(filter(None, children), None)
        span = (rig.head(child) if child else rig.tail(name)) - start
        along = np.clip((point - start) @ span / (span @ span + 1e-12), 0, 1)
        distances[role] = np.inf if role == "Root" else float(np.linalg.norm(point - start - along * span))
    return distances


def weights_of(item: bpy.types.Object, columns: dict[str, int], count: int, vertices: Sequence[int]) -> np.ndarray:
    """(V, count): each bone adds its weight to its column. A rigid piece on a bone has all of its weight there."""
    weights, stored = np.zeros((len(vertices), count), "f4"), item.data.vertices
    groups = {group.index: columns[group.name] for group in item.vertex_groups if group.name in columns}
    for row, index in enumerate(vertices):
        for member in stored[index].groups:
            if member.group in groups:
                weights[row, groups[member.group]] += member.weight
    weights[~weights.any(axis=1), columns.get(item.parent_bone, 0)] = 1
    return weights / weights.sum(axis=1, keepdims=True)


def figure_of(rig: Rig, humanoid: Humanoid) -> Figure:
    """The outline of each part of the character. Props on its bones count only if it has no other skin."""
    meshes = shown_meshes(rig)
    meshes = [mesh for mesh in meshes if mesh.parent_type != "BONE"] or meshes
    if not meshes:
        return Figure(humanoid, {})
    roles = ["", *(role for role in humanoid.bones if role != "Root")]
    columns = {
        name: roles.index(role) * _is_flesh(rig, humanoid, name, role)
        for name, role in roles_of_bones(rig, humanoid).items()
    }
    with resting(rig) as graph:
        to_rest = rig.bind_to_rest(humanoid.bones["Hips"])
        table = np.vstack([_surface(mesh.evaluated_get(graph), to_rest, columns, len(roles)) for mesh in meshes])
    skin = {}
    for column, role in enumerate(roles[1:], 4):
        points = (table[table[:, column] > _SHARE, :3] - rig.head(humanoid.bones[role])) @ humanoid.to_standard[role].T
        if role.endswith("Hand"):  # not what it holds
            points = points[np.linalg.norm(points, axis=1) < 1.3 * np.linalg.norm(humanoid.offsets[role])]
        if len(points) > 3:
            skin[role] = points[outermost(points, 400)]
    soles = dict(usual_soles(humanoid))
    for side in (side for side in SIDES if side + "Foot" in skin):
        shares = np.array(
            [table[:, 3 + roles.index(side + part)] if side + part in roles else 0 * table[:, 0] for part in SOLE_PARTS]
        ).T
        soles[side] = _sole(rig, humanoid, side, table[:, :3], shares)
    return Figure(humanoid, skin, soles)


def _sole(rig: Rig, humanoid: Humanoid, side: str, points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """One of `Soles`, from `points` (V, 3) at rest and their `weights` (V, SOLE_PARTS)."""
    points = (points - rig.head(humanoid.bones[side + "Foot"])) @ humanoid.to_standard[side + "Foot"].T
    on_foot = weights[:, 1:].sum(axis=1) > _SHARE
    groups = [np.flatnonzero(on_foot & (np.rint(3 * weights[:, 2]) == third)) for third in range(4)]
    chosen = np.concatenate([group[outermost(points[group], 400)] for group in groups if len(group)])
    shares = weights[chosen] / weights[chosen].sum(axis=1, keepdims=True)
    return skinned_sole(humanoid, side, points[chosen], shares)


def _is_flesh(rig: Rig, humanoid: Humanoid, name: str, role: str) -> bool:
    return role.endswith("Hand") or _distances(rig, humanoid, rig.head(name))[role] < _DANGLING * humanoid.leg


def _surface(item: bpy.types.Object, to_rest: np.ndarray, columns: dict[str, int], count: int) -> np.ndarray:
    """Points with their weights (V, 3 + count). A coarse mesh also gives the middles of its edges."""
    total = len(item.data.vertices)
    chosen = range(0, total, total // _MOST_VERTICES + 1)
    points = transformed(to_rest @ np.array(item.matrix_world), read_array(item.data.vertices, "co", 3)[chosen])
    table = np.hstack([points, weights_of(item, columns, count, chosen)])
    if len(chosen) < total:
        return table
    return np.vstack([table, table[read_array(item.data.edges, "vertices", 2, "i4")].mean(axis=1)])
