"""A whole take in the scene: a collection with an armature for each person and a camera for each view."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path

import bpy

from ...tracking_core.body.prismatic import FigurePerformance
from ...tracking_core.body.surface import rest_surface
from ...tracking_core.take import Take, View
from .actions import assign_action, seal
from .armature import add_armature, keys_for, select_only
from .body_mesh import add_body
from .cameras import add_camera, look_through, make_orthographic, show_footage
from .clock import scene_rate
from .flat_armature import add_flat_armature, facing_camera
from .timeline import Timeline
from .transaction import all_or_nothing


@dataclass(frozen=True)
class Added:
    armatures: list[bpy.types.Object]
    cameras: list[bpy.types.Object]
    warnings: list[str]


def add_take(
    take: Take,
    scene: bpy.types.Scene,
    set_up_scene: bool,
    figures: Sequence[FigurePerformance] = (),
    unpictured: Container[int] = (),
) -> Added:
    """Add a take and leave its first armature active.

    Args:
        set_up_scene: Whether the scene also gets the first view's camera and picture size, and the take's frames.
        figures: The 2D figures of a take that has no performances.
        unpictured: The indices of views that have no footage to show, as with depth alone.
    """
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    name, timeline = _name_of(take.views[0]), Timeline.of(take.times, scene_rate(scene))
    people = len(figures or take.performances)
    labels = [name] if people == 1 else [f"{name} {number + 1}" for number in range(people)]
    cameras = [facing_camera(view.camera, figures[0].figure.scale) if figures else view.camera for view in take.views]
    added = Added([], [], [])
    with all_or_nothing():
        collection = bpy.data.collections.new(name)
        scene.collection.children.link(collection)
        for label, performance in zip(labels, take.performances, strict=False):
            armature = add_armature(label, performance.skeleton, collection)
            states = take.states_at(performance, timeline.times)
            keys = keys_for(armature, performance.skeleton, timeline.frames, states)
            assign_action(armature, seal(keys.action(armature.name)))
            add_body(armature, rest_surface(performance.skeleton, performance.physique))
            added.armatures.append(armature)
        for label, figure in zip(labels, figures, strict=False):
            added.armatures.append(add_flat_armature(label, figure, cameras[0], take.times, timeline, collection))
        for view, camera in zip(take.views, cameras, strict=True):
            label = f"{_name_of(view)} camera"
            added.cameras.append(add_camera(label, camera, take.times, timeline, collection))
        if figures:
            make_orthographic(added.cameras[0], -cameras[0].positions[0, 1])

    if set_up_scene:
        look_through(added.cameras[0], cameras[0].size, timeline, scene)
    for index, view in enumerate(take.views):
        if index not in unpictured and not show_footage(added.cameras[index], view, timeline, scene):
            added.warnings.append(f"{view.source}: Blender cannot show this footage behind the camera")
    select_only(*added.armatures)
    scene.frame_set(scene.frame_current)
    return added


def _name_of(view: View) -> str:
    """The footage's name, or its folder's if the files of a sequence have only numbers."""
    path = Path(view.source)
    return path.parent.name if path.stem.isdecimal() and path.parent.name else path.stem
