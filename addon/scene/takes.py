"""A whole take in the scene: a collection with a skinned armature for each person and a camera for each view."""

from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path

import bpy

from ...tracking_core.body.surface import rest_surface
from ...tracking_core.take import Take
from .armature import add_armature, key_states, select_only
from .body_mesh import add_body
from .cameras import add_camera, look_through, show_footage
from .timeline import Timeline
from .transaction import all_or_nothing


@dataclass(frozen=True)
class Added:
    armatures: list[bpy.types.Object]
    cameras: list[bpy.types.Object]
    warnings: list[str]


def add_take(take: Take, scene: bpy.types.Scene, set_up_scene: bool, unpictured: Container[int] = ()) -> Added:
    """Add a take and leave its first armature active.

    With `set_up_scene`, the scene also gets the first view's camera and picture size, and the take's frame range.
    The views whose indices are in `unpictured` have no footage to show, as with depth alone.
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
            add_body(armature, rest_surface(performance.skeleton, performance.physique))
            added.armatures.append(armature)
        for view in take.views:
            label = f"{Path(view.source).stem} camera"
            added.cameras.append(add_camera(label, view.camera, take.times, timeline, collection))

    if set_up_scene:
        look_through(added.cameras[0], take.views[0].camera.size, timeline, scene)
    for index, view in enumerate(take.views):
        if index not in unpictured and not show_footage(added.cameras[index], view, timeline, scene):
            added.warnings.append(f"{view.source}: Blender cannot show this footage behind the camera")
    select_only(*added.armatures)
    scene.frame_set(scene.frame_current)
    return added
