"""Which of a character's actions go into an exported file."""

import re

import bpy

from ...tracking_core.errors import InputError
from ..scene.action_tags import SEAL
from ..scene.actions import players_of
from ..scene.export.baking import Clip
from ..scene.export.engines import Engine
from ..scene.sequence import heard_strips, loops, played_frames, played_name
from .inputs import actions_for


def clips_of(armature: bpy.types.Object, settings: bpy.types.PropertyGroup, engine: Engine) -> list[Clip]:
    """Only captured motion is moved to the origin: an action that was keyed by hand is where its animator wants it."""
    if settings.clips == "CHOSEN":
        actions = [action for action in actions_for(armature) if action.limber_export]
        if not actions:
            raise InputError(f"Tick the actions of {armature.name!r} to export")
        return [_alone(action, engine, settings.at_origin) for action in actions]
    if not (frames := played_frames(armature)):
        raise InputError(f"{armature.name!r} has no action to export")
    if settings.use_export_range:
        frames = min(settings.export_range), max(settings.export_range)
    name, strips = played_name(armature), heard_strips(armature)
    actions = [player.action for player in players_of(armature) if player in (*strips, armature.animation_data)]
    named = [] if settings.use_export_range else [action for action in actions if action.name == name]
    return [
        Clip(_name(name, named, engine), *frames, None, settings.at_origin and any(SEAL in each for each in actions))
    ]


def _alone(action: bpy.types.Action, engine: Engine, at_origin: bool) -> Clip:
    first, last = map(round, action.frame_range)
    return Clip(_name(action.name, [action], engine), first, last, action, at_origin and SEAL in action)


def _name(name: str, actions: list[bpy.types.Action], engine: Engine) -> str:
    marked = engine.loop_suffix and any(map(loops, actions))
    return re.sub(f"{engine.loop_suffix}(?=(\\.\\d+)?$)", "", name) + engine.loop_suffix if marked else name
