"""Panels, operators and properties.

Enabling the add-on loads these modules, so they import whatever needs numpy or scipy only when it is used.
"""

import bpy

from . import (
    acting,
    correcting,
    files,
    finish_panels,
    finishing,
    identity,
    live,
    overlay,
    panels,
    picking,
    properties,
    queue,
    retargeting,
    review_panels,
    state,
    take_properties,
    templates,
    tracking,
    versions,
)

_MODULES = (
    properties,
    take_properties,
    tracking,
    live,
    picking,
    templates,
    correcting,
    retargeting,
    finishing,
    acting,
    files,
    queue,
    panels,
    review_panels,
    finish_panels,
)
_BEFORE_SAVING = (versions.stamp_settings, identity.tell_copies_apart)
_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    [cls for module in _MODULES for cls in module.CLASSES]
)


def register() -> None:
    _register_classes()
    bpy.types.Scene.limber = bpy.props.PointerProperty(type=properties.Settings)
    bpy.types.Armature.limber_bones = bpy.props.CollectionProperty(type=properties.MappedBone)
    bpy.types.Armature.limber_take = bpy.props.PointerProperty(type=take_properties.TrackedTake)
    bpy.types.Action.limber_export = bpy.props.BoolProperty(name="Export", description="Put this clip in the file")
    overlay.register()
    bpy.types.TOPBAR_MT_file_import.append(files.draw_import_menu)
    bpy.app.handlers.load_pre.append(state.reset)
    bpy.app.handlers.save_pre.extend(_BEFORE_SAVING)


def unregister() -> None:
    state.reset()
    for handler in _BEFORE_SAVING:
        bpy.app.handlers.save_pre.remove(handler)
    bpy.app.handlers.load_pre.remove(state.reset)
    bpy.types.TOPBAR_MT_file_import.remove(files.draw_import_menu)
    overlay.unregister()
    del bpy.types.Action.limber_export
    del bpy.types.Armature.limber_take
    del bpy.types.Armature.limber_bones
    del bpy.types.Scene.limber
    _unregister_classes()
