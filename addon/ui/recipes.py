"""Retargeted actions remember how they were made, so that they can follow their take when it is solved again."""

import json
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import bpy
import numpy as np

from ...tracking_core.clips.pose import BoneMotion, Pose
from ...tracking_core.errors import InputError
from ..scene.action_tags import PERFORMANCE_KEY, RECIPE_KEY, SOURCE_KEY
from ..scene.actions import Player, players_of, playing_alone, repeat_for_ever, revise, seal
from ..scene.clock import scene_rate
from ..scene.placement import Anchor
from ..scene.retarget.acting import finger_bones
from ..scene.retarget.face import face_curves
from ..scene.retarget.fingers import hands_of
from ..scene.retarget.options import Options
from ..scene.retarget.passes import Retargeted, retarget
from ..scene.retarget.recognise import bones_of, humanoid_of
from ..scene.retarget.rigify import is_rigify, sample_as_keyed
from ..scene.retarget.source import Source, read_source
from ..scene.rig import Rig
from ..scene.sequence import heard_strips, playing_below, plays_one_action
from ..scene.shapes import shape_owners
from .identity import tell_copies_apart
from .inputs import bone_map_of, present
from .state import warn
from .take_properties import is_tracked


@dataclass(frozen=True)
class Recipe:
    """How an action was retargeted.

    Attributes:
        layered: Whether the source played NLA strips, and not just its take.
        junction: For one that goes on from another: the turns and heads of the two frames before it, by role.
        acted_before: Likewise, the last values of the curves of the fingers and the face.
    """

    options: Options
    source: Anchor
    target: Anchor
    layered: bool = False
    junction: dict[str, Any] = field(default_factory=dict)
    acted_before: dict[str, float] = field(default_factory=dict)

    def store(self, action: bpy.types.Action, source: bpy.types.Object) -> bpy.types.Action:
        if is_tracked(source):
            action[SOURCE_KEY] = source.data.limber_take.identity
        action[RECIPE_KEY] = json.dumps(asdict(self))
        return action

    @classmethod
    def of(cls, action: bpy.types.Action) -> "Recipe":
        fields = json.loads(action[RECIPE_KEY])
        anchors = {name: Anchor(**fields[name]) for name in ("source", "target")}
        return cls(**fields | anchors | {"options": Options(**fields["options"])})

    def rig_of(self, target: bpy.types.Object) -> Rig:
        return self.target.rig(target, bones_of(Rig(target), bone_map_of(target)))

    def junction_under(self, target: bpy.types.Object, strip: Player, frame: int) -> dict[str, Any]:
        pose = _played_under(self.rig_of(target), strip, np.array([frame - 1, frame]))
        return {role: [part.turn.tolist(), part.head.tolist()] for role, part in pose.items()}

    def cook(self, motion: Source, target: bpy.types.Object, player: Player, rate: float) -> Retargeted:
        """`player` is where the result will play; None for over all other clips."""
        rig = self.rig_of(target)
        before = {role: BoneMotion(*map(np.array, part)) for role, part in self.junction.items()}
        result = retarget(
            motion,
            rig,
            bone_map_of(target),
            rate,
            self.options,
            lambda frames: _played_under(rig, player, frames),
            before,
            self.acted_before,
        )
        warn(result.warnings)
        return result


def _played_under(rig: Rig, player: Player, frames: np.ndarray) -> Pose:
    humanoid = humanoid_of(rig, bone_map_of(rig.object))
    rig = Rig(rig.object, rig.placement)
    with playing_below(rig.object, player):
        if is_rigify(rig):
            return humanoid.pose_from(sample_as_keyed(rig, humanoid, frames))
        return humanoid.pose_from(rig.sample(list(humanoid.bones.values()), frames))


def _acted_on(rig: Rig, frame: int) -> dict[str, float]:
    hands, frames = hands_of(rig, humanoid_of(rig, bone_map_of(rig.object))), np.array([frame])
    with playing_below(rig.object, None):
        motions = rig.sample(finger_bones(hands), frames)
    curves = face_curves(rig, frames)
    for hand in hands.values():
        curves |= hand.curves_from(motions)
    return {name: float(values[0]) for name, values in curves.items()}


def retargeted_action(source: bpy.types.Object, target: bpy.types.Object, options: Options) -> bpy.types.Action:
    """A new action, not yet assigned, in which `target` does what `source` does."""
    if source == target:
        raise InputError("the source and the target are the same armature")
    if not target.is_editable:
        raise InputError(f"{target.name!r} is linked from another file; make a library override of it first")
    tell_copies_apart()
    bpy.context.view_layer.update()
    motion = read_source(source, bone_map_of(source))
    anchor = Anchor.of(target, bones_of(Rig(target), bone_map_of(target)))
    recipe = Recipe(options, motion.anchor, anchor, not plays_one_action(source))
    if options.start is not None and options.joins:
        recipe = replace(recipe, junction=recipe.junction_under(target, None, options.start))
        recipe = replace(recipe, acted_before=_acted_on(recipe.rig_of(target), options.start) if motion.curves else {})
    result = recipe.cook(motion, target, None, scene_rate(bpy.context.scene))
    # Godot loops a clip whose name ends so.
    action = result.keys.action(f"{target.name} {motion.name}" + "-loop" * options.loop)
    if options.loop and options.start is None:
        repeat_for_ever(action)
    return seal(replace(recipe, options=result.options).store(action, source))


def refresh_followers(source: bpy.types.Object) -> None:
    """Retarget again, as before, every action in use that came from this tracked armature."""
    rigs = [item for item in bpy.data.objects if item.type == "ARMATURE" and item.is_editable and item.users_scene]
    identity = source.data.limber_take.identity
    for data in dict.fromkeys(rig.data for rig in rigs):
        twins = [rig for rig in rigs if rig.data == data]
        followers = [rig for rig in twins if any(each.action.get(SOURCE_KEY) == identity for each in players_of(rig))]
        try:
            _refresh(followers, source)
        except InputError as error:
            warn([f"Not retargeted: {error}"])


def _refresh(twins: list[bpy.types.Object], solved: bpy.types.Object) -> None:
    """For rigs that share their bones, and perhaps their actions. Strips that met without a step still do."""
    players = [(rig, player) for rig in twins for player in players_of(rig) if SOURCE_KEY in player.action]
    meeting = [player for rig, player in players if player in heard_strips(rig) and _meets(rig, player)]
    done = set()
    for rig, player in players:
        action, recipe = player.action, Recipe.of(player.action)
        source, rejoin = _source_of(action), player in meeting and not _meets(rig, player)
        if action in done or not source or not (source.data == solved.data or rejoin):
            continue
        if rejoin:
            recipe = replace(recipe, junction=recipe.junction_under(rig, player, round(player.frame_start)))
        stored = source.data.limber_take
        takes = [each.action for each in players_of(source) if each.action.get(PERFORMANCE_KEY) == stored.performance]
        with nullcontext() if recipe.layered or not takes else playing_alone(source, takes[-1]):
            motion = read_source(source, bone_map_of(source), recipe.source)
        action, notes = revise(
            action, recipe.cook(motion, rig, player, stored.scene_rate).keys, [*twins, *shape_owners(twins)]
        )
        done.add(recipe.store(action, source))
        warn(notes)


def _meets(rig: bpy.types.Object, strip: bpy.types.NlaStrip) -> bool:
    """Whether a strip still starts from what it was joined to."""
    recipe = Recipe.of(strip.action)
    if not recipe.junction:
        return False
    now = recipe.junction_under(rig, strip, round(strip.frame_start))
    return all(np.allclose(part[1], now.get(role, part)[1], atol=3e-4) for role, part in recipe.junction.items())


def _source_of(action: bpy.types.Action) -> bpy.types.Object:
    tracked = [item for item in bpy.data.objects if is_tracked(present(item))]
    return next((item for item in tracked if item.data.limber_take.identity == action[SOURCE_KEY]), None)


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
                Recipe(
                    Options(**fields, place="SCALED", fit_hands=False), anchors[0], replace(anchors[1], matrix=matrix)
                ).store(action, source)
                del action["limber_retarget"]
