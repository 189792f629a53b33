"""Bringing take files into the scene, and revised ones onto the armatures that they came from."""

from collections.abc import Sequence
from pathlib import Path

import bpy

from ...tracking_core.body.anatomy import BONE_NAMES
from ...tracking_core.errors import InputError
from ..capture.acting.mask import load_mask
from ..capture.take_file import read_take_file
from ..scene.action_tags import CLOSE_UP_KEY, PERFORMANCE_KEY, SEAL, SOURCE_KEY
from ..scene.actions import assign_action, players_of, revise, seal
from ..scene.armature import performance_keys, select_only
from ..scene.clock import scene_rate
from ..scene.sequence import add_strips, set_aside
from ..scene.shapes import owners_in, shape_owners
from ..scene.takes import Added, add_take, cut_between, own_meshes
from ..scene.timeline import Timeline
from ..scene.transaction import all_or_nothing
from .correction_rows import add_saved
from .footage import pictures_of
from .identity import new_identity, tell_copies_apart
from .inputs import present
from .recipes import adopt_first_release, refresh_followers, retargeted_action
from .retargeting import options_of, retarget_onto
from .state import current, warn
from .stored_takes import store_take
from .take_properties import doubts_in_words


def open_takes(scene: bpy.types.Scene, paths: Sequence[Path]) -> None:
    """Add the shots of one video to the scene, and have the panel's target play the first person of each."""
    settings = scene.limber
    with all_or_nothing():
        shots = [add_take_file(scene, path, settings.set_up_scene, shot) for shot, path in enumerate(paths)]
    if len(shots) > 1 and settings.set_up_scene:
        cut_between(shots, scene)
    settings.source, settings.use_trim = shots[0].armatures[0], False
    settings.property_unset("trim")  # It was for another take.
    select_only(*shots[0].armatures)
    sources = [shot.armatures[0] for shot in shots]
    doubts = sum(len(armature.data.limber_take.doubts) for shot in shots for armature in shot.armatures)
    current.note = (f"{len(shots)} shots" if len(shots) > 1 else sources[0].name) + f": {doubts_in_words(doubts)}"
    if present(settings.target) and (settings.source.data.limber_take.bones or CLOSE_UP_KEY in settings.source.data):
        try:
            _retarget(scene, sources, settings.target)
        except InputError as error:  # The take is still good.
            warn([f"Not retargeted: {error}"])
    scene.frame_set(scene.frame_current)


def add_take_file(scene: bpy.types.Scene, path: Path, set_up_scene: bool, shot: int = 0) -> Added:
    take_file, take = read_take_file(path), new_identity()
    pictures = [pictures_of(info) if info.has_pictures else None for info in take_file.footage]
    mask = load_mask() if any(each.face for each in take_file.take.performances) else None
    added = add_take(take_file.take, scene, set_up_scene and not shot, take_file.figures, pictures, shot, mask)
    warn(added.warnings)
    for person, armature in enumerate(added.armatures):
        stored = armature.data.limber_take
        stored.identity, stored.take, stored.person, stored.scene_rate = new_identity(), take, person, scene_rate(scene)
        armature.animation_data.action[PERFORMANCE_KEY] = stored.performance
        for camera in added.cameras:
            stored.cameras.add().camera = camera
        store_take(stored, path, take_file)
        if not take_file.figures:
            performance = take_file.take.performances[person]
            for name in BONE_NAMES if performance.has_body else ():
                stored.bones.add().name = name
            stored.smoothness, stored.foot_lock = performance.feel.smoothness, performance.feel.foot_lock
            add_saved(stored, performance.corrections)
    return added


def _retarget(scene: bpy.types.Scene, sources: Sequence[bpy.types.Object], target: bpy.types.Object) -> None:
    if len(sources) == 1:
        retarget_onto(sources[0], target, options_of(scene))
    else:
        with all_or_nothing():
            actions = [retargeted_action(source, target, options_of(scene)) for source in sources]
            owners = {action: owners_in(action, target) for action in actions}
            everything = dict.fromkeys(owner for each in owners.values() for owner in each)
            for owner in everything:
                warn(set_aside(owner))
        for owner in everything:
            add_strips(owner, [(action, action.frame_range[0]) for action in actions if owner in owners[action]])
    for mesh in (mesh for source in sources for mesh in own_meshes(source)):  # They would stand inside the character.
        mesh.hide_render = True
        mesh.hide_set(True)


def update_take(armature: bpy.types.Object, path: Path) -> None:
    """Key a tracked armature from the revised take file at `path`, and the rigs that were retargeted from it."""
    tell_copies_apart()
    stored, take_file = armature.data.limber_take, read_take_file(path)
    if not stored.take:
        _adopt(armature)
    take, performance = take_file.take, take_file.take.performances[stored.person]
    timeline = Timeline.of(take.times, stored.scene_rate)
    keys = performance_keys(armature, take, performance, timeline)
    twins = [item for item in bpy.data.objects if item.data == armature.data]
    own = [player.action for player in players_of(armature) if player.action.get(PERFORMANCE_KEY) == stored.performance]
    for old in dict.fromkeys(own):
        warn(revise(old, keys, [*twins, *shape_owners(twins)])[1])
    if not own:
        action = seal(keys.action(armature.name))
        action[PERFORMANCE_KEY] = stored.performance
        warn(assign_action(armature, action))
    store_take(stored, path, take_file)
    refresh_followers(armature)
    bpy.context.scene.frame_set(bpy.context.scene.frame_current)


def _adopt(armature: bpy.types.Object) -> None:
    """Give a take of version 1 the marks that it lacks."""
    stored = armature.data.limber_take
    stored.take = new_identity()
    adopt_first_release(armature)
    for action in (player.action for player in players_of(armature)):
        if SEAL in action and not {SOURCE_KEY, PERFORMANCE_KEY, "limber_retarget"} & set(action.keys()):
            action[PERFORMANCE_KEY] = stored.performance
