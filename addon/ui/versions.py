"""The version of what Limber keeps in a .blend file: the scenes' settings, and the takes on armatures."""

import bpy

from ...tracking_core.errors import InputError

VERSION = 2  # Raise it when those properties change their meaning, and whenever the take file's version rises.
LATER = "was saved by a later release of Limber; update to use it"


def version_property() -> object:
    return bpy.props.IntProperty(description="The layout of this data when it was saved", options={"HIDDEN"})


def is_later(data: bpy.types.PropertyGroup) -> bool:
    return bool(data.version > VERSION)


def check_version(data: bpy.types.PropertyGroup) -> None:
    if is_later(data):
        raise InputError(f"{data.id_data.name!r} {LATER}")


@bpy.app.handlers.persistent
def stamp_settings(*_: object) -> None:
    """Before saving. A scene that has no settings gets none."""
    for scene in bpy.data.scenes:
        if scene.is_editable and scene.is_property_set("limber") and not is_later(scene.limber):
            scene.limber.version = VERSION
