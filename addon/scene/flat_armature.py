"""The 2D figure as a flat armature in the XZ plane, seen from −Y as Grease Pencil drawings are."""

from dataclasses import replace

import bpy
import numpy as np
from scipy.interpolate import make_interp_spline

from ...tracking_core.body.prismatic import ANGLES, LENGTHS, LINKS, PARENTS, PLACE, STARTS, FigurePerformance
from ...tracking_core.body.skeleton import DEFAULT_HEIGHT
from ...tracking_core.cameras.camera import Camera
from .actions import assign_action
from .armature import editing_bones, new_armature
from .keying import Keys
from .timeline import Timeline

# The rest pose faces the camera with the arms out. Degrees clockwise from +X; the right side mirrors the left.
_LEFT_ANGLES = {"Shoulder": 0, "Arm": 0, "ForeArm": 0, "Hip": 0, "UpLeg": 90, "Leg": 90, "Foot": 45}
_ANGLES = {"Spine": -90, "Head": -90} | {"Left" + name: angle for name, angle in _LEFT_ANGLES.items()}
_ANGLES |= {"Right" + name: 180 - angle for name, angle in _LEFT_ANGLES.items()}
_REST_ANGLES = np.radians([_ANGLES[link.name] for link in LINKS])
_SHORTEST = 0.02  # body heights, for a link at rest


def facing_camera(camera: Camera, scale: float) -> Camera:
    """A camera for which a body of `scale` pixels in the XZ plane is of usual height, with Z = 0 at the bottom edge."""
    usual, metres = Camera.usual(camera.size), DEFAULT_HEIGHT / scale
    return replace(usual, positions=metres * np.array([[0, -usual.focal[0], camera.size[1] / 2]]))


def add_flat_armature(
    name: str,
    performance: FigurePerformance,
    camera: Camera,
    take_times: np.ndarray,
    timeline: Timeline,
    collection: bpy.types.Collection,
    unit: float,
) -> bpy.types.Object:
    """An armature whose bones turn about Z and stretch along Y, which covers the figure through a `facing_camera`."""
    states = make_interp_spline(take_times, performance.states, k=1)(np.clip(timeline.times, *take_times[[0, -1]]))
    size = -unit * camera.positions[0, 1] / camera.focal[0]  # of a pixel, in the scene
    height = size * performance.figure.scale
    rest_lengths = np.maximum(np.quantile(states[:, LENGTHS], 0.9, axis=0), _SHORTEST)  # hardly foreshortened
    joints = [np.array([0, 0, 0.53 * height])]
    for start, angle, length in zip(STARTS, _REST_ANGLES, rest_lengths, strict=True):
        joints.append(joints[start] + height * length * np.array([np.cos(angle), 0, -np.sin(angle)]))

    armature = new_armature(name, collection)
    with editing_bones(armature) as bones:
        hips = bones.new("Hips")
        hips.head, hips.tail = joints[0], joints[0] + [0, 0, 0.05 * height]
        for index, (link, parent) in enumerate(zip(LINKS, PARENTS, strict=True)):
            bone = bones.new(link.name)
            bone.head, bone.tail = joints[STARTS[index]], joints[index + 1]
            bone.parent = bones[LINKS[parent].name] if parent >= 0 else hips
            bone.use_connect, bone.inherit_scale = bool(parent >= 0), "NONE"
        for bone in bones:
            bone.align_roll((0, -1, 0))

    keys = Keys(armature, timeline.frames)
    across, down = (size * (states[:, PLACE] * performance.figure.scale - camera.centre)).T
    places = np.column_stack([across, unit * camera.positions[0, 2] - down - joints[0][2], 0 * across])
    keys.add(armature.pose.bones["Hips"], "location", places)
    turns = _REST_ANGLES - states[:, ANGLES]  # anticlockwise, as about a bone's Z
    turns -= np.where(PARENTS >= 0, turns[:, PARENTS], 0)
    turns -= 2 * np.pi * np.rint(np.median(turns, axis=0) / (2 * np.pi))
    stretches = np.maximum(states[:, LENGTHS] / rest_lengths, 1e-3)
    for link, turn, stretch in zip(LINKS, turns.T, stretches.T, strict=True):
        bone = armature.pose.bones[link.name]
        bone.rotation_mode = "XYZ"
        keys.add(bone, "rotation_euler", np.outer(turn, [0, 0, 1]))
        keys.add(bone, "scale", np.outer(stretch, [0, 1, 0]) + np.array([1, 0, 1]))
    assign_action(armature, keys.action(armature.name))
    return armature
