"""The unlit colour of a material: its base colour's image, colour attribute or plain value."""

from dataclasses import dataclass

import bpy
import numpy as np

_COLOUR_INPUTS = {"BSDF_PRINCIPLED": "Base Color", "BSDF_DIFFUSE": "Color", "EMISSION": "Color", "BACKGROUND": "Color"}
_TEXTURE_SIDE = 256  # Larger images are averaged down, as a template has few pixels.


@dataclass(frozen=True)
class Paint:
    """sRGB from 0 to 1: a `texture` (H, W, 3) with its bottom row first, which may be one pixel.

    With an `attribute`, the colour comes from the mesh's colour attribute of that name ("" for the active one).
    """

    texture: np.ndarray
    attribute: str | None = None

    def at(self, uv: np.ndarray) -> np.ndarray:
        """Colours (N, 3) at texture coordinates (N, 2)."""
        size = np.array(self.texture.shape[1::-1])
        columns, rows = (np.floor(uv * size).astype(int) % size).T
        return self.texture[rows, columns]


def paint_of(material: bpy.types.Material | None) -> Paint:
    colour = material.diffuse_color if material else (0.8, 0.8, 0.8)
    output = material.node_tree.get_output_node("ALL") if material and material.node_tree else None
    shaders = [node for node in _upstream(output.inputs["Surface"]) if node.type in _COLOUR_INPUTS] if output else []
    if shaders:
        socket = shaders[0].inputs[_COLOUR_INPUTS[shaders[0].type]]
        for node in _upstream(socket):
            if node.type == "TEX_IMAGE" and node.image and min(node.image.size):
                return Paint(_pixels(node.image))
        for node in _upstream(socket):
            if node.type in ("VERTEX_COLOR", "ATTRIBUTE"):
                return Paint(
                    np.ones((1, 1, 3)), node.layer_name if node.type == "VERTEX_COLOR" else node.attribute_name
                )
        colour = colour if socket.is_linked else socket.default_value
    return Paint(_to_srgb(np.array(colour[:3]))[None, None])


def _upstream(socket: bpy.types.NodeSocket) -> list[bpy.types.Node]:
    """The nodes that feed a socket, the nearest first."""
    nodes = [link.from_node for link in socket.links]
    for node in nodes:
        nodes += [link.from_node for feed in node.inputs for link in feed.links if link.from_node not in nodes]
    return nodes


def _pixels(image: bpy.types.Image) -> np.ndarray:
    width, height = image.size
    pixels = np.empty((height, width, image.channels), "f4")
    image.pixels.foreach_get(pixels.ravel())
    step = max(1, min(width, height) // _TEXTURE_SIDE)
    blocks = pixels[: height // step * step, : width // step * step, :3].reshape(
        height // step, step, width // step, step, -1
    )
    texture = np.broadcast_to(blocks.mean(axis=(1, 3)), (height // step, width // step, 3))
    return _to_srgb(texture) if image.is_float else texture


def _to_srgb(linear: np.ndarray) -> np.ndarray:
    linear = np.clip(linear, 0, 1)
    return np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
