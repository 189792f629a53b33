"""Run the detector on rendered motion: python -m limber.tools.training.record CORPUS FIGURES OUT --seeds FIRST STOP

Each seed gives one shot, saved as OUT/SEED.npz: the truth, the camera, and what the detector said and saw.
Shots that are there already stay, so a stopped run goes on.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ...addon.capture.detect.blazepose import LandmarkNetwork, Region, keypoints_of
from ...tracking_core.arrays import Floats
from ...tracking_core.body.anatomy import marker_indices
from ...tracking_core.learned.features import RATE
from .figures import Figure
from .filming import film
from .motions import FRAMES, Motion, Motions
from .scenery import Scenery
from .shots import Crops, Shot, save, where_present
from .studio import Studio

_HIPS, _NECK = marker_indices("LeftHip", "RightHip"), marker_indices("Neck")[0]
_STILLS = slice(4, FRAMES, 9)


def crop_about(pixels: Floats, rng: np.random.Generator) -> Region:
    """The detector's crop for markers at `pixels` (P, 2), as far off as one that follows someone through a video."""
    hips = pixels[_HIPS].mean(0)
    up = pixels[_NECK] - hips
    region = Region.around(hips, hips + up / np.linalg.norm(up) * np.linalg.norm(pixels - hips, axis=1).max())
    x, y, size, angle = rng.normal(0, [0.02, 0.02, 0.06, 0.09]) * rng.uniform(0.6, 1.5)
    return Region(region.centre + region.side * np.array([x, y]), region.side * np.exp(size), region.angle + angle)


class Recorder:
    def __init__(self, stills: bool) -> None:
        """With `stills` a shot is a few frames far apart, each in a crop of its own."""
        self._studio, self._network, self._stills = Studio(), LandmarkNetwork(), stills
        self._last_figure: np.ndarray | None = None

    def __call__(self, motion: Motion, figure: Figure, rng: np.random.Generator) -> tuple[Shot, Crops]:
        body, frames = motion.skeleton, _STILLS if self._stills else slice(None)
        self._studio.dress(figure, body, rng)
        close, hidden = rng.random() < 0.14, rng.random() < 0.16
        velocities = body.difference(np.vstack([motion.states[1:], motion.states[-1:]]), motion.states)
        shutter = np.array([0, -1, 1]) * rng.uniform(0.12, 0.25) if rng.random() < 0.15 else [0]
        exposures = [body.pose(body.step(motion.states, share * velocities)[frames]) for share in shutter]
        markers = exposures[0].markers
        camera = film(markers, rng, close)
        pixels = camera.project(markers, np.arange(len(markers)))
        scenery = Scenery(pixels, hidden, rng)
        if rng.random() < 0.15 and self._last_figure is not None:
            scenery.add_bystander(self._last_figure, pixels)

        found, readings, regions = [], [], []
        for frame in range(len(markers)):
            # A lost track restarts from the truth, as the person detector would restart it.
            follows = found and found[-1].presence > 0.5 and not self._stills
            regions.append(found[-1].next_region if follows else crop_about(pixels[frame], rng))
            if not self._stills:
                regions[-1] = replace(regions[-1], mirrored=frame // 2 % 2 == 1)
            drawn = [
                self._studio.draw(p.rotations[frame], p.positions[frame], camera, frame, regions[-1]) for p in exposures
            ]
            layer = drawn[0] if len(drawn) == 1 else (np.sum(drawn, 0, dtype="u2") // len(drawn)).astype("u1")
            landmarks, reading = self._network.read(scenery.around(layer, regions[-1]), regions[-1])
            found.append(landmarks)
            readings.append(reading)
        self._last_figure = layer
        present = np.array([each.presence > 0.5 for each in found])
        keypoints = where_present(keypoints_of(np.arange(FRAMES)[frames] / RATE, found), present)
        shot = Shot(markers, body.shape, camera, keypoints, motion.obeys_gravity, not (close or hidden))
        return shot, Crops.of(regions, readings)


def parser_for(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    for name in ("corpus", "figures", "out"):
        parser.add_argument(name, type=Path)
    return parser


def load_figures(arguments: argparse.Namespace) -> list[Figure]:
    return [Figure.load(path) for path in sorted(arguments.figures.glob("*.npz"))]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, required=True)
    parser.add_argument("--stills", action="store_true", help="eight frames of each motion, for the locator")
    parser.add_argument("--held-out", action="store_true", help="use the motions that training leaves out")
    arguments = parser.parse_args()
    figures = load_figures(arguments)
    motions, record = Motions(arguments.corpus, arguments.held_out), Recorder(arguments.stills)
    arguments.out.mkdir(parents=True, exist_ok=True)
    for seed in tqdm(range(*arguments.seeds), mininterval=10):
        if not (path := arguments.out / f"{seed}.npz").exists():
            rng = np.random.default_rng(seed)
            figure = figures[rng.integers(len(figures))]
            save(path, *record(motions.draw(rng, figure.shape), figure, rng))


if __name__ == "__main__":
    main()
