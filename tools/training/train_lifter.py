"""Train the lifter: python -m limber.tools.training.train_lifter CORPUS LOCATOR SHOTS VALIDATION OUT.npz"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ...tracking_core.body.anatomy import IS_FOOT, MARKER_NAMES, both_sides, marker_indices
from ...tracking_core.body.skeleton import DEFAULT_HEIGHT
from ...tracking_core.learned.features import FEATURES
from ...tracking_core.learned.lifter import DILATIONS, OUTPUT_ENDS, OUTPUTS
from ...tracking_core.learned.locator import Locator
from .detector_model import NEAREST_MARKERS, DetectorModel
from .examples import example, imagined, mirrored, spoilt
from .fitting import Batch, fit, length
from .motions import FRAMES, Motions
from .shots import Shot, load, with_located

Example = dict[str, np.ndarray]

_WIDTH, _MIXED = 256, 384
_BATCH, _FRESH_PER_STEP, _POOL = 24, 7, 4000  # shots
_RECORDED_SHARE = 0.15
_MAIN = marker_indices(*both_sides("Shoulder", "Elbow", "Wrist", "Hip", "Knee", "Ankle"))
_IMPORTANCE = torch.tensor([1.6 if k in _MAIN else 0.64 for k in range(len(MARKER_NAMES))])
_CONTACT_IMPORTANCE = torch.tensor(np.where(IS_FOOT, 1.25, 0.5), dtype=torch.float32)
_EDGES = torch.tensor([1.0] * (FRAMES - 3) + [1.5, 2, 4])  # Live capture reads the last frame.


class Network(nn.Module):
    """The twin of `Lifter`'s network, batched and differentiable."""

    def __init__(self, features: int = FEATURES) -> None:
        super().__init__()
        self.enter = nn.Linear(features, _WIDTH)
        self.mix = nn.ModuleList(nn.Linear(3 * _WIDTH, _MIXED) for _ in DILATIONS)
        self.merge = nn.ModuleList(nn.Linear(_MIXED, _WIDTH) for _ in DILATIONS)
        self.leave, self.skip = nn.Linear(_WIDTH, OUTPUT_ENDS[-1]), nn.Linear(features, OUTPUT_ENDS[-1])
        for parameter in (*self.leave.parameters(), *self.skip.parameters()):
            nn.init.zeros_(parameter)
        # Outputs start small and near their usual values; `export` folds these constants into the weights.
        gains = {"flat": 0.05, "points": 0.07, "up": 0.15, "velocity": 0.2, "shape": 0.03}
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

    def start_from(self, path: Path) -> None:
        """Take over exported weights, but for the outputs from the contacts on, which earlier lifters have fewer of."""
        weights = {name: torch.from_numpy(values).float() for name, values in np.load(path).items()}
        own, kept = self.state_dict(), OUTPUT_ENDS[list(OUTPUTS).index("still") - 1]
        weights["skip.bias"][:kept] -= self.usual[:kept]
        for name, values in weights.items():
            if name.startswith(("leave", "skip")):
                own[name][:kept] = (values[:kept].movedim(0, -1) / self.gain[:kept]).movedim(-1, 0)
            else:
                own[name][:] = values

    def export(self, path: Path) -> None:
        weights = {name: values.clone() for name, values in self.state_dict().items()}
        for layer in ("leave", "skip"):
            weights[f"{layer}.weight"] *= self.gain[:, None]
            weights[f"{layer}.bias"] *= self.gain
        weights["skip.bias"] += self.usual
        np.savez(path, **{name: values.half().numpy() for name, values in weights.items()})


def loss(out: Batch, truth: Batch) -> torch.Tensor:
    flat, points, up, velocity = (out[name] - truth[name] for name in ("flat", "points", "up", "velocity"))
    natural, posed = truth["natural"], truth["posed"] * _EDGES
    found = (0.3 + 0.7 * truth["features"][..., -3, None]) * posed[..., None]
    total = 0.1 * (natural * posed * (1.5 * length(up) + 0.6 * length(velocity))).mean()
    total += 0.15 * ((out["shape"] - truth["shape"]).abs() * found).mean()
    total -= 0.1 * (natural * (out["turn"].log_softmax(-1) * truth["turn"]).sum(-1)).mean()
    # Matching velocities and accelerations keeps the answer smooth without rounding off its hits.
    for error, weight in ((flat, 1.1), (points, 1.0)):
        for order, gain in enumerate((1, 2, 1.5)):
            total += weight * gain * (length(error.diff(order, 1)) * _IMPORTANCE * found[:, order:]).mean()
    for name in ("still", "grounded"):
        weights = (natural * posed)[..., None] * _CONTACT_IMPORTANCE
        total += 0.1 * functional.binary_cross_entropy_with_logits(out[name], truth[name], weights)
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
    lengths = (out["shape"] - truth["shape"]).mean(1).abs().mean()
    flat, points = millimetres.values()
    return f"picture {flat:.1f} mm, 3D {points:.1f} mm, up {tilt:.1f}°, lengths {lengths:.1%}"


def stacked(examples: list[Example]) -> Batch:
    return {name: torch.from_numpy(np.array([e[name] for e in examples], "f4")) for name in examples[0]}


def _load_shots(folder: Path, locator: Locator) -> list[Shot]:
    shots = (with_located(*load(path), locator) for path in sorted(folder.glob("*.npz")))
    return [shot for shot in shots if shot.keypoints.found.mean() > 0.3]


def train(network: Network, fresh: Callable[[], Example], checks: Batch, steps: int, out: Path) -> None:
    """On a pool of examples that is renewed bit by bit. A stopped run goes on from a checkpoint beside `out`."""
    pool, rng, start = [fresh() for _ in range(1000)], np.random.default_rng(1), time.process_time()

    def batch() -> Batch:
        pool[:] = [*pool[-_POOL:], *(fresh() for _ in range(_FRESH_PER_STEP))]
        return stacked([pool[k] for k in rng.integers(len(pool), size=_BATCH)])

    def batch_loss(each: Batch) -> torch.Tensor:
        return loss(network(each["features"]), each)

    inner = [p for name, p in network.named_parameters() if name.startswith(("mix", "merge", "gather")) and p.ndim == 2]
    for step, averaged in fit(network, inner, batch_loss, batch, steps, out.with_suffix(".checkpoint")):
        print(f"{step} steps, {time.process_time() - start:.0f} s: {report(averaged, checks)}", flush=True)
        averaged.export(out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("corpus", "locator", "shots", "validation", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--start", type=Path, help="weights to train further")
    parser.add_argument("--steps", type=int, default=17000)
    arguments = parser.parse_args()
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    locator, motions = Locator(np.load(arguments.locator)), Motions(arguments.corpus)
    shots, held_out = (_load_shots(folder, locator) for folder in (arguments.shots, arguments.validation))
    checks = stacked([example(shot, shot.located, rng) for shot in held_out if shot.clear])
    detector = DetectorModel(shots)

    def fresh() -> Example:
        shot = shots[rng.integers(len(shots))]
        if rng.random() > _RECORDED_SHARE:
            shot = imagined(motions, rng.uniform(0.3, 1) * shot.shape, detector, rng)
        shot = mirrored(shot) if rng.random() < 0.5 else shot
        return example(shot, spoilt(shot, rng), rng)

    network = Network()
    with torch.no_grad():  # Begin by passing each keypoint on to its marker.
        for keypoint, marker in enumerate(NEAREST_MARKERS):
            if marker in _MAIN:
                network.skip.weight[2 * marker : 2 * marker + 2, 2 * keypoint : 2 * keypoint + 2] = torch.eye(2) * 5
    if arguments.start:
        network.start_from(arguments.start)
    train(network, fresh, checks, arguments.steps, arguments.out)


if __name__ == "__main__":
    main()
