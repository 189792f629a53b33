"""Gaussian beliefs over a body's state and velocity, and the Kalman steps that every filter shares."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..body.model import BodyModel


@dataclass(frozen=True)
class Gaussians:
    """M beliefs about a body with D degrees of freedom. Velocities are steps per frame."""

    states: Floats  # (M, D)
    velocities: Floats  # (M, D)
    covariances: Floats  # (M, 2D, 2D): of the step from `states`, then of the velocity

    def __len__(self) -> int:
        return len(self.states)

    def __getitem__(self, rows: Ints) -> "Gaussians":
        return Gaussians(self.states[rows], self.velocities[rows], self.covariances[rows])

    def joined(self, other: "Gaussians") -> "Gaussians":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Gaussians(*(np.concatenate(pair) for pair in pairs))

    @property
    def state_covariances(self) -> Floats:
        """(M, D, D)"""
        dof = self.states.shape[1]
        return self.covariances[:, :dof, :dof]


@dataclass(frozen=True)
class Dynamics:
    """Constant velocity under random acceleration: `v ← keep · v + a`, then `x ← x + v`. All values are (D,)."""

    acceleration: Floats  # standard deviation of a, in steps per frame²
    start_spread: Floats  # of a new belief's state
    start_speed: Floats  # of its velocity
    keep: float = 1.0  # below 1, a hidden limb comes to rest

    def start(self, states: Floats) -> Gaussians:
        """Broad beliefs at rest about states (M, D)."""
        covariance = np.diag(np.concatenate([self.start_spread, self.start_speed]) ** 2)
        return Gaussians(states, np.zeros_like(states), np.tile(covariance, (len(states), 1, 1)))


def predict(body: BodyModel[Any], beliefs: Gaussians, dynamics: Dynamics) -> Gaussians:
    """`x ← A x` and `P ← A P Aᵀ + Q`, with A's blocks written out."""
    dof, velocities = body.dof, dynamics.keep * beliefs.velocities
    covariances = beliefs.covariances.copy()
    covariances[:, dof:] *= dynamics.keep
    covariances[:, :, dof:] *= dynamics.keep
    covariances[:, dof:, dof:] += np.diag(dynamics.acceleration**2)
    covariances[:, :dof] += covariances[:, dof:]
    covariances[:, :, :dof] += covariances[:, :, dof:]
    return Gaussians(body.step(beliefs.states, velocities), velocities, covariances)


def correct(body: BodyModel[Any], prior: Gaussians, information: Floats, states: Floats, hessians: Floats) -> Gaussians:
    """The Kalman correction, in information form so that what the evidence cannot see does no harm.

    `information` (M, D, D) is the inverse of the prior's state covariance, `states` (M, D) the posterior's peaks and
    `hessians` (M, D, D) its curvature there. Evidence sees no velocity, so that follows through its covariance.
    """
    dof = body.dof
    gain = prior.covariances[:, dof:, :dof] @ information
    covariances = np.empty_like(prior.covariances)
    covariances[:, :dof, :dof] = np.linalg.inv(hessians)
    covariances[:, dof:, :dof] = gain @ covariances[:, :dof, :dof]
    covariances[:, :dof, dof:] = covariances[:, dof:, :dof].swapaxes(1, 2)
    explained = (prior.covariances[:, dof:, :dof] - covariances[:, dof:, :dof]) @ gain.swapaxes(1, 2)
    covariances[:, dof:, dof:] = prior.covariances[:, dof:, dof:] - explained
    velocities = prior.velocities + (gain @ body.difference(states, prior.states)[..., None])[..., 0]
    return Gaussians(states, velocities, (covariances + covariances.swapaxes(1, 2)) / 2)
