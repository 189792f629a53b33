"""Drawing over the viewport for the take in hand: contacts, keypoints, hypotheses and pins."""

from collections.abc import Sequence
from contextlib import suppress

import bpy

from ...tracking_core.errors import InputError
from .identity import take_in_hand
from .take_properties import is_correctable

dragged: list[Sequence[float]] = []  # while a joint is dragged: where it was and where it is, in the world
_handlers: list[object] = []


def register() -> None:
    _handlers.append(bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW"))


def unregister() -> None:
    bpy.types.SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")


def _draw() -> None:
    context = bpy.context
    armature, settings = take_in_hand(context), context.scene.limber
    if not (is_correctable(armature) and context.space_data.overlay.show_overlays and armature.visible_get()):
        return
    if "LIMBER_OT_pick_performer" in context.window.modal_operators:  # Another video is in view.
        return
    shown = settings.show_contacts or settings.show_keypoints or settings.show_hypotheses
    if shown or armature.data.limber_take.corrections or dragged:
        from .marks import draw_marks

        with suppress(InputError):  # Solve Again says what is wrong.
            draw_marks(context, armature, dragged)
