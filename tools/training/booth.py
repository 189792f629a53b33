"""Renders a hand or a head straight into a network's crop, with what a room and a camera do to the picture."""

import io
from dataclasses import dataclass, replace

import moderngl
import numpy as np
from PIL import Image, ImageDraw
from scipy.sparse import coo_array

from ...addon.capture.detect.blazepose import Region
from ...tracking_core.arrays import Floats, Ints
from ...tracking_core.rotations import unit

_VERTEX = """#version 330
in vec3 point; in vec3 normal; in vec2 uv; in vec4 dye; out vec3 light; out vec3 gloss; out vec2 place; out vec4 cloth;
uniform mat4x3 view; uniform mat3 turn; uniform mat3 lamps; uniform mat3 colours; uniform vec3 ambient;
uniform float shine;
void main() {
    vec3 facing = normalize(turn * normal);
    light = ambient + colours * max(facing * lamps, 0.0);
    gloss = shine * colours[0] * pow(max(dot(facing, normalize(lamps[0] - vec3(0, 0, 1))), 0.0), 16.0);
    place = uv;
    cloth = dye;
    vec3 seen = view * vec4(point, 1);
    gl_Position = vec4(seen.xy, seen.z - 0.04, seen.z);
}"""
_FRAGMENT = """#version 330
in vec3 light; in vec3 gloss; in vec2 place; in vec4 cloth; out vec4 colour;
uniform sampler2D paint;
void main() {
    colour = vec4(mix(0.05 + 0.95 * texture(paint, place).rgb, cloth.rgb, cloth.a) * light + gloss, 1);
}"""
_CANVAS, _BACKDROP = 256, 512  # pixels


@dataclass(frozen=True)
class Mesh:
    points: Floats  # (V, 3), in body heights
    normals: Floats  # (V, 3)
    uv: Floats  # (V, 2)
    dyes: Floats  # (V, 4): RGBA, laid over the texture
    faces: Ints  # (F, 3)
    texture: Image.Image

    def part(self, chosen: np.ndarray) -> tuple["Mesh", Ints]:
        """The faces whose vertices are all `chosen` (V,), and which vertices those use."""
        kept, faces = np.unique(self.faces[chosen[self.faces].all(1)], return_inverse=True)
        own = {name: getattr(self, name)[kept] for name in ("points", "normals", "uv", "dyes")}
        return replace(self, faces=faces.reshape(-1, 3), **own), kept


def normals_of(points: Floats, faces: Ints) -> Floats:
    corners, rows = points[faces], np.repeat(np.arange(len(faces)), 3)
    sharing = coo_array((np.ones(faces.size), (faces.ravel(), rows)), (len(points), len(faces)))
    return unit(1e6 * (sharing @ np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])))


def waves(points: Floats, frequency: float, count: int, rng: np.random.Generator) -> Floats:
    """Random smooth fields (V, count) of unit spread, in radians per body height about `frequency`."""
    sines = np.sin(points @ rng.normal(0, frequency, (3, 12)) + rng.uniform(0, 7, 12))
    return sines @ rng.normal(0, 6**-0.5, (12, count))


def flat(points: Floats) -> Floats:
    """Where a camera of focal length 1 shows points (..., 3) in its axes."""
    return points[..., :2] / points[..., 2:]


def jostled(region: Region, amount: float, rng: np.random.Generator) -> Region:
    """A crop as it is placed from an earlier frame."""
    x, y, zoom, turn = amount * rng.standard_t(5, 4).clip(-5, 5)
    return Region(
        region.centre + region.side * np.array([x, y]), region.side * np.exp(1.5 * zoom), region.angle + 3 * turn
    )


class Booth:
    def __init__(self) -> None:
        self._gl = moderngl.create_context(standalone=True, backend="egl")
        self._gl.enable(moderngl.DEPTH_TEST)
        self._gl.gc_mode = "auto"
        self._program = self._gl.program(vertex_shader=_VERTEX, fragment_shader=_FRAGMENT)
        self._target = self._gl.simple_framebuffer((_CANVAS, _CANVAS))
        self._target.use()
        self._grain = np.random.default_rng(0).normal(size=(2 * _CANVAS, _CANVAS, 1)).astype("f4")

    def show(self, mesh: Mesh, rng: np.random.Generator) -> None:
        """Put up this mesh, and a backdrop that has some of its own skin and clothes."""
        self._buffer = self._gl.buffer(reserve=24 * len(mesh.points))
        paint = self._gl.buffer(np.hstack([mesh.uv, mesh.dyes]).astype("f4"))
        layout = [(self._buffer, "3f 3f", "point", "normal"), (paint, "2f 4f", "uv", "dye")]
        self._mesh = self._gl.vertex_array(self._program, layout, self._gl.buffer(mesh.faces.astype("i4")))
        self._texture = self._gl.texture(mesh.texture.size, 3, mesh.texture.tobytes())
        self._texture.use()
        self._backdrops = [_backdrop(mesh.texture, rng) for _ in range(4)]

    def light(self, rng: np.random.Generator | None) -> None:
        """Three random lamps, mostly on the camera's side; or with no `rng`, an even light."""
        lamps, colours, ambient, shine = np.eye(3), np.zeros((3, 3)), np.ones(3), 0.0
        if rng:
            lamps, level = unit(rng.normal([0, -0.3, -0.6], 0.7, (3, 3))), rng.uniform(0.15, 0.8)
            colours = (1.25 - level) * rng.dirichlet([3, 1, 0.5])[:, None] * np.exp(rng.normal(0, 0.08, (3, 3)))
            tint = np.exp(rng.normal(-0.05, 0.17) + rng.normal(0, 0.05, 3))
            colours, ambient, shine = tint * colours, tint * level, rng.uniform(-0.2, 0.4)
        self._set(lamps=lamps, colours=colours, ambient=ambient, shine=max(shine, 0))

    def draw(self, rows: Floats, turn: Floats, shift: Floats, region: Region) -> Image.Image:
        """The RGBA crop of points and normals (V, 6) that are at `turn @ point + shift` in the camera's axes."""
        lens = np.eye(3)
        lens[:2] = 2 / region.side * region.axes.T @ np.column_stack([np.eye(2), -region.centre])
        self._set(view=(lens @ np.column_stack([turn, shift])).T, turn=turn.T)
        self._buffer.write(np.ascontiguousarray(rows, "f4"))
        self._target.clear()
        self._mesh.render()
        return Image.frombytes("RGBA", (_CANVAS, _CANVAS), self._target.read(components=4))

    def film(
        self,
        figure: Image.Image,
        behind: Image.Image | None,
        pixels: int,
        size: int,
        blur: float,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """The RGB crop, `size` wide, of a figure that a camera gave this many `pixels` and smeared by `blur` crops."""
        left, top = rng.integers(_BACKDROP - _CANVAS, size=2).tolist()
        picture = self._backdrops[rng.integers(4)].crop((left, top, left + _CANVAS, top + _CANVAS))
        if behind:
            picture.paste(behind, tuple(rng.integers(-130, 130, 2).tolist()), behind)
        picture.paste(figure, mask=figure)
        if rng.random() < 0.12:
            _obstruct(picture, rng)
        values = np.asarray(picture.resize((pixels, pixels), Image.Resampling.BILINEAR), "f4")
        if blur * pixels > 1.5:
            shifts = np.linspace(-0.5, 0.5, 6)[:, None] * blur * pixels * unit(rng.normal(size=2))
            values = sum(np.roll(values, shift, (0, 1)) for shift in shifts.round().astype(int)) / len(shifts)
        values = values + rng.exponential(2) * self._grain[rng.integers(_CANVAS) :][:pixels, :pixels]
        curve = 255 * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.2))
        stream = io.BytesIO()
        picture = Image.fromarray(values.clip(0, 255).astype("u1")).point(curve.astype(int).tolist() * 3)
        picture.save(stream, "JPEG", quality=int(rng.integers(45, 96)))
        return np.asarray(Image.open(stream).resize((size, size), Image.Resampling.BILINEAR))

    def _set(self, **values: Floats | float) -> None:
        for name, value in values.items():
            self._program[name].write(np.asarray(value, "f4").tobytes())


def _colour(rng: np.random.Generator) -> tuple[int, ...]:
    return tuple((rng.uniform(15, 245) + rng.normal(0, 22, 3)).astype(int).clip(0, 255).tolist())


def _backdrop(texture: Image.Image, rng: np.random.Generator) -> Image.Image:
    side = int(texture.height * rng.uniform(0.2, 1))
    left, top = (rng.integers(length - side + 1) for length in texture.size)
    image = texture.resize((_BACKDROP, _BACKDROP), Image.Resampling.BILINEAR, (left, top, left + side, top + side))
    image = Image.blend(image, Image.new("RGB", image.size, _colour(rng)), rng.choice([0, 0.6, 0.9]))
    draw = ImageDraw.Draw(image)
    for _ in range(int(rng.exponential(20))):
        corners = rng.uniform(0, _BACKDROP, 2) + rng.normal(0, rng.exponential(70), (4, 2))
        draw.polygon(corners.ravel().tolist(), _colour(rng))
    return image


def _obstruct(picture: Image.Image, rng: np.random.Generator) -> None:
    """Something held or in the way, or the picture's edge."""
    along = _CANVAS * unit(rng.normal(size=2))
    across = along[::-1] * (1, -1)
    if rng.random() < 0.3:
        middle, width, colour = _CANVAS / 2 + across * rng.uniform(0.6, 0.9), _CANVAS, (0, 0, 0)
    else:
        middle, width, colour = rng.normal(_CANVAS / 2, 60, 2), int(rng.uniform(5, 45)), _colour(rng)
        along *= rng.uniform(0.1, 0.6)
    ImageDraw.Draw(picture).line([*middle - along, *middle + along], colour, width)
