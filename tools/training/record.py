"""Run the detector on rendered motion: python -m limber.tools.training.record CORPUS AVATARS OUT --seeds FIRST STOP

Each seed gives one shot of 72 frames, saved as OUT/SEED.npz: the truth, the camera, and what the detector said.
"""

import argparse
import io
import sys
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from tqdm import tqdm

from ...addon.capture.blazepose import CROP_SIZE, LandmarkNetwork, Region
from ...tracking_core.arrays import Floats
from ...tracking_core.body.anatomy import marker_indices
from ...tracking_core.cameras.camera import Camera
from ...tracking_core.learned.features import RATE
from ...tracking_core.observations import Keypoints
from .filming import WIDTH, film
from .motions import FRAMES, Motion, Motions
from .studio import Figure, Studio

_HIPS, _NECK = marker_indices("LeftHip", "RightHip"), marker_indices("Neck")[0]


@dataclass(frozen=True)
class Shot:
    markers: Floats  # (FRAMES, P, 3), in body heights
    camera: Camera
    keypoints: Keypoints
    obeys_gravity: bool
    clear: bool  # nothing hides or cuts off the body

    def save(self, path: Path) -> None:
        parts = {f.name: getattr(part, f.name) for part in (self.camera, self.keypoints) for f in fields(part)}
        np.savez(path, markers=self.markers, flags=[self.obeys_gravity, self.clear], **parts)

    @classmethod
    def load(cls, path: Path) -> "Shot":
        with np.load(path) as saved:
            camera, keypoints = (kind(*(saved[f.name] for f in fields(kind))) for kind in (Camera, Keypoints))
            return cls(saved["markers"], camera, keypoints, *saved["flags"])


def _clutter(rng: np.random.Generator) -> Image.Image:
    """A backdrop of blotches and boxes, a quarter of the picture's size."""
    size, cells = WIDTH // 4, rng.integers(3, 40)
    blotches = rng.normal(rng.uniform(50, 200) + rng.normal(0, 18, 3), rng.uniform(3, 25), (cells, cells, 3))
    image = Image.fromarray(blotches.clip(0, 255).astype("u1")).resize((size, size), Image.Resampling.BICUBIC)
    for _ in range(rng.integers(30)):
        corner, colour = rng.uniform(-40, size, 2), (rng.uniform(30, 220) + rng.normal(0, 22, 3)).astype(int)
        ImageDraw.Draw(image).rectangle([*corner, *corner + rng.exponential(45, 2)], tuple(colour.clip(0, 255)))
    return image.convert("RGBA")


def _foreground(pixels: Floats, rng: np.random.Generator) -> Image.Image:
    """A pillar or a table in front of the markers' pixels (T, P, 2), on a clear ground."""
    image, mask = _clutter(rng), Image.new("L", (WIDTH // 4,) * 2)
    (x, y), tall = pixels[rng.integers(FRAMES)].mean(0) / 4, np.ptp(pixels[..., 1], axis=1).max() / 4
    x, half = x + rng.normal(0, 0.15) * tall, rng.uniform(0.04, 0.16) * tall
    pillar, table = [x - half, 0, x + half, WIDTH], [x - 3 * half, y + rng.uniform(0, 0.35) * tall, x + 3 * half, WIDTH]
    ImageDraw.Draw(mask).rectangle(pillar if rng.random() < 0.65 else table, 255)
    image.putalpha(mask)
    return image


def _cropped(layer: Image.Image, region: Region) -> Image.Image:
    matrix = np.column_stack([region.axes * region.side / CROP_SIZE, region.to_picture(np.zeros(2))]) / 4
    return layer.transform((CROP_SIZE, CROP_SIZE), Image.Transform.AFFINE, tuple(matrix.ravel()))


def _true_region(pixels: Floats) -> Region:
    hips = pixels[_HIPS].mean(0)
    up = pixels[_NECK] - hips
    return Region.around(hips, hips + up / np.linalg.norm(up) * 1.05 * np.linalg.norm(pixels - hips, axis=1).max())


def record(motion: Motion, studio: Studio, network: LandmarkNetwork, rng: np.random.Generator) -> Shot:
    body, states = motion.skeleton, motion.states
    close, hidden = rng.random() < 0.1, rng.random() < 0.12
    velocities = body.difference(np.vstack([states[1:], states[-1:]]), states)
    shutter = np.array([0, -1, 1]) * rng.uniform(0.12, 0.25) if rng.random() < 0.25 else [0]
    exposures = [body.pose(body.step(states, share * velocities)) for share in shutter]
    camera = film(exposures[0].markers, rng, close)
    pixels = camera.project(exposures[0].markers, np.arange(FRAMES))
    backdrop, foreground = _clutter(rng), _foreground(pixels, rng) if hidden else None
    soft, quality = rng.random() < 0.35, int(rng.integers(50, 95))

    found, region = [], _true_region(pixels[0])
    for frame in range(FRAMES):
        drawn = [studio.draw(p.rotations[frame], p.positions[frame], camera, frame, region) for p in exposures]
        layer = drawn[0] if len(drawn) == 1 else (np.sum(drawn, 0, dtype="u2") // len(drawn)).astype("u1")
        figure = Image.frombytes("RGBa", (CROP_SIZE, CROP_SIZE), layer.tobytes()).convert("RGBA")
        back = _cropped(backdrop, region)
        crop = Image.alpha_composite(back, figure)
        if foreground:
            crop.alpha_composite(_cropped(foreground, region))
        picture, stream = Image.new("RGB", crop.size), io.BytesIO()
        picture.paste(crop, mask=back)  # Beyond the picture's edge all is black.
        (picture.filter(ImageFilter.SMOOTH) if soft else picture).save(stream, "JPEG", quality=quality)
        found.append(network(np.asarray(Image.open(stream)), region))
        # A lost track restarts from the truth, as the person detector would restart it.
        region = found[-1].next_region if found[-1].presence > 0.5 else _true_region(pixels[frame])
    keypoints = Keypoints(
        np.arange(FRAMES) / RATE,
        np.array([f.pixels for f in found]),
        np.array([f.confidence * (f.presence > 0.5) for f in found]),
        np.array([f.relative for f in found]),
    )
    return Shot(exposures[0].markers, camera, keypoints, motion.obeys_gravity, not (close or hidden))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("corpus", "avatars", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--seeds", type=int, nargs=2, required=True)
    parser.add_argument("--held-out", action="store_true", help="use the motions that training leaves out")
    parser.add_argument("--bench", type=Path, default=Path("../shared/bench"), help="for its reader of avatars")
    arguments = parser.parse_args()
    sys.path.append(str(arguments.bench / "tools"))
    from actor import Avatar

    figures = [Figure.from_avatar(Avatar(path)) for path in sorted(arguments.avatars.glob("*.glb"))]
    motions, studio, network = Motions(arguments.corpus, arguments.held_out), Studio(), LandmarkNetwork()
    arguments.out.mkdir(parents=True, exist_ok=True)
    for seed in tqdm(range(*arguments.seeds), mininterval=10):
        rng = np.random.default_rng(seed)
        motion = motions.draw(rng)
        studio.dress(figures[rng.integers(len(figures))], motion.skeleton, rng)
        record(motion, studio, network, rng).save(arguments.out / f"{seed}.npz")


if __name__ == "__main__":
    main()
