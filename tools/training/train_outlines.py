"""Train the lifter of silhouettes: python -m limber.tools.training.train_outlines CORPUS OUT.npz

Its silhouettes are the metaball body's, of people and of stylised figures, spoilt as masks from a backdrop are.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d
from torch import nn
from torch.nn import functional

from ...tracking_core.arrays import Floats
from ...tracking_core.body.anatomy import BONE_NAMES, LENGTHS
from ...tracking_core.body.flesh import PARTS
from ...tracking_core.body.metaballs import BALL_BONES, ENDS, LOG_SKIN, Physique
from ...tracking_core.body.model import Posed
from ...tracking_core.body.skeleton import Skeleton
from ...tracking_core.cameras.camera import Camera
from ...tracking_core.learned.features import Attitude, Gaze
from ...tracking_core.learned.outlines import (
    BEYOND,
    CELL,
    CHANNELS,
    EXTRAS,
    FRONT,
    GRID,
    PATCH,
    SIDE,
    STRIDE,
    Blobs,
    features_of,
)
from .examples import guessed, targets
from .filming import WIDTH, film
from .fitting import Batch
from .motions import FRAMES, Motions
from .shots import Shot
from .train_lifter import Example, Network, stacked, train

_GATHERED = 376
_X, _Y = torch.from_numpy(GRID.T).float()
_TERMS = torch.stack([_X * _X, 2 * _X * _Y, _Y * _Y, _X, _Y, torch.ones_like(_X)])
# What figures wear and carry: its chance, its bone, and the usual centre and radii of a metaball.
_EXTRAS = [
    (0.3, "Head", (0, 0.03, 0.0), (0.085, 0.08, 0.12)),
    (0.15, "Head", (0, 0.01, 0.1), (0.09, 0.1, 0.07)),
    (0.2, "Hips", (0, 0.01, -0.13), (0.17, 0.14, 0.2)),
    (0.15, "Spine1", (0, 0, -0.03), (0.17, 0.15, 0.22)),
    (0.08, "Spine2", (0, 0.08, 0.02), (0.1, 0.1, 0.15)),
    (0.05, "Hips", (0, 0.1, 0), (0.06, 0.1, 0.06)),
]


class OutlineNetwork(Network):
    def __init__(self) -> None:
        super().__init__(_GATHERED + EXTRAS)
        self.patch = nn.Linear(PATCH**2, CHANNELS)
        self.gather = nn.Linear(((SIDE - PATCH) // STRIDE + 1) ** 2 * CHANNELS, _GATHERED)

    def forward(self, features: torch.Tensor) -> Batch:
        grids = features[..., :-EXTRAS].unflatten(-1, (SIDE, SIDE)).bfloat16()
        with torch.autocast("cpu", torch.bfloat16):
            patches = grids.unfold(2, PATCH, STRIDE).unfold(3, PATCH, STRIDE).flatten(-2)
            gathered = functional.silu(self.gather(functional.silu(self.patch(patches)).flatten(2)))
        return super().forward(torch.cat([gathered.float(), features[..., -EXTRAS:]], -1))


def _balls(skeleton: Skeleton, stylised: bool, rng: np.random.Generator) -> tuple[Floats, Floats, Floats]:
    """A random figure's metaballs: their bones (M,), and their centres and radii (M, 3) on those."""
    widths = rng.normal(-0.02, 0.1) + rng.normal(0, 0.09, len(PARTS))
    lengths = rng.normal(0, 0.06, len(ENDS))
    if stylised:
        widths += rng.normal(0.1, 0.2) + rng.normal(0, 0.25, len(PARTS))
        widths[list(PARTS).index("head")] += (head := rng.exponential(0.3))
        lengths[ENDS.index("head")] += head
    balls = list(zip(BALL_BONES, *Physique(widths, lengths).ellipsoids(skeleton), strict=True))
    for chance, bone, centre, radii in _EXTRAS:
        if rng.random() < chance * (1 + stylised):
            balls.append((BONE_NAMES.index(bone), centre + rng.normal(0, 0.015, 3), radii * rng.lognormal(0, 0.2, 3)))
    bones, centres, radii = map(np.array, zip(*balls, strict=True))
    return bones, centres + rng.normal(0, 0.003, centres.shape), radii * rng.lognormal(0, 0.06, radii.shape)


def _covered(centres: Floats, axes: Floats, gaze: Gaze) -> torch.Tensor:
    """(T, SIDE, SIDE), by metaballs with these centres (T, M, 3) and half axes (T, M, 3, 3) in the camera's axes."""
    centres, axes = centres @ gaze.axes.swapaxes(1, 2), gaze.axes[:, None] @ axes
    depths = np.maximum(centres[..., 2:], 0.2)
    flat, scale = centres[..., :2] / depths, gaze.scale[:, None, None]
    spans = (axes[..., :2, :] - flat[..., None] * axes[..., 2:, :]) / (depths * scale)[..., None]
    inverse, flat = np.linalg.inv(spans @ spans.swapaxes(2, 3)), flat / scale
    pull = (inverse @ flat[..., None])[..., 0]
    form = np.dstack([inverse[..., 0, 0], inverse[..., 0, 1], inverse[..., 1, 1], -2 * pull, (pull * flat).sum(-1)])
    # A sharper blend than the field's, as metaballs that only overlap in the picture do not swell one another.
    sums = (torch.from_numpy(-2.6 * form).float() @ _TERMS).clamp_(min=-40).exp_().sum(1)
    inside = (sums.log() / 1.3 - LOG_SKIN).unflatten(1, (SIDE, SIDE))
    return (0.5 + inside / torch.hypot(*torch.gradient(inside, dim=(1, 2))).clamp(0.6, 3)).clamp(0, 1)


def _blotches(rng: np.random.Generator, cells: int, keys: int) -> torch.Tensor:
    """Smooth noise (T, SIDE, SIDE) that is `cells` across and changes `keys` times."""
    noise = torch.from_numpy(rng.normal(size=(keys, 1, cells, cells))).float()
    noise = functional.interpolate(noise, (SIDE, SIDE), mode="bicubic")[:, 0]
    places = torch.linspace(0, keys - 1.001, FRAMES)
    return torch.lerp(noise[places.long()], noise[places.long() + 1], places.frac()[:, None, None])


def _spoilt(grids: torch.Tensor, floor: Floats, rng: np.random.Generator) -> torch.Tensor:
    """With holes, scraps, a shadow at the `floor` (T,) in body heights down the grid, and something in front."""
    if rng.random() < 0.45:
        grids = grids * (rng.uniform(0.9, 2) - _blotches(rng, rng.integers(5, 16), rng.integers(2, 9))).mul(3).clamp(
            0, 1
        )
    if rng.random() < 0.3:
        near = functional.max_pool2d(grids[:, None], 5, 1, 2)[:, 0]
        grids = torch.maximum(grids, near * (_blotches(rng, 14, 12) - rng.uniform(1, 2)).mul(3).clamp(0, 1))
    if rng.random() < 0.2:
        x, y, width, height = rng.normal(0, [0.12, 0.02, 0.25, 0.04])
        shadow = ((_X - x) / width) ** 2 + ((_Y - y - torch.from_numpy(floor[:, None]).float()) / height) ** 2 < 1
        grids = torch.maximum(grids, shadow.unflatten(1, (SIDE, SIDE)))
    if rng.random() < 0.12:
        place = rng.normal(0, 0.15) + np.linspace(-1, 1, FRAMES)[:, None, None] * rng.normal(0, 0.6)
        grids = grids * torch.from_numpy(np.abs(GRID[:SIDE, 0] - place) > rng.uniform(0.02, 0.12))
    return grids


def _rough_gaze(posed: Posed, camera: Camera, believed: Camera) -> Gaze:
    frames = np.arange(FRAMES)
    pixels, depths = camera.project(posed.markers, frames), camera.to_local(posed.markers, frames)[..., 2].mean(1)
    return Blobs(frames >= 0, pixels.clip(0, WIDTH).mean(1), np.sqrt(FRONT) * camera.focal[0] / depths).gaze(believed)


def example(motions: Motions, rng: np.random.Generator) -> Example:
    stylised = rng.random() < 0.25
    motion = motions.draw(rng, rng.normal(0, 0.12 if stylised else 0.03, len(LENGTHS)))
    posed = motion.skeleton.pose(motion.states)
    camera = film(posed.markers, rng, close=rng.random() < 0.08, steady=True)
    attitude = Attitude.LEVEL if rng.random() < 0.65 else Attitude.UPRIGHT
    believed = guessed(camera, attitude, rng)[0]
    bones, centres, radii = _balls(motion.skeleton, stylised, rng)
    turns = posed.rotations[:, bones]
    centres = camera.to_local(posed.positions[:, bones] + np.einsum("tmab,mb->tma", turns, centres), np.arange(FRAMES))
    axes = camera.rotations[0] @ (turns * radii[:, None])

    # A first look finds the silhouette's middle and area, as tracking will.
    rough = _rough_gaze(posed, camera, believed)
    keys = np.linspace(0, FRAMES - 1, 9).astype(int)
    first = _covered(centres[keys], axes[keys], Gaze(rough.axes[keys], rough.scale[keys])).flatten(1).numpy() + 1e-6
    known = np.column_stack([first @ GRID / first.sum(1, keepdims=True), np.sqrt(first.sum(1)) * CELL])
    x, y, size = (np.interp(np.arange(FRAMES), keys, column) for column in known.T)
    drift = rng.exponential() * (gaussian_filter1d(rng.normal(size=(3, FRAMES)), 4) * 3 + rng.normal(size=(3, 1)))
    middles = camera.to_pixels(rough.rays((np.array([x, y]) + 0.012 * drift[:2]).T[:, None]))[:, 0]
    found = np.abs(np.arange(FRAMES) - rng.integers(FRAMES)) >= rng.integers(1, 12) * (rng.random() < 0.1)
    blobs = Blobs(found, middles, np.maximum(size, 0.15) * np.exp(0.03 * drift[2]) * rough.scale * camera.focal[0])
    gaze = blobs.gaze(believed)

    truth = targets(Shot(posed.markers, motion.skeleton.shape, camera, None, motion.obeys_gravity, True), gaze)
    grids = _spoilt(_covered(centres, axes, gaze), truth["flat"][..., 1].max(1), rng).flatten(1).numpy()
    if np.abs(camera.project(posed.markers, np.arange(FRAMES)) - WIDTH / 2).max() > 0.35 * WIDTH:
        pixels = camera.to_pixels(gaze.rays(np.broadcast_to(GRID, (FRAMES, *GRID.shape))))
        grids = np.where((np.abs(pixels - WIDTH / 2) < WIDTH / 2).all(-1), grids, BEYOND)
    x, _, z = np.einsum("tab,tb->at", gaze.axes @ camera.rotations[0], -posed.rotations[:, 0, :, 1])
    told = rng.random() < 0.65
    facing = told * np.sign(gaussian_filter1d(-z, 1) + rng.normal(0, 0.12))
    quarters = np.rint(np.arctan2(x, -z) * 2 / np.pi).astype(int) % 4
    features = features_of(grids, found, gaze, believed, attitude, facing)
    features[:, -4] *= np.exp(rng.normal(0, 0.2))  # An unknown lens leaves the distance in doubt.
    turn = {"turn": np.eye(4)[quarters] * (not told), "posed": np.full(FRAMES, 1 if told else 0.5)}
    return {"features": features.astype("f2")} | truth | turn


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("corpus", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--steps", type=int, default=9000)
    arguments = parser.parse_args()
    rng, motions, held_out = np.random.default_rng(0), Motions(arguments.corpus), Motions(arguments.corpus, True)
    torch.manual_seed(0)
    checks = stacked([each for _ in range(150) if (each := example(held_out, rng))["posed"][0] == 1])
    train(OutlineNetwork(), lambda: example(motions, rng), checks, arguments.steps, arguments.out)


if __name__ == "__main__":
    main()
