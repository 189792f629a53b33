"""Scene frames against a take's seconds: the video starts on frame 1, and plays at its true speed."""

import bpy

FIRST_FRAME = 1


def scene_rate(scene: bpy.types.Scene) -> float:
    """Frames a second."""
    return float(scene.render.fps / scene.render.fps_base)


def time_at(frame: int, rate: float) -> float:
    return (frame - FIRST_FRAME) / rate


def frame_at(time: float, rate: float) -> int:
    return round(time * rate) + FIRST_FRAME
