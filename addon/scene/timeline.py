"""Where a take falls on the scene's timeline."""

from dataclasses import dataclass

import bpy
import numpy as np


def scene_rate(scene: bpy.types.Scene) -> float:
    """Frames a second."""
    return float(scene.render.fps / scene.render.fps_base)


@dataclass(frozen=True)
class Timeline:
    """Whole scene `frames` (N,), and the take's clock at each, `times` (N,) in seconds."""

    frames: np.ndarray
    times: np.ndarray

    @classmethod
    def of(cls, times: np.ndarray, scene: bpy.types.Scene) -> "Timeline":
        """A take with these `times`, starting on the scene's first frame and playing at its true speed."""
        rate = scene_rate(scene)
        steps = np.arange(int((times[-1] - times[0]) * rate + 0.01) + 1)
        return cls(scene.frame_start + steps, times[0] + steps / rate)
