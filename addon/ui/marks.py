"""The lines that the overlay draws."""

from collections.abc import Iterator, Sequence

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ...tracking_core.body.anatomy import BONE_NAMES, CONTACTS, MARKER_NAMES, PARENTS
from ...tracking_core.observations import KEYPOINT_NAMES
from ...tracking_core.take import Hypotheses, Performance, View
from ..scene.clock import time_at
from .correction_rows import corrections_of
from .identity import frame_of
from .stored_takes import space_of, stored_take

Colour = tuple[float, float, float, float]
Mark = tuple[np.ndarray, Colour, float]  # line segments (N, 2, 3) in the take's world, and a width in pixels

_LEFT, _RIGHT, _PIN = (1.0, 0.45, 0.1, 1.0), (0.2, 0.7, 1.0, 1.0), (1.0, 0.95, 0.1, 1.0)
_CHOSEN, _OTHERS = (1.0, 0.3, 1.0, 1.0), (1.0, 1.0, 1.0, 0.35)
_CROSS, _RING = 0.025, 0.07  # metres


def draw_marks(context: bpy.types.Context, armature: bpy.types.Object, dragged: list[Sequence[float]]) -> None:
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    matrix = np.array(armature.matrix_world) @ space_of(armature)
    marks = [
        (lines @ matrix[:3, :3].T + matrix[:3, 3], colour, width)
        for lines, colour, width in marks_of(context.scene, armature)
    ]
    marks += [(np.array([dragged]), _PIN, 3.0)] if dragged else []
    gpu.state.blend_set("ALPHA")
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    for lines, colour, width in marks:
        shader.uniform_float("color", colour)
        shader.uniform_float("lineWidth", width * context.preferences.system.ui_scale)
        batch_for_shader(shader, "LINES", {"pos": lines.reshape(-1, 3).astype("f4")}).draw(shader)
    gpu.state.blend_set("NONE")


def marks_of(scene: bpy.types.Scene, armature: bpy.types.Object) -> Iterator[Mark]:
    settings, stored, take = scene.limber, armature.data.limber_take, stored_take(armature).take
    shown_frame = frame_of(scene, armature)
    performance, frame = take.performances[stored.person], stored.take_frame(shown_frame)
    if settings.show_hypotheses:
        yield from _hypotheses(performance, frame, settings.hypothesis - 1)
    view = stored.view_of(scene.camera) or 0
    keypoints = performance.keypoints[view]
    if settings.show_keypoints and keypoints and keypoints.found.any():
        seen = keypoints.at(np.array([time_at(shown_frame, stored.scene_rate)]))
        points = _behind(seen.pixels[0], take.views[view], frame, performance.states[frame, :3])
        on_right = np.char.startswith(KEYPOINT_NAMES, "Right")
        for side, colour in ((~on_right, _LEFT), (on_right, _RIGHT)):
            if (shown := side & (seen.confidence[0] > 0)).any():
                yield _crosses(points[shown]), colour, 2
    if settings.show_contacts and shown_frame in range(stored.scene_frame(0), stored.scene_frame(len(take.times))):
        yield from _contacts(performance, frame)
    for pin in corrections_of(stored):
        if pin.first == frame and pin.kind in ("place", "drag"):
            joint = performance.skeleton.pose(performance.states[[frame]]).positions[0, BONE_NAMES.index(pin.target)]
            point = np.array([pin.values])
            point = _behind(point, take.views[pin.view], frame, joint) if pin.kind == "drag" else point
            yield np.concatenate([_crosses(point), [[joint, point[0]]]]), _PIN, 3


def _contacts(performance: Performance, frame: int) -> Iterator[Mark]:
    """A level ring about each heel, ball and hand that is planted."""
    markers = performance.skeleton.pose(performance.states[[frame]]).markers[0]
    angles = np.linspace(0, 2 * np.pi, 17)
    ring = _RING * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    for name, planted in zip(CONTACTS, performance.planted[frame], strict=False):
        if planted and name in MARKER_NAMES:
            points = markers[MARKER_NAMES.index(name)] + ring
            yield np.stack([points[:-1], points[1:]], axis=1), _RIGHT if "Right" in name else _LEFT, 2


def _hypotheses(performance: Performance, frame: int, chosen: int) -> Iterator[Mark]:
    kept = np.isfinite(performance.hypotheses.log_heights[frame])
    modes = Hypotheses(performance.hypotheses.states[[frame]], performance.hypotheses.log_heights[[frame]])
    states = modes.about(performance.skeleton, performance.states[[frame]]).states[0, kept]
    heads = performance.skeleton.pose(states.astype(float)).positions
    for index, joints in enumerate(heads):
        lines = np.stack([joints[PARENTS[1:]], joints[1:]], axis=1)
        yield (lines, _CHOSEN, 3) if index == chosen else (lines, _OTHERS, 1)


def _behind(pixels: np.ndarray, view: View, frame: int, near: np.ndarray) -> np.ndarray:
    """Points (N, 3) that Blender's camera, which has no distortion, shows at `pixels` (N, 2), as deep as `near`."""
    camera = view.camera
    (rotation,), (eye,) = camera.pose_at(np.array([frame]))
    rays = np.column_stack([(pixels - camera.centre) / camera.focal, np.ones(len(pixels))])
    return eye + (rotation[2] @ (near - eye)) * rays @ rotation


def _crosses(points: np.ndarray) -> np.ndarray:
    arms = _CROSS * np.stack([-np.eye(3), np.eye(3)], axis=1)
    return (points[:, None, None] + arms).reshape(-1, 2, 3)
