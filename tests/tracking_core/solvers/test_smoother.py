"""On a linear problem the smoother has a closed form to agree with."""

from dataclasses import dataclass

import numpy as np
import pytest

from limber.tracking_core.evidence.interface import BODY, Residuals
from limber.tracking_core.solvers.smoother import BlockPrior, Estimate, Smoother

DOF, SHARED, ROWS = 4, 2, 5


class Point:
    dof = DOF

    def pose(self, states):
        return states

    def step(self, states, steps):
        return states + steps


@dataclass
class Offset:
    values: np.ndarray

    def stepped(self, step):
        return Offset(self.values + step)

    def offset_from(self, origin):
        return self.values - origin.values


class Linear:
    def __init__(self, frames, span, rng):
        self.span, self.count = span, max(frames - span + 1, 0)
        self.by_pose = rng.normal(0, 9, (self.count, ROWS, span * DOF))
        self.by_offset, self.targets = (
            rng.normal(0, 9, (self.count, ROWS, SHARED)),
            rng.normal(0, 9, (self.count, ROWS)),
        )

    def residuals(self, posed, frames, shared, derivatives):
        rows = frames[: len(frames) - self.span + 1]
        runs = np.hstack([posed[k : k + len(rows)] for k in range(self.span)])
        values = np.einsum("nrd,nd->nr", self.by_pose[rows], runs) + self.by_offset[rows] @ shared["offset"].values
        values -= self.targets[rows]
        return Residuals(0.5 * (values**2).sum(1), values, self.by_pose[rows], {"offset": self.by_offset[rows]})

    def dense(self, frames):
        matrix = np.zeros((self.count, ROWS, frames * DOF + SHARED))
        for t in range(self.count):
            matrix[t, :, t * DOF : (t + self.span) * DOF], matrix[t, :, -SHARED:] = self.by_pose[t], self.by_offset[t]
        return matrix.reshape(-1, matrix.shape[-1])


@pytest.mark.parametrize("frames", [2, 3, 64, 65, 66, 150])
def test_it_agrees_with_dense_least_squares(frames):
    rng = np.random.default_rng(frames)
    evidence = [Linear(frames, span, rng) for span in (1, 2, 3)]
    prior = BlockPrior(Offset(np.ones(SHARED)), 30 * np.eye(SHARED))
    start = Estimate(np.zeros((frames, DOF)), {BODY: Point(), "offset": Offset(np.zeros(SHARED))})
    *_, result = Smoother(evidence, {"offset": prior}).improve(start, 6, settled=0)

    matrix = np.vstack([*(each.dense(frames) for each in evidence), np.pad(prior.root, ((0, 0), (frames * DOF, 0)))])
    targets = np.concatenate([*(each.targets.ravel() for each in evidence), prior.root @ prior.mean.values])
    expected = np.linalg.lstsq(matrix, targets, rcond=None)[0]
    np.testing.assert_allclose(np.append(result.states, result.shared["offset"].values), expected, atol=1e-4)


def test_held_frames_and_blocks_with_no_prior_stay():
    evidence = [Linear(20, span, np.random.default_rng(span)) for span in (1, 3)]
    start = Estimate(np.ones((10, DOF)), {BODY: Point(), "offset": Offset(np.zeros(SHARED))})
    *_, result = Smoother(evidence, first=7, held=(0, 1)).improve(start, 3)
    assert (np.abs(result.states - 1).max(1) < 1e-8).tolist() == [True] * 2 + [False] * 8
    assert not result.shared["offset"].values.any()
