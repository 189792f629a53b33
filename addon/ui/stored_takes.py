"""Take files in the scene. Each tracked armature keeps its own inside the .blend, so they move and undo together."""

import tempfile
from pathlib import Path

import bpy

from ...tracking_core.errors import InputError
from ..capture.take_file import TakeFile, read_take_file
from ..scene.takes import add_take
from .properties import PERSON_KEY, TAKE_KEY, VERSION
from .retargeting import retarget_with
from .state import warn


def open_take(operator: bpy.types.Operator, scene: bpy.types.Scene, path: Path) -> None:
    """Add the take file at `path` to the scene, and move its first person onto the panel's target."""
    settings = scene.limber
    take_file = read_take_file(path)
    unpictured = [index for index, info in enumerate(take_file.footage) if not info.has_pictures]
    added = add_take(take_file.take, scene, settings.set_up_scene, take_file.figures, unpictured)
    for person, armature in enumerate(added.armatures):
        armature.data[TAKE_KEY], armature.data[PERSON_KEY] = path.read_bytes(), person
    settings.version, settings.source = VERSION, added.armatures[0]
    warn(operator, added.warnings)
    if settings.target and not take_file.figures:
        try:
            warn(operator, retarget_with(scene, settings.source, settings.target))
        except InputError as error:  # The take is still good.
            warn(operator, [f"Not retargeted: {error}"])


def stored_take(armature: bpy.types.Object) -> tuple[TakeFile, int]:
    """The take that an armature was made from, and which of its people the armature is."""
    if TAKE_KEY not in armature.data:
        raise InputError(f"{armature.name!r} is not a tracked armature")
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "stored.limber")
        path.write_bytes(armature.data[TAKE_KEY])
        return read_take_file(path), armature.data[PERSON_KEY]
