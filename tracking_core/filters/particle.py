"""The particle filter: CONDENSATION (Isard and Blake, 1998), with partitioned sampling (MacCormick and Isard, 2000)
and annealing (Deutscher, Blake and Reid, 2000) to make it hold a whole body."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from .problem import Modes, Problem, Tracker


@dataclass(frozen=True)
class Particles:
    """N weighted guesses. A particle's state is its prediction moved by its jolt."""

    predictions: Floats  # (N, D)
    velocities: Floats  # (N, D), without the jolt
    jolts: Floats  # (N, D): the random acceleration drawn this frame
    costs: Floats  # (N,): what the weights have been charged for so far this frame
    log_weights: Floats  # (N,)
    ancestors: Ints  # (N,): each one's mode in the frame before

    @property
    def weights(self) -> Floats:
        """(N,), summing to one."""
        weights: Floats = np.exp(self.log_weights - self.log_weights.max())
        return weights / weights.sum()

    def resampled(self, rng: np.random.Generator) -> "Particles":
        rows = systematic_resample(self.weights, rng)
        return replace(Particles(*(field[rows] for field in vars(self).values())), log_weights=np.zeros(len(rows)))


def systematic_resample(weights: Floats, rng: np.random.Generator) -> Ints:
    """N rows, each drawn N times its weight (N,) to within one."""
    return np.searchsorted(np.cumsum(weights)[:-1], (rng.random() + np.arange(len(weights))) / len(weights))


def effective_share(log_weights: Floats) -> Floats:
    """The effective sample size over N, of log weights (..., N)."""
    weights = np.exp(log_weights - log_weights.max(-1, keepdims=True))
    share: Floats = weights.sum(-1) ** 2 / (weights**2).sum(-1) / weights.shape[-1]
    return share


class ParticleBelief(NamedTuple):
    states: Floats  # (N, D)
    velocities: Floats  # (N, D)
    log_weights: Floats  # (N,)
    clusters: Ints  # (N,)
    rng: np.random.Generator


@dataclass(frozen=True)
class ParticleFilter(Tracker[ParticleBelief]):
    """Jolts are drawn for one of the problem's parts at a time, with resampling between, so that effort adds up over
    the parts and does not multiply. With one layer, the particles sample the posterior.

    With more, they seek its peaks: each layer jolts them less than the last, and tempers their weights so that a fixed
    share survives. Some particles also try the frame's proposal for a part, which is how a lost limb is found again.
    """

    count: int = 1000
    layers: int = 1
    modes: int = 10  # the most clusters to report
    resample_below: float = 0.5  # the effective share of particles
    survival: float = 0.08  # the effective share after each step of annealing
    cooling: float = 0.4  # of the jolts, from one layer to the next
    guided: float = 0.25  # the share of particles that move towards a proposal, in annealing
    cluster_radius: float = 0.5  # RMS, in the dynamics' starting sigmas
    seed: int = 0

    def advance(self, belief: ParticleBelief | None, problem: Problem, frame: int) -> tuple[ParticleBelief, Modes]:
        body, dynamics, zeros, is_first = problem.body, problem.dynamics, np.zeros(self.count), belief is None
        if belief is None:
            starts = np.resize(problem.propose(frame), (self.count, body.dof))
            belief = ParticleBelief(starts, 0 * starts, zeros, zeros.astype(int), np.random.default_rng(self.seed))
        velocities = dynamics.keep * belief.velocities
        predictions = body.step(belief.states, velocities)
        particles = Particles(predictions, velocities, 0 * predictions, zeros, belief.log_weights, belief.clusters)
        update = self._sampled if self.layers == 1 else self._annealed
        sigmas = dynamics.start_spread if is_first else dynamics.acceleration
        particles = update(problem, frame, particles, sigmas, belief.rng)
        if self.layers > 1:
            # An annealed jolt is partly the search's own error, which must not be taken for speed.
            limit = 0 if is_first else 3 * dynamics.acceleration
            velocities = particles.velocities + 0.4 * np.clip(particles.jolts, -limit, limit)
        elif is_first:
            velocities = dynamics.start_speed * belief.rng.normal(size=predictions.shape)
        else:
            velocities = particles.velocities + particles.jolts
        states = body.step(particles.predictions, particles.jolts)
        modes, clusters = self._clusters(problem, states, particles)
        return ParticleBelief(states, velocities, particles.log_weights, clusters, belief.rng), modes

    def _sampled(
        self, problem: Problem, frame: int, particles: Particles, sigmas: Floats, rng: np.random.Generator
    ) -> Particles:
        for part in problem.parts or [np.arange(len(sigmas))]:
            if effective_share(particles.log_weights) < self.resample_below:
                particles = particles.resampled(rng)
            jolts = particles.jolts.copy()
            jolts[:, part] = sigmas[part] * rng.normal(size=(self.count, len(part)))
            # The last part's cost is handed back, so that the product over the parts is the likelihood.
            costs = problem.cost(problem.body.step(particles.predictions, jolts), frame)
            log_weights = particles.log_weights + particles.costs - costs
            particles = replace(particles, jolts=jolts, costs=costs, log_weights=log_weights)
        return particles

    def _annealed(
        self, problem: Problem, frame: int, particles: Particles, sigmas: Floats, rng: np.random.Generator
    ) -> Particles:
        body, proposals, powers = problem.body, problem.propose(frame), 0.7 ** np.arange(30)
        guided = round(self.guided * self.count) if len(proposals) else 0
        for layer in range(self.layers):
            for part in [np.arange(len(sigmas)), *problem.parts]:
                particles = particles.resampled(rng)
                jolts, reach = particles.jolts.copy(), problem.dynamics.acceleration[part] * self.cooling**layer
                jolts[:, part] += reach * rng.normal(size=(self.count, len(part)))
                if guided:
                    rows = rng.choice(self.count, guided, replace=False)
                    wanted = body.difference(proposals[rows % len(proposals)], particles.predictions[rows])
                    shares = np.minimum(rng.uniform(0, 1.5, (guided, 1)), 1)
                    jolts[rows[:, None], part] += shares * (wanted - jolts[rows])[:, part]
                # The dynamics' cost has heavy tails here, or no proposal could ever win.
                costs = problem.cost(body.step(particles.predictions, jolts), frame)
                costs = costs + np.log1p((jolts / sigmas) ** 2 / 2).sum(1)
                power = powers[(effective_share(-powers[:, None] * costs) >= self.survival).argmax()]
                particles = replace(particles, jolts=jolts, costs=costs, log_weights=-power * costs)
        return particles

    def _clusters(self, problem: Problem, states: Floats, particles: Particles) -> tuple[Modes, Ints]:
        """The weighted means of clusters grown about the heaviest particles, and each particle's cluster (N,)."""
        body, weights = problem.body, particles.weights
        centres: list[Floats] = []
        steps, distances = [], np.full((1, self.count), np.inf)
        while len(centres) < self.modes and weights[outside := distances.min(0) > self.cluster_radius].sum() > 0.02:
            centres.append(states[np.where(outside, weights, -1).argmax()])
            steps.append(body.difference(states, centres[-1][None]))
            distances = np.vstack([distances, np.sqrt(((steps[-1] / problem.dynamics.start_spread) ** 2).mean(1))])
        labels = distances[1:].argmin(0)
        shares = (labels == np.arange(len(centres))[:, None]) * weights
        masses = shares.sum(1)
        means = body.step(np.array(centres), np.einsum("mn,mnd->md", shares, np.array(steps)) / masses[:, None])
        parents = np.array([np.bincount(particles.ancestors, share).argmax() for share in shares])
        order = np.argsort(-masses)
        return Modes(means[order], np.log(masses[order] / masses.max()), parents[order]), np.argsort(order)[labels]
