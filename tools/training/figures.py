"""Bodies to render: python -m limber.tools.training.figures AVATARS OUT

VALID's avatars as they are and as children, and Anny's bodies of any age and build. Each is saved as OUT/NAME.npz.
"""

import argparse
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from ...addon.capture.formats.bvh import TO_Y_UP
from ...tracking_core.arrays import Floats, Ints
from ...tracking_core.body.anatomy import ANCESTRY, BONE_NAMES, BONES, LENGTHS, PARENTS, SIDES, both_sides
from ...tracking_core.body.skeleton import Skeleton
from ...tracking_core.rotations import swing, unit

# Left out of training, for the benchmark's `bodies` set. So is everyone whom the benchmark shows in any outfit.
HELD_OUT = ("X_", "NHPI_M_2")
_ANNY_BODIES = 120
_ANNY = {"Hips": "root", "Spine": "spine04", "Spine1": "spine03", "Spine2": "spine02", "Neck": "neck01", "Head": "head"}
_ANNY_LIMBS = {"Shoulder": "clavicle", "Arm": "upperarm01", "ForeArm": "lowerarm01", "Hand": "wrist"}
_ANNY_LIMBS |= {"UpLeg": "upperleg01", "Leg": "lowerleg01", "Foot": "foot", "ToeBase": "toe3-1"}
_ANNY |= {side + ours: f"{theirs}.{side[0]}" for side in SIDES for ours, theirs in _ANNY_LIMBS.items()}
_BONE = {name: index for index, name in enumerate(BONE_NAMES)}
_USUAL = Skeleton(1.0)
_GRID = 0.009  # Vertices are merged on a grid finer than a crop's pixel pairs.


@dataclass(frozen=True)
class Figure:
    """A light mesh one unit tall in a T-pose, Z up, with V vertices weighted to our J bones."""

    points: Floats  # (V, 3)
    normals: Floats  # (V, 3)
    uv: Floats  # (V, 2)
    weights: Floats  # (V, J)
    faces: Ints  # (F, 3)
    heads: Floats  # (J, 3)
    texture: np.ndarray  # (H, W, 3) bytes
    dyes: Floats  # (V, 4): RGBA, laid over the texture
    bare: bool = False  # It needs skin and clothes.

    @classmethod
    def load(cls, path: Path) -> "Figure":
        return cls(**np.load(path))

    @property
    def shape(self) -> Floats:
        """Its own lengths, as `Skeleton.shape`."""

        def log_ratio(start: str, end: str, axes: slice = slice(None)) -> float:
            own, usual = (
                heads[_BONE[end], axes] - heads[_BONE[start], axes] for heads in (self.heads, _USUAL.rest_heads)
            )
            return float(np.log(np.linalg.norm(own) / np.linalg.norm(usual)))

        trunk, half_width = log_ratio("Hips", "LeftArm", slice(2, 3)), self.heads[_BONE["LeftArm"], 0]
        neck_base = self.heads[0, 2] + np.exp(trunk) * (BONES[_BONE["Neck"]].head[2] - BONES[0].head[2])
        collar = np.exp(trunk) * BONES[_BONE["LeftShoulder"]].head[0]
        lengths = {
            "trunk": trunk,
            "neck": np.log(max(BONES[_BONE["Head"]].head[2] - neck_base, 0.03) / _USUAL.offsets[_BONE["Head"], 2]),
            "shoulders": np.log((half_width - collar) / _USUAL.offsets[_BONE["LeftArm"], 0]),
            "pelvis": log_ratio("RightUpLeg", "LeftUpLeg"),
        }
        ends = {"upper_arm": "ForeArm", "forearm": "Hand", "thigh": "Leg", "shin": "Foot", "foot": "ToeBase"}
        lengths |= {name: log_ratio(BONES[_BONE["Left" + end]].parent, "Left" + end) for name, end in ends.items()}
        return np.array([lengths[name] for name in LENGTHS])

    def deformed(self, matrices: Floats) -> "Figure":
        """With each bone taken through its matrix (J, 3, 3) about its head, and then made one unit tall again."""
        heads = self.heads.copy()
        for bone, parent in enumerate(PARENTS[1:], 1):
            heads[bone] = heads[parent] + matrices[parent] @ (self.heads[bone] - self.heads[parent])
        blends = (self.weights @ matrices.reshape(-1, 9)).reshape(-1, 3, 3)
        shifts = self.weights @ (heads - np.einsum("jab,jb->ja", matrices, self.heads))
        points = np.einsum("vab,vb->va", blends, self.points) + shifts
        origin, height = np.append(heads[0, :2], points[:, 2].min()), np.ptp(points[:, 2])
        normals = unit(np.einsum("vab,vb->va", blends, self.normals))
        return replace(self, points=(points - origin) / height, normals=normals, heads=(heads - origin) / height)

    def straightened(self) -> "Figure":
        """In our rest pose, and with the trunk's joints where ours are: riggers put those wherever they like."""
        heads = self.heads.copy()
        heads[0] = (heads[_BONE["LeftUpLeg"]] + heads[_BONE["RightUpLeg"]]) / 2
        turns, arms = np.tile(np.eye(3), (len(BONES), 1, 1)), [_BONE[name] for name in both_sides("Arm")]
        heads[_BONE["Spine"]] = heads[0]
        lean = swing(heads[arms].mean(0) - heads[0], _USUAL.rest_heads[arms].mean(0) - _USUAL.rest_heads[0])
        turns[ANCESTRY[:, _BONE["Spine"]] > 0] = lean
        for side in SIDES:
            for bone, child in (("Arm", "ForeArm"), ("ForeArm", "Hand"), ("UpLeg", "Leg"), ("Leg", "Foot")):
                start, end = _BONE[side + bone], _BONE[side + child]
                turns[start] = turns[end] = swing(heads[end] - heads[start], _USUAL.offsets[end])
            turns[_BONE[side + "Foot"]] = np.eye(3)
        figure = replace(self, heads=heads).deformed(turns)
        ours = Skeleton(1.0, figure.shape).rest_heads
        inner = [_BONE[name] for name in ("Spine", "Spine1", "Spine2", "Neck", "Head", *both_sides("Shoulder"))]
        figure.heads[inner] = figure.heads[0] + ours[inner] - ours[0]
        return figure

    def as_child(self, youth: float) -> "Figure":
        """With a larger head, a stouter trunk and shorter limbs; at a `youth` of 1, as at about four years."""
        scales = np.full((len(BONES), 3), 1 + 0.12 * youth)
        scales[_BONE["Head"]] = 1 + 0.55 * youth
        scales[[_BONE[name] for name in both_sides("UpLeg", "Leg")], 2] = 1 - 0.14 * youth
        scales[[_BONE[name] for name in both_sides("Shoulder", "Arm", "ForeArm")], 0] = 1 - 0.02 * youth
        return self.deformed(scales[:, None] * np.eye(3)).straightened()

    def lightened(self) -> "Figure":
        _, leader, cell = np.unique(np.floor(self.points / _GRID), axis=0, return_index=True, return_inverse=True)
        middles = np.stack([np.bincount(cell, axis) for axis in self.points.T], 1) / np.bincount(cell)[:, None]
        keys = np.column_stack([cell, np.round(self.uv * 24), self.dyes[:, 3] > 0])
        _, kept, vertex = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        faces = vertex[self.faces[(cell[self.faces] != np.roll(cell[self.faces], 1, 1)).all(1)]]
        own = {name: getattr(self, name)[kept] for name in ("normals", "uv", "dyes")}
        return replace(self, points=middles[cell[kept]], weights=self.weights[leader[cell[kept]]], faces=faces, **own)


def _weights(names: list[str], parents: Any, ours: dict[str, str], joints: Ints, shares: Floats) -> Floats:
    """(V, J), from each vertex's `joints` of another rig. A bone that we lack counts as its parent."""
    roles = {theirs: _BONE[name] for name, theirs in ours.items()}

    def owner(joint: int) -> int:
        return roles[names[joint]] if names[joint] in roles else owner(parents[joint])

    weights, owners = np.zeros((len(joints), len(BONES))), np.vectorize(owner)(joints)
    np.add.at(weights, (np.arange(len(joints))[:, None], owners), shares)
    return weights


def from_avatar(avatar: Any) -> Figure:
    """From the benchmark's `Avatar`."""
    weights = _weights(avatar.names, avatar.parent, {name: name for name in BONE_NAMES}, avatar.joints, avatar.weights)
    heads = avatar.rest[[avatar.names.index(name) for name in BONE_NAMES]] @ TO_Y_UP
    texture = np.asarray(avatar.texture.reduce(max(1, avatar.texture.height // 256)))
    mesh = avatar.points @ TO_Y_UP, avatar.normals @ TO_Y_UP, avatar.uv, weights, avatar.faces.reshape(-1, 3)
    return Figure(*mesh, heads, texture, np.zeros((len(weights), 4))).straightened()


def from_anny(model: Any, rng: np.random.Generator, **given: float) -> Figure:
    """A random body of the Anny `model`, but for the phenotypes `given`. Its eyes, lips and hair are painted on."""
    drawn = {name: rng.beta(1.3, 1.3) for name in model.phenotype_labels} | {"age": rng.uniform(0.15, 1)}
    body = model(phenotype_kwargs=drawn | {"weight": rng.beta(1.2, 0.7), "height": rng.beta(3, 4)} | given)
    points, joints = body["rest_vertices"][0].numpy().astype(float), body["rest_bone_heads"][0].numpy().astype(float)
    faces, names = np.asarray(model.faces), model.bone_labels
    normals, corners = np.zeros_like(points), points[faces]
    np.add.at(normals, faces, np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, None])
    skinning = model.vertex_bone_indices.numpy(), model.vertex_bone_weights.numpy()
    weights = _weights(names, model.bone_parents, _ANNY, *skinning)

    eye = joints[names.index("eye.L")]
    x, y, z = ((np.column_stack([np.abs(points[:, 0]), points[:, 1:]]) - eye) / eye[0]).T  # in half the eyes' distance
    hair = (z + 0.75 * np.minimum(y, 4.5) > 2.1) & (weights[:, _BONE["Head"]] > 0.3)
    brows_and_eyes = (y < 0.3) & (np.abs(x) < 0.45) & ((np.abs(z) < 0.17) | (np.abs(z - 0.55) < 0.13))
    dyes = np.zeros((len(points), 4))
    dyes[hair | brows_and_eyes] = *(rng.uniform(0.2, 0.85) ** 2 * np.array([1, 0.85, 0.7])), 1
    dyes[(y < 0) & (x < -0.25) & (np.abs(z + 2.2) < 0.22)] = 0.5, 0.25, 0.25, 1
    points[hair] += unit(normals[hair]) * rng.uniform(0.1, 0.6) * eye[0]
    heads, grey = joints[[names.index(_ANNY[name]) for name in BONE_NAMES]], np.full((2, 2, 3), 100, np.uint8)
    heads[[_BONE[name] for name in both_sides("UpLeg")], 0] *= 0.8  # Its hip joints are further apart than a person's.
    return Figure(points, unit(normals), points[:, :2] * 0, weights, faces, heads, grey, dyes, True).straightened()


def main() -> None:
    import anny

    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("avatars", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--bench", type=Path, default=Path("../shared/bench"), help="for its reader of avatars")
    arguments = parser.parse_args()
    sys.path.append(str(arguments.bench / "tools"))
    from actor import Avatar

    arguments.out.mkdir(parents=True, exist_ok=True)
    reserved = (*HELD_OUT, *("_".join(path.stem.split("_")[:3]) for path in arguments.bench.glob("avatars/*.glb")))
    paths = [path for path in sorted(arguments.avatars.glob("*.glb")) if not path.stem.startswith(reserved)]
    rng, model = np.random.default_rng(0), anny.Anny()

    def save(name: str, figure: Figure) -> None:
        np.savez(arguments.out / name, **vars(figure.lightened()))

    for number, path in enumerate(tqdm(paths, mininterval=10)):
        save(path.stem, figure := from_avatar(Avatar(path)))
        if number % 6 == 0:
            save(f"{path.stem} child", figure.as_child(rng.uniform(0.3, 1)))
    for number in range(_ANNY_BODIES):
        save(f"anny {number}", from_anny(model, rng))


if __name__ == "__main__":
    main()
