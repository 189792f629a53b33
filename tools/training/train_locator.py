"""Train the locator: python -m limber.tools.training.train_locator STILLS VALIDATION OUT.npz"""

import argparse
import time
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ...tracking_core.arrays import Floats
from ...tracking_core.body.anatomy import both_sides, marker_indices, other_side
from ...tracking_core.body.skeleton import DEFAULT_HEIGHT
from ...tracking_core.learned.locator import BLOCKS, JOINT_NAMES, JOINTS, LOCAL, RELATIVE_HEIGHT, SUMMARY, WHOLE
from ...tracking_core.observations import KEYPOINT_NAMES
from ...tracking_core.rotations import swing, to_matrix
from .fitting import Batch, fit, length
from .shots import Crops, Shot, load

_ENTRY, _WIDTH, _MIXED, _TOLD, _SHARED = 256, 128, 256, 24, 192
_BATCH = 192  # frames
_DROPOUT, _NOISE = 0.2, 0.45  # on the inputs, so that it leans on no feature that only rendered pictures have
_MARKERS, _HIPS = marker_indices(*JOINT_NAMES), marker_indices(*both_sides("Hip"))
_OTHER_SIDE = [JOINT_NAMES.index(other_side(name)) for name in JOINT_NAMES]
_IS_ARM = np.array([name.endswith(("Shoulder", "Elbow", "Wrist")) for name in JOINT_NAMES])
_IS_MAIN = torch.tensor([not name.endswith(("Heel", "Toe")) for name in JOINT_NAMES])
_GAINS = torch.tensor([0.01, 0.01, 0.05, 0.05, 0.08, 0.5])  # of the outputs, which so start at their usual sizes


class Network(nn.Module):
    """The twin of `Locator`, differentiable. It standardises its inputs; `export` folds that into the weights."""

    def __init__(self, usual: Batch) -> None:
        super().__init__()
        self.usual = {name: _moments(usual[name]) for name in ("local", "whole")}
        self.context, self.skip = nn.Linear(WHOLE, _SHARED), nn.Linear(WHOLE, 6 * len(JOINTS))
        self.enter, self.narrow, self.leave = nn.Linear(LOCAL, _ENTRY), nn.Linear(_ENTRY, _WIDTH), nn.Linear(_WIDTH, 6)
        self.enter.bias = nn.Parameter(0.3 * torch.randn(len(JOINTS), _ENTRY))  # This tells each joint which it is.
        told = _TOLD * len(JOINTS)
        sizes = {"tell": (_WIDTH, _TOLD), "confer": (told + _SHARED, _SHARED), "hear": (_SHARED, told)}
        for name, size in (sizes | {"mix": (_WIDTH + _TOLD, _MIXED), "merge": (_MIXED, _WIDTH)}).items():
            self.add_module(name, nn.ModuleList(nn.Linear(*size) for _ in range(BLOCKS)))
        self.noise = _NOISE * torch.randn(4096, LOCAL).bfloat16()  # Drawing it anew would double the time.
        for parameter in (*self.leave.parameters(), *self.skip.parameters()):
            nn.init.zeros_(parameter)
        # Outputs depart from the detector's own 3D points, and from a usual spread.
        self.echo, self.start = torch.zeros(len(JOINTS), 6, WHOLE), torch.tensor([0, 0, 0, 0, 0, -4.5])
        for row, joint in enumerate(JOINTS):
            first = WHOLE - 6 * (len(KEYPOINT_NAMES) - joint) + 2
            self.echo[row, 2:5, first : first + 3] = torch.eye(3)

    def forward(self, batch: Batch) -> torch.Tensor:
        local, whole = ((batch[name].float() - mean) * gain for name, (mean, gain) in self.usual.items())
        if self.training:
            kept = functional.dropout(torch.ones(len(local), 1, LOCAL), _DROPOUT)
            local = local * kept + self.noise[torch.randint(len(self.noise), local.shape[:2])]
            summary = functional.dropout(whole[:, :SUMMARY], 2 * _DROPOUT) * (torch.rand(len(whole), 1) > _DROPOUT)
            whole = torch.cat([summary, whole[:, SUMMARY:]], 1)
        with torch.autocast("cpu", torch.bfloat16):
            context = functional.silu(self.context(whole))
            joints = self.narrow(functional.silu(functional.linear(local, self.enter.weight) + self.enter.bias)).float()
            for k in range(BLOCKS):
                own = functional.layer_norm(joints, (_WIDTH,)).bfloat16()
                told = torch.cat([self.tell[k](own).flatten(1), context], -1)
                heard = self.hear[k](functional.silu(self.confer[k](told))).unflatten(1, (len(JOINTS), -1))
                joints = joints + self.merge[k](functional.silu(self.mix[k](torch.cat([own, heard], -1))))
        outputs = (self.leave(joints) + self.skip(whole).unflatten(1, (-1, 6))) * _GAINS + self.start
        return outputs + (batch["whole"] @ self.echo.flatten(0, 1).T).unflatten(1, (-1, 6))

    def export(self, path: Path) -> None:
        weights = {name: values.clone() for name, values in self.state_dict().items()}
        for layer, name in (("enter", "local"), ("context", "whole"), ("skip", "whole")):
            mean, gain = self.usual[name]
            weights[f"{layer}.weight"] *= gain
            weights[f"{layer}.bias"] -= weights[f"{layer}.weight"] @ mean
        for layer, gains in (("leave", _GAINS), ("skip", _GAINS.repeat(len(JOINTS)))):
            weights[f"{layer}.weight"] *= gains[:, None]
            weights[f"{layer}.bias"] *= gains
        weights["skip.weight"] += self.echo.flatten(0, 1)
        weights["leave.bias"] += self.start
        # The last layers' weights are too small for 16 bits.
        saved = {name: each if name.startswith(("leave", "skip")) else each.half() for name, each in weights.items()}
        np.savez(path, **{name: values.numpy() for name, values in saved.items()})


def _moments(values: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The mean of each feature, and the gain that gives it a spread of about 1."""
    rows = values.float().flatten(0, -2)
    return rows.mean(0), 1 / (rows.std(0) + 0.02)


def targets(shot: Shot, crops: Crops) -> dict[str, Floats]:
    """What the locator should say of each frame, and how many millimetres its crop is wide."""
    local = shot.camera.to_local(shot.markers, np.arange(len(shot.markers)))
    hips, (sides, angles) = local[:, _HIPS].mean(1), crops.squares[:, 2:4].T
    roll = to_matrix(angles[:, None] * [0, 0, 1])
    relative = RELATIVE_HEIGHT * (local[:, _MARKERS] - hips[:, None]) @ swing(np.array([0, 0, 1.0]), hips) @ roll
    pixels, seen = shot.camera.to_pixels(local[:, _MARKERS]), shot.keypoints.pixels[:, JOINTS]
    # Where the detector has clearly swapped sides, the locator follows it. The filters mend swaps.
    straight, crossed = (np.linalg.norm(truth - seen, axis=-1) for truth in (pixels, pixels[:, _OTHER_SIDE]))
    group = _IS_ARM[:, None] == _IS_ARM
    swapped = (crossed @ group < 0.5 * straight @ group)[..., None]
    pixels, relative = (np.where(swapped, truth[:, _OTHER_SIDE], truth) for truth in (pixels, relative))
    return {
        "offsets": (pixels - seen) @ roll[:, :2, :2] / sides[:, None, None],
        "relative": relative,
        "millimetres": 1000 * DEFAULT_HEIGHT * sides * np.linalg.norm(hips, axis=1) / shot.camera.focal[0],
    }


def loss(outputs: torch.Tensor, truth: Batch) -> torch.Tensor:
    misses, log_sigmas = length((outputs[..., :2] - truth["offsets"]) / 0.01), outputs[..., 5] - np.log(0.01)
    # Under a plain loss it learns by heart the joints that cannot be seen.
    errors = 2 * (misses / 0.7).log1p() + 1.6 * length((outputs[..., 2:5] - truth["relative"]) / 0.05).log1p()
    return ((errors + 0.2 * (misses.detach() * (-log_sigmas).exp() + log_sigmas)) * (0.5 + 0.5 * _IS_MAIN)).mean()


def report(network: Network, truth: Batch) -> str:
    with torch.no_grad():
        outputs = network.eval()(truth)
    before, after = (
        length((offsets - truth["offsets"]) * truth["millimetres"][:, None, None])[:, _IS_MAIN].median()
        for offsets in (0, outputs[..., :2])
    )
    solid = (
        length(outputs[..., 2:5] - truth["relative"])[:, _IS_MAIN].median() * 1000 * DEFAULT_HEIGHT / RELATIVE_HEIGHT
    )
    return f"medians: picture {before:.1f} to {after:.1f} mm, 3D {solid:.1f} mm"


def _frames(paths: list[Path], clear: bool = False) -> Batch:
    """The unmirrored frames in which someone was found. Memory is set aside once, as the readings fill most of it."""
    count = sum(len(np.load(path)["times"]) for path in paths)
    frames, used = {}, 0
    for shot, crops in map(load, paths):
        found = shot.keypoints.found & (crops.squares[:, 4] == 0) & (shot.clear or not clear)
        for name, values in (targets(shot, crops) | {"local": crops.local, "whole": crops.whole}).items():
            if name not in frames:
                frames[name] = np.empty((count, *values.shape[1:]), "f2" if name == "local" else "f4")
            frames[name][used : used + found.sum()] = values[found]
        used += found.sum()
    return {name: torch.from_numpy(values[:used]) for name, values in frames.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("stills", "validation", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--steps", type=int, default=22000)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    frames = _frames(sorted(arguments.stills.glob("*.npz")))
    checks = _frames(sorted(arguments.validation.glob("*.npz")), clear=True)

    def batch(size: int = _BATCH) -> Batch:
        rows = torch.randint(len(frames["local"]), (size,))
        return {name: values.index_select(0, rows) for name, values in frames.items()}

    network, start = Network(batch(2000)), time.process_time()
    inner = [p for name, p in network.named_parameters() if "weight" in name and not name.startswith(("leave", "skip"))]
    checkpoint = arguments.out.with_suffix(".checkpoint")
    for step, averaged in fit(
        network, inner, lambda each: loss(network(each), each), batch, arguments.steps, checkpoint
    ):
        print(f"{step} steps, {time.process_time() - start:.0f} s: {report(averaged, checks)}", flush=True)
        averaged.export(arguments.out)


if __name__ == "__main__":
    main()
