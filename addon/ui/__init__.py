"""Panels, operators and properties.

Enabling the add-on loads these modules, so they import whatever needs numpy or scipy only when it is used.
"""

import bpy

from . import files, panels, properties, retargeting, state, templates, tracking

_MODULES = (properties, tracking, templates, retargeting, files, panels)
_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    [cls for module in _MODULES for cls in module.CLASSES]
)


def register() -> None:
    _register_classes()
    bpy.types.Scene.limber = bpy.props.PointerProperty(type=properties.Settings)
    bpy.types.Armature.limber_bones = bpy.props.CollectionProperty(type=properties.MappedBone)
    bpy.types.TOPBAR_MT_file_import.append(files.draw_import_menu)
    bpy.app.handlers.load_pre.append(state.reset)


def unregister() -> None:
    state.reset()
    bpy.app.handlers.load_pre.remove(state.reset)
    bpy.types.TOPBAR_MT_file_import.remove(files.draw_import_menu)
    del bpy.types.Armature.limber_bones
    del bpy.types.Scene.limber
    _unregister_classes()
