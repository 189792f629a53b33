"""Limber: markerless motion capture for Blender. This folder is both the extension and the pip package."""


# The imports wait for Blender's call, so the core and the command line load without bpy.
def register() -> None:
    from .addon import ui

    ui.register()


def unregister() -> None:
    from .addon import ui

    ui.unregister()
