"""A whole take in the scene: a collection with an armature for each person and a camera for each view."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from pathlib import Path, PureWindowsPath

import bpy
from mathutils import Matrix

from ...tracking_core.body.articulation import JOINTS
from ...tracking_core.body.face import Mask
from ...tracking_core.body.hand import WITH_FINGERS
from ...tracking_core.body.metaballs import Physique
from ...tracking_core.body.prismatic import FigurePerformance
from ...tracking_core.body.skeleton import Skeleton
from ...tracking_core.body.surface import rest_surface
from ...tracking_core.take import Performance, Take, View
from .action_tags import CLOSE_UP_KEY
from .actions import assign_action, seal
from .armature import add_armature, keeping_selection, performance_keys, select_only
from .body_mesh import BODY_KEY, add_body
from .cameras import add_camera, look_through, make_orthographic
from .clock import scene_rate
from .face_mesh import FACE_KEY, add_face, face_keys
from .flat_armature import add_flat_armature, facing_camera
from .footage import Pictures, show_footage
from .timeline import Timeline
from .transaction import all_or_nothing
from .units import units_per_metre


@dataclass(frozen=True)
class Added:
    armatures: list[bpy.types.Object]
    cameras: list[bpy.types.Object]
    warnings: list[str]
    timeline: Timeline


def add_take(
    take: Take,
    scene: bpy.types.Scene,
    set_up_scene: bool,
    figures: Sequence[FigurePerformance] = (),
    pictures: Sequence[Pictures | None] = (),
    shot: int = 0,
    mask: Mask | None = None,
) -> Added:
    """Add a take and leave its first armature active.

    Args:
        set_up_scene: Whether the scene also gets the first view's camera and picture size, and the take's frames.
        figures: The 2D figures of a take that has no performances.
        pictures: How to show each view's footage, if not as it is; None where there is none, as with depth alone.
        shot: How many cuts in the footage come before it.
        mask: To show tracked faces on; without it they are left out.
    """
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    name, timeline = _name_of(take.views[0], shot), Timeline.of(take.times, scene_rate(scene))
    unit = units_per_metre(scene)
    people = len(figures or take.performances)
    labels = [name] if people == 1 else [f"{name} {number + 1}" for number in range(people)]
    cameras = [facing_camera(view.camera, figures[0].figure.scale) if figures else view.camera for view in take.views]
    added = Added([], [], [], timeline)
    with all_or_nothing():
        collection = bpy.data.collections.new(name)
        scene.collection.children.link(collection)
        for label, performance in zip(labels, take.performances, strict=False):
            added.armatures.append(_add_person(label, take, performance, mask, timeline, collection, unit))
        for label, figure in zip(labels, figures, strict=False):
            added.armatures.append(add_flat_armature(label, figure, cameras[0], take.times, timeline, collection, unit))
        for view, camera in zip(take.views, cameras, strict=True):
            label = f"{_name_of(view, shot)} camera"
            added.cameras.append(add_camera(label, camera, take.times, timeline, collection, unit))
        if figures:
            make_orthographic(added.cameras[0], -unit * cameras[0].positions[0, 1])

    if set_up_scene:
        look_through(added.cameras[0], cameras[0].size, timeline, scene)
    for view, made, shown in zip(take.views, added.cameras, pictures or repeat(Pictures()), strict=False):
        if shown and not show_footage(made, view, shown, timeline, scene):
            added.warnings.append(f"{view.source}: Blender cannot show this footage behind the camera")
    select_only(*added.armatures)
    scene.frame_set(scene.frame_current)
    return added


def _add_person(
    name: str,
    take: Take,
    performance: Performance,
    mask: Mask | None,
    timeline: Timeline,
    collection: bpy.types.Collection,
    unit: float,
) -> bpy.types.Object:
    skeleton = performance.skeleton
    armature = add_armature(name, take.rigged_at(performance, take.times)[0], collection)
    armature.data.transform(Matrix.Scale(unit, 4))
    if performance.has_body:
        add_body(armature, rest_surface(skeleton, performance.physique)).data.transform(Matrix.Scale(unit, 4))
    else:
        armature.data[CLOSE_UP_KEY] = True
    keys = performance_keys(armature, take, performance, timeline)
    if performance.face and mask:
        channels = take.states_at(performance.face, timeline.times)[:, JOINTS]
        keys.beside.append(face_keys(add_face(armature, skeleton, mask, unit), timeline.frames, channels))
    action = seal(keys.action(armature.name))
    for each in (keys, *keys.beside):
        assign_action(each.owner, action)
    return armature


def add_character(scene: bpy.types.Scene, skeleton: Skeleton, mask: Mask) -> bpy.types.Object:
    """The usual body with fingers and a face, and no animation."""
    unit = units_per_metre(scene)
    with all_or_nothing(), keeping_selection():
        armature = add_armature("Character", replace(skeleton, anatomy=WITH_FINGERS), scene.collection)
        armature.data.transform(Matrix.Scale(unit, 4))
        add_body(armature, rest_surface(skeleton, Physique())).data.transform(Matrix.Scale(unit, 4))
        add_face(armature, skeleton, mask, unit)
    return armature


def copy_of_body(armature: bpy.types.Object) -> bpy.types.Object:
    """A tracked armature and its fitted body again, with no animation, to make clips on."""
    copy = armature.copy()
    copy.data, copy.name = armature.data.copy(), "Character"
    copy.animation_data_clear()
    bpy.context.scene.collection.objects.link(copy)
    copy.data.pop(CLOSE_UP_KEY, None)
    for body in (child.copy() for child in own_meshes(armature)):
        body.parent, body.name, body.hide_render = copy, f"{copy.name} body", False
        if FACE_KEY in body.data:
            body.name, body.data = f"{copy.name} face", body.data.copy()
            body.data.shape_keys.animation_data_clear()
        for modifier in (each for each in body.modifiers if each.type == "ARMATURE"):
            modifier.object = copy
        bpy.context.scene.collection.objects.link(body)
    return copy


def own_meshes(armature: bpy.types.Object) -> list[bpy.types.Object]:
    """The body and the face that a tracked armature came with."""
    meshes = (child for child in armature.children if child.type == "MESH")
    return [mesh for mesh in meshes if BODY_KEY in mesh.data or FACE_KEY in mesh.data]


def cut_between(shots: Sequence[Added], scene: bpy.types.Scene) -> None:
    """Have the scene play all the shots of one video, each through its own camera."""
    scene.frame_end = int(shots[-1].timeline.frames[-1])
    for shot in shots:
        camera = shot.cameras[0]
        scene.timeline_markers.new(camera.name, frame=int(shot.timeline.frames[0])).camera = camera


def _name_of(view: View, shot: int) -> str:
    """The footage's name, or its folder's if the files of a sequence have only numbers."""
    path = PureWindowsPath(view.source) if PureWindowsPath(view.source).drive else Path(view.source)
    name = path.parent.name if path.stem.isdecimal() and path.parent.name else path.stem
    return f"{name} shot {shot + 1}" if shot else name
