"""Fitting the performer's widths, together with the poses, to their silhouettes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..body.anatomy import LENGTHS
from ..body.flesh import PARTS
from ..body.metaballs import ENDS, Physique
from ..body.skeleton import Skeleton
from ..evidence.interface import BODY, Evidence
from ..solvers.smoother import BlockPrior, Estimate, Smoother

# How much each width varies: with stoutness, with trousers and boots against bare legs, and by itself.
_VARIATION = {"head": (0.02, 0, 0.04), "hand": (0.02, 0, 0.04), "foot": (0.02, 0.08, 0.06)}
_VARIATION |= {"thigh": (0.12, 0.04, 0.05), "shin": (0.1, 0.1, 0.05), "ankle": (0.05, 0.25, 0.12)}


def physique_prior(insistence: float) -> BlockPrior:
    """Usual widths and lengths. Clothes mislead alike in every frame, so a longer take needs more `insistence`."""
    spreads = np.array([_VARIATION.get(part, (0.12, 0, 0.05)) for part in PARTS] + [(0, 0, 0.03)] * len(ENDS))
    covariance = spreads[:, :2] @ spreads[:, :2].T + np.diag(spreads[:, 2] ** 2)
    return BlockPrior(Physique(), insistence * np.linalg.inv(np.linalg.cholesky(covariance)))


def with_measured_height(evidence: Sequence[Evidence[Any]], estimate: Estimate, first: int) -> Estimate:
    """The estimate of the frames from `first` on, on a skeleton of usual proportions and the height that fits best."""
    together = np.full((len(LENGTHS), len(LENGTHS)), 0.15**2) + 0.002**2 * np.eye(len(LENGTHS))
    for _ in range(2):  # Lengths leave out the head and the widths, which follow the height only between rounds.
        priors = {BODY: BlockPrior(estimate.shared[BODY], np.linalg.inv(np.linalg.cholesky(together)))}
        estimate = Smoother(evidence, priors, first).solve(estimate, 3)
        skeleton = estimate.shared[BODY]
        height = float(skeleton.height * np.exp(0.85 * skeleton.shape.mean()))
        estimate = Estimate(estimate.states, {**estimate.shared, BODY: Skeleton(height)})
    return estimate
