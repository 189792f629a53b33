"""Train a reader: python -m limber.tools.training.train_reader hands|faces CROPS VALIDATION OUT.npz"""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ...tracking_core.body.face import CHANNELS
from ...tracking_core.body.hand import DIRECTION_BONES
from ...tracking_core.learned.reader import BLOCKS
from .fitting import Batch, fit, length
from .hands import TOUCHING
from .record_parts import TAKE

_WIDTH, _MIXED, _FILTERS, _TRAITS = 320, 384, 24, 192
_BATCH = 256
_COMMON = [
    CHANNELS.index(name) for name in CHANNELS if name.startswith(("eyeBl", "jawO", "mouthSm", "mouthPu", "brow"))
]


class Network(nn.Module):
    """The twin of `Reader`, differentiable. It standardises its inputs; `export` folds that into the weights."""

    def __init__(self, usual: Batch, outputs: int, summary: int, run: int, spoiling: tuple[float, float]) -> None:
        """The first `summary` of a crop's features are the network's own. Each `run` of crops is of one take.

        `spoiling` is the dropout and the noise on the features, so that it leans on none that only renders have.
        """
        dropout, noise = spoiling
        super().__init__()
        self.usual = {name: _moments(usual[name]) for name in ("local", "whole")}
        places, channels = usual["local"].shape[1:]
        self.filters = nn.Parameter(torch.randn(channels, _FILTERS).repeat(places, 1, 1) / channels**0.5)
        self.biases = nn.Parameter(torch.zeros(places, _FILTERS))
        self.local, self.whole = nn.Linear(places * _FILTERS, _WIDTH), nn.Linear(usual["whole"].shape[1], _WIDTH)
        self.mix = nn.ModuleList(nn.Linear(_WIDTH, _MIXED) for _ in range(BLOCKS))
        self.merge = nn.ModuleList(nn.Linear(_MIXED, _WIDTH) for _ in range(BLOCKS))
        self.leave, self.run = nn.Linear(_WIDTH, outputs), run
        if run > 1:
            self.traits, self.take = nn.Linear(_WIDTH, _TRAITS), nn.Linear(_WIDTH + _TRAITS, _WIDTH)
        self.leave.weight.data *= 0.1
        self.is_feature = torch.arange(usual["whole"].shape[1]) < summary
        # Drawing it anew would double the time.
        self.noise = {name: noise * torch.randn(2048, *usual[name].shape[1:]).bfloat16() for name in self.usual}
        self.kept = {
            name: (torch.rand(each.shape) > dropout).bfloat16() / (1 - dropout) for name, each in self.noise.items()
        }

    def forward(self, batch: Batch) -> torch.Tensor:
        inputs = {name: (batch[name].float() - mean) * gain for name, (mean, gain) in self.usual.items()}
        if self.training:
            rows = torch.randint(2048, (2, len(batch["whole"])))
            noisy = {name: each * self.kept[name][rows[0]] + self.noise[name][rows[1]] for name, each in inputs.items()}
            inputs = noisy | {"whole": torch.where(self.is_feature, noisy["whole"], inputs["whole"])}
        with torch.autocast("cpu", torch.bfloat16):
            local = functional.silu(torch.einsum("npc,pcf->npf", inputs["local"], self.filters) + self.biases)
            values = self.local(local.flatten(1)).float() + self.whole(inputs["whole"])
            if self.run > 1:
                traits = torch.cat([values, functional.silu(self.traits(functional.layer_norm(values, (_WIDTH,))))], 1)
                values = values + self.take(traits.unflatten(0, (-1, self.run)).mean(1)).repeat_interleave(self.run, 0)
            for mix, merge in zip(self.mix, self.merge, strict=True):
                values = values + merge(functional.silu(mix(functional.layer_norm(values, (_WIDTH,)))))
        return self.leave(values)

    def export(self, path: Path, **others: np.ndarray) -> None:
        weights = {name: values.clone() for name, values in self.state_dict().items()}
        (local_mean, local_gain), (whole_mean, whole_gain) = self.usual.values()
        weights["filters"] = (weights["filters"] * local_gain[..., None]).half().float()
        weights["biases"] -= torch.einsum("pc,pcf->pf", local_mean, weights["filters"])
        weights["whole.weight"] = (weights["whole.weight"] * whole_gain).half().float()
        weights["whole.bias"] -= weights["whole.weight"] @ whole_mean
        saved = {name: each if "bias" in name else each.half() for name, each in weights.items()}
        np.savez(path, **{name: values.numpy() for name, values in saved.items()}, **others)


def _moments(values: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The mean of each feature, and the gain that gives it a spread of about 1."""
    spread = values.float().std(0)
    return values.float().mean(0), 1 / (spread + 0.1 * spread.median())


def _surprise(misses: torch.Tensor, log_sigmas: torch.Tensor) -> torch.Tensor:
    """Least where the sigma is the mean miss. It teaches the sigmas alone."""
    return misses.detach() * (-log_sigmas).exp() + log_sigmas


def _palms(directions: torch.Tensor) -> torch.Tensor:
    """Rows (N, 3, 3) of the frame of the first two directions (N, D, 3)."""
    first = functional.normalize(directions[:, 0], dim=-1)
    third = functional.normalize(torch.linalg.cross(first, directions[:, 1]), dim=-1)
    return torch.stack([first, torch.linalg.cross(third, first), third], 1)


def _in_palm(directions: torch.Tensor) -> torch.Tensor:
    return directions[:, 2:] @ _palms(directions).mT


class Hands:
    """What `learned.hand_reader` decodes."""

    sizes, summary, run = (3 * len(DIRECTION_BONES), 2 * len(DIRECTION_BONES), 4, 1), 1152, 1
    spoiling = 0.35, 0.6

    @staticmethod
    def directions(raw: torch.Tensor) -> torch.Tensor:
        return functional.normalize(raw.unflatten(1, (-1, 3)) + torch.eye(len(DIRECTION_BONES), 3), dim=-1)

    def loss(self, outputs: torch.Tensor, truth: Batch) -> torch.Tensor:
        raw, log_sigmas, touches, is_other = outputs.split(self.sizes, 1)
        found, true = self.directions(raw), truth["directions"].float()
        misses, inner = found - true, _in_palm(found) - _in_palm(true)
        apart = torch.stack([length(misses[..., :2]) / 2**0.5, misses[..., 2].abs()], -1).flatten(1)
        pose = length(misses[:, :2]).mean(1) + length(misses[:, 2:]).mean(1) + length(inner).mean(1)
        touching = torch.sigmoid((TOUCHING + 0.002 - truth["gaps"].float()) / 0.001)
        extras = _surprise(apart, log_sigmas - 2).mean(1) + functional.binary_cross_entropy_with_logits(
            touches - 3, touching, reduction="none"
        ).sum(1)
        side = functional.binary_cross_entropy_with_logits(is_other[:, 0], truth["is_other"].float())
        return ((pose + 0.15 * extras) * (1 - truth["is_other"].float())).mean() + 0.2 * side

    def report(self, outputs: torch.Tensor, truth: Batch) -> str:
        raw, *_, is_other = outputs.split(self.sizes, 1)
        left = truth["is_other"] == 0
        found, true = self.directions(raw)[left], truth["directions"][left].float()
        palm, fingers = length(found - true)[:, :2].mean(1), length(_in_palm(found) - _in_palm(true))[:, 1:].mean(1)
        figures = (f"{each.mean().rad2deg():.1f} (median {each.median().rad2deg():.1f})" for each in (palm, fingers))
        return (
            "palm {}, fingers {}, ".format(*figures) + f"wrong side {((is_other[:, 0] > 0) == left).float().mean():.3f}"
        )

    def others(self, crops: Batch, outputs: torch.Tensor, checks: Batch) -> dict[str, np.ndarray]:
        return {}


class Faces:
    """What `learned.face_reader` decodes. A take finds its own neutral face, so a constant error costs less."""

    sizes, summary, run = (6, 1, len(CHANNELS), len(CHANNELS)), 288, TAKE
    spoiling = 0.15, 0.35

    @staticmethod
    def _misses(outputs: torch.Tensor, truth: Batch) -> tuple[torch.Tensor, torch.Tensor]:
        """Of the directions and the channels, each (takes, TAKE, values)."""
        raw, _, channels, _ = outputs.split(Faces.sizes, 1)
        turns = functional.normalize(raw.unflatten(1, (2, 3)) - torch.eye(3)[[2, 1]], dim=-1) - truth["directions"]
        return turns.reshape(-1, TAKE, 6), (channels - truth["channels"]).unflatten(0, (-1, TAKE))

    def loss(self, outputs: torch.Tensor, truth: Batch) -> torch.Tensor:
        _, turn_sigma, _, log_sigmas = outputs.unflatten(0, (-1, TAKE)).split(self.sizes, 2)
        turns, misses = self._misses(outputs, truth)
        seen = (truth["presence"] > 0.3).float().view(-1, TAKE, 1)
        bias = (misses * seen).sum(1, keepdim=True) / (seen.sum(1, keepdim=True) + 0.5)
        weights = torch.ones(len(CHANNELS)).index_fill(0, torch.tensor(_COMMON), 2.5)
        shapes = weights * (((misses - bias) ** 2 + 0.3**2).sqrt() + 0.7 * (bias**2 + 0.3**2).sqrt())
        turning = length(turns)[..., None] / 2
        sigmas = _surprise((misses - bias).abs(), log_sigmas - 3) + _surprise(turning, turn_sigma - 3)
        return ((shapes + 0.4 * turning + 0.01 * sigmas) * seen).mean() * 10

    def report(self, outputs: torch.Tensor, truth: Batch) -> str:
        turns, misses = self._misses(outputs, truth)
        true = truth["channels"].float()
        found = true + (misses - misses.mean(1, keepdim=True)).flatten(0, 1)
        fits = torch.stack([torch.corrcoef(torch.stack(pair))[0, 1] for pair in zip(found.T, true.T, strict=True)])
        turn = length(turns - turns.mean(1, keepdim=True)).mean().rad2deg() / 2**0.5
        return f"head {turn:.1f}, r {fits[_COMMON].mean():.3f} of common shapes and {fits.nanmean():.3f} of all"

    def others(self, crops: Batch, outputs: torch.Tensor, checks: Batch) -> dict[str, np.ndarray]:
        """How far each channel's neutral varies among faces."""
        return {"neutral_sigmas": self._misses(outputs, checks)[1].mean(1).square().mean(0).sqrt().numpy()}


def load_crops(folder: Path) -> Batch:
    files = [np.load(path) for path in sorted(folder.glob("*.npz"))]
    return {
        name: torch.from_numpy(np.concatenate([each[name] for each in files])) for name in files[0] if name != "crops"
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("hands", "faces"))
    for name in ("crops", "validation", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--steps", type=int, required=True)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    part: Any = Hands() if arguments.part == "hands" else Faces()
    crops, checks = load_crops(arguments.crops), load_crops(arguments.validation)

    def batch(size: int = _BATCH) -> Batch:
        firsts = part.run * torch.randint(len(crops["local"]) // part.run, (size // part.run, 1))
        rows = (firsts + torch.arange(part.run)).flatten()
        return {name: values.index_select(0, rows) for name, values in crops.items()}

    network = Network(batch(8192), sum(part.sizes), part.summary, part.run, part.spoiling)
    start = time.process_time()
    inner = [p for name, p in network.named_parameters() if "weight" in name and not name.startswith("leave")]
    checkpoint = arguments.crops / "training.checkpoint"
    for step, averaged in fit(
        network, inner, lambda each: part.loss(network(each), each), batch, arguments.steps, checkpoint
    ):
        with torch.no_grad():
            outputs = averaged.eval()(checks)
        print(f"{step} steps, {time.process_time() - start:.0f} s: {part.report(outputs, checks)}", flush=True)
        averaged.export(arguments.out, **part.others(crops, outputs, checks))
    checkpoint.unlink()


if __name__ == "__main__":
    main()
