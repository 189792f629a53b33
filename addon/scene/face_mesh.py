"""The tracked face as a mask with ARKit's shape keys, on a tracked armature's head."""

import bpy
import numpy as np

from ...tracking_core.body.anatomy import BONE_NAMES
from ...tracking_core.body.arkit import ARKIT_NAMES
from ...tracking_core.body.face import EYES, Mask, arkit_weights
from ...tracking_core.body.skeleton import Skeleton
from .body_mesh import skinned_object
from .keying import Keys

FACE_KEY = "limber_face"  # a custom property that marks the mesh
_COLOURS = {"Limber face": (0.75, 0.85, 1.0, 1.0), "Limber eyes": (0.03, 0.04, 0.08, 1.0)}
_PROUD = np.array([0, -0.022, 0])  # body heights by which it stands out, clear of the body's own head


def add_face(armature: bpy.types.Object, skeleton: Skeleton, mask: Mask, unit: float) -> bpy.types.Object:
    place = skeleton.rest_heads[BONE_NAMES.index("Head")] + skeleton.height * (EYES + _PROUD)
    points, scale = unit * (place + skeleton.height * mask.points), unit * skeleton.height
    face = skinned_object(f"{armature.name} face", armature, points, mask.faces, _COLOURS)
    face.data[FACE_KEY] = True
    face.data.polygons.foreach_set("material_index", mask.is_iris.astype("i4"))
    face.vertex_groups.new(name="Head").add(range(len(points)), 1, "REPLACE")
    face.shape_key_add(name="Basis")
    for name, moves in zip(ARKIT_NAMES, mask.shapes, strict=True):
        block = face.shape_key_add(name=name, from_mix=False)
        block.data.foreach_set("co", (points + scale * moves).astype("f4").ravel())
        block.value = 0
    return face


def face_keys(face: bpy.types.Object, frames: np.ndarray, channels: np.ndarray) -> Keys:
    """For a mesh from `add_face`, and the face's channels (T, C) at `frames` (T,)."""
    keys = Keys(face.data.shape_keys, frames)
    for name, weights in zip(ARKIT_NAMES, arkit_weights(channels).T, strict=True):
        keys.add(keys.owner.key_blocks[name], "value", weights[:, None])
    return keys
