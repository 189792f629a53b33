"""The operator that turns a folder of videos into clips."""

from pathlib import Path

import bpy

from ...tracking_core.errors import InputError
from ..capture.batch import Outcome, takes_for, work_through
from ..capture.files import replacing
from ..capture.tasks.progress import Status
from ..scene.export.engines import ENGINES
from .background import Background, Steps, outside_edit_modes
from .inputs import absolute, bone_map_of, present
from .jobs import job_for_any
from .retargeting import options_of
from .state import current, warn


class RunQueue(Background, bpy.types.Operator):
    """Track each video in the folder, and export a clip of it on the target. What is already there is skipped"""

    bl_idname = "limber.run_queue"
    bl_label = "Run Queue"

    def steps(self, scratch: Path) -> Steps:
        settings, outcome = bpy.context.scene.limber, Outcome()
        if not (settings.queue_folder and settings.queue_output):
            raise InputError("Choose a folder of videos and an output folder first")
        takes = takes_for([Path(absolute(settings.queue_folder))], Path(absolute(settings.queue_output)))
        job, suffix = job_for_any(bpy.context.scene), ENGINES[settings.engine].suffix
        try:
            yield from work_through(takes, job, [suffix], _write_clip, outcome)
        finally:
            warn(outcome.failures + outcome.warnings)
            current.note = str(outcome)


def _write_clip(take: Path, path: Path) -> Steps:
    """The scene keeps only the target's new action, unassigned."""
    yield Status(fraction=1.0)
    yield from outside_edit_modes()
    from ..scene.armature import keeping_selection
    from ..scene.export.baking import Clip
    from ..scene.export.passes import export_character
    from ..scene.takes import copy_of_body
    from ..scene.transaction import temporarily
    from .opening import add_take_file
    from .recipes import retargeted_action

    scene, settings = bpy.context.scene, bpy.context.scene.limber
    options, engine = options_of(scene, place="ORIGIN", trim=None, loop=settings.queue_loops), ENGINES[settings.engine]
    with keeping_selection(), temporarily() as kept:
        source = add_take_file(scene, take, set_up_scene=False).armatures[0]
        target = present(settings.target) or copy_of_body(source)
        action = retargeted_action(source, target, options)
        first, last = map(round, action.frame_range)
        clip = Clip(path.stem + engine.loop_suffix * options.loop, first, last, action)
        with replacing(path) as partial:
            export_character(target, bone_map_of(target), partial, [clip], engine, settings.with_meshes)
        if target == settings.target:
            action.use_fake_user = action.limber_export = True
            kept.add(action)
    if present(settings.target):
        action.name = path.stem  # The take's own action had this name until now.


CLASSES = (RunQueue,)
