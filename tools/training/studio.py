"""Renders a skinned avatar on Limber's skeleton, straight into the crop that the detector asks for."""

from dataclasses import dataclass
from typing import Any

import moderngl
import numpy as np
from PIL import Image

from ...addon.capture.blazepose import CROP_SIZE, Region
from ...addon.capture.formats.bvh import TO_Y_UP
from ...tracking_core.arrays import Floats
from ...tracking_core.body.anatomy import BONE_NAMES, BONES, PARENTS
from ...tracking_core.body.skeleton import Skeleton
from ...tracking_core.cameras.camera import Camera
from ...tracking_core.rotations import unit

_VERTEX = """#version 330
in vec3 point; in vec3 normal; in vec2 uv; out float light; out vec2 place;
uniform vec3 sun; uniform float ambient;
void main() {
    light = ambient + (1.15 - ambient) * max(dot(normalize(normal), sun), 0.0);
    place = uv;
    gl_Position = vec4(point.xy, point.z - 0.1, point.z);
}"""
_FRAGMENT = """#version 330
in float light; in vec2 place; out vec4 colour; uniform sampler2D paint; uniform vec3 tint;
void main() { colour = vec4((0.05 + 0.95 * texture(paint, place).rgb) * light * tint, 1); }"""
_NEXT = {PARENTS[k]: k for k in range(1, len(BONES)) if BONES[k].head == BONES[PARENTS[k]].tail}
_FLESHY = [not name.endswith(("Head", "Hand", "Foot", "ToeBase")) for name in BONE_NAMES]


@dataclass(frozen=True)
class Figure:
    """A light mesh one unit tall, Z up, with V vertices weighted to our J bones."""

    points: Floats  # (V, 3)
    normals: Floats  # (V, 3)
    uv: Floats  # (V, 2)
    weights: Floats  # (V, J)
    faces: np.ndarray  # (F, 3)
    heads: Floats  # (J, 3)
    texture: Image.Image

    @classmethod
    def from_avatar(cls, avatar: Any) -> "Figure":
        """From the benchmark's `Avatar`, with vertices merged on a grid finer than a crop's pixel pairs."""
        floor = np.array([0, avatar.points[:, 1].min(), 0])
        points, rest = (((p - floor) / avatar.height) @ TO_Y_UP for p in (avatar.points, avatar.rest))
        heads = rest[[avatar.names.index(name) for name in BONE_NAMES]]
        heads[0] = (heads[BONE_NAMES.index("LeftUpLeg")] + heads[BONE_NAMES.index("RightUpLeg")]) / 2
        owner = np.zeros(len(avatar.names), int)
        for node in avatar.order:
            name = avatar.names[node]
            owner[node] = BONE_NAMES.index(name) if name in BONE_NAMES else owner[avatar.parent[node]]
        weights = np.zeros((len(points), len(BONES)))
        np.add.at(weights, (np.arange(len(points))[:, None], owner[avatar.joints]), avatar.weights)

        _, leader, cell = np.unique(np.floor(points / 0.009), axis=0, return_index=True, return_inverse=True)
        middles = np.stack([np.bincount(cell, axis) for axis in points.T], 1) / np.bincount(cell)[:, None]
        keys = np.column_stack([cell, np.round(avatar.uv * 24)])
        _, kept, vertex = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        corners = avatar.faces.reshape(-1, 3)
        faces = vertex[corners[(cell[corners] != np.roll(cell[corners], 1, 1)).all(1)]]
        normals = avatar.normals[kept] @ TO_Y_UP
        return cls(
            middles[cell[kept]], normals, avatar.uv[kept], weights[leader[cell[kept]]], faces, heads, avatar.texture
        )


class Studio:
    def __init__(self) -> None:
        self._gl = moderngl.create_context(standalone=True, backend="egl")
        self._gl.enable(moderngl.DEPTH_TEST)
        self._gl.gc_mode = "auto"
        self._program = self._gl.program(vertex_shader=_VERTEX, fragment_shader=_FRAGMENT)
        self._target = self._gl.simple_framebuffer((CROP_SIZE, CROP_SIZE))
        self._target.use()

    def dress(self, figure: Figure, skeleton: Skeleton, rng: np.random.Generator) -> None:
        """Stretch the figure onto the skeleton, with a random girth and light."""
        girth = np.exp(rng.normal(0.03, 0.11) + rng.normal(0, 0.03))
        stretch = np.tile(np.eye(3), (len(BONES), 1, 1))
        for bone, child in _NEXT.items():
            along = figure.heads[child] - figure.heads[bone]
            dual = along / (along @ along)
            across = (girth if _FLESHY[bone] else 1) * (np.eye(3) - np.outer(along, dual))
            stretch[bone] = across + np.outer(skeleton.offsets[child], dual)
        local = np.einsum("jab,vjb->vja", stretch, figure.points[:, None] - figure.heads)
        weights = figure.weights[..., None]
        self._points = np.concatenate([weights * local, weights], -1).reshape(len(local), -1).astype("f4")
        self._normals = (weights * figure.normals[:, None]).reshape(len(local), -1).astype("f4")
        self._rows = np.hstack([np.zeros((len(local), 6)), figure.uv]).astype("f4")
        self._buffer = self._gl.buffer(self._rows)
        layout = [(self._buffer, "3f 3f 2f", "point", "normal", "uv")]
        self._mesh = self._gl.vertex_array(self._program, layout, self._gl.buffer(figure.faces.astype("i4")))
        self._texture = self._gl.texture(figure.texture.size, 3, figure.texture.tobytes())
        self._texture.use()
        self._program["sun"] = tuple(unit(rng.normal([0, 0, 0.8], 0.6)))
        self._program["ambient"] = rng.uniform(0.3, 0.85)
        self._program["tint"] = tuple(np.exp(rng.normal(0, 0.15) + rng.normal(0, 0.07, 3)))

    def draw(self, rotations: Floats, positions: Floats, camera: Camera, frame: int, region: Region) -> np.ndarray:
        """The crop (256, 256, RGBA) of the figure whose bones are at `rotations` (J, 3, 3) and `positions` (J, 3)."""
        turn, eye = (part[0] for part in camera.pose_at(np.array([frame])))
        lens = np.eye(3)
        lens[:2] = (
            2 / region.side * region.axes.T @ np.column_stack([np.diag(camera.focal), camera.centre - region.centre])
        )
        bones = np.concatenate([rotations.swapaxes(1, 2), (positions - eye)[:, None]], 1)
        self._rows[:, :3] = self._points @ (bones.reshape(-1, 3) @ (lens @ turn).T).astype("f4")
        self._rows[:, 3:6] = self._normals @ bones[:, :3].reshape(-1, 3).astype("f4")
        self._buffer.write(self._rows)
        self._target.clear()
        self._mesh.render()
        return np.frombuffer(self._target.read(components=4), "u1").reshape(CROP_SIZE, CROP_SIZE, 4)
