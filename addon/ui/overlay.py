"""Drawing over the viewport for the active tracked armature: keypoints, hypotheses and pins."""

from collections.abc import Sequence

import bpy

from .take_properties import is_correctable

dragged: list[Sequence[float]] = []  # while a joint is dragged: where it was and where it is, in the world
_handlers: list[object] = []


def register() -> None:
    _handlers.append(bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW"))


def unregister() -> None:
    bpy.types.SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")


def _draw() -> None:
    context = bpy.context
    armature, settings = context.object, context.scene.limber
    if not (is_correctable(armature) and context.space_data.overlay.show_overlays):
        return
    if settings.show_keypoints or settings.show_hypotheses or armature.data.limber_take.corrections or dragged:
        from .marks import draw_marks

        draw_marks(context, armature, dragged)
