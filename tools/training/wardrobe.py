"""Other clothes and builds for a figure, as the avatars share a few outfits and people do not."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from ...tracking_core.arrays import Floats
from ...tracking_core.body.anatomy import ANCESTRY, BONE_NAMES, both_sides
from ...tracking_core.rotations import unit
from .figures import Figure

_FAIR_SKIN, _DARK_SKIN = np.array([0.85, 0.66, 0.56]), np.array([0.27, 0.17, 0.12])
_HIPS, _HEAD = BONE_NAMES.index("Hips"), BONE_NAMES.index("Head")
_THIGHS, _SHINS = ([BONE_NAMES.index(name) for name in both_sides(bone)] for bone in ("UpLeg", "Leg"))
_ARMS = ANCESTRY[:, [BONE_NAMES.index(name) for name in both_sides("Arm")]].sum(1)
# How much each bone's flesh swells on a heavy person.
_FAT = {"Hips": 0.8, "Spine": 1, "Spine1": 1, "Spine2": 0.6, "Neck": 0.3, "Shoulder": 0.4, "Arm": 0.35, "UpLeg": 0.45}
_FATTENS = np.array([_FAT.get(name.removeprefix("Left").removeprefix("Right"), 0.1) for name in BONE_NAMES])
_AROUND, _RINGS = 20, 7  # a skirt's vertices


def dressed(figure: Figure, rng: np.random.Generator, skirt: float = 0.16, loose: float = 0.2) -> Figure:
    """In random clothes. `skirt` and `loose` are the chances of a skirt, dress or coat, and of a baggy fit."""
    points, normals, dyes = figure.points, figure.normals, figure.dyes.copy()
    across, height = np.abs(points[:, 0]), points[:, 2]
    is_arm, is_head = figure.weights @ _ARMS > 0.5, figure.weights[:, _HEAD] > 0.1
    waist, neck = figure.heads[_HIPS, 2] + rng.uniform(-0.03, 0.09), figure.heads[BONE_NAMES.index("Neck"), 2]
    sleeves = across < rng.choice([0.1, 0.19, 0.19, 0.3, 0.38, 0.38])
    top = ~is_head & np.where(is_arm, sleeves, (height > waist) & (height < neck)) & (rng.random() < 0.93)
    trousers = ~is_arm & (height <= waist) & (height > rng.choice([0.05, 0.05, 0.05, 0.07, 0.2, 0.31, 0.37, 0.44]))
    shoes = height < rng.uniform(0.04, 0.09) * (rng.random() < 0.8)
    if figure.bare or rng.random() < 0.55:
        skin = _DARK_SKIN + rng.random() ** 0.6 * (_FAIR_SKIN - _DARK_SKIN)
        dyes[(dyes[:, 3] == 0) & (figure.bare | ~is_head)] = *skin, 1
        same = _colour(rng) if rng.random() < 0.2 else None  # One colour all over hides the limbs' edges.
        for garment in (top, trousers, shoes):
            dyes[garment, :3] = _cloth(points[garment], _colour(rng) if same is None else same, rng)
    baggy = 0.022 if rng.random() < loose else 0.007
    slack = sum(garment * rng.uniform(-0.004 * (not figure.bare), baggy) for garment in (top, trousers))
    folds = (top | trousers) * _waves(points, 25, rng) * rng.exponential(0.3 * baggy)
    fat = figure.weights @ _FATTENS * (1 - 0.4 * normals[:, 1]) * rng.uniform(0, 0.035) * (rng.random() < 0.22)
    figure = replace(figure, points=points + (slack + folds + fat)[:, None] * normals, dyes=dyes)
    return _with_skirt(figure, waist, rng) if rng.random() < skirt else figure


def _with_skirt(figure: Figure, waist: float, rng: np.random.Generator) -> Figure:
    hips = figure.points[np.abs(figure.points[:, 2] - figure.heads[_HIPS, 2]) < 0.04, :2]
    down, angles = (each.ravel() for each in np.meshgrid(np.linspace(0, 1, _RINGS), np.arange(_AROUND), indexing="ij"))
    outward = np.column_stack([np.cos(2 * np.pi * angles / _AROUND), np.sin(2 * np.pi * angles / _AROUND), 0 * angles])
    widths = np.ptp(hips, axis=0) / 2 * (0.9 + 0.25 * (down > 0))[:, None] + rng.uniform(0, 0.09) * down[:, None]
    levels = waist + down * (rng.uniform(0.1, 0.42) - waist)
    points = np.column_stack([(hips.min(0) + hips.max(0)) / 2 + outward[:, :2] * widths, levels])
    weights, left = np.zeros((len(points), len(BONE_NAMES))), expit(3 * outward[:, :1])
    on_legs = np.clip((figure.heads[_HIPS, 2] + 0.02 - levels) / 0.15, 0, 0.9)[:, None]
    on_shins = np.clip((figure.heads[_SHINS[0], 2] - levels) / 0.2, 0, 0.7)[:, None]
    weights[:, _THIGHS] = on_legs * (1 - on_shins) * np.hstack([left, 1 - left])
    weights[:, _SHINS] = on_legs * on_shins * np.hstack([left, 1 - left])
    weights[:, _HIPS] = 1 - weights.sum(1)
    here = len(figure.points) + np.arange(len(points) - _AROUND)
    beside = here + np.where(angles[:-_AROUND] == _AROUND - 1, 1 - _AROUND, 1)
    faces = np.column_stack([here, beside, here + _AROUND, beside, beside + _AROUND, here + _AROUND]).reshape(-1, 3)
    pleats = unit(outward + rng.normal(0, 0.25, (_AROUND, 3))[angles.astype(int)])
    dyes = np.column_stack([_cloth(points, _colour(rng), rng), np.ones(len(points))])
    added = {"points": points, "normals": pleats, "uv": 0 * widths, "weights": weights, "faces": faces, "dyes": dyes}
    return replace(figure, **{name: np.vstack([getattr(figure, name), values]) for name, values in added.items()})


def _cloth(points: Floats, colour: Floats, rng: np.random.Generator) -> Floats:
    """Colours (V, 3), plain or printed."""
    printed = expit(6 * _waves(points, rng.uniform(8, 120), rng) - 4) * (rng.random() < 0.35)
    return colour + printed[:, None] * (_colour(rng) - colour)


def _colour(rng: np.random.Generator) -> Floats:
    """Mostly dull, and often dark, as clothes are."""
    return np.clip(rng.uniform(0.15, 0.95) ** 2 * np.exp(rng.normal(0, rng.exponential(0.3), 3)), 0, 1)


def _waves(points: Floats, frequency: float, rng: np.random.Generator) -> Floats:
    """A random field (V,) of unit spread, in radians per body height about `frequency`."""
    return np.sin(points @ rng.normal(0, frequency, (3, 4)) + rng.uniform(0, 7, 4)).sum(1) / 2**0.5
