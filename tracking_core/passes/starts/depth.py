"""Finding a body, its height and its build in a depth camera's points."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ...arrays import Floats
from ...body.anatomy import LENGTHS, marker_indices
from ...body.articulation import POSITION, ROTATION
from ...body.flesh import PARTS
from ...body.metaballs import PHYSIQUE
from ...body.skeleton import DEFAULT_HEIGHT, Skeleton
from ...evidence.interface import BODY, Evidence, Shared
from ...evidence.skin import soft_body
from ...filters.problem import Problem
from ...learned.features import Attitude
from ...learned.outlines import Blobs, OutlineLifter
from ...rotations import compose, to_matrix, unit
from ...sensing.depth_view import DepthView
from ...solvers.smoother import BlockPrior, Estimate, Smoother
from .. import weights
from ..block_priors import physique_prior
from .facing import JUDGED_EVERY, either_way, judged, likeliest_facing
from .lifted import states_of, world_markers
from .search import best_start, by_heading, settle

_TRUNK, _UNUSUAL = [list(PARTS).index(part) for part in ("hips", "waist", "chest")], 0.1
_HEADINGS = 8
_JUDGED = 0.15  # log odds of a facing, for each unit of cost
_CROWN = marker_indices("Crown")[0]


def states_by_outline(view: DepthView, problem: Problem, lifter: OutlineLifter) -> Floats:
    """Rough states (T, dof) of the default skeleton, from the silhouettes. The points tell front from back."""
    blobs, camera = Blobs.of(view.silhouettes, view.camera.size), view.camera
    lift = partial(lifter, view.silhouettes, blobs, camera=camera, attitude=Attitude.LEVEL)
    seeds, frames = either_way(lift, camera, DEFAULT_HEIGHT, problem.frames), np.flatnonzero(blobs.found)
    for frame in frames[::JUDGED_EVERY].tolist():
        seeds[frame] = placed_on_points(view, seeds[frame], problem.shared, frame)
    odds = judged(problem, seeds, frames, lambda states, frame: _JUDGED * problem.cost(states, frame))
    return states_of(world_markers(lift(likeliest_facing(lift(0 * odds), odds)), camera, DEFAULT_HEIGHT))


def start_in_depth(
    view: DepthView, problem: Problem, poses: Floats, hint: Floats | None, find_height: bool
) -> tuple[Shared, Floats]:
    """The body as a second about the most upright frame shows it, and that frame's state (1, dof).

    `poses` (K, dof) and the `hint` (1, dof) for that frame are of the default skeleton.
    """
    shared, state = _searched(view, problem, poses, hint, find_height)
    if abs(shared[PHYSIQUE].widths[_TRUNK].mean()) > _UNUSUAL:
        # A body of usual build will have used its arms to fill a stout trunk, so the search is made again.
        shared, state = _searched(view, problem.sharing(shared), poses, hint, find_height)
    return shared, state


def _searched(
    view: DepthView, problem: Problem, poses: Floats, hint: Floats | None, find_height: bool
) -> tuple[Shared, Floats]:
    frame, shared = view.most_upright, problem.shared
    upright = poses[(to_matrix(poses[:, ROTATION])[:, 2, 2] > 0.9) & (poses[:, 2] > 0.48 * DEFAULT_HEIGHT)]
    seeds = placed_on_points(view, turned_every_way(upright[::3]), shared, frame)
    groups = by_heading(seeds) if hint is None else [seeds, placed_on_points(view, hint, shared, frame)]
    starts = np.array([settle(problem, frame, group, poses[::3], 2)[0] for group in groups])
    first, path = best_start(problem, starts, poses, frame)
    estimate = Estimate(path, shared)
    if find_height:
        estimate = with_measured_height(problem.evidence, estimate, first)
    priors = {PHYSIQUE: physique_prior(weights.USUAL_WIDTHS * np.sqrt(len(path)))}
    estimate = Smoother(problem.evidence, priors, first).solve(estimate, 5)
    return estimate.shared, estimate.states[[frame - first]]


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


def turned_every_way(poses: Floats) -> Floats:
    states = np.repeat(poses, _HEADINGS, 0)
    pose, step = np.divmod(np.arange(len(states)), _HEADINGS)
    headings = 2 * np.pi * (step + 0.382 * pose) / _HEADINGS
    states[:, ROTATION] = compose(np.outer(headings, [0, 0, 1]), states[:, ROTATION])
    return states


def of_default_height(states: Floats, skeleton: Skeleton) -> Floats:
    scaled = states.copy()
    scaled[:, POSITION] *= DEFAULT_HEIGHT / skeleton.height
    return scaled


def placed_on_points(view: DepthView, poses: Floats, shared: Shared, frame: int) -> Floats:
    """Poses (N, dof) of the default skeleton, moved so that their part in the picture covers the frame's points."""
    points, states, skeleton = view.points(frame), poses.copy(), shared[BODY]
    states[:, POSITION] *= skeleton.height / DEFAULT_HEIGHT
    middle = points.mean(0)
    middle += 0.04 * skeleton.height * unit(middle - view.camera.positions[0])  # The points are on the near side.
    posed = skeleton.pose(states)
    body = soft_body(posed, shared)
    sizes = body.radii.prod(1) ** (2 / 3)
    shifts = middle - sizes @ body.centres / sizes.sum()
    shifts[:, 2] = 0 if view.has_floor else np.quantile(points[:, 2], 0.99) - posed.markers[:, _CROWN, 2]
    pixels = view.camera.project(body.centres + shifts[:, None], np.zeros(len(states), int))
    shares = sizes * ((pixels >= 0) & (pixels < view.camera.size)).all(-1) + 1e-9
    shifts[:, :2] = (middle - np.einsum("nm,nma->na", shares, body.centres) / shares.sum(1, keepdims=True))[:, :2]
    states[:, POSITION] += shifts
    return states
