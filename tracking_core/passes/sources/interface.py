"""The source interface: states to start from, evidence for the filter's frame, and evidence for the whole take."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

import numpy as np

from ...arrays import Bools, Floats
from ...evidence.interface import Evidence
from ...filters.problem import Problem, Tracker
from ...observations import Keypoints
from ...progress import Report
from ...solvers.smoother import BlockPrior, Estimate
from ...take import Hypotheses
from ..ground.footing import Footing


class Round(Enum):
    """The take is refined up to three times. A later round suits evidence that is measured about an estimate."""

    ROUGH = auto()
    STEREO = auto()
    FINE = auto()


@dataclass(frozen=True)
class Start:
    """Where a solve sets out from. Each source in turn adds what it knows."""

    problem: Problem  # with the shared blocks, the proposals and the evidence so far
    frame: int = 0  # The filter runs both ways from it, so it needs a proposal.
    stride: int = 1  # Only one frame in this many is filtered.
    reseed: Callable[[Tracker[Any]], Tracker[Any]] | None = None  # makes a tracker search for what it has lost
    path: Floats | None = None  # (T, dof): states that are known already, and need no filter
    free: Bools | None = None  # (T,): the frames that may change, if not all


@dataclass(frozen=True)
class TakeEvidence:
    evidence: Sequence[Evidence[Any]]
    iterations: int = 0  # that it needs; a round in which no source asks for any is left out
    priors: Mapping[str, BlockPrior] = field(default_factory=dict)  # of the shared blocks that it sets free


class Source:
    """One way of knowing the performer through the T frames of a take. Each method defaults to knowing nothing.

    Attributes:
        presence: (T,): 1 where it has a reading of the performer, and less further from any.
        viewpoints: How many different directions it sees from.
        keypoints: What a detector saw, by view, with left and right as tracked.
    """

    presence: Floats | float = 0.0
    viewpoints = 1.0
    keypoints: Mapping[int, Keypoints] = {}

    @property
    def seen(self) -> Bools:
        """(T,): the frames that it has a reading of."""
        return np.asarray(self.presence) > 0

    def start(self, start: Start) -> Start:
        return start

    def frame_evidence(self) -> list[Evidence[Any]]:
        """What the filter weighs. It is asked for after `start`."""
        return []

    def filtered(self, estimate: Estimate) -> Estimate:
        """Told of the filter's best path, which it may amend."""
        return estimate

    def take_evidence(self, estimate: Estimate, round: Round, progress: Report) -> TakeEvidence | None:
        """What the smoother weighs in this round. With None, what it gave before stands."""
        return None

    def footing(self, estimate: Estimate) -> Footing | None:
        """What holds the body up, and when."""
        return None

    def confidence(self, estimate: Estimate, hypotheses: Hypotheses) -> Floats | float:
        """(T, LIMBS), from 0 to 1: how well it knows each limb."""
        return 0.0
