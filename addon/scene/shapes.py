"""A character's shape keys. Their animation is in the armature's actions, in a slot for each mesh."""

from collections.abc import Iterable

import bpy
import numpy as np

from .action_tags import RECIPE_KEY
from .keying import curves_of
from .rig import Rig
from .sequence import put_on
from .timeline import stage_for


def shaped_meshes(rig: Rig) -> list[bpy.types.Object]:
    """The rig's meshes that have shape keys; of several with the same data, one."""
    meshes = [*rig.meshes(), *(child for child in rig.object.children_recursive if child.type == "MESH")]
    return list({mesh.data.shape_keys: mesh for mesh in meshes if mesh.data.shape_keys}.values())


def shape_owners(armatures: Iterable[bpy.types.Object]) -> list[bpy.types.Key]:
    """What is animated beside these armatures."""
    return list(dict.fromkeys(mesh.data.shape_keys for each in armatures for mesh in shaped_meshes(Rig(each))))


def shape_values(mesh: bpy.types.Object, frames: np.ndarray) -> dict[str, np.ndarray]:
    """The values (T,) of each shape key but the basis, at whole `frames` (T,)."""
    names = mesh.data.shape_keys.key_blocks.keys()
    values = np.empty((len(frames), len(names)), "f4")
    bare = bpy.data.objects.new("Limber", mesh.data)  # without modifiers to evaluate
    try:
        with stage_for(bare) as evaluated_at:
            for row, frame in zip(values, frames, strict=True):
                evaluated_at(frame).data.shape_keys.key_blocks.foreach_get("value", row)
    finally:
        bpy.data.objects.remove(bare)
    return dict(zip(names[1:], values.T[1:], strict=True))


def owners_in(action: bpy.types.Action, armature: bpy.types.Object) -> list[bpy.types.ID]:
    """The armature, and those of its meshes' shape keys that the action has a slot for."""
    return [armature, *(owner for owner in shape_owners([armature]) if f"KE{owner.name}" in action.slots)]


def put_shapes_on(owner: bpy.types.Key, action: bpy.types.Action, start: int | None, fade: int) -> list[str]:
    """As `put_on`. The user's own animation of other shape keys goes on playing below."""
    playing = owner.animation_data and owner.animation_data.action
    return put_on(owner, action, not playing or RECIPE_KEY in playing, start, fade)


def rest_shapes(owners: Iterable[bpy.types.Key]) -> None:
    """Stop the face of an earlier retargeting, whose body has been replaced."""
    for owner in owners:
        if owner.animation_data and (action := owner.animation_data.action) and RECIPE_KEY in action:
            blocks = [
                owner.path_resolve(curve.data_path.removesuffix(".value"))
                for curve in curves_of(owner)
                if curve.is_valid
            ]
            action.use_fake_user, owner.animation_data.action = True, None
            for block in blocks:
                block.value = 0
