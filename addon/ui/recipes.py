"""Retargeted actions remember how they were made, so that they can follow their take when it is solved again."""

import json
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace

import bpy
import numpy as np

from ...tracking_core.errors import InputError
from ..scene.actions import players_of, playing_alone, revise, seal
from ..scene.clock import scene_rate
from ..scene.placement import Anchor
from ..scene.retarget.options import Options
from ..scene.retarget.passes import Retargeted, retarget
from ..scene.retarget.recognise import bones_of
from ..scene.retarget.source import read_source
from ..scene.rig import Rig
from ..scene.sequence import plays_one_action
from .identity import SOURCE_KEY, tell_copies_apart
from .inputs import bone_map_of
from .state import warn
from .take_properties import is_tracked

_RECIPE_KEY = "limber_recipe"


@dataclass(frozen=True)
class Recipe:
    """`layered`: whether the source played NLA strips, and not just its take."""

    options: Options
    source: Anchor
    target: Anchor
    layered: bool = False

    def store(self, action: bpy.types.Action, source: bpy.types.Object) -> bpy.types.Action:
        if is_tracked(source):
            action[SOURCE_KEY] = source.data.limber_take.identity
        action[_RECIPE_KEY] = json.dumps(asdict(self))
        return action

    @classmethod
    def of(cls, action: bpy.types.Action) -> "Recipe":
        fields = json.loads(action[_RECIPE_KEY])
        return cls(
            Options(**fields["options"]), Anchor(**fields["source"]), Anchor(**fields["target"]), fields["layered"]
        )


def retargeted_action(source: bpy.types.Object, target: bpy.types.Object, options: Options) -> bpy.types.Action:
    """A new action, not yet assigned, in which `target` does what `source` does."""
    if source == target:
        raise InputError("the source and the target are the same armature")
    if not target.is_editable:
        raise InputError(f"{target.name!r} is linked from another file; make a library override of it first")
    tell_copies_apart()
    bpy.context.view_layer.update()
    motion = read_source(source, bone_map_of(source))
    rig, rate = Rig(target), scene_rate(bpy.context.scene)
    result = retarget(motion, rig, bone_map_of(target), rate, options)
    warn(result.warnings)
    recipe = Recipe(result.options, motion.anchor, Anchor.of(target, result.bones), not plays_one_action(source))
    return seal(recipe.store(result.keys.action(f"{target.name} {motion.name}"), source))


def refresh_followers(source: bpy.types.Object, take: bpy.types.Action) -> None:
    """Retarget again, as before, every action in use that came from the tracked armature, whose action is `take`."""
    rigs = [item for item in bpy.data.objects if item.type == "ARMATURE" and item.is_editable and item.users_scene]
    for data in dict.fromkeys(rig.data for rig in rigs if rig.data != source.data):
        twins = [rig for rig in rigs if rig.data == data]
        for action in dict.fromkeys(player.action for rig in twins for player in players_of(rig)):
            if action.get(SOURCE_KEY) != source.data.limber_take.identity:
                continue
            users = [rig for rig in twins if any(player.action == action for player in players_of(rig))]
            try:
                result = _made_again(Recipe.of(action), source, take, users[0])
                warn(result.warnings + revise(action, result.keys, users)[1])
            except InputError as error:
                warn([f"Not retargeted: {error}"])


def _made_again(
    recipe: Recipe, source: bpy.types.Object, take: bpy.types.Action, target: bpy.types.Object
) -> Retargeted:
    with ExitStack() as stack:
        if not recipe.layered:
            stack.enter_context(playing_alone(source, take))
        motion = read_source(source, bone_map_of(source), recipe.source)
    bones = bones_of(Rig(target), bone_map_of(target))
    rig = recipe.target.rig(target, bones)
    return retarget(motion, rig, bones, source.data.limber_take.scene_rate, recipe.options)


def adopt_first_release(source: bpy.types.Object) -> None:
    """Give recipes to the actions that version 1 retargeted from this armature. It knew takes by their content."""
    stored = source.data.limber_take
    for rig in (item for item in bpy.data.objects if item.type == "ARMATURE"):
        for action in (player.action for player in players_of(rig) if player.action.is_editable):
            old = action.get("limber_retarget")
            if old and old["take"] == f"{stored.name} {stored.person}":
                fields = old["options"].to_dict()
                matrix = np.reshape(fields.pop("target_matrix"), (4, 4)).tolist()
                anchors = [Anchor.of(each, bones_of(Rig(each), bone_map_of(each))) for each in (source, rig)]
                Recipe(Options(**fields), anchors[0], replace(anchors[1], matrix=matrix)).store(action, source)
                del action["limber_retarget"]
