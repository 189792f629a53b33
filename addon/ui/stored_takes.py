"""Take files in the scene. Each tracked armature keeps its own inside the .blend, so they move and undo together."""

import hashlib
import tempfile
from dataclasses import astuple, replace
from pathlib import Path

import bpy
import numpy as np

from ...tracking_core.acting_doubts import doubtful_parts
from ...tracking_core.corrections import Feel
from ...tracking_core.doubts import doubtful_stretches
from ...tracking_core.errors import InputError
from ..capture.take_file import TakeFile, read_take_file
from ..capture.tasks.revision import Revision
from ..scene.armature import take_space
from ..scene.footage import SOURCE_KEY
from .correction_rows import corrections_of
from .inputs import present
from .take_properties import FILE_KEY, is_correctable, is_tracked
from .versions import VERSION, check_version

_last_read: dict[str, TakeFile] = {}  # by its content's name; the overlay asks for it on every redraw


def store_take(stored: bpy.types.PropertyGroup, path: Path, take_file: TakeFile) -> None:
    times = take_file.take.times
    stored.pop(FILE_KEY, None)  # Blender cuts bytes off at the first zero when they replace others.
    stored[FILE_KEY] = content = path.read_bytes()
    stored.version, stored.name = VERSION, hashlib.sha256(content).hexdigest()[:16]
    stored.start, stored.take_rate, stored.frame_count = times[0], (len(times) - 1) / (times[-1] - times[0]), len(times)
    stored.doubts.clear()
    for performance in take_file.take.performances[stored.person :][:1]:
        doubts = doubtful_stretches(take_file.take, performance)
        for first, last, what in sorted(doubts + doubtful_parts(take_file.take, performance)):
            doubt = stored.doubts.add()
            doubt.name, doubt.first, doubt.last = what, stored.scene_frame(first), stored.scene_frame(last)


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


def revision_of(armature: bpy.types.Object, take: str) -> Revision:
    """The task that applies the armature's list of corrections, and its feel, to the take file at the path `take`."""
    stored = armature.data.limber_take
    return Revision(take, stored.person, tuple(corrections_of(stored)), Feel(stored.smoothness, stored.foot_lock))


def corrected_take(armature: bpy.types.Object, everyone: bool) -> TakeFile:
    """The take with its corrections applied, even those that wait; and if `everyone`, those of the other people."""
    take_file, own = stored_take(armature), armature.data.limber_take
    others = [item for item in bpy.data.objects if everyone and own.take and is_correctable(present(item))]
    people = {item.data.limber_take.person: item for item in others if item.data.limber_take.take == own.take}
    performances = list(take_file.take.performances)
    for person, item in (people | {own.person: armature}).items() if performances else ():
        saved, revision = stored_take(item), revision_of(item, item.name)
        solved = saved.take.performances[person]
        if revision.corrections != solved.corrections or not np.allclose(astuple(revision.feel), astuple(solved.feel)):
            solved = revision.applied_to(saved, lambda _: None).take.performances[person]
        performances[person] = solved
    return replace(take_file, take=replace(take_file.take, performances=tuple(performances)))


def space_of(armature: bpy.types.Object) -> np.ndarray:
    """The matrix (4, 4) from the take's world to the tracked armature's own space."""
    performance = stored_take(armature).take.performances[armature.data.limber_take.person]
    return take_space(armature, performance.skeleton)


def hypothesis_count(armature: bpy.types.Object, scene_frame: int) -> int:
    stored = armature.data.limber_take
    hypotheses = stored_take(armature).take.performances[stored.person].hypotheses
    return int(np.isfinite(hypotheses.log_heights[stored.take_frame(scene_frame)]).sum())


def _footage_of(camera: bpy.types.Object | None) -> str:
    images = [background.image for background in camera.data.background_images if background.image] if camera else []
    return bpy.path.abspath(images[0].filepath) if images and SOURCE_KEY not in images[0] else ""
