"""The density of Cham and Rehg: `p(x) ∝ max_i p_i exp(−½ (x − m_i)ᵀ S_i⁻¹ (x − m_i))`.

A maximum and not a sum, so that a cluster of weak modes cannot outvote one strong mode.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..body.model import BodyModel


@dataclass(frozen=True)
class PiecewiseGaussian:
    body: BodyModel[Any]
    means: Floats  # (M, D)
    covariances: Floats  # (M, D, D)
    log_heights: Floats  # (M,)

    @cached_property
    def information(self) -> Floats:
        """The inverse covariances (M, D, D)."""
        return np.linalg.inv(self.covariances)

    def log_pieces(self, states: Floats) -> Floats:
        """Each mode's log density (M, N) at states (N, D). The density is their maximum."""
        steps = self.body.difference(states[None], self.means[:, None])
        pieces: Floats = self.log_heights[:, None] - 0.5 * ((steps @ self.information) * steps).sum(-1)
        return pieces

    def sample(self, count: int, rng: np.random.Generator) -> tuple[Floats, Ints]:
        """States (count, D) and their modes. Pick a mode by its mass, draw, and keep it where that mode is on top."""
        roots = np.linalg.cholesky(self.covariances)
        log_masses = self.log_heights + np.log(roots.diagonal(axis1=1, axis2=2)).sum(1)
        shares = np.exp(log_masses - np.logaddexp.reduce(log_masses))
        kept, owners = self.means[:0], np.zeros(0, int)
        while len(kept) < count:
            modes = rng.choice(len(shares), count, p=shares)
            steps = (roots[modes] @ rng.normal(size=(count, self.body.dof, 1)))[..., 0]
            draws = self.body.step(self.means[modes], steps)
            on_top = self.log_pieces(draws).argmax(0) == modes
            kept, owners = np.concatenate([kept, draws[on_top]]), np.append(owners, modes[on_top])
        return kept[:count], owners[:count]
