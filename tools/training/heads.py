"""Heads to render, with ARKit's shapes: VALID's, whose own shapes are mixed into those, and ICT FaceKit's scanned ones.

They look along +Z with Y up, about the point between the eyes, and are in body heights.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw
from scipy.interpolate import RBFInterpolator
from scipy.spatial import KDTree

from ...addon.capture.detect.blazepose import Region
from ...addon.capture.detect.face_network import FACE_CROP, FaceNetwork
from ...tracking_core.arrays import Floats, Ints
from ...tracking_core.body.face import GAZE, GAZE_REACH, SHAPES
from ...tracking_core.rotations import to_matrix
from .booth import Booth, Mesh, flat, normals_of, waves
from .hands import avatar_mesh

FACING = np.diag([1.0, -1, -1])  # the camera's rotation, for a view from the front
_EYES_APART, _NECK = 0.036, np.array([0, -0.06, -0.045])
_PORTRAIT, _PORTRAIT_SHIFT = Region(np.array([0, 0.012]), 0.165, 0), np.array([0, 0, 1.0])
# VALID's shapes for each of ARKit's, with the usual weights. `*` is L or R.
_MIXES = {
    "eyeBlink": {"*eyeClose": 1},
    "eyeSquint": {"*lowLid": 1, "*squint": 0.25},
    "eyeWide": {"*eyeOpen": 1.1},
    "jawForward": {"JawFront": 1.2},
    "jaw": {"*jaw": 1.7},
    "jawOpen": {"MouthOpen": 1.3, "Shout": 0.2, "AE_AA": 0.15},
    "mouthFunnel": {"SH_CH": 0.7, "UH_OO": 0.4},
    "mouthPucker": {"Kiss": 0.95, "UW_U": 0.12},
    "mouthSmile": {"*smileClose": 0.55, "*smileOpen": 0.55},
    "mouthFrown": {"*mouthSad": 1.2},
    "mouthDimple": {"*lipCorner": 0.9},
    "mouthRollLower": {"MPB_Down": 1.3, "FV": 0.5},
    "mouthRollUpper": {"MPB_Up": 1.5},
    "mouthShrugLower": {"Chin": 1, "JawCompress": 0.3},
    "mouthLowerDown": {"*lipDown": 1},
    "mouthUpperUp": {"*lipUp": 1},
    "browDown": {"*browDown": 1.3, "**browDown": 1.1},
    "browInnerUp": {"Lpityful": 0.9, "Rpityful": 0.9, "LbrowUp": 0.8, "RbrowUp": 0.8},
    "browOuterUp": {"**browUp": 1.6, "*browUp": 0.6},
    "cheekPuff": {"Lblow": 0.7, "Rblow": 0.7},
    "noseSneer": {"*disgust": 0.8, "*nostril": 1},
}
# How often each shape is used. The two sides mostly go together.
_CHANCES = {"eyeBlink": 0.24, "jawOpen": 0.42, "mouthSmile": 0.3, "mouthPucker": 0.17, "browDown": 0.22}
_CHANCES |= {"browOuterUp": 0.24, "browInnerUp": 0.12, "mouthFunnel": 0.07, "eyeSquint": 0.07, "eyeWide": 0.08}
_CHANCES |= {"mouthLowerDown": 0.07, "mouthUpperUp": 0.07, "mouthFrown": 0.06}
_RARELY = 0.035
_KINDS = [name.removesuffix("Left").removesuffix("Right") for name in SHAPES]
_OPPOSED = (("browDown", "browOuterUp"), ("eyeBlink", "eyeWide"), ("mouthSmile", "mouthFrown"))
# FaceKit's vertices: the skin, the mouth and eye sockets, gums, teeth, and the white of each eye.
_SKIN, _MOUTH, _SOCKETS, _GUMS, _TEETH = 11248, 13294, 14062, 17039, 21451
_WHITES = (slice(21451, 22221), slice(23021, 23791))
_IDENTITIES = 60


@dataclass(frozen=True)
class Head:
    mesh: Mesh
    shapes: Floats  # (S, V, 3): the moves of SHAPES; zero for those that it lacks
    eyes: tuple[np.ndarray, ...]  # each eyeball's vertices

    def rows(self, channels: Floats, neck: Floats, shading: Floats) -> Floats:
        """Points and normals (V, 6), for values of CHANNELS and the shoulders' rotation vector (3,)."""
        weights, (left, up) = channels[: GAZE.start].astype("f4"), channels[GAZE]
        for index, kind in enumerate(_KINDS):  # The lids follow the gaze.
            if kind == "eyeBlink":
                weights[index] += (1 - weights[index]) * -up * (0.3 if up < 0 else 0.15)
        used = np.flatnonzero(weights)
        points = self.mesh.points + np.tensordot(weights[used], self.shapes[used], 1)
        turn = to_matrix(GAZE_REACH * np.array([-up, left, 0]))
        for eye in self.eyes:
            centre = _centre(self.mesh.points[eye])
            points[eye] = centre + (self.mesh.points[eye] - centre) @ turn.T
        below = np.clip((self.mesh.points @ (0, -1, -0.5) - 0.075) / 0.03, 0, 1)[:, None]
        points += below * ((points - _NECK) @ (to_matrix(neck).T - np.eye(3)))
        return np.hstack([points, self.mesh.normals + np.tensordot(weights[used], shading[used], 1)])

    def shading(self) -> Floats:
        """(S, V, 3): what each shape adds to the normals."""
        points, faces = self.mesh.points, self.mesh.faces
        neutral = normals_of(points, faces)
        turned = [normals_of(points + shape, faces) - neutral if shape.any() else shape for shape in self.shapes]
        return np.array(turned, "f4")

    def varied(self, rng: np.random.Generator) -> "Head":
        """With other features, another resting expression, and perhaps stubble."""
        points, dyes = self.mesh.points, self.mesh.dyes.copy()
        resting = np.tensordot(rng.normal(0, 0.04, len(SHAPES)).astype("f4"), self.shapes, 1)
        if rng.random() < 0.2:
            beard = np.clip((-0.03 - points[:, 1]) / 0.01, 0, 1) * (points[:, 1] > -0.075) * (dyes[:, 3] == 0)
            beard *= np.linalg.norm((points[:, :2] - (0, -0.041)) / (0.017, 0.008), axis=1) > 1
            dyes[beard > 0] = rng.uniform(0.05, 0.4) * np.array([1, 0.85, 0.75, 0])
            dyes[:, 3] += beard * rng.uniform(0.3, 0.9)
        mirrored = np.column_stack([np.abs(points[:, 0]), points[:, 1:]])
        warp = 0.0012 * waves(mirrored, 30, 3, rng)
        warp[:, 0] *= np.tanh(points[:, 0] / 0.015)
        points = (points + resting + warp) * np.exp(rng.normal(0, 0.03, 3))
        return replace(self, mesh=replace(self.mesh, points=points.astype("f4"), dyes=dyes))


def _centre(ball: Floats) -> Floats:
    """Of the sphere that fits points (V, 3)."""
    return np.linalg.lstsq(np.column_stack([2 * ball, np.ones(len(ball))]), (ball**2).sum(1))[0][:3]


def expression(known: np.ndarray, rng: np.random.Generator, busy: float = 1.0) -> Floats:
    """Random values of CHANNELS: a few of the `known` shapes (S,) at a time, and often none."""
    levels = {
        kind: min(rng.uniform(0, 1.2), 1) * (rng.random() < busy * _CHANCES.get(kind, _RARELY))
        for kind in dict.fromkeys(_KINDS)
    }
    levels["jawOpen"] *= rng.uniform(0.4, 1.2) if levels["jawOpen"] < 1 else 0.95
    for pair in _OPPOSED:
        if all(levels[kind] for kind in pair):
            levels[rng.choice(pair)] = 0
    levels["mouthClose"] *= levels["jawOpen"]
    weights, kinds = np.array([levels[kind] for kind in _KINDS]), np.array(_KINDS)
    for kind in dict.fromkeys(kinds[weights > 0]):
        sides = np.flatnonzero(kinds == kind)
        if len(sides) == 2 and (kind in ("jaw", "mouth") or rng.random() < 0.2):
            weights[rng.choice(sides)] *= 0 if kind in ("jaw", "mouth") else max(rng.uniform(-0.5, 1), 0)
    mouth = np.char.startswith(kinds, "mouth")
    weights[mouth] /= max(sum(level for kind, level in levels.items() if kind.startswith("mouth")) / 1.5, 1)
    gaze = rng.normal(0, [0.45, 0.3]).clip(-1, 1) * (rng.random() < 0.75)
    return np.append(weights.clip(0, 1) * known, gaze)


def _own_shape(avatar: Any, name: str) -> Floats:
    """One of VALID's, with that of the teeth. The files differ in their prefixes."""
    return sum(moves for key, moves in avatar.shapes.items() if key.split(".")[-1] in (f"{name}_h", f"t_{name}_h"))


def avatar_shapes(avatar: Any, rng: np.random.Generator) -> dict[str, Floats]:
    """A VALID avatar's moves (V, 3) by the names of SHAPES. Each call mixes them anew, as faces differ."""
    shapes = {}
    for kind, mix in _MIXES.items():
        shares = np.array(list(mix.values()))
        drawn = rng.dirichlet(2 * shares / shares.mean()) * shares.sum() * (kind == "eyeBlink" or rng.lognormal(0, 0.1))
        for name in (name for name, own in zip(SHAPES, _KINDS, strict=True) if own == kind):
            parts = [part.replace("*", name.removeprefix(kind)[:1]) for part in mix]
            shapes[name] = sum(
                float(share) * _own_shape(avatar, part) for part, share in zip(parts, drawn, strict=True)
            )
    return shapes


def from_avatar(avatar: Any, rng: np.random.Generator) -> Head:
    """From the benchmark's `Avatar`, with its shapes."""
    eyes = [avatar.names.index(name) for name in ("LeftEye", "RightEye")]
    scale = _EYES_APART / np.linalg.norm(np.diff(avatar.rest[eyes], axis=0))
    points = scale * (avatar.points - avatar.rest[eyes].mean(0))
    back_teeth = (np.abs(points - (0, -0.042, -0.025)) < (0.024, 0.016, 0.026)).all(1)
    back_teeth &= ~_own_shape(avatar, "Shout").any(1)
    shown = (np.linalg.norm(points, axis=1) < 0.16) & ~back_teeth
    mesh, kept = replace(avatar_mesh(avatar), points=points).part(shown)
    moves = avatar_shapes(avatar, rng)
    shapes = np.array([scale * moves[name][kept] if name in moves else 0 * mesh.points for name in SHAPES], "f4")
    return Head(mesh, shapes, tuple(np.flatnonzero(avatar.joints[kept, 0] == eye) for eye in eyes))


class FaceKit:
    """ICT FaceKit's model, from its folder `FaceXModel`. It has no texture, so it borrows an avatar's portrait."""

    def __init__(self, folder: Path) -> None:
        def lines(name: str, kind: str) -> list[list[str]]:
            text = (folder / f"{name}.obj").read_text()
            return [line.split()[1:] for line in text.splitlines() if line.startswith(kind)]

        def moves(name: str) -> Floats:
            return np.array(lines(name, "v "), "f4") - neutral

        def shape(name: str) -> Floats:
            own = name.replace("Left", "_L").replace("Right", "_R")
            names = next(each for each in ([name], [own], [f"{name}_L", f"{name}_R"]) if exists(each[0]))
            return sum(map(moves, names))

        def exists(name: str) -> bool:
            return (folder / f"{name}.obj").exists()

        neutral = np.array(lines("generic_neutral_mesh", "v "), "f4")
        polygons = [[int(corner.split("/")[0]) - 1 for corner in row] for row in lines("generic_neutral_mesh", "f ")]
        self._faces = np.array([(p[0], p[k], p[k + 1]) for p in polygons for k in range(1, len(p) - 1)])
        centres = np.array([_centre(neutral[white]) for white in _WHITES])
        scale = _EYES_APART / np.linalg.norm(centres[0] - centres[1])
        self._points = scale * (neutral - centres.mean(0))
        self._shapes = scale * np.array([shape(name) for name in SHAPES])
        self._identities = scale * np.array([moves(f"identity{k:03}") for k in range(_IDENTITIES)])

    def head(self, model: Head, booth: Booth, network: FaceNetwork, rng: np.random.Generator) -> Head:
        """A random one, with the skin of `model`."""
        points = self._points + np.tensordot(rng.normal(0, 0.85, _IDENTITIES), self._identities, 1)
        index, dyes = np.arange(len(points)), np.ones((len(points), 4))
        dyes[:_SKIN, :3], dyes[_SKIN:_SOCKETS, :3] = (0.7, 0.52, 0.43), (0.25, 0.09, 0.08)
        dyes[_SOCKETS:_GUMS, :3], dyes[_GUMS:_TEETH, :3] = (0.45, 0.18, 0.18), (0.8, 0.77, 0.68)
        dyes[_SOCKETS:_TEETH, :3] *= np.exp(-60 * (points[_GUMS:_TEETH, 2].max() - points[_SOCKETS:_TEETH, 2:]))
        shown = ((index < _SOCKETS) & (points[:, 2] > -0.08)) | (
            (index < _TEETH) & (points[:, 2] > points[_GUMS:_TEETH, 2].max() - 0.014)
        )
        iris = rng.uniform(0.1, 0.45) * np.array([1, 0.7, 0.5] if rng.random() < 0.65 else [0.8, 0.95, 1])
        for white in _WHITES:
            ball = points[white] - _centre(points[white])
            off_axis = np.degrees(np.arccos(ball[:, 2] / np.linalg.norm(ball, axis=1)))[:, None]
            dyes[white, :3] = np.select([off_axis < 9, off_axis < 26], [0.03, iris], (0.7, 0.66, 0.63))
            shown[white] = True
        mesh = Mesh(points, normals_of(points, self._faces), 0 * points[:, :2], dyes, self._faces, model.mesh.texture)
        mesh, kept = mesh.part(shown)
        portrait, theirs = _portrait(model.mesh, None, booth, network)
        _, ours = _portrait(mesh, np.random.default_rng(3), booth, network)
        uv = RBFInterpolator(ours, theirs, smoothing=1e-4)(_in_portrait(mesh)).clip(0.01, 0.99)
        mesh.dyes[kept < _SKIN, 3] = 0
        eyes = tuple(np.flatnonzero(np.isin(kept, index[white])) for white in _WHITES)
        return Head(replace(mesh, uv=uv, texture=portrait), self._shapes[:, kept].astype("f4"), eyes)


def _portrait(
    mesh: Mesh, lamps: np.random.Generator | None, booth: Booth, network: FaceNetwork
) -> tuple[Image.Image, Floats]:
    """A picture from the front, and the landmarks (468, 2) in it, from 0 to 1."""
    booth.show(mesh, np.random.default_rng(0))
    booth.light(lamps)
    figure = booth.draw(np.hstack([mesh.points, mesh.normals]), FACING, _PORTRAIT_SHIFT, _PORTRAIT)
    picture = Image.new("RGB", figure.size, figure.getpixel((100, 135))[:3])
    picture.paste(figure, mask=figure)
    return picture, network(np.asarray(picture.resize((FACE_CROP, FACE_CROP)))).points[:, :2]


def _in_portrait(mesh: Mesh) -> Floats:
    """Each vertex's place (V, 2), from 0 to 1."""
    return _in_crop(mesh.points @ FACING + _PORTRAIT_SHIFT, _PORTRAIT)


def _in_crop(local: Floats, region: Region) -> Floats:
    return (flat(local) - region.centre) @ region.axes / region.side + 0.5


def landmark_vertices(mesh: Mesh, booth: Booth, network: FaceNetwork, among: np.ndarray | bool = True) -> Ints:
    """(468,): a vertex `among` some (V,), about where the network puts each landmark."""
    _, landmarks = _portrait(mesh, None, booth, network)
    front = np.flatnonzero((mesh.points[:, 2] > -0.035) & among)
    _, nearest = KDTree(_in_portrait(mesh)[front]).query(landmarks, 4)
    return front[nearest[np.arange(len(nearest)), mesh.points[front[nearest], 2].argmax(1)]]


def draw_glasses(figure: Image.Image, view: Floats, shift: Floats, region: Region, style: Floats) -> None:
    """Draw frames on a rendered head. The `style` (4,) runs from 0 to 1."""
    height, squareness, thickness, shade = style
    around = np.linspace(0, 2 * np.pi, 17)
    ring = np.column_stack([np.cos(around), np.sin(around)])
    ring = np.sign(ring) * np.abs(ring) ** (1 - 0.5 * squareness) * (0.0155, 0.008 + 0.005 * height) + (0.0195, -0.001)
    rims = np.insert(np.vstack([np.roll(ring[:-1], 8, 0), ring[8], (0, 0.002)]), 2, 0.018, 1)
    for sign in (1, -1):
        pixels = figure.width * _in_crop(rims * (sign, 1, 1) @ view.T + shift, region)
        ImageDraw.Draw(figure).line(pixels.ravel().tolist(), (*[int(120 * shade**2)] * 3, 255), 1 + int(5 * thickness))
