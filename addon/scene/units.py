"""The scene's unit of length. Takes are in metres."""

import bpy


def units_per_metre(scene: bpy.types.Scene) -> float:
    settings = scene.unit_settings
    return 1.0 if settings.system == "NONE" else float(1 / settings.scale_length)
