"""Reading what the user chose: paths, armatures and bone maps."""

import os
from pathlib import Path

import bpy

from ...tracking_core.errors import InputError
from ..scene.action_tags import POLISH_KEY

_PACKAGE = __name__.removesuffix(".addon.ui.inputs")


def absolute(path: str) -> str:
    """A path from Blender, which may start with `//`, as other programs need it."""
    if path.startswith("//") and not bpy.data.is_saved:
        raise InputError(f"{path}: is relative to the .blend file, which has not been saved")
    # Links stay as they are: resolving would rename a linked video, and turn a mapped drive into a server's address.
    return os.path.normpath(Path(bpy.path.abspath(path)).expanduser().absolute())


def user_folder(name: str) -> str:
    """A folder of our own that lasts as long as the extension is installed, or until Blender quits under pip."""
    if _PACKAGE.startswith("bl_ext."):
        return str(bpy.utils.extension_path_user(_PACKAGE, path=name, create=True))
    return str(Path(bpy.app.tempdir, f"limber-{name}"))


def present(item: bpy.types.Object | None) -> bpy.types.Object | None:
    """An object from the panel, unless the user has deleted it: the panel's own pointer keeps it in the file."""
    return item if item and item.users_scene else None


def chosen_armature(name: str, in_panel: bpy.types.Object | None, purpose: str) -> bpy.types.Object:
    """The armature that a script names, or else the panel's."""
    found = bpy.data.objects.get(name) if name else present(in_panel)
    if found is None or found.type != "ARMATURE":
        raise InputError(f"There is no armature named {name!r}" if name else f"Choose a {purpose} armature first")
    if found.mode == "EDIT":
        raise InputError(f"Leave Edit Mode on {found.name!r} first")
    return found


def bone_rows(armature: bpy.types.Object) -> bpy.types.bpy_prop_collection:
    """The rows of an armature's bone map. They are on its data, unless that is a library's and they were changed."""
    return next((kept.bones for kept in _kept_maps(armature)), armature.data.limber_bones)


def _kept_maps(armature: bpy.types.Object) -> list[bpy.types.PropertyGroup]:
    maps = [kept for scene in bpy.data.scenes for kept in scene.limber.bone_maps]
    return [kept for kept in maps if kept.armature == armature.data]


def bone_map_of(armature: bpy.types.Object) -> dict[str, str]:
    """The map that the user has filled in; empty if they left it to be recognised."""
    return {row.name: row.bone for row in bone_rows(armature) if row.bone}


def set_bone_map(scene: bpy.types.Scene, armature: bpy.types.Object, bones: dict[str, str]) -> None:
    from ..scene.retarget.roles import ROLES

    # Blender does not save changes to a library's data, even under an override.
    if (armature.data.library or armature.data.override_library) and not _kept_maps(armature):
        scene.limber.bone_maps.add().armature = armature.data
    rows = bone_rows(armature)
    rows.clear()
    for role in ROLES:
        row = rows.add()
        row.name, row.bone = role, bones.get(role, "")


def actions_for(armature: bpy.types.Object) -> list[bpy.types.Action]:
    """Those that move this armature's bones and no others, but for layers of polish."""

    def fits(action: bpy.types.Action) -> bool:
        bags = [bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags]
        groups = [[group.name in armature.data.bones for group in bag.groups] for bag in bags]
        return any(any(found) and found.count(False) <= 1 for found in groups)  # One may be the object's own.

    return [action for action in bpy.data.actions if action.users and POLISH_KEY not in action and fits(action)]
