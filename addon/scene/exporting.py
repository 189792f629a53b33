"""FBX and glTF files of one character and its action, through Blender's own exporters."""

from pathlib import Path

import bpy

from ...tracking_core.errors import InputError
from .keying import curves_of
from .retarget.rigify import is_rigify
from .rig import Rig


def export_character(armature: bpy.types.Object, path: Path) -> None:
    """Write the armature, the meshes that it deforms and its active action, as `.fbx` or `.glb`."""
    if not curves_of(armature):
        raise InputError(f"{armature.name!r} has no action to export")
    exporter, add_on = ("fbx", "FBX format") if path.suffix.lower() == ".fbx" else ("gltf", "glTF 2.0 format")
    if exporter not in dir(bpy.ops.export_scene):
        raise InputError(f"Turn on the add-on {add_on!r} in Blender's Preferences first")
    rig, scene = Rig(armature), bpy.context.scene
    deforming_only = is_rigify(rig)  # Its hundreds of controls mean nothing elsewhere.
    # A collection of our own picks the objects, so the user's selection plays no part.
    chosen = bpy.data.collections.new("Limber export")
    frames, hidden = (scene.frame_start, scene.frame_end), armature.hide_viewport
    try:
        armature.hide_viewport = False
        scene.collection.children.link(chosen)
        for item in [armature, *rig.meshes()]:
            chosen.objects.link(item)
        scene.frame_start, scene.frame_end = (round(frame) for frame in armature.animation_data.action.frame_range)
        if path.suffix.lower() == ".fbx":
            bpy.ops.export_scene.fbx(
                filepath=str(path),
                collection=chosen.name,
                use_armature_deform_only=deforming_only,
                add_leaf_bones=False,
                bake_anim_use_all_actions=False,
                bake_anim_use_nla_strips=False,
                bake_anim_simplify_factor=0,
            )
        else:
            bpy.ops.export_scene.gltf(
                filepath=str(path),
                collection=chosen.name,
                export_def_bones=deforming_only,
                export_animation_mode="ACTIVE_ACTIONS",
                export_anim_slide_to_zero=True,
            )
    except RuntimeError as error:  # An exporter's failure, as on a full disk, comes with its whole traceback.
        cause = [line for line in str(error).splitlines() if line and not line.startswith("Location:")][-1]
        raise InputError(f"{armature.name!r} could not be exported: {cause}") from error
    finally:
        scene.frame_start, scene.frame_end = frames
        armature.hide_viewport = hidden
        bpy.data.collections.remove(chosen)
