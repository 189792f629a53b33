"""Take files in the scene. Each tracked armature keeps its own inside the .blend, so they move and undo together."""

import hashlib
import tempfile
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np

from ...tracking_core.corrections import Correction
from ...tracking_core.doubts import doubtful_stretches
from ...tracking_core.errors import InputError
from ..capture.take_file import TakeFile, read_take_file
from ..scene.actions import revise
from ..scene.armature import keys_for
from ..scene.clock import scene_rate
from ..scene.takes import add_take
from ..scene.timeline import Timeline
from .inputs import present
from .retargeting import followers_of, refresh_targets, retarget_with
from .state import warn
from .take_properties import FILE_KEY, is_tracked
from .versions import VERSION, check_version

_last_read: dict[str, TakeFile] = {}  # by its content's name; the overlay asks for it on every redraw


def open_take(operator: bpy.types.Operator, scene: bpy.types.Scene, path: Path) -> None:
    """Add the take file at `path` to the scene, and move its first person onto the panel's target."""
    settings, take_file = scene.limber, read_take_file(path)
    unpictured = [index for index, info in enumerate(take_file.footage) if not info.has_pictures]
    added = add_take(take_file.take, scene, settings.set_up_scene, take_file.figures, unpictured)
    for person, armature in enumerate(added.armatures):
        stored = armature.data.limber_take
        stored.person, stored.scene_rate = person, scene_rate(scene)
        for camera in added.cameras:
            stored.cameras.add().camera = camera
        _store(stored, path, take_file)
        if not take_file.figures:
            performance = take_file.take.performances[person]
            for bone in armature.data.bones:
                stored.bones.add().name = bone.name
            stored.smoothness, stored.foot_lock = performance.feel.smoothness, performance.feel.foot_lock
            for correction in performance.corrections:
                add_correction(stored, correction)
    settings.source = added.armatures[0]
    warn(operator, added.warnings)
    if not take_file.figures and _retarget(operator, scene):
        body = settings.source.children[0]  # It would stand inside the user's character.
        body.hide_render = True
        body.hide_set(True)


def update_take(operator: bpy.types.Operator, scene: bpy.types.Scene, armature: bpy.types.Object, path: Path) -> None:
    """Key a tracked armature from the revised take file at `path`, and the rigs that were retargeted from it."""
    stored, take_file = armature.data.limber_take, read_take_file(path)
    take, performance = take_file.take, take_file.take.performances[stored.person]
    timeline, followers = Timeline.of(take.times, stored.scene_rate), followers_of(scene, armature)
    keys = keys_for(armature, performance.skeleton, timeline.frames, take.states_at(performance, timeline.times))
    warn(operator, revise(armature.animation_data.action, keys, [armature])[1])
    _store(stored, path, take_file)
    try:
        warn(operator, refresh_targets(scene, armature, followers))
    except InputError as error:
        warn(operator, [f"Not retargeted: {error}"])
    scene.frame_set(scene.frame_current)


def _retarget(operator: bpy.types.Operator, scene: bpy.types.Scene) -> bool:
    """Whether the panel has a target, and that took the motion."""
    if not present(scene.limber.target):
        return False
    try:
        warn(operator, retarget_with(scene, scene.limber.source, scene.limber.target))
    except InputError as error:  # The take is still good.
        warn(operator, [f"Not retargeted: {error}"])
        return False
    return True


def _store(stored: bpy.types.PropertyGroup, path: Path, take_file: TakeFile) -> None:
    times = take_file.take.times
    stored.pop(FILE_KEY, None)  # Blender cuts bytes off at the first zero when they replace others.
    stored[FILE_KEY] = content = path.read_bytes()
    stored.version, stored.name = VERSION, hashlib.sha256(content).hexdigest()[:16]
    stored.start, stored.take_rate, stored.frame_count = times[0], (len(times) - 1) / (times[-1] - times[0]), len(times)
    stored.doubts.clear()
    for performance in take_file.take.performances[stored.person :][:1]:
        for first, last, what in doubtful_stretches(performance, stored.take_rate):
            doubt = stored.doubts.add()
            doubt.name, doubt.first, doubt.last = what, stored.scene_frame(first), stored.scene_frame(last)


def add_correction(stored: bpy.types.PropertyGroup, correction: Correction) -> None:
    """Add a row to the list. A pin or hypothesis takes the place of the one that it contradicts."""
    for index, old in reversed(list(enumerate(corrections_of(stored)))):
        if correction.values and old.kind == correction.kind and replace(old, values=correction.values) == correction:
            stored.corrections.remove(index)
    row = stored.corrections.add()
    row.kind, row.target, row.view = correction.kind, correction.target, correction.view
    row.first, row.last = correction.first, correction.last
    row.values, row.value_count = (*correction.values, 0, 0, 0)[:3], len(correction.values)


def corrections_of(stored: bpy.types.PropertyGroup) -> list[Correction]:
    return [
        Correction(
            row.kind,
            min(row.first, row.last),
            max(row.first, row.last),
            row.target,
            tuple(row.values[: row.value_count]),
            row.view,
        )
        for row in stored.corrections
    ]


def stored_take(armature: bpy.types.Object) -> TakeFile:
    """The take that an armature was made from. Its footage is where the cameras now find it."""
    if not is_tracked(armature):
        raise InputError(f"{armature.name!r} is not a tracked armature")
    stored = armature.data.limber_take
    check_version(stored)
    if stored.name not in _last_read:
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "stored.limber")
            path.write_bytes(stored[FILE_KEY])
            _last_read.clear()
            _last_read[stored.name] = read_take_file(path)
    take_file = _last_read[stored.name]
    paths = [_footage_of(row.camera) or info.path for row, info in zip(stored.cameras, take_file.footage, strict=True)]
    views = tuple(replace(view, source=path) for view, path in zip(take_file.take.views, paths, strict=True))
    footage = tuple(replace(info, path=path) for info, path in zip(take_file.footage, paths, strict=True))
    return replace(take_file, take=replace(take_file.take, views=views), footage=footage)


def hypothesis_count(armature: bpy.types.Object, scene_frame: int) -> int:
    stored = armature.data.limber_take
    hypotheses = stored_take(armature).take.performances[stored.person].hypotheses
    return int(np.isfinite(hypotheses.log_heights[stored.take_frame(scene_frame)]).sum())


def _footage_of(camera: bpy.types.Object | None) -> str:
    images = [background.image for background in camera.data.background_images if background.image] if camera else []
    return bpy.path.abspath(images[0].filepath) if images else ""
