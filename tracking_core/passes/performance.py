"""One person's performance: the solve for the skeleton, under its motion prior."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from ..arrays import Floats
from ..body.metaballs import PHYSIQUE
from ..body.skeleton import Skeleton
from ..cameras.camera import Camera
from ..corrections import Feel
from ..evidence.interface import BODY, camera_key
from ..progress import Report, ignore
from ..take import Performance, rate_of
from .filtering import shared_blocks, skeleton_problem
from .presets import Search
from .solve import solve
from .sources.interface import Round, Source
from .sources.motion_prior import MotionPrior


def solve_performance(
    times: Floats,
    cameras: Sequence[Camera],
    sources: Sequence[Source],
    search: Search,
    feel: Feel,
    progress: Report = ignore,
    rounds: Sequence[Round] = tuple(Round),
) -> tuple[Performance, list[Camera]]:
    """Track one person at the evenly spaced `times` (T,). Also gives the cameras, as the sources have placed them."""
    prior = MotionPrior(sources, rate_of(times), feel)
    problem = skeleton_problem(shared_blocks(Skeleton(), cameras), len(times))
    solution = solve(problem, [prior, *sources], search, progress, rounds)
    estimate, hypotheses = solution.estimate, solution.hypotheses
    keypoints = {view: each for source in sources for view, each in source.keypoints.items()}
    performance = Performance(
        estimate.shared[BODY],
        estimate.states,
        seen=reduce(np.logical_or, (source.seen for source in sources)),
        planted=prior.footing(estimate).planted,
        confidence=reduce(np.maximum, (source.confidence(estimate, hypotheses) for source in sources), np.zeros(1)),
        hypotheses=hypotheses,
        keypoints=tuple(keypoints.get(view) for view in range(len(cameras))),
        physique=estimate.shared[PHYSIQUE],
        feel=feel,
    )
    return performance, [estimate.shared[camera_key(view)] for view in range(len(cameras))]
