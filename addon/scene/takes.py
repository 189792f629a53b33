"""A whole take in the scene: a collection with an armature for each person and a camera for each view."""

from dataclasses import dataclass
from pathlib import Path

import bpy

from ...tracking_core.take import Take
from .armature import add_armature, key_states, select_only
from .cameras import add_camera, show_footage
from .timeline import Timeline
from .transaction import all_or_nothing


@dataclass(frozen=True)
class Added:
    armatures: list[bpy.types.Object]
    cameras: list[bpy.types.Object]
    warnings: list[str]


def add_take(take: Take, scene: bpy.types.Scene, set_up_scene: bool) -> Added:
    """Add a take and leave its first armature active.

    With `set_up_scene`, the scene also gets the first view's camera and picture size, and ends where the take does.
    """
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    name, timeline = Path(take.views[0].source).stem, Timeline.of(take.times, scene)
    added = Added([], [], [])
    with all_or_nothing():
        collection = bpy.data.collections.new(name)
        scene.collection.children.link(collection)
        for number, performance in enumerate(take.performances, 1):
            label = name if len(take.performances) == 1 else f"{name} {number}"
            armature = add_armature(label, performance.skeleton, collection)
            key_states(armature, performance.skeleton, timeline.frames, take.states_at(performance, timeline.times))
            added.armatures.append(armature)
        for view in take.views:
            label = f"{Path(view.source).stem} camera"
            added.cameras.append(add_camera(label, view.camera, take.times, timeline, collection))

    if set_up_scene:
        scene.camera, scene.frame_end = added.cameras[0], int(timeline.frames[-1])
        scene.render.resolution_x, scene.render.resolution_y = take.views[0].camera.size
    for camera, view in zip(added.cameras, take.views, strict=True):
        if not show_footage(camera, view, timeline, scene):
            added.warnings.append(f"{view.source}: Blender cannot show this footage behind the camera")
    select_only(*added.armatures)
    scene.frame_set(scene.frame_current)
    return added
