"""The optimisation that all the networks share."""

from collections.abc import Callable, Iterator
from pathlib import Path

import torch
from torch import nn
from torch.optim import swa_utils

from ...addon.capture.files import replacing

Batch = dict[str, torch.Tensor]


def length(vectors: torch.Tensor) -> torch.Tensor:
    return (vectors.square().sum(-1) + 1e-7).sqrt()


def fit(
    network: nn.Module,
    inner: list[nn.Parameter],
    loss: Callable[[Batch], torch.Tensor],
    batch: Callable[[], Batch],
    steps: int,
    checkpoint: Path,
) -> Iterator[tuple[int, nn.Module]]:
    """Train, with Muon on the `inner` matrices. Every thousand steps, gives their count and the averaged network.

    It goes on from the `checkpoint` if there is one, and keeps that up to date.
    """
    torch.set_flush_denormal(True)
    outer = [p for p in network.parameters() if not any(p is q for q in inner)]
    optimisers = [
        torch.optim.Muon(inner, 2e-3, weight_decay=0.05, momentum=0.9, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(outer, 1e-3, (0.9, 0.98), weight_decay=0, fused=True),
    ]
    compiled_loss = torch.compile(loss)
    averaged = swa_utils.AveragedModel(network, multi_avg_fn=swa_utils.get_ema_multi_avg_fn(0.98))
    parts, done = [network, averaged, *optimisers], 0
    if checkpoint.exists():
        done, saved = torch.load(checkpoint, weights_only=True)
        for part, state in zip(parts, saved, strict=True):
            part.load_state_dict(state)
        torch.manual_seed(done)
    for step in range(done + 1, steps + 1):
        network.zero_grad()
        compiled_loss(batch()).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        for optimiser in optimisers:
            rate = min(step / 100, 1, (1.005 - step / steps) / 0.7)
            optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * rate
            optimiser.step()
        if step % 5 == 0:
            averaged.update_parameters(network)
        if step % 1000 == 0 or step == steps:
            yield step, averaged.module
            with replacing(checkpoint) as partial:
                torch.save((step, [part.state_dict() for part in parts]), partial)
