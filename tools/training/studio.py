"""Renders a skinned avatar on Limber's skeleton, straight into the crop that the detector asks for."""

import moderngl
import numpy as np
from PIL import Image

from ...addon.capture.detect.blazepose import CROP_SIZE, Region
from ...tracking_core.arrays import Floats
from ...tracking_core.body.anatomy import BONE_NAMES, BONES, PARENTS
from ...tracking_core.body.skeleton import Skeleton
from ...tracking_core.cameras.camera import Camera
from ...tracking_core.rotations import unit
from .figures import Figure
from .wardrobe import dressed

_VERTEX = """#version 330
in vec3 point; in vec3 normal; in vec2 uv; in vec4 dye; out float light; out vec2 place; out vec4 cloth;
uniform mat4x3 view; uniform vec3 sun; uniform float ambient; uniform float shadow;
void main() {
    light = ambient + (1.15 - ambient) * max(dot(normalize(normal), sun), 0.0);
    place = uv;
    cloth = dye;
    vec3 seen = view * vec4(shadow > 0 ? point - sun * point.z / max(sun.z, 0.3) : point, 1);
    gl_Position = vec4(seen.xy, shadow > 0 ? 0.9999 * seen.z : seen.z - 0.1, seen.z);
}"""
_FRAGMENT = """#version 330
in float light; in vec2 place; in vec4 cloth; out vec4 colour;
uniform sampler2D paint; uniform vec3 tint; uniform float shadow;
void main() {
    vec3 painted = 0.05 + 0.95 * texture(paint, place).rgb;
    vec3 dyed = mix(painted, cloth.rgb * (0.8 + 0.5 * painted.g), cloth.a);
    colour = shadow > 0 ? vec4(0, 0, 0, shadow) : vec4(dyed * light * tint, 1);
}"""
_CANVAS = 320  # pixels; reduced to the crop, which smooths the edges as a lens does
_NEXT = {PARENTS[k]: k for k in range(1, len(BONES)) if BONES[k].head == BONES[PARENTS[k]].tail}
_FLESHY = [not name.endswith(("Head", "Hand", "Foot", "ToeBase")) for name in BONE_NAMES]


class Studio:
    def __init__(self) -> None:
        self._gl = moderngl.create_context(standalone=True, backend="egl")
        self._gl.enable(moderngl.DEPTH_TEST)
        self._gl.gc_mode = "auto"
        self._program = self._gl.program(vertex_shader=_VERTEX, fragment_shader=_FRAGMENT)
        self._target = self._gl.simple_framebuffer((_CANVAS, _CANVAS))
        self._target.use()

    def dress(self, figure: Figure, skeleton: Skeleton, rng: np.random.Generator) -> None:
        """Stretch the figure onto the skeleton, with a random girth, clothes and light."""
        figure, girth = dressed(figure, rng), np.exp(rng.normal(0, 0.07))
        stretch = np.tile(np.eye(3), (len(BONES), 1, 1))
        for bone, child in _NEXT.items():
            along = figure.heads[child] - figure.heads[bone]
            dual = along / (along @ along)
            across = (girth if _FLESHY[bone] else 1) * (np.eye(3) - np.outer(along, dual))
            stretch[bone] = across + np.outer(skeleton.offsets[child], dual)
        points, dyes = figure.points, figure.dyes
        self._fit = np.concatenate([stretch.swapaxes(1, 2), -(stretch @ figure.heads[..., None]).swapaxes(1, 2)], 1)
        self._weights, self._normals = figure.weights.astype("f4"), figure.normals.astype("f4")
        self._points = np.column_stack([points, np.ones(len(points))]).astype("f4")
        self._rows = np.hstack([np.zeros((len(points), 6)), figure.uv, dyes]).astype("f4")
        self._buffer = self._gl.buffer(self._rows)
        layout = [(self._buffer, "3f 3f 2f 4f", "point", "normal", "uv", "dye")]
        self._mesh = self._gl.vertex_array(self._program, layout, self._gl.buffer(figure.faces.astype("i4")))
        self._texture = self._gl.texture(figure.texture.shape[1::-1], 3, figure.texture.tobytes())
        self._texture.use()
        self.shadow = rng.uniform(0.15, 0.8) * (rng.random() < 0.55)
        self._program["sun"] = tuple(unit(rng.normal([0, 0, 0.8], 0.6)))
        self._program["ambient"] = rng.uniform(0.2, 0.9)
        self._program["tint"] = tuple(np.exp(rng.normal(-0.05, 0.22) + rng.normal(0, 0.07, 3)))

    def draw(self, rotations: Floats, positions: Floats, camera: Camera, frame: int, region: Region) -> np.ndarray:
        """The crop (256, 256, RGBA) of the figure whose bones are at `rotations` (J, 3, 3) and `positions` (J, 3)."""
        turn, eye = (part[0] for part in camera.pose_at(np.array([frame])))
        lens = np.eye(3)
        lens[:2] = (
            2 / region.side * region.axes.T @ np.column_stack([np.diag(camera.focal), camera.centre - region.centre])
        )
        self._program["view"].write((lens @ np.column_stack([turn, -turn @ eye])).T.astype("f4").tobytes())
        bones = self._fit @ rotations.swapaxes(1, 2)
        bones[:, 3] += positions
        blends = (self._weights @ bones.reshape(-1, 12).astype("f4")).reshape(-1, 4, 3)
        self._rows[:, :3] = np.einsum("va,vab->vb", self._points, blends)
        self._rows[:, 3:6] = np.einsum("va,vab->vb", self._normals, blends[:, :3])
        self._buffer.write(self._rows)
        self._target.clear()
        for shadow in {0.0, self.shadow}:
            self._program["shadow"] = shadow
            self._mesh.render()
        canvas = Image.frombytes("RGBa", (_CANVAS, _CANVAS), self._target.read(components=4))
        return np.asarray(canvas.resize((CROP_SIZE, CROP_SIZE), Image.Resampling.BILINEAR))
