"""A clean copy of a character, in a file's own axes and units, for Blender's exporters to write."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import bpy
import numpy as np
from mathutils import Matrix

from ..armature import editing_bones, keeping_selection, new_armature
from ..keying import Keys
from ..retarget.skin import resting
from ..rig import Rig, nearest_rotation
from ..transaction import temporarily
from .baking import Clip, affine
from .hierarchy import Parents


@dataclass(frozen=True)
class Double:
    """`names` gives each of its objects and meshes the name of the original, which Blender lets only one have."""

    collection: bpy.types.Collection
    armature: bpy.types.Object
    names: dict[str, str]

    def rest(self, bone: str) -> np.ndarray:
        return np.array(self.armature.data.bones[bone].matrix_local)

    def add_empty_clips(self, clips: Sequence[Clip]) -> None:
        """A strip of each clip's name and length, which is how the FBX exporter is told of several."""
        for clip in clips:
            keys = Keys(self.armature, np.array([0, max(clip.last - clip.first, 1)]))
            keys.add(self.armature, "location", np.zeros((1, 3)))
            track = self.armature.animation_data_create().nla_tracks.new()
            self.names[track.strips.new(uuid.uuid4().hex, 0, keys.action("Limber")).name] = clip.name


@contextmanager
def double_of(rig: Rig, parents: Parents, meshes: Sequence[bpy.types.Object], space: np.ndarray) -> Iterator[Double]:
    """`space` (4, 4) takes the undeformed character from the world to the file. A bone that the rig lacks is a root."""
    with keeping_selection(), temporarily():
        collection = bpy.data.collections.new("Limber export")
        bpy.context.scene.collection.children.link(collection)
        double = Double(collection, new_armature(uuid.uuid4().hex, collection), {})
        double.names[double.armature.name] = rig.object.name
        _add_bones(double.armature, rig, parents, space @ rig.world)
        with resting(rig) as graph:
            for mesh in meshes:
                _add_mesh(double, mesh, graph, space)
        yield double


def _add_bones(armature: bpy.types.Object, rig: Rig, parents: Parents, to_file: np.ndarray) -> None:
    stored = rig.object.data.bones
    size = np.cbrt(abs(np.linalg.det(to_file)))
    with editing_bones(armature) as bones:
        for name, parent in parents.items():
            bone, original = bones.new(name), stored.get(name)
            bone.tail.y = size * (original or stored[0]).length
            bone.parent, bone.use_deform = parent and bones[parent], bool(original and original.use_deform)
            if original:
                matrix = to_file @ np.array(original.matrix_local)
                axes = nearest_rotation(matrix[:3, :3])
                bone.matrix = Matrix(affine(axes * [np.sign(np.linalg.det(axes)), 1, 1], matrix[:3, 3]))


def _add_mesh(double: Double, mesh: bpy.types.Object, graph: bpy.types.Depsgraph, space: np.ndarray) -> None:
    """With its modifiers applied, unless that would lose its shape keys. One that rides on a bone is skinned to it."""
    evaluated = mesh.evaluated_get(graph)
    if mesh.data.shape_keys:
        data = mesh.data.copy()
        data.shape_keys.animation_data_clear()
    else:
        data = bpy.data.meshes.new_from_object(evaluated, preserve_all_data_layers=True, depsgraph=graph)
    matrix = space @ np.array(evaluated.matrix_world)
    data.transform(Matrix(matrix), shape_keys=True)
    if np.linalg.det(matrix) < 0:
        data.flip_normals()
    for index, slot in enumerate(mesh.material_slots[: len(data.materials)]):
        data.materials[index] = slot.material
    copy = bpy.data.objects.new(uuid.uuid4().hex, data)
    double.collection.objects.link(copy)
    data.name = uuid.uuid4().hex
    double.names.update({copy.name: mesh.name, data.name: mesh.data.name})
    copy.parent = copy.modifiers.new("Armature", "ARMATURE").object = double.armature
    if mesh.parent_type == "BONE" and not any(modifier.type == "ARMATURE" for modifier in mesh.modifiers):
        copy.vertex_groups.clear()
        copy.vertex_groups.new(name=mesh.parent_bone).add(range(len(data.vertices)), 1, "REPLACE")
        double.armature.data.bones[mesh.parent_bone].use_deform = True
