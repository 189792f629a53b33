"""A small picture in the corner of each 3D viewport."""

import bpy
import gpu
import numpy as np
from gpu_extras.presets import draw_texture_2d

from .state import redraw

_MARGIN = 56  # pixels, clear of the toolbar


class Inset:
    def __init__(self) -> None:
        self._picture: np.ndarray | None = None
        self._handler: object = None

    def open(self) -> None:
        self._handler = bpy.types.SpaceView3D.draw_handler_add(self._draw, (), "WINDOW", "POST_PIXEL")

    def close(self) -> None:
        bpy.types.SpaceView3D.draw_handler_remove(self._handler, "WINDOW")
        redraw("WINDOW")

    def show(self, picture: np.ndarray) -> None:
        """RGB bytes (H, W, 3)."""
        self._picture = picture
        redraw("WINDOW")

    def _draw(self) -> None:
        if self._picture is None:
            return
        (height, width, _), scale = self._picture.shape, bpy.context.preferences.system.ui_scale
        pixels = np.ones((height, width, 4), "f4")
        pixels[..., :3] = self._picture[::-1] / np.float32(255)
        data = gpu.types.Buffer("FLOAT", pixels.size, pixels.ravel())
        texture = gpu.types.GPUTexture((width, height), format="RGBA8", data=data)
        draw_texture_2d(texture, (_MARGIN * scale, _MARGIN * scale / 2), width * scale, height * scale)
