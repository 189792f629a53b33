"""Where a take falls on the scene's timeline: the video starts on frame 1, and plays at its true speed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import bpy
import numpy as np

FIRST_FRAME = 1


def scene_rate(scene: bpy.types.Scene) -> float:
    """Frames a second."""
    return float(scene.render.fps / scene.render.fps_base)


def time_at(frame: int, scene: bpy.types.Scene) -> float:
    return (frame - FIRST_FRAME) / scene_rate(scene)


@contextmanager
def stage_for(item: bpy.types.Object) -> Iterator[Callable[[int], bpy.types.Object]]:
    """Give a function from a frame to the object as evaluated there, which plays none of the rest of the scene."""
    stage = bpy.data.scenes.new("Limber")
    was_hidden, item.hide_viewport = item.hide_viewport, False

    def evaluated_at(frame: int) -> bpy.types.Object:
        stage.frame_set(int(frame))
        return item.evaluated_get(stage.view_layers[0].depsgraph)

    try:
        stage.collection.objects.link(item)
        yield evaluated_at
    finally:
        bpy.data.scenes.remove(stage)
        item.hide_viewport = was_hidden


@dataclass(frozen=True)
class Timeline:
    """Whole scene `frames` (N,), and the take's clock at each, `times` (N,) in seconds."""

    frames: np.ndarray
    times: np.ndarray

    @classmethod
    def of(cls, times: np.ndarray, scene: bpy.types.Scene) -> "Timeline":
        """The frames from the first of these `times` to the last."""
        first, last = times[[0, -1]] * scene_rate(scene) + FIRST_FRAME
        frames = np.arange(round(first), max(round(first), int(last + 0.01)) + 1)
        return cls(frames, (frames - FIRST_FRAME) / scene_rate(scene))
