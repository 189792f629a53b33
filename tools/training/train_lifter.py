"""Train the lifter: python -m limber.tools.training.train_lifter CORPUS LOCATOR SHOTS VALIDATION OUT.npz"""

import argparse
import time
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ...tracking_core.body.anatomy import MARKER_NAMES, both_sides, marker_indices
from ...tracking_core.body.skeleton import DEFAULT_HEIGHT
from ...tracking_core.learned.features import FEATURES
from ...tracking_core.learned.lifter import DILATIONS, OUTPUT_ENDS, OUTPUTS
from ...tracking_core.learned.locator import Locator
from .detector_model import NEAREST_MARKERS, DetectorModel
from .examples import example, imagined, mirrored, spoilt
from .fitting import Batch, fit, length
from .motions import Motions
from .shots import Shot, load, with_located

_WIDTH, _MIXED = 256, 384
_BATCH, _FRESH_PER_STEP, _POOL = 24, 7, 4000  # shots
_RECORDED_SHARE = 0.15
_MAIN = marker_indices(*both_sides("Shoulder", "Elbow", "Wrist", "Hip", "Knee", "Ankle"))
_IMPORTANCE = torch.tensor([1.6 if k in _MAIN else 0.64 for k in range(len(MARKER_NAMES))])


class Network(nn.Module):
    """The twin of `Lifter`'s network, batched and differentiable."""

    def __init__(self) -> None:
        super().__init__()
        self.enter = nn.Linear(FEATURES, _WIDTH)
        self.mix = nn.ModuleList(nn.Linear(3 * _WIDTH, _MIXED) for _ in DILATIONS)
        self.merge = nn.ModuleList(nn.Linear(_MIXED, _WIDTH) for _ in DILATIONS)
        self.leave, self.skip = nn.Linear(_WIDTH, OUTPUT_ENDS[-1]), nn.Linear(FEATURES, OUTPUT_ENDS[-1])
        for parameter in (*self.leave.parameters(), *self.skip.parameters()):
            nn.init.zeros_(parameter)
        # Outputs start small and near their usual values; `export` folds these constants into the weights.
        gains = {"flat": 0.05, "points": 0.07, "up": 0.15, "velocity": 0.2}
        self.gain = torch.cat([torch.full(shape, gains.get(name, 0.5)).flatten() for name, shape in OUTPUTS.items()])
        usual = {"log_sigmas": -3.5, "log_motion_sigmas": -2.0}
        self.usual = torch.cat([torch.full(shape, usual.get(name, 0.0)).flatten() for name, shape in OUTPUTS.items()])

    def forward(self, features: torch.Tensor) -> Batch:
        with torch.autocast("cpu", torch.bfloat16):
            hidden, frames = self.enter(features).float(), features.shape[1]
            for dilation, mix, merge in zip(DILATIONS, self.mix, self.merge, strict=True):
                padded = functional.pad(functional.layer_norm(hidden, (_WIDTH,)).bfloat16(), (0, 0, dilation, dilation))
                taps = torch.cat([padded[:, start : start + frames] for start in (0, dilation, 2 * dilation)], -1)
                hidden = hidden + merge(functional.silu(mix(taps)))
            outputs = (self.leave(hidden).float() + self.skip(features)) * self.gain + self.usual
        padded = torch.cat([outputs[:, :1], outputs, outputs[:, -1:]], 1)
        parts = ((padded[:, :-2] + padded[:, 2:] + 2 * outputs) / 4).tensor_split(OUTPUT_ENDS[:-1], -1)
        return {name: part.unflatten(-1, shape) for (name, shape), part in zip(OUTPUTS.items(), parts, strict=True)}

    def resume(self, path: Path) -> None:
        """The inverse of `export`."""
        weights = {name: torch.from_numpy(values).float() for name, values in np.load(path).items()}
        weights["skip.bias"] -= self.usual
        for layer in ("leave", "skip"):
            weights[f"{layer}.weight"] /= self.gain[:, None]
            weights[f"{layer}.bias"] /= self.gain
        self.load_state_dict(weights)

    def export(self, path: Path) -> None:
        weights = {name: values.clone() for name, values in self.state_dict().items()}
        for layer in ("leave", "skip"):
            weights[f"{layer}.weight"] *= self.gain[:, None]
            weights[f"{layer}.bias"] *= self.gain
        weights["skip.bias"] += self.usual
        np.savez(path, **{name: values.half().numpy() for name, values in weights.items()})


def loss(out: Batch, truth: Batch) -> torch.Tensor:
    flat, points, up, velocity = (out[name] - truth[name] for name in ("flat", "points", "up", "velocity"))
    natural, found = truth["natural"], 0.3 + 0.7 * truth["features"][..., -3, None]
    total = 0.1 * (natural * (length(up) + 0.6 * length(velocity))).mean()
    # Matching velocities and accelerations keeps the answer smooth without rounding off its hits.
    for error, weight in ((flat, 1.1), (points, 1.0)):
        for order, gain in enumerate((1, 2, 1.5)):
            total += weight * gain * (length(error.diff(order, 1)) * _IMPORTANCE * found[:, order:]).mean()
    for name in ("still", "grounded"):
        total += 0.05 * functional.binary_cross_entropy_with_logits(out[name], truth[name], natural[..., None])
    with torch.no_grad():
        misses = {
            "log_sigmas": torch.stack([length(flat), length(points[..., :2]), 1.41 * points[..., 2].abs()], -1),
            "log_motion_sigmas": torch.stack(
                [length(up), length(velocity[..., :2]), 1.41 * velocity[..., 2].abs()], -1
            ),
        }
    for name, miss in misses.items():
        total += 0.008 * (miss / 1.2 * (-out[name]).exp() + out[name]).mean()
    return total


def report(network: Network, truth: Batch) -> str:
    with torch.no_grad():
        out = network(truth["features"])
    millimetres = {n: 1000 * DEFAULT_HEIGHT * length(out[n] - truth[n])[..., _MAIN].mean() for n in ("flat", "points")}
    tilt = length(functional.normalize(out["up"], dim=-1) - truth["up"])[truth["natural"] > 0].mean().rad2deg()
    return f"picture {millimetres['flat']:.1f} mm, 3D {millimetres['points']:.1f} mm, up {tilt:.1f}°"


def _batch(examples: list[dict[str, np.ndarray]]) -> Batch:
    return {name: torch.from_numpy(np.array([e[name] for e in examples], "f4")) for name in examples[0]}


def _load_shots(folder: Path, locator: Locator) -> list[Shot]:
    shots = (with_located(*load(path), locator) for path in sorted(folder.glob("*.npz")))
    return [shot for shot in shots if shot.keypoints.found.mean() > 0.3]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("corpus", "locator", "shots", "validation", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--steps", type=int, default=30000)
    parser.add_argument("--start", type=Path, help="weights to train further")
    arguments = parser.parse_args()
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    locator, motions = Locator(np.load(arguments.locator)), Motions(arguments.corpus)
    shots, held_out = (_load_shots(folder, locator) for folder in (arguments.shots, arguments.validation))
    checks = _batch([example(shot, shot.located, rng) for shot in held_out if shot.clear])
    detector = DetectorModel(shots)

    def fresh() -> dict[str, np.ndarray]:
        shot = shots[rng.integers(len(shots))] if rng.random() < _RECORDED_SHARE else imagined(motions, detector, rng)
        shot = mirrored(shot) if rng.random() < 0.5 else shot
        return example(shot, spoilt(shot, rng), rng)

    network = Network()
    with torch.no_grad():  # Begin by passing each keypoint on to its marker.
        for keypoint, marker in enumerate(NEAREST_MARKERS):
            if marker in _MAIN:
                network.skip.weight[2 * marker : 2 * marker + 2, 2 * keypoint : 2 * keypoint + 2] = torch.eye(2) * 5
    if arguments.start:
        network.resume(arguments.start)
    pool, start = [fresh() for _ in range(1000)], time.process_time()

    def batch() -> Batch:
        pool[:] = [*pool[-_POOL:], *(fresh() for _ in range(_FRESH_PER_STEP))]
        return _batch([pool[k] for k in rng.integers(len(pool), size=_BATCH)])

    inner = [p for name, p in network.named_parameters() if name.startswith(("mix", "merge")) and p.ndim == 2]
    for step, averaged in fit(
        network, inner, lambda each: loss(network(each["features"]), each), batch, arguments.steps
    ):
        print(f"{step} steps, {time.process_time() - start:.0f} s: {report(averaged, checks)}", flush=True)
        averaged.export(arguments.out)


if __name__ == "__main__":
    main()
