"""Climbs from many seeds at once to the peaks of one frame's posterior."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats
from ..body.model import BodyModel

_SETTLED = 1.0  # The log density promises less than this from a further step.


@dataclass(frozen=True)
class Peaks:
    states: Floats  # (N, D)
    costs: Floats  # (N,): of the evidence and the prior together
    hessians: Floats  # (N, D, D)


def climb(
    body: BodyModel[Any],
    linearise: Callable[[Floats], tuple[Floats, Floats, Floats]],
    seeds: Floats,
    means: Floats,
    information: Floats,
    iterations: int,
    longest_step: float,
) -> Peaks:
    """Gauss-Newton from `seeds` (N, D), each under its own Gaussian prior: `means` (N, D), `information` (N, D, D).

    The prior damps the search, so directions that the evidence cannot see stay where they were predicted.
    """
    states, active = seeds.copy(), np.arange(len(seeds))
    costs, hessians = np.empty(len(seeds)), np.empty_like(information)
    for _ in range(iterations):
        cost, gradient, hessian = linearise(states[active])
        offset = body.difference(states[active], means[active])
        pull = (information[active] @ offset[..., None])[..., 0]
        gradient = gradient + pull
        hessians[active] = hessian + information[active]
        step = -np.linalg.solve(hessians[active], gradient[..., None])[..., 0]
        share = 1 / np.maximum(np.abs(step).max(1) / longest_step, 1)
        gain = -(gradient * step).sum(1) * share * (1 - share / 2)
        states[active] = body.step(states[active], share[:, None] * step)
        costs[active] = cost + 0.5 * (offset * pull).sum(1) - gain
        active = active[gain > _SETTLED]
        if not len(active):
            break
    return Peaks(states, costs, hessians)
